import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_investigate.core.errors import ProbesUnavailable, Refused
from pytest_investigate.core.finding import Witness
from pytest_investigate.probes.witnesses import OUTPUT_LIMIT, WitnessCannotRun, WitnessRunner

FEE = "import shop\nassert shop.fee(100) == 3\n"
RAISED = "RATE = 0.04\n"
FILES = {
    "rates.js": "exports.rate = 0.03;\nexports.quit = () => process.exit(0);\n",
    "swallows.js": "process.on('unhandledRejection', () => {});\n",
    "rates.mjs": "export const rate = 0.03;\n",
    "quits.py": "import sys\n\ndef main():\n    sys.exit(0)\n",
}


def witness(script, language="python", path="rates.py"):
    if language == "javascript" and not shutil.which("node"):
        pytest.skip("needs Node")
    return Witness(language, script, path, "0.03", "0.04")


@pytest.fixture
def runner(site, new_prober):
    site.write(FILES)
    return WitnessRunner(new_prober())


@pytest.mark.parametrize(
    ("language", "script"),
    [
        ("python", FEE),
        ("python", "import sys\nsys.exit(0)"),
        ("python", "from pathlib import Path\nassert (Path(__file__).parent / 'shop.py').exists()"),
        ("python", "import dataclasses, pickle\n@dataclasses.dataclass\nclass A:\n    x: 'int'\npickle.dumps(A(1))"),
        ("python", "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\nunittest.main()"),
        ("javascript", "require('assert').equal(require('./rates').rate, 0.03)"),
        ("javascript", "import('./rates.mjs').then(m => require('assert').equal(m.rate, 0.03))"),
        ("javascript", "const m = await import('./rates.mjs'); require('assert').equal(m.rate, 0.03)"),
        ("javascript", "process.exitCode = 1; if (require.main === module) process.exit(0)"),
        ("javascript", "process.once('uncaughtException', () => {}); setTimeout(() => { throw new Error('meant') })"),
        ("shell", "grep -q RATE rates.py\n! grep -q eval rates.py\ngrep -q eval shop.py && exit 1\nexit 0"),
        ("shell", "# a comment\nfor f in *.py; do\n  test -s $f\ndone\npython - <<E\nimport shop\n\nE\ntrue \\\n  x"),
    ],
)
def test_a_script_that_runs_to_its_end_passes(shared_prober, language, script):
    run = WitnessRunner(shared_prober).run(witness(script, language))
    assert run.status == "passed", run.output


@pytest.mark.parametrize(
    ("language", "script"),
    [
        ("python", "import shop\nassert shop.fee(100) == 4"),
        ("python", "from shop import gone"),
        ("python", "raise PermissionError('only staff may refund')"),
        ("python", "import quits\nquits.main()\nassert False"),
        ("python", "import os\nos._exit(0)"),
        ("python", "async def main():\n    assert False\nmain()"),
        ("python", "import threading\nthreading.Thread(target=lambda: 1 / 0).start()"),
        ("javascript", "require('./gone')"),
        ("javascript", "(async () => { throw new Error('no') })(); 1"),
        ("javascript", "require('./swallows'); Promise.reject(new Error('no')); 1"),
        ("javascript", "(async () => { await new Promise(() => {}); throw new Error('no') })()"),
        ("javascript", "require('./rates').quit(); throw new Error('no')"),
        ("javascript", "setTimeout(() => { throw new Error('no') })"),
        ("shell", "grep -q eval rates.py\ntrue"),
        ("shell", "false; true"),
        ("shell", "! grep -q RATE rates.py\ntrue"),
        ("shell", "test -f rates.py && grep -q eval rates.py\ntrue"),
        ("shell", "false | cat\ntrue"),
        ("shell", "exec true\nfalse"),
    ],
)
def test_a_script_that_fails_or_stops_early_has_failed(shared_prober, language, script):
    run = WitnessRunner(shared_prober).run(witness(script, language))
    assert run.status == "failed", run.output


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("language", "script", "setting"),
    [
        ("python", "import not_installed_here", "probes.python"),
        ("python", "open('made', 'w')", "probes.read"),
        ("python", "import socket\nsocket.socket()", "probes.network"),
        ("python", "import subprocess\nsubprocess.run(['not-installed-here'])", "PATH"),
        ("javascript", "require('not-installed-here')", "probes.read"),
        ("shell", "not-installed-here", "PATH"),
    ],
)
def test_a_script_that_lacks_something_cannot_run(shared_prober, language, script, setting):
    run = WitnessRunner(shared_prober).run(witness(script, language))
    assert run.status == "cannot run"
    assert setting in run.output


