"""The paths, flags, scripts, symbols and variables that a document spells out, and whether it means today's."""

import bisect
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from pytest_investigate.core.errors import FormatError, Problem
from pytest_investigate.core.result import BrokenReference, ReferenceKind
from pytest_investigate.core.text import decode, squeeze
from pytest_investigate.documents.mentions import Snippet
from pytest_investigate.documents.model import Block, Document
from pytest_investigate.documents.reading import SIZE_LIMIT, read_document
from pytest_investigate.references.sites import read_page
from pytest_investigate.tree.git import Commit
from pytest_investigate.tree.tree import Tree

_PATH = re.compile(r"(?<![\w./:@~$}>*\\%-])(?:[\w.@-]+/)+[\w.@-]*+(?![*{<$/\[])")
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z\d]+(?:[-_][a-z\d]+)*+(?![\w*{<-])")
_SCRIPT = re.compile(
    r"(?:^|[$>;&|(]|\w=\S+ )\s*+(?:(?P<npm>npm run(?:-script)?|(?:pnpm|yarn|bun)(?: run)?|npm(?= (?:test|start)\b))"
    r"|(?P<make>make(?: -j ?\d*)?)|(?P<just>just)|(?P<tox>tox(?: run)? -e)) +(?P<name>\w[\w:.-]*+)(?![=/*<{])"
)
_RUNNER = re.compile(r"(?:make|just|tox|npm|yarn|bun) ")
_IDENTIFIER = re.compile(r"(?<![\w/-])[A-Za-z_]\w{3,}+(?![/*<{-]|\.(?:py|md|js|ts|go|rs|json|toml|ya?ml|txt)\b)")
_COMPOUND = re.compile(r"[a-z\d]_[a-z]|[a-z][A-Z][A-Za-z]|[A-Z]{2}[a-z]{2}")
#: Most names in an example are its own. A method that it calls, a keyword argument and a struct's field are not.
_USED_IN_EXAMPLE = {
    "py": re.compile(r"\.(\w{4,}+)(?=\()|[(,] ?(\w{4,}+)=(?!=)|^\s+(\w{4,}+)=.*,$"),
    "go": re.compile(r"\.(\w{4,}+)(?=[({])|(?:[{,]|^)\s*+([A-Z]\w{3,}+):(?!=)"),
    "other": re.compile(r"(?:\.|::)(\w{4,}+)\("),
}
_PROGRAMMING = re.compile(
    r"(?i)(py|go)(?:thon3?|con|lang)?\b|(?:[jt]sx?|javascript|typescript|rust|java|kotlin|ruby)\b"
)
_VARIABLE = re.compile(r"(?<![\w-])[A-Z][A-Z\d]*+(?:_+[A-Z\d]+)++(?![\w*{<])")
#: Libraries and the system heed these, whether or not the project's own code does.
_STANDARD = re.compile(r"(?:XDG|LC|LD|DYLD|SSL|AWS|OTEL|GIT|NODE|CARGO|RUST)_|\w+_PROXY|(?:NO|FORCE)_COLOR")
_LISTED_CLASS = re.compile(r"\s*+[-*+] +((?:[A-Z][a-z\d]+){2,})\s*$")
_JS_IMPORT = re.compile(
    r"""\s*+(?:import(?: type)?(?: \w+,)?|const) *\{([^{}]+)\} *(?:from +|= *require\()["'](.+?)["']"""
)
#: Folders and files that use or test the product, and define none of it.
_NOT_PRODUCT = re.compile(
    r"(?i)(?:^|/)[._]*(?:tests?|testing|specs?|e2e|examples?|samples?|demos?|docs?|docs_src|website|benchmarks?"
    r"|fixtures?|testdata|vendor|third[-_]party|dist|playgrounds?)_*/|(?:^|/)(?:test_|conftest)|[._](?:test|spec|min)\."
)

#: What a sentence says of the name itself, just before it or just after.
_PAST_BEFORE = re.compile(
    r"(?i)(?:[,(] ?not|\b(?:(?<!if there )(?<!when there )(?:is|are|has|have) no|(?:do not|don't|never) use|avoid"
    r"|instead of|rather than|formerly|previously|used to be|renamed from|replaces"
    r"|the (?:old|former|legacy|deprecated|removed)))(?: (?:use|write|run|call|called|named|known as))?[ *:`]*$"
)
_PAST_AFTER = re.compile(
    r"(?i)[^`\s]*`*\**(?:(?:,| and| or)+ `+[^`]+`+)*"
    r"(?: (?:command.line|CLI|config\w*|environment|keyword|option|flag|argument|parameter|setting|variable|function"
    r"|method|class|field|property|attribute|module|package|script|command|target|file|folder|directory)"
    r"(?:e?s)?){0,2} ?"
    r"(?:\(?[-:|*_ ]*deprecated\b|no longer (?:exist|work)"
    r"|(?:was|were|has been|have been|is now|are now) (?:removed|renamed|replaced|dropped|moved|deprecated)"
    r"|(?:is|are) (?:deprecated|obsolete|gone|no longer (?:supported|available|accepted|needed|required|used))"
    r"|(?:→|->|=>) `)"
)
_PAST_HEADING = re.compile(
    r"(?i)^\W*(?:change ?log|release (?:notes|history)|deprecations)\b"
    r"|\b(?:what's new|breaking changes?|deprecated|roadmap$"
    r"|(?:migrat|upgrad)\w+ (?:guide|from|to v?\d))\b|^(?:migrat(?:ion|ing)|upgrading|before|removed)$"
    r"|^\[?(?:v|version )?\d+\.\d+\.\d++(?!\.\d)"
)
_DATED_FILE = re.compile(
    r"(?i)(?:^|/)\.?(?:designs|design[-_]?docs|specs|roadmaps?|research|planning|todos?|meetings?)/"
    r"|(?:^|[/_-])(?:roadmap|proposal|todo|retrospective|20\d\d-?[01]\d|v\d+[-_](?:to[-_]|vs[-_])?v\d+)[^/]*$"
    r"|(?:implementation[-_]plan|(?-i:[_-](?:PLAN|SUMMARY|AUDIT|ANALYSIS|REPORT)))\.\w+$"
)
#: A line, or a comment, that is only a label for the code below it.
_LABEL = re.compile(
    r"(?i)(?:^|#|//)[^\w❌✅]*+(?:(?P<old>❌|(?:before|old|bad|wrong|incorrect|don't|instead of|deprecated|v\d[\w.]*)"
    r"(?: (?:way|api|code|style|imports?|this|do this|v?\d[\w.]*))?(?=\W*$| ?[:(]| [-–—] ))"
    r"|✅|(?:after|new|good|correct)\b)"
)
#: A name's kind, text, column and owner.
_Found = tuple[ReferenceKind, str, int, str]


class Name(NamedTuple):
    file: str
    snippet: Snippet
    kind: ReferenceKind
    text: str
    #: Where in the snippet it begins.
    column: int
    #: The program that runs a script, or the package that a name is imported from.
    owner: str = ""

    def broken(
        self, message: str, commit: Commit | None, suggestion: str | None, *, proven: bool = False, doubt: str = ""
    ) -> BrokenReference:
        return BrokenReference(
            file=self.file,
            line=self.snippet.line,
            text=self.text,
            kind=self.kind,
            message=message,
            removed_in=commit.id if commit else None,
            removed_by=commit.subject if commit else "",
            suggestion=suggestion,
            proven=proven,
            places=((self.snippet.line, self.snippet.column + self.column),),
            doubt=doubt,
        )


def document(tree: Tree, path: str) -> Document:
    """Read once for each tree. Raises FormatError."""
    return tree.once(_document, path)


def _document(tree: Tree, path: str) -> Document:
    if text := tree.text(path):
        return read_page(tree, path, text)
    if tree.has(path) and tree.data(path) is None:
        raise FormatError(Problem(path, 1, f"cannot be read: {tree.why_unreadable(path)}"))
    try:
        with tree.storage.open(path) as stream:  # It is empty, or git ignores it and the user named it.
            return read_document(path, decode(stream.read(4 * SIZE_LIMIT + 8)))
    except OSError as error:
        raise FormatError(Problem(path, 1, f"cannot be read: {error.strerror or 'there is no such file'}")) from None


@lru_cache(maxsize=100_000)
def is_product(path: str) -> bool:
    return not _NOT_PRODUCT.search(path)


def names(file: str, snippets: Iterable[Snippet]) -> list[Name]:
    return [Name(file, each, *found) for each in snippets for found in _names(each.text, each.place, each.block.info)]


@lru_cache(maxsize=10_000)  # Documents repeat their names and the lines of their examples.
def _names(text: str, place: str, language: str) -> list[_Found]:
    return list(_find(text, place, language))


def _find(text: str, place: str, language: str) -> Iterator[_Found]:
    for found in _PATH.finditer(text) if "/" in text else ():
        # In a sentence, "and/or" is no path.
        if re.search(r"/[^/]*\.\w+$" if place == "prose" else r"\w", path := found[0].rstrip(".")):
            yield "path", path, found.start(), ""
    if place == "prose":
        if listed := _LISTED_CLASS.match(text):
            yield "symbol", listed[1], listed.start(1), ""
        return
    if "--" in text and "var(--" not in text:
        yield from (("flag", found[0], found.start(), "") for found in _FLAG.finditer(text))
    for found in _VARIABLE.finditer(text) if "_" in text else ():
        if not _STANDARD.match(found[0]):
            yield "env", found[0], found.start(), ""
    for found in _SCRIPT.finditer(text) if _RUNNER.search(text) else ():
        runner = next(runner for runner in ("npm", "make", "just", "tox") if found[runner])
        yield "script", found["name"].rstrip(".:"), found.start("name"), runner
    if imported := _JS_IMPORT.match(text):
        for found in re.finditer(r"(?:^|,)\s*(?:type )?(\w+)", imported[1]):
            yield "import", found[1], imported.start(1) + found.start(1), imported[2]
    elif place == "span" and "=>" not in text and "lambda " not in text:
        for found in _IDENTIFIER.finditer(text):
            if _COMPOUND.search(found[0]) or text == f"{found[0]}()":
                yield "symbol", found[0], found.start(), ""
    elif place == "code" and (known := _PROGRAMMING.match(language)):
        for found in _USED_IN_EXAMPLE[(known[1] or "other").lower()].finditer(text):
            if _COMPOUND.search(word := found[found.lastindex or 0]) or word[0].isupper():
                yield "symbol", word, found.start(found.lastindex or 0), ""


def doubt_about(page: Document, name: Name) -> str:
    """Why the document may not mean today's code by that name, if there is a reason."""
    snippet = name.snippet
    if snippet.block.is_quoted:
        return "It stands in a quotation."
    if _DATED_FILE.search(page.path):
        return "The document may tell how things stood when it was written."
    index = bisect.bisect(page.sections, snippet.line, key=lambda section: section.line)
    titles = (title for each in page.sections[index - 1 : index] for title in (*each.parents, each.title))
    if any(map(_PAST_HEADING.search, titles)):
        return "Its heading speaks of another version."
    if snippet.place == "code":
        return "The example is labelled as old or wrong." if _is_labelled_old(page, snippet.block, snippet.line) else ""
    line, start = page.lines[snippet.line - 1], snippet.column if snippet.place == "span" else name.column
    end = start + len(snippet.text if snippet.place == "span" else name.text)
    above = page.lines[max(snippet.block.start, snippet.line - 1) - 1 : snippet.line - 1]
    below = page.lines[snippet.line : min(snippet.block.end, snippet.line + 1)]
    before = squeeze(" ".join([*above, line[max(0, start - 80) : start]]))[-80:]
    after = re.sub(r"\s+", " ", " ".join([line[end : end + 200], *below])[:300])
    is_past = _PAST_BEFORE.search(before) or _PAST_AFTER.match(after)
    return "Its sentence says that it is gone, or not to be used." if is_past else ""


def _is_labelled_old(page: Document, block: Block, line: int) -> bool:
    """By the last label above the line, in the example or in the two lines before it."""
    for text in reversed(page.lines[max(0, block.start - 3, line - 100) : line]):
        if found := _LABEL.search(text[:200]):
            return bool(found["old"])
    return False
