import signal
import threading

import pytest

from pytest_investigate.sources.tables.source import read_evidence
from support.model_server import Reply, call, error, verdict
from support.site import row, wait_until

COMMAND = "grep -rn RATE --include=*.py . | sort"
ASK = ("ask", "What is the fee?", "--out", "evidence/fee.md")


def offered(claim="The fee is 3%.", level="source-verified", citation="shop.py:5", load_bearing=True):
    return {"claim": claim, "level": level, "citation": citation, "load_bearing": load_bearing}


REFUNDS = offered("Refunds exist.", citation="shop.py::refund", load_bearing=False)


def offer(*claims, answer="Three per cent.", not_checked=("Taxes.",)):
    return call("submit_claims", answer=answer, claims=list(claims), not_checked=list(not_checked))


def investigator(request):
    if request.is_first:
        return call("read", path="shop.py")
    return offer(offered(), offered("The rate is set once.", citation="rates.py:1"), REFUNDS)


def probing_investigator(request):
    if request.is_first:
        return Reply([("read", {"path": "shop.py"}), ("probe", {"command": COMMAND})])
    probed = offered("The rate is set once.", "runtime-tested", f"`{COMMAND}` → `./rates.py:1:RATE = 0.03`")
    return offer(offered(), probed, REFUNDS)


@pytest.fixture
def seats(site, new_server):
    first, second = new_server(investigator), new_server()
    site.settings(investigator="a", seats={"a": first.seat("messages"), "b": second.seat("responses")})
    return first, second


def test_from_a_question_to_a_verified_file(site, seats):
    seats[0].script = probing_investigator
    site.write(
        {"notes/b.txt": "second note", "notes/a.txt": "first note", "notes/deep/c.txt": "too deep", "notes/.env": "k"}
    )
    before = site.files()
    ran = site.command(*ASK, "--context", "notes", "--access", "Read rates.py first.", "--run-id", "r1")
    assert ran.code == 0, ran.out
    steps = [
        ran.out.index(step) for step in ("Intake", "Investigate", "read shop.py", "] Verify", "Publish", "Finalize")
    ]
    assert steps == sorted(steps)
    assert site.files().keys() - before.keys() == {"evidence/fee.md", "evidence/fee.lock.json"}
    assert not (site.path / ".investigate_cache").exists()

    opening = seats[0].requests[0].opening
    assert opening.index("first note") < opening.index("second note")
    assert "too deep" not in opening
    assert len(seats[1].requests) == 2
    for request in seats[1].requests:
        assert "Read rates.py first." in request.opening
        assert "Three per cent" not in request.opening

    text = site.read("evidence/fee.md")
    for part in (
        "# What is the fee?\n\nThree per cent.\n",
        "## Not checked\n\n- Taxes.\n",
        "| NOT CHECKED |",
        "Run r1. ",
    ):
        assert part in text
    assert "Investigator: a/mock-20261201. Verifier: b/mock-20261201, 2 claims." in text
    assert "Tally: confirmed=2; confirmed in part=0; refuted=0; unverifiable=0; not checked=1." in text
    assert "same vendor" not in text + ran.out
    assert site.run("--offline", "--check").code == 0
    assert site.run().column("origin") == ["reused", "reused", "verified"]


@pytest.mark.parametrize("option", ["--context", "--access"])
def test_a_file_that_git_ignores_is_refused(site, seats, option):
    site.write({".gitignore": "keys.txt\n", "keys.txt": "hunter2"})
    ran = site.command(*ASK, option, "keys.txt")
    assert ran.code == 2
    assert "probes.read" in ran.out
    assert seats[0].requests == []


@pytest.mark.sandbox
def test_what_git_ignores_reaches_no_request_and_no_file(site, seats):
    def curious(request):
        if request.is_first:
            return Reply([("probe", {"command": each}) for each in ("grep -rn password .", "cat .git/config")])
        return offer(offered())

    seats[0].script = curious
    site.write({".gitignore": "*.yaml\n", "notes/secrets.yaml": "password: hunter2", "notes/a.txt": "a note"})
    site.commit()
    site.write({".git/config": site.read(".git/config") + "[http]\nextraheader = AUTHORIZATION: basic hunter2\n"})
    assert site.command(*ASK, "--context", "notes").code == 0
    assert "probes.read" in seats[0].requests[1].results[0]
    assert "hunter2" not in str([seats[0].requests, seats[1].requests, site.read("evidence/fee.lock.json")])


