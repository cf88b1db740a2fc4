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


@pytest.mark.parametrize(
    ("rest", "broken"), [("%.o: %.c\n", "docs"), ("%:\n\tgo run . $@\n", "?docs"), ("$(NAMES):\n", "?docs")]
)
def test_a_target_that_some_rule_may_still_make_is_in_doubt(clone, rest, broken):
    clone.commit({"README.md": "Run `make docs`.", "Makefile": "docs:\n"})
    clone.commit({"Makefile": rest})
    assert clone.broken() == [broken]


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
        pytest.param([{"a.py": 'run(["git", "--dry-run"])', "README.md": README}, {"a.py": ""}], id="git's flag"),
        pytest.param(
            [{**FLAG, "a.rst": ".. versionadded:: 1\n\n   The ``--dry-run`` flag.\n"}, {"cli.py": ""}],
            id="version note",
        ),
        pytest.param([{**FLAG, "a.rst": ".. versionadded:: 1 ``--dry-run``\n"}, {"cli.py": ""}], id="note on one line"),
        pytest.param([{**FLAG, "a.md": "```diff\n- --dry-run\n```"}, {"cli.py": ""}], id="removed by a diff"),
        pytest.param(
            [{"a/b.js": "", "README.md": "[a/b.js](https://example.org/1/a/b.js)"}, {"a/b.js": None}], id="permalink"
        ),
    ],
)
def test_no_proof_no_finding(clone, steps):
    for files in steps:
        clone.commit(files)
    assert clone.broken() == []


@pytest.mark.parametrize(
    ("text", "change"),
    [
        (README, {"tests/a.py": "'--dry-run'"}),
        (README, {"cli.py": "class A:\n    dry_run: bool\n"}),
        (f"# Changelog\n\n{README}", {}),
        (f"> **User:** {README}", {}),
        ("The `--dry-run` flag is\ndeprecated.", {}),
        ("`--dry-run` and `-n` were removed.", {}),
        ("Use `--plan` instead of `--dry-run`.", {}),
        ("Do not use `--dry-run`.", {}),
        ("Pass `--plan`, not `--dry-run`.", {}),
        ("**Before:**\n\n```sh\ntool --dry-run\n```", {}),
    ],
)
def test_a_name_that_may_be_meant_is_in_doubt(clone, text, change):
    clone.commit({**FLAG, "README.md": text})
    clone.commit({"cli.py": "", **change})
    assert clone.broken() == ["?--dry-run"]


@pytest.mark.parametrize(
    "text",
    [
        "With `--dry-run` no files are removed.",
        "Previously saved runs and legacy systems are no longer a worry: pass `--dry-run`.",
        f"# History\n\n{README}",
        f"# Removing old files\n\n{README}",
        "With no `--dry-run`, it writes.",
        "Why not use `--dry-run`?",
        f"# Roadmap planner\n\n{README}",
        f"> [!NOTE]\n> {README}",
    ],
)
def test_an_everyday_word_excuses_nothing(clone, text):
    clone.commit({**FLAG, "README.md": text})
    clone.commit({"cli.py": ""})
    assert clone.broken() == ["--dry-run"]


@pytest.mark.parametrize(
    ("path", "text", "broken"),
    [
        ("a.md", "`git pull && shop --dry-run`", ["--dry-run"]),
        ("a.md", f"{README}`shop build | rsync --dry-run`, `npm publish --dry-run`", ["--dry-run", "?--dry-run"]),
        ("a.md", "`rsync --dry-run` or `shop --dry-run`", ["--dry-run"]),
        ("query-plan.md", README, ["--dry-run"]),
        ("RELEASE_PLAN.md", README, ["?--dry-run"]),
        ("a.rst", "A chat:\n\n    Hello.\n\n    Pass ``--dry-run``.", ["?--dry-run"]),
        ("a.rst", "- An item.\n\n  Pass ``--dry-run``.", ["--dry-run"]),
    ],
)
def test_plans_quotations_and_other_programs(clone, path, text, broken):
    clone.commit({**FLAG, "bin/shop": "", path: text})
    clone.commit({"cli.py": ""})
    assert clone.broken() == broken


