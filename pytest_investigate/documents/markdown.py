"""The blocks of a Markdown document, with those that MDX, MkDocs and MyST add."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from pytest_investigate.documents.inline import backtick_spans, blanked, without_comments
from pytest_investigate.documents.model import Block, Document, Heading, ParsedPassage, passage

_ATTRIBUTES = r"""(?:"[^"]*+"|'[^'\n]*+'|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}|[^<>"'{}`])*+"""
_TAGS = re.compile(rf"(?:</?(?:[A-Za-z][\w.-]*+(?=[\s/>]){_ATTRIBUTES})?>[ \t]*+)++(?=\n|\Z)")
_MODULE_LINES = re.compile(r"(?:import|export)\s.*(?:\n.*\S.*)*")
#: Docusaurus reads ``.md`` as MDX, but elsewhere a sentence may begin with the word "import".
_IMPORT_LINE = re.compile(r"""import\s.*\sfrom\s+(["']).+\1;?[ \t]*(?=\n|\Z)""")
_MYST_LINE = re.compile(r"(?:\([^\n()]+\)=|%\s*investigate:\w+)[ \t]*(?=\n|\Z)")
_ADMONITION = re.compile(r"""(?:!!!|\?\?\?\+?) +[\w"]|===[!+]* +["']""")
_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]
#: The parser passes over whatever follows a block that lies deeper.
_DEEPEST = 100
_SWITCH = re.compile(r"""(?:<!--+|/\*|^%|\]: *(?:#|<>) *["'(])\s*investigate: ?(ignore|off|on)\b""")
_EXPLICIT_ID = re.compile(r"(?:\\?\{:?\s*+(?:/\*\s*)?(?:\.\S+\s+)*#([^\s{}\\*]++)[^{}]*\}|\[#([^\s\]]++)\])$")
_PLAIN_TAG = re.compile(r"</?[\w.-]*\s*/?>")
#: Python-Markdown reads on inside such a tag.
_HOLDS_MARKDOWN = re.compile(r"""<\w[^<>]*\smarkdown(?:=["']?(?:1|block|span)|[\s>])""")
#: HTML that goes on until it is closed, blank lines or not.
_RAW_HTML = re.compile(r"(?i)\s*<(?:!--|(pre|script|style|textarea)\b)")
#: MyST directives whose body is text.
_NOTES = re.compile(r"\{(?:note|tip|hint|warning|caution|danger|important|attention|error|seealso|admonition)\}")
_CALLOUT = re.compile(r"(?i)[^\w]*(?:note|tip|hint|info|warning|caution|important|attention|danger)\b")
#: The text of a definition or a footnote, whose next paragraph CommonMark would take for code.
_GOES_ON_INDENTED = re.compile(r": +\S|\[\^[^\]]+\]: ")
_LISTS = ("bullet_list_open", "ordered_list_open")

#: The characters with which the parser's own blocks begin.
_OPENERS = {
    "fence": "`~",
    "blockquote": ">",
    "hr": "*-_",
    "list": "*+-0123456789",
    "reference": "[",
    "heading": "#",
    "html_block": "<",
}

_Rule = Callable[[StateBlock, int, int, bool], bool]
#: Where a block that begins at a position ends, if one does.
_Extent = Callable[[StateBlock, int, int], int | None]


