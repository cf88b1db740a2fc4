"""The page in a real Chromium, in a frame that is as wide as a phone or a desktop."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from pytest_investigate.report.files import render_html

HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"> `</code><img src=y>` \x1b[2J"
#: Headless Chromium will not make a window narrower than 500 pixels, so the page is put in a frame.
FRAME = """<!doctype html><meta charset="utf-8"><body>
<iframe width="{width}" height="800" srcdoc="{page}" onload="{look}"></iframe></body>"""
LOOK = """
const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
const shown = () => all("details").filter(each => each.offsetParent).map(each => each.querySelector("b").innerText);
const seen = {all: shown(), open: all("details[open]").length, title: page.title, images: all("img").length};
for (const box of ["#failed", "#stale", "#kept", "[value=refuted]", "[value=broken]"]) {
  page.querySelector(box).click(); seen[box] = shown(); page.querySelector(box).click();
}
all("details").forEach(each => each.open = true);
seen.text = page.body.innerText;
seen.code = all("code").map(each => each.innerText);
seen.script = page.querySelector(".script").innerText;
seen.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
seen.room = Math.min(...all("dd").map(each => each.offsetWidth));
const field = page.querySelector("#text");
field.value = "ONLY RENAMED"; field.dispatchEvent(new Event("input", {bubbles: true})); seen.search = shown();
document.body.textContent = JSON.stringify(seen);
"""


@pytest.fixture
def page(everything, report_of, claim):
    long_name = "very_long_" * 20
    everything.items += report_of(claim(4, HOSTILE, note=long_name, file=f"{long_name}.md", stale=True)).items
    return render_html(everything, "")


@pytest.fixture
def look(page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("needs Chromium")

    def look(width):
        frame = tmp_path / "frame.html"
        frame.write_text(FRAME.format(width=width, page=html.escape(page), look=html.escape(LOOK)), "utf-8")
        flags = "--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking"
        flags += " --disable-component-update --dump-dom"
        command = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", frame.as_uri()]
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
        return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))

    return look


def test_it_needs_nothing_else(page):
    assert not re.search(r"""(src|href)=["']|@import|url\(""", page)


@pytest.mark.browser
def test_on_a_desktop(look):
    seen = look(1200)
    assert seen["all"] == ["line 3", "line 3", "line 6", "1", "2", "3", "4"]
    assert seen["open"] == 2
    assert seen["#failed"] == ["line 3", "line 3"]
    assert seen["#stale"] == ["4"]
    assert seen["#kept"] == ["2", "3"]
    assert seen["[value=refuted]"] == seen["[value=broken]"] == seen["all"][1:]
    assert seen["search"] == ["3"]
    assert seen["text"].startswith("Failed: 2 failed, 4 passed")
    assert {"fee()", "3%", "rates.py", "</code><img src=y>"} <= set(seen["code"])
    assert "`" not in seen["text"]
    assert "Rename it (#12)" in seen["text"]
    assert "-RATE = 0.03\n+RATE = 0.04" in seen["text"]
    assert seen["script"].startswith(
        "import shop\nfor amount in (1, 20):\n    assert shop.refund(amount) == -amount, '<b>"
    )
    assert seen["title"] == "Claims, run r1"
    assert seen["images"] == 0
    assert "\\x1b[2J" in seen["text"]


@pytest.mark.browser
def test_on_a_phone(look):
    seen = look(320)
    assert seen["overflow"] == 0
    assert seen["room"] > 230
