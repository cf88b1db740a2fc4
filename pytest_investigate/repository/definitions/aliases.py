"""The prefixes, such as ``$lib`` or ``@/``, that a JavaScript project's settings put for its own folders."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.tree import Repository

_SETTINGS = re.compile(
    r"[tj]sconfig(?:\.[\w-]+)?\.json|package\.json|deno\.jsonc?|\.babelrc|[\w-]+\.config\.[cm]?[jt]s"
)


class Alias(NamedTuple):
    #: The module with its prefix replaced: from the folder of the settings, and as it is written there.
    paths: tuple[str, str]
    setting: Excerpt


def aliases(repository: Repository, importer: Source, module: str) -> Iterator[Alias]:
    """The longest prefix first, and the nearest settings."""
    parts = module.split("/")
    files = list(_settings_above(repository, importer.path))
    for count in range(len(parts), 0, -1):
        prefix = "/".join(parts[:count])
        key = rf"""(?<![\w/@$#~-]){re.escape(prefix)}(?:/\*?)?["']?\s*:"""
        entry = re.compile(key + r"""\s*\[?\s*(?:[\w.]+\((?:new )?)*(?:\w+,\s*)?["'](?:\./|/)?([\w./-]*[\w/])""")
        for settings in (each for each in files if prefix in each.text):
            for found in entry.finditer(settings.text):
                written = posixpath.normpath(posixpath.join(found[1], *parts[count:]))
                lines = settings.text.count("\n", 0, found.start()) + 1, settings.text.count("\n", 0, found.end()) + 1
                yield Alias(
                    (posixpath.join(posixpath.dirname(settings.path), written), written), Excerpt(settings, lines)
                )


def _settings_above(repository: Repository, path: str) -> Iterator[Source]:
    while path:
        path = posixpath.dirname(path)
        for name in filter(_SETTINGS.fullmatch, repository.by_folder.get(path, ())):
            if source := repository.source(posixpath.join(path, name)):
                yield source
