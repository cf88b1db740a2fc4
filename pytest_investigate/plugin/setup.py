"""Turning pytest's flags into a session."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.flags import PYTEST
from pytest_investigate.core.options import options_of
from pytest_investigate.core.text import printable
from pytest_investigate.plugin.accounting import Accounting
from pytest_investigate.plugin.collection import Collection, arguments
from pytest_investigate.plugin.distributed import Controller, Worker
from pytest_investigate.plugin.junit import Properties
from pytest_investigate.plugin.outcomes import Outcomes
from pytest_investigate.session.discovery import discover
from pytest_investigate.session.session import Session


def start(config: pytest.Config, given: Mapping[str, Any]) -> None:
    worker = getattr(config, "workerinput", None)
    try:
        options = options_of(given, PYTEST)
        if worker:
            options = replace(options, reports=(), **worker["investigate"])
        session = Session(options, config.rootpath, config.invocation_params.dir, config.hook)
        config.add_cleanup(session.close)
        named = config.args_source is pytest.Config.ArgsSource.ARGS
        found = discover(session, arguments(config) if named else [config.rootpath], _ignored_by_the_user(config))
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None
    strict = any("unchecked" in root.settings.fail_on for root in session.roots.values())
    plugins: list[object] = [Collection(config, session, found), Properties(config, session)]
    if worker:
        sender = Worker(config, session)
        plugins += [sender, Outcomes(sender.deliver, strict=strict)]
    else:
        outcomes = Outcomes(lambda result, _: session.add(result), strict=strict)
        plugins += [outcomes, Accounting(config, session, found), Controller(config, session)]
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"investigate-{type(plugin).__name__.lower()}")


def _ignored_by_the_user(config: pytest.Config) -> Callable[[Path], bool]:
    here = config.invocation_params.dir
    paths = {Path(os.path.abspath(here / each)) for each in config.getoption("ignore") or ()}
    globs = [os.path.abspath(here / each) for each in config.getoption("ignore_glob") or ()]
    return lambda path: path in paths or any(fnmatch(str(path), each) for each in globs)
