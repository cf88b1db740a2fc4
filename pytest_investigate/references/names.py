"""The paths, flags, scripts, symbols and variables that a document spells out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_investigate.core.reference import ReferenceKind
from pytest_investigate.references.mentions import Snippet

_PATH = re.compile(r"(?<![\w./:@~$}>*\\%-])(?:[\w.@-]+/)+[\w.@-]*+(?![*{<$/\[])")
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z\d]+(?:[-_][a-z\d]+)*+(?![\w*{<-])")
_SCRIPT = re.compile(
    r"(?:^|[$>;&|(]|\w=\S+ )\s*(?:(?P<npm>npm run(?:-script)?|(?:pnpm|yarn|bun)(?: run)?|npm(?= (?:test|start)\b))"
    r"|(?P<make>make(?: -j ?\d*)?)|(?P<just>just)|(?P<tox>tox(?: run)? -e)) +(?P<name>\w[\w:.-]*+)(?![=/*<{])"
)
_IDENTIFIER = re.compile(r"(?<![\w/-])[A-Za-z_]\w{3,}+(?![/*<{-]|\.(?:py|md|js|ts|go|rs|json|toml|ya?ml|txt)\b)")
_COMPOUND = re.compile(r"[a-z\d]_[a-z]|[a-z][A-Z][A-Za-z]|[A-Z]{2}[a-z]{2}")
_VARIABLE = re.compile(r"(?<![\w-])[A-Z][A-Z\d]*(?:_+[A-Z\d]+)++(?![\w*{<])")
#: Libraries and the system heed these, whether or not the project's own code does.
_STANDARD = re.compile(r"(?:XDG|LC|LD|DYLD|SSL|AWS|OTEL|GIT|NODE|CARGO|RUST)_|\w+_PROXY|(?:NO|FORCE)_COLOR")
_LISTED_CLASS = re.compile(r"\s*[-*+] +((?:[A-Z][a-z\d]+){2,})\s*$")
_JS_IMPORT = re.compile(
    r"""\s*(?:import(?: type)?(?: \w+,)?|const) *\{([^{}]+)\} *(?:from +|= *require\()["'](.+?)["']"""
)
#: Programs whose flags are surely not this project's.
_OTHER_PROGRAM = re.compile(
    r"\W*(?:sudo )?(?:git|gh|curl|brew|apt(?:-get)?|kubectl|helm|docker|(?:pip3?|uv pip|npm|cargo|go) install) "
)


@dataclass(frozen=True, slots=True)
class Name:
    file: str
    snippet: Snippet
    kind: ReferenceKind
    text: str
    #: The program that runs a script, or the package that a name is imported from.
    owner: str = ""


def names(file: str, snippet: Snippet) -> Iterator[Name]:
    text = snippet.text
    if "/" in text:
        for path in _PATH.findall(text):
            path = path.rstrip(".")
            # In a sentence, "and/or" is no path.
            if re.search(r"/.*\.\w+$" if snippet.place == "prose" else r"\w", path):
                yield Name(file, snippet, "path", path)
    if snippet.place == "prose":
        if found := _LISTED_CLASS.match(text):
            yield Name(file, snippet, "symbol", found[1])
        return
    if "--" in text and not _OTHER_PROGRAM.match(text) and "var(--" not in text:
        yield from (Name(file, snippet, "flag", flag) for flag in _FLAG.findall(text))
    if "_" in text:
        yield from (
            Name(file, snippet, "env", variable)
            for variable in _VARIABLE.findall(text)
            if not _STANDARD.match(variable)
        )
    if "make " in text or "just " in text or "tox " in text or "npm " in text or "yarn " in text or "bun " in text:
        for found in _SCRIPT.finditer(text):
            runner = next(runner for runner in ("npm", "make", "just", "tox") if found[runner])
            yield Name(file, snippet, "script", found["name"].rstrip(".:"), runner)
    if found := _JS_IMPORT.match(text):
        for member in re.findall(r"(?:^|,)\s*(?:type )?(\w+)", found[1]):
            yield Name(file, snippet, "import", member, found[2])
    elif snippet.place == "span" and "=>" not in text and "lambda " not in text:
        for word in _IDENTIFIER.findall(text):
            if _COMPOUND.search(word) or text == f"{word}()":
                yield Name(file, snippet, "symbol", word)
