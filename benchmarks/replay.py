"""Which verdicts survive a real upgrade: python benchmarks/replay.py [-v]

A hook stands in for a careful verifier: it reads each claim's labelled evidence and returns its label.
The package is then replaced by a later release, and an offline run says which verdicts it still trusts.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

import corpus
from tabulate import tabulate

#: The next patch release after each labelled one. These pairs have no labels.
PATCH_RELEASES = {"click": "8.1.4", "express": "4.18.3"}
HOOK = """\
import json

from pytest_investigate import Finding

ROWS = json.loads({rows!r})


def pytest_investigate_verify(claim, workspace):
    truth, spans = ROWS[int(claim.id) - 1]
    for path, start, end in spans:
        workspace.read(path, start, end)
    return Finding(truth, "As labelled.", provider="benchmark", model="labels")
"""


def spans(text):
    return [(path, int(a), int(b or a)) for path, a, b in re.findall(r"([\w./-]+):(\d+)(?:-(\d+))?", text)]


def text_of(release, path):
    return (release / path).read_text("utf-8") if (release / path).exists() else ""


def replay(work, release, later_version, rows):
    """For each row, whether each method keeps its verdict."""
    folder = Path(work, f"{release[1]}-{later_version}")
    old, new = corpus.fetch(*release), corpus.fetch(*release[:2], later_version)
    corpus.make_project(folder, release, rows)
    labels = json.dumps([(row["truth"], spans(" ".join(row["evidence"]))) for row in rows])
    (folder / "conftest.py").write_text(HOOK.format(rows=labels))
    first = corpus.run(folder, "--investigate-update")["claims"]
    assert all(claim["origin"] == "verified" for claim in first), first
    for path in old.iterdir():
        shutil.rmtree(folder / path.name) if path.is_dir() else (folder / path.name).unlink()
    shutil.copytree(new, folder, dirs_exist_ok=True)
    for row, claim in zip(rows, corpus.run(folder, "--investigate-offline")["claims"], strict=True):
        cited = spans(row["citation"])
        passages = [("\n".join(text_of(old, path).split("\n")[a - 1 : b]), path) for path, a, b in cited]
        if "-v" in sys.argv:
            print(row["id"], later_version, row["truth"] == row["later_truth"], claim["origin"], claim["changes"])
        yield {
            "footprint (ours)": claim["origin"] == "reused",
            "hash of the cited file": all(text_of(old, path) == text_of(new, path) for path, _, _ in cited),
            "hash of the cited text": all(passage in text_of(new, path) for passage, path in passages),
        }


def main():
    changed, unchanged, patched = [], [], []
    with tempfile.TemporaryDirectory() as work:
        for release, rows in corpus.by_package().items():
            rows = [row for row in rows if row["kind"] != "probe"]
            for row, kept in zip(rows, replay(work, release, rows[0]["later_version"], rows), strict=True):
                if row["truth"] != row["later_truth"]:
                    changed.append(kept)
                elif row["truth"] != "UNVERIFIABLE":
                    unchanged.append(kept)
            if release[1] in PATCH_RELEASES:
                patched += replay(work, release, PATCH_RELEASES[release[1]], rows)
    groups = {
        "Changed verdicts missed": changed,
        "Unchanged verdicts reused": unchanged,
        "Reused after a patch": patched,
    }
    table = [
        [method, *(f"{sum(kept[method] for kept in group)} of {len(group)}" for group in groups.values())]
        for method in changed[0]
    ]
    print(tabulate(table, ["Method", *groups], "github"))
    return any(kept["footprint (ours)"] for kept in changed)


if __name__ == "__main__":
    sys.exit(main())
