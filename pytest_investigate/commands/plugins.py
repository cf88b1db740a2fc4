"""The hooks of installed pytest plugins, for a run that has no pytest."""

import re
from collections.abc import Mapping
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pluggy

from pytest_investigate.core import hookspecs
from pytest_investigate.core.errors import UsageError

_PREFIX = "pytest_investigate_"
_MAY_BIND_A_HOOK = re.compile(rf"{_PREFIX}|import\s*\*|globals\(".encode())


class Plugins(pluggy.PluginManager):
    """A hook needs no marker under pytest, and so needs none here."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__("pytest")
        self.add_hookspecs(hookspecs)
        self.set_blocked("investigate")
        for entry in () if environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD") else entry_points(group="pytest11"):
            try:
                if not (self.is_blocked(entry.name) or self.has_plugin(entry.name)) and _may_have_hooks(entry):
                    self.register(entry.load(), entry.name)
            except Exception as error:
                raise UsageError(f"the installed pytest plugin {entry.name} cannot be loaded: {error!r}") from None

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        if not name.startswith(_PREFIX) or not callable(getattr(plugin, name)):
            return None
        return super().parse_hookimpl_opts(plugin, name) or {}


def _may_have_hooks(entry: EntryPoint) -> bool:
    """False only if its source shows none. Importing every plugin, and pytest with them, can take longer than a run."""
    package, *parts = entry.module.split(".")
    spec = find_spec(package)
    for part in parts:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    source = Path((spec and spec.origin) or "")
    if entry.attr or source.suffix != ".py" or not source.is_file():
        return True
    return bool(_MAY_BIND_A_HOOK.search(source.read_bytes()))
