"""The pytest entry point. Every pytest run imports this module, so it imports next to nothing of ours
until a flag asks for it."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

import pytest

from pytest_investigate.core import flags, hookspecs, memory


class _PlainImports:
    """pytest compiles a plugin's modules anew to rewrite their assertions. For ours, that would double a short run."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_investigate.") else None


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("investigate", "claims as tests")
    group.addoption(
        "--investigate",
        action="store_true",
        help="also check the claims of evidence files, investigations and listed documents; "
        "each option below turns this on",
    )
    for name, text in flags.SWITCHES.items():
        group.addoption(flags.PYTEST.flag(name), action="store_true", default=None, help=text)
    for name, (metavar, text) in flags.VALUES.items():
        group.addoption(flags.PYTEST.flag(name), metavar=metavar, help=text)
    group.addoption(flags.PYTEST.flag("report"), action="append", metavar="FILE", help=flags.REPORT)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "claim: a claim that --investigate collected")
    given = {name: config.getoption(flags.PYTEST.flag(name)) for name in flags.NAMES}
    is_on = config.option.investigate or any(value is not None for value in given.values())
    # A probe that runs a test must not verify claims in turn, whatever addopts says.
    if is_on and not (config.option.help or config.option.markers or "PYTEST_INVESTIGATE_PROBE" in os.environ):
        sys.meta_path.insert(0, finder := _PlainImports())
        config.add_cleanup(lambda: sys.meta_path.remove(finder))
        with memory.fewer_collections():
            from pytest_investigate.plugin.run import start

            start(config, given)
