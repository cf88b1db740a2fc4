"""The anchors that a document's own text gives it, as each renderer spells them."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Literal

from pytest_investigate.documents.mentions import shown_text
from pytest_investigate.documents.model import Document, Heading, github_slug, numbered

#: MkDocs has three rules, from which its settings choose.
Style = Literal[
    "github", "docusaurus", "mkdocs", "mkdocs-unicode", "pymdownx", "sphinx", "vitepress", "mdbook", "mintlify"
]

_LABEL = re.compile(r"(?m)^[ \t|*+#.\d-]{0,80}?(?:\.\. +_`?([^:`\n]+)`?:|\(([^\n()]+)\)=|:(?:name|label): +(.+))")
_ID = re.compile(
    r"""\b(?:id|name|anchor)\s*=\s*\{?(?:"([^"\n]+)"|'([^'\n]+)'|([\w-]++)(?=[^<>{}\n]{0,200}+[>}]))"""
    r"|\{:?[^{}\n#]*+#([^\s{}\\*]+)"
)
_TAB_TITLE = re.compile(r'(?m)^[ \t]*===[!+]* +"(.+)"')
#: What a component may make an anchor of: the title of a tab, a step or the page itself.
_TITLE = re.compile(
    rf"""{_TAB_TITLE.pattern}|\b(?:title|label|value)=\{{?["']([^"\n]{{1,200}}?)["'](?=[\s/>}}])|^title: *(.+)"""
)
_HTML_HEADING = re.compile(r"(?s)<h([1-6])[^<>]*>(.{1,500}?)</h\1>")
_TERM = re.compile(r"(?m)^(\S.*)\n\n? *: ")
_TAG = re.compile(r"<[^<>]*>")
_TAB = re.compile(r"""===(?P<signs>[!+]*) +["']""")
#: Python-Markdown needs no space after the hashes, and reads on inside `<div markdown>`.
_LOOSE_HEADING = re.compile(r"[ \t]*(#{1,6})(.+)")
#: What an extension takes out of a title: an emoji's code, a footnote's mark, and a list of attributes.
_MAY_VANISH = re.compile(r":[a-z+][\w+-]*+:|\[\^[^\[\]]*\]| ?\{(?:: *| *(?=\.|[\w-]+=))[^{}]*\}$")


