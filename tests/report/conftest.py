"""A run with one of everything, put together without running it."""

from dataclasses import replace

import pytest

from pytest_investigate.core.claim import Claim, Level, Verdict
from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.record import Acceptance, Recall, Record, State, StoredWitness
from pytest_investigate.core.result import (
    BrokenReference,
    ItemResult,
    Obstacle,
    ReferenceCounts,
    ReferenceResult,
    RunReport,
)
from pytest_investigate.core.settings import Settings
from pytest_investigate.engine.gate import Gate, Judgement

README = """\
# Shop 🛒

🛒 See [the rates](rates.py). The fee is
`3%` of an order. Refunds are free.

## Later
"""
SCRIPT = ("import shop", "for amount in (1, 20):", f"    assert shop.refund(amount) == -amount, '<b>{'long ' * 30}'")


def result_of(number, text="The fee is 3%.", verdict="CONFIRMED", note="why", file="facts.md", stored=(), **changed):
    claim = Claim(str(number), text, Level.SOURCE_VERIFIED, "`shop.py:5`", name=f"claim-{number}", line=number)
    said = {"verdict": Verdict(verdict), "note": note}
    by = Attribution("acme", "rules")
    record = Record(claim=text, level=claim.level, citation="", by=by, run_id="r", at="", **said, **dict(stored))
    judgement = Judgement(origin="reused", record=record, **said)
    return replace(
        Gate(file, file, Settings(fail_on=["refuted"])).decide(claim, Recall(State.NONE), judgement), **changed
    )


@pytest.fixture
def claim():
    return result_of


@pytest.fixture
def report_of(tmp_path):
    def report(*results):
        items = [ItemResult(each.id, each.file, each.outcome, (each,)) for each in results]
        return RunReport("r1", items, top=tmp_path)

    return report


@pytest.fixture
def everything(report_of, tmp_path):
    (tmp_path / "README.md").write_text(README, "utf-8")
    witnessed = {"witness": StoredWitness(language="python", script=SCRIPT)}
    accepted = {"accepted": Acceptance("Ann", "2026-01-02T00:00:00Z", "Only renamed.")}
    in_readme = {"file": "README.md", "id": "README.md::#shop-"}
    report = report_of(
        result_of(1, "Unchanged `fee()`."),
        result_of(2, "Witnessed.", stored=witnessed, kept_by="witness"),
        result_of(3, "Accepted.", stored=accepted, kept_by="person"),
        result_of(
            3,
            "The fee is `3%` of an order.",
            "REFUTED",
            "`RATE` is 0.04.",
            stored={"quotes": ("RATE = 0.04",)},
            words="The fee is `3%` of an order.",
            changes=("rates.py::RATE changed\n-RATE = 0.03\n+RATE = 0.04",),
            **in_readme,
        ),
        result_of(6, "Later", "NOT CHECKED", record=None, origin="none", obstacle=Obstacle.UNREAD, **in_readme),
    )
    link = BrokenReference(
        file="README.md",
        line=3,
        text="rates.py",
        kind="link",
        message="`rates.py` does not exist.",
        removed_in="ab12" * 10,
        removed_by="Rename it (#12)",
        suggestion="prices.py",
        proven=True,
    )
    report.items.append(ItemResult("GUIDE.md::references", "GUIDE.md", "passed", counts=ReferenceCounts(2, 0)))
    references = (ReferenceResult("README.md", link, "failed"),)
    report.items.append(
        ItemResult("README.md::references", "README.md", "failed", references=references, counts=ReferenceCounts(3, 0))
    )
    return report
