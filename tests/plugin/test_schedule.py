import gc
import signal
import threading

import pytest

from support.model_server import verdict
from support.site import probe_row, row, wait_until


@pytest.fixture
def many(site):
    site.evidence(*(row(number, f"Fact {number}") for number in range(1, 41)))


def test_claims_are_verified_side_by_side(site, server, many):
    together = threading.Barrier(8, timeout=60)
    server.script = lambda request: (together.wait(), verdict(request))[1]
    assert site.pytest("--jobs=8").code == 0
    assert len(server.requests) == 40


def test_only_what_is_selected_is_paid_for(site, server, many):
    site.pytest("--collect-only")
    site.pytest("--setup-plan")
    site.pytest("-m", "not claim")
    assert server.requests == []
    site.pytest("-k", "claim-17 or claim-23")
    assert sorted(request.claim for request in server.requests) == ["Fact 17", "Fact 23"]


def test_last_failed(site, server, many):
    server.script = lambda request: verdict(request, "REFUTED" if request.claim == "Fact 9" else "CONFIRMED")
    site.pytest()
    site.pytest("--lf", "--refresh")
    assert [request.claim for request in server.requests[40:]] == ["Fact 9"]


@pytest.mark.parametrize("jobs", [1, 4])
def test_exit_first_spends_at_most_one_round(site, server, many, jobs):
    server.script = lambda request: verdict(request, "REFUTED")
    assert site.pytest("-x", f"--jobs={jobs}").column("outcome") == ["failed"]
    assert len(server.requests) <= jobs


def test_skipped_items_cost_nothing(site, server, many):
    skip = "def pytest_collection_modifyitems(items):\n    for item in items[1:]:\n        item.add_marker('skip')\n"
    site.write({"conftest.py": skip})
    assert site.pytest().code == 0
    assert len(server.requests) == 1


def test_other_tests_may_change_the_folder_and_the_environment(site, server, many, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "the-key-at-the-start")
    site.settings(seats={"local": server.seat(key_env="LOCAL_KEY")}, probes={"env": ["COLOUR"]})
    monkeypatch.setenv("COLOUR", "red")
    site.evidence(probe_row(1, "echo $COLOUR", "red"), name="probe.md")
    meddling = "import os\ndef test_a():\n    os.chdir('/')\n    os.environ.update(LOCAL_KEY='other', COLOUR='blue')\n"
    site.write({"a_test.py": meddling})
    assert site.pytest("--update", subprocess=True).code == 0
    assert site.read("facts.md").count("| CONFIRMED |") == 40
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer the-key-at-the-start"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_ends_without_its_replies_and_resumes(site, server, many, how):
    release = threading.Event()
    server.script = lambda request: (int(request.claim[5:]) > 10 and release.wait(120), verdict(request))[1]
    before = site.files()
    with site.spawn("pytest", "--update") as process:
        wait_until(lambda: len(server.requests) == 26)
        process.send_signal(how)
        out = process.communicate(timeout=60)[0]
    release.set()
    assert process.returncode == {signal.SIGINT: 2}.get(how, -how)
    assert site.files() == before
    assert "Traceback" not in out
    assert site.pytest().column("origin") == ["reused"] * 10 + ["verified"] * 30


def test_the_collector_is_left_alone_where_tests_run_beside_claims(site):
    site.evidence()
    site.hook()
    site.write({"test_it.py": "import gc\n\ndef test_it():\n    assert gc.get_threshold()[0] == 701\n"})
    before = gc.get_threshold()
    gc.set_threshold(701)
    try:
        assert site.pytest().code == 0
        site.pytest("-m", "claim")
        assert gc.get_threshold()[0] == 701
    finally:
        gc.set_threshold(*before)


def test_what_is_hidden_from_the_last_collections_is_given_back(site, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p pytest_investigate.plugin")
    site.evidence(probe_row(1, "echo a", "a"))
    script = "import gc, pytest; pytest.main(['--investigate']); print('frozen:', gc.get_freeze_count())"
    assert site.pytester.runpython_c(script).outlines[-1] == "frozen: 0"
