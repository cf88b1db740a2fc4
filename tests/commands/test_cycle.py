import json
import re
import threading

import pytest

from pytest_investigate.core.probe import Output
from pytest_investigate.probes.prober import Prober
from support.model_server import call, error, verdict
from support.research import claim, everything, experiment, investigation, query
from support.site import wait_until

SCRIPT = 'print("total", sum(map(int, open("sales.csv"))))'


def asked(request):
    return re.search(r"<query (\w+)", request.opening)[1] if "submit_analysis" in request.tools else None


def model(request):
    if not asked(request):
        return verdict(request, confidence=0.7, supporting=re.findall(r"<experiment (\S+)>", request.opening))
    return call("submit_analysis", script="raise SystemExit('no data')" if asked(request) == "bad" else SCRIPT)


@pytest.fixture
def plan(site, server):
    server.script = model

    def write(*queries, **more):
        site.write({"investigations.json": everything(investigation(queries=queries, **more)), "sales.csv": "3\n4\n"})

    return write


@pytest.fixture
def no_sandbox(monkeypatch):
    """For tests of which queries run, and not of how: each script is taken to print what it would."""

    def execute(prober, command, **options):
        return Output("no data\n", 1) if "no data" in command else Output("total 7\n")

    monkeypatch.setattr(Prober, "execute", execute)


def state(site):
    return json.loads(site.read("investigations.json"))["investigations"][0]


def statuses(site):
    return {each["id"]: each["status"] for each in state(site)["query_bundle"]}


def test_a_cycle(site, server, plan):
    plan(query("q2", depends_on=["q1"]), query("q1"), owner="ops")
    ran = site.command("cycle")
    assert ran.code == 0, ran.out
    assert [asked(request) for request in server.requests] == ["q1", "q2", None]
    assert "total 7" in server.requests[1].opening
    assert all(line in ran.out for line in ("[0/2] q1 running", "[2/2] q2 done: total 7", "Stands: c1.", "same vendor"))

    after = state(site)
    assert after["cycle_id"] == 2
    assert after["status"] == "active"
    assert after["owner"] == "ops"
    assert after["claims"] == [claim(status="supported", confidence=0.7, supporting_evidence=["I1-q1-c2", "I1-q2-c2"])]
    assert json.loads(site.read("current_investigation.json")) == after
    record = json.loads(site.read("experiments.jsonl").split("\n")[0])
    assert record["status"] == "success"
    assert record["query_id"] == "q1"
    assert after["query_bundle"][1]["result_ref"] == "I1-q1-c2"
    assert site.read(record["code_path"]) == SCRIPT + "\n"
    assert site.read(record["artifacts"][0]) == "total 7\n"

    assert site.run("--offline", "--check").code == 0
    site.write({"sales.csv": "9\n"})
    assert site.run("--offline").claim["stale"]


def test_independent_queries_run_side_by_side(site, server, plan, no_sandbox):
    together = threading.Barrier(3, timeout=60)
    server.script = lambda request: (asked(request) and together.wait(), model(request))[1]
    plan(query("a"), query("b"), query("c"))
    assert site.command("cycle", "I1").code == 0
    assert set(statuses(site).values()) == {"done"}


def test_the_dependants_of_a_failed_query_are_skipped(site, server, plan, no_sandbox):
    plan(query("c", depends_on=["b"]), query("b", depends_on=["bad"]), query("bad"), query("fine"))
    assert site.command("cycle").code == 1
    assert statuses(site) == {"c": "skipped", "b": "skipped", "bad": "failed", "fine": "done"}
    assert site.read("experiments/I1-bad-c2/output.txt") == "no data\n"
    assert state(site)["cycle_id"] == 2


def test_an_analysis_that_printed_only_to_standard_error_is_inconclusive(site, server, plan):
    script = "import logging; logging.error('no such column')"
    server.script = lambda request: call("submit_analysis", script=script) if asked(request) else model(request)
    plan(query())
    assert site.command("cycle").code == 1
    assert statuses(site) == {"q1": "failed"}
    assert json.loads(site.read("experiments.jsonl"))["status"] == "inconclusive"
    assert "no such column" in site.read("experiments/I1-q1-c2/output.txt")


def test_a_warning_after_the_result_is_not_the_summary(site, server, plan):
    script = "import logging; print('total 7', flush=True); logging.warning('slow')"
    server.script = lambda request: call("submit_analysis", script=script) if asked(request) else model(request)
    plan(query())
    assert "q1 done: total 7" in site.command("cycle").out


