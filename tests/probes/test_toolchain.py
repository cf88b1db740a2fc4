"""Probes and witnesses use what the project has installed, and import the tree in which they run."""

import shutil
import sys
import venv
from pathlib import Path

import pytest

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.finding import Witness
from pytest_investigate.probes.witnesses import WitnessRunner

pytestmark = pytest.mark.sandbox
PREFIX = "python -c 'import sys; print(sys.prefix)'"
RATE = "python -c 'import dependency, till; print(till.RATE)'"
node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")


def environment(folder):
    """Makes one with a package in it, and gives its folder of packages."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependency.py").write_text("")
    return packages


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def test_the_setting_outranks_the_active_environment_which_outranks_the_roots(site, new_prober, tmp_path, monkeypatch):
    assert new_prober().run(PREFIX).strip() == sys.prefix
    environment(site.path / ".venv")
    assert new_prober().run(PREFIX).strip() == ".venv"
    environment(tmp_path / "active")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert new_prober().run(PREFIX).strip() == str(tmp_path / "active")
    for setting in (".venv", ".venv/bin/python"):
        assert new_prober(python=setting).run(PREFIX).strip() == ".venv"
    with pytest.raises(Fault, match=r"probes\.python"):
        new_prober(python="gone").run(PREFIX)


@pytest.fixture
def activate(tmp_path, monkeypatch):
    """Makes an environment outside the root, and activates it on top of any other."""
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("PRE_COMMIT", "1")

    def activate(name):
        environment(tmp_path / name)
        monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / name))
        monkeypatch.setenv("PATH", str(tmp_path / name / "bin"), prepend=":")

    return activate


@pytest.mark.parametrize("hook", ["repo1/py_env-python3", "prek/hooks/python-Ab3"])
def test_the_environment_that_pre_commit_made_for_us_is_passed_over(site, new_prober, activate, hook):
    environment(site.path / ".venv")
    activate(hook)
    assert new_prober().run(PREFIX).strip() == ".venv"


@pytest.mark.parametrize("setting", [None, "python"])
def test_the_environment_that_was_active_before_pre_commit_is_used(new_prober, activate, tmp_path, setting):
    activate("mine")
    activate("repo1/py_env-python3")
    assert new_prober(python=setting).run(PREFIX).strip() == str(tmp_path / "mine")


def test_a_hook_that_pre_commit_runs_in_the_active_environment_keeps_it(site, new_prober, activate, tmp_path):
    environment(site.path / ".venv")
    activate("mine")
    assert new_prober().run(PREFIX).strip() == str(tmp_path / "mine")


def test_a_tool_runs_through_a_link_on_the_path(new_prober, tmp_path, monkeypatch):
    environment(tmp_path / "tools/own")
    program(tmp_path / "tools/own/bin/tool", f"#!{tmp_path}/tools/own/bin/python\nimport dependency\nprint('ran')\n")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/tool").symlink_to(tmp_path / "tools/own/bin/tool")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    assert new_prober().run("tool") == "ran\n"


def test_more_paths_can_be_listed_for_reading(new_prober, tmp_path):
    (tmp_path / "data").write_text("shared")
    assert new_prober().run(f"cat {tmp_path}/data").exit_code == 1
    assert new_prober(read=[str(tmp_path)]).run(f"cat {tmp_path}/data") == "shared"


def test_a_tool_that_insists_on_a_cache_gets_a_copy(site, new_prober):
    script = (
        "#!/bin/sh\nmkdir node_modules/.vite-temp && touch vite.config.ts.timestamp-1.mjs && cat *.json rates.py 2>&-\n"
    )
    program(site.path / "node_modules/.bin/tool", script)
    site.write({"facts.lock.json": "verdicts"})
    before = sorted(site.path.rglob("*"))
    assert new_prober().run("tool") == "RATE = 0.03\n"
    assert sorted(site.path.rglob("*")) == before


def test_a_test_that_lacks_a_module_is_a_fault(site, new_prober):
    site.write({"test_a.py": "def test_a():\n    import not_installed_here\n"})
    with pytest.raises(Fault, match=r"probes\.python"):
        new_prober().run_test("test_a.py::test_a")


@pytest.fixture(params=["path file", "finder", "ordinary"])
def installed(request, site):
    """A project in a folder of the root, installed in its .venv in each of the ways."""
    site.write({"app/pyproject.toml": '[project]\nname = "The.Till"\n', "app/src/till/__init__.py": "RATE = 3\n"})
    packages, source = environment(site.path / ".venv"), site.path / "app/src"
    files = {
        "path file": {"till.pth": str(source)},
        "finder": {"__editable___till_finder.py": f"MAPPING = {{'till': '{source}/till'}}\n"},
        "ordinary": {"till/__init__.py": "RATE = 3\n", "the_till-1.dist-info/RECORD": "till/__init__.py,,\n"},
    }
    site.write({str(packages / name): text for name, text in files[request.param].items()})
    return Witness("python", "import dependency, till\nassert till.RATE == 3", "app/src/till/__init__.py", "3", "4")


def test_a_witness_imports_the_tree_and_not_what_is_installed(site, new_prober, installed):
    WitnessRunner(new_prober()).admit(installed, "RATE = 4\n")
    site.commit()
    site.write({installed.path: "RATE = 5\n"})
    assert WitnessRunner(new_prober()).run(installed).status == "failed"
    shutil.rmtree(site.path / "app/src/till")
    assert WitnessRunner(new_prober()).run(installed).status == "failed"


def test_another_version_of_the_root_has_its_own_code_and_our_packages(site, new_prober, installed, tmp_path):
    site.write({str(tmp_path / "base" / installed.path): "RATE = 2\n"})
    prober = new_prober()
    assert prober.at(tmp_path / "base").run(RATE) == "2\n"
    assert prober.run(RATE) == "3\n"


@node
def test_a_workspace_package_is_that_of_the_copy(site, new_prober):
    site.write({"packages/till/index.js": "exports.rate = 3", "node_modules/dependency/index.js": ""})
    (site.path / "node_modules/@shop").mkdir()
    (site.path / "node_modules/@shop/till").symlink_to("../../packages/till")
    script = "require('dependency'); require('assert').equal(require('@shop/till').rate, 3)"
    witness = Witness("javascript", script, "packages/till/index.js", "3", "4")
    WitnessRunner(new_prober()).admit(witness, "exports.rate = 4")
    assert site.read(witness.path) == "exports.rate = 3"


def test_an_edit_never_goes_through_a_link_to_the_real_tree(site, new_prober):
    (site.path / "alias.py").symlink_to(site.path / "rates.py")
    witness = Witness("python", "import alias\nassert alias.RATE == 0.03", "alias.py", "3", "4")
    modified = (site.path / "rates.py").stat().st_mtime_ns
    WitnessRunner(new_prober()).admit(witness, "RATE = 0.04\n")
    assert (site.path / "rates.py").stat().st_mtime_ns == modified


def test_one_copy_serves_many_witnesses_until_the_prober_is_closed(new_prober):
    prober = new_prober()
    with prober.copies.borrow() as first:
        assert prober.within(first).run("touch shop.py").exit_code == 1
    with prober.copies.borrow() as second:
        assert second == first
    prober.close()
    assert not Path(first).exists()
