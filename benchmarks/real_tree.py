"""Speed on real source trees: python benchmarks/real_tree.py [--repeats N] [--keep FOLDER] [PART ...]

The claims cite random functions of Django's wheel and of webpack. A hook confirms each, so the time is ours.
"""

import argparse
import ast
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

import corpus
from speed import CONFIRMING_HOOK, cold, measure, medians, write
from tabulate import tabulate

from support.site import HEADER, row

DJANGO, WEBPACK = ("pypi", "django", "5.2"), ("npm", "webpack", "5.99.9")
SEARCHING_HOOK = CONFIRMING_HOOK.replace(
    "():\n", '(claim, workspace):\n    workspace.search(claim.text.split()[0] + r"\\(")\n'
)
PARSE_ALL = """\
import ast, contextlib, pathlib
for path in pathlib.Path().rglob("*.py"):
    with contextlib.suppress(SyntaxError):
        ast.parse(path.read_bytes())
"""


def python_functions(folder):
    for path in sorted((folder / "django").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef):
                yield node.name, f"{path.relative_to(folder).as_posix()}:{node.lineno}-{node.end_lineno}"


def javascript_methods(folder):
    for path in sorted((folder / "lib").rglob("*.js")):
        text = path.read_text("utf-8")
        for found in re.finditer(r"(?ms)^\t(?!if|for|while|switch)(\w+)\([^\n]*\{\n.*?^\t\}", text):
            first = text.count("\n", 0, found.start()) + 1
            yield found[1], f"{path.relative_to(folder).as_posix()}:{first}-{first + found[0].count(chr(10))}"


def project(work, release, cited, hook=CONFIRMING_HOOK):
    folder = work / release[1]
    if not folder.exists():
        shutil.copytree(corpus.fetch(*release), folder)
    (folder / "evidence.lock.json").unlink(missing_ok=True)
    rows = (row(number, f"{name} does its job.", place) for number, (name, place) in enumerate(cited, 1))
    return write(folder, {"evidence.md": HEADER + "".join(rows), "conftest.py": hook})


def sample(release, functions, count):
    return random.Random(0).sample(list(functions(corpus.fetch(*release))), count)


def judged(folder):
    return cold(folder, "evidence.md", "--investigate-strict")


def new_claims(work, repeats):
    folder = project(work, DJANGO, sample(DJANGO, python_functions, 100))
    parsing, judging = medians(
        repeats, lambda: measure([sys.executable, "-c", PARSE_ALL], folder), lambda: judged(folder)
    )
    yield "Django, one `ast.parse` of every file", *parsing
    yield "Django, 100 new claims", *judging


def many_claims(work, repeats):
    yield "Django, 3,000 new claims", *judged(project(work, DJANGO, sample(DJANGO, python_functions, 3000)))


def unchanged(work, repeats):
    folder = project(work, DJANGO, sample(DJANGO, python_functions, 300), SEARCHING_HOOK)
    cold(folder, "evidence.md", "--investigate-update")
    [measured] = medians(repeats, lambda: cold(folder, "evidence.md", "--investigate-offline", "--investigate-strict"))
    yield "Django, 300 unchanged claims with a search each", *measured


def javascript(work, repeats):
    folder = project(work, WEBPACK, sample(WEBPACK, javascript_methods, 10))
    yield "webpack, 10 new claims", *medians(repeats, lambda: judged(folder))[0]


def large_citations(work, repeats):
    for release, path in ((DJANGO, "django/db/models/query.py"), (WEBPACK, "schemas/WebpackOptions.check.js:6")):
        folder = project(work, release, [("It", path)])
        [measured] = medians(repeats, lambda f=folder: judged(f))
        cold(folder, "evidence.md", "--investigate-update")
        yield (
            f"One claim on `{path}`, with a lock of {(folder / 'evidence.lock.json').stat().st_size:,} bytes",
            *measured,
        )


def main():
    parts = {part.__name__: part for part in (new_claims, many_claims, unchanged, javascript, large_citations)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"of: {', '.join(parts)}")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build the projects there, to profile them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        rows = [each for name in options.parts for each in parts[name](options.keep or Path(work), options.repeats)]
    print(tabulate(rows, ["Work", "Seconds", "MB"], "github", floatfmt=("", ".2f", ".0f")))


if __name__ == "__main__":
    main()
