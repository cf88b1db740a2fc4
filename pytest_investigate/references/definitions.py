"""Flags, symbols, variables and scripts that were defined when a document named them, and are nowhere today."""

import itertools
import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from pytest_investigate.core.paths import ancestors, is_document, is_within, join
from pytest_investigate.core.result import BrokenReference, ReferenceKind
from pytest_investigate.core.text import squeeze
from pytest_investigate.documents.anchors import key
from pytest_investigate.references.history import FirstMention, History
from pytest_investigate.references.names import Name, is_product
from pytest_investigate.references.programs import MANIFESTS, whose_flag
from pytest_investigate.syntax.source import is_media
from pytest_investigate.tree.git import Commit, Patch
from pytest_investigate.tree.tree import Tree

_SOURCE_SUFFIXES = (
    *(".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".go", ".rs", ".rb", ".java", ".kt", ".cs"),
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".swift", ".php", ".ex", ".sh"),
)
_READ_LIMIT = 10_000_000
_MOST_MOVES = 5
#: Records of what was once written, and files that hold no names.
_NOT_SEARCHED = re.compile(
    r"(?i)(?:^|/)(?:\.investigate|(?:changelog|changes|history|news)(?:\.txt)?$|llms[\w-]*\.txt$)"
    r"|\.(?:lock\.json|svg|pdf|zip|gz|map|pot?|mo)$"
)
_WORD_BYTES = bytes(byte if (chr(byte).isalnum() and byte < 128) or chr(byte) in "_-" else 32 for byte in range(256))
_STAND_IN = "ǂnameǂ"
_CLAP_FIELD = r"#\[(?:arg|clap|structopt)\([^\]]*\blong\b(?! *[=(])[^\]]*\]\s*(?:pub\S* )?§:"
#: In these patterns, `§` stands for the name, without a flag's hyphens.
_DEFINITIONS = {
    "flag": r"""(?:(?i:option|argument|param(?:eter)?|flag|\bopt|\barg|\.on\b|argv\.includes)\w*[(\[][^()]{0,120}"""
    r"""|case +|==+ *)["'`](?:[^"'`\n]*[ ,/|])?--§(?![\w-])|["']--§["'] in (?:sys\.)?argv"""
    r"""|^\s*(?:-\w *\| *)?--§(?:=\*)?(?: *\| *-\w)?\)"""
    r"""|(?:[fF]lags?(?:\(\))?\.\w+\((?:&[\w.]+, *)?|\.option\(|long *[=(] *|Flag\{\s*Name: *)["']§["']"""
    f"|{_CLAP_FIELD}",
    "env": r"(?i:env)\w*\W{1,3}(?:\w+\W{1,3})?§\b",
    "symbol": r"\b(?:def|class|func|fn|function|struct|enum|trait|interface|type) +(?:\([^()]*\) *)?§\b"
    r"|\b(?:export|pub) +(?:const|let|var|static) +§\b|^(?:const |var )?§\b *(?::[^=\n]+)?="
    r"|^[ \t]+(?:pub |readonly |self\.)?§\??: *[A-Za-z\"]|\bself\.§ *=[^=]|\bdef +\w+\([^()]*\b§\b"
    r"|^\t§ +[\w*\[]",
    "import": r"\bexport\b(?:[\w *]+|\s*(?:type )?\{[^{}]*)\b§\b|\bexports\.§\b",
    "make": r"^(?![.#\t])(?:[^:=\n]* )?§(?: [^:=\n]*)?:(?!=)",
    "just": r"^(?:alias +§ *:=|@?§(?: [^\n]*)?:(?!=))",
    "tox": r"^\[(?:testenv:|(?:tool\.tox\.)?env\.)[\"']?§[\"']?\]",
}
#: Ways to declare a flag without its hyphens: a call, a struct tag, a table of options, clap's and Typer's fields.
_DECLARATIONS = (
    r"""(?im)(?:flag\w*(?:\(\))?\.\w+\((?:&[\w.]+, *)?|\.(?:option|flag|long|opt)\(|arg::new\(|long *[:=]|\bname:)"""
    r"""\s*["']§["']|^\s*["']?§["']?: *(?:\w+\.\w+\()?\{[^{}]*\b(?:desc\w*|type|alias|help|short)\b"""
    f"|{_CLAP_FIELD}"
    r"""|\b§: [^:"']{0,80}\boption\((?![^()]*["']--)"""
)
_EXAMPLE_FOLDER = re.compile(r"(?i)(?:^|/)(?:example|sample|demo|test)s?/")
_EXAMPLES_OWN = re.compile(
    r"(?m)\b(?:def|class|func|fn|function|type) [^\n(){]*+(?:\([^()]*\)(?: \w+)?)?|^[ \t]+\w+(?=: \w[^,\n]*$| +[\w*\[])"
)
#: Python's ways to give an object a member. A local variable is none.
_MEMBER = rb"""(?m)(?:[."']|\b(?:def|class|import|as) |^ {0,4})%b\b|^\s+%b *[:,=]"""
_PROGRAM = re.compile(
    rb"""__name__ == ["']__main__|ArgumentParser\(|@click\.group|\bTyper\(|\b(?:func|fn) main\(|#!/usr/bin/env node"""
)
#: As Python, npm, Poetry or Cargo, and Go list one.
_DEPENDENCY = re.compile(
    rb"""(?m)^\s*["']?([a-zA-Z][\w.-]+)(?:\[.*\])? *[>=~]= *\d|^\s*"(?!version|node)([@\w./-]+)": *"[\^~]?\d"""
    rb"""|^(?!\S*version|edition)([\w-]+) *= *(?:\{ *version *= *)?"[\^>=~]*\d|^\s*(\S+/\S+) v\d\S+\s*$"""
)
#: A word of a flag's name that turns its meaning around.
_NEGATION = re.compile(r"-(?:no(?!-op)|not|non|without|disable|skip|exclude|ignore|deny|hide|off|quiet|silent|min)\b")
_NOUNS = {"flag": "the flag ", "env": "the variable ", "symbol": "", "import": "the export "}
#: What each runner calls a script, and the files that define them.
_RUNNERS = {
    "npm": ("script", ("package.json",)),
    "make": ("target", ("Makefile", "makefile", "GNUmakefile")),
    "just": ("recipe", ("justfile", "Justfile", ".justfile")),
    "tox": ("environment", ("tox.ini", "tox.toml", "setup.cfg", "pyproject.toml")),
}
_INCLUDED = {"make": (".mk", ".make", "Makefile.in", "Makefile.am", "Makefile.common"), "just": (".just",)}
#: In a Makefile, a rule for any name or a computed one, or a computed include. For tox, generated environments.
_MAKES_SCRIPTS = re.compile(r"(?m)^(?:(?:[\w-]*%|\$[({]\w+[)}]) *:|-?include +\$|\[testenv:.*\{)")
#: `yarn install` and its like work whether or not a script has that name.
_BUILT_IN = frozenset({"install", "add", "publish", "pack", "version", "link", "init", "update", "upgrade", "audit"})


