"""Which files belong to a repository."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from pathspec import GitIgnoreSpec

from pytest_investigate.core.paths import ENVIRONMENT_MARKS, FOREIGN_FOLDERS, is_environment
from pytest_investigate.repository.git import Git


def list_files(folder: Path, environ: Mapping[str, str]) -> list[str]:
    """Sorted POSIX paths below ``folder``, without what git ignores and without virtual environments."""
    listed = Git(folder, environ).fields("ls-files", "-z", "-co", "--exclude-standard", separator="\0")
    if not listed:
        return sorted(_walk(folder, "", []))
    environments = tuple(
        name.removesuffix(mark) for name in listed for mark in ENVIRONMENT_MARKS if name.endswith("/" + mark)
    )
    files = set()
    for name in listed:
        if name.startswith(environments) or not FOREIGN_FOLDERS.isdisjoint(name.split("/")):
            continue
        path = os.path.join(folder, name)
        if os.path.isfile(path):
            files.add(name)
        elif os.path.exists(os.path.join(path, ".git")) and not os.path.islink(path):  # A submodule.
            files.update(f"{name.rstrip('/')}/{inner}" for inner in list_files(Path(path), environ))
    return sorted(files)


def _walk(folder: Path, prefix: str, rules: list[tuple[str, GitIgnoreSpec]]) -> Iterator[str]:
    try:
        entries = list(os.scandir(folder))
        if (ignore := folder / ".gitignore").is_file():
            patterns = ignore.read_text("utf-8-sig", "replace").splitlines()
            rules = [(prefix, GitIgnoreSpec.from_lines(patterns)), *rules]
    except (OSError, ValueError):
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        name = f"{prefix}{entry.name}/" if is_folder else prefix + entry.name
        answers = (spec.check_file(name.removeprefix(base)).include for base, spec in rules)
        if entry.name in FOREIGN_FOLDERS or next((each for each in answers if each is not None), False):
            continue
        if is_folder and not is_environment(entry.path):
            yield from _walk(Path(entry.path), name, rules)
        elif os.path.isfile(entry.path):
            yield name
