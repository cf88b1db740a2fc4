"""Score a seat on the labelled claims: python benchmarks/accuracy.py SEAT

This sends public source code to the seat, and a hosted one charges for it.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import corpus


def score(pairs, usages):
    """``pairs`` are (label, verdict). A fault is a wrong answer."""
    labels = Counter(label for label, _ in pairs)
    right = Counter(label for label, verdict in pairs if label == verdict)
    not_true = [verdict for label, verdict in pairs if label != "CONFIRMED"]
    costs = [usage["cost"] for usage in usages]
    tokens = sum(usage["input_tokens"] + usage["output_tokens"] for usage in usages)
    return {
        "Claims": len(pairs),
        "Balanced accuracy": f"{statistics.mean(right[label] / count for label, count in labels.items()):.2f}",
        "Right, by label": ", ".join(f"{label} {right[label]} of {count}" for label, count in sorted(labels.items())),
        "False confirmations": f"{not_true.count('CONFIRMED')} of {len(not_true)}",
        "Faults": sum(verdict == "NOT CHECKED" for _, verdict in pairs),
        "Tokens a claim": f"{tokens / len(pairs):,.0f}",
        "Cost a claim": "unknown" if None in costs else f"${sum(costs) / len(pairs):.4f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seat")
    parser.add_argument("--tier", default="std")
    parser.add_argument("--settings", type=Path, help="an investigate.yaml that declares the seat")
    parser.add_argument("--limit", type=int, help="only the first claims of each package")
    options = parser.parse_args()
    arguments = f"--investigate-verifier={options.seat}", f"--investigate-tier={options.tier}"
    pairs, usages, models = [], [], set()
    with tempfile.TemporaryDirectory() as work:
        for release, rows in corpus.by_package().items():
            rows = rows[: options.limit]
            corpus.make_project(folder := Path(work, release[1]), release, rows)
            if options.settings:
                shutil.copy(options.settings, folder / "investigate.yaml")
            report = corpus.run(folder, *arguments, environ={**os.environ, **corpus.keyless()})
            pairs += [(row["truth"], claim["verdict"]) for row, claim in zip(rows, report["claims"], strict=True)]
            models |= {claim["model"] for claim in report["claims"] if claim["model"]}
            usages.append(report["usage"])
            print(*report["warnings"], sep="\n", end="\n" if report["warnings"] else "")
    for name, value in {"Answered by": ", ".join(sorted(models)) or "none", **score(pairs, usages)}.items():
        print(f"{name}: {value}")


if __name__ == "__main__":
    main()
