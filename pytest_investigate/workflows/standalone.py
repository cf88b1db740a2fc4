"""Verifying claims outside pytest, for the ``investigate`` command."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files
from typing import Any

import pluggy

from pytest_investigate.core import hookspecs
from pytest_investigate.core.claim import Claim
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.result import Result
from pytest_investigate.core.text import shorten
from pytest_investigate.models.loop import Tool
from pytest_investigate.models.seats import HOW_TO_GET_A_SEAT, Seat
from pytest_investigate.verify.judge import Judge
from pytest_investigate.verify.model_verifier import ModelVerifier
from pytest_investigate.verify.pool import Pool
from pytest_investigate.verify.project import Dossier, Project

#: Shows the user one line of progress.
Say = Callable[[str], None]


class Plugins(pluggy.PluginManager):
    """The hooks of installed pytest plugins, which need no marker there and so need none here."""

    def __init__(self, project: Project) -> None:
        super().__init__("pytest")
        self.add_hookspecs(hookspecs)
        self.register(ModelVerifier())
        self.set_blocked("investigate")
        if not project.options.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            try:
                self.load_setuptools_entrypoints("pytest11")
            except Exception as error:
                raise UsageError(f"an installed pytest plugin cannot be loaded: {error!r}") from None

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        if not name.startswith("pytest_investigate_") or not callable(getattr(plugin, name)):
            return None
        return super().parse_hookimpl_opts(plugin, name) or {}


@cache
def prompt(name: str) -> str:
    return (files(__package__) / "prompts" / f"{name}.md").read_text("utf-8")


def narrated(tools: Sequence[Tool[str]], say: Say) -> list[Tool[str]]:
    """The same tools, each saying what it is asked to do."""

    def run(tool: Tool[str], arguments: Any) -> str:
        say(f"      {tool.name} {shorten(' '.join(str(value) for _, value in arguments if value), 90)}")
        return tool.run(arguments)

    return [replace(tool, run=partial(run, tool)) for tool in tools]


def choose_seats(project: Project) -> tuple[Seat, Seat]:
    """An investigator and a verifier that can both be called, of two vendors if there are two."""
    seats, settings, run_id = project.seats, project.settings, project.options.run_id
    named = seats.get(settings.verifier, "verifier").vendor if settings.verifier else ""
    investigator = seats.choose(settings.investigator, "investigator", run_id, named)
    verifier = investigator and seats.choose(settings.verifier, "verifier", run_id, investigator.vendor)
    if not (investigator and verifier):
        raise UsageError(f"no seat is usable: {HOW_TO_GET_A_SEAT}")
    for seat in (investigator, verifier):
        if not any(each.usable for each in seats.chain(seat)):
            raise UsageError(f"seat {seat.name} has no key: set {seat.key_env}, or choose another seat")
    return investigator, verifier


def judge_all(dossier: Dossier, claims: Sequence[Claim], plugins: Plugins) -> Iterator[Result]:
    """Each result as it arrives."""
    judge, pool = Judge(dossier, plugins.hook.pytest_investigate_verify), Pool(dossier.project.settings.jobs)
    try:
        for future in as_completed([pool.submit(partial(judge.decide, claim)) for claim in claims]):
            yield future.result()
    finally:
        pool.close()
