"""Cite random lines of real trees, edit them, and count what is noticed: python benchmarks/edits.py FOLDER ..."""

import argparse
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

from tabulate import tabulate

from pytest_investigate.core.claim import Claim, Level
from pytest_investigate.documents.citations import Place
from pytest_investigate.footprint import fingerprints
from pytest_investigate.footprint.tracking import Tracker
from pytest_investigate.tree.places import Excerpt
from pytest_investigate.tree.tree import Tree

CLAIM = Claim("1", "It is so.", Level.SOURCE_VERIFIED, "")
#: Lines that may hold a comment are passed over, going by their text and not by the grammar under test.
COMMENT = re.compile(r"#|//|/\*|^\s*\*|--|\"\"\"")
SIGNIFICANT = re.compile(r"[\w!?<>=+*&|@.-]")
COLUMNS = ["Lines", "One character changed: stale", "Lines added above: kept", "Both: same line cited"]


def trial(tree, source, number, chance):
    excerpt = Excerpt(source, (number, number))
    footprint = list(fingerprints.of_excerpt(tree, CLAIM, excerpt))
    line = source.lines[number - 1]
    column = chance.choice([each.start() for each in SIGNIFICANT.finditer(line)])
    edited = [*source.lines]
    edited[number - 1] = line[:column] + ("y" if line[column] in "xX" else "x") + line[column + 1 :]

    def tracker(lines):
        changed = tree.with_text(source.path, "\n".join(lines) + "\n")
        return Tracker(changed)

    def lowered(lines):
        start = int(lines[0].startswith(("#!", "<?php")))
        return [*lines[:start], "", "", *lines[start:]]

    noticed = bool(tracker(edited).changes(footprint))
    kept = not tracker(lowered(source.lines)).changes(footprint)
    place = Place(source.path, excerpt.lines)
    found = tracker(lowered(edited)).follow(fingerprints.anchor(str(place), excerpt), place, footprint)
    followed = found is not None and found.lines == (number + 2, number + 2)
    return [True, noticed, kept, followed], found, edited[number - 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--lines", type=int, default=200, help="for each language")
    parser.add_argument("--verbose", action="store_true", help="print each miss")
    options = parser.parse_args()
    files = defaultdict(list)
    for folder in options.folders:
        tree = Tree(folder)
        for path in tree.files:
            source = tree.source(path)
            if 5 < len(source.lines) < 1500 and (source.language or source.data):
                files[source.language.family if source.language else "data"].append((tree, source))
    rows = []
    for family, sources in sorted(files.items()):
        chance, counts = random.Random(1), Counter()
        while len(sources) >= 10 and counts[0] < options.lines:
            tree, source = chance.choice(sources)
            number = chance.randint(2, len(source.lines))
            if SIGNIFICANT.search(line := source.lines[number - 1]) and not COMMENT.search(line):
                results, found, edited = trial(tree, source, number, chance)
                counts.update(index for index, result in enumerate(results) if result)
                if options.verbose and not all(results):
                    print(results[1:], f"{tree.root.name}/{source.path}:{number}", found and found.lines, edited)
        if counts:
            rows.append([family, *(counts[index] for index in range(len(COLUMNS)))])
    print(tabulate(rows, ["Language", *COLUMNS], "github"))


if __name__ == "__main__":
    main()
