import os
import subprocess

import pytest

from pytest_investigate.commands.fix import Fixer

LINK = b"See [the guide](docs/old.md).\n"
FIXED = b"See [the guide](docs/new.md).\n"
APPLIERS = [["git", "apply", "--whitespace=nowarn"], ["patch", "-p1", "--fuzz=0"]]


@pytest.fixture
def renamed(site):
    """Commits some files, and then a rename."""

    def make(files, old="docs/old.md", new="docs/new.md"):
        site.write({old: "# Guide\n\nHow to use the shop.\n", **files})
        site.commit()
        (site.path / new).parent.mkdir(parents=True, exist_ok=True)
        site.git("mv", old, new)
        site.commit()

    return make


def test_the_diff_is_all_that_is_printed_and_nothing_is_written(site, renamed, fix):
    renamed({"README.md": LINK})
    before = site.files()
    fixed = fix()
    assert fixed.code == 0
    assert fixed.diff == b"--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-" + LINK + b"+" + FIXED
    assert "FIXED README.md:1: broken link: docs/old.md" in fixed.err
    assert "Add --write" in fixed.err
    assert site.files() == before


def test_once_it_is_written_the_check_passes_and_nothing_is_left(site, renamed, fix):
    renamed({"README.md": LINK})
    assert FIXED in fix("--write").diff
    assert site.check().code == 0
    again = fix()
    assert again.diff == b""
    assert "Found nothing to fix." in again.err


CONTENTS = {
    "CRLF": b"# A\r\n\r\nSee [it](docs/old.md).\r\nMore.\r\n",
    "CR": b"# A\r\rSee [it](docs/old.md).\rMore.\r",
    "mixed endings": b"# A\r\n\nSee [it](docs/old.md).\r\nMore.\n",
    "BOM": b"\xef\xbb\xbfSee [it](docs/old.md).\n",
    "no final newline": b"# A\n\nSee [it](docs/old.md).",
    "no final newline below": b"See [it](docs/old.md).\r\nMore.",
    "Latin-1": b"Caf\xe9 \xff [it](docs/old.md) \xe9.\n",
    "other breaks": "A\x0cb\u2028c\x85\n\n\U0001f600 [it](docs/old.md).\n".encode(),
}


@pytest.mark.parametrize("content", CONTENTS.values(), ids=CONTENTS)
@pytest.mark.parametrize("applier", [*APPLIERS, None])
def test_no_other_byte_changes(site, renamed, fix, content, applier):
    renamed({"README.md": content})
    if applier:
        subprocess.run(applier, input=fix().diff, check=True, timeout=60)
    else:
        fix("--write")
    assert site.files()["README.md"] == content.replace(b"old", b"new")


@pytest.mark.parametrize("name", ["a b.md", 'a"b\\c.md', "a\tb\nc.md", "é.md", "-a.md", os.fsdecode(b"\xe9.md")])
@pytest.mark.parametrize("applier", APPLIERS)
def test_odd_file_names(site, renamed, fix, name, applier):
    renamed({name: LINK})
    subprocess.run(applier, input=fix().diff, check=True, timeout=60)
    assert site.files()[name] == FIXED


@pytest.mark.parametrize(
    "text",
    [
        "[a](docs/@.md) and [b](docs/@.md#guide) and [c](./docs/@.md)",
        "[docs/@.md](docs/@.md) and [`docs/@.md`](docs/@.md)",
        "`docs/@.md` is [here](docs/@.md)",
        "[a](docs/@.md), not [b](docs/old.md.bak), [c](my-docs/old.md) or https://example.org/docs/old.md",
        "[docs/old.md](https://example.org) and [a](docs/@.md)",
        "See [docs/old.md].\n\n[docs/old.md]: docs/@.md",
        '<a href="docs/@.md">a</a>',
        "| [a](docs/@.md) | [b](docs/@.md) |\n|---|---|",
    ],
)
def test_each_mention_changes_and_nothing_that_looks_like_one(site, renamed, fix, text):
    renamed({"README.md": text.replace("@", "old"), "docs/old.md.bak": "", "my-docs/old.md": ""})
    fix("--write")
    assert site.read("README.md") == text.replace("@", "new")


def test_a_word_that_is_spelled_like_the_link_stays(site, renamed, fix):
    renamed({"README.md": "The LICENSE is short: [LICENSE](LICENSE).\n"}, "LICENSE", "LICENSE.txt")
    fix("--write")
    assert site.read("README.md") == "The LICENSE is short: [LICENSE](LICENSE.txt).\n"


def test_restructured_text(site, renamed, fix):
    text = "Title\n=====\n\nThe old way is in :doc:`@`.\n\n.. toctree::\n\n   @\n"
    renamed({"docs/index.rst": text.replace("@", "old"), "docs/conf.py": ""}, "docs/old.rst", "docs/new.rst")
    fix("--write")
    assert site.read("docs/index.rst") == text.replace("@", "new")