class _Word(NamedTuple):
    """A name, wherever it is mentioned."""

    kind: ReferenceKind
    text: str
    #: Whether it is written as a member, such as `.total`.
    is_member: bool = False

    @classmethod
    def of(cls, name: Name) -> "_Word":
        return cls(name.kind, name.text, name.column == 1 and name.snippet.text[0] == "." and name.kind == "symbol")

    @property
    def spellings(self) -> set[bytes]:
        bare = self.text.removeprefix("--")
        return {self.text.encode(), (bare if "-" in bare else self.text).encode()}

    @property
    def signs(self) -> set[bytes]:
        """The words that would show that it still works. Libraries make ``--no-cache`` of ``--cache``."""
        return self.spellings | {self.text.replace("--no-", "--", 1).encode()}

    @property
    def parts(self) -> list[str]:
        return re.findall(r"[a-z\d]+", self.text.lower().removeprefix("--no-"))

    def is_in(self, data: bytes, path: str) -> bool:
        may_be = path.endswith(".rs") or any(each in data for each in self.spellings)
        return may_be and not self.spellings.isdisjoint(_spelled(data, path))

    def is_only_mentioned(self, sign: bytes, data: bytes, path: str) -> bool:
        """Whether a file has the word only as a local variable, or in a sentence."""
        if self.kind == "flag" and not sign.startswith(b"-"):
            return not re.search(rb"(?<![a-z] )(?<![\w-])" + sign + rb"(?![\w-])", data)
        return self.is_member and path.endswith(".py") and not re.search(_MEMBER % (sign, sign), data)