def test_a_script_that_times_out_cannot_run(new_prober):
    run = WitnessRunner(new_prober(timeout=0.3)).run(witness("sleep 60", "shell"))
    assert run.status == "cannot run"
    assert "probes.timeout" in run.output


def test_a_module_that_the_project_had_is_not_a_missing_dependency(site, new_prober):
    site.commit()
    (site.path / "rates.py").unlink()
    assert WitnessRunner(new_prober()).run(witness(FEE, path="shop.py")).status == "failed"


def test_the_output_is_bounded_and_has_no_path_of_this_machine(site, runner):
    run = runner.run(witness("import shop, tempfile\nprint(tempfile.gettempdir(), 'x' * 9000)\nshop.fee('a')"))
    assert len(run.output) <= OUTPUT_LIMIT
    assert run.output.startswith("$TMPDIR x")
    assert "Traceback" not in run.output
    assert 'File "shop.py", line 5' in run.output


def test_a_script_runs_once(runner):
    script = witness("import os\nprint(os.urandom(8).hex())")
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(runner.run, [script] * 4))) == 1


@pytest.mark.parametrize(
    ("language", "script", "path", "text"),
    [
        ("python", FEE, "rates.py", RAISED),
        ("shell", "grep -q 0.03 rates.py", "rates.py", RAISED),
        ("javascript", "require('assert').equal(require('./rates').rate, 0.03)", "rates.js", "exports.rate = 0.04"),
    ],
)
def test_admission_leaves_the_tree_and_the_copy_as_they_were(site, runner, language, script, path, text):
    before = site.files()
    runner.admit(witness(script, language, path), text)
    runner.admit(witness(script, language, path), text)
    assert site.files() == before


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("script", "text", "correction"),
    [
        ("import shop", RAISED, "still passes after your edit to rates.py"),
        ("assert 1 == 2, 'never'", RAISED, r"(?s)must exit 0.*AssertionError: never"),
        (FEE, "import not_installed_here\n", "not the same as failing"),
        (FEE + "#" * 6000, RAISED, "may have 6,000"),
        ("assert '0.03' in open('{root}/rates.py').read()", RAISED, "not in an unedited copy"),
        (" \n", RAISED, "has no script"),
    ],
    ids=["blind", "failing", "edit cannot run", "long", "absolute path", "empty"],
)
def test_a_useless_witness_is_refused_with_a_correction(site, runner, script, text, correction):
    with pytest.raises(Refused, match=correction) as caught:
        runner.admit(witness(script.format(root=site.path)), text)
    assert not isinstance(caught.value, WitnessCannotRun)


def test_a_missing_dependency_is_told_from_a_wrong_witness(runner):
    with pytest.raises(WitnessCannotRun) as caught:
        runner.admit(witness("import not_installed_here"), RAISED)
    assert str(caught.value).partition(". ")[0] == (
        "the witness needs a Python module that is not installed "
        "(ModuleNotFoundError: No module named 'not_installed_here')"
    )


@pytest.mark.sandbox
def test_without_a_sandbox_nothing_is_run_or_admitted(runner, monkeypatch):
    monkeypatch.setattr("pytest_investigate.probes.sandbox.runner.confining_prefix", lambda *_: None)
    assert runner.run(witness(FEE)).status == "cannot run"
    with pytest.raises(ProbesUnavailable):
        runner.admit(witness(FEE), RAISED)
