"""The commit at which the present work began, and the tree as it was then."""

import os
import shlex
from pathlib import Path

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.paths import is_secret
from pytest_investigate.repository.git import Git

_UNSHALLOW = "run `git fetch --unshallow`, or set `fetch-depth: 0` for actions/checkout"
_LINK, _PROGRAM = "120000", "100755"


def merge_base(git: Git, ref: str) -> str:
    """Raises a UsageError that says how to get what is missing."""
    if git.why_unusable:
        raise UsageError(f"there is no history to compare with, because {git.why_unusable}")
    if not (commit := _commit(git, ref)):
        remote, _, branch = ref.partition("/") if ref.partition("/")[0] in git.fields("remote") else ("origin", "", ref)
        fetch = shlex.join(["git", "fetch", remote, f"{branch}:refs/remotes/{remote}/{branch}"])
        more = "" if git.has_history else f". The clone is shallow, so also {_UNSHALLOW}"
        raise UsageError(f"git knows no commit {ref!r}. For a branch, run `{fetch}` and name {remote}/{branch}{more}")
    heads = filter(None, (_commit(git, name) for name in ("HEAD", "MERGE_HEAD")))
    if found := git.fields("merge-base", commit, *heads):
        return found[0]
    if git.has_history:
        raise UsageError(f"{ref} and this branch have no commit in common")
    raise UsageError(f"this shallow clone does not reach back to where the branch left {ref}; {_UNSHALLOW}")


def earlier_names(git: Git, commit: str) -> dict[str, str]:
    """The path that each renamed file had at ``commit``."""
    options = ("--relative", "--find-renames", "--diff-filter=R", "--name-status", "-z")
    fields = git.fields("diff", *options, commit, "--", separator="\0")
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def write_out(git: Git, commit: str, folder: Path) -> None:
    """The files of ``git.folder`` at a commit. Unlike a checkout, this runs no filter and no hook."""
    links = {}
    for entry in git.fields("ls-tree", "-r", "-z", commit, separator="\0"):
        about, name = entry.split("\t", 1)
        mode, _, blob = about.split()
        if is_secret(name) or ".." in name.split("/") or (data := git.content(blob)) is None:
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if mode == _LINK:
            links[folder / name] = os.fsdecode(data)
        else:
            (folder / name).write_bytes(data)
            (folder / name).chmod(0o755 if mode == _PROGRAM else 0o644)
    for link, target in links.items():  # Last, so that nothing is written through one.
        link.symlink_to(target)


def _commit(git: Git, ref: str) -> str:
    return next(iter(git.fields("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")), "")
