"""JSON with positions, so that one value can change and no other byte does."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.files import BOM, newline_of
from pytest_investigate.documents.inline import Span, spliced
from pytest_investigate.syntax.data import Node, read_json

Location = tuple[str | int, ...]


def parse_json(text: str, file: str, first_line: int = 1) -> Any:
    def no_constant(name: str) -> NoReturn:
        raise ValueError(f"{name} is not a JSON value")

    def no_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(content := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise ValueError(f"an object has `{next(key for key in keys if keys.count(key) > 1)}` twice")
        return content

    # Analysis code writes NaN into logs, which are read and never rewritten.
    constant = None if file.endswith(".jsonl") else no_constant
    try:
        return json.loads(text.removeprefix(BOM), parse_constant=constant, object_pairs_hook=no_duplicates)
    except json.JSONDecodeError as error:
        message = f"invalid JSON at column {error.colno}: {_cause(error)}"
        raise FormatError(Problem(file, first_line + error.lineno - 1, message)) from None
    except (ValueError, RecursionError) as error:
        raise FormatError(Problem(file, first_line, f"invalid JSON: {error}")) from None


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if after.startswith("```"):
        return "remove the Markdown fence around it"
    if before.endswith(",") and after.startswith(("}", "]")):
        return "remove the trailing comma before this bracket"
    return error.msg


class JsonText:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.value = parse_json(text, file)
        # The scanner knows no byte order mark and no line that ends in CR alone. Nothing moves.
        self._plain = re.sub(r"\r(?!\n)", "\n", re.sub(rf"\A{BOM}", " ", text))
        try:
            self._root = read_json(self._plain)
        except RecursionError:
            raise FormatError(Problem(file, 1, "invalid JSON: it is nested too deeply")) from None
        indented = re.search(r"[\r\n]([ \t]+)\S", text)
        self._step = indented[1] if indented else None
        self._newline = newline_of(text)
        self._has_inline_lists = bool(re.search(r'\[ ?"', text))

    def _node(self, location: Location) -> Node:
        """The one at ``location``, or the nearest one around it."""
        node, value = self._root, self.value
        for part in location:
            keys: Sequence[Any] = range(len(value)) if node.is_list else list(value if node.children else ())
            if part not in keys:
                break
            node, value = node.children[keys.index(part)], value[part]
        return node

    def line(self, location: Location) -> int:
        return self._node(location).start

    def get(self, location: Location) -> Any:
        value = self.value
        for part in location:
            value = value[part]
        return value

    def setting(self, values: Mapping[Location, Any]) -> str:
        """The text with new values, laid out like their surroundings. A new key follows the last one of its object."""
        edits: dict[Span, str] = defaultdict(str)
        for at, value in values.items():
            if at and isinstance(parent := self.get(at[:-1]), dict) and at[-1] not in parent:
                last = (*at[:-1], next(reversed(parent)))
                gap = " " if self.line(last) == self.line(at[:-1]) else self._newline + self._margin(last)
                end = self._node(last).span[1]
                edits[end, end] += f",{gap}{json.dumps(at[-1])}: {self._render(value, last, self._has_inline_lists)}"
            elif self.get(at) != value:
                node = self._node(at)
                inline = "\n" not in self._plain[slice(*node.span)] if node.children else self._has_inline_lists
                edits[node.span] = self._render(value, at, inline)
        return spliced(self.text, edits.items())

    def _margin(self, at: Location) -> str:
        """The indentation of the line on which a value begins."""
        start = self._node(at).span[0]
        line = self.text[self._plain.rfind("\n", 0, start) + 1 : start].removeprefix(BOM)
        return line[: len(line) - len(line.lstrip())]

    def _render(self, value: Any, at: Location, inline: bool) -> str:
        """To stand on the line where ``at`` begins. With ``inline``, a list takes only that line."""
        step = self._step if isinstance(value, dict if inline else dict | list) else None
        text = json.dumps(value, indent=step, ensure_ascii=self.text.isascii())
        return text.replace("\n", self._newline + self._margin(at)) if step else text
