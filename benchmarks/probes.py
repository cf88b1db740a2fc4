"""The labelled probe claims on their real packages, with no key: python benchmarks/probes.py"""

import sys
import tempfile
from pathlib import Path

import corpus
from tabulate import tabulate


def main():
    table = []
    with tempfile.TemporaryDirectory() as work:
        for release, rows in corpus.by_package().items():
            rows = [row for row in rows if row["kind"] == "probe"]
            corpus.make_project(folder := Path(work, release[1]), release, rows)
            claims = corpus.run(folder)["claims"]
            table += [(row["id"], row["truth"], claim["verdict"]) for row, claim in zip(rows, claims, strict=True)]
    print(tabulate(table, ["Claim", "Label", "Built-in check"], "github"))
    wrong = [
        name
        for name, truth, verdict in table
        if (truth == "REFUTED") != (verdict == "REFUTED") or (verdict == "CONFIRMED" and truth != verdict)
    ]
    print(f"\n{len(wrong)} of {len(table)} wrongly confirmed, wrongly refuted or let through.")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
