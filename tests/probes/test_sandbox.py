"""Every target here is a file, a socket or a process that the test itself made."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_investigate.core.errors import Fault, ProbesUnavailable
from pytest_investigate.probes.sandbox.policy import HIGHEST_ABI, Access, Policy, macos_profile
from support.probing import prober_for
from support.site import probe_row, row, wait_until

pytestmark = pytest.mark.sandbox
linux = pytest.mark.skipif(sys.platform != "linux", reason="looks into /proc")


@pytest.fixture(params=[1, 3, 6, HIGHEST_ABI] if sys.platform == "linux" else [HIGHEST_ABI], ids="abi{:02}".format)
def abi(request, monkeypatch):
    """One version of Landlock for each set of rules that the launcher has, as far as this kernel goes."""
    monkeypatch.setattr("pytest_investigate.probes.sandbox.policy.HIGHEST_ABI", request.param)
    return request.param


@pytest.fixture
def probe(new_prober, abi, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "token").write_text("home-secret")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-of-openai")
    monkeypatch.setenv("OTHER", "other-secret")
    usual = new_prober()
    return lambda command, **settings: (new_prober(**settings) if settings else usual).run(command, cited=True)


def python(source):
    return f"python -Sc {shlex.quote(source)}"


def test_it_reads_the_repository_and_writes_its_own_folder(probe):
    assert probe(python("import shop; print(shop.fee(120))")) == "3.6\n"
    assert probe('cd "$TMPDIR" && touch a && cp -p a b && mkdir c && mv b c && ls c && yes | head -1') == "b\ny\n"


ORDINARY_WORK = """
import multiprocessing, os, pty, shutil, subprocess
os.chdir(os.environ["TMPDIR"])
with open("run", "w") as script:
    script.write("#!/bin/sh\\necho built\\n")
