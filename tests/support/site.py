"""A user's project in a temporary folder, and the ways in which a user runs it."""

import argparse
import contextlib
import importlib.util
import io
import json
import re
import shutil
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
import yaml

from pytest_investigate import cli
from pytest_investigate.commands.plugins import Plugins
from pytest_investigate.core import flags
from pytest_investigate.core.errors import UsageError
from pytest_investigate.core.settings import options_of
from pytest_investigate.engine import finish
from pytest_investigate.engine.advice import forecast
from pytest_investigate.engine.discovery import select
from pytest_investigate.engine.session import Session
from pytest_investigate.report import terminal

HEADER = "| Claim # | Claim | Level | Citation | Verified | Verification note |\n|---|---|---|---|---|---|\n"
SHOP = """\
from rates import RATE


def fee(amount):
    return round(amount * RATE, 2)


def refund(amount):
    return -amount
"""
#: Confirms every claim unless `.verdicts`, which git ignores, says otherwise. It logs each call to `.calls`.
HOOK = """\
import json
from pathlib import Path

from pytest_investigate import Finding, Verdict

HERE = Path(__file__).parent


def pytest_investigate_verify(claim, workspace):
    with (HERE / ".calls").open("a") as log:
        print(claim.id, file=log)
{body}
    told = json.loads((HERE / ".verdicts").read_text()).get(claim.id, {{}})
    if told is None:
        return None
    told = {{"verdict": told}} if isinstance(told, str) else told
    return Finding(**{{"verdict": "CONFIRMED", "note": "why", "provider": "acme", "model": "rules", **told}})
"""
_GIT_SETTINGS = ("user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false", "maintenance.auto=false")
GIT = ["git", *(part for setting in _GIT_SETTINGS for part in ("-c", setting))]
#: A suite that is started in the background inherits an ignored SIGINT, and would pass that on.
_WITH_CTRL_C = (
    "import runpy, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); "
    "del sys.argv[0]; runpy.run_module(sys.argv[0], run_name='__main__', alter_sys=True)"
)


def row(number, claim="The fee is 3%.", citation="shop.py:5", level="source-verified", verified="", note=""):
    return f"| {number} | {claim} | {level} | {citation} | {verified} | {note} |\n"


def probe_row(number, command, output, claim=None):
    """Self-checking, unless it is given a claim."""
    statement = f"`{command}` prints `{output}`".replace("|", "\\|")
    return row(number, claim or statement, statement, "runtime-tested")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@dataclass
class Ran:
    code: int
    out: str
    report: dict | None = None

    @property
    def claims(self):
        """By what follows the file in the node id, or the number alone."""
        return {each["id"].rpartition("::")[2].removeprefix("claim-"): each for each in self.report["claims"]}

    @property
    def claim(self):
        [only] = self.report["claims"]
        return only

    def column(self, field):
        return [each[field] for each in self.report["claims"]]


