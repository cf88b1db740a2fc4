"""What a point in a source file lies inside: which function, branch, loop, call or key."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from pytest_investigate.core.text import squeeze
from pytest_investigate.repository.syntax.outline import Outline
from pytest_investigate.repository.syntax.tokens import is_comment, is_docstring
from pytest_investigate.repository.syntax.unit import Unit

#: Nodes whose children stand side by side, so that one says nothing about the next.
_SEQUENCE = re.compile(
    r"block|body|list|statements|compound|arguments|parameters|object$|dictionary$|array|tuple|set$|hash$"
    r"|literal_value|initializer|string|table_constructor|then$|do_group|suite"
)
_BRANCH = re.compile(r"clause$|statement$|else|elsif|when$|rescue$")
_LONGEST_HEADER = 400


def surroundings(outline: Outline, line: int, column: int) -> Iterator[str]:
    """From the outside in, and without formatting. A line counts from 1, and a column from 0."""
    point = (line - 1, column)
    for unit, _ in outline.units_at((line, line)):
        if not (node := next((each for each in unit.nodes if _holds(each, point)), None)):
            continue
        yield from _conditions(unit)
        yield unit.name
        while not (is_comment(node) or is_docstring(node)):
            children = node.children()
            index = next((index for index, each in enumerate(children) if _holds(each, point)), None)
            if index is None:
                return
            if header := _header(node, children[:index]):
                yield header
            node = children[index]
    yield "(comment)"


def _conditions(unit: Unit) -> Iterator[str]:
    """Each ``#if`` or ``private`` that it stands under."""
    while unit.parent:
        if unit.access:
            yield unit.access
        unit = unit.parent
        if unit.body and unit.body.kind().startswith("preproc_"):
            yield squeeze(unit.body.text().partition("\n")[0])


def _holds(node: SgNode, point: tuple[int, int]) -> bool:
    extent = node.range()
    return (extent.start.line, extent.start.column) <= point < (extent.end.line, extent.end.column)


def _header(node: SgNode, before: list[SgNode]) -> str:
    """What a node says before the child in question, such as ``if user.is_admin`` or ``"prod":``."""
    kind = node.kind()
    if kind == "jsx_element":
        before = before[:1]
    elif _SEQUENCE.search(kind) and not kind.startswith(("catch", "finally", "else", "unsafe")):
        return "(string)" if "string" in kind else ""
    if (name := node.field("name")) and (node.field("body") or node.field("parameters")):
        return name.text()  # The rest of a signature does not say where something is.
    parts = (each for each in before if not (is_comment(each) or _is_body(each.kind())))
    text = " ".join(each.text()[-_LONGEST_HEADER:] for each in parts)
    return " ".join(re.findall(r"\w+|[^\s(),;'\"\\]", text))


def _is_body(kind: str) -> bool:
    return bool(_BRANCH.search(kind)) or kind.endswith(("block", "body", "statements", "then"))
