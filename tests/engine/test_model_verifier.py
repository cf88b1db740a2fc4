import pytest

from support.model_server import Reply, call, verdict
from support.research import claim, everything, experiment, investigation, query, with_experiment
from support.site import probe_row, row


def test_a_cited_probe_is_run_again_and_its_recorded_output_is_no_evidence(site, server):
    server.script = lambda request: verdict(request, quotes=["recorded words"])
    site.evidence(probe_row(1, "cat rates.py", "recorded words", "The rate is low."))
    assert "not in the evidence" in site.run().claim["note"]
    assert "RATE = 0.03\n[exit code 0]\n</output>\nIt does NOT reproduce" in server.requests[0].opening


@pytest.mark.parametrize("command", ["echo it is so", "python -c 'print(\"it is so\")'"])
def test_echoing_is_no_evidence(site, server, command):
    def script(request):
        return call("probe", command=command) if request.is_first else verdict(request, quotes=["it is so"])

    server.script = script
    site.evidence()
    assert site.run().claim["verdict"] == "NOT CHECKED"


def test_unverifiable_needs_no_quote_and_an_empty_search_is_one(site, server):
    def script(request):
        if request.is_first:
            return call("search", pattern="eval", glob="")
        return verdict(request, request.claim, quotes=["No matches."] if request.claim == "CONFIRMED" else [])

    server.script = script
    site.evidence(row(1, "UNVERIFIABLE"), row(2, "CONFIRMED"))
    assert site.run().column("verdict") == ["UNVERIFIABLE", "CONFIRMED"]


def test_huge_things_are_cut_with_a_notice(site, server):
    def script(request):
        calls = [("search", {"pattern": "hit"}), ("read", {"path": "big.txt"}), ("probe", {"command": "cat big.txt"})]
        return Reply(calls) if request.is_first else verdict(request, quotes=["hit"])

    server.script = script
    site.write({"big.txt": "hit\n" * 20_000, "wide.js": "a=1;" * 200_000, "blob.png": b"\x89PNG\0\1"})
    site.evidence(row(1, citation="big.txt, wide.js:1, blob.png:1"))
    assert site.run().code == 0
    last = server.requests[-1]
    assert last.opening.count("[cut:") == 3
    assert all("[cut:" in result for result in last.results)
    assert len(str(last.body)) < 80_000


def test_the_tools_stay_inside_the_root(site, server, tmp_path):
    (tmp_path / "outside").write_text("top-secret")
    (site.path / "link").symlink_to(tmp_path / "outside")
    (site.path / "folder").symlink_to(tmp_path)
    site.write({".env": "top-secret", ".gitignore": "private\n", "private": "top-secret"})
    paths = ["link", "folder/outside", str(tmp_path / "outside"), "../outside", ".env", "private", "a\0b", "."]
    calls = [*(("read", {"path": path}) for path in paths), ("search", {"pattern": "("}), ("write", {}), ("read", {})]
    server.script = lambda request: (
        Reply([*calls, ("search", {"pattern": "secret"})]) if request.is_first else verdict(request)
    )
    site.evidence()
    assert site.run().code == 0
    *refused, searched = server.requests[1].results
    assert all(result.startswith("Error: ") for result in refused)
    assert searched == "No matches."


def test_every_claim_shares_a_prefix_that_providers_can_cache(site, server):
    site.evidence(row(1, note="an earlier opinion", verified="UNVERIFIABLE"), row(2, "Another.", "rates.py"))
    site.run()
    first, second = (request.body for request in server.requests)
    assert first["tools"] == second["tools"]
    assert first["messages"][0] == second["messages"][0]
    assert "earlier opinion" not in str([first, second])


def test_an_investigations_verifier_sees_its_evidence_and_ids_are_checked(site, server):
    def script(request):
        return verdict(
            request, confidence=0.8, supporting=["e9" if request.is_first else "e1"], counter=[], undermines=False
        )

    server.script = script
    site.write({**with_experiment(claim(), claim("c2", "alternative_explanation")), ".gitignore": "*.csv\n*.txt\n"})
    site.settings(seats={"local": server.seat()}, probes={"read": ["count.txt", "sales.csv"]})
    ran = site.run("--update")
    assert ran.column("verdict") == ["CONFIRMED", "NOT CHECKED"]
    assert "No experiment" in ran.claims["c2"]["note"]
    first, second = server.requests
    for part in ("Sales fell.", "Find why.", "Statement c2.", "It is large.", "Seven.", "sum(map", "1|7", "1|3\n2|4"):
        assert part in first.opening
    assert "no experiment has the id 'e9'" in second.results[0]
    assert '"confidence": 0.8' in site.read("investigations.json")
    assert site.run("--offline").claims["c1"]["origin"] == "reused"


