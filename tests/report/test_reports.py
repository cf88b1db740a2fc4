import html
import json
import re

import pytest
from markdown_it import MarkdownIt

from support.site import probe_row, row

HOSTILE = (
    "</script><img src=x onerror=\"document.title='owned'\"> a|b [x](y) {0} 100%\n"
    "::error::forged ##[error]x \x1b[2J\u202e ✓"
)


@pytest.fixture
def mixed(site):
    site.evidence(row(1), row(2, "<b>Bold</b> claim.", "shop.py:9"), row(3), name="my docs/facts.md")
    site.hook()
    site.run("--update")
    site.commit()
    site.edit("shop.py", "-amount", "0")
    site.tell({"2": {"verdict": "REFUTED", "note": HOSTILE, "quotes": [HOSTILE]}})


def test_json(site, mixed):
    report = site.run("--run-id=r1").report
    assert report["format"] == 1
    assert report["run_id"] == "r1"
    assert report["warnings"] == []
    assert report["tally"] == {
        "confirmed": 2,
        "confirmed in part": 0,
        "refuted": 1,
        "unverifiable": 0,
        "not checked": 0,
    }
    expected = {"id": "my docs/facts.md::claim-2", "claim": "<b>Bold</b> claim.", "verdict": "REFUTED", "note": HOSTILE}
    expected |= {
        "outcome": "failed",
        "origin": "verified",
        "stale": True,
        "broken": False,
        "provider": "acme",
        "model": "rules",
    }
    assert report["claims"][1].items() >= expected.items()


def test_the_terminal_obeys_nothing(site, mixed, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("CI", "true")
    with site.spawn("pytest", "--investigate", "-rA") as process:
        out = process.stdout.buffer.read().decode("cp1252")
    assert "1 failed, 2 passed" in out
    assert not re.search(r"\x1b|##\[|^\s*::", out, re.MULTILINE)


def test_github(site, mixed, monkeypatch, tmp_path):
    (tmp_path / "summary").write_text("Earlier.\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    [command] = re.findall(r"(?m)^\s*::.*", site.pytest().out)
    assert command.startswith(
        "::error file=my docs/facts.md,line=6,title=my docs/facts.md%3A%3Aclaim-2%3A REFUTED::Claim: "
    )
    assert "100%25%0A" in command
    assert re.match(r"(?s)Earlier.\n.*Tally: confirmed=2", (tmp_path / "summary").read_text())


def test_markdown(site, mixed):
    site.run("--report=out/r.md")
    page = MarkdownIt("commonmark").enable("table").render(site.read("out/r.md"))
    assert not {"img", "script", "a", "b"} & set(re.findall(r"<(\w+)", page))
    assert HOSTILE.split("\n")[0] in html.unescape(page)
    assert len(site.pytest().report["claims"]) == 3


def test_sarif(site, mixed):
    site.write({"bad.md": site.read("my docs/facts.md").replace("source-verified", "hunch", 1)})
    site.pytest("--report=r.sarif", "-k", "format or facts")
    log = json.loads(site.read("r.sarif"))
    [run] = log["runs"]
    refuted, malformed = run["results"]
    assert log["version"] == "2.1.0"
    assert refuted["ruleId"] == "refuted"
    assert refuted["level"] == "error"
    assert malformed["ruleId"] == "format"
    assert {"refuted", "format"} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    place = refuted["locations"][0]["physicalLocation"]
    assert place["artifactLocation"] == {"uri": "my%20docs/facts.md"}
    row = site.read("my docs/facts.md").split("\n")[5]
    assert place["region"] == {"startLine": 6, "startColumn": 1, "endLine": 6, "endColumn": len(row) + 1}
    assert "\\[x\\](y) {{0}}" in refuted["message"]["text"]


def test_a_file_name_stays_text(site, run, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    hostile, reports = "a\n::warning::forged\x1b[2J", ["r.md", "r.html", "r.sarif", "r.json"]
    site.evidence(probe_row(1, "echo 3", "4"), probe_row(2, "echo 3", "3"), name=f"{hostile}.md")
    site.evidence(row(1, level="hunch"), name=f"{hostile} malformed.md")
    out = run("-vv", "--update", *(f"--report={name}" for name in reports)).out
    assert not re.search(r"\x1b|^\s*::warning", out, re.MULTILINE)
    assert [name for name in reports if "\x1b" in site.read(name)] == []