@lru_cache(maxsize=10_000)
def key(text: str) -> str:
    """What the slugs of all renderers have in common: the letters and digits, without accents or case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text.removeprefix("user-content-").casefold()))


def own_keys(document: Document) -> set[str]:
    """The keys of the anchors that it may have under a renderer that we do not know."""
    keys = {key(name) for name in (*_written_ids(document), *_last_groups(_TITLE, shown_text(document)))}
    for style in ("github", "mkdocs"):
        keys.update(map(key, anchors(document, style)))
    for heading in document.headings:
        keys.update(map(key, (heading.title.replace("&", "and"), re.sub(r"^[\d.\s]+|\{[^{}]*\}", "", heading.title))))
        keys.add(key(re.sub(r"<(\w+)[^<>]*>[^<>]*</\1>|<[^<>]*>", "", document.lines[heading.line - 1])))
    # Some put the headings above a heading into its anchor.
    trails = ((*each.parents[start:], each.title) for each in document.sections for start in range(len(each.parents)))
    return keys | {key("".join(trail)) for trail in trails}


def anchors(document: Document, style: Style) -> set[str]:
    found = {anchor for spellings in heading_anchors(document, style).values() for anchor in spellings}
    found.update(_written_ids(document))
    if style not in _PYTHON_MARKDOWN and any(line.lstrip().startswith(": ") for line in document.lines):
        found.update(map(github_slug, _TERM.findall(shown_text(document))))
    if style == "sphinx":
        found.update(map(_docutils_id, list(found)))
    elif style == "mintlify":
        found.update(map(_mintlify_slug, _last_groups(_TITLE, shown_text(document))))
    elif style in _PYTHON_MARKDOWN:
        found.update(_tab_ids(document))
    return found - {""}


def tab_slugs(document: Document, style: Style | None) -> set[str]:
    """Those that MkDocs can be told to make of the titles of content tabs."""
    if style is None or style not in _PYTHON_MARKDOWN:
        return set()
    return {rule(title) for title in _TAB_TITLE.findall(shown_text(document)) for rule in (_SLUGS[style], _word_slug)}


def heading_anchors(document: Document, style: Style) -> dict[Heading, set[str]]:
    """A heading has several where the renderer's version or settings decide: over emoji, dashes and outer spaces."""
    headings = sorted([*document.headings, *_other_headings(document, style)], key=lambda each: each.line)
    found = {each: {each.explicit_id} if each.explicit_id else set() for each in headings}
    # GitHub shows `{#id}` as text, and the renderer that its author meant does not.
    plain = [each for each in headings if not each.explicit_id or style == "github"]
    rule = "docutils" if style == "sphinx" and document.is_rst else style
    words = [f"{each.title} {each.explicit_id}".rstrip() for each in plain]
    spellings = [
        words,
        [title if each.explicit_id else each.text or title for each, title in zip(plain, words, strict=True)],
    ]
    if style != "github":
        spellings.append([_MAY_VANISH.sub("", each) for each in words])
    if style == "mdbook":
        spellings.append([re.sub("---?", "", each) for each in words])
    if style == "vitepress":  # It spells out an entity such as `&amp;`.
        has_entity = (re.search(r"&\w+;", document.lines[each.line - 1]) for each in plain)
        spellings.append(
            [html.escape(each, quote=False) if has else each for each, has in zip(words, has_entity, strict=True)]
        )
    if style in ("mdbook", "vitepress"):  # Any braces at the end may be taken for attributes.
        spellings.append([re.sub(r"\{[^{}]*\}$", "", each) for each in words])
    for titles in dict.fromkeys(map(tuple, spellings)):
        taken = {each.explicit_id for each in headings}
        for heading, anchor in zip(plain, _unique(map(_SLUGS[rule], titles), taken, rule), strict=True):
            found[heading].add(anchor)
    return found


def labels(text: str) -> set[str]:
    """Sphinx's targets, which hold across a whole site."""
    is_marked = any(mark in text for mark in (".. _", ")=", ":name:", ":label:"))
    return set(map(label, _last_groups(_LABEL, text))) if is_marked else set()


def own_labels(document: Document) -> set[str]:
    """Without those that an example only shows. A directive for code may have a name of its own."""
    examples = (each for each in document.blocks if each.kind == "code" and not each.info.startswith(("{", "eval_rst")))
    shown = {number for each in examples for number in range(each.start, each.end + 1)}
    lines = enumerate(document.lines, 1)
    return labels("\n".join(line for number, line in lines if number not in shown or line.lstrip().startswith(":")))


def label(name: str) -> str:
    return " ".join(name.lower().split())


