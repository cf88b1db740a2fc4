import errno
import os

import pytest

from support.site import HEADER, row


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
