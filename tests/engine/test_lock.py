import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from pytest_investigate.engine.lock import parse_lock, read_lock, render_lock
from support.site import HEADER, probe_row, row

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def fields(entry):
    """What the manual documents of a lock's entry, as plain data."""
    return {
        name: value for name, value in entry.items() if name not in ("seal", "shallow", "shared", "footprint", "quote")
    }


@pytest.mark.parametrize("path", sorted(FORMAT_1.parent.glob("format-[12]/**/*.lock.json")), ids=lambda path: path.name)
def test_a_lock_of_an_earlier_format_opens_whole(path):
    """Never regenerate these fixtures: they stand for the locks that users have committed."""
    lock, old = read_lock(path), json.loads(path.read_text("utf-8"))
    assert parse_lock(render_lock(lock), "") == lock
    assert not any(record.mixed for record in lock.verdicts.values())
    for key, entry in json.loads(render_lock(lock))["claims"].items():
        assert {"level": "source-verified", "citation": ""} | fields(entry) == fields(old["claims"][key])
        assert len(lock.verdicts[key].footprint) == len(old["claims"][key].get("footprint", ()))
    assert {key: len(each.statements) for key, each in lock.readings.items()} == {
        key: len(each.get("statements", ())) for key, each in old.get("passages", {}).items()
    }


def test_a_verdict_of_format_1_holds_while_its_files_are_unchanged(site):
    shutil.copytree(FORMAT_1, site.path, dirs_exist_ok=True)
    assert set(site.run("--offline", "--check").column("origin")) == {"reused", "builtin"}
    site.edit("rates.py", "0.03", "0.04")
    assert site.run("--offline").claims["1"]["stale"]


def test_an_update_gives_an_old_verdict_todays_footprint_with_no_model(site):
    shutil.copytree(FORMAT_1, site.path, dirs_exist_ok=True)
    assert site.check("--offline", "--update").code == 0
    assert "shallow" not in site.read("facts.lock.json")
    for name in ("shop.py", "fee.js"):
        site.edit(name, "amount * ", "amount   *   ")
    site.edit("shop.toml", "[fees]", "title = 'shop'\n[fees]")
    assert set(site.check("--offline", "--locked").column("origin")) == {"reused", "builtin"}


@pytest.fixture
def format_2(site):
    shutil.copytree(FORMAT_1.with_name("format-2"), site.path, dirs_exist_ok=True)
    return site


def test_a_statement_of_format_2_holds_only_under_the_heading_that_it_was_committed_with(format_2):
    format_2.commit()
    format_2.edit("README.md", "## Refunds", "## Deposits")
    assert format_2.check("--offline", "README.md::#deposits").claim["verdict"] == "NOT CHECKED"


def test_a_verdict_whose_shared_code_a_merge_took_away_is_stale(site):
    site.evidence(row(1), row(2))
    site.hook()
    site.run("--update")
    lock = json.loads(site.read("facts.lock.json"))
    del lock["claims"]["1"]
    site.write({"facts.lock.json": json.dumps(lock)})
    shutil.rmtree(site.path / ".investigate_cache")
    assert site.check("--offline").claims["2"]["stale"]


def test_shared_code_stays_where_it_was_written_when_that_verdict_changes(site):
    site.evidence(row(1), row(2))
    site.hook()
    site.run("--update")
    second = json.loads(site.read("facts.lock.json"))["claims"]["2"]
    site.edit(
        "facts.md", "1 | The fee is 3%. | source-verified | shop.py:5", "1 | No fee. | source-verified | shop.py:9"
    )
    site.run("--update")
    assert json.loads(site.read("facts.lock.json"))["claims"]["2"] == second
    shutil.rmtree(site.path / ".investigate_cache")
    assert site.check("--offline").column("origin") == ["reused"] * 2


def test_the_verdicts_of_format_2_hold_by_their_hashes(format_2):
    assert format_2.check("--offline", "--locked").code == 0
    for name in ("shop.py", "cart.py", "prices.py", "limits.py", "rates.py", "Fee.cs", "shop.toml", "shop.ini"):
        format_2.write({name: "\n" + format_2.read(name).replace("amount * ", "amount  *  ")})
    ran = format_2.check("--offline", "--locked")
    assert ran.code == 0
    assert set(ran.column("origin")) == {"reused"}
    assert [each for each in ran.column("kept_by") if each] == ["person"]


