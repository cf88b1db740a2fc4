"""The blocks of a reStructuredText document. No directive is run, so none can read a file or be unknown."""

import copy
import itertools
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states

from pytest_investigate.documents.model import Block, Document, Heading, ParsedPassage, passage

_DIRECTIVE = re.compile(r"(\s*+)\.\. +(?:\|[^|]+\| +)?([\w][\w:+.-]*?) ?::(?:\s+(.*)|$)")
_EXPLICIT = re.compile(r"\s*\.\.(?:\s|$)")
_TARGET = re.compile(r"\s*(?:\.\. +_(?:`[^`]+`|[^:]+):|__ )\s*(.*)")
_FOOTNOTE = re.compile(r"\s*\.\. +\[[^\]\s]+\]\s")
_SWITCH = re.compile(r"\s*\.\.\s+investigate: ?(ignore|off|on)\b")
_ITEM = re.compile(r"(?:[-*+•]|\(?(?:\d+|#)[.)])(?: |$)")
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+\s*$")
_UNDERLINE = re.compile(r"([!-/:-@\[-`{-~])\1*\s*$")
_GRID_BORDER = re.compile(r"\+[-=][-=+]+\+\s*$")
_SIMPLE_BORDER = re.compile(r"=+(?: +=+)+\s*$")
#: Directives whose body is not reStructuredText.
_CODE = re.compile(
    r"code|code-block|sourcecode|parsed-literal|doctest|test(?:code|setup|cleanup|output)|ipython|jupyter-execute"
    r"|prompt|console|raw|math|graphviz|mermaid|uml|plot|productionlist"
)


class _NoInlineMarkup(states.Inliner):
    def init_customizations(self, settings: Any) -> None:
        pass

    def adjust_uri(self, uri: str) -> str:
        return uri

    def parse(self, text: str, lineno: int, memo: Any, parent: Any) -> tuple[list[Any], list[Any]]:
        return [nodes.Text(text)], []


def parse(document: Document) -> None:
    tree = _tree(document.lines)
    document.headings.extend(_heading(section, document.lines) for section in tree.findall(nodes.section))
    literals = {
        node.line: node.line + node.rawsource.count("\n")
        for node in tree.findall(nodes.literal_block)
        if node.line and not isinstance(node.parent, nodes.system_message)
    }
    _scan(document, literals)
    document.passages = partial(_passages, document)


def _tree(lines: list[str]) -> nodes.document:
    lines = list(_with_structure(lines))
    settings = copy.copy(_default_settings())
    settings.report_level = settings.halt_level = 5
    settings.raw_enabled = settings.file_insertion_enabled = False
    settings.line_length_limit = max(map(len, lines)) * settings.tab_width + 1
    tree = utils.new_document("document", settings)
    # docutils would also end a line at these.
    text = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", "\n".join(map(_without_directive, lines)))
    Parser(inliner=_NoInlineMarkup()).parse(text, tree)
    return tree


@cache
def _default_settings() -> Any:
    return frontend.get_default_settings(Parser)


def _with_structure(lines: list[str]) -> Iterator[str]:
    """The lines, blank in each outermost block that can hold no title and no literal block, since docutils is slow."""
    starts = [index for index in range(1, len(lines)) if lines[index][:1].strip() and not lines[index - 1].strip()]
    is_announced = False
    for start, stop in itertools.pairwise([0, *starts, len(lines)]):
        block = lines[start:stop]
        has_literal = any(line.rstrip().endswith("::") and not _DIRECTIVE.match(line) for line in block)
        is_needed = is_announced or has_literal or any(map(_UNDERLINE.match, block))
        yield from block if is_needed else ("" for _ in block)
        is_announced = "".join(block).rstrip().endswith("::")


def _without_directive(line: str) -> str:
    """A directive's first line as a comment, or as a field if its body is to be parsed."""
    if not (found := _DIRECTIVE.match(line)):
        return line
    return f"{found[1]}.. code" if _CODE.fullmatch(found[2]) else f"{found[1]}:directive: {found[3] or ''}"


def _heading(section: nodes.section, lines: list[str]) -> Heading:
    level, parent = 1, section.parent
    while isinstance(parent, nodes.section):
        level, parent = level + 1, parent.parent
    underline = section.children[0].line or 2
    title = re.sub(r"(?::[\w:+.-]+:)?`+([^`]+?)(?:(?<!\s)\s*+<[^<>`]+>)?`+_{0,2}", r"\1", lines[underline - 2].strip())
    return Heading(underline - 1, level, re.sub(r"\*+(\S.*?)\*+|\\(.)", r"\1\2", title))


def _title_lines(heading: Heading, lines: list[str]) -> range:
    has_overline = heading.line > 1 and lines[heading.line - 2].rstrip() == lines[heading.line].rstrip()
    return range(heading.line - 1 if has_overline else heading.line, heading.line + 2)


def _indent(line: str) -> int:
    line = line.expandtabs()
    return len(line) - len(line.lstrip())


def _indented_end(lines: list[str], start: int) -> int:
    """The last of the lines that are indented under line ``start``."""
    end, margin = start, _indent(lines[start - 1])
    for number in range(start + 1, len(lines) + 1):
        if lines[number - 1].strip():
            if _indent(lines[number - 1]) <= margin:
                break
            end = number
    return end


def _paragraph_end(lines: list[str], start: int) -> int:
    end = start
    while end < len(lines) and lines[end].strip() and not _EXPLICIT.match(lines[end]):
        end += 1
    return end


