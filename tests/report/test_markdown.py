import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_investigate.core.result import Reason, RunError
from pytest_investigate.report import markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
LIVE = ["@someone", "#12", "acme/shop#12", "GH-12", "https://example.com/a_b", "www.example.com", "a@example.com"]
LIVE += [":smile:"]


def outside_code(text):
    return html.unescape(re.sub(r"(?s)<code.*?</code>", "", PARSER.render(text)))


def test_what_failed_comes_first_then_what_changed_then_the_rest_folded(everything):
    text = markdown.render(everything, "")
    assert re.search(r"(?s)### Failed.*broken link.*### Changed.*Witnessed.*Accepted.*<details>.*Unchanged", text)


@pytest.mark.parametrize(
    "part",
    [
        "## Claims: 2 failed, 3 passed, 1 skipped",
        "References: 5 checked in 2 documents, 1 broken.",
        "#### `README.md:3` REFUTED\n\n**Says:** The fee is `3%` of an order.",
        "```diff\nrates.py::RATE changed\n-RATE = 0.03\n+RATE = 0.04\n```",
        "Rename it (`#12`)",
        "CONFIRMED, kept by a witness",
        "`investigate fix --write`",
    ],
)
def test_it_says(everything, part):
    assert part in markdown.render(everything, "")


def test_what_was_inherited_is_folded(report_of, claim):
    report = report_of(claim(1, stale=True, outcome="xfailed", reason=Reason.INHERITED, detail="stale"))
    assert "### Changed" not in markdown.render(report, "")


def test_twenty_quiet_claims_take_little_room(report_of, claim):
    report = report_of(*(claim(number, "A claim. " * 12, note="A note. " * 100) for number in range(20)))
    assert len(markdown.render(report, "")) < 4000


@pytest.mark.parametrize("letter", ["x", "<", "語", "\x1b", "`x` "])
def test_it_fits_a_comment_and_counts_what_it_left_out(report_of, claim, letter):
    text = letter * 3000
    verdicts = ["REFUTED", "CONFIRMED"] * 200
    report = report_of(*(claim(n, text, each, text, changes=(f"a\n{text}",) * 30) for n, each in enumerate(verdicts)))
    report.errors += [RunError(text)] * 50
    written = markdown.render(report, "")
    assert len(written.encode()) <= markdown.LIMIT
    assert "### Failed\n\n#### " in written
    assert written.endswith("more, in the HTML and JSON reports.\n\n</details>\n")


@pytest.mark.parametrize("verdict", ["REFUTED", "UNVERIFIABLE"])
@pytest.mark.parametrize("word", LIVE)
def test_nothing_is_left_for_a_code_host_to_link(report_of, claim, word, verdict):
    report = report_of(claim(1, f"Ask ({word}).", verdict, f"`a`{word}`b` and `{word}", file=f"{word}.md"))
    report.warnings.append(word)
    written = markdown.render(report, "")
    assert word in written
    assert word not in outside_code(written)


@pytest.mark.parametrize("verdict", ["REFUTED", "CONFIRMED"])
def test_a_file_name_stays_on_its_line(report_of, claim, verdict):
    written = markdown.render(report_of(claim(1, verdict=verdict, file="a\n# b|\x1b[2J`.md")), "")
    assert "<code>a\\n# b|\\x1b[2J`.md:1</code>" in PARSER.render(written)


def test_a_quote_cannot_close_its_fence(report_of, claim):
    report = report_of(claim(1, verdict="REFUTED", stored={"quotes": ("a\n```\n@someone\n</details>",)}))
    assert "@someone" not in outside_code(markdown.render(report, ""))


@given(st.lists(st.sampled_from([*"`\\ _*<>&[]()!|~$a.\n", "``", "<b>", "&amp;", *LIVE]), max_size=12).map("".join))
def test_any_text_is_shown_as_words_and_code(text):
    page = PARSER.renderInline(markdown.as_prose(text, 1000))
    assert set(re.findall(r"<(\w+)", page)) <= {"code"}
    shown = html.unescape(re.sub(r"</?code>", "", page))
    assert re.sub(r"[\s`]", "", shown) == re.sub(r"[\s`]", "", text)
