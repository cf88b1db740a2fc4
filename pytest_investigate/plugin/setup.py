"""Turning the flags into a run."""

import os
from pathlib import Path
from typing import Any

import pytest

from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.settings import GATES
from pytest_investigate.core.text import printable
from pytest_investigate.plugin.closing import Closing
from pytest_investigate.plugin.collection import Collection
from pytest_investigate.plugin.discovery import discover
from pytest_investigate.plugin.distributed import Controller, Worker
from pytest_investigate.plugin.run import Run
from pytest_investigate.report.files import RENDERERS
from pytest_investigate.sources.recognition import is_claim_file
from pytest_investigate.verify.model_verifier import ModelVerifier
from pytest_investigate.verify.project import Options, choose_run_id

_EXCLUSIVE = [
    ("check", "update"),
    ("check", "relocate"),
    ("offline", "refresh"),
    ("strict", "fail_on"),
]


def start(config: pytest.Config) -> None:
    is_worker = hasattr(config, "workerinput")
    try:
        run = Run(config, _options(config))
        reports = [] if is_worker else _report_paths(config)
        found = discover(run)
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None
    config.add_cleanup(run.close)
    plugins: list[object] = [ModelVerifier(), Collection(run, found)]
    if is_worker:
        plugins.append(Worker(run))
    else:
        plugins += [Closing(run, reports), Controller(run)]
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"investigate-{type(plugin).__name__.lower()}")


def _options(config: pytest.Config) -> Options:
    def given(name: str) -> Any:
        return getattr(config.option, f"investigate_{name}")

    for first, second in _EXCLUSIVE:
        if given(first) is not None and given(second) is not None:
            raise UsageError(f"--investigate-{first} and --investigate-{second.replace('_', '-')} exclude each other")
    flags = {name: given(name) for name in ("fail_on", "verifier", "tier", "jobs") if given(name) is not None}
    if given("strict"):
        flags["fail_on"] = list(GATES)
    worker = getattr(config, "workerinput", {})
    return Options(
        worker.get("investigate_run_id") or choose_run_id(given("run_id")),
        flags,
        offline=bool(given("offline")),
        refresh=bool(given("refresh")),
        update=bool(given("update") or given("relocate")),
        relocate=bool(given("relocate")),
        share=worker.get("investigate_share", (0, 1)),
        ledger=worker.get("investigate_ledger", ""),
    )


def _report_paths(config: pytest.Config) -> list[Path]:
    paths = [config.invocation_params.dir / os.path.expanduser(each) for each in config.option.investigate_report or ()]
    for path in paths:
        if path.suffix.lower() not in RENDERERS or path.is_dir():
            raise UsageError(f"--investigate-report: {path.name} must be a file that ends in {', '.join(RENDERERS)}")
        if path.name.endswith(".lock.json") or is_claim_file(path):
            raise UsageError(f"--investigate-report: {path.name} holds claims or verdicts, and is not overwritten")
    return paths
