import pytest

from pytest_investigate.core.finding import Attribution
from pytest_investigate.core.text import split_lines
from pytest_investigate.sources.tables import front_matter

COMMENTED = """\
---
# first
title: Fees  # the title
investigate:  # ours
    # on the question
    question: "Why #1?"  # asked twice
# in the margin
    access: |  # a block
        Run it. # This is text.
    context:
      - a.md  # the design
      # more to come
      - b.md
    run_id: old  # set by ask
    # at the end

# on the owner
owner: ops
---
Text
"""


def rewritten(text, **changes):
    lines = split_lines(text)
    matter = front_matter.read(lines, "").model_copy(update=changes)
    written = "".join(front_matter.write(lines, matter, "\n"))
    assert front_matter.read(split_lines(written), "") == matter
    return written


def test_a_comment_in_the_margin_hides_no_key():
    assert front_matter.read(split_lines(COMMENTED), "").run_id == "old"


def test_only_what_changes_is_written():
    assert rewritten(COMMENTED, run_id="new") == COMMENTED.replace("run_id: old", "run_id: new")


def test_every_comment_outlives_a_change_to_its_value():
    written = rewritten(
        COMMENTED, question=None, access="One.\n\nTwo.", context=["a.md", "c.md"], investigator=Attribution("a", "b")
    )
    comments = [line[line.index("# ") :] for line in COMMENTED.split("\n") if "# " in line and "is text" not in line]
    assert [comment for comment in comments if comment not in written] == []
    assert "- a.md  # the design\n" in written


@pytest.mark.parametrize("ours", ["investigate:  # kept", "investigate: {question: why}  # kept", "a: 1\n# kept"])
def test_other_layouts(ours):
    assert "# kept" in rewritten(f"---\n{ours}\n---\n", run_id="new")
