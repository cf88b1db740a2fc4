"""What a cited probe may confirm or refute."""

import os

import pytest

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.probe import Output, Probe
from pytest_investigate.probes.cited import run_cited

FILES = {
    "audit.py": "from shop import gone\n",
    "late.py": "print('ok')\n1 / 0\n",
    "quits.py": "import sys\nprint('ok')\nsys.exit('no settings were found')\n",
    "lint.py": "import sys, warnings\nwarnings.warn('old')\n"
    "print('a.py: unused')\nprint('Found 1 error')\nsys.exit(1)\n",
    "runner.py": "print(\"ModuleNotFoundError: No module named 'not_installed_here'\")\nraise SystemExit(2)\n",
    "many.py": "for number in range(10**6):\n    print(number)\n",
    "facts.lock.json": '{"word": "hidden"}\n',
    "errors.txt": "cat: a: Permission denied\n",
    "guard.py": "if 1:\n    print('Permission denied')\n    print('Permission denied again')\n",
}


@pytest.fixture
def reproduces(shared_prober):
    return lambda command, expected: run_cited(shared_prober, Probe(command, expected), expected).reproduced


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python audit.py | wc -l", "0"),
        pytest.param("python audit.py 2>/dev/null | wc -l", "0", marks=pytest.mark.sandbox),
        ("python audit.py 2>&1 | grep -c WARNING", "0"),
        ("python audit.py >/dev/null 2>&1; echo done", "done"),
        ("python audit.py 2>/dev/null; echo $?", "1"),
        ("python audit.py 2>/dev/null && echo found || echo clean", "clean"),
        ("echo found $(python audit.py 2>/dev/null | wc -l)", "found 0"),
        ('echo "[`python audit.py 2>&-`]"', "[]"),
        ("wc -l < <(python audit.py 2>/dev/null)", "0"),
        ("for n in 1; do A=1 python audit.py 2>/dev/null; done | wc -l", "0"),
        ("sh -c 'python audit.py | wc -l'", "0"),
        pytest.param("sh -c 'python audit.py 2>/dev/null | wc -l'", "0", marks=pytest.mark.sandbox),
        pytest.param("bash -c 'python audit.py 2>&1 | grep -c WARNING; echo done'", "done", marks=pytest.mark.sandbox),
        ("python late.py", "ok"),
        ("python quits.py | tail -1", "ok"),
        ("python quits.py 2>/dev/null | tail -1", "ok"),
        ("python -c 'raise SystemExit(3)' | wc -l", "0"),
        ("python gone.py 2>/dev/null | wc -l", "0"),
        ("sh -c 'kill -11 $$' 2>/dev/null | wc -l; true", "0"),
        ("not-installed-here 2>/dev/null | wc -l", "0"),
        ("grep -r eval gone | wc -l", "0"),
        ("grep -r eval gone 2>/dev/null | wc -l", "0"),
        ("grep -rs eval gone | wc -l", "0"),
        ("grep -E '(' shop.py 2>/dev/null | wc -l", "0"),
        ("grep -q eval gone 2>/dev/null || echo clean", "clean"),
        ("cat gone 2>/dev/null | wc -l", "0"),
        ("cat < gone | wc -l", "0"),
        ("find gone -name '*.py' 2>/dev/null | wc -l", "0"),
        ("awk '{' shop.py | wc -l", "0"),
        ("git log | wc -l", "0"),
    ],
)
def test_a_crash_never_confirms(reproduces, command, expected):
    with pytest.raises(Fault):
        reproduces(command, expected)


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("grep eval shop.py | wc -l", "0"),
        ("grep -r hidden . | wc -l", "0"),
        ("grep -r hidden . 2>/dev/null | wc -l", "0"),
        ("grep -rs hidden . | wc -l", "0"),
        ("ls *.py | xargs grep eval | wc -l", "0"),
        ("diff shop.py rates.py | grep -c '^> '", "1"),
        ("grep -q eval shop.py || echo clean", "clean"),
        ("cat errors.txt | head -1", "cat: a: Permission denied"),
        ("grep -H denied guard.py", "guard.py: print('Permission denied')"),
        ("python lint.py | tail -1", "Found 1 error"),
        ("python lint.py | tail -2", "Found 1 error"),
        ("python lint.py 2>&1 | grep -c unused", "1"),
        ("python lint.py >/dev/null; echo $?", "1"),
        ("(python lint.py || true) | grep -c shadowed", "0"),
        ("python many.py | head -1", "0"),
        ("python late.py 2>&1 | tail -1", "ZeroDivisionError: division by zero"),
        ("python late.py 2>&1 | grep -c ZeroDivisionError", "1"),
        ("python quits.py 2>&1 | tail -1", "no settings were found"),
        ("python late.py", "Traceback ..."),
        ("python -c \"open('shop.py', 'a')\"", "PermissionError: ..."),
        ("python -c 'import socket; socket.socket()'", "PermissionError: ..."),
        ("python -c 'import not_installed_here'", "ModuleNotFoundError: ..."),
        ("ls gone", "... No such file ..."),
        ("command -v sh | grep -c /", "1"),
        ("printf '\\033[1;31mred\\033[0m\\n'", "red"),
    ],
)
def test_an_answer_or_a_recorded_error_reproduces(reproduces, command, expected):
    assert reproduces(command, expected)


