import json
from typing import get_args

import pytest

from pytest_investigate.core.result import ReferenceKind, RunError
from pytest_investigate.report import sarif
from pytest_investigate.report.entries import Regions
from pytest_investigate.sources.recognition import is_generated


def run_of(report, base=""):
    return json.loads(sarif.render(report, base))["runs"][0]


def places(report, base=""):
    return {each["ruleId"]: each["locations"][0]["physicalLocation"] for each in run_of(report, base)["results"]}


def fingerprints(report):
    return [each["partialFingerprints"]["primaryLocationLineHash"] for each in run_of(report)["results"]]


def region(*numbers):
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), numbers, strict=True))


def test_it_names_its_schema(everything):
    assert json.loads(sarif.render(everything, ""))["$schema"] == "https://json.schemastore.org/sarif-2.1.0.json"


@pytest.mark.parametrize("field", ["shortDescription", "fullDescription", "help"])
def test_each_rule_has_what_github_requires(everything, field):
    assert all(0 < len(rule[field]["text"]) <= 1024 for rule in run_of(everything)["tool"]["driver"]["rules"])


def test_each_kind_of_reference_has_a_rule(everything):
    ids = {rule["id"] for rule in run_of(everything)["tool"]["driver"]["rules"]}
    assert {f"reference/{kind}" for kind in get_args(ReferenceKind)} <= ids


def test_what_passed_or_is_unread_is_left_out(everything):
    assert list(places(everything)) == ["refuted", "reference/link"]


def test_a_statement_is_marked_across_its_lines(everything):
    assert places(everything)["refuted"]["region"] == region(3, 31, 4, 18)


def test_a_reference_is_marked_in_utf16_columns(everything):
    assert places(everything)["reference/link"]["region"] == region(3, 20, 3, 28)


def test_paths_start_at_the_checkout(everything):
    assert places(everything, "my app")["refuted"]["artifactLocation"] == {"uri": "my%20app/README.md"}


@pytest.mark.parametrize(
    ("content", "words", "expected"),
    [
        (b"\xef\xbb\xbfone two\r\nthree\r\n", "two three", (1, 5, 2, 6)),
        (b"> one two\n> three\n", "two three", (1, 7, 2, 8)),
        (b"one\ntwo\n", "two", (1, 1, 1, 4)),
        (b"one\ntwo\n", "", (1, 1, 1, 4)),
        (b"\xff\xfe", "one", (1, 1, 1, 1)),
        (b"", "one", (1, 1, 1, 1)),
    ],
)
def test_regions(tmp_path, content, words, expected):
    (tmp_path / "a.md").write_bytes(content)
    start, end = Regions(tmp_path).of("a.md", 1, words)
    assert (start.line, start.utf16_column, end.line, end.utf16_column) == expected


def test_a_fingerprint_outlives_a_move_and_a_new_note(report_of, claim):
    before = report_of(claim(1, verdict="REFUTED"))
    after = report_of(claim(1, verdict="REFUTED", note="another", line=40))
    assert fingerprints(before) == fingerprints(after)


def test_findings_on_one_line_have_their_own_fingerprints(everything):
    everything.items.append(everything.items[-1])
    assert len(set(fingerprints(everything))) == 3


def test_failures_are_kept_when_there_are_too_many_results(report_of, claim, monkeypatch):
    monkeypatch.setattr(sarif, "_MOST_RESULTS", 1)
    report = report_of(claim(1, verdict="UNVERIFIABLE"), claim(2, verdict="REFUTED"))
    assert list(places(report)) == ["refuted"]


def test_an_error_with_no_file_is_an_unsuccessful_run(report_of):
    report = report_of()
    report.errors.append(RunError("no verifier"))
    assert run_of(report)["invocations"][0]["executionSuccessful"] is False


def test_it_is_known_for_ours(everything, tmp_path):
    (tmp_path / "r.sarif").write_text(sarif.render(everything, ""))
    assert is_generated(tmp_path / "r.sarif")
