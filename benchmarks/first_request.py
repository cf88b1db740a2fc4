"""What the first request for each labelled claim holds: python benchmarks/first_request.py [--recorded FOLDER] [-v]

A token is taken to be four characters of the whole request. FOLDER has calls.jsonl, with the spans that a model
`quoted` for each claim, by `id`.
"""

import argparse
import json
import re
import statistics
import tempfile
from pathlib import Path

import corpus
from replay import spans

from pytest_investigate.core.text import squeeze
from support.model_server import ModelServer, call


def first_requests(witnesses):
    """Each labelled claim, with the folder of its release and its request."""
    decline = call("submit_verdict", verdict="UNVERIFIABLE", note="Only the request is measured.", quotes=[])
    for release, rows in corpus.by_package().items():
        with tempfile.TemporaryDirectory() as work, ModelServer(lambda request: decline) as server:
            corpus.make_project(folder := Path(work, release[1]), release, rows)
            settings = {"seats": {"local": server.seat("responses")}, "witnesses": witnesses}
            (folder / "investigate.yaml").write_text(json.dumps(settings))
            corpus.run(folder)
        asked = {squeeze(re.findall(r"(?s)<claim>(.*?)</claim>", each.opening)[0]): each for each in server.requests}
        yield from ((row, corpus.fetch(*release), asked[squeeze(row["claim"])]) for row in rows)


def lacking(request, release, quoted):
    """The quoted lines that the request does not show under their number."""
    for path, start, end in spans(" ".join(quoted)):
        lines = (release / path).read_text("utf-8").split("\n")
        for number in range(start, end + 1):
            line = lines[number - 1].strip()
            if line and not re.search(rf"\b{number}[|>:]\s*{re.escape(line[:80])}", request.opening):
                yield f"{path}:{number}: {line}"


def tokens(request):
    return len(json.dumps(request.body, ensure_ascii=False)) / 4


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--recorded", type=Path, metavar="FOLDER")
    parser.add_argument("-v", dest="verbose", action="store_true")
    given = parser.parse_args()
    asked = {witnesses: list(first_requests(witnesses)) for witnesses in ("never", "stale")}
    for witnesses, requests in asked.items():
        sizes = [tokens(request) for _, _, request in requests]
        print(f"witnesses: {witnesses}: median {statistics.median(sizes):,.0f} tokens, largest {max(sizes):,.0f}.")
    if given.recorded:
        quoted = {row["id"]: row["quoted"] for row in corpus.read_lines(given.recorded / "calls.jsonl")}
        complete = 0
        for row, release, request in asked["never"]:
            lines = list(lacking(request, release, quoted[row["id"]]))
            complete += not lines
            if lines and given.verbose:
                print(row["id"], row["claim"], row["citation"], *lines, sep="\n  ")
        print(f"Every quoted line is in the first request for {complete} of {len(quoted)} claims.")


if __name__ == "__main__":
    main()