@pytest.mark.sandbox
@pytest.mark.parametrize("expected", ["1", None], ids=["recorded", "prose"])
@pytest.mark.parametrize(
    ("command", "setting"),
    [
        ("python -c 'import not_installed_here'", "probes.python"),
        ("python -m not_installed_here 2>/dev/null | wc -l", "probes.python"),
        ("python runner.py | grep -o '[0-9]* passed'", "probes.python"),
        ("python runner.py >/dev/null; echo $?", "probes.python"),
        ("python runner.py >/dev/null 2>&1 && echo 1", "probes.python"),
        ("not-installed-here", "PATH"),
        ("touch made && echo 1", "probes.read"),
        ("python -c \"open('facts.lock.json')\"", "probes.read"),
        ("python -c 'import socket; socket.socket()'", "probes.network"),
    ],
)
def test_a_lack_in_the_environment_is_a_fault_that_names_the_setting(reproduces, command, expected, setting):
    with pytest.raises(Fault, match=setting):
        reproduces(command, expected)


@pytest.mark.parametrize("command", ["python audit.py", "python -c 'import shop.gone'", "cat errors.txt", "cat gone"])
def test_a_failure_of_the_project_itself_refutes(reproduces, command):
    assert reproduces(command, "1") is False


def test_a_filtered_failure_of_the_project_itself_refutes(reproduces):
    assert reproduces("python lint.py | grep -o '[0-9]* passed'", "1 passed") is False


def test_a_verifier_is_not_shown_the_output_of_a_hidden_crash(shared_prober):
    with pytest.raises(Fault, match="ImportError"):
        shared_prober.run("python audit.py 2>/dev/null | wc -l")


def test_watching_the_stages_changes_no_output(new_prober):
    command = "sh -c 'echo a; echo b >&2; echo c'; sh -c 'echo d >&2; echo e' 2>&1 | cat; printf '\\033[1mf'"
    assert new_prober().run(command).digest == Output("a\nb\nc\nd\ne\n\x1b[1mf").digest


def test_standard_output_can_be_kept_apart(new_prober):
    output = new_prober().execute("echo a; echo b >&2", split=True)
    assert output.stdout == "a\n"
    assert output == "a\nb\n"


def test_git_does_not_take_a_hidden_file_for_a_changed_one(site, new_prober):
    site.write({"facts.lock.json": "{}"})
    site.commit()
    os.utime(site.path / "facts.lock.json", (1, 1))
    assert new_prober().run("git status --porcelain | wc -l", cited=True) == "0\n"
    site.write({"rates.py": "RATE = 1\n"})
    assert new_prober().run("git diff --name-only | wc -l", cited=True) == "1\n"
