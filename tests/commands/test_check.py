import signal
import subprocess
import sys
import threading

import pytest

from support.model_server import error, verdict
from support.research import claim, with_experiment
from support.site import probe_row, row, wait_until


def answer(request):
    if "fault" in request.claim:
        return error(400, "no")
    word = next(
        (each for each in ("REFUTED", "UNVERIFIABLE", "CONFIRMED in part") if each in request.claim), "CONFIRMED"
    )
    return verdict(request, word)


def published(site):
    site.evidence(row(1), row(2, citation="shop.py:9"))
    site.run("--update")


def every_verdict(site):
    words = ["true", "REFUTED", "UNVERIFIABLE", "CONFIRMED in part", "~~REFUTED~~", "fault"]
    site.evidence(*(row(number, word) for number, word in enumerate(words, 1)), row(7, citation="gone.py:1"))


def stale(site):
    published(site)
    site.edit("rates.py", "0.03", "0.04")


def moved(site):
    published(site)
    site.write({"shop.py": "\n" + site.read("shop.py")})


def orphan(site):
    published(site)
    (site.path / "facts.md").rename(site.path / "renamed.md")


def damaged(site):
    site.evidence(row(1), row(2, level="hunch"))


def investigation_and_probe(site):
    site.write(with_experiment(claim()))
    site.evidence(probe_row(1, "echo a", "a"), name=".notes/probe.md")


@pytest.mark.parametrize(
    ("scene", "flags", "fails"),
    [
        (every_verdict, [], True),
        (every_verdict, ["--update", "--fail-on=partial"], True),
        (every_verdict, ["--offline"], True),
        (published, ["--locked", "--offline", "--strict"], False),
        (published, ["--refresh", "facts.md::claim-2"], False),
        (stale, ["--offline"], True),
        (stale, ["--locked"], True),
        (stale, ["--update"], False),
        (moved, ["--relocate"], False),
        (orphan, [], False),
        (orphan, ["--locked"], True),
        (damaged, ["--update"], True),
        (investigation_and_probe, ["--update"], False),
    ],
)
def test_both_front_ends_agree(site, server, scene, flags, fails):
    server.script = answer
    scene(site)
    before = site.files()
    site.restore(before)
    under_pytest = site.pytest("-m", "claim", "--run-id=r", "--report=report.md", *flags)
    written = site.undated_files()
    site.restore(before)
    checked = site.check("--run-id=r", "--report=report.md", *flags)
    assert checked.report == under_pytest.report
    assert site.undated_files() == written
    assert checked.code == fails
    assert under_pytest.code == fails
    assert "pytest" not in checked.out


def test_it_reads_nothing_of_the_projects_tests(site, server):
    site.write({"conftest.py": "1/0\n", "test_a.py": "1/0\n", "pytest.ini": "[pytest]\naddopts = --no-such-flag\n"})
    site.evidence()
    assert site.check().code == 0


def test_it_imports_no_sdk_and_no_pytest_when_every_verdict_is_stored(site, server):
    published(site)
    script = "import sys; from pytest_investigate import cli; cli.main(['check']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120).stdout.split()
    assert "pytest_investigate.engine" in modules
    assert {"anthropic", "openai", "pytest"}.isdisjoint(modules)


def test_references_alone_import_nothing_that_judges_claims(site):
    site.write({"README.md": "See [the shop](shop.py).\n"})
    script = "import sys; from pytest_investigate import cli; cli.main(['check']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120).stdout.split()
    assert "pytest_investigate.references" in modules
    ours = ("engine.judge", "footprint", "probes", "models.runner", "sources.investigations.notebook")
    assert {"genai_prices", *(f"pytest_investigate.{name}" for name in ours)}.isdisjoint(modules)


def test_a_node_id_from_a_report_works_in_a_subfolder(site, server, monkeypatch):
    site.evidence(row(1), row(2), name="docs/facts.md")
    site.commit()
    monkeypatch.chdir("docs")
    assert site.check("docs/facts.md::claim-1").column("id") == ["docs/facts.md::claim-1"]
    assert site.check("facts.md::claim-2").column("id") == ["docs/facts.md::claim-2"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.md"], "gone.md does not exist"),
        (["facts.md::claim-9"], "facts.md::claim-9 is not there; that file has: claim-1"),
        (["facts.md", "shop.py"], "shop.py is neither a claim file nor a document"),
        (["--locked", "--update"], "--locked and --update exclude each other"),
    ],
)
def test_bad_usage(site, arguments, message):
    site.evidence()
    ran = site.check(*arguments)
    assert ran.code == 2
    assert message in ran.out


@pytest.mark.parametrize("flags", [[], ["--refresh"], ["--offline"]])
def test_a_stale_verdict_of_a_conftests_hook_is_left_to_pytest(site, server, flags):
    site.evidence()
    site.hook()
    site.pytest("--update")
    site.edit("rates.py", "0.03", "0.04")
    ran = site.check(*flags)
    assert ran.claim["stale"]
    assert ran.code == 1
    assert server.requests == []
    assert "pytest --investigate-update" in ran.out


def test_progress_shows_only_on_a_terminal(site, server, monkeypatch):
    site.evidence()
    assert "[1/1]" not in site.check().out
    monkeypatch.setattr("pytest_investigate.commands.check._is_terminal", lambda: True)
    assert "[1/1] 0 failed; facts.md::claim-1" in site.check().out


def test_ctrl_c_ends_it_without_its_replies_and_loses_nothing(site, server):
    release = threading.Event()
    server.script = lambda request: (request.claim == "slow" and release.wait(120), verdict(request))[1]
    site.evidence(row(1), row(2, "slow"))
    with site.spawn("pytest_investigate", "check", "--jobs=1") as process:
        wait_until(lambda: len(server.requests) == 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    release.set()
    assert site.check().column("origin") == ["reused", "verified"]