os.chmod("run", 0o750)
os.utime("run", (1, 2))
shutil.copy2("run", "copy")
print(oct(os.stat("copy").st_mode), os.stat("copy").st_mtime)
subprocess.run(["./copy"], start_new_session=True)
os.truncate("run", 2)
print(os.path.getsize("run"))
master, terminal = pty.openpty()
os.write(terminal, b"typed")
print(os.isatty(terminal), os.read(master, 5))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(abs, [-7]))
"""


@linux
def test_modes_times_programs_terminals_and_pools_work_in_its_own_folder(probe):
    assert probe(python(ORDINARY_WORK)).splitlines() == ["0o100750 2.0", "built", "2", "True b'typed'", "[7]"]


def test_an_expired_timeout_ends_only_its_command(probe):
    assert probe("timeout 0.1 sleep 60; echo $?") == "124\n"


CHANGES = [
    "echo x >> shop.py",
    "touch new",
    "rm shop.py",
    "mv shop.py a",
    "mkdir d",
    "ln -s a b",
    "chmod 777 shop.py",
    "chmod 700 .",
    "touch shop.py",
    'ln -s "$PWD/shop.py" "$TMPDIR/link" && chmod 777 "$TMPDIR/link"',
    'ln shop.py "$TMPDIR/a" && echo >> "$TMPDIR/a"',
    python("import os; os.truncate('shop.py', 0)"),
    python("import os; os.open('shop.py', os.O_TRUNC)"),
    python("import os; os.open('shop.py', 3 | os.O_TRUNC)"),
    python("import os; os.open('shop.py', os.O_RDWR)"),
    python("import os; os.fchmod(os.open('shop.py', os.O_RDONLY), 0o777)"),
]


def test_it_changes_nothing_and_is_told_so(site, probe):
    def state():
        found = {path.name: path.stat() for path in (site.path, *site.path.iterdir())}
        return {name: [each.st_mode, each.st_mtime_ns, each.st_size] for name, each in found.items()}

    before = state()
    output = probe("".join(f"bash -c {shlex.quote(each)} 2>/dev/null; echo $?\n" for each in CHANGES))
    assert [each for each, status in zip(CHANGES, output.split(), strict=True) if status != "1"] == []
    assert state() == before


@linux
def test_it_cannot_reach_the_memory_or_the_terminal_of_others(probe):
    master, terminal = os.openpty()
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as shared, open(master), open(terminal):
        assert probe(f"cat {shared.name}").exit_code != 0
        assert probe(f"rm {shared.name}").exit_code != 0
        assert probe(f"echo typed > {os.ttyname(terminal)}").exit_code != 0


def test_it_cannot_signal_others(probe):
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as other:
        probe(f"kill -USR1 {other.pid}; kill -USR1 -- -{other.pid}")
        other.terminate()
    assert other.returncode == -signal.SIGTERM


def test_it_sees_no_secret(site, probe, new_prober, tmp_path):
    site.write({".env": "A=env-secret", "deep/.env.local": "B=env-secret", ".gitignore": ".env*\n"})
    (site.path / "link").symlink_to(".env")
    output = new_prober().run(
        f"env; cat .env deep/.env.local link {tmp_path}/home/token /proc/$PPID/environ; grep -r secret ."
    )
    assert "TMPDIR" in output
    assert not any(word in output for word in ("-secret", "dummy-key", "redacted"))
    assert probe("echo $OTHER", env=["OTHER"]) == "other-secret\n"


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_it_has_no_network_unless_that_is_allowed(probe, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        command = f'python -Sc "import socket; socket.socket(type={kind:d}).connect({listener.getsockname()})"'
        assert probe(command).exit_code == 1
        assert probe(command, network=True).exit_code == 0


def test_it_never_reaches_a_unix_socket(site, probe):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("s")
        listener.listen()
        assert probe("python -c \"import socket; socket.socket(socket.AF_UNIX).connect('s')\"", network=True).exit_code


def sleepers(seconds):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if path.read_bytes() == f"sleep\0{seconds}\0".encode():
                found.append(path)
        except OSError:
            continue
    return found


@linux
def test_nothing_outlives_it(probe):
    mark = f"500.{os.getpid()}"
    assert probe(f"(sleep {mark} &); (setsid sleep {mark} 2>&- &); echo done") == "done\n"
    with pytest.raises(Fault, match=r"timed out after 0\.5 s"):
        probe(f"sleep {mark} & sleep {mark}", timeout=0.5)
    wait_until(lambda: not sleepers(mark))


@linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_dies_with_a_killed_run(site, abi):
    mark = f"501.{os.getpid()}"
    if not (run := os.fork()):
        try:
            prober_for(site.path).run(f"setsid sleep {mark} & sleep {mark}")
        finally:
            os._exit(0)
    wait_until(lambda: len(sleepers(mark)) == 2)
    os.kill(run, signal.SIGKILL)
    os.waitpid(run, 0)
    wait_until(lambda: not sleepers(mark))


def test_its_output_is_capped(new_prober):
    output = new_prober().run("yes | head -c 30000000")
    assert len(output) < 1_100_000
    assert "[cut:" in output


@pytest.mark.parametrize(
    "command",
    [
        "no-such-command",
        "no-such-command | wc -l",
        "./shop.py",
        "echo 'open",
        "kill -9 $$",
        "sh -c 'kill -6 $$' | wc -l",
    ],
)
def test_a_command_that_cannot_run_is_a_fault(new_prober, command):
    with pytest.raises(Fault, match=r"could not run|killed"):
        new_prober().run(command)


@pytest.mark.parametrize("prefix", [None, [], ["false"]], ids=["none", "ineffective", "failing"])
def test_without_a_sandbox_probes_are_not_run(site, monkeypatch, prefix):
    site.evidence(probe_row(1, "touch made 2>&-; echo a", "a"), probe_row(2, "echo a", "a", "It is a."), row(3))
    site.hook()
    site.run("--update")
    monkeypatch.setattr("pytest_investigate.probes.sandbox.runner.confining_prefix", lambda *_: prefix)
    ran = site.run()
    assert ran.column("outcome") == ["skipped", "skipped", "passed"]
    assert ran.column("stale") == [False] * 3
    assert "sandbox: false" in ran.out
    assert "made" not in site.files()
    site.settings(probes={"sandbox": False})
    assert site.run().column("outcome") == ["passed"] * 3


def test_the_self_test_notices_that_files_cannot_be_read(site, new_prober, monkeypatch):
    usual = Access.policy

    def unreadable(*arguments):
        policy = usual(*arguments)
        return replace(policy, denied=[*policy.denied, *map(str, site.path.iterdir())])

    monkeypatch.setattr(Access, "policy", unreadable)
    with pytest.raises(ProbesUnavailable):
        new_prober().run("echo a")


def test_the_macos_profile_lets_the_deeper_rule_win():
    profile = macos_profile(
        Policy(['/Users/a/my "repo"'], ["/Users/a", '/Users/a/my "repo"/.env'], ["/t"], network=False)
    )
    assert [line for line in profile.split("\n") if "/Users" in line] == [
        '(deny file-read-data (subpath "/Users/a"))',
        '(allow file-read-data (subpath "/Users/a/my \\"repo\\""))',
        '(deny file-read-data (subpath "/Users/a/my \\"repo\\"/.env"))',
    ]
    assert "(deny default)" in profile
    assert "network" not in profile
