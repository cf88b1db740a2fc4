"""The pytest entry point. Every pytest run imports this module, so it imports nothing else of ours
until a flag asks for it."""

import os

import pytest

from pytest_investigate.core import hookspecs

_SWITCHES = {
    "": "also collect claims from evidence files and investigations.json, and verify them; "
    "each option below turns this on",
    "-update": "publish: write the verdicts, the generated section and the lock file",
    "-check": "fail if an update would change a file",
    "-relocate": "update, and also rewrite citations whose code has moved",
    "-offline": "ask no model and no hook: stored verdicts and built-in checks only",
    "-refresh": "ignore stored verdicts",
    "-strict": "fail on everything that --investigate-fail-on can name",
}
_VALUES = {
    "-fail-on": (
        "LIST",
        "what fails a claim, of: refuted, stale, broken, regressed (these four by default), partial, "
        "unverifiable, unchecked",
    ),
    "-verifier": ("SEAT", "claude, grok, gpt or a seat of investigate.yaml; default: one that has its key"),
    "-tier": ("deep|std", "which of the seat's models to use; default: std"),
    "-run-id": ("ID", "names the run, and decides which seat is picked; default: random"),
    "-jobs": ("N", "claims verified at once; default: 16"),
}


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("investigate", "claims as tests")
    for name, text in _SWITCHES.items():
        group.addoption(f"--investigate{name}", action="store_true", default=None, help=text)
    for name, (metavar, text) in _VALUES.items():
        group.addoption(f"--investigate{name}", metavar=metavar, help=text)
    group.addoption(
        "--investigate-report",
        action="append",
        metavar="FILE",
        help="write a .json, .md, .sarif or .html report; repeatable",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "claim: a claim that --investigate collected")
    names = (f"--investigate{name}" for name in (*_SWITCHES, *_VALUES, "-report"))
    # A probe that runs a test must not verify claims in turn, whatever addopts says.
    if all(config.getoption(name) is None for name in names) or "PYTEST_INVESTIGATE_PROBE" in os.environ:
        return
    if not (config.option.help or config.option.markers):
        from pytest_investigate.plugin.setup import start

        start(config)
