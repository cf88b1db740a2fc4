"""JSON with positions, so that one value can change and no other byte does."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.files import BOM, newline_of
from pytest_investigate.documents.inline import spliced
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

    def replacing(self, values: Mapping[Location, Any]) -> str:
        """The text with new values, each laid out like its surroundings."""
        changed = (at for at, value in values.items() if self.get(at) != value)
        return spliced(self.text, ((self._node(at).span, self._render(values[at], at)) for at in changed))

    def adding(self, fields: Mapping[Location, Mapping[str, Any]]) -> str:
        """The text with more keys at the end of some objects, none of them empty, laid out like their last key."""
        _, newline, _, ascii_only = self._style
        insertions = []
        for at, added in fields.items():
            last = (*at, next(reversed(self.get(at))))
            gap = " " if self.line(last) == self.line(at) else newline + self._margin(last)
            pairs = (
                f",{gap}{json.dumps(key)}: {json.dumps(value, ensure_ascii=ascii_only)}" for key, value in added.items()
            )
            end = self._node(last).span[1]
            insertions.append(((end, end), "".join(pairs)))
        return spliced(self.text, insertions)

    def _margin(self, at: Location) -> str:
        """The indentation of the line on which a value begins."""
        start = self._node(at).span[0]
        line = self.text[self._plain.rfind("\n", 0, start) + 1 : start].removeprefix(BOM)
        return line[: len(line) - len(line.lstrip())]

    @cached_property
    def _style(self) -> tuple[str | None, str, bool, bool]:
        """One step of indentation, the line ending, and whether lists stay on one line and text is ASCII."""
        step = re.search(r"[\r\n]([ \t]+)\S", self.text)
        inline = bool(re.search(r'\[ ?"', self.text))
        return step[1] if step else None, newline_of(self.text), inline, self.text.isascii()

    def _render(self, value: Any, at: Location) -> str:
        step, newline, inline, ascii_only = self._style
        start, end = self._node(at).span
        if isinstance(value, list) and self.get(at):
            inline = not re.search(r"[\r\n]", self.text[start:end])
        if step is None or (inline and isinstance(value, list)):
            return json.dumps(value, ensure_ascii=ascii_only)
        return json.dumps(value, indent=step, ensure_ascii=ascii_only).replace("\n", newline + self._margin(at))
