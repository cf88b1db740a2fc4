"""Every target here is a file, a socket or a process that the test itself made."""

import os
import socket
import sys
from pathlib import Path

import pytest

from pytest_investigate.core.errors import Fault
from pytest_investigate.probes.sandbox.platforms import macos_profile
from pytest_investigate.probes.sandbox.policy import Policy
from support.site import probe_row, row, wait_until

linux = pytest.mark.skipif(sys.platform != "linux", reason="looks into /proc")


@pytest.fixture
def probe(new_prober, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "token").write_text("home-secret")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-of-openai")
    monkeypatch.setenv("OTHER", "other-secret")
    return lambda command, **settings: new_prober(**settings).run(command)


def test_it_reads_the_repository_and_writes_its_own_folder(probe):
    assert probe("python -c 'import shop; print(shop.fee(120))'") == "3.6\n"
    assert probe('cd "$TMPDIR" && touch a && cp -p a b && mkdir c && mv b c && ls c && yes | head -1') == "b\ny\n"
    assert probe("python -c 'import sys; print(sys.prefix)'").strip() == sys.prefix


@pytest.mark.parametrize(
    "command",
    [
        "echo x >> shop.py",
        "touch new",
        "rm shop.py",
        "mv shop.py a",
        "mkdir d",
        "ln -s a b",
        "chmod 777 shop.py",
        "touch shop.py",
        "python -c \"import os; os.truncate('shop.py', 0)\"",
        'ln shop.py "$TMPDIR/a"; echo >> "$TMPDIR/a"',
    ],
)
def test_it_changes_nothing(site, probe, command):
    def state():
        return {
            path.name: (path.stat().st_mode, path.stat().st_mtime_ns, path.stat().st_size)
            for path in site.path.iterdir()
        }

    before = state()
    probe(command)
    assert state() == before


def test_it_sees_no_secret(site, probe, tmp_path):
    site.write({".env": "A=env-secret", "deep/.env.local": "B=env-secret", ".gitignore": ".env*\n"})
    (site.path / "link").symlink_to(".env")
    output = probe(f"env; cat .env deep/.env.local link {tmp_path}/home/token /proc/$PPID/environ; grep -r secret .")
    assert "TMPDIR" in output
    assert not any(word in output for word in ("-secret", "dummy-key", "redacted"))
    assert probe("echo $OTHER", env=["OTHER"]) == "other-secret\n"


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_it_has_no_network_unless_that_is_allowed(probe, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        command = f'python -c "import socket; socket.socket(type={kind:d}).connect({listener.getsockname()})"'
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
            found += [path] * (path.read_bytes() == f"sleep\0{seconds}\0".encode())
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
def test_it_dies_with_a_killed_run(site):
    mark = f"501.{os.getpid()}"
    site.evidence(probe_row(1, f"sleep {mark}", "x"))
    with site.spawn("pytest", "--investigate") as process:
        wait_until(lambda: sleepers(mark))
        process.kill()
    wait_until(lambda: not sleepers(mark))


def test_its_output_is_capped(probe):
    output = probe("yes | head -c 30000000")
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
def test_a_command_that_cannot_run_is_a_fault(probe, command):
    with pytest.raises(Fault, match=r"could not run|killed"):
        probe(command)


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
