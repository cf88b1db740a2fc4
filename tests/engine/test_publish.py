import errno
import os

import pytest

from support.site import HEADER, probe_row, row


def test_an_update_writes_two_cells_the_section_and_the_lock(site):
    before = "\ufeff# T\r\n\r\n" + (HEADER + row(1) + row(2, verified="not checked", note="mine")).replace("\n", "\r\n")
    site.write({"real.md": before})
    (site.path / "real.md").chmod(0o640)
    site.hook(verdicts={"1": {"note": "a | b"}, "2": None})
    site.run("--update", "--investigate-run-id=r1")
    head, section = site.read("real.md").split("\r\n<!-- investigate:summary:start -->\r\n")
    assert head == before.replace("|  |  |", "| CONFIRMED | a \\| b |")
    assert section.startswith("## Verification summary\r\n\r\nVerifier: ")
    assert (
        "Verifier: acme/rules, 1 claim.\r\n\r\n"
        "Tally: confirmed=1; confirmed in part=0; refuted=0; unverifiable=0; not checked=1.\r\n" in section
    )
    assert (site.path / "real.md").stat().st_mode & 0o777 == 0o640


def test_check_fails_exactly_when_an_update_would_write(site):
    site.evidence()
    site.hook()
    before = site.files()
    ran = site.run("--check")
    assert ran.code == 1
    assert ran.claim["outcome"] == "passed"
    assert site.files() == before
    assert "facts.lock.json:1: an update would change this file" in ran.out
    assert site.run("--update").code == 0
    assert site.run("--check").code == 0
    site.edit("facts.md", "| why |", "| edited |")
    assert site.run("--check").code == 1


def test_a_file_edited_during_the_run_is_not_overwritten(site):
    site.evidence()
    site.hook('(HERE / "facts.md").write_text((HERE / "facts.md").read_text() + "\\nTyped meanwhile.\\n")')
    expected = site.read("facts.md") + "\nTyped meanwhile.\n"
    ran = site.run("--update")
    assert ran.code == 1
    assert site.read("facts.md") == expected
    assert "edited during the run" in ran.out
    assert site.run("--update").claim["origin"] == "reused"


def test_two_updates_at_once_lose_nothing(site):
    site.evidence(row(1), row(2))
    site.hook(
        """
        import time
        deadline = time.monotonic() + 120
        while len((HERE / ".calls").read_text().split()) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        """
    )
    processes = [site.spawn("pytest", "--update", "-k", f"claim-{number}") for number in (1, 2)]
    outputs = [process.communicate(timeout=120)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    assert "Tally: confirmed=2;" in site.read("facts.md")
    assert site.run("--check", "--offline").code == 0


def test_a_full_disk_loses_nothing(site, monkeypatch):
    site.evidence()
    site.hook()
    before, written = site.files(), []

    def fsync(descriptor):
        written.append(descriptor)
        if len(written) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    ran = site.run("--update")
    assert ran.code == 1
    assert site.files() == before
    assert list(site.path.glob(".*.tmp")) == []
    assert "No space left on device" in ran.out
    assert site.run("--update").claim["origin"] == "reused"


def test_finalize_gives_the_same_bytes_twice(site):
    site.evidence(row(1), row(2))
    site.hook(verdicts={"2": None})
    site.run("--update")
    published = site.files()
    site.edit("facts.md", "confirmed=1", "confirmed=9")
    for word in ("Wrote", "Unchanged"):
        ran = site.command("finalize", "facts.md")
        assert ran.code == 0
        assert word in ran.out
        assert site.files() == published


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (row(1, level="hunch"), "unknown level"),
        (row(1, verified="fine"), "unknown verdict"),
        ("| 1 | a |\n", "2 cells"),
        (row(1, verified="CONFIRMED"), "claim 1 is CONFIRMED with no runtime attribution"),
    ],
)
def test_what_finalize_refuses(site, line, cause):
    site.evidence(line)
    before = site.files()
    ran = site.command("finalize", "facts.md")
    assert ran.code == 2
    assert site.files() == before
    assert "facts.md:5: " in ran.out
    assert cause in ran.out


def test_finalize_refuses_a_verdict_that_was_given_to_other_words(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.edit("facts.md", "3%", "4%")
    assert "no runtime attribution" in site.command("finalize", "facts.md").out


def test_the_summary_of_the_first_release_is_current_whichever_run_it_names(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.edit("facts.md", "Verifier: ", "Run 854c418b, 2026-12-25. Verifier: ")
    assert site.run("--check").code == 0


def test_a_verdict_that_is_typed_during_the_run_is_not_overwritten(site):
    site.evidence(row(1), row(2))
    site.hook()
    site.pytest("--update")
    site.hook('(HERE / "facts.md").write_text((HERE / "facts.md").read_text().replace("CONFIRMED |", "REFUTED |"))')
    assert "edited during the run" in site.pytest("--update", "--refresh", "-k", "claim-1").out
    assert site.read("facts.md").count("| REFUTED |") == 2


def test_what_another_update_published_during_the_run_is_kept(site):
    site.evidence(row(1), row(2))
    site.hook()
    before = site.files()
    site.pytest("--update", "-k", "claim-2")
    other = {name: site.read(name) for name in ("facts.md", "facts.lock.json")}
    site.restore(before)
    site.hook(f"for name, text in {other!r}.items():\n    (HERE / name).write_text(text)")
    assert site.pytest("--update", "-k", "claim-1").code == 0
    assert "Tally: confirmed=2;" in site.read("facts.md")


def test_a_lock_keeps_its_line_endings(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.edit("facts.lock.json", "\n", "\r\n")
    site.tell({"1": "REFUTED"})
    site.run("--update", "--refresh")
    assert '"claim": "The fee is 3%.",\r\n' in site.read("facts.lock.json")


def test_a_failing_probe_that_prints_something_new_changes_no_file(site):
    site.write({"data": "b"})
    site.evidence(probe_row(1, "cat data", "a"))
    site.run("--update")
    lock = site.read("facts.lock.json")
    site.write({"data": "c"})
    site.run("--update")
    assert site.read("facts.lock.json") == lock


def test_a_run_says_how_many_verdicts_are_unpublished(site):
    site.evidence(row(1), row(2), probe_row(3, "echo a", "a"), row(4))
    site.hook(verdicts={"4": None})
    assert "to publish 3 verdicts, run: pytest --investigate-update" in site.run().out
    site.run("--update")
    assert "to publish" not in site.run().out
    assert "to publish 2 verdicts" in site.run("--refresh").out


def test_a_lock_that_git_ignores_is_named_when_it_is_first_written(site):
    site.write({".gitignore": "*.lock.json\n"})
    site.evidence()
    site.hook()
    site.commit()
    [warning] = site.run("--update").report["warnings"]
    assert warning.startswith("git ignores facts.lock.json")
    assert site.run("--update").report["warnings"] == []


def test_every_file_that_was_written_is_named(site):
    site.evidence(name="a.md")
    site.evidence(name="b.md")
    site.hook()
    assert "Wrote: a.md, a.lock.json, b.md, b.lock.json" in site.run("--update").out
