"""JSON, TOML and YAML as values with addresses, such as ``package[name=idna].version``."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from pytest_investigate.core.footprint import Lines
from pytest_investigate.core.text import digest


@dataclass(eq=False, slots=True)
class Node:
    #: Lines, from 1. They begin at the key.
    start: int
    end: int
    key: str = ""
    #: A string begins with a quote, and any other scalar is as it was written. None for a map or a list.
    scalar: str | None = None
    is_list: bool = False
    children: "list[Node]" = field(default_factory=list)
    #: Where it begins among the file's characters; None for a table that TOML only implies.
    position: int | None = None
    #: In JSON, the characters of the value alone.
    span: tuple[int, int] = (0, 0)
    #: In YAML, such as ``!reset``.
    tag: str = ""

    @property
    def value(self) -> str:
        """Without what it holds."""
        return self.tag + ("[" if self.is_list else "{") if self.scalar is None else self.scalar

    @property
    def content(self) -> str:
        """A hash of the value with all that it holds."""
        children = sorted(self.children, key=lambda each: each.key)
        return digest(self.value, *(part for each in children for part in (each.key, each.content)))


_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'[^'\n]*+'"""
_LONG_STRING = r'''"""(?:[^"\\]++|\\.|"(?!""))*+"{3,5}|''' + r"""'''.*?'{3,5}"""
_JSON = re.compile(rf"(?:\s++|//[^\n]*+|/\*.*?\*/)*+({_STRING}|[\w.+$-]++|.|\Z)", re.S)
_TOML = re.compile(
    rf"(?:\s++|#[^\n]*+)*+({_LONG_STRING}|{_STRING}|\d{{4}}-\d\d-\d\d \d\d:[\w:.+-]++|[\w.:+-]++|.|\Z)", re.S
)


class _Token(NamedTuple):
    text: str
    line: int
    position: int


def _tokens(pattern: re.Pattern[str], text: str) -> Iterator[_Token]:
    line, before = 1, 0
    for found in pattern.finditer(text):
        position = found.start(1)
        line += text.count("\n", before, position)
        before = position
        yield _Token(found[1], line, position)


class _Scanner:
    def __init__(self, pattern: re.Pattern[str], text: str) -> None:
        self._tokens = _tokens(pattern, text)
        self._is_toml = pattern is _TOML
        self._tables: dict[tuple[Node, str], Node] = {}
        self.next = next(self._tokens)

    def take(self) -> _Token:
        token = self.next
        if not token.text:
            raise ValueError("the file ends too soon")
        self.next = next(self._tokens)
        return token

    def skip(self, text: str) -> bool:
        return self.next.text == text and bool(self.take())

    def expect(self, text: str) -> _Token:
        if self.next.text != text:
            raise ValueError(f"{text} is missing")
        return self.take()

    def value(self) -> Node:
        token = self.take()
        node = Node(token.line, token.line + token.text.count("\n"), position=token.position)
        if token.text not in ("[", "{"):
            node.scalar, node.span = _scalar(token.text), (token.position, token.position + len(token.text))
            return node
        node.is_list = token.text == "["
        closer = "]" if node.is_list else "}"
        while self.next.text != closer:
            if node.is_list:
                node.children.append(self.value())
            else:
                self.pair(node)
            if not self.skip(","):
                break
        last = self.expect(closer)
        node.end, node.span = last.line, (token.position, last.position + 1)
        return node

    def pair(self, parent: Node) -> Node:
        opening = self.next
        *tables, key = self.keys()
        self.expect("=" if self._is_toml else ":")
        node = self.value()
        node.key, node.start, node.position = key, opening.line, opening.position
        self.table(parent, tables).children.append(node)
        return node

    def keys(self) -> list[str]:
        keys: list[str] = []
        while self.next.text not in (":", "=", "]"):
            text = self.take().text
            keys += [text[1:-1]] if text[0] in "\"'" else filter(None, text.split("."))
        return keys

    def table(self, parent: Node, keys: list[str]) -> Node:
        """The table that a dotted key means. In an array of tables that is the latest."""
        for key in keys:
            child = self.child(parent, key)
            parent = child.children[-1] if child.is_list else child
        return parent

    def child(self, parent: Node, key: str) -> Node:
        if (parent, key) not in self._tables:
            self._tables[parent, key] = Node(0, 0, key)
            parent.children.append(self._tables[parent, key])
        return self._tables[parent, key]

    def header(self, root: Node) -> Node:
        opening = self.expect("[")
        is_record = self.skip("[")
        *tables, key = self.keys()
        node = self.child(self.table(root, tables), key)
        if is_record:
            self.expect("]")
            node.is_list = True
            node.children.append(Node(0, 0))
            node = node.children[-1]
        node.start, node.end, node.position = opening.line, self.expect("]").line, opening.position
        return node


