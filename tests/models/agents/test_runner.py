"""Coding agents as seats, played by a program of our own. No test here can find a real one."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_investigate.core.errors import Fault, UsageError
from pytest_investigate.core.settings import Settings
from pytest_investigate.models.budget import BudgetSpent
from pytest_investigate.models.seats import Seats
from support import fake_agent
from support.model_server import call
from support.site import row, wait_until
from support.tasks import models_of, perform

AGENTS = ("claude-code", "codex")
SUBMIT = "agent.connect(); agent.call('submit', answer='fine'); agent.finish()"
WITH_A_CHILD = """
import subprocess, sys, time
child = subprocess.Popen([sys.executable, "-IS", "-c", "import time; time.sleep(300)"])
(agent.folder / "child").write_text(str(child.pid))
agent.connect()
(agent.folder / "ready").touch()
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "agent"


@pytest.fixture
def playing(folder):
    def make(play, api="claude-code", environ=None, max_requests=None, **settings):
        seat = {"api": api, "command": fake_agent.install(folder, play), **settings}
        return models_of({"a": seat}, max_requests, environ)

    return make


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def assert_none_is_left(folder):
    pids = [int((folder / "child").read_text()), *(each["pid"] for each in fake_agent.starts(folder))]
    wait_until(lambda: not any(map(is_running, pids)))


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("name", "attribution"),
    [
        ("claude-code", "claude-code/claude-sonnet-fake (via 127.0.0.1), 1 claim"),
        ("codex", "codex/gpt-6.2-sol (as requested; the program names no model), 1 claim"),
    ],
)
def test_a_verdict_has_the_same_checks_and_footprint_as_any_other(site, folder, name, attribution):
    play = """
    assert "submit_verdict" in agent.connect()
    assert "return -amount" in agent.call("read", path="shop.py", start=8, end=0)
    agent.call("probe", command="touch made-by-a-probe")
    assert "is not in the evidence" in agent.call("submit_verdict", verdict="CONFIRMED", note="n", quotes=["invented"])
    agent.call("submit_verdict", verdict="CONFIRMED", note="n", quotes=[agent.quote])
    agent.finish()
    """
    site.settings(verifier=name, seats={name: {"command": fake_agent.install(folder, play)}})
    site.evidence()
    ran = site.run("--update")
    assert ran.claim["outcome"] == "passed"
    assert attribution in site.read("facts.md")
    assert "4 requests, 700 tokens in (400 cached), 30 out, cost unknown" in ran.out
    assert "made-by-a-probe" not in site.files()
    site.edit("shop.py", "-amount", "0")
    assert site.run("--offline").claim["stale"]


def test_an_agent_is_suggested_but_never_chosen(tmp_path):
    (tmp_path / "codex").touch(0o755)
    seats = Seats(Settings(seats={"codex": {"model": "m"}}), "std", {"PATH": str(tmp_path)})
    assert seats.choose(None, "verifier", "run") is None
    assert "the seat `codex`" in seats.suggestion()
    assert Seats(Settings(), "std", {"PATH": str(tmp_path / "empty")}).suggestion() == ""


def test_a_relative_command_starts_at_the_root(tmp_path):
    seats = Seats(Settings(seats={"codex": {"command": "bin/agent"}}), "std", {}, tmp_path)
    assert seats.get("codex", "verifier").command == (str(tmp_path / "bin/agent"),)


@pytest.mark.parametrize("seats", [{"claude": {"command": "claude"}}, {"codex": {"max_tokens": 5}}])
def test_a_setting_of_the_other_kind_of_seat_is_refused(seats):
    with pytest.raises(UsageError, match="does not take"):
        Seats(Settings(seats=seats), "std", {})


@pytest.mark.parametrize("api", AGENTS)
def test_it_starts_in_an_empty_folder_with_no_key(playing, folder, api):
    keys = {f"{vendor}_API_KEY": f"dummy-{vendor}-key" for vendor in ("ANTHROPIC", "OPENAI", "XAI")}
    perform(playing(SUBMIT, api, {**keys, "HOME": "/nowhere", "HTTP_PROXY": "http://127.0.0.1:9"}))
    [start] = fake_agent.starts(folder)
    assert start["files"] == []
    assert "dummy-" not in str(start)
    assert start["environ"]["HOME"] == "/nowhere"
    assert start["headers"]["Authorization"].split()[1] not in str(start["arguments"])


def test_key_env_passes_a_key_on_purpose(playing, folder):
    perform(playing(SUBMIT, environ={"TEAM_KEY": "dummy-team-key"}, key_env="TEAM_KEY"))
    assert fake_agent.starts(folder)[0]["environ"]["ANTHROPIC_API_KEY"] == "dummy-team-key"


