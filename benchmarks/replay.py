"""Which verdicts survive a real upgrade: python benchmarks/replay.py [--recorded FOLDER] [-v]

A hook stands in for a careful verifier: it reads each claim's labelled evidence and returns its label.
The package is then replaced by a later release, and an offline run says which verdicts it still trusts.

FOLDER has a model's work on the same claims, by `id`. calls.jsonl has its tool calls (`turns`) and the spans that
it `quoted`, and checks.jsonl its witnesses (`language`, `script`, `sabotage`). The hook then also repeats those.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import corpus
from tabulate import tabulate

#: The next patch release after each labelled one. These pairs have no labels.
PATCH_RELEASES = {"click": "8.1.4", "express": "4.18.3"}
HOOK = """\
import json

from pytest_investigate import Finding, Witness

ROWS = json.loads({rows!r})


def pytest_investigate_verify(claim, workspace):
    row = ROWS[int(claim.id) - 1]
    for tool, arguments in row["calls"]:
        getattr(workspace, tool)(**arguments)
    witness = row["witness"] and Witness(**row["witness"])
    return Finding(row["truth"], "As labelled.", provider="benchmark", model="labels", witness=witness)
"""


def spans(text):
    return [(path, int(a), int(b or a)) for path, a, b in re.findall(r"([\w./-]+):(\d+)(?:-(\d+))?", text)]


def text_of(release, path):
    return (release / path).read_text("utf-8") if (release / path).exists() else ""


def reads(places):
    return [("read", {"path": path, "start": start, "end": end}) for path, start, end in spans(" ".join(places))]


def as_labelled(row):
    return {"truth": row["truth"], "calls": reads(row["evidence"]), "witness": None}


class Recording:
    def __init__(self, folder):
        self.calls, self.checks = (
            {row["id"]: row for row in corpus.read_lines(folder / name)} for name in ("calls.jsonl", "checks.jsonl")
        )

    def without_witness(self, row):
        recorded = self.calls[row["id"]]
        calls = [self._repeated(**call) for turn in recorded["turns"] for call in turn]
        return {"truth": row["truth"], "calls": calls + reads(recorded["quoted"]), "witness": None}

    def with_witness(self, row):
        check = self.checks.get(row["id"])
        witness = check and {"language": check["language"], "script": check["script"], **check["sabotage"]}
        return self.without_witness(row) | {"witness": witness}

    def _repeated(self, tool, **arguments):
        """The recording is older than `purpose`."""
        if tool == "search":
            arguments["purpose"] = "find"
        return tool, arguments


def upgraded(release, later_version, rows, verifier):
    """The offline run's report of each claim."""
    with tempfile.TemporaryDirectory() as work:
        corpus.make_project(folder := Path(work, release[1]), release, rows)
        corpus.install_dependencies(folder, *release)
        (folder / "conftest.py").write_text(HOOK.format(rows=json.dumps([verifier(row) for row in rows])))
        first = corpus.run(folder, "--investigate-update")
        assert all(claim["origin"] == "verified" for claim in first["claims"]), first["claims"]
        for warning in first["warnings"]:
            print(release[1], warning)
        for path in corpus.fetch(*release).iterdir():
            shutil.rmtree(folder / path.name) if path.is_dir() else (folder / path.name).unlink()
        shutil.copytree(corpus.fetch(*release[:2], later_version), folder, dirs_exist_ok=True)
        corpus.install_dependencies(folder, *release[:2], later_version)
        return corpus.run(folder, "--investigate-offline")["claims"]


def replay(release, later_version, rows, verifiers, verbose):
    """For each row, whether each method keeps its verdict."""
    old, new = corpus.fetch(*release), corpus.fetch(*release[:2], later_version)
    kept = defaultdict(dict)
    for method, verifier in verifiers.items():
        for row, claim in zip(rows, upgraded(release, later_version, rows, verifier), strict=True):
            kept[row["id"]][method] = claim["origin"] == "reused"
            if verbose:
                holds = row["truth"] == row["later_truth"]
                print(method, row["id"], later_version, holds, claim["origin"], claim["changes"], sep=" | ")
    for row in rows:
        cited = spans(row["citation"])
        passages = [("\n".join(text_of(old, path).split("\n")[a - 1 : b]), path) for path, a, b in cited]
        yield kept[row["id"]] | {
            "Hash of the cited file": all(text_of(old, path) == text_of(new, path) for path, _, _ in cited),
            "Hash of the cited text": all(passage in text_of(new, path) for passage, path in passages),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--recorded", type=Path, metavar="FOLDER")
    parser.add_argument("-v", dest="verbose", action="store_true")
    given = parser.parse_args()
    verifiers = {"Footprint of the labelled evidence": as_labelled}
    if given.recorded:
        recording = Recording(given.recorded)
        verifiers["Footprint of a model's calls"] = recording.without_witness
        verifiers["The same, with its witnesses"] = recording.with_witness
    changed, unchanged, patched = [], [], []
    for release, rows in corpus.by_package().items():
        rows = [row for row in rows if row["kind"] != "probe"]
        results = replay(release, rows[0]["later_version"], rows, verifiers, given.verbose)
        for row, kept in zip(rows, results, strict=True):
            if row["truth"] != row["later_truth"]:
                changed.append(kept)
            elif row["truth"] != "UNVERIFIABLE":
                unchanged.append(kept)
        if release[1] in PATCH_RELEASES:
            patched += replay(release, PATCH_RELEASES[release[1]], rows, verifiers, given.verbose)
    groups = {
        "Changed verdicts missed": changed,
        "Unchanged verdicts kept": unchanged,
        "Kept after a patch release": patched,
    }
    table = [
        [method, *(f"{sum(kept[method] for kept in group)} of {len(group)}" for group in groups.values())]
        for method in changed[0]
    ]
    print(tabulate(table, ["Method", *groups], "github"))
    return any(kept[method] for kept in changed for method in verifiers)


if __name__ == "__main__":
    sys.exit(main())