def absent(names: Sequence[Name], tree: Tree, root: str) -> list[Name]:
    """Those that neither the product's source nor a manifest has."""
    manifests = (_json(tree.text(path)) for path in tree.named("package.json") if is_product(path))
    packages = {each["name"] for each in manifests if isinstance(each.get("name"), str)} - {""}
    scripts = [name for name in names if name.kind == "script"]
    scripts = [name for name in scripts if not tree.once(_can_run, name.owner, name.text, "run" in name.snippet.text)]
    words = {
        name: _Word.of(name)
        for name in names
        if not name.owner or (packages & {name.owner, *ancestors(name.owner)} and name.kind == "import")
    }
    unseen = _unseen(set(words.values()), tree, (path for path in tree.listed if _is_source(path, root)))
    return [name for name, word in words.items() if word in unseen and not _is_examples_own(name, tree)] + scripts


def _is_source(path: str, root: str) -> bool:
    """Whether it is some of the product's own code."""
    return path.endswith(_SOURCE_SUFFIXES) and is_within(path, root) and is_product(path.removeprefix(root))


def source_texts(tree: Tree) -> Iterator[str]:
    return (tree.text(path) for path in tree.listed if _is_source(path, ""))


def _is_examples_own(name: Name, tree: Tree) -> bool:
    return name.kind == "symbol" and name.snippet.place == "code" and name.text in tree.once(_defined_in, name.file)


def _defined_in(tree: Tree, file: str) -> set[str]:
    """What a document's examples define: functions and their parameters, classes and fields."""
    return set(re.findall(r"\w+", " ".join(_EXAMPLES_OWN.findall(tree.text(file)))))


def _unseen(words: set[_Word], tree: Tree, paths: Iterable[str]) -> set[_Word]:
    by_sign = defaultdict(list)
    for word in words:
        for sign in word.signs:
            by_sign[sign].append(word)
    unseen = set(words)
    for path in paths:
        if not unseen:
            break
        data = tree.data(path, _READ_LIMIT) or b""
        if b"\0" in data[:8000] or (len(by_sign) < 10 and not any(sign in data for sign in by_sign)):
            continue
        spelled = set(_words(data))
        for sign in by_sign.keys() & spelled.union(b" ".join(spelled).replace(b"-", b" ").split()):
            left = [word for word in by_sign[sign] if word.is_only_mentioned(sign, data, path)]
            unseen -= set(by_sign.pop(sign)) - set(left)
            by_sign.update({sign: left} if left else {})
    return unseen


def _words(data: bytes) -> list[bytes]:
    return data.translate(_WORD_BYTES).split()


def _spelled(data: bytes, path: str) -> list[bytes]:
    """In Rust, a field may stand for the flag of its name."""
    words = _words(data)
    return words + [word.replace(b"_", b"-") for word in words if b"_" in word] if path.endswith(".rs") else words


