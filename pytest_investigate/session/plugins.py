"""Hooks for a run that pytest did not begin."""

from collections.abc import Mapping
from typing import Any

import pluggy

from pytest_investigate.core import hookspecs
from pytest_investigate.core.errors import UsageError


class Plugins(pluggy.PluginManager):
    """The hooks of installed pytest plugins, which need no marker there and so need none here."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        super().__init__("pytest")
        self.add_hookspecs(hookspecs)
        self.set_blocked("investigate")
        if not environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            try:
                self.load_setuptools_entrypoints("pytest11")
            except Exception as error:
                raise UsageError(f"an installed pytest plugin cannot be loaded: {error!r}") from None

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        if not name.startswith("pytest_investigate_") or not callable(getattr(plugin, name)):
            return None
        return super().parse_hookimpl_opts(plugin, name) or {}
