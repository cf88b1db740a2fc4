import shutil

import pytest

from support.site import probe_row, row

QUOTE = "python -c 'import shop; print(shop.fee(120))'"


def test_the_built_in_checks(site):
    tests = "import pytest\ndef test_a(): pass\ndef test_b(): assert 0\ndef test_c(): pytest.skip()\n"
    site.write({"test_x.py": tests, "out.txt": "3.6\n"})
    site.evidence(
        probe_row(1, QUOTE, "3.6"),
        probe_row(2, QUOTE, "3.7"),
        probe_row(3, QUOTE, "3.6", "The fee is 3%."),
        probe_row(4, "grep -c absent shop.py", "0"),
        row(5, citation=f"`{QUOTE}` → [output](out.txt)", level="runtime-tested"),
        row(6, citation=f"`{QUOTE}` → about four", level="runtime-tested"),
        *(
            row(number, citation=f"test_x.py::test_{name}", level="runtime-tested")
            for number, name in enumerate("abc", 7)
        ),
        probe_row(10, "no-such-command", "x"),
        row(11, citation=f"`{QUOTE}` → [output](gone.txt)", level="runtime-tested"),
    )
    ran = site.pytest("-m", "claim")
    assert list(zip(ran.column("verdict"), ran.column("outcome"), strict=True)) == [
        ("CONFIRMED", "passed"),
        ("REFUTED", "failed"),
        ("CONFIRMED in part", "xfailed"),
        ("CONFIRMED", "passed"),
        ("CONFIRMED in part", "xfailed"),
        ("NOT CHECKED", "skipped"),
        ("CONFIRMED in part", "xfailed"),
        ("REFUTED", "failed"),
        *[("NOT CHECKED", "failed")] * 3,
    ]
    assert ran.claims["1"]["origin"] == "builtin"
    assert ran.claims["1"]["provider"] == "builtin"


def test_built_in_findings_are_recomputed_and_never_stale(site, server):
    site.evidence(probe_row(1, QUOTE, "3.6"))
    for rate, expected in (("0.03", "CONFIRMED"), ("0.04", "REFUTED"), ("0.03", "CONFIRMED")):
        site.write({"rates.py": f"RATE = {rate}\n"})
        claim = site.run("--update").claim
        assert claim["verdict"] == expected
        assert not claim["stale"]
        assert f"| {expected} |" in site.read("facts.md")
    assert server.requests == []


def test_publishing_without_a_verifier_never_turns_a_stale_claim_green(site):
    site.evidence(row(1, citation=f"shop.py:5; `{QUOTE}` → `3.6`", level="runtime-tested"))
    site.hook()
    site.run("--update")
    lock = site.read("facts.lock.json")
    site.edit("shop.py", ", 2)", ", 3)")
    for _ in range(2):
        claim = site.run("--update", "--offline").claim
        assert claim["outcome"] == "failed"
        assert claim["stale"]
        assert site.read("facts.lock.json") == lock
    assert site.run("--offline", "--fail-on=refuted").code == 0


def test_a_verdict_is_paid_for_once(site):
    site.evidence(row(1), row(2, citation="shop.py:9"))
    site.hook()
    before = site.files()
    assert site.run().column("origin") == ["verified"] * 2
    assert site.files() == before
    assert site.run("--update").column("origin") == ["reused"] * 2
    assert site.calls() == ["1", "2"]
    site.commit()
    assert "investigate_cache" not in site.git("ls-files")
    shutil.rmtree(site.path / ".investigate_cache")
    published = site.files()
    site.write({"shop.py": "\n" + site.read("shop.py")})
    assert site.run("--update").code == 0
    assert site.calls() == []
    assert site.files() == published | {"shop.py": b"\n" + published["shop.py"]}


def test_a_refresh_asks_again_and_rewrites_only_news(site):
    site.evidence()
    site.hook()
    site.run("--update")
    published = site.files()
    assert site.run("--refresh", "--update").claim["origin"] == "verified"
    assert site.files() == published