class Site:
    def __init__(self, pytester, reports):
        self.pytester = pytester
        self.path = pytester.path
        self._report = reports / "report.json"
        self.write(
            {
                "pytest.ini": "[pytest]\n",
                "shop.py": SHOP,
                "rates.py": "RATE = 0.03\n",
                ".gitignore": ".calls\n.verdicts\n",
            }
        )

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new)})

    def undated_files(self):
        return {name: re.sub(rb"\d{4}-\d\d-\d\d(T[^\"]*)?", b"", content) for name, content in self.files().items()}

    def restore(self, files):
        """Go back to what `files()` gave, with nothing cached."""
        for name in self.files().keys() - files.keys():
            (self.path / name).unlink()
        shutil.rmtree(self.path / ".investigate_cache", ignore_errors=True)
        self.write(files)

    def files(self):
        """Everything that the user would commit."""
        paths = (path for path in self.path.rglob("*") if path.is_file())
        named = {path.relative_to(self.path).as_posix(): path for path in paths}
        return {
            name: path.read_bytes()
            for name, path in named.items()
            if not name.startswith((".", "stdout", "stderr", "runpytest")) and "__pycache__" not in name
        }

    def evidence(self, *rows, name="facts.md"):
        self.write({name: "# Facts\n\n" + HEADER + "".join(rows or [row(1)])})

    def settings(self, **settings):
        self.write({"investigate.yaml": yaml.safe_dump(settings)})

    def hook(self, body="", verdicts=None):
        self.write({"conftest.py": HOOK.format(body=textwrap.indent(textwrap.dedent(body), "    "))})
        self.tell(verdicts or {})

    def tell(self, verdicts):
        self.write({".verdicts": json.dumps(verdicts)})

    def calls(self):
        """The claims that the hook was asked about since this was last called."""
        log = self.path / ".calls"
        ids = sorted(log.read_text().split()) if log.exists() else []
        log.unlink(missing_ok=True)
        return ids

    def git(self, *arguments):
        return subprocess.run([*GIT, *arguments], cwd=self.path, check=True, capture_output=True, text=True).stdout

    def commit(self):
        if not (self.path / ".git").exists():
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-m", "work")

    def run(self, *arguments):
        """What the engine does under pytest, with the hooks of the top conftest, but with no inner pytest."""
        parser = argparse.ArgumentParser()
        cli.add_check_arguments(parser)
        given = parser.parse_intermixed_args([f"--report={self._report}", *map(_as_for_check, arguments)])
        self._report.unlink(missing_ok=True)
        with self._conftest() as hooks:
            try:
                session = Session(options_of(vars(given), flags.PYTEST), self.path, Path.cwd(), hooks)
                with contextlib.closing(session):
                    items = select(session, given.targets)
                    lines = [session.heading(), *forecast(items)]
                    finish.check(session, items, lambda result: None)
                    report = finish.deliver(session)
            except UsageError as error:
                return Ran(pytest.ExitCode.USAGE_ERROR, str(error))
        lines += [*terminal.failures(report), *terminal.summary(report, 160, verbose=given.verbose)]
        return Ran(int(report.failed), "\n".join(lines), self._read_report())

    @contextlib.contextmanager
    def _conftest(self):
        plugins, before = Plugins({"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}), set(sys.modules)
        try:
            with mock.patch.object(sys, "path", [str(self.path), *sys.path]):
                if (path := self.path / "conftest.py").exists():
                    spec = importlib.util.spec_from_file_location("conftest", path)
                    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
                    plugins.register(module)
                yield plugins.hook
        finally:
            for name in set(sys.modules) - before:
                if str(getattr(sys.modules[name], "__file__", "")).startswith(str(self.path)):
                    del sys.modules[name]

    def pytest(self, *arguments, subprocess=False):
        """`--update` is short for `--investigate-update`, and so on."""
        self._report.unlink(missing_ok=True)
        run = self.pytester.runpytest_subprocess if subprocess else self.pytester.runpytest_inprocess
        xdist = ["-p", "xdist.plugin"] if any(each.startswith(("-n", "--dist")) for each in arguments) else []
        result = run(f"--investigate-report={self._report}", *xdist, *map(_spelled_out, arguments))
        out = result.stdout.str() + result.stderr.str()
        assert "Traceback" not in out
        assert "INTERNALERROR" not in out
        return Ran(result.ret, out, self._read_report())

    def _read_report(self):
        return json.loads(self._report.read_text()) if self._report.exists() else None

    def check(self, *arguments):
        """`investigate check`, with its report."""
        self._report.unlink(missing_ok=True)
        ran = self.command("check", f"--report={self._report}", *arguments)
        return Ran(ran.code, ran.out, self._read_report())

    def command(self, *arguments):
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
            try:
                code = cli.main(list(map(str, arguments)))
            except SystemExit as stop:
                code = stop.code
        return Ran(code, out.getvalue())

    def spawn(self, module, *arguments):
        command = [sys.executable, "-c", _WITH_CTRL_C, module]
        command += map(_spelled_out, arguments) if module == "pytest" else arguments
        return subprocess.Popen(command, cwd=self.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def _spelled_out(argument):
    argument = "--check" if argument == "--locked" else argument
    is_ours = argument.removeprefix("--").partition("=")[0] in flags.NAMES and argument.startswith("--")
    return "--investigate-" + argument[2:] if is_ours else argument


def _as_for_check(argument):
    return "--locked" if argument == "--check" else argument.replace("--investigate-", "--")