def test_a_transcript_that_names_a_removed_file_does_not_fail(clone):
    clone.commit(
        {"README.md": "> **User:** fix tools/old.py\n>\n> **Agent:** I read `tools/old.py`.", "tools/old.py": "1"}
    )
    clone.commit({"tools/old.py": None})
    assert clone.broken() == ["?tools/old.py", "?tools/old.py"]


@pytest.mark.parametrize(
    ("old", "new", "is_proven"),
    [
        (
            'option(\n    "--dry-run",\n    help="Only show.",\n)',
            'option(\n    "--plan",\n    help="Only show.",\n)',
            True,
        ),
        ('option("--dry-run/--no-dry-run")', 'option("--plan/--no-plan")', True),
        ("yargs.option('dry-run', {})", "yargs.option('plan', {})", True),
        ("is_trial = '--dry-run' in sys.argv", "is_trial = '--plan' in sys.argv", True),
        ("options.on('--dry-run')", "options.on('--plan')", True),
        ('flags.BoolVar(&dryRun, "dry-run", false)', 'flags.BoolVar(&plan, "plan", false)', True),
        (
            'option(\n    "--dry-run",\n    help="Only show.",\n)',
            'option(\n    "--plan",\n    help="A file.",\n)',
            False,
        ),
    ],
)
def test_a_flag_is_fixed_if_only_its_name_changed(clone, old, new, is_proven):
    clone.commit({"cli.py": f"{old}\n", "README.md": README})
    clone.commit({"cli.py": f"{new}\n"})
    [broken] = clone.check()
    assert broken.suggestion == "--plan"
    assert broken.proven == is_proven


@pytest.mark.parametrize(
    ("mention", "file", "before", "after"),
    [
        ("`.full_path`", "url.py", "def full_path(self): ...", ""),
        ("```py\nurl.full_path()\n```", "url.py", "def full_path(self): ...", ""),
        ("```go\ncli.Config{Layout: 1}\n```", "a.go", "type Config struct {\n\tLayout int\n}", "type Config struct {}"),
    ],
)
def test_a_member_that_is_gone(clone, mention, file, before, after):
    local = {"send.py": "def send(url):\n    host, full_path = url"} if mention.startswith("`.") else {}
    clone.commit({"README.md": mention, file: before, **local})
    clone.commit({file: after})
    assert [each.kind for each in clone.check()] == ["symbol"]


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
    assert clone.checked.problems == {}


def test_a_shallow_clone_says_how_to_get_the_rest(clone, tmp_path):
    clone.commit({**FLAG, "README.md": README + "[a](no.md)"})
    clone.commit({"cli.py": ""})
    clone.git("clone", "-q", "--depth=1", clone.folder.as_uri(), str(tmp_path / "shallow"))
    shallow = Clone(tmp_path / "shallow", has_git=False)
    assert shallow.broken() == ["no.md"]
    assert "git fetch --unshallow" in shallow.checked.notices[0]


def test_without_git_links_are_still_checked(tmp_path):
    folder = Clone(tmp_path, has_git=False)
    folder.write({"README.md": "[a](no.md)"})
    assert folder.broken() == ["no.md"]
    assert folder.checked.notices == ()
    folder.write({"README.md": README})
    folder.check()
    assert "there is no git repository" in folder.checked.notices[0]


def test_history_ends_at_the_horizon(clone, monkeypatch):
    monkeypatch.setattr(history, "HORIZON", 2)
    for files in ({**FLAG, "README.md": README}, {}, {}, {"cli.py": ""}):
        clone.commit(files)
    assert clone.broken() == ["--dry-run"]
    assert "commits ago" in clone.checked.notices[0]


def test_a_document_that_cannot_be_read_is_a_problem(clone):
    clone.write({"a.md": "a\0"})
    assert clone.check("a.md", "absent.md") == []
    assert list(clone.checked.problems) == ["a.md", "absent.md"]
