"""Signs that a name still works, although no file spells it."""

import re
from collections.abc import Iterable

from pytest_investigate.references.history import Commit, History, Patch
from pytest_investigate.references.names import Name

#: Ways to declare a flag without its hyphens: a call, a struct tag, a table of options, clap's and Typer's fields.
_DECLARATIONS = (
    r"""(?:flag\w*(?:\(\))?\.\w+\((?:&[\w.]+, *)?|\.(?:option|flag|long|opt)\(|arg::new\(|long *[:=]|\bname:)"""
    r"""\s*["']{stem}["']""",
    r"""^\s*["']?{stem}["']?: *(?:\w+\.\w+\()?\{{[^{{}}]*\b(?:desc\w*|type|alias|help|short)\b""",
    r"""#\[(?:arg|clap|structopt)\([^\]]*\blong\b(?! *[=(])[^\]]*\]\s*(?:pub\S* )?{stem}:""",
    r"""\b{stem}: [^:"']{{0,80}}\boption\((?![^()]*["']--)""",
)
_PROGRAM = re.compile(
    rb"""__name__ == ["']__main__|ArgumentParser\(|@click\.group|\bTyper\(|\b(?:func|fn) main\(|#!/usr/bin/env node"""
)
_MANIFESTS = (
    "*pyproject.toml",
    "*setup.py",
    "*setup.cfg",
    "*requirements*.txt",
    "*package.json",
    "*Cargo.toml",
    "*go.mod",
)
#: As Python, npm, Poetry or Cargo, and Go list one.
_DEPENDENCY = re.compile(
    rb"""(?m)^\s*["']?([a-zA-Z][\w.-]+)(?:\[.*\])? *[>=~]= *\d|^\s*"(?!version|node)([@\w./-]+)": *"[\^~]?\d"""
    rb"""|^(?!\S*version|edition)([\w-]+) *= *(?:\{ *version *= *)?"[\^>=~]*\d|^\s*(\S+/\S+) v\d\S+\s*$"""
)
_MOVED_OUT = re.compile(
    r"(?i)\b(?:(?:(?:mov|migrat)(?:e|ed|ing)|split)\b.*\b(?:to|into|out)|extract\w*"
    r"|(?:own|separate|standalone) (?:repo|package)\w*)\b"
)


def is_declared(flag: str, sources: Iterable[str]) -> bool:
    """Whether the source declares it in a way that a library builds the flag from."""
    parts = _parts(flag)
    pattern = re.compile("|".join(_DECLARATIONS).format(stem="[-_]?".join(parts)), re.IGNORECASE | re.MULTILINE)
    word = re.compile(rf"{parts[0]}(?i:{''.join(f'[-_]?{part}' for part in parts[1:])})[\"':]")
    nearby = (
        text[max(0, found.start() - 300) : found.end() + 300] for text in sources for found in word.finditer(text)
    )
    return any(map(pattern.search, nearby))


def moved_out(name: Name, commit: Commit, patches: list[Patch], history: History) -> bool:
    """Whether it may have gone to another repository: the commit says so, adds a dependency or removes a program."""
    if _MOVED_OUT.search(commit.subject) and "renam" not in commit.subject.lower():
        return True
    if _adds_dependency(history.patches_of(commit, _MANIFESTS)):
        return True
    deleted = (patch.body for patch in patches if not history.tree.has(patch.path))
    is_setting = name.kind in ("flag", "env")
    return is_setting and any(name.text.encode() in body and _PROGRAM.search(body) for body in deleted)


def _adds_dependency(manifests: list[Patch]) -> bool:
    added, removed = (b"\n".join(patch.lines(sign) for patch in manifests) for sign in (b"+", b"-"))
    names = (found[found.lastindex or 0] for found in _DEPENDENCY.finditer(added))
    return any(name not in removed for name in names)


def _parts(name: str) -> list[str]:
    return re.findall(r"[a-z\d]+", name.lower().removeprefix("--no-"))


def is_now_derived(name: Name, patches: list[Patch]) -> bool:
    """Whether the commit declared it in a way that a library builds the name from, such as a field or a prefix."""
    parts = _parts(name.text)
    if name.kind == "flag":
        stem = "[-_]?".join(parts)
        pattern = rf"""(?im)^\s*(?:pub |def \w+\(.*)?{stem}\??:|["']{stem}["'] *[,:)]"""
    elif name.kind == "env" and len(parts) > 2:
        pattern = rf"(?i)\b{'[-_.]?'.join(parts[1:])}\b|env_?prefix"
    else:
        return False
    added, removed = (b"\n".join(patch.lines(sign) for patch in patches) for sign in (b"+", b"-"))
    return len(re.findall(pattern.encode(), added)) > len(re.findall(pattern.encode(), removed))
