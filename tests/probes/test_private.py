"""What git ignores, and the credentials in git's settings, stay on the machine. Every secret here is made up."""

import subprocess
import sys

import pytest

from pytest_investigate.core.errors import Fault
from pytest_investigate.core.finding import Witness
from pytest_investigate.core.probe import Probe
from pytest_investigate.probes.cited import run_cited
from pytest_investigate.probes.witnesses import WitnessCannotRun, WitnessRunner
from support.probing import prober_for

pytestmark = pytest.mark.sandbox
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs the supervisor")
SECRET = "hunter2"
IGNORED = ["secrets.yaml", "data/deep/rows.csv", "data/dist/a", "local.py", "__pycache__/local.cpython-311.pyc"]
NEEDED = [
    *(".venv/pyvenv.cfg", ".tox/py/pyvenv.cfg", "node_modules/a/index.js", "dist/a.js", "target/debug/a", "build/a"),
    *("_version.py", "fast.cpython-311-x86_64-linux-gnu.so", "shop.egg-info/PKG-INFO", "__pycache__/shop.c.pyc"),
]


def git(folder, *arguments):
    settings = ["-c", "user.name=A", "-c", "user.email=a@example.invalid", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def project(site):
    site.write({".gitignore": "".join(f"/{path.partition('/')[0]}\n" for path in IGNORED + NEEDED)})
    site.commit()
    site.write(dict.fromkeys(IGNORED, f"password = '{SECRET}'\n") | dict.fromkeys(NEEDED, "needed\n"))
    return site


def cited(prober, command, expected):
    return run_cited(prober, Probe(command, expected), expected).reproduced


def test_no_ignored_file_is_read_in_the_root_or_in_a_copy(project, new_prober, tmp_path):
    (project.path / "link").symlink_to("secrets.yaml")
    prober, command = new_prober(), f"cat link {' '.join(IGNORED)} {project.path}/secrets.yaml; grep -Rah hunter ."
    assert SECRET not in prober.run(command)
    with prober.copies.borrow() as copy:
        assert SECRET not in prober.within(copy).run(command)
    (tmp_path / "base").mkdir()
    assert SECRET not in prober.at(tmp_path / "base").run(command)


def test_nor_in_the_copy_that_a_tool_gets_for_its_cache(project, new_prober):
    output = new_prober().run("mkdir node_modules/.vite && echo copied && cat secrets.yaml")
    assert "copied" in output
    assert SECRET not in output


def test_nor_above_a_root_that_is_a_folder_of_the_repository(project, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    project.write({"app/main.py": ""})
    prober = prober_for(project.path / "app")
    output = prober.run("cat ../rates.py ../secrets.yaml")
    prober.close()
    assert "RATE" in output
    assert SECRET not in output


def test_nor_without_a_repository(site, new_prober):
    site.write({".gitignore": "*.key\n", "a.key": SECRET})
    assert SECRET not in new_prober().run("cat a.key")


def test_what_programs_need_is_read(project, new_prober):
    assert cited(new_prober(), f"cat {' '.join(NEEDED)} | grep -c needed", str(len(NEEDED)))


@pytest.mark.parametrize("read", ["data", "data/deep/rows.csv"])
def test_probes_read_opens_what_it_lists_and_no_more(project, new_prober, read):
    prober = new_prober(read=[read])
    assert SECRET in prober.run("cat data/deep/rows.csv")
    assert SECRET not in prober.run("cat secrets.yaml")


@linux
@pytest.mark.parametrize(
    "command",
    [
        "grep -c password secrets.yaml",
        "grep -rs password . | wc -l",
        "sh -c 'cat data/deep/* 2>/dev/null | wc -l'",
        "python -c 'try: import local\nexcept OSError: print(0)'",
    ],
)
def test_a_cited_probe_that_is_denied_a_file_faults_even_if_it_hides_that(project, new_prober, command):
    with pytest.raises(Fault, match=r"was denied .*probes\.read"):
        cited(new_prober(), command, "0")


@linux
def test_a_models_probe_gets_the_rest_and_is_told(project, new_prober):
    command = "grep -rh '^RATE' ."
    output = new_prober().run(command)
    assert output.startswith("RATE = 0.03\n\n[This command was denied data, local.py, secrets.yaml")
    (project.path / "secrets.yaml").unlink()
    assert new_prober().run(command).digest == output.digest


def test_a_search_passes_over_caches_and_gits_own_files(site, new_prober):
    site.commit()
    site.write({".pytest_cache/.gitignore": "*\n", ".pytest_cache/v/a": "eval", "__pycache__/gone.c.pyc": "eval"})
    prober = new_prober()
    assert cited(prober, "grep -rw eval . | wc -l", "0")
    assert cited(prober, "git status --porcelain | grep -c pytest_cache", "0")


def test_a_witness_that_needs_an_ignored_file_cannot_run(project, new_prober):
    witness = Witness("python", "import rates, local\nassert rates.RATE == 0.03", "rates.py", "3", "4")
    with pytest.raises(WitnessCannotRun, match=r"probes\.read"):
        WitnessRunner(new_prober()).admit(witness, "RATE = 0.04\n")
    WitnessRunner(new_prober(read=["local.py"])).admit(witness, "RATE = 0.04\n")


@pytest.fixture
def credentials(site, tmp_path):
    """A repository with a submodule and a second work tree, and a token wherever git may keep one."""
    url = f"https://user:{SECRET}@example.invalid/shop.git"
    git(tmp_path, "init", "library")
    git(tmp_path / "library", "commit", "--allow-empty", "-m", "First")
    site.commit()
    git(site.path, "submodule", "add", tmp_path / "library", "vendor/library")
    git(site.path, "commit", "-m", "Add the library")
    git(site.path, "worktree", "add", tmp_path / "second")
    git(site.path, "remote", "add", "origin", url)
    git(site.path, "config", "http.https://example.invalid/.extraheader", f"AUTHORIZATION: basic {SECRET}")
    git(site.path, "config", f"url.{url}.insteadOf", "shop:")
    git(site.path, "config", "include.path", "more")
    git(site.path, "config", "extensions.worktreeConfig", "true")
    git(tmp_path / "second", "config", "--worktree", "credential.helper", f"!echo password={SECRET}")
    git(site.path / "vendor/library", "config", "remote.origin.url", f"https://example.invalid/a?token={SECRET}")
    git(site.path, "update-ref", "-m", f"pull {url}", "refs/heads/other", "HEAD")
    site.write({".git/more": f"[http]\nextraheader = {SECRET}\n", ".git/FETCH_HEAD": f"branch 'main' of {url}\n"})
    site.write({".git/reftable/a.ref": SECRET})


@linux
@pytest.mark.parametrize("where", ["root", "work tree"])
def test_git_works_and_shows_no_credential(site, credentials, tmp_path, where):
    prober = prober_for(site.path if where == "root" else tmp_path / "second")
    commands = [f"grep -rah hunter {site.path}/.git", "git config -l", "git remote -v", "git reflog --all"]
    commands += ["git -C vendor/library config -l", f"cat {site.path}/.git/config"]
    output = prober.run("; ".join(commands) + "; exit 1")
    assert SECRET not in output
    assert "https://example.invalid/shop.git" in output
    assert cited(prober, "git log -1 --format=%s", "Add the library")
    assert cited(prober, "git status --porcelain | wc -l", "0")
    prober.close()


@linux
def test_a_cited_probe_of_gits_settings_faults(credentials, new_prober):
    with pytest.raises(Fault, match=r"probes\.read"):
        cited(new_prober(), "grep -c extraheader .git/config", "0")
    assert cited(new_prober(read=[".git/config"]), "grep -c extraheader .git/config", "1")


def test_a_token_in_a_comment_of_gits_settings_is_not_shown(site, new_prober):
    site.commit()
    site.write({".git/config": site.read(".git/config") + f"# token {SECRET}\n"})
    assert SECRET not in new_prober().run("cat .git/config")


@linux
def test_the_systems_git_settings_are_empty_and_no_fault(site, new_prober, tmp_path, monkeypatch):
    site.commit()
    (tmp_path / "system").write_text(f"[http]\nextraheader = {SECRET}\n")
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(tmp_path / "system"))
    assert cited(new_prober(read=[str(tmp_path)]), f"cat {tmp_path}/system | wc -c", "0")


@pytest.mark.parametrize(("option", "is_readable"), [("--include-untracked", True), ("--all", False)])
def test_history_is_denied_while_a_stash_holds_an_ignored_file(project, new_prober, option, is_readable):
    project.write({"draft.txt": "a draft"})
    git(project.path, "stash", option)
    output = new_prober().run("git log --all -p")
    assert SECRET not in output
    assert ("a draft" in output) is is_readable


def test_git_reads_the_history_that_a_clone_borrows(site, tmp_path):
    site.commit()
    git(tmp_path, "clone", "--shared", site.path, "clone")
    prober = prober_for(tmp_path / "clone")
    assert cited(prober, "git log --oneline | wc -l", "1")
    prober.close()


def test_the_history_of_an_ignored_clone_is_not_read(project, new_prober):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Rows"]):
        git(project.path / "data", *arguments)
    assert SECRET not in new_prober().run("git -C data show HEAD:deep/rows.csv")


def test_an_ignored_file_that_appears_during_the_run_is_not_read(site, new_prober):
    site.write({".gitignore": "*.key\n", "keys/README": ""})
    prober = new_prober()
    prober.run("true")
    site.write({"keys/a.key": SECRET})
    assert SECRET not in prober.run("cat keys/a.key")


@linux
def test_a_models_probe_cannot_list_an_ignored_folder(project, new_prober):
    output = new_prober().run("find .; ls -R data data/deep")
    assert "rows.csv" not in output
    assert output.denied == ("data",)
