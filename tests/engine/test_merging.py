import contextlib
import json
import shutil
import subprocess

import pytest

from support.site import row

REFUND = row(2, "A refund is negative.", "shop.py:9")


@pytest.fixture
def merge(site):
    """Each side changes something and runs an update, and then one is merged into the other."""
    site.evidence(row(1), REFUND)
    site.hook()
    site.run("--update")
    site.commit()

    def merge(*sides):
        for name, change in zip("ab", sides, strict=True):
            site.git("checkout", "-b", name, "main")
            change()
            site.run("--update")
            site.commit()
        with contextlib.suppress(subprocess.CalledProcessError):
            site.git("merge", "a")
        shutil.rmtree(site.path / ".investigate_cache")

    return merge


def add_row(site, claim):
    site.edit("facts.md", "CONFIRMED | why |\n\n", "CONFIRMED | why |\n" + row(3, claim, "rates.py:1") + "\n")


def test_branches_that_verify_different_claims_merge_cleanly(site, merge):
    merge(lambda: site.edit("rates.py", "0.03", "0.030"), lambda: site.edit("shop.py", "-amount", "0 - amount"))
    assert site.git("status", "--porcelain", "--", "facts*") == ""
    assert site.run("--offline", "--locked", "--strict").code == 0


def test_neighbouring_rows_with_new_notes_are_repaired(site, merge):
    def change(name, old, new, claim):
        site.edit(name, old, new)
        site.tell({claim: {"note": f"note {claim}"}})

    merge(lambda: change("rates.py", "0.03", "3 / 100", "1"), lambda: change("shop.py", "-amount", "0 - amount", "2"))
    assert "<<<" in site.read("facts.md")
    site.run("--offline", "--update")
    ran = site.run("--offline", "--locked", "--strict")
    assert ran.code == 0
    assert ran.column("note") == ["note 1", "note 2"]


def test_two_new_claims_with_one_number_are_repaired_by_an_offline_update(site, merge):
    merge(lambda: add_row(site, "The rate is a float."), lambda: add_row(site, "The rate is positive."))
    assert site.run("--offline").code == 1
    assert site.run("--offline", "--update").code == 0
    ran = site.run("--offline", "--locked", "--strict")
    assert ran.code == 0
    assert ran.claims["3"]["claim"] == "The rate is positive."
    assert ran.claims["4"]["claim"] == "The rate is a float."


def test_a_row_that_both_reworded_is_left_to_a_person(site, merge):
    merge(lambda: site.edit("facts.md", "3%", "4%"), lambda: site.edit("facts.md", "3%", "5%"))
    before = site.files()
    assert site.run("--offline", "--update").code == 1
    assert site.files() == before


def test_of_two_verdicts_on_one_claim_the_fresh_one_is_kept(site, merge):
    def judge_again():
        site.edit("facts.lock.json", '"rules"', '"older"')
        site.run("--refresh", "--update")

    merge(lambda: site.edit("rates.py", "0.03", "3 / 100"), judge_again)
    assert "<<<" in site.read("facts.lock.json")
    assert "investigate check --offline --update" in site.run("--offline").out
    site.run("--offline", "--update")
    assert site.run("--offline", "--locked", "--strict").code == 0


@pytest.mark.parametrize("by_hand", [False, True])
def test_two_half_fresh_verdicts_never_make_a_fresh_one(site, merge, by_hand):
    merge(lambda: site.edit("rates.py", "0.03", "3 / 100"), lambda: site.edit("shop.py", "2)", "3)"))
    if by_hand:
        ours, theirs = (json.loads(site.git("show", f":{stage}:facts.lock.json")) for stage in (2, 3))
        footprint = [each for each in ours["claims"]["1"]["footprint"] if "rates.py" not in each]
        footprint += [each for each in theirs["claims"]["1"]["footprint"] if "rates.py" in each]
        ours["claims"]["1"]["footprint"] = footprint
        site.write({"facts.lock.json": json.dumps(ours)})
    site.edit("facts.md", "| 2 |", "| 7 |")  # So that the lock is written again.
    site.run("--offline", "--update")
    assert site.run("--offline").claims["1"]["stale"]
    site.command("accept", "facts.md::claim-1", "--why=Both are the same fee.")
    assert not site.run("--offline").claims["1"]["stale"]


def test_renumbered_rows_keep_their_verdicts(site, merge):
    shutil.rmtree(site.path / ".investigate_cache")
    site.edit("facts.md", "| 1 |", "| 9 |")
    site.edit("facts.md", "| 2 |", "| 1 |")
    assert site.run("--offline", "--update").column("origin") == ["reused", "reused"]
    assert list(json.loads(site.read("facts.lock.json"))["claims"]) == ["1", "9"]


def test_a_file_that_is_renamed_with_its_lock_keeps_its_verdicts(site, merge):
    shutil.rmtree(site.path / ".investigate_cache")
    site.git("mv", "facts.md", "notes.md")
    site.git("mv", "facts.lock.json", "notes.lock.json")
    assert site.run("--offline", "--locked", "--strict").code == 0


def test_an_edit_beside_the_cited_code_changes_no_lock(site, merge):
    before = site.read("facts.lock.json")
    site.edit("shop.py", "def fee", "# The fee.\ndef fee")
    site.run("--update")
    assert site.read("facts.lock.json") == before