def test_a_witness_of_format_2_runs(format_2):
    format_2.edit("shop.py", "amount * RATE", "RATE * amount")
    assert format_2.check("--offline", "facts.md::claim-1").claim["kept_by"] == "witness"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:90], "not valid JSON"),
        (lambda text: "", "not valid JSON"),
        (
            lambda text: text.replace('  "1"', '<<<<<<< HEAD\n  "1"'),
            "facts.lock.json:5: the lock has a merge conflict",
        ),
        (lambda text: text.replace('"format": 3', '"format": 4'), "upgrade pytest-investigate"),
        (lambda text: text.replace("CONFIRMED", "FINE"), "claims.1.verdict"),
        (lambda text: text.replace('"rules"', '""'), "no attribution"),
        (lambda text: "[]", "no valid `format`"),
    ],
)
def test_a_damaged_lock_is_an_error_and_is_kept(site, damage, message):
    site.evidence()
    site.hook()
    site.run("--update")
    site.calls()
    site.write({"facts.lock.json": damage(site.read("facts.lock.json"))})
    before = site.files()
    ran = site.run("--update")
    assert ran.code == 1
    assert site.calls() == []
    assert site.files() == before
    assert message in ran.out


def test_a_corrupt_cache_entry_is_a_miss(site):
    site.evidence()
    site.hook()
    site.run()
    for content in (b"{", b"[]", b"\xff", b'{"format": 1, "verdicts": {"0": 3}}'):
        [entry] = site.path.glob(".investigate_cache/*.json")
        entry.write_bytes(content)
        assert site.run().claim["origin"] == "verified"


def test_deselected_claims_keep_their_entries_and_deleted_ones_lose_them(site):
    site.evidence(row(1), row(2), row(3))
    site.hook()
    site.pytest("--update")
    site.edit("facts.md", row(3, verified="CONFIRMED", note="why"), "")
    site.pytest("--update", "-k", "claim-1")
    assert list(read_lock(site.path / "facts.lock.json").verdicts) == ["1", "2"]
    assert "Tally: confirmed=2;" in site.read("facts.md")


def test_branches_merge_and_an_update_mends_the_section(site):
    site.write({"facts.md": HEADER + row(1) + "\n" + HEADER + row(2, citation="shop.py:9")})
    site.hook()
    site.run("--update")
    site.commit()
    for branch, old, new, verdicts in (
        ("a", "2)", "3)", {"1": "CONFIRMED in part"}),
        ("b", "-amount", "0", {"2": "UNVERIFIABLE"}),
    ):
        site.git("checkout", "-b", branch, "main")
        site.edit("shop.py", old, new)
        site.tell(verdicts)
        site.run("--update")
        site.commit()
    with pytest.raises(subprocess.CalledProcessError):
        site.git("merge", "a")
    assert site.git("diff", "--name-only", "--diff-filter=U").split() == ["facts.md"]
    shutil.rmtree(site.path / ".investigate_cache")
    site.calls()
    ran = site.run("--update")
    assert ran.code == 0
    assert ran.column("origin") == ["reused", "reused"]
    assert site.calls() == []
    assert "<<<" not in site.read("facts.md")
    assert "Tally: confirmed=0; confirmed in part=1; refuted=0; unverifiable=1; not checked=0." in site.read("facts.md")


def test_a_cache_that_was_committed_is_not_believed(site):
    site.evidence()
    site.hook()
    site.run()
    (site.path / ".investigate_cache/.gitignore").unlink()
    site.commit()
    assert site.check("--offline").claim["verdict"] == "NOT CHECKED"


def test_an_older_refutation_whose_probe_never_reproduced_is_completed(site):
    site.evidence(probe_row(1, "cat rates.py", "RATE = 0.04", claim="The rate is 4%."))
    site.hook(verdicts={"1": "REFUTED"})
    site.run("--update")
    lock = read_lock(site.path / "facts.lock.json")
    site.restore(
        {
            **site.files(),
            "facts.lock.json": render_lock(replace(lock, verdicts={"1": replace(lock.verdicts["1"], shallow=True)})),
        }
    )
    assert site.run("--offline", "--update").claim["verdict"] == "REFUTED"
    assert not read_lock(site.path / "facts.lock.json").verdicts["1"].shallow


def test_a_verdict_whose_fixture_is_gone_is_stale_and_says_why(site):
    site.write({"out.txt": "RATE = 0.03\n"})
    site.evidence(row(1, citation="`cat rates.py` → [output](out.txt)", level="runtime-tested"))
    site.hook()
    site.run("--update")
    (site.path / "out.txt").unlink()
    [change] = site.run("--offline").claim["changes"]
    assert "out.txt" in change
