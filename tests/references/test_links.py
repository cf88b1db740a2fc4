import pytest

GUIDE = "# Guide\n\n## Größe\n\n## Set up\n\n## Set up\n\nSetext\n---\n\n<a id='by-hand'></a>\n"
MKDOCS = {"mkdocs.yml": "site_name: x\n"}
SPHINX = {"docs/conf.py": "project = 'x'\n"}


@pytest.mark.parametrize(
    "text",
    [
        "[a](docs/guide.md) [b](/docs/) [c](docs/my%20file.txt) [d](<docs/my file.txt>) [e](docs/guide.md?plain=1#L3)",
        "[a](docs/guide.md#gr%C3%B6%C3%9Fe) [b](docs/guide.md#set-up-1) [c](docs/guide.md#setext)",
        "[a](docs/guide.md#by-hand) [b](#top) [c](../../issues) [d](mailto:a@example.org) [e](url)",
        "`[a](no.md)` <!-- [b](no.md) --> \\[c](no.md) [d](path/to/no.md) [e](build/out.md)",
        "```\n[a](no.md)\n```\n\n[unused]: no.md\n\n[^1]: no.md",
        "<!-- investigate:ignore -->\n[a](no.md)",
        "https://github.com/acme/widget/blob/v1.0/no.md https://github.com/other/widget/blob/main/no.md",
    ],
)
def test_links_that_work_or_are_not_ours(clone, text):
    clone.git("remote", "add", "origin", "git@github.com:acme/widget.git")
    clone.commit({"README.md": text, "docs/guide.md": GUIDE, "docs/my file.txt": "", ".gitignore": "build/\n"})
    assert clone.broken() == []


@pytest.mark.parametrize(
    ("form", "address"),
    [
        ("Some\n[text]({})", "docs/no.md"),
        ("Some\n![text]({} 'title')", "no.png"),
        ("[text][label]\n\n[label]: {}", "docs/no.md"),
        ('<p>\n<img alt="x" src="{}">\n</p>', "no.png"),
        ("- a\n  - [b]({})", "docs/Guide.md"),
        ("| a |\n|---|\n| [b]({}) |", "docs/guide.md#set-up-2"),
        ("\ufeff---\r\na: b\r\n---\r\n[b]({})\r\n", "#nowhere"),
        ("---\ntitle: A\n---\n[b]({})", "docs/no.py"),
        ("[b]({})", "docs/guide.md#setup"),
        ("See {}.", "https://github.com/acme/widget/blob/main/no.md"),
    ],
)
def test_a_dead_link_is_reported_on_its_line(clone, form, address):
    clone.git("remote", "add", "origin", "git@github.com:acme/widget.git")
    clone.commit({"README.md": form.format(address), "docs/guide.md": GUIDE})
    [broken] = clone.check()
    assert broken.text == address
    assert broken.line == form.partition("{}")[0].count("\n") + 1


@pytest.mark.parametrize(
    ("written", "corrected"),
    [("./old.md#guide", "../manual/new%20name.md#guide"), ("/docs/old.md", "/manual/new%20name.md")],
)
def test_a_rename_keeps_the_form_of_the_link(clone, written, corrected):
    clone.commit({"docs/a.md": f"[a]({written})", "docs/old.md": GUIDE})
    first = clone.commit({"docs/old.md": None, "docs/between.md": GUIDE}, "Move the guide")
    clone.commit({"docs/between.md": None, "manual/new name.md": GUIDE})
    [broken] = clone.check()
    assert broken.suggestion == corrected
    assert broken.proven
    assert broken.removed_in == first
    assert broken.removed_by == "Move the guide"


@pytest.mark.parametrize("is_staged", [True, False])
def test_an_uncommitted_move_counts(clone, is_staged):
    clone.commit({"README.md": "[a](old.md)", "old.md": GUIDE})
    clone.write({"old.md": None, "new.md": GUIDE})
    if is_staged:
        clone.git("add", "-A")
    [broken] = clone.check()
    assert broken.suggestion == "new.md"
    assert broken.removed_in is None


def test_a_renamed_heading(clone):
    clone.commit({"README.md": "[a](b.md#retries)", "b.md": "# B\n\n## Retries\n\nText.\n"})
    commit = clone.commit({"b.md": "# B\n\n## Trying again\n\nText.\n"})
    [broken] = clone.check()
    assert broken.suggestion == "b.md#trying-again"
    assert broken.removed_in == commit


def test_a_guess_is_not_proven(clone):
    clone.commit({"README.md": "[a](guide.md)", "docs/guide.md": GUIDE})
    [broken] = clone.check()
    assert broken.suggestion == "docs/guide.md"
    assert not broken.proven