@cache
def commonmark() -> MarkdownIt:
    """A parser of plain CommonMark's blocks, which takes `file:` targets too."""
    parser = _parser().disable(["inline", "text_join"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


def _parser(**options: object) -> MarkdownIt:
    parser = MarkdownIt("commonmark", options)
    # Targets are read as they are written. Nothing is ever rendered.
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return parser


@cache
def _inline_parser() -> MarkdownIt:
    return _parser().enable("strikethrough")


@cache
def _block_parser(*, is_mdx: bool) -> MarkdownIt:
    parser = _parser(maxNesting=_DEEPEST, inline_definitions=True).enable("table").disable(["inline", "text_join"])
    parser.block.ruler.before("table", "admonition !?=", _admonition, {"alt": _INTERRUPTS})
    _add_block(parser, "comment", "{", _comment(r"\{\s*+/\*", "*/", r"\s*+\}"), _INTERRUPTS)
    _add_block(parser, "comment", "(%", _matching(_MYST_LINE), _INTERRUPTS)
    _add_block(parser, "comment", "ie", _matching(_MODULE_LINES if is_mdx else _IMPORT_LINE), [])
    if is_mdx:
        # Between its tags a component holds Markdown, however far that is indented.
        parser.disable(["code", "html_block"])
        _add_block(parser, "comment", "<", _comment("<!--", "-->", ""), _INTERRUPTS)
        _add_block(parser, "html_block", "<", _matching(_TAGS), _INTERRUPTS)
    ruler = parser.block.ruler
    # Each rule of ours has its openers in its name.
    names = dict(zip(ruler.getRules(""), ruler.get_active_rules(), strict=True))
    openers = {rule: _OPENERS.get(name) or name.partition(" ")[2] for rule, name in names.items()}
    chains = {chain: [_by_opener(ruler.getRules(chain), openers)] for chain in ("", *_INTERRUPTS)}
    ruler.getRules = chains.__getitem__  # type: ignore[assignment]
    return parser


def _by_opener(rules: list[_Rule], openers: Mapping[_Rule, str]) -> _Rule:
    """One rule that tries only those whose block can begin with a line's first character, which halves the time."""
    anywhere = [rule for rule in rules if not openers[rule]]
    by_opener = {
        char: [rule for rule in rules if char in (openers[rule] or char)] for char in "".join(openers.values())
    }

    def dispatch(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        position = state.bMarks[start] + state.tShift[start]
        for rule in by_opener.get(state.src[position : position + 1], anywhere):  # A generator is slower.
            if rule(state, start, end, silent):
                return True
        return False

    return dispatch


def _matching(pattern: re.Pattern[str]) -> _Extent:
    return lambda state, start, stop: found.end() if (found := pattern.match(state.src, start, stop)) else None


def _comment(opener: str, closer: str, after: str) -> _Extent:
    """A comment that ends a line. Its closers are found once, so that many unclosed ones cost little."""
    opening = _matching(re.compile(opener))
    closing = _matching(re.compile(rf"{re.escape(closer)}{after}[ \t]*(?=\n|\Z)"))

    def extent(state: StateBlock, start: int, stop: int) -> int | None:
        if (inside := opening(state, start, stop)) is None:
            return None
        if closer not in state.env:
            state.env[closer] = [found.start() for found in re.finditer(rf"{re.escape(closer)}|\Z", state.src)]
        return closing(state, state.env[closer][bisect_left(state.env[closer], inside)], stop)

    return extent


def _add_block(parser: MarkdownIt, kind: str, openers: str, extent: _Extent, interrupts: list[str]) -> None:
    def rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        position = state.bMarks[start] + state.tShift[start]
        if state.is_code_block(start) or not (stop := extent(state, position, state.eMarks[end - 1])):
            return False
        if not silent:
            state.line = start + state.src.count("\n", position, stop) + 1
            token = state.push(kind, "", 0)
            token.map, token.content = [start, state.line], state.src[position:stop]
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


def parse(document: Document, *, skip: int, is_mdx: bool) -> None:
    """Fill in the document from what follows its first ``skip`` lines."""
    lines = [""] * skip + document.lines[skip:]
    tokens = [token for token in _block_parser(is_mdx=is_mdx).parse("\n".join(lines)) if token.map]
    blocks = [token for token in tokens if token.type != "inline"]
    document.passages = partial(_passages, blocks, lines)
    document.blocks.extend(_blocks(blocks, lines))
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            line, level = _lines(token)[0], int(token.tag[1])
            document.headings.append(heading(line, level, tokens[index + 1].content, is_nested=token.level > 0))
        elif _is_comment(token):
            document.hidden.update(_numbers(token))
    if too_deep := next((token for token in tokens if token.level + token.nesting >= _DEEPEST), None):
        document.unread.append((_numbers(too_deep).start, "this is nested too deeply"))
    if tokens and (unclosed := _unclosed(tokens[-1])):
        document.unread.append((_numbers(tokens[-1]).start, f"this {unclosed} is never closed"))
    if any("investigate:" in line for line in lines):
        _exempt(tokens, document)


def _unclosed(token: Token) -> str:
    """What the token is, if it is a block that lacks its end."""
    if token.type == "fence" and len(token.content.removesuffix("\n").split("\n")) + 1 == len(_numbers(token)):
        return "code fence" if token.content else ""
    if token.type == "html_block" and (raw := _RAW_HTML.match(token.content)):
        closer, name = (f"</{raw[1]}>", f"<{raw[1]}>") if raw[1] else ("-->", "comment")
        return "" if closer.lower() in token.content.lower() else name
    return ""


def heading(line: int, level: int, source: str, *, is_nested: bool) -> Heading:
    explicit_id = ""
    if found := _EXPLICIT_ID.search(source, max(0, len(source) - 1000)):
        source, explicit_id = source[: found.start()].rstrip(), found[1] or found[2]
    if re.search(r"[`*_\[<&\\~]", source):
        source = re.sub(r"(?<![\w\]])(\[[^\[\]]+\])\[[^\]]*\](?![^`]*`)", r"\1()", source)
        children = _inline_parser().parseInline(source)[0].children or []
        words = (each for each in children if each.type in ("text", "code_inline", "softbreak"))
        source = "".join(each.content or " " for each in words if each.content or each.type == "softbreak")
    text = source.replace("\n", " ")
    return Heading(line, level, text.strip(), explicit_id, is_nested, text)


def _lines(token: Token) -> tuple[int, int]:
    first, stop = token.map or (0, 0)
    return first + 1, stop


def _numbers(token: Token) -> range:
    start, end = _lines(token)
    return range(start, end + 1)


def _is_comment(token: Token) -> bool:
    return token.type == "comment" or (token.type == "html_block" and not _html_text(token).strip())


def _html_text(token: Token) -> str:
    """In HTML, a comment that is never closed hides the rest."""
    return without_comments(token.content.replace("`", "'")).partition("<!--")[0]


def _passages(tokens: list[Token], lines: list[str]) -> Iterator[ParsedPassage]:
    outer, header = "", None
    for token in tokens:
        start, end = _lines(token)
        if token.level == 0:
            outer, header = token.type, None
        if outer == "table_open":
            if token.type == "tr_open" and header is None:
                header = lines[start - 1]
            elif token.type == "tr_open":
                yield passage(lines, start, end, lead=header or "")
        elif outer in _LISTS:
            if token.level == 1:
                yield passage(lines, start, end)
        elif token.level == 0 and _says_something(token):
            is_code = token.type in ("fence", "code_block") and not _NOTES.match(token.info)
            yield passage(lines, start, end, is_code=is_code)


def _says_something(token: Token) -> bool:
    if token.type == "html_block":
        return bool(_PLAIN_TAG.sub("", _html_text(token)).strip())
    return token.type not in ("heading_open", "hr", "comment", "definition")


def _blocks(tokens: list[Token], lines: list[str]) -> Iterator[Block]:
    quoted_until = noted_until = 0
    for token in tokens:
        start, end = _lines(token)
        if token.type == "blockquote_open" and start > max(quoted_until, noted_until):
            quoted_until, noted_until = (0, end) if _CALLOUT.match(lines[start - 1]) else (end, 0)
        is_quoted = start <= quoted_until
        is_footnote = token.type == "definition" and token.meta["label"].startswith("^")
        goes_on = token.type == "code_block" and _GOES_ON_INDENTED.match(lines[max(start - 3, 0)])
        if is_footnote or goes_on or token.type in ("paragraph_open", "heading_open", "tr_open"):
            yield Block(start, end, "prose", "", is_quoted)
        elif token.type == "html_block":
            yield Block(start, end, "prose" if _HOLDS_MARKDOWN.search(token.content) else "html", "", is_quoted)
        elif token.type == "definition":
            yield Block(start, end, "target", token.meta["url"], is_quoted)
        elif token.type == "fence" and _NOTES.match(token.info):
            yield Block(start + 1, end - 1, "prose", "", is_quoted)
        elif token.type in ("fence", "code_block"):
            yield Block(start, end, "code", token.info.strip(), is_quoted)


def _exempt(tokens: list[Token], document: Document) -> None:
    switches = []
    shown = [*(index for index, token in enumerate(tokens) if not _is_comment(token)), len(tokens) - 1]
    for index, token in enumerate(tokens):
        if token.type not in ("comment", "html_block", "definition", "paragraph_open", "heading_open", "tr_open"):
            continue
        numbers = _numbers(token)
        text = "\n".join(document.lines[numbers.start - 1 : numbers.stop - 1])
        for found in _SWITCH.finditer(blanked(text, backtick_spans(text))):
            if found[1] != "ignore":
                switches.append((numbers.start + text.count("\n", 0, found.start()), found[1]))
            elif _is_comment(token) or token.type == "definition":
                document.hidden.update(_numbers(tokens[shown[bisect_left(shown, index + 1, hi=len(shown) - 1)]]))
            else:
                document.hidden.update(numbers)
    document.switch_off(switches)