def queries(second):
    return everything(investigation([claim(), claim("c2")], [query(status="done", result_ref="e1"), second]))


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        ({"experiments.jsonl": experiment(summary="Eight.")}, True),
        ({"count.py": "print(8)\n"}, True),
        ({"count.txt": "8\n"}, True),
        ({"sales.csv": "4\n4\n"}, True),
        ({"experiments.jsonl": experiment() + experiment("e2")}, True),
        ({"investigations.json": queries(query("q2", status="done", result_ref="e1"))}, True),
        ({"investigations.json": queries(query("q2", status="running"))}, False),
        ({"investigations.json": queries(query("q2", "c2", status="done", result_ref="e1"))}, False),
        ({"experiments.jsonl": experiment() + experiment("e2", query_id="q7")}, False),
    ],
)
def test_what_makes_an_investigations_claim_stale(site, change, stale):
    site.write(with_experiment(claim()))
    site.hook()
    site.run("--update")
    site.write(change)
    assert site.run("--offline").claims["c1"]["stale"] is stale


@pytest.mark.parametrize(
    ("script", "changed"),
    [
        ('glob.glob("data/*.csv")', "data/x (é).csv"),
        ('glob.glob("data/*.csv")', "data/new.csv"),
        ('open(f"data/{name}.csv")', "data/x (é).csv"),
        ('open("data/x (é).csv")', "data/x (é).csv"),
        ('Path("data") / name', "data/x (é).csv"),
        ("from lib import load", "lib.py"),
        ("from lib import load", "data/x (é).csv"),
    ],
)
def test_the_data_that_an_experiments_code_reaches_counts(site, script, changed):
    site.write({**with_experiment(claim()), "count.py": script, "lib.py": 'load = "data"\n', "data/x (é).csv": "7\n"})
    site.write({".gitignore": "data/\n"})
    site.settings(probes={"read": ["data"]})
    site.hook()
    site.run("--update")
    assert not site.run("--offline").claim["stale"]
    site.write({changed: "9\n"})
    assert site.run("--offline").claim["stale"]


@pytest.fixture
def far_from_the_citation(site):
    site.write({"till.py": "def charge(card):\n    card.apply_surcharge(waived=False)\n"})
    site.evidence(row(1, "A surcharge on the fee is not waived."))


@pytest.mark.parametrize(("quote", "is_stale"), [("apply_surcharge(waived=False)", True), ("amount * RATE", False)])
def test_a_lead_is_in_the_footprint_once_it_is_quoted(site, server, far_from_the_citation, quote, is_stale):
    server.script = lambda request: call("submit_verdict", verdict="CONFIRMED", note="So.", quotes=[quote])
    site.run("--update")
    assert "2|    card.apply_surcharge(waived=False)" in server.requests[0].opening
    site.edit("till.py", "False", "True")
    assert site.run("--offline").claim["stale"] == is_stale


@pytest.mark.parametrize("note", ["See till.py:2.", "`charge` passes False.", "charge() passes False."])
def test_a_lead_is_in_the_footprint_once_the_note_names_it(site, server, far_from_the_citation, note):
    server.script = lambda request: call("submit_verdict", verdict="CONFIRMED", note=note, quotes=["amount * RATE"])
    site.run("--update")
    site.edit("till.py", "False", "True")
    assert site.run("--offline").claim["stale"]


def test_a_lead_that_only_the_second_opinion_quotes_is_in_the_footprint(site, server, far_from_the_citation):
    quotes = iter(["amount * RATE", "apply_surcharge(waived=False)"])
    server.script = lambda request: call("submit_verdict", verdict="CONFIRMED", note="So.", quotes=[next(quotes)])
    site.settings(seats={"local": server.seat()}, second_opinion="all")
    site.run("--update")
    site.edit("till.py", "False", "True")
    assert site.run("--offline").claim["stale"]


def test_what_the_claims_words_name_is_shown_and_rested_on(site, server):
    site.write({"till.py": "def charge(card):\n    return 7\n"})
    site.evidence(row(1, "`charge()` adds the fee."))
    site.run("--update")
    assert "<definition charge in till.py>" in server.requests[0].opening
    site.edit("till.py", "7", "8")
    assert site.run("--offline").claim["stale"]


def test_a_claim_with_only_a_probe_is_shown_source(site, server):
    site.evidence(probe_row(1, "echo 3", "3", "`refund` negates the amount."))
    site.run()
    assert "9|    return -amount" in server.requests[0].opening


def test_the_usages_of_what_a_claim_rules_out_are_shown_and_rested_on(site, server):
    site.evidence(row(1, "The shop never calls `eval`."))
    site.run("--update")
    assert "<search for eval in *.py>\nNo matches." in server.requests[0].opening
    site.write({"till.py": "eval('1')\n"})
    assert site.run("--offline").claim["stale"]
