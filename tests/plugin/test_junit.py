from xml.etree import ElementTree

import pytest

from pytest_investigate.sources.recognition import without_verdicts
from support.site import row


@pytest.fixture
def claims(site):
    site.evidence(row(1), row(2))
    site.hook(verdicts={"2": {"verdict": "REFUTED", "note": "<no> \x1b"}})


def suite_of(site, *arguments):
    site.pytest("--junitxml=junit.xml", *arguments)
    return ElementTree.parse(site.path / "junit.xml").find("testsuite")


def properties(element):
    return [(each.get("name"), each.get("value")) for each in element.findall("properties/property")]


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_default_family_has_them_on_the_suite_where_its_schema_allows_them(site, claims, workers):
    suite = suite_of(site, "-n", workers, "-W", "error::pytest.PytestWarning")
    assert suite.findall("testcase/properties") == []
    assert properties(suite) == [
        *[("claim", "facts.md::claim-1"), ("verdict", "CONFIRMED"), ("note", "why"), ("model", "rules")],
        *[("claim", "facts.md::claim-2"), ("verdict", "REFUTED"), ("note", "<no> #x1B"), ("model", "rules")],
    ]


@pytest.mark.parametrize("family", ["xunit1", "legacy"])
def test_the_older_families_have_them_on_each_test_case(site, claims, family):
    suite = suite_of(site, "-o", f"junit_family={family}")
    assert properties(suite.find("testcase")) == [("verdict", "CONFIRMED"), ("note", "why"), ("model", "rules")]
    assert properties(suite) == []


def test_other_plugins_find_them_on_the_report(site, claims):
    spy = "def pytest_runtest_logreport(report):\n    print(report.when, report.user_properties)\n"
    site.write({"conftest.py": site.read("conftest.py") + spy})
    assert "call [('verdict', 'CONFIRMED')," in site.pytest("--junitxml=junit.xml").out


def test_a_tests_own_properties_are_left_alone(site, claims):
    site.write({"test_own.py": "def test_own(request):\n    request.node.user_properties.append(('note', 'mine'))\n"})
    assert properties(suite_of(site).find("testcase[@name='test_own']")) == [("note", "mine")]


def test_pytest_may_run_without_its_junit_plugin(site, claims):
    assert site.pytest("-p", "no:junitxml").column("verdict") == ["CONFIRMED", "REFUTED"]


@pytest.mark.parametrize("family", ["xunit1", "xunit2"])
def test_a_verifier_never_sees_the_file(site, claims, family):
    suite_of(site, "-o", f"junit_family={family}")
    assert without_verdicts("junit.xml", site.read("junit.xml")) is None
