"""Whether a command in a document runs one of the project's programs, or another that may have the same flags."""

import itertools
import posixpath
import re
from typing import Literal

from pytest_investigate.core.paths import join
from pytest_investigate.core.text import squeeze
from pytest_investigate.references.names import Name, document, is_product
from pytest_investigate.tree.tree import Tree

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "package.json", "Cargo.toml", "go.mod")
#: A manifest's table of programs, one of its keys, and the name that a manifest gives to its package or a binary.
_PROGRAM_TABLE = re.compile(r"""(?:(?:project|poetry)\.scripts\]|console_scripts\W*|"bin": *\{)([^\[\]{}]*)""")
_KEY = re.compile(r"""([\w.-]+)(?:["']? *=|":)""")
_OWN_NAME = re.compile(r"""(?m)^\s{0,4}(?:"?name"? *[=:] *["']?|module )(?:[\w.@-]+/)*(?!v\d+$)([\w.-]+)""")
_PROGRAM_FILE = re.compile(r"(?:^|/)(?:bin|exe|cmd)/([\w-]+)(?:/main\.\w+|\.rs)?$")
#: A command whose flags are surely not the project's, perhaps after a prompt, a label such as `run:` or a variable.
_OTHER_COMMAND = re.compile(
    r"\W*+(?:(?:sudo|RUN|python3? -m|\w+:|\w+=\S*|\S+[$>]) +)*+"
    r"(git|gh|curl|wget|rsync|tar|grep|brew|apt(?:-get)?|make|kubectl|helm|docker|terraform|aws|gcloud|az|pip[3x]?"
    r"(?! run)|(?:uv|uv pip|poetry|p?npm|yarn|cargo|go) (?:install|ci|add|sync|publish)) "
)


def whose_flag(flag: Name, tree: Tree) -> Literal["ours", "another's", "unknown"]:
    """A flag that stands alone is ours, and so is any program in a project that declares none."""
    command = _command_before(flag, tree)
    (declared, named), words = tree.once(_programs), re.findall(r"[\w./-]*\w", command)
    if (other := _OTHER_COMMAND.match(f"{command} ")) and other[1].split()[0] not in declared | named:
        return "another's"
    modules = (each.replace(".", "/") for each in re.findall(r"-m +([\w.]+)", command))
    files = [
        *(join(word) for word in words if re.search("[./]", word)),
        *(it + end for it in modules for end in ("", ".py")),
    ]
    if not (declared | named).isdisjoint(map(posixpath.basename, words)) or any(map(tree.has_ending, files)):
        return "ours"
    if {"npx", "bunx", "uvx"}.intersection(words[:-1]):  # These fetch the program that follows them.
        return "another's"
    return "unknown" if declared and words and not words[0].startswith("-") else "ours"


def _command_before(flag: Name, tree: Tree) -> str:
    """The text from the start of its command, which may lie on an earlier line."""
    snippet, lines = flag.snippet, document(tree, flag.file).lines
    text = snippet.text[: flag.column]
    above = lines[snippet.block.start - 1 : snippet.line - 1]
    if snippet.place == "code":
        continued = list(itertools.takewhile(lambda line: line.rstrip().endswith(("\\", " `", " ^")), reversed(above)))
        text = " ".join([*reversed(continued), text])
    elif not snippet.column:  # The span is wrapped.
        text = " ".join([*above, text]).rpartition("`")[2]
    return squeeze(re.split(r"(?:[;&|] |\$\()\s*(?=[\w./])", re.sub(r"\([^()]*\)", "", text))[-1])


def _programs(tree: Tree) -> tuple[set[str], set[str]]:
    """Those that a manifest or a file's place declares, and the names of the packages and the repository."""
    manifests = [tree.text(path) for path in tree.named(*MANIFESTS) if is_product(path)]
    keys = (name for text in manifests for table in _PROGRAM_TABLE.findall(text) for name in _KEY.findall(table))
    files = (name for path in filter(is_product, tree.listed) for name in _PROGRAM_FILE.findall(path))
    return {*keys, *files}, {*_OWN_NAME.findall("\n".join(manifests)), *tree.git.remotes}
