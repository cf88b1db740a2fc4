"""The shell steps of action.yml, run as a runner would run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))


def run_step(name, workspace, temp, inputs=()):
    [step] = [each for each in ACTION["runs"]["steps"] if each.get("name") == name]
    defaults = {key: each["default"] for key, each in ACTION["inputs"].items()}
    values = {f"inputs.{key}": value for key, value in {**defaults, "since": "", **dict(inputs)}.items()}
    values["steps.python.outputs.python-path"] = sys.executable

    def evaluated(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: values[found[1]], text)

    environ = {
        **os.environ,
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_STEP_SUMMARY": str(temp / "summary.md"),
        "RUNNER_TEMP": str(temp),
        **{key: evaluated(value) for key, value in step["env"].items()},
    }
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=workspace / evaluated(step.get("working-directory", ".")),
        env=environ,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=500,
    )
