"""A data file as values with addresses, such as ``package[name=idna].version``."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pytest_investigate.core.footprint import Lines
from pytest_investigate.core.text import digest
from pytest_investigate.repository.data.nodes import Node
from pytest_investigate.repository.data.scanning import read_json, read_toml
from pytest_investigate.repository.data.yaml_events import read_yaml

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
class Entry:
    address: str
    node: Node
    #: The innermost member of a list that holds it.
    record: Node | None


class Document:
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

    def _between(self, first: str, last: str) -> list[Entry]:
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


def read_document(path: str, text: str) -> Document | None:
    """None for a file that is not data, or is malformed, as a template is."""
    suffix = path.rpartition("/")[2].rpartition(".")[2].lower()
    reader = _reader_of_lock(text) if suffix == "lock" else _BY_SUFFIX.get(suffix)
    try:
        return Document(reader(text)) if reader else None
    except (ValueError, RecursionError):
        return None


def _reader_of_lock(text: str) -> Callable[[str], Node]:
    if text.lstrip().startswith("{"):
        return read_json
    return read_toml if re.search(r"(?m)^\[", text) else read_yaml


def _entries(node: Node, address: str, record: Node | None) -> Iterator[Entry]:
    yield Entry(address, node, record)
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
