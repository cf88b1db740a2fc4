import pytest

from pytest_investigate.documents.reading import read_document, sections_of


def last_passage(text):
    return list(sections_of(read_document("a.md", text)))[-1].passages[-1]


@pytest.mark.parametrize(
    "heading",
    [
        "## Retries",
        '<h2 align="center">Retries</h2>',
        "<details>\n<summary><b>Retries</b></summary>",
        "**Retries**",
        "__Retries:__",
        "---\ntitle: 'Retries'\n---",
        '+++\ntitle = "Retries"\n+++\n\n## Default',
    ],
)
def test_whatever_stands_for_a_heading_is_in_the_context(heading):
    text = f"{heading}\n\nIt is a number.\n\nIt defaults to 3.\n"
    assert last_passage(text).context != last_passage(text.replace("Retries", "Timeout")).context


@pytest.mark.parametrize("above", ["**Retries** are cheap.", "**Retries**\n\n**Other**", "**Retries**\n\n## Other"])
def test_other_words_above_are_not(above):
    text = f"{above}\n\nIt defaults to 3.\n"
    assert last_passage(text).context == last_passage(text.replace("Retries", "Timeout")).context
