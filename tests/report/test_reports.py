import html
import json
import os
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from support.site import row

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
    report = site.run("--investigate-run-id=r1").report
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
    [command] = re.findall(r"(?m)^\s*::.*", site.run().out)
    assert command.startswith(
        "::error file=my docs/facts.md,line=6,title=my docs/facts.md%3A%3Aclaim-2%3A REFUTED::Claim: "
    )
    assert "100%25%0A" in command
    assert re.match(r"(?s)Earlier.\n.*Tally: confirmed=2", (tmp_path / "summary").read_text())


def test_markdown(site, mixed):
    site.run("--report=out/r.md")
    page = MarkdownIt("commonmark").enable("table").render(site.read("out/r.md"))
    assert set(re.findall(r"<(\w+)", page)) == {
        "h1",
        "h2",
        "p",
        "ul",
        "li",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "em",
        "strong",
        "br",
    }
    assert page.count("<td>") == 15
    assert HOSTILE.split("\n")[0] in html.unescape(page)
    assert len(site.run().report["claims"]) == 3


def test_sarif(site, mixed):
    site.write({"bad.md": site.read("my docs/facts.md").replace("source-verified", "hunch", 1)})
    site.run("--report=r.sarif", "-k", "format or facts")
    log = json.loads(site.read("r.sarif"))
    [run] = log["runs"]
    refuted, malformed = run["results"]
    assert log["version"] == "2.1.0"
    assert refuted["ruleId"] == "refuted"
    assert refuted["level"] == "error"
    assert malformed["ruleId"] == "format"
    assert {"refuted", "format"} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert refuted["locations"] == [
        {"physicalLocation": {"artifactLocation": {"uri": "my%20docs/facts.md"}, "region": {"startLine": 6}}}
    ]
    assert "\\[x\\](y) {{0}}" in refuted["message"]["text"]


DRIVER = """<script>{
const claims = [...document.querySelectorAll("details")];
const shown = () => claims.filter(d => d.offsetParent).map(d => d.dataset.id.at(-1)).join("");
const seen = {all: shown(), title: document.title, foreign: document.querySelectorAll("img, summary b b").length};
for (const box of ["#failed", "#stale", "[value=refuted]"]) {
  document.querySelector(box).click(); seen[box] = shown(); document.querySelector(box).click();
}
const field = document.querySelector("#text");
field.value = "BOLD"; field.dispatchEvent(new Event("input", {bubbles: true})); seen.text = shown();
seen.bar = [...document.querySelectorAll("#bar span")].map(span => span.offsetWidth);
seen.body = document.querySelector("details[open]").innerText;
document.body.textContent = JSON.stringify(seen);
}</script>"""


@pytest.mark.browser
def test_the_html_page_in_a_browser(site, mixed, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("needs Chromium")
    site.run("--report=r.html", "--investigate-run-id=r1")
    assert not re.search(r"""(src|href)=["']|@import|url\(""", site.read("r.html"))
    site.write({"r.html": site.read("r.html") + DRIVER})
    flags = "--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking"
    flags += " --disable-component-update"
    command = [
        browser,
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        (site.path / "r.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    body, (confirmed, refuted) = seen.pop("body"), seen.pop("bar")
    assert seen == {
        "all": "123",
        "title": "Claims, run r1",
        "foreign": 0,
        "#failed": "2",
        "#stale": "2",
        "[value=refuted]": "13",
        "text": "2",
    }
    assert confirmed / refuted == pytest.approx(2, abs=0.2)
    assert all(
        part in body for part in (HOSTILE.split("\n")[0], "<b>Bold</b>", "shop.py::refund changed", "+    return 0")
    )
