import pytest

from pytest_investigate.core.result import RunError
from pytest_investigate.report import github


def test_a_statement_is_annotated_on_its_own_line(everything):
    statement, _ = github.annotations(everything, "app")
    assert statement.startswith("::error file=app/README.md,line=3,title=README.md%3A%3A#shop-%3A REFUTED::Says: ")


def test_a_reference_is_annotated_on_its_own_line(everything):
    _, link = github.annotations(everything, "")
    assert link.startswith("::error file=README.md,line=3,title=README.md%3A%3Areferences%3A broken link::Problem: ")


def test_an_annotation_says_what_to_do(everything):
    assert all("%0ANext: " in each for each in github.annotations(everything, ""))


@pytest.mark.parametrize("name", ["a\n::error::b.md", "a\r\x1b[2J.md", "a,line=9::##[error].md", "a\udcff.md"])
def test_a_file_name_makes_no_command(report_of, claim, name):
    report = report_of(claim(1, verdict="REFUTED", file=name))
    report.errors.append(RunError("malformed", name, 1))
    for line in github.annotations(report, ""):
        assert line.isprintable()
        assert line.split("::")[1].count(",") == 2
        assert "##[" not in line
