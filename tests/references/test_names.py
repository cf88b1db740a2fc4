import pytest

from pytest_investigate.references import history
from support.history import Clone

FLAG = {"cli.py": 'parser.add_argument("--dry-run")\n'}
README = "Pass `--dry-run` to see what would happen.\n"
CASES = [
    ("flag", "`tool --dry-run`", "cli.py", 'parser.add_argument(\n    "{}",\n)\n', "--dry-run", "--preview"),
    ("env", "`TOOL_HOME`", "cli.py", 'os.environ.get("{}")\n', "TOOL_HOME", "TOOL_FOLDER"),
    ("symbol", "`client.send_all()`", "cli.py", "def {}():\n    pass\n", "send_all", "send_each"),
    ("script", "`npm run lint:js`", "package.json", '{{"scripts": {{\n"{}": "x"\n}}}}', "lint:js", "check"),
    ("script", "\n```sh\n$ make docs\n```\n", "Makefile", "{}: a\n\techo\n", "docs", "manual"),
    ("script", "`just bump`", "justfile", "{} part:\n  echo\n", "bump", "release"),
    ("script", "`tox -e style`", "tox.ini", "[testenv:{}]\n", "style", "lint"),
    ("import", '\n```js\nimport { make } from "widget"\n```\n', "a.js", "export function {}() {{}}\n", "make", "build"),
]


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(("kind", "mention", "file", "source", "old", "new"), CASES)
def test_a_renamed_name(clone, kind, mention, file, source, old, new, is_committed):
    clone.commit({"package.json": '{"name": "widget"}', file: source.format(old), "README.md": f"Use {mention}"})
    assert clone.broken() == []
    change = clone.commit if is_committed else clone.write
    commit = change({file: source.format(new)})
    [broken] = clone.check()
    assert broken.kind == kind
    assert broken.text == old
    assert broken.suggestion == new
    assert broken.removed_in == commit


def test_a_moved_path(clone):
    clone.commit({"AGENTS.md": "See `src/old.py` and src/never.py.", "src/old.py": "a = 1\n"})
    commit = clone.commit({"src/old.py": None, "lib/new.py": "a = 1\n"})
    [broken] = clone.check()
    assert broken.suggestion == "lib/new.py"
    assert broken.proven
    assert broken.removed_in == commit


def test_rewrapping_and_moving_do_not_date_a_reference_again(clone):
    clone.commit({**FLAG, "README.md": README})
    clone.commit({"cli.py": ""})
    clone.commit({"README.md": None, "docs/use.md": README})
    clone.commit({"docs/use.md": "\ufeff# Use\r\n\r\n" + README.replace(" ", "\r\n")})
    assert clone.broken() == ["--dry-run"]


def test_the_commit_on_a_merged_branch_is_named(clone):
    clone.commit({**FLAG, "README.md": README})
    clone.git("switch", "-qc", "work")
    commit = clone.commit({"cli.py": ""})
    clone.git("switch", "-q", "main")
    clone.git("merge", "-q", "--no-ff", "work", "-m", "Merge")
    assert clone.check()[0].removed_in == commit


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([FLAG, {"cli.py": ""}, {"README.md": README}], id="written after the removal"),
        pytest.param([{"README.md": README}, FLAG, {"cli.py": ""}], id="written before it was ours"),
        pytest.param([{**FLAG, "README.md": README}, {"cli.py": "", "tests/a.py": "'--dry-run'"}], id="still tested"),
        pytest.param([{**FLAG, "README.md": README}, {"cli.py": "class A:\n    dry_run: bool\n"}], id="now derived"),
        pytest.param([{"a.py": 'run(["git", "--dry-run"])', "README.md": README}, {"a.py": ""}], id="git's flag"),
        pytest.param([{**FLAG, "README.md": f"# Changelog\n\n{README}"}, {"cli.py": ""}], id="about the past"),
        pytest.param(
            [{**FLAG, "a.rst": ".. versionadded:: 1\n\n   The ``--dry-run`` flag.\n"}, {"cli.py": ""}],
            id="version note",
        ),
        pytest.param(
            [{"a/b.js": "", "README.md": "[a/b.js](https://example.org/1/a/b.js)"}, {"a/b.js": None}], id="permalink"
        ),
    ],
)
def test_no_proof_no_finding(clone, steps):
    for files in steps:
        clone.commit(files)
    assert clone.broken() == []


def test_the_root_may_be_a_subfolder(clone):
    clone.commit({"sub/cli.py": FLAG["cli.py"], "sub/README.md": README + "[a](../top.md) [b](../no.md)", "top.md": ""})
    clone.commit({"sub/cli.py": ""})
    found = clone.check(root="sub")
    assert [each.text for each in found] == ["--dry-run", "../no.md"]
    assert {each.file for each in found} == {"README.md"}


def test_an_earlier_commit_is_checked_as_it_was(clone):
    before = clone.commit({**FLAG, "README.md": README})
    after = clone.commit({"cli.py": ""})
    clone.commit({"README.md": "", "new.md": "[a](no.md)"})
    assert clone.broken(commit=before) == []
    assert clone.broken(commit=after) == ["--dry-run"]
    assert clone.checker.problems == {}


def test_a_shallow_clone_says_how_to_get_the_rest(clone, tmp_path):
    clone.commit({**FLAG, "README.md": README + "[a](no.md)"})
    clone.commit({"cli.py": ""})
    clone.git("clone", "-q", "--depth=1", clone.folder.as_uri(), str(tmp_path / "shallow"))
    shallow = Clone(tmp_path / "shallow", has_git=False)
    assert shallow.broken() == ["no.md"]
    assert "git fetch --unshallow" in shallow.checker.notices[0]


def test_without_git_links_are_still_checked(tmp_path):
    folder = Clone(tmp_path, has_git=False)
    folder.write({"README.md": "[a](no.md)"})
    assert folder.broken() == ["no.md"]
    assert folder.checker.notices == []
    folder.write({"README.md": README})
    folder.check()
    assert "there is no git repository" in folder.checker.notices[0]


def test_history_ends_at_the_horizon(clone, monkeypatch):
    monkeypatch.setattr(history, "HORIZON", 2)
    for files in ({**FLAG, "README.md": README}, {}, {}, {"cli.py": ""}):
        clone.commit(files)
    assert clone.broken() == ["--dry-run"]
    assert "commits ago" in clone.checker.notices[0]


def test_a_document_that_cannot_be_read_is_a_problem(clone):
    clone.write({"a.md": "a\0"})
    assert clone.check("a.md", "absent.md") == []
    assert list(clone.checker.problems) == ["a.md", "absent.md"]
