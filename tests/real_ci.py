"""Opt-in, since it installs from a package index: real pre-commit, actionlint, and the action's own installation."""

import re
import subprocess
import sys
import venv

import pytest

from support.action import ROOT, run_step
from support.site import probe_row

BLOCKS = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"))


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=500, **options)


def commit(site):
    site.git("add", "-A")
    return run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "work").stdout


@pytest.fixture
def project(site, monkeypatch):
    """Its one claim holds only in its own environment."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    venv.create(site.path / ".venv", symlinks=True)
    [packages] = site.path.glob(".venv/lib/*/site-packages")
    (packages / "dependency.py").write_text("print('installed')")
    site.write({".gitignore": ".venv\n", "README.md": "See [the rates](rates.py).\n"})
    site.evidence(probe_row(1, "python -m dependency", "installed"))
    site.commit()


def test_the_workflows_pass_actionlint(site):
    site.write({"action/action.yml": (ROOT / "action.yml").read_text("utf-8")})
    for number, block in enumerate(each for each in BLOCKS if "jobs:" in each):
        site.write({f".github/workflows/{number}.yml": re.sub(r"OWNER/pytest-investigate@\S+", "./action", block)})
    site.commit()
    assert run("actionlint").stdout == ""


def test_the_action_installs_and_checks(site, project, tmp_path):
    assert run_step("Install", site.path, tmp_path).returncode == 0
    assert "confirmed=1" in run_step("Check", site.path, tmp_path, {"update": "true"}).stdout


def test_the_hook_stops_a_commit_that_breaks_a_document(site, project, tmp_path, monkeypatch):
    """It installs this checkout's last commit."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    [config] = [each for each in BLOCKS if each.startswith("repos:")]
    config = re.sub(r"repo: .*", f"repo: {ROOT}", config)
    config = re.sub(r"rev: .*", "rev: " + run("git", "rev-parse", "HEAD", cwd=ROOT).stdout.strip(), config)
    site.write({".pre-commit-config.yaml": config})
    assert run(sys.executable, "-m", "pre_commit", "install").returncode == 0
    assert "Passed" in commit(site)
    site.git("mv", "rates.py", "prices.py")
    assert "README.md:1" in commit(site)
