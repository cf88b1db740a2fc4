"""Promises about the project itself: its layers, its public names, its example and its docs."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import pytest_investigate
from pytest_investigate.core.settings import Settings

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"core"},
    {"repository", "probes"},
    {"sources", "store", "footprint", "references", "models"},
    {"verify", "report"},
    {"session"},
    {"workflows"},
    {"plugin", "cli"},
]


def test_imports_run_downward_and_only_the_plugin_knows_pytest():
    package = Path(pytest_investigate.__file__).parent
    height = {name: index for index, names in enumerate(LAYERS) for name in names}
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))) if own in height else ():
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for module in [node.module] if isinstance(node, ast.ImportFrom) else modules:
                top, _, rest = module.partition(".")
                other = rest.partition(".")[0]
                assert top != "pytest_investigate" or other == own or height[other] < height[own], (path, module)
                assert top not in ("pytest", "_pytest") or (own, top) == ("plugin", "pytest"), path


def test_the_public_names():
    assert [getattr(pytest_investigate, name).__name__ for name in pytest_investigate.__all__] == [
        "Claim",
        "Finding",
        "Verdict",
        "Witness",
        "Workspace",
    ]


@pytest.fixture
def example(site, monkeypatch):
    shutil.copytree(ROOT / "example_project", site.path / "example")
    monkeypatch.chdir("example")
    return site.path / "example"


def test_the_example_is_green_with_no_key_and_the_readmes_edit_turns_it_red(site, example):
    ran = site.run("--check")
    assert ran.code == 0
    assert set(ran.column("verdict")) == {"CONFIRMED", "CONFIRMED in part", "REFUTED", "NOT CHECKED"}
    assert set(ran.column("provider")) == {"builtin", None}
    assert str(ran.out.partition("Tally: ")[2].partition("\n")[0]) in (ROOT / "README.md").read_text("utf-8")
    site.edit("example/shop/fees.py", '"0.03"', '"0.04"')
    assert site.run().report["claims"][0]["outcome"] == "failed"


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
