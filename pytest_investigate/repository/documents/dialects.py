"""Markdown parsers that know the blocks which MDX, MkDocs and MyST add."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

_ATTRIBUTES = r"""(?:"[^"]*+"|'[^'\n]*+'|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}|[^<>"'{}`])*+"""
_TAGS = re.compile(rf"(?:</?(?:[A-Za-z][\w.-]*+(?=[\s/>]){_ATTRIBUTES})?>[ \t]*+)++(?=\n|\Z)")
_MDX_COMMENT = re.compile(r"(?s)\{\s*/\*(?:(?!\*/).)*+\*/\s*\}[ \t]*(?=\n|\Z)")
_HTML_COMMENT = re.compile(r"(?s)<!--(?:(?!-->).)*+-->[ \t]*(?=\n|\Z)")
_MODULE_LINES = re.compile(r"(?:import|export)\s.*(?:\n.*\S.*)*")
#: Docusaurus reads ``.md`` as MDX, but elsewhere a sentence may begin with the word "import".
_IMPORT_LINE = re.compile(r"""import\s.*\sfrom\s+(["']).+\1;?[ \t]*(?=\n|\Z)""")
_MYST_LINE = re.compile(r"(?:\([^\n()]+\)=|%\s*investigate:\w+)[ \t]*(?=\n|\Z)")
_ADMONITION = re.compile(r"""(?:!!!|\?\?\?\+?) +[\w"]|===[!+]* +["']""")
_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]


@cache
def block_parser(*, is_mdx: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 100, "inline_definitions": True}).enable("table")
    parser.disable(["inline", "text_join"])
    _keep_addresses(parser)
    parser.block.ruler.before("table", "admonition", _admonition, {"alt": _INTERRUPTS})
    _add_block(parser, "comment", "{", _MDX_COMMENT, _INTERRUPTS)
    _add_block(parser, "comment", "(%", _MYST_LINE, _INTERRUPTS)
    _add_block(parser, "comment", "ie", _MODULE_LINES if is_mdx else _IMPORT_LINE, [])
    if is_mdx:
        # Between its tags a component holds Markdown, however far that is indented.
        parser.disable(["code", "html_block"])
        _add_block(parser, "comment", "<", _HTML_COMMENT, _INTERRUPTS)
        _add_block(parser, "html_block", "<", _TAGS, _INTERRUPTS)
    return parser


@cache
def inline_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("strikethrough")
    _keep_addresses(parser)
    return parser


def _keep_addresses(parser: MarkdownIt) -> None:
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]


def _add_block(parser: MarkdownIt, kind: str, openers: str, pattern: re.Pattern[str], interrupts: list[str]) -> None:
    def rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        position = state.bMarks[start] + state.tShift[start]
        if state.src[position : position + 1] not in openers or state.is_code_block(start):
            return False
        if not (found := pattern.match(state.src, position, state.eMarks[end - 1])):
            return False
        if not silent:
            state.line = start + found[0].count("\n") + 1
            token = state.push(kind, "", 0)
            token.map, token.content = [start, state.line], found[0]
        return True

    parser.block.ruler.before("table", f"{kind} {openers}", rule, {"alt": interrupts})


def _admonition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs indents the body of a note or a tab, which CommonMark would take for code."""
    if not _ADMONITION.match(state.src, state.bMarks[start] + state.tShift[start]) or state.is_code_block(start):
        return False
    if not silent:
        token = state.push("admonition_open", "", 1)
        outer, state.blkIndent = state.blkIndent, state.sCount[start] + 4
        state.line = start + 1
        state.md.block.tokenize(state, start + 1, end)
        state.blkIndent = outer
        token.map = [start, state.line]
        state.push("admonition_close", "", -1)
    return True