def test_an_example_goes_on_using_the_module_that_it_imports(site, renamed, fix):
    text = "```python\nimport till.@\nimport till.older\n\ntill.@.run(till.older.x)\n```\n"
    files = {"README.md": text.replace("@", "old"), "till/__init__.py": "", "till/older.py": "x = 1\n"}
    renamed({**files, "till/old.py": "def run(x):\n    return x\n"}, "till/old.py", "till/new.py")
    fix("--write")
    assert site.read("README.md") == text.replace("@", "new")


def test_an_agents_import(site, renamed, fix):
    renamed({"CLAUDE.md": "Follow @docs/old.md.\n"})
    fix("--write")
    assert site.read("CLAUDE.md") == "Follow @docs/new.md.\n"


def test_a_renamed_flag_and_a_renamed_heading(site, fix):
    text = "# {}\n\nPass `--{}`, or `--dry-run-all`, as [this](#{}) says, and then read what it would do.\n"
    guide = "## {}\n\nIt changes nothing.\n\n"
    site.write(
        {"README.md": text.format("A", "dry-run", "trial") + guide.format("Trial"), "cli.py": 'option("--dry-run")\n'}
    )
    site.commit()
    site.edit("README.md", "## Trial", "## Größe")
    site.edit("cli.py", "dry-run", "plan")
    fix("--write")
    assert site.read("README.md") == text.format("A", "plan", "größe") + guide.format("Größe")


def test_a_second_run_mends_the_links_to_a_heading_that_the_first_changed(site, fix):
    text = "## `--@`\n\nIt changes nothing.\n\n## More\n\nSee [it](#--@).\n"
    site.write({"README.md": text.replace("@", "dry-run"), "cli.py": 'option("--dry-run")\n'})
    site.commit()
    site.edit("cli.py", "dry-run", "plan")
    assert "Run this again" in fix("--write").err
    fix("--write")
    assert site.read("README.md") == text.replace("@", "plan")


def test_a_guess_is_named_and_not_applied(site, fix):
    site.write({"README.md": "# Install\n\n[a](#instal) [b](gone.md)\n"})
    site.commit()
    fixed = fix("--write")
    assert fixed.code == 0
    assert fixed.diff == b""
    assert "Perhaps: #install\n  Git does not prove that." in fixed.err
    assert "NOT FIXED README.md:3: broken link: gone.md" in fixed.err
    assert "The code may be what is wrong" in fixed.err


@pytest.mark.parametrize("flag", ["--review", "--since=HEAD"])
def test_what_the_branch_did_not_break_stays(site, renamed, fix, flag):
    renamed({"README.md": LINK + b"[a](a.txt)\n", "a.txt": "Terms\n"})
    site.git("mv", "a.txt", "b.txt")
    fix(flag, "--offline", "--write")
    assert site.files()["README.md"] == LINK + b"[a](b.txt)\n"


def test_what_is_waived_stays(site, renamed, fix):
    renamed({"README.md": LINK})
    site.settings(waive={"README.md::references": "meant"})
    assert fix().diff == b""


def test_the_mode_and_a_symlink_are_kept(site, renamed, fix):
    (site.path / "CLAUDE.md").symlink_to("AGENTS.md")
    renamed({"AGENTS.md": LINK})
    (site.path / "AGENTS.md").chmod(0o750)
    assert fix("CLAUDE.md", "--write").diff.startswith(b"--- a/AGENTS.md\n")
    assert (site.path / "CLAUDE.md").is_symlink()
    assert site.files()["AGENTS.md"] == FIXED
    assert (site.path / "AGENTS.md").stat().st_mode & 0o777 == 0o750


def test_a_link_out_of_the_project_is_not_written_through(site, renamed, fix, monkeypatch):
    site.write({"inner/investigate.yaml": ""})
    (site.path / "inner/README.md").symlink_to("../README.md")
    renamed({"README.md": LINK})
    monkeypatch.chdir("inner")
    assert "outside the project" in fix("--write").err
    assert site.files()["README.md"] == LINK


def test_a_file_that_changed_meanwhile_is_left_alone(site, renamed, fix, monkeypatch):
    renamed({"README.md": LINK, "OTHER.md": LINK})
    write = Fixer.write

    def late(fixer):
        site.write({"README.md": b"Mine. " + LINK})
        write(fixer)

    monkeypatch.setattr(Fixer, "write", late)
    fixed = fix("--write")
    assert site.files()["README.md"] == b"Mine. " + LINK
    assert site.files()["OTHER.md"] == FIXED
    assert b"README.md" not in fixed.diff
    assert "changed meanwhile" in fixed.err


def test_in_a_subfolder_the_paths_begin_at_the_root(site, renamed, fix, monkeypatch):
    renamed({"README.md": LINK})
    monkeypatch.chdir("docs")
    fixed = fix()
    assert fixed.diff.startswith(b"--- a/README.md\n")
    assert str(site.path) in fixed.err


def test_bad_usage(site, fix):
    assert fix("nowhere.md").code == 2
    assert fix("shop.py").code == 2