def _json(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return {}


def _definitions(kind: str, name: str, text: str) -> list[str]:
    """The lines of each, and those that belong to them.

    A pattern is slow to compile and to run, so all names share one, which is run only near the name.
    """
    bare = name.removeprefix("--")
    if kind == "flag" and bare not in text and "#[" in text:  # clap makes a flag of a field.
        bare = bare.replace("-", "_")
    if (first := text.find(bare)) < 0:
        return []
    start = text.rfind("\n", 0, max(first - (300 if kind == "flag" else 5000), 0)) + 1
    near = text[start : text.rfind(bare) + 5000].replace(bare, _STAND_IN)
    end = near.rfind(_STAND_IN) + 300
    found = re.compile(_DEFINITIONS[kind].replace("§", _STAND_IN), re.MULTILINE).finditer(near, 0, end)
    return [_declaration(each).replace(_STAND_IN, bare) for each in found]


def broken(mentioned: Mapping[Name, FirstMention], history: History) -> Iterator[tuple[Name, BrokenReference]]:
    yield from _broken_scripts({name: each for name, each in mentioned.items() if name.kind == "script"}, history)
    yield from _broken_words({name: each for name, each in mentioned.items() if name.kind != "script"}, history)


def _broken_words(mentioned: Mapping[Name, FirstMention], history: History) -> Iterator[tuple[Name, BrokenReference]]:
    @cache
    def defines(commit: str, path: str, word: _Word) -> bool:
        return bool(_definitions(word.kind, word.text, history.text(f"{commit}:{path}")))

    tree, root = history.tree, history.root
    ours: dict[_Word, list[Name]] = defaultdict(list)
    files = defaultdict(set)
    for name, paths in _files_then(mentioned, history) if mentioned else ():
        word = _Word.of(name)
        if defining := [path for path in paths if defines(mentioned[name].commit, path, word)]:
            ours[word].append(name)
            files[word].update(defining)
    # Settings, tests and recordings can be far larger than the source, so they are searched last, for few names.
    others = [path for path in tree.listed if files and is_within(path, root) and not _is_source(path, root)]
    others = [path for path in others if not (is_document(path) or is_media(path) or _NOT_SEARCHED.search(path))]
    gone = _unseen(set(files), tree, (path for path in others if is_product(path.removeprefix(root))))
    gone = {word for word in gone if word.kind != "flag" or not _is_declared(word, tree)}
    unused = _unseen(gone, tree, (path for path in others if not is_product(path.removeprefix(root))))
    removals, patches = _removals({word: files[word] for word in gone}, history)
    for word in gone:
        commit = removals[word].commit if word in removals else None
        doubt = "" if word in unused else "A test or an example still uses it."
        doubt = doubt or (_why_it_may_work(word, patches[commit], tree) if commit else "")
        own = [each for each in patches[commit] if word.is_in(each.body, each.path)] if commit else []
        new = successor(word.text, own)
        is_proven = bool(new and word.kind == "flag" and _is_same_flag(word.text, new, own, history))
        message = f"The source no longer has {_NOUNS[word.kind]}{word.text}."
        # An example's own document may well mean the example's flag.
        for name in (each for each in ours[word] if word in unused or not _EXAMPLE_FOLDER.search(each.file)):
            whose = whose_flag(name, tree) if name.kind == "flag" else "ours"
            other = "It follows another program, which may have such a flag of its own." if whose == "another's" else ""
            yield name, name.broken(message, commit, new, proven=is_proven and whose == "ours", doubt=doubt or other)


def _files_then(mentioned: Mapping[Name, FirstMention], history: History) -> Iterator[tuple[Name, set[str]]]:
    """The source files that spelled each name when it was first mentioned.

    No file spells it today, so counting it in the differences from one mention to the next tells which did.
    """
    by_commit = defaultdict(list)
    for name, mention in sorted(mentioned.items(), key=itemgetter(1)):
        by_commit[mention.commit].append(name)
    wanted = {spelling for name in mentioned for spelling in _Word.of(name).spellings}
    counts: dict[bytes, Counter[str]] = defaultdict(Counter)
    commits = list(dict.fromkeys([history.head, *by_commit]))
    order = {commit: index for index, commit in enumerate(commits)}
    done = 0
    patches = history.patches_back_to(commits, lambda path: _is_source(path, history.root))
    for patch in itertools.chain(patches, [None]):
        # Every newer patch has been undone, so the counts are now those of this patch's commit.
        reached = len(commits) if patch is None else order.get(patch.commit.id or "", -1) + 1
        for name in (name for commit in commits[done:reached] for name in by_commit[commit]):
            yield name, {path for spelling in _Word.of(name).spellings for path in +counts[spelling]}
        done = reached
        if patch and not wanted.isdisjoint(_spelled(patch.body.replace(b"\n-", b"\n"), patch.path)):
            for lines, step in ((patch.removed, 1), (patch.added, -1)):
                for spelling in filter(wanted.__contains__, _spelled(lines, patch.path)):
                    counts[spelling][patch.path] += step


def _removals(
    files: Mapping[_Word, Iterable[str]], history: History
) -> tuple[dict[_Word, Patch], dict[Commit, list[Patch]]]:
    """The patch that took each name out of the last file that defined it, and all the patches of those commits."""

    def removes(patch: Patch, words: set[_Word]) -> list[_Word]:
        spelled = set(_spelled(patch.removed, patch.path))
        return [word for word in words if not word.spellings.isdisjoint(spelled)]

    removals: dict[_Word, Patch] = {}
    patches: dict[Commit, list[Patch]] = defaultdict(list)
    additions = cache(lambda commit: [(each.path, each.added) for each in patches[commit]])
    wanted = {word: set(own) for word, own in files.items()}
    paths = [f"*{ending}" for ending in (*_SOURCE_SUFFIXES, *MANIFESTS)]
    for _ in range(_MOST_MOVES):
        found = history.removals(wanted, removes)
        removals.update(found)
        commits = {patch.commit for patch in found.values()} - patches.keys()
        for commit, own in history.patches_of(commits, paths).items():
            patches[commit] = [each for each in own if is_product(each.path.removeprefix(history.root))]
        # The definition may only have moved to another file.
        moved = {
            word: {path for path, added in additions(patch.commit) if word.is_in(added, path)} - wanted[word]
            for word, patch in found.items()
        }
        wanted = {word: wanted[word] | more for word, more in moved.items() if more}
    return removals, patches


def _is_declared(flag: _Word, tree: Tree) -> bool:
    """Whether the source declares it in a way that a library builds the flag from."""
    first, *rest = flag.parts
    pattern = _DECLARATIONS.replace("§", "[-_]?".join(flag.parts))
    word = re.compile(rf"{first}(?i:{''.join(f'[-_]?{part}' for part in rest)})[\"':]")
    places = (found for text in source_texts(tree) for found in word.finditer(text))
    return any(re.search(pattern, each.string[max(0, each.start() - 300) : each.end() + 300]) for each in places)


def _why_it_may_work(word: _Word, patches: list[Patch], tree: Tree) -> str:
    """From what else the commit that removed it did."""
    added, removed = b"\n".join(each.added for each in patches), b"\n".join(each.removed for each in patches)
    derived = ""
    if word.kind == "flag":
        derived = r"""(?im)^\s*(?:pub |def \w+\(.*)?§\??:|["']§["'] *[,:)]""".replace("§", "[-_]?".join(word.parts))
    elif word.kind == "env" and len(word.parts) > 2:
        derived = rf"(?i)\b{'[-_.]?'.join(word.parts[1:])}\b|env_?prefix"
    if derived and len(re.findall(derived.encode(), added)) > len(re.findall(derived.encode(), removed)):
        return "A library may now build it from a field or a prefix."
    listing = (each for each in patches if not each.path.endswith(_SOURCE_SUFFIXES) or each.path.endswith("setup.py"))
    manifests = b"\n".join(each.added for each in listing)
    if any(found[found.lastindex or 0] not in removed for found in _DEPENDENCY.finditer(manifests)):
        return "The same commit added a dependency, which may have it now."
    deleted = (each for each in patches if not tree.has(each.path) and word.is_in(each.body, each.path))
    if word.kind in ("flag", "env") and any(_PROGRAM.search(each.body) for each in deleted):
        return "It went with a whole program, which may have a repository of its own now."
    return ""


def successor(name: str, patches: Iterable[Patch], word: str = r"[\w-]+") -> str | None:
    """The word that took the place of ``name`` in lines that did not change otherwise."""
    bare = name.removeprefix("--")
    found = set()
    for path, (removed, added) in ((patch.path, hunk) for patch in patches for hunk in patch.hunks()):
        field = bare.replace("-", "_") if path.endswith(".rs") else bare
        pairs: Iterable[tuple[str, str]] = zip(removed, added, strict=False)
        if len(removed) != len(added) and len(removed) * len(added) < 1000:
            pairs = itertools.product(removed, (line for line in added if line not in removed))
        for old, new in pairs:
            if (bare in old or field in old) and (renamed := _renamed_word(bare, old, new, word)):
                found.add(name.removesuffix(bare) + renamed)
    return found.pop() if len(found) == 1 else None


def _renamed_word(name: str, old: str, new: str, word: str = r"[\w-]+") -> str | None:
    """What ``name`` became, if the two texts differ in nothing but it and its other spellings."""
    before, after = (re.split(f"({word})", squeeze(text)) for text in (old, new))
    changed = {(a.lstrip("-"), b.lstrip("-")) for a, b in zip(before, after, strict=False) if a != b}
    negations = dict(changed & {(f"no-{a}", f"no-{b}") for a, b in changed})
    changed -= negations.items()
    if name in negations:
        return negations[name] if _renamed_word(name.removeprefix("no-"), old, new, word) else None
    old_keys, new_keys = {key(a) for a, _ in changed}, {key(b) for _, b in changed}
    if len(before) != len(after) or old_keys != {key(name)} or len(new_keys) != 1:
        return None
    renamed = {a: b for a, b in sorted(changed, reverse=True) if len(b) > 1}
    return renamed.get(name) or renamed.get(name.replace("-", "_"), "").replace("_", "-") or None


def _is_same_flag(old: str, new: str, patches: Sequence[Patch], history: History) -> bool:
    """Whether each whole declaration of a flag stayed the same but for its name, and is still there."""
    is_prefixed = len({re.sub(r"-(?:no|un|dis)", "-", each) for each in (old, new)}) == 1  # As in `--notls`.
    if is_prefixed or len(_NEGATION.findall(old)) != len(_NEGATION.findall(new)):
        return False
    before, after = [], []
    for patch in patches:
        old_text = history.text(patch.old_blob)
        if _definitions("flag", new, old_text):
            return False
        before += _definitions("flag", old, old_text)
        after += _definitions("flag", new, history.text_after(patch))
    is_same = len(before) == len(after) and {*map(_renamed_word, itertools.repeat(old[2:]), before, after)} == {new[2:]}
    return is_same and any(_definitions("flag", new, history.tree.text(patch.path)) for patch in patches)


def _declaration(found: re.Match[str]) -> str:
    """Its lines, and those that are indented below them. An arm of a shell's ``case`` goes on to its end."""
    text = found.string
    start = text.rfind("\n", 0, found.start() + len(found[0]) - len(found[0].lstrip())) + 1
    last, *rest = text[found.end() : found.end() + 5000].split("\n")
    own = text[start : found.end()] + last
    if found[0].endswith(")"):
        return "\n".join([own, *rest]).partition(";;")[0]
    indent = len(own) - len(own.lstrip())
    return "\n".join([own, *itertools.takewhile(lambda line: line[: indent + 1].isspace(), rest)])


def _has_script(runner: str, manifest: str, name: str) -> bool:
    if runner != "npm":
        return bool(_definitions(runner, name, manifest))
    return name in manifest and isinstance(scripts := _json(manifest).get("scripts"), dict) and name in scripts


def _can_run(tree: Tree, runner: str, name: str, says_run: bool) -> bool:
    """The reader may be in any folder, so any manifest can supply it."""
    included = (path for path in tree.listed if path.endswith(_INCLUDED[runner])) if runner in _INCLUDED else ()
    texts = [tree.text(path) for path in (*tree.named(*_RUNNERS[runner][1]), *included)]
    if any(_has_script(runner, text, name) for text in texts):
        return True
    if runner == "npm":
        return name in _BUILT_IN or (not says_run and any(f'"{name}":' in text for text in texts))
    listed = rf"env_?list\s*=\s*\[?[^\[=]*(?<![\w-]){re.escape(name)}(?![\w-])"
    return runner == "tox" and (name.startswith("py") or any(re.search(listed, text) for text in texts))


def _broken_scripts(mentioned: Mapping[Name, FirstMention], history: History) -> Iterator[tuple[Name, BrokenReference]]:
    def removes(patch: Patch, names: set[Name]) -> list[Name]:
        touched = [name for name in names if name.text.encode() in patch.removed]
        return [name for name in touched if _has_script(name.owner, history.text(patch.old_blob), name.text)]

    manifests = {}
    for name, mention in mentioned.items():
        paths = (join(folder, file) for folder in ancestors(mention.file) for file in _RUNNERS[name.owner][1])
        texts = ((path, history.text(f"{mention.commit}:{path}")) for path in paths)
        defining = (path for path, text in texts if _has_script(name.owner, text, name.text))
        if not name.snippet.text.strip().startswith("bun test") and (path := next(defining, None)):
            manifests[name] = [path]
    removals = history.removals(manifests, removes)
    for name, [path] in manifests.items():
        patch, today = removals.get(name), history.tree.text(path)
        word = r"[\w.-]+(?::[\w.-]+)*" if name.owner == "npm" else r"[\w.-]+"
        new = successor(name.text, [patch], word) if patch else None
        message = f"{posixpath.basename(path)} has no {_RUNNERS[name.owner][0]} {name.text}."
        doubt = "It may come from a pattern or a variable." if _MAKES_SCRIPTS.search(today) else ""
        new = new if new and _has_script(name.owner, today, new) else None
        yield name, name.broken(message, patch.commit if patch else None, new, doubt=doubt)