def test_only_stale_claims_are_verified_again_refuted_ones_too(site):
    site.evidence(row(1), row(2, citation="shop.py:9"), row(3, citation="rates.py:1"))
    site.hook(verdicts={"1": "REFUTED"})
    site.run("--update")
    site.calls()
    site.tell({})
    assert site.run().claims["1"]["outcome"] == "failed"
    site.edit("shop.py", ", 2)", ", 3)")
    site.edit("facts.md", "| 3 | The fee", "| 3 | The rate")
    ran = site.run()
    assert ran.code == 0
    assert site.calls() == ["1", "3"]
    assert ran.column("stale") == [True, False, True]


def test_a_failure_says_what_changed(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.commit()
    site.edit("rates.py", "0.03", "0.04")
    site.tell({"1": "REFUTED"})
    for arguments in (["--offline"], [], []):
        out = site.run(*arguments).out
        assert all(part in out for part in ("facts.md:5", "rates.py::RATE changed", "-RATE = 0.03", "+RATE = 0.04"))


def test_changed_probe_output_is_stale(site):
    site.evidence(
        probe_row(1, "cat data", "a", "It has a."), row(2, citation="`cat data` → an a", level="runtime-tested")
    )
    site.write({"data": "a\n"})
    site.hook()
    site.run("--update")
    site.write({"data": "a\nb\n"})
    assert site.run("--offline").column("stale") == [False, True]
    site.write({"data": "b\n"})
    assert site.run("--offline").column("stale") == [True, True]


def test_a_weaker_verdict_fails_until_it_is_published(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.tell({"1": "UNVERIFIABLE"})
    assert "regressed from CONFIRMED" in site.run("--refresh").out
    assert [site.run(*arguments).claim["outcome"] for arguments in ([], ["--update"], [])] == [
        "failed",
        "skipped",
        "skipped",
    ]


def test_recorded_verdicts_count_only_against_a_claim(site):
    site.evidence(
        row(1, verified="CONFIRMED", note="trust me"),
        row(2, verified="REFUTED"),
        row(3, citation="`echo a` → `a`", level="runtime-tested", verified="REFUTED"),
    )
    before = site.files()
    ran = site.run("--update")
    assert ran.column("verdict") == ["NOT CHECKED", "REFUTED", "REFUTED"]
    assert set(ran.column("origin")) == {"recorded"}
    assert "trust me" in ran.claims["1"]["note"]
    assert "staleness is unknown" in ran.out
    assert site.files() == before


def test_refuted_typed_over_a_locked_verdict_wins(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.edit("facts.md", "| CONFIRMED |", "| REFUTED |")
    assert site.run("--update").claim["outcome"] == "failed"
    assert "| REFUTED |" in site.read("facts.md")


def test_a_run_that_decides_nothing_for_want_of_a_verifier_fails(site):
    site.evidence(row(1, verified="CONFIRMED"))
    ran = site.run()
    assert ran.code == 1
    assert ran.claim["outcome"] == "skipped"
    assert "ANTHROPIC_API_KEY" in ran.out


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("raise KeyError('k')", "raised KeyError at conftest.py:"),
        ("import pytest; pytest.skip('no')", "raised Skipped"),
        ("raise SystemExit(0)", "raised SystemExit"),
        ("return True", "return a Finding or None, not True"),
        ("return Finding(Verdict.CONFIRMED, 'why')", "no attribution"),
        ("return Finding('fine', 'why', provider='a', model='b')", "unknown verdict"),
        ("return Finding(Verdict.CONFIRMED, provider='builtin', model='b')", "reserved"),
        ("return Finding(Verdict.CONFIRMED, provider='a', model='b', quotes='abc')", "list of strings"),
        ("workspace.read('../outside')", "outside the root"),
    ],
)
def test_a_faulty_hook_confirms_nothing(site, body, cause):
    site.evidence()
    site.hook(body)
    site.settings(waive={"facts.md::claim-1": "A waiver does not cover a fault."})
    before = site.files()
    claim = site.run("--update").claim
    assert claim["verdict"] == "NOT CHECKED"
    assert claim["outcome"] == "failed"
    assert site.files() == before
    assert cause in claim["note"]


def test_hooks_come_before_the_model_and_none_passes_the_claim_on(site, server):
    site.evidence(row(1), row(2))
    site.hook(verdicts={"2": None})
    assert site.run("--offline").column("origin") == ["none", "none"]
    assert site.run().column("provider") == ["acme", "local"]


def test_a_probe_that_could_not_read_its_input_confirms_nothing(site):
    site.evidence(probe_row(1, "grep -r eval gone | wc -l", "0"), probe_row(2, "ls gone", "... No such file ..."))
    assert site.run().column("outcome") == ["failed", "passed"]


def test_a_built_in_finding_does_not_outlive_its_words(site):
    site.evidence(probe_row(1, "echo a", "a"), probe_row(2, "echo b", "b"))
    site.run("--update")
    site.edit("facts.md", "| `echo a` prints `a` | runtime-tested", "| It is so. | source-verified")
    assert site.run("--check").code == 1
    site.run("--update")
    assert site.run().claims["1"]["origin"] == "recorded"
    assert "builtin/probe, 1 claim." in site.read("facts.md")


def test_a_changed_level_is_stale(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.edit("facts.md", "source-verified", "documented")
    assert site.run("--offline").claim["changes"] == ["the level was source-verified"]


def test_the_same_output_is_stale_once_its_fixture_says_something_else(site):
    site.write({"out.txt": "a\n"})
    site.evidence(row(1, citation="`echo a` → [output](out.txt)", level="runtime-tested"))
    site.hook()
    site.run("--update")
    site.write({"out.txt": "b\n"})
    assert site.run("--offline").claim["stale"]


def test_a_probe_that_never_reproduced_holds_while_it_prints_the_same(site):
    site.evidence(probe_row(1, "echo a", "b", "It prints b."))
    site.hook(verdicts={"1": "REFUTED"})
    site.run("--update")
    assert site.run("--offline").claim["origin"] == "reused"


def test_a_refresh_judges_a_typed_refutation_again(site):
    site.evidence()
    site.hook()
    site.run("--update")
    site.edit("facts.md", "| CONFIRMED |", "| REFUTED |")
    assert site.run("--refresh").claim["verdict"] == "CONFIRMED"


def test_a_key_is_removed_from_a_hooks_finding(site, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-a-dummy-secret")
    site.evidence()
    site.hook(verdicts={"1": {"note": "It has sk-a-dummy-secret.", "quotes": ["sk-a-dummy-secret"]}})
    claim = site.run().claim
    assert claim["note"] == "It has [redacted]."
    assert claim["quotes"] == ["[redacted]"]


def test_each_cited_probe_is_compared_with_its_own_output(site):
    site.evidence(row(1, citation="`echo a` → `a`; `cat data` → a word", level="runtime-tested"))
    site.write({"data": "b\n"})
    site.hook()
    site.run("--update")
    assert site.run("--offline").claim["origin"] == "reused"
    site.write({"data": "c\n"})
    assert site.run("--offline").claim["changes"] == ["the probe `cat data` now prints: c"]


def test_probes_see_the_files_that_a_sparse_checkout_leaves_out(site):
    site.write({"lib/limits.py": "MOST = 3\n"})
    site.evidence(probe_row(1, "cat lib/limits.py", "MOST = 3"), probe_row(2, "git grep -h MOST lib", "MOST = 3"))
    site.commit()
    site.git("sparse-checkout", "set", "docs")
    assert site.check().column("verdict") == ["CONFIRMED"] * 2


def test_in_the_commit_hook_they_do_not_see_a_file_that_was_not_added(site):
    site.evidence(probe_row(1, "cat new.txt", "new"))
    site.commit()
    site.write({"new.txt": "new\n"})
    assert site.check("--staged").claim["verdict"] == "REFUTED"


def test_there_they_still_have_git_and_the_rest_of_the_repository(site, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    site.write({"apps/a/investigate.yaml": "", "apps/a/main.txt": "staged\n"})
    rows = probe_row(1, "git grep -h staged main.txt", "staged"), probe_row(2, "cat ../../rates.py", "RATE = 0.03")
    site.evidence(*rows, name="apps/a/facts.md")
    site.commit()
    site.write({"apps/a/main.txt": "edited\n"})
    assert site.check("--staged").column("verdict") == ["CONFIRMED"] * 2


@pytest.mark.parametrize("on_the_disk", ["Nothing.\n", None])
def test_the_index_says_which_files_hold_claims(site, on_the_disk):
    site.evidence(row(1, citation="gone.py:1"))
    site.commit()
    (site.path / "facts.md").unlink()
    site.write({"facts.md": on_the_disk} if on_the_disk else {})
    assert site.check("--staged", "--offline").claim["outcome"] == "failed"
