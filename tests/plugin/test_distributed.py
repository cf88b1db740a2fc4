import re
import shutil
import socket
import subprocess
import sys

import pytest

from support.model_server import verdict
from support.research import claim, everything, investigation, with_experiment
from support.site import row


@pytest.fixture
def project(site, server):
    server.script = lambda request: verdict(request, "REFUTED" if request.claim == "Fact 7" else "CONFIRMED")
    site.write({"pytest.ini": "[pytest]\ntestpaths = tests\n", "tests/test_a.py": "def test_a(): pass\n"})
    site.evidence(*(row(number, f"Fact {number}") for number in range(1, 25)), name="docs/facts.md")
    site.evidence(row(1, "Sound"), row(2, level="hunch"), name="docs/bad.md")
    site.write(with_experiment(claim()))
    site.write({".gitignore": "/pytest\n/_pytest\n"})  # xdist copies those to a remote worker.


def undated(files):
    return {name: re.sub(rb"\d{4}-\d\d-\d\d(T[^\"]*)?", b"", content) for name, content in files.items()}


def check_against_one_process(site, server, *arguments):
    before = site.files()
    spread = site.pytest("--update", "--investigate-run-id=r", *arguments, subprocess=True)
    paid, files = sorted(request.claim for request in server.requests if request.is_first), site.files()
    assert len(paid) == 26, spread.out
    assert len(set(paid)) == 26, spread.out
    assert site.pytest().column("origin").count("verified") == 0
    for name in files.keys() - before.keys():
        (site.path / name).unlink()
    shutil.rmtree(site.path / ".investigate_cache")
    site.write(before)
    alone = site.pytest("--update", "--investigate-run-id=r")
    assert spread.code == alone.code
    assert spread.report == alone.report
    assert undated(files) == undated(site.files())


@pytest.mark.parametrize("mode", ["load", "worksteal"])
def test_workers_give_the_same_result_and_pay_once(site, server, project, mode):
    check_against_one_process(site, server, "-n2", f"--dist={mode}")


def test_socket_workers_with_their_own_copies(site, server, project, tmp_path):
    serve = (
        "import socket, sys; from execnet import gateway_base as base; from execnet.script import socketserver as s\n"
        "s.execmodel = base.get_execmodel('main_thread_only'); s.startserver(socket.socket(fileno=int(sys.argv[1])))"
    )
    workers, arguments = [], ["--dist=load"]
    try:
        for name in "ab":
            shutil.copytree(site.path, tmp_path / name)
            with socket.create_server(("127.0.0.1", 0)) as listener:
                command = [sys.executable, "-c", serve, str(listener.fileno())]
                workers.append(subprocess.Popen(command, cwd=tmp_path, pass_fds=[listener.fileno()]))
                arguments.append(f"--tx=socket=127.0.0.1:{listener.getsockname()[1]}//chdir={tmp_path / name}")
        check_against_one_process(site, server, *arguments)
    finally:
        for worker in workers:
            worker.kill()
            worker.wait(60)
    assert not list(tmp_path.rglob("*.lock.json"))


def test_workers_share_max_requests(site, server, project):
    site.settings(seats={"local": server.seat()}, max_requests=5)
    ran = site.pytest("-n2", subprocess=True)
    assert ran.code == 1
    assert len(server.requests) == 5
    assert ran.report["usage"]["requests"] == 5


def test_one_worker_may_use_all_of_max_requests(site, server, project):
    site.settings(seats={"local": server.seat()}, max_requests=24)
    assert site.pytest("-n2", "--dist=loadfile", "docs/facts.md", subprocess=True).report["tally"]["not checked"] == 0


def test_half_a_character_reaches_the_controller(site):
    site.write({"investigations.json": everything(investigation(name="cut \ud83d"))})
    site.hook(verdicts={"c1": "REFUTED"})
    ran = site.pytest("-n1", subprocess=True)
    assert ran.code == 1
    assert ran.claim["outcome"] == "failed"


def test_a_verdict_on_a_workers_other_words_is_not_published(site, tmp_path):
    site.evidence()
    site.hook()
    shutil.copytree(site.path, tmp_path / "copy")
    site.edit("facts.md", "3%", "4%")
    before = site.files()
    ran = site.pytest("--update", "--dist=load", f"--tx=popen//chdir={tmp_path / 'copy'}", subprocess=True)
    assert "differs from the copy that was verified" in ran.out
    assert site.files() == before
