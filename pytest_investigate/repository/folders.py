"""A cited folder, read as the list of its files, so that it is shown and tracked as any text is."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from pytest_investigate.repository.source import Source


def folder_source(path: str, files: Iterable[str]) -> Source | None:
    """``path`` ends in a slash, and the root is ``./``. None for a folder that has none of ``files``."""
    prefix = path.removeprefix("./")
    listing = "".join(f"{file}\n" for file in files if file.startswith(prefix))
    return Source(path, listing) if listing else None


def is_folder(path: str, files: Sequence[str]) -> bool:
    """Whether any of the sorted ``files`` lies below ``path``."""
    prefix = f"{path}/".removeprefix("./")
    first = bisect_left(files, prefix)
    return first < len(files) and files[first].startswith(prefix)