def _scalar(text: str) -> str:
    if len(text) == 1 and not text.isalnum():
        raise ValueError(f"{text} is no value")
    if text[0] == "'":  # It has no escapes.
        return '"' + text[1:-1].replace("\\", "\\\\")
    return text.removesuffix('"')


def read_json(text: str) -> Node:
    """Raises ValueError for anything else."""
    scanner = _Scanner(_JSON, text)
    root = scanner.value()
    if scanner.next.text:
        raise ValueError("there is more than one value")
    return root


def read_toml(text: str) -> Node:
    """Raises ValueError for anything else."""
    scanner = _Scanner(_TOML, text)
    table = root = Node(0, 0)
    while scanner.next.text:
        if scanner.next.text == "[":
            table = scanner.header(root)
        else:
            table.end = scanner.pair(table).end
    return root


_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_YAML_STRING = "tag:yaml.org,2002:str"
_RESOLVER = yaml.resolver.Resolver()


def read_yaml(text: str) -> Node:
    """Several documents are read as a list. Raises ValueError for what is not YAML."""
    events = yaml.parse(text, _LOADER)
    try:
        documents = [_node(next(events), events, {}) for each in events if isinstance(each, yaml.DocumentStartEvent)]
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
    documents = [each for each in documents if each.scalar != ""]
    return documents[0] if len(documents) == 1 else Node(0, 0, is_list=True, children=documents)


def _node(event: yaml.Event, events: Iterator[yaml.Event], anchors: dict[str, str]) -> Node:
    assert isinstance(event, yaml.NodeEvent)
    assert event.start_mark
    node = Node(event.start_mark.line + 1, _last_line(event), position=event.start_mark.index)
    if isinstance(event, yaml.AliasEvent):
        node.scalar = "*" + anchors.get(event.anchor or "", "")
        return node
    if isinstance(event, yaml.ScalarEvent):
        tag = event.tag or _RESOLVER.resolve(yaml.ScalarNode, event.value, event.implicit)
        node.scalar = '"' + event.value if tag == _YAML_STRING else (event.tag or "") + event.value
    else:
        assert isinstance(event, yaml.CollectionStartEvent)
        _fill(node, event, events, anchors)
    if event.anchor:
        anchors[event.anchor] = node.content
    return node


def _fill(node: Node, event: yaml.CollectionStartEvent, events: Iterator[yaml.Event], anchors: dict[str, str]) -> None:
    node.is_list, node.tag = isinstance(event, yaml.SequenceStartEvent), event.tag or ""
    while not isinstance(following := next(events), yaml.CollectionEndEvent):
        child = _node(following, events, anchors)
        if not node.is_list:
            key, child = child, _node(next(events), events, anchors)
            child.key = key.content if key.scalar is None else key.scalar.removeprefix('"')
            child.start, child.position = key.start, key.position
        node.children.append(child)
        node.end = child.end
    if event.flow_style:
        node.end = _last_line(following)


def _last_line(event: yaml.Event) -> int:
    assert event.start_mark
    assert event.end_mark
    return int(max(event.start_mark.line + 1, event.end_mark.line + bool(event.end_mark.column)))


_READERS: dict[Callable[[str], Node], str] = {
    read_json: "json jsonc json5 ipynb webmanifest avsc babelrc eslintrc resolved",
    read_toml: "toml pipfile",
    read_yaml: "yaml yml cff",
}
_BY_SUFFIX = {suffix: reader for reader, suffixes in _READERS.items() for suffix in suffixes.split()}
#: The fields that say which record this is, the most telling first.
_NAMING = ("name", "id", "key", "identity", "package", "repo", "path", "title", "host", "url", "job_name", "env")
_LONGEST_LABEL = 80


@dataclass(frozen=True, slots=True)
class AddressedValue:
    address: str
    node: Node
    #: The innermost member of a list that holds it.
    record: Node | None