def _last_groups(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    return (found[found.lastindex or 0] for found in pattern.finditer(text))


def _written_ids(document: Document) -> set[str]:
    return {*map(html.unescape, _last_groups(_ID, shown_text(document))), *own_labels(document)}


def _other_headings(document: Document, style: Style) -> Iterator[Heading]:
    """Those that CommonMark does not see."""
    if style in _PYTHON_MARKDOWN:
        from pytest_investigate.documents.markdown import heading

        known = {each.line for each in document.headings} | document.hidden
        for block in (each for each in document.blocks if each.kind == "prose"):
            for number in range(block.start, block.end + 1):
                if number not in known and (found := _LOOSE_HEADING.match(document.lines[number - 1])):
                    yield heading(number, len(found[1]), found[2].strip().rstrip("#"), is_nested=True)
    elif style != "vitepress" and any("</h" in line for line in document.lines):
        text = shown_text(document)
        line, position = 1, 0
        for found in _HTML_HEADING.finditer(text):
            line, position = line + text.count("\n", position, found.start()), found.start()
            words = _TAG.sub("", found[2]).replace("\n", "")
            yield Heading(line, int(found[1]), " ".join(words.split()), text=words, is_nested=True)


def _tab_ids(document: Document) -> Iterator[str]:
    """Material's content tabs are numbered by their set, and within it."""
    sets = 0
    #: The indentation, the number and the size so far of each set that is open, outermost first.
    stack: list[list[int]] = []
    for line in filter(str.strip, shown_text(document).expandtabs(4).split("\n")):
        indent, tab = len(line) - len(line.lstrip()), _TAB.match(line.lstrip())
        goes_on = tab and "!" not in tab["signs"]
        while stack and indent < stack[-1][0] + (0 if goes_on else 1):
            stack.pop()
        if tab:
            if not stack or stack[-1][0] < indent:
                sets += 1
                stack.append([indent, sets, 0])
            stack[-1][2] += 1
            yield f"__tabbed_{stack[-1][1]}_{stack[-1][2]}"


def _unique(slugs: Iterable[str], taken: set[str], style: str) -> Iterator[str]:
    if style in _PYTHON_MARKDOWN:
        from markdown.extensions.toc import unique

        last: dict[str, str] = {}
        for slug in slugs:
            last[slug] = unique(last.get(slug, slug), taken)
            yield last[slug]
    elif style in ("mintlify", "docutils"):
        seen: Counter[str] = Counter()
        for slug in slugs:
            seen[slug] += 1
            # docutils gives a repeated title an id that changes with the rest of the page.
            yield slug if seen[slug] == 1 else f"{slug}-{seen[slug]}" if style == "mintlify" else ""
    else:
        yield from numbered(slugs, may_be_empty=True)


def _mkdocs_slug(title: str, *, unicode: bool = False) -> str:
    from markdown.extensions.toc import slugify  # Each of these packages takes a while to import.

    return slugify(title, "-", unicode)


def _docutils_id(title: str) -> str:
    from docutils.nodes import make_id

    return make_id(title)


def _word_slug(title: str) -> str:
    return re.sub(r"[^\w\- ]", "", unicodedata.normalize("NFC", title).strip().lower()).replace(" ", "-")


def _mdbook_slug(title: str) -> str:
    import regex

    return regex.sub(r"[^\p{Alphabetic}\p{N}_-]", "", re.sub(r"\s", "-", title.strip().lower()))


def _vitepress_slug(title: str) -> str:
    plain = re.sub("[\u0300-\u036f\0-\x1f]", "", unicodedata.normalize("NFKD", title))
    words = re.sub(r"[\s!-/:-@\[-`{-~‘’“”]+", "-", plain).strip("-")
    return re.sub(r"^(?=[0-9])", "_", words).lower()


def _mintlify_slug(title: str) -> str:
    words = re.sub(r"[\s.!~*'()-]+", "-", title.lower()).strip("-")
    words = re.sub(r"(?<=[a-z\d])-(?=[st](?:-|$))", "", words)
    return "".join(char for char in words if char not in '?,;:"[]{}\u200d\ufe0f' and unicodedata.category(char) != "So")


_PYTHON_MARKDOWN = ("mkdocs", "mkdocs-unicode", "pymdownx")
_SLUGS: dict[str, Callable[[str], str]] = {
    "docutils": _docutils_id,
    "github": github_slug,
    "docusaurus": github_slug,
    "mkdocs": _mkdocs_slug,
    "mkdocs-unicode": lambda title: _mkdocs_slug(title, unicode=True),
    "pymdownx": lambda title: _word_slug(_TAG.sub("", title)),
    "sphinx": _word_slug,
    "vitepress": _vitepress_slug,
    "mdbook": _mdbook_slug,
    "mintlify": _mintlify_slug,
}
