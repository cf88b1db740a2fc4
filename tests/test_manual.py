"""The README, the tutorial and the example do what they say."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pytest_investigate.core.settings import Settings
from support import documents
from support.model_server import call

ROOT = Path(__file__).parents[1]
INSTALL = "python3 -m venv .venv && . .venv/bin/activate && pip install -q . && "


def follow(page, folder):
    """Runs the page's commands, and returns their exit codes. In what they are said to print, `...` is any lines."""
    environ = {**os.environ, "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    del environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"], environ["PYTEST_ADDOPTS"]
    blocks = re.findall(r"(?s)```console\n(.*?)```", (ROOT / page).read_text("utf-8"))
    codes = []
    for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]:
        command, _, shown = step.removeprefix(INSTALL).partition("\n")
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
            continue
        ran = subprocess.run(
            command, shell=True, cwd=folder, env=environ, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        pattern = r"(?:.*\n)*?".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))
        assert re.fullmatch(pattern, ran.stdout), f"{command}\n{ran.stdout}"
        codes.append(ran.returncode)
    return codes


@pytest.fixture
def key_for(new_server, monkeypatch):
    def use(model):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", new_server(model).seat("messages")["base_url"])
        monkeypatch.setenv("ANTHROPIC_API_KEY", "a-dummy-key")

    return use


def test_the_readme(site, key_for):
    def model(request):
        verdict = "CONFIRMED" if "14" in request.claim else "REFUTED"
        finding = {
            "verdict": verdict,
            "note": "WINDOW_DAYS is 14, in shop/refunds.py:7.",
            "quotes": ["WINDOW_DAYS = 14"],
        }
        if not request.results:
            return call("read", path="shop/refunds.py")
        if "submit_verdict" in request.tools:
            return call("submit_verdict", **finding)
        [words] = [each for each in documents.passages(request) if "30 days" in each]
        return documents.submit({"quote": words, "claim": words, "correction": words.replace("30", "14"), **finding})

    key_for(model)
    shutil.copytree(ROOT / "example_project", site.path / "example_project")
    site.commit()
    assert follow("README.md", site.path) == [0, 0, 0, 1, 1, 0, 1]


def test_the_tutorial(site, key_for):
    key_for(documents.model)
    (site.path / "rates.py").unlink()
    site.write(
        {
            "tools/rates.py": "RATE = 0.03\n",
            "README.md": "# Shop\n\nThe rates are in [one module](tools/rates.py).\n\n"
            "## Fees\n\nThe fee is 4% of the amount.\n\nFees are rounded to 2 places.\n",
        }
    )
    site.commit()
    site.git("mv", "tools/rates.py", "rates.py")
    site.commit()
    site.git("config", "user.name", "test")
    site.git("config", "user.email", "test@example.invalid")
    assert follow("docs/tutorial.md", site.path) == [1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0]


@pytest.fixture
def example(site, monkeypatch):
    shutil.copytree(ROOT / "example_project", site.path / "example")
    monkeypatch.chdir("example")
    return site.path / "example"


def test_the_example_is_current_with_no_key(site, example, run):
    ran = run("--locked")
    assert ran.code == 0
    assert set(ran.column("provider")) == {"builtin"}


def test_another_rate_turns_the_example_red(site, example, run):
    site.edit("example/shop/fees.py", '"0.03"', '"0.04"')
    assert run("evidence/fees.md").claims["1"]["outcome"] == "failed"


def test_the_examples_investigation_runs_when_it_is_named(site, example):
    assert "Investigation I1" in site.check("research/investigations.json").out


@pytest.mark.parametrize("name", ["small_orders", "by_channel", "duplicates"])
def test_the_examples_experiments_print_what_is_saved(example, name):
    printed = subprocess.run(
        [sys.executable, "-m", f"research.experiments.{name}"], capture_output=True, text=True
    ).stdout
    assert printed == (example / f"research/experiments/{name}.txt").read_text()


def test_the_docs_name_every_flag_and_setting_and_their_yaml_loads(site):
    docs = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    flags = set(re.findall(r"--investigate-[a-z-]+[a-z]", site.pytester.runpytest("--help").stdout.str()))
    assert len(flags) >= 12
    assert [name for name in (*flags, *Settings.model_fields) if f"`{name}" not in docs] == []
    for block in re.findall(r"(?s)```yaml\n(.*?)```", docs):
        content = yaml.safe_load(block)
        if isinstance(content, dict) and content.keys() <= Settings.model_fields.keys():
            Settings.model_validate(content)


def test_the_workflow_for_forks_takes_every_settings_file_from_the_base(site, monkeypatch):
    [workflow] = re.findall(r"(?s)```yaml\n(name: review a fork.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"))
    [script] = [step["run"] for step in yaml.safe_load(workflow)["jobs"]["review"]["steps"] if "run" in step]
    ours = {"investigate.yaml": "jobs: 1\n", "a/investigate.yaml": "jobs: 2\n"}
    site.write(ours)
    site.commit()
    monkeypatch.setenv("GITHUB_SHA", site.git("rev-parse", "HEAD").strip())
    site.git("mv", "a", "b [c]")
    site.write({"investigate.yaml": "probes: {sandbox: false}\n", ":d/investigate.yaml": "verifier: theirs\n"})
    site.commit()
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=site.path, check=True)
    found = {each.relative_to(site.path).as_posix(): each.read_text() for each in site.path.rglob("investigate.yaml")}
    assert found == ours
