"""Finding the claim files of a run."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import pytest
from pathspec import GitIgnoreSpec

from pytest_investigate.core.config import SETTINGS_FILE
from pytest_investigate.core.errors import UsageError
from pytest_investigate.plugin.run import Run
from pytest_investigate.repository.listing import list_files
from pytest_investigate.sources.investigations import notebook as investigations
from pytest_investigate.sources.recognition import is_claim_file, is_generated
from pytest_investigate.sources.tables import evidence

#: Defaults of ``norecursedirs`` that do not apply to claim files. Coding agents keep notes in dotted folders.
ENTERED = (".*", "build", "dist")


def arguments(config: pytest.Config) -> list[Path]:
    """The files and folders that pytest was going to collect."""
    return [Path(os.path.abspath(config.invocation_params.dir / each.partition("::")[0])) for each in config.args]


def discover(run: Run) -> list[Path]:
    config = run.config
    given = arguments(config) if config.args_source is pytest.Config.ArgsSource.ARGS else [config.rootpath]
    found: dict[Path, None] = {}
    for start in given:
        if os.path.isdir(start):
            run.project(run.root_of(start))  # Its settings are checked even if it has no claim file.
            found.update(dict.fromkeys(_below(run, start)))
        elif os.path.isfile(start) and (start.name in investigations.NAMES or is_claim_file(start)):
            found[start] = None
    # Two names for one set of claims would be paid for, and counted, twice.
    paths = [
        path
        for path in found
        if not (path.name == investigations.CURRENT and path.with_name(investigations.ALL) in found)
        and not (path.is_symlink() and path.resolve() in found)
    ]
    if not paths:
        raise UsageError(
            f"no claim file was found in {', '.join(map(str, given))}. One is an {investigations.ALL}, or Markdown "
            f"with a table headed | {' | '.join(evidence.REQUIRED)} |"
        )
    locks: dict[Path, Path] = {}
    for path in paths:
        if (other := locks.setdefault(run.dossier(path).file.lock_path, path)) != path:
            raise UsageError(f"{run.name_of(other)} and {run.name_of(path)} would share one lock; rename one")
    return paths


def _below(run: Run, start: Path) -> Iterator[Path]:
    config, top = run.config, run.root_of(start)
    here = config.invocation_params.dir
    ignored = {Path(os.path.abspath(here / each)) for each in config.getoption("ignore") or ()}
    globs = [os.path.abspath(here / each) for each in config.getoption("ignore_glob") or ()]
    skipped = [pattern for pattern in config.getini("norecursedirs") if pattern not in ENTERED]

    @cache
    def is_ignored(path: Path) -> bool:
        if path == start:
            return False
        unwanted = path.is_dir() and any(
            fnmatch(str(path), f"*/{each}") if "/" in each else fnmatch(path.name, each) for each in skipped
        )
        return unwanted or path in ignored or any(fnmatch(str(path), each) for each in globs) or is_ignored(path.parent)

    @cache
    def rules(root: Path) -> tuple[GitIgnoreSpec | None, GitIgnoreSpec]:
        settings = run.project(root).settings
        try:
            wanted, unwanted = (
                GitIgnoreSpec.from_lines(map(_pattern, each)) for each in (settings.paths, settings.exclude)
            )
        except ValueError as error:
            raise UsageError(f"{root / SETTINGS_FILE}: {error}") from None
        return wanted if settings.paths else None, unwanted

    def is_selected(path: Path) -> bool:
        """Outer settings come first, so that an excluded folder's own are never read."""
        for folder in reversed(path.parents):
            if folder == top or (folder.is_relative_to(top) and run.root_of(folder) == folder):
                wanted, unwanted = rules(folder)
                name = path.relative_to(folder).as_posix()
                if unwanted.match_file(name) or (wanted and not wanted.match_file(name)):
                    return False
        return True

    names = run.project(top).repository.listed if start == top else list_files(start, run.options.environ)
    present = {name.rpartition(".")[0] for name in names if name.lower().endswith(evidence.SUFFIXES)}
    for name in names:
        orphan = name.endswith(".lock.json") and name.removesuffix(".lock.json") not in present
        if (
            orphan
            and not name.endswith(investigations.LOCK)
            and is_selected(start / name)
            and is_generated(start / name)
        ):
            run.warnings.append(f"{run.name_of(start / name)} has no evidence file; rename it to match, or delete it.")
        if name.lower().endswith(evidence.SUFFIXES) or name.rpartition("/")[2] in investigations.NAMES:
            path = start / name
            if not is_ignored(path) and is_selected(path) and is_claim_file(path):
                yield path


def _pattern(written: str) -> str:
    return "*" if written in (".", "./") else written.removeprefix(".") if written.startswith("./") else written
