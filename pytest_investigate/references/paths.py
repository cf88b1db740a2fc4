"""Paths that the repository had when a document named them."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from pytest_investigate.core.paths import ancestors, is_within, join, relative
from pytest_investigate.core.result import BrokenReference
from pytest_investigate.documents.model import Block
from pytest_investigate.references.definitions import source_texts
from pytest_investigate.references.history import FirstMention, History
from pytest_investigate.references.names import Name, document
from pytest_investigate.tree.tree import Tree

_FOR_CONTRIBUTORS = re.compile(
    r"(?i)agents?\.md|claude|gemini\.md|copilot|instructions|\.mdc$|contribut|develop|hacking|architect|maintain|internal"
)
_SHELL = re.compile(r"(?i)(?:(?:ba|z|fi)?sh|shell|console|terminal|powershell)\b|$")
_PROMPT = re.compile(r"(?m)^[ \t]*+[$%] ")
_COMMAND = re.compile(r"\s*+(?:\w+=|\./|[a-z][\w.-]* )")
_QUOTED = re.compile(r"""(?<![\w./@-])[\w.@-]*+/[\w./@-]*+(?=["'])""")
#: Any project may have these, so a manual probably means the reader's.
_COMMONPLACE = re.compile(
    r"\.[a-z].*|[\w-]+/?|(?:src|app|lib|config|tests?)/(?:(?:index|main|app|lib|config|conftest)\.\w+|[a-z]+/?)"
    r"|tests?/(?:setup|helpers?|utils?|test|index)[.\w]*|docs?/(?:index\.\w+|conf\.py)"
)


def is_absent(name: Name, tree: Tree, root: str) -> bool:
    tail = re.sub(r"^(?:\.+/)+", "", name.text).rstrip("/")
    is_folder = name.text.endswith("/") and name.snippet.text == name.text
    if "/" not in tail and not is_folder and not name.text.startswith("./"):
        return False
    is_readers = _is_illustration(name, tree) or _COMMONPLACE.fullmatch(tail)
    if is_readers and not _FOR_CONTRIBUTORS.search(name.file) and not tail.endswith(".sh"):
        return False
    # A path may begin at any folder, and a module is named without its suffix.
    if any(tree.has_ending(tail + suffix) for suffix in ("", ".py", ".js", ".ts", ".tsx", ".rs", ".md")):
        return False
    places = _places(name.text, name.file, root)
    return bool(places) and not any(map(tree.exists, places))


def _is_illustration(name: Name, tree: Tree) -> bool:
    """Whether it stands in a block, but not in a command: in a sample file, a listing or some command's output."""
    snippet = name.snippet
    if snippet.place != "code":
        return False
    if tree.once(_has_prompt, name.file, snippet.block):
        return not _PROMPT.match(snippet.text)
    is_first = not name.text.startswith("./") and name.column < 80 and not snippet.text[: name.column].strip()
    return is_first or not _SHELL.match(snippet.block.info) or not _COMMAND.match(snippet.text)


def _has_prompt(tree: Tree, file: str, block: Block) -> bool:
    return bool(_PROMPT.search(document(tree, file).source(block)))


def broken(mentioned: Mapping[Name, FirstMention], history: History) -> Iterator[tuple[Name, BrokenReference]]:
    tree = history.tree
    asked = [
        (name, place, f"{mention.commit}:{place}")
        for name, mention in mentioned.items()
        for place in reversed(_places(name.text, mention.file, history.root))
    ]
    had = history.existing({version for _, _, version in asked}) if asked else set()
    found = {name: place for name, place, version in asked if version in had}
    found = {name: place for name, place in found.items() if not tree.exists(place) and not tree.ignores(place)}
    moves = history.moves(found.values())
    for name, place in found.items():
        commit, new, is_same = moves.get(place, (None, None, False))
        # The product may read or write such a file in its user's project.
        is_used = not new and name.text in tree.once(_paths_in_strings)
        suggestion = _respelled(name.text, place, new, name.file) if new else None
        is_proven = is_same and bool(re.fullmatch(r"[\w./@-]+", suggestion or ""))  # Any other may need quotes.
        doubt = "The source still spells it, and may mean a file of its user's." if is_used else ""
        yield name, name.broken(f"{name.text} does not exist.", commit, suggestion, proven=is_proven, doubt=doubt)


def _paths_in_strings(tree: Tree) -> set[str]:
    paths = {path for text in source_texts(tree) for path in _QUOTED.findall(text)}
    return {path.split("/", count)[-1] for path in paths for count in range(min(path.count("/"), 10) + 1)}


def _places(path: str, file: str, root: str) -> list[str]:
    folders = ancestors(file)[:1] if path.startswith("../") else dict.fromkeys([root, *ancestors(file)])
    return [place for folder in folders if (place := join(folder, path)) and is_within(place, "")]


def _respelled(written: str, old: str, new: str, file: str) -> str:
    base = posixpath.dirname(file) if written.startswith("../") else join(old.removesuffix(join(written)))
    path = relative(new, base)
    start = "./" if written.startswith("./") and not path.startswith("../") else ""
    return start + path + ("/" if written.endswith("/") else "")
