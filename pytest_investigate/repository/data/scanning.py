"""Readers for JSON, with or without comments, and for TOML. The standard library's give no lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_investigate.repository.data.nodes import Node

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
            node.scalar = _scalar(token.text)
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
        node.end = self.expect(closer).line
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
