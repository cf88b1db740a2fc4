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

ROOT = Path(__file__).parents[1]
INSTALL = "python3 -m venv .venv && . .venv/bin/activate && pip install -q . && "


def follow(page, folder):
    """Runs the page's commands, and returns their exit codes. In what they are said to print, `...` is any lines."""
    environ = {**os.environ, "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    blocks = re.findall(r"(?s)```console\n(.*?)```", (ROOT / page).read_text("utf-8"))
    codes = []
    for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]:
        command, _, shown = step.removeprefix(INSTALL).partition("\n")
        ran = subprocess.run(
            command, shell=True, cwd=folder, env=environ, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        pattern = r"(?:.*\n)*?".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", shown)))
        assert re.fullmatch(pattern, ran.stdout), f"{command}\n{ran.stdout}"
        codes.append(ran.returncode)
    return codes


def test_the_readme(site):
    shutil.copytree(ROOT / "example_project", site.path / "example_project")
    site.commit()
    assert follow("README.md", site.path) == [0, 1]


def test_the_tutorial(site, new_server, monkeypatch):
    def model(request):
        if "submit_statements" in request.tools:
            return documents.statements(request)
        return documents.judgement(request, note="RATE is 0.03, in rates.py:1.")

    server = new_server(model)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.seat("messages")["base_url"])
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-dummy-key")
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
    assert set(ran.column("provider")) == {"builtin", None}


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
        if content.keys() <= Settings.model_fields.keys():
            Settings.model_validate(content)