def test_text_that_is_shown_elsewhere_may_link_from_there(clone):
    clone.write({"docs/index.md": '--8<-- "README.md"\n\n## Here\n\n[a](#there)', "docs/guide.md": GUIDE})
    clone.commit({**MKDOCS, "README.md": "# There\n\n[a](guide.md) [b](#here) [c](no.md)"})
    assert clone.broken() == ["no.md"]


def test_links_pass_through_symbolic_links(clone):
    (clone.folder / "manual").symlink_to("docs")
    clone.commit({"README.md": "[a](manual/guide.md#guide) [b](manual/guide.md#no)", "docs/guide.md": GUIDE})
    assert clone.broken("README.md") == ["manual/guide.md#no"]


def test_generated_headings_are_not_guessed_at(clone):
    clone.commit({**MKDOCS, "docs/a.md": "[a](api.md#widget.run)", "docs/api.md": "# API\n\n::: widget.core\n"})
    assert clone.broken() == []


def test_a_route_is_broken_once_its_page_is_removed(clone):
    page = "[a](/guide/old) [b](/generated) [c](/guide/kept) [d](/guide/moved)"
    clone.commit({"docs/a.md": page, "docs/guide/old.md": "1", "docs/guide/kept.md": "2", "docs/guide/moved.md": "3"})
    clone.write({"docs/.vitepress/config.ts": "", "docs/public/_redirects": "/guide/moved /guide/kept"})
    clone.commit({"docs/guide/old.md": None, "docs/guide/moved.md": None})
    assert clone.broken() == ["/guide/old"]


def test_sphinx_roles_and_directives(clone):
    index = (
        "Top\n===\n\n:doc:`usage` :doc:`Text <lost>` :ref:`in-list` :ref:`no-label` ``:doc:`shown```\n\n"
        ".. toctree::\n   :maxdepth: 1\n\n   usage\n   absent\n\n.. literalinclude:: ../no.py\n"
    )
    clone.commit({**SPHINX, "docs/index.rst": index, "docs/usage.rst": "Use\n===\n\n- .. _in-list:\n\n  Text.\n"})
    assert clone.broken() == ["lost", "no-label", "absent", "../no.py"]


@pytest.mark.parametrize(
    ("settings", "page", "corrected"),
    [
        ({".github/a.yml": ""}, "GUIDE.md", "#read--writeall"),
        (MKDOCS, "docs/a.md", "#read-writeall"),
        ({"docs/.vitepress/config.ts": ""}, "docs/a.md", "#read-write-all"),
    ],
)
def test_an_anchor_is_spelled_as_its_renderer_spells_it(clone, settings, page, corrected):
    clone.write({**settings, page: f"## Read / write.all\n\n[a](#read_write_all) [b]({corrected})"})
    [broken] = clone.check()
    assert broken.suggestion == corrected


def test_another_section_in_the_same_place_is_no_rename(clone):
    clone.commit({"README.md": "[a](b.md#caching)", "b.md": "# B\n\n## Caching\n\nKeeps replies.\n"})
    clone.commit({"b.md": "# B\n\n## Errors\n\nEach is logged.\n"})
    [broken] = clone.check()
    assert broken.suggestion is None


@pytest.mark.parametrize(
    ("written", "corrected"), [("www.python.org/doc", "https://www.python.org/doc"), ("../../LICENSE", "../LICENSE")]
)
def test_a_link_that_misses_its_way_out_or_in(clone, written, corrected):
    clone.write({"sub/README.md": f"[a]({written})", "LICENSE": ""})
    [broken] = clone.check()
    assert broken.suggestion == corrected


def test_mkdocs_looks_for_a_source_file_only_beside_the_page(clone):
    clone.write({**MKDOCS, "docs/guide/a.md": "[a](../b.md) [b](../b/) [c](b.md)", "docs/guide/b.md": ""})
    assert clone.broken() == ["../b.md"]


def test_a_shortcode_that_wraps_text_hides_no_heading(clone):
    clone.write({"docs/a.md": "---\ntitle: A\n---\n## B\n\n{{% note %}}\n[a](#no)\n{{% /note %}}\n"})
    assert clone.broken() == ["#no"]


def test_a_heading_that_went_to_another_page(clone):
    clone.write({"README.md": "[a](docs/a.md#routing)", "docs/a.md": "# A", "docs/b.md": "# B\n\n## Routing"})
    [broken] = clone.check()
    assert broken.suggestion == "docs/b.md#routing"
    assert not broken.proven