@pytest.mark.parametrize(
    ("api", "play", "cause"),
    [
        ("claude-code", "agent.fail('Not logged in')", "is not signed in; run `fake-agent auth login`"),
        ("codex", "agent.fail('unexpected status 401')", "is not signed in; run `fake-agent login`"),
        ("codex", "agent.connect(); agent.fail('last status: 429')", "is rate-limited"),
        ("codex", "agent.connect(); agent.fail('no such model')", "got no answer"),
        ("claude-code", "raise SystemExit('unknown option')", "never asked for our tools"),
        ("claude-code", "agent.connect(); raise SystemExit(3)", "exit code 3"),
        ("claude-code", "agent.say(type='system', subtype='init', tools=['Bash'])", "of its own turned on"),
        (
            "claude-code",
            "import time; agent.say(type='system', subtype='api_retry', error='rate_limit', retry_delay_ms=900)\n"
            "time.sleep(300)",
            "is rate-limited",
        ),
    ],
)
def test_a_program_that_cannot_work_fails_once(playing, folder, api, play, cause):
    models = playing(play, api, patience=0.2)
    with ThreadPoolExecutor() as pool:
        faults = [each.exception() for each in [pool.submit(perform, models) for _ in range(5)]]
    assert all(cause in str(fault) for fault in faults)
    assert len(fake_agent.starts(folder)) == 1
    assert len(models.closures()) == 1


def test_a_model_may_think_for_long_after_one_retry(playing):
    play = f"import time; agent.say(type='system', subtype='api_retry', error='overloaded'); time.sleep(0.5); {SUBMIT}"
    assert perform(playing(play, patience=0.2))[0].answer == "fine"


def test_a_missing_program_falls_back(new_server, tmp_path):
    spare = new_server(lambda request: call("submit", answer="fine"))
    models = models_of({"codex": {"fallback": "b"}, "b": spare.seat()}, environ={"PATH": str(tmp_path)})
    assert perform(models, "codex")[1].provider == "b"
    assert "the program `codex` was not found" in models.closures()[0]


def test_its_last_words_and_exit_code_decide_nothing(playing):
    talker = playing("agent.connect(); agent.say(type='result', result='CONFIRMED')")
    with pytest.raises(Fault, match="ended without calling submit"):
        perform(talker)
    assert talker.closures() == []
    assert perform(playing("agent.connect(); agent.call('submit', answer='fine'); agent.fail('x')"))[0].answer == "fine"


def test_the_first_accepted_submission_is_final(playing):
    play = "agent.connect(); agent.call('submit', answer='one'); agent.call('submit', answer='two')"
    assert perform(playing(play))[0].answer == "one"


def test_an_improvable_submission_stands(playing):
    assert perform(playing("agent.connect(); agent.call('submit', answer='rough')"))[0].answer == "rough"


def test_work_with_a_tool_of_its_own_is_discarded(playing):
    play = "agent.connect(); agent.call('submit', answer='fine'); agent.say(item={'type': 'command_execution'})"
    with pytest.raises(Fault, match="command_execution"):
        perform(playing(play, "codex"))


@pytest.mark.parametrize(
    ("max_requests", "kind", "cause"), [(None, Fault, "after 24 calls"), (3, BudgetSpent, "max_requests")]
)
def test_endless_calls_are_stopped(playing, max_requests, kind, cause):
    with pytest.raises(kind, match=cause):
        perform(playing("while True: agent.call('look', at='x')", max_requests=max_requests))


def test_the_first_goes_alone_and_then_as_many_as_jobs(playing, folder):
    play = f"""
    import os, time
    mark = agent.folder / f"busy-{{os.getpid()}}"
    mark.touch()
    busy = lambda: len(list(agent.folder.glob("busy-*")))
    is_first = not (agent.folder / "log").exists()
    for _ in range(30 if is_first else 6000):
        if busy() > 1 or len(list(agent.folder.glob("start-*"))) == 4:
            break
        time.sleep(0.01)
    with (agent.folder / "log").open("a") as log:
        print(busy(), file=log)
    mark.unlink()
    {SUBMIT}
    """
    models = playing(play, jobs=2)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: perform(models), range(4)))
    counts = (folder / "log").read_text().split()
    assert counts[0] == "1"
    assert max(counts) == "2"


def test_a_hung_program_is_ended_with_its_children(playing, folder):
    with pytest.raises(Fault, match="called no tool for 3 s"):
        perform(playing(WITH_A_CHILD + "time.sleep(300)", timeout=3))
    assert_none_is_left(folder)


def test_a_child_that_is_left_behind_is_ended(playing, folder):
    with pytest.raises(Fault, match="ended without calling"):
        perform(playing(WITH_A_CHILD))
    assert_none_is_left(folder)


def test_close_ends_the_program_and_starts_no_other(playing, folder):
    models = playing(WITH_A_CHILD + "time.sleep(300)")
    with ThreadPoolExecutor() as pool:
        tasks = [pool.submit(perform, models) for _ in range(3)]
        wait_until((folder / "ready").exists)
        models.close()
    assert all("the run was stopped" in str(each.exception()) for each in tasks)
    assert len(fake_agent.starts(folder)) == 1
    assert_none_is_left(folder)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_program_outlives_the_run(site, folder, number):
    command = fake_agent.install(folder, WITH_A_CHILD + "time.sleep(300)")
    site.settings(verifier="codex", seats={"codex": {"command": command}})
    site.evidence(row(1))
    with site.spawn("pytest_investigate", "check") as run:
        wait_until((folder / "ready").exists)
        os.kill(run.pid, number)
        run.communicate(timeout=120)
    assert_none_is_left(folder)


@pytest.mark.parametrize("api", AGENTS)
def test_the_cached_tokens_that_it_reports_are_counted(playing, api):
    perform(models := playing(SUBMIT, api))
    usage = models.budget.usage()
    assert (usage.input_tokens, usage.cached_tokens, usage.cache_write_tokens) == (700, 400, 200)