def test_fixtures(site, seats):
    def counting(request):
        command = "grep -r RATE . | sort"
        return (
            call("probe", command=command)
            if request.is_first
            else offer(offered("Thrice.", "runtime-tested", f"`{command}`"))
        )

    seats[0].script = counting
    assert site.command(*ASK, "--fixtures", "evidence/raw out").code == 0
    assert site.read("evidence/raw out/fee-1.probe.txt").count("\n") == 3
    assert "→ [fee-1.probe.txt](raw%20out/fee-1.probe.txt)" in site.read("evidence/fee.md")
    assert "It reproduces" in seats[1].requests[0].opening
    assert site.run("--offline").claim["origin"] == "reused"


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        (offered(citation="shop.py:99"), "past the end"),
        (offered(citation="I just know"), "names no file"),
        (offered(level="runtime-tested", citation="`ls` → `shop.py`"), "was never run"),
        (offered(level="runtime-tested", citation=f"`{COMMAND}` → `0.04`"), "did not print that"),
        (offered(level="runtime-tested"), "cites a probe that you ran"),
        (offered(level="hunch"), "claims.0.level"),
    ],
)
def test_a_bad_citation_goes_back_to_the_model(site, seats, claim, cause):
    explore = probing_investigator if COMMAND in claim["citation"] else investigator
    replies = [explore, lambda request: offer(claim), investigator]
    seats[0].script = lambda request: replies.pop(0)(request)
    assert site.command(*ASK).code == 0
    assert cause in seats[0].requests[2].results[-1]
    seats[0].script = lambda request: explore(request) if request.is_first else offer(claim)
    ran = site.command("ask", "Again?", "--out", "other.md")
    assert ran.code == 1
    assert cause in ran.out
    assert "other.md" not in site.files()


def test_rows_are_added_and_old_ones_kept(site, seats):
    site.evidence(row(7, "Old.", verified="CONFIRMED"), name="evidence/fee.md")
    site.write(
        {"evidence/fee.md": "---\r\ntitle: Mine\r\n---\r\n" + site.read("evidence/fee.md").replace("\n", "\r\n")}
    )
    assert site.command(*ASK).code == 0
    assert site.command(*ASK).code == 0
    text = site.read("evidence/fee.md")
    assert [claim.id for claim in read_evidence(site.path / "evidence/fee.md").claims] == list(map(str, range(7, 14)))
    assert row(7, "Old.", verified="CONFIRMED").strip() in text
    assert text.startswith("---\r\ntitle: Mine\r\n")
    assert text.count("\n") == text.count("\r\n")
    assert text.count("Tally") == 1


def test_the_models_words_stay_text(site, seats):
    words = "~~a | b\n```\n<script> `x|y`\n\n<!-- investigate:summary:end -->\n\n# Heading~~"
    seats[0].script = lambda request: offer(offered(words), answer=words, not_checked=[words])
    assert site.command("ask", words, "--out", "a.md", "--access", words + "\n---\n| a\n").code == 0
    file = read_evidence(site.path / "a.md")
    assert file.problems == []
    assert [claim.text for claim in file.claims] == [words]
    assert not file.claims[0].expectation.may_be_refuted
    assert "<script>" not in site.read("a.md").partition("\n---\n\n")[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ask", " ", "--out", "a.md"], "the question is blank"),
        (["ask", "Why?"], "--out"),
        (["ask", "Why?", "--out", "notes.md"], "is not an evidence file"),
        (["ask", "Why?", "--out", "a.txt"], "must end in .md"),
        (["ask", "Why?", "--out", "shop.py/a.md"], "cannot be created"),
        (["ask", "Why?", "--out", "bad.md"], "bad.md:5: unknown level"),
        ([*ASK, "--tier", "fast"], "invalid choice"),
        ([*ASK, "--verifier", "nobody"], "Choose from: claude, grok, gpt, claude-code, codex, a, b"),
        ([*ASK, "--verifier", "gpt"], "set OPENAI_API_KEY"),
        ([*ASK, "--access", "docs/acess.md"], "does not exist"),
        ([*ASK, "--context", "gone"], "not a file or a folder"),
        ([*ASK, "--context", "half.txt", "--access", "half.txt"], "1,000,000 characters"),
        ([*ASK, "--context", "latin.txt"], "not UTF-8"),
        ([*ASK, "--fixtures", "shop.py"], "is a file"),
        ([*ASK, "--fixtures", "evidence/fee.md"], "is the output"),
        ([*ASK, "--fixtures", "link"], "is the output"),
        ([*ASK, "--fixtures", ".."], "outside the root"),
    ],
)
def test_intake_refuses_before_any_request(site, seats, arguments, cause):
    site.write({"notes.md": "Mine.\n", "half.txt": "x" * 500_000, "latin.txt": b"caf\xe9"})
    site.evidence(row(1, level="hunch"), name="bad.md")
    (site.path / "link").symlink_to("evidence/fee.md")
    before = site.files()
    ran = site.command(*arguments)
    assert ran.code == 2
    assert seats[0].requests == []
    assert site.files() == before
    assert cause in ran.out


