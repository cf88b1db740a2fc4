"""How long the references of a repository take, beside docrot and lychee.

python benchmarks/references_speed.py [--commits N ...] [--repeats N] [CLONE ...]

It builds a repository of 400 documents for each number of commits, and one for each input that is hard to check in
linear time. Each CLONE is timed as well. docrot and lychee are timed too if they are on PATH, but not on those inputs.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import corpus
from tabulate import tabulate

OURS = "investigate check"
DOCUMENTS, MODULES, FUNCTIONS, SECTIONS = 400, 200, 20, 8
#: In the last commits of every history, this many functions lose their name and their flag.
RENAMES = 10
PROSE = "It reads each record in turn, keeps those that match, and writes a summary of what it has found so far."


def function(module, number, version, name="handle"):
    return (
        f"def {name}_{module}_{number}(parser, records):\n"
        f'    parser.add_argument("--{name}-{module}-{number}")\n'
        f"    kept = [record for record in records if record.size > {version}]\n"
        "    return sorted(kept)\n\n\n"
    )


def section(page, number, version):
    """It names what the code has, and one name of another project, which only history can tell from a removed one."""
    module, other = page % MODULES, (page + number + 1) % DOCUMENTS
    return (
        f"## Step {number}\n\n{PROSE} Call `handle_{module}_{number}` from `widget/part_{module}.py`, or pass\n"
        f"`--handle-{module}-{number}`. See [the next step](page-{other}.md#step-{number}). {PROSE}\n\n"
        f"It works with `other_library_{version}` too. {PROSE}\n\n"
        f"```python\nfrom widget.part_{module} import handle_{module}_{number}\n\nprint(len(records))\n```\n\n"
    )


def history(commits):
    """The files that each commit writes. One commit in ten edits a document."""
    choose = random.Random(0).randrange
    code = [[function(module, number, 0) for number in range(FUNCTIONS)] for module in range(MODULES)]
    pages = [[section(page, number, 0) for number in range(SECTIONS)] for page in range(DOCUMENTS)]
    yield {
        "pyproject.toml": '[project]\nname = "widget"\nversion = "1"\n',
        "widget/__init__.py": "",
        **{f"widget/part_{module}.py": "".join(parts) for module, parts in enumerate(code)},
        **{f"docs/page-{page}.md": "".join(parts) for page, parts in enumerate(pages)},
    }
    for version in range(1, commits):
        module, number, name = choose(RENAMES, MODULES), choose(FUNCTIONS), "handle"
        if version >= commits - RENAMES:
            module, number, name = commits - 1 - version, 0, "process"
        code[module][number] = function(module, number, version, name)
        files = {f"widget/part_{module}.py": "".join(code[module])}
        if version % 10 == 0:
            page, number = choose(DOCUMENTS), choose(SECTIONS)
            pages[page][number] = section(page, number, version)
            files[f"docs/page-{page}.md"] = "".join(pages[page])
        yield files


def hard_inputs():
    """The files that each commit writes, or with None deletes."""
    count = range(1_000)
    headings = [
        "".join(f"## {word} {number}\n\nIt takes {number} records.\n\n" for number in count) for word in ("Old", "New")
    ]
    pages = {f"page-{number}.md": f"# Page {number}\n" for number in range(2_000)}
    records = json.dumps([{"path": f"src/part_{number}/module_{number}.py"} for number in range(5_500)])
    return {
        "1,000 broken anchors": [
            {"README.md": "".join(f"- [a](a.md#old-{number})\n" for number in count), "a.md": headings[0]},
            {"a.md": headings[1]},
        ],
        "2,000 links to a moved folder": [
            {"README.md": "".join(f"- [a](old/{name})\n" for name in pages)}
            | {f"old/{n}": t for n, t in pages.items()},
            {f"old/{name}": None for name in pages} | {f"vendor/{name}": text for name, text in pages.items()},
        ],
        "a line of JSON of 228 KB": [
            {"README.md": f"```json\n{records}\n```\n", "AGENTS.md": f"```\n{records}\n```\n"}
        ],
        "a heading with 50,000 spaces": [{"README.md": f"# a{' ' * 50_000}b\n\n[a](#b)\n"}],
        "20,000 unclosed comments": [{"a.mdx": "{/*\n" * 20_000, "b.mdx": "a {/* " * 20_000}],
    }


def build(name, commits):
    folder = corpus.DOWNLOADS / "references" / name
    if (folder / ".git/index").exists():
        return folder
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE, text=True) as git:
        for version, files in enumerate(commits):
            git.stdin.write(f"commit refs/heads/main\ncommitter A <a@example.org> {10**9 + version} +0000\n")
            git.stdin.write("data 6\nChange\n")
            for path, text in files.items():
                git.stdin.write(f"D {path}\n" if text is None else f"M 644 inline {path}\ndata {len(text)}\n{text}\n")
    subprocess.run(["git", "repack", "-adfq"], cwd=folder, check=True)  # As a clone would be packed.
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder, check=True)
    return folder


def measure(command, folder):
    """Seconds on the clock and of CPU, and the megabytes of the largest process."""
    environ = corpus.keyless() | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": ""}  # As a user has it.
    started = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=folder, env=environ, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read().decode(errors="replace")
    # Each exits 1 or 2 when it finds something.
    if os.waitstatus_to_exitcode(status) not in (0, 1, 2) or "Traceback (most" in output:
        sys.exit(output[-3000:])
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def compare(folder, repeats, *, alone=False):
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        commands = {
            OURS: [sys.executable, "-m", "pytest_investigate", "check", f"--report={report}"],
            "docrot check": ["docrot", "check"],
            "lychee --offline": ["lychee", "--offline", "--include-fragments", "--no-progress", "."],
        }
        commands = {name: command for name, command in commands.items() if shutil.which(command[0])}
        commands = dict(list(commands.items())[:1]) if alone else commands
        # The tools take turns, so that a busy moment hits them all.
        turns = [[measure(command, folder) for command in commands.values()] for _ in range(repeats)]
        found = len(json.loads(report.read_text("utf-8"))["references"])
    commits = subprocess.check_output(["git", "rev-list", "--count", "HEAD"], cwd=folder)
    for name, samples in zip(commands, zip(*turns, strict=True), strict=True):
        medians = map(statistics.median, zip(*samples, strict=True))
        ratio = statistics.median(turn[0][0] / own[0] for turn, own in zip(turns, samples, strict=True))
        yield folder.name, int(commits), name, *medians, *((found, None) if name == OURS else (None, ratio))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="*", type=Path)
    parser.add_argument("--commits", nargs="*", type=int, default=[3_000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    folders = [*(build(f"400 documents, {count}", history(count)) for count in options.commits), *options.clones]
    table = [row for folder in folders for row in compare(folder, options.repeats)]
    for name, commits in hard_inputs().items():
        table += compare(build(name, commits), options.repeats, alone=True)
    headers = ["Tree", "Commits", "Tool", "Seconds", "CPU seconds", "MB", "Findings", "Ours to it, paired"]
    print(tabulate(table, headers, tablefmt="github", floatfmt=".2f"))