@pytest.mark.sandbox
def test_an_analysis_cannot_write(site, server, plan):
    server.script = lambda request: (
        call("submit_analysis", script="open('sales.csv', 'w')") if asked(request) else model(request)
    )
    plan(query())
    site.command("cycle")
    assert statuses(site) == {"q1": "failed"}
    assert site.read("sales.csv") == "3\n4\n"


def test_a_providers_fault_leaves_the_query_pending(site, server, plan):
    server.script = lambda request: error(401, "who?")
    plan(query(), query("q2", depends_on=["q1"]))
    before = site.files()
    ran = site.command("cycle")
    assert ran.code == 1
    assert site.files() == before
    assert "the key was refused" in ran.out


def test_a_killed_cycle_resumes_and_repeats_nothing(site, server, plan, no_sandbox):
    release = threading.Event()
    server.script = lambda request: (asked(request) == "q2" and release.wait(120), model(request))[1]
    plan(query(), query("q2", depends_on=["q1"]))
    with site.spawn("pytest_investigate", "cycle") as process:
        wait_until(lambda: len(server.requests) == 2)
        assert "already running" in site.command("cycle").out
        process.kill()
    release.set()
    assert statuses(site) == {"q1": "done", "q2": "running"}
    assert site.command("cycle").code == 0
    assert [asked(request) for request in server.requests[2:]] == ["q2", None]
    assert state(site)["cycle_id"] == 2


def test_a_query_that_was_logged_but_not_marked_is_not_repeated(site, server, plan):
    plan(query(status="running"))
    site.write({"experiments.jsonl": experiment(cycle_id=2).strip(), "count.py": SCRIPT, "count.txt": "7"})
    assert site.command("cycle").code == 0
    assert [asked(request) for request in server.requests] == [None]
    assert statuses(site) == {"q1": "done"}


def test_the_investigation_that_was_current_is_not_lost(site, plan, no_sandbox):
    other = investigation(id="I2", cycle_id=5, name="Newer")
    site.write(
        {"investigations.json": everything(investigation(queries=[query()]), investigation(id="I2")), "sales.csv": "1"}
    )
    site.write({"current_investigation.json": json.dumps(other)})
    assert site.command("cycle").code == 0
    assert json.loads(site.read("investigations.json"))["investigations"][1] == other
    assert json.loads(site.read("current_investigation.json"))["id"] == "I1"


@pytest.mark.parametrize(
    ("arguments", "more", "cause"),
    [
        (["I9"], {}, "choose from: I1"),
        ([], {"status": "retired"}, "is retired"),
        ([], {"status": "gone"}, "investigations[0].status"),
        ([], {"claims": [claim(supporting_evidence=["e1"])]}, "there is no experiments.jsonl"),
        (["--file", "shop.py"], {}, "--file"),
    ],
)
def test_refusals(site, server, plan, arguments, more, cause):
    plan(query(), **more)
    before = site.files()
    ran = site.command("cycle", *arguments)
    assert ran.code == 2
    assert cause in ran.out
    assert site.files() == before
    assert server.requests == []


@pytest.mark.parametrize(
    ("current", "cause"),
    [
        ({"ticket": 12}, "something else than an investigation"),
        (investigation(), "lacks what investigations.json has: q1"),
        (investigation([claim("mine")], cycle_id=0), "lacks what current_investigation.json has: mine"),
    ],
)
def test_it_refuses_to_overwrite_what_only_one_file_has(site, plan, current, cause):
    plan(query())
    site.write({"current_investigation.json": json.dumps(current)})
    before = site.files()
    ran = site.command("cycle")
    assert ran.code == 2
    assert cause in ran.out
    assert site.files() == before


def test_a_query_that_is_edited_while_it_runs_stays_pending(site, server, plan, no_sandbox):
    server.script = lambda request: (asked(request) and plan(query(text="Another question.")), model(request))[1]
    plan(query())
    assert site.command("cycle").code == 1
    assert statuses(site) == {"q1": "pending"}


@pytest.mark.sandbox
@pytest.mark.parametrize(("read", "status"), [([], "failed"), (["sales.csv"], "done")])
def test_an_analysis_reads_ignored_data_only_if_it_is_listed(site, server, plan, read, status):
    plan(query("q1"))
    site.write({".gitignore": "*.csv\n"})
    site.settings(seats={"local": server.seat()}, probes={"read": read})
    site.command("cycle")
    assert statuses(site) == {"q1": status}
    assert ("total 7" in str(server.requests)) == bool(read)