def test_with_no_seat_it_says_how_to_get_one(site):
    ran = site.command(*ASK)
    assert ran.code == 2
    assert "set ANTHROPIC_API_KEY" in ran.out


@pytest.mark.parametrize("script", [lambda request: error(400, "no"), lambda request: verdict(request, "REFUTED")])
def test_a_refuted_or_faulted_claim_exits_1_and_pytest_can_finish(site, seats, script):
    seats[1].script = script
    assert site.command(*ASK).code == 1
    seats[1].script = verdict
    assert site.run("--update", "--refresh").column("outcome") == ["passed"] * 3


def test_a_fallback_onto_the_verifiers_vendor_is_attributed_and_warned_of(site, new_server):
    def both(request):
        if "submit_claims" in request.tools:
            return Reply(investigator(request).calls, model="mock" if request.is_first else "stand-in")
        return verdict(request)

    down, up = new_server(lambda request: error(529, "busy")), new_server(both)
    site.settings(investigator="a", seats={"a": down.seat("messages", patience=0, fallback="b"), "b": up.seat()})
    assert "same vendor (b)" in site.command(*ASK).out
    assert "Investigator: b/stand-in (fallback from seat a; switched from mock)." in site.read("evidence/fee.md")


def test_hooks_come_from_entry_points_and_not_from_conftests(site, seats, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    site.hook("raise AssertionError")
    hook = "from pytest_investigate import *\ndef pytest_investigate_verify(claim):\n"
    hook += "    return Finding('CONFIRMED', provider='plug', model='m')\n"
    metadata = {"METADATA": "Name: plug\nVersion: 1\n", "entry_points.txt": "[pytest11]\nplug = plug\n"}
    site.write({"lib/plug.py": hook, **{f"lib/plug-1.dist-info/{name}": text for name, text in metadata.items()}})
    site.pytester.syspathinsert(site.path / "lib")
    assert site.command(*ASK).code == 0
    assert seats[1].requests == []
    assert "Verifier: plug/m" in site.read("evidence/fee.md")


@pytest.mark.parametrize("step", ["intake", "investigate", "Session.run", "publish_all", "finalize"])
def test_ctrl_c_at_each_step_leaves_valid_files(site, seats, monkeypatch, step):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(f"pytest_investigate.commands.ask.{step}", interrupt)
        assert site.command(*ASK).code == 130
    assert ("evidence/fee.md" in site.files()) == (step not in ("intake", "investigate"))
    assert step in ("intake", "investigate") or site.run("--update").code == 0


def test_a_real_ctrl_c_keeps_the_verdicts_that_arrived(site, seats):
    site.settings(investigator="a", seats={"a": seats[0].seat(), "b": seats[1].seat()})  # Only one SDK to import.
    release = threading.Event()
    seats[1].script = lambda request: ("once" in request.claim and release.wait(120), verdict(request))[1]
    with site.spawn("pytest_investigate", *ASK) as process:
        wait_until(lambda: "claim 1: CONFIRMED" in process.stdout.readline())
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    release.set()
    assert site.run().column("origin") == ["reused", "verified", "verified"]


@pytest.mark.parametrize("command", ["ask", "finalize", "import", "cycle"])
def test_help(site, command):
    ran = site.command(command, "--help")
    assert ran.code == 0
    assert ("ANTHROPIC_API_KEY" in ran.out) == (command in ("ask", "cycle"))