class DataFile:
    def __init__(self, root: Node) -> None:
        entries = (each for each in _entries(root, "", None) if each.node.position is not None)
        self._entries = sorted(entries, key=lambda each: each.node.position or 0)
        self._indexes = {each.address: index for index, each in enumerate(self._entries)}
        self._starts = [each.node.start for each in self._entries]

    def ends(self, lines: Lines) -> tuple[str, str] | None:
        """The addresses of the first and the last value on these lines; None if they hold only comments."""
        low, high = bisect_left(self._starts, lines[0]), bisect_right(self._starts, lines[1])
        if low and self._entries[low - 1].node.end >= lines[0] and not self._entries[low - 1].node.children:
            low -= 1  # The rest of a long string.
        if not (entries := self._entries[low:high]):
            return None
        complete = (index for index in range(low, high) if self._entries[index].node.end <= lines[1])
        last = next((index for index in complete if self._stop(index) >= high), high - 1)
        return entries[0].address, self._entries[last].address

    def _stop(self, index: int) -> int:
        """The index after all that a value holds."""
        address, stop = self._entries[index].address, index + 1
        inside = (f"{address}.", f"{address}[") if address else ("",)
        while stop < len(self._entries) and self._entries[stop].address.startswith(inside):
            stop += 1
        return stop

    def _between(self, first: str, last: str) -> list[AddressedValue]:
        if first not in self._indexes or last not in self._indexes:
            return []
        return self._entries[self._indexes[first] : self._stop(self._indexes[last])]

    def lines(self, first: str, last: str) -> Lines | None:
        if not (entries := self._between(first, last)):
            return None
        return entries[0].node.start, max(self._entries[self._indexes[last]].node.end, entries[0].node.start)

    def digest(self, first: str, last: str) -> str:
        """Of the values from one address through another, and the plain fields of the records that they are in."""
        entries = self._between(first, last)
        records = dict.fromkeys(each.record for each in entries if each.record)
        fields = sorted(
            f"{each.key}={each.scalar}" for record in records for each in record.children if each.scalar is not None
        )
        return digest(*(part for each in entries for part in (each.address, each.node.value)), *fields)

    def address_at(self, number: int) -> str:
        """Of the last value that begins on a line, or else the string that runs over it; empty for a comment."""
        index = bisect_right(self._starts, number) - 1
        if index < 0:
            return ""
        entry = self._entries[index]
        return entry.address if number <= (entry.node.start if entry.node.children else entry.node.end) else ""


def read_data(path: str, text: str) -> DataFile | None:
    """None for a file that is not data, or is malformed, as a template is."""
    suffix = path.rpartition("/")[2].rpartition(".")[2].lower()
    reader = _reader_of_lock(text) if suffix == "lock" else _BY_SUFFIX.get(suffix)
    try:
        return DataFile(reader(text)) if reader else None
    except (ValueError, RecursionError):
        return None


def _reader_of_lock(text: str) -> Callable[[str], Node]:
    if text.lstrip().startswith("{"):
        return read_json
    return read_toml if re.search(r"(?m)^\[", text) else read_yaml


def _entries(node: Node, address: str, record: Node | None) -> Iterator[AddressedValue]:
    yield AddressedValue(address, node, record)
    for child, label in zip(node.children, _labels(node), strict=True):
        if node.is_list:
            yield from _entries(child, f"{address}[{label}]", record if child.scalar is not None else child)
        else:
            yield from _entries(child, f"{address}.{label}" if address else label, record)


def _labels(node: Node) -> list[str]:
    """One for each child, and no two alike. A record that has no name to itself is known by all that it holds."""
    if node.is_list:
        names = [_name(each) for each in node.children]
        counts = Counter(names)
        pairs = zip(node.children, names, strict=True)
        labels = [name if name and counts[name] == 1 else f"{name}~{each.content[:8]}" for each, name in pairs]
    else:
        labels = [each.key if re.fullmatch(r"[^.\[\"#]+", each.key) else f'"{each.key}"' for each in node.children]
    labels = [each if len(each) <= _LONGEST_LABEL else f"{each[:40]}~{digest(each)[:8]}" for each in labels]
    if len(set(labels)) == len(labels):
        return labels
    counts, seen = Counter(labels), Counter[str]()
    for index, label in enumerate(labels):  # The first is numbered too, so that a new twin is a change to it.
        if counts[label] > 1:
            seen[label] += 1
            labels[index] = f"{label}#{seen[label]}"
    return labels


def _name(node: Node) -> str:
    if node.scalar is not None:
        return node.scalar.removeprefix('"')
    fields = {each.key.lower(): each for each in node.children}
    if "kind" in fields and "metadata" in fields:  # Kubernetes.
        return f"{_name(fields['kind'])},{_name(fields['metadata'])}"
    key = next((key for key in _NAMING if key in fields and fields[key].scalar is not None), None)
    return f"{key}={_name(fields[key])}" if key else ""