def _scan(document: Document, literals: dict[int, int]) -> None:
    """Find the innermost blocks, and the lines that are hidden."""
    lines, switches = document.lines, []
    is_ignored = False
    start = 1
    while start <= len(lines):
        line = lines[start - 1]
        if not line.strip():
            start += 1
            continue
        if block := _block(lines, start, literals):
            is_quoted = bool(document.blocks) and _is_quoted(lines, block, document.blocks[-1])
            document.blocks.append(block._replace(is_quoted=is_quoted))
            end = block.end
            if is_ignored:
                document.hidden.update(range(start, _indented_end(lines, _last_at_margin(lines, block)) + 1))
            if block.kind == "directive" and block.info.startswith(("version", "deprecated")):
                document.version_notes.update(range(start, _indented_end(lines, start) + 1))
            is_ignored = False
        else:
            switch = _SWITCH.match(line)
            # An empty comment only ends the block before it.
            is_empty = line.strip() == ".." and not "".join(lines[start : start + 1]).strip()
            end = start if is_empty or switch else _indented_end(lines, start)
            document.hidden.update(range(start, end + 1))
            if switch:
                switches.append((start, switch[1]))
                is_ignored = switch[1] == "ignore"
        start = end + 1
    document.switch_off(switches)


def _is_quoted(lines: list[str], block: Block, above: Block) -> bool:
    """A quotation is indented under a paragraph that is no item or field."""
    margin, first = _indent(lines[block.start - 1]), lines[above.start - 1]
    if above.is_quoted:
        return margin >= _indent(first)
    is_paragraph = above.kind == "prose" and not (_ITEM.match(first.lstrip()) or first.lstrip().startswith((":", "..")))
    return is_paragraph and margin > _indent(lines[above.end - 1])


def _last_at_margin(lines: list[str], block: Block) -> int:
    margin = _indent(lines[block.start - 1])
    return max(number for number in range(block.start, block.end + 1) if _indent(lines[number - 1]) <= margin)


def _block(lines: list[str], start: int, literals: dict[int, int]) -> Block | None:
    """The block that begins at ``start``, or None for a comment."""
    line = lines[start - 1]
    if start in literals:
        return Block(start, literals[start], "code")
    if found := _DIRECTIVE.match(line):
        if _CODE.fullmatch(found[2]):
            language = found[3] or "" if found[2] in ("code", "code-block", "sourcecode") else found[2]
            return Block(start, _indented_end(lines, start), "code", language.strip())
        if found[2] == "toctree":
            return Block(start, _indented_end(lines, start), "directive", found[2])
        return Block(start, min(_paragraph_end(lines, start), _indented_end(lines, start)), "directive", found[2])
    if found := _TARGET.match(line):
        end = min(_paragraph_end(lines, start), _indented_end(lines, start))
        return Block(start, end, "target", "".join(map(str.strip, [found[1], *lines[start:end]])))
    if _EXPLICIT.match(line) and not _FOOTNOTE.match(line):
        return None
    if line.lstrip().startswith(">>>"):
        return Block(start, _paragraph_end(lines, start), "code", "pycon")
    return Block(start, _paragraph_end(lines, start), "prose")


def _passages(document: Document) -> Iterator[ParsedPassage]:
    lines = document.lines
    titles = {number for heading in document.headings for number in _title_lines(heading, lines)}
    starting = {block.start: block for block in document.blocks}
    start = 1
    while start <= len(lines):
        line, block, end = lines[start - 1], starting.get(start), start
        if start in titles or not line.strip():
            pass
        elif block and block.kind in ("code", "target"):
            end = block.end
            if block.kind == "code":
                yield passage(lines, start, end, is_code=True)
        elif _GRID_BORDER.match(line) or _SIMPLE_BORDER.match(line):
            end = _table_end(lines, start)
            yield from _rows(lines, start, end)
        elif _EXPLICIT.match(line) or _ITEM.match(line):
            end = _indented_end(lines, start)
            yield passage(lines, start, end)
        elif not _ADORNMENT.match(line):
            end = _paragraph_end(lines, start)
            if end > start and _indent(lines[start]) > _indent(line):  # A term and its definition.
                end = _indented_end(lines, start)
            yield passage(lines, start, end)
        start = end + 1


def _table_end(lines: list[str], start: int) -> int:
    if _SIMPLE_BORDER.match(lines[start - 1]):
        for number in range(start + 1, len(lines) + 1):
            if _SIMPLE_BORDER.match(lines[number - 1]) and not "".join(lines[number : number + 1]).strip():
                return number
    return _paragraph_end(lines, start)


def _rows(lines: list[str], start: int, end: int) -> Iterator[ParsedPassage]:
    is_grid = lines[start - 1].startswith("+")
    border = _GRID_BORDER if is_grid else _SIMPLE_BORDER
    rule = next((n for n in range(start + 1, end) if border.match(lines[n - 1]) and "=" in lines[n - 1]), start)
    lead = "\n".join(lines[start : rule - 1])
    rows: list[list[int]] = []
    for number in range(rule + 1, end + 1):
        line = lines[number - 1]
        if border.match(line) or not line.strip():
            continue
        if not rows or (border.match(lines[number - 2]) if is_grid else not line.startswith(" ")):
            rows.append([])
        rows[-1].append(number)
    for row in rows:
        yield passage(lines, row[0], row[-1], lead=lead)
