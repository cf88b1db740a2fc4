import pytest

from support.history import Clone, broken_in

GUIDE = "# Guide\n\n## Größe\n\n## Set up\n\n## Set up\n\nSetext\n---\n\n<a id='by-hand'></a>\n"
MKDOCS = {"mkdocs.yml": "site_name: x\n"}
SPHINX = {"docs/conf.py": "project = 'x'\n"}


@pytest.mark.parametrize(
    "text",
    [
        "[a](docs/guide.md) [b](/docs/) [c](docs/my%20file.txt) [d](<docs/my file.txt>) [e](docs/guide.md?plain=1#L3)",
        "[a](docs/guide.md#gr%C3%B6%C3%9Fe) [b](docs/guide.md#set-up-1) [c](docs/guide.md#setext)",
        "[a](docs/guide.md#by-hand) [b](#top) [c](../../issues) [d](mailto:a@example.org)",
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


def test_a_route_that_a_build_may_supply_is_broken_once_its_page_is_removed(clone):
    page = "[a](/guide/old) [b](/generated) [c](/guide/kept) [d](/guide/moved)"
    clone.commit({"docs/a.md": page, "docs/guide/old.md": "1", "docs/guide/kept.md": "2", "docs/guide/moved.md": "3"})
    clone.write({"docs/astro.config.ts": "", "docs/public/_redirects": "/guide/moved /guide/kept"})
    clone.commit({"docs/guide/old.md": None, "docs/guide/moved.md": None})
    assert clone.broken() == ["/guide/old"]
    assert clone.checked.undecided["docs/a.md"] == 1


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


@pytest.mark.parametrize(
    ("path", "text", "broken"),
    [
        ("README.md", "[a](docs/your-first-app.md)", ["docs/your-first-app.md"]),
        ("README.md", "Begin with <!-- and see [x](gone.md).", ["gone.md"]),
        ("README.md", "It costs $5, see [x](gone.md), or 10$.", ["gone.md"]),
        ("README.md", "Cheap ($) or [dear](gone.md) ($$)", ["gone.md"]),
        ("README.md", "`<!--` opens [x](gone.md) and `-->` closes.", ["gone.md"]),
        ("README.md", "`a` [`bb` c](gone.md) `d`", ["gone.md"]),
        ("README.md", "[![a](gone.png)](gone.md)", ["gone.md", "gone.png"]),
        ("README.md", "# A\n\n[a](#fname) [b](#Установка)", ["#fname", "#Установка"]),
        ("docs/templates.md", "[a](gone.md)", ["gone.md"]),
        ("CLAUDE.md", "@docs/style.md, @docs/here.md and **@./gone.txt**.", ["./gone.txt", "docs/style.md"]),
        ("CLAUDE.md", "@alice, `@docs/a.md`, a@b.md, @types/node, @pytest.fixture, @~/a.md, @/a.md", []),
        ("sub/CLAUDE.md", "@docs/here.md @../docs/here.md", ["docs/here.md"]),
        (".claude/commands/a.md", "@docs/here.md @docs/gone.md", ["docs/gone.md"]),
        ("README.md", "@docs/style.md", []),
        (".cursor/rules/a.mdc", "[a](mdc:docs/here.md) [b](mdc:docs/gone.md)", ["docs/gone.md"]),
        ("README.md", "<A HREF = 'a.md'>a</A> <img src=b.png>", ["a.md", "b.png"]),
        ("README.md", "A[^1]\n\n[^1]: [a](gone.md)", ["gone.md"]),
        ("README.md", "[a](docs\\here.md) [b](gone/) [c](/gone/a.md)", ["/gone/a.md", "docs\\here.md", "gone/"]),
        ("README.md", "# A\n\n{{ name }}\n\n[a](#no)", ["#no"]),
        ("README.md", "## B {#c}\n\n[a](#b-c) [b](#c) [c](#b)", ["#b"]),
    ],
)
def test_what_is_a_link(path, text, broken):
    assert broken_in({path: text, "docs/here.md": ""}) == broken


@pytest.mark.parametrize(
    ("site", "markup"),
    [
        (MKDOCS, "## Here {.wide}"),
        (MKDOCS, "## Here { data-toc-label='H' }"),
        ({"docs/.vitepress/config.ts": ""}, "## Here\n\n{{ $frontmatter.title }}"),
        ({"docs/.vitepress/config.ts": ""}, "<script setup>\nimport { ref } from 'vue'\n</script>\n\n## Here"),
    ],
)
def test_markup_that_changes_no_anchor(site, markup):
    assert broken_in({**site, "docs/a.md": f"{markup}\n\n[a](#here) [b](#no)"}) == ["#no"]


@pytest.mark.parametrize(
    ("path", "text", "content", "new", "fix"),
    [
        ("README.md", "[a](docs/old.txt)", GUIDE, "a|b:c.txt", "a%7Cb%3Ac.txt"),
        ("README.md", "[a](docs/old.txt)", "", "docs/new.txt", None),
        ("CLAUDE.md", "@docs/old.txt", GUIDE, "docs/a b.txt", None),
        ("CLAUDE.md", "Run `cat docs/old.txt`", GUIDE, "docs/a b.txt", None),
    ],
)
def test_a_new_name_is_escaped_or_not_proven(clone, path, text, content, new, fix):
    clone.commit({path: text, "docs/old.txt": content, "docs/kept.txt": "Kept"})
    clone.commit({"docs/old.txt": None, new: content})
    [broken] = clone.check()
    assert (broken.suggestion if broken.proven else None) == fix


UNICODE_SLUGS = "markdown_extensions:\n- markdown.extensions.toc:\n    slugify: !!python/name:pymdownx.slugs.uslugify"
LABELS = "extensions = ['sphinx.ext.autosectionlabel']"


@pytest.mark.parametrize(
    ("files", "broken"),
    [
        ({"mkdocs.yml": UNICODE_SLUGS, "docs/a.md": "## Größe\n[a](#größe) [b](#groe)"}, ["#groe"]),
        ({"mkdocs.yml": "docs_dir: !ENV [DOCS, manual]", "manual/a.md": "## Größe\n[a](#groe)"}, []),
        ({".vitepress/config.ts": "", "config/a.md": "## 1 a\n[a](#_1-a)", "README.md": "## 1 a\n[a](#1-a)"}, []),
        ({"docs/conf.py": f"project = 1\n# {LABELS}", "docs/a.rst": ":ref:`Top`\n\nTop\n==="}, ["Top"]),
        ({"docs/conf.py": LABELS, "docs/a.rst": ":ref:`Top`\n\n.. include:: ../b.rst", "b.rst": "Top\n==="}, []),
    ],
    ids=["an extension's full name", "a variable's default", "a site at the top", "a comment", "an included title"],
)
def test_a_sites_settings(files, broken):
    assert broken_in(files) == broken


def test_an_agents_import_follows_its_file(clone):
    clone.commit({"CLAUDE.md": "@docs/style.md", "docs/style.md": GUIDE})
    clone.commit({"docs/style.md": None, "rules/style.md": GUIDE})
    [broken] = clone.check()
    assert broken.suggestion == "rules/style.md"
    assert broken.proven


SECTION = "Run the installer, and then open a new shell so that it is found.\n"
OPTION = "## cache.{}\n\n- Type: `string`\n- Default: none\n- Scope: the whole project\n\n{}\n\n"


@pytest.mark.parametrize(
    ("site", "before", "after", "link", "fix"),
    [
        (MKDOCS, f"## Install\n{SECTION}", f"## Установка\n{SECTION}", "#install", "#_1"),
        (MKDOCS, f"## Установка\n{SECTION}", f"## Install\n{SECTION}", "#_1", "#install"),
        ({}, f"## Install\n{SECTION}## Use\nGo.", f"## Use\nGo.\n\n## Get it\n{SECTION}", "#install", "#get-it"),
        ({}, f"## Install\n### Linux\n{SECTION}", f"## Get it\n### Linux\n{SECTION}", "#install", "#get-it"),
        ({}, f"## Use\nGo.\n## Install\n{SECTION}", f"## Use\nGo.\n## Use\n{SECTION}", "#install", "#use-1"),
        ({}, f"## Install\n{SECTION}", f"## A\n{SECTION}\n## B\n{SECTION}", "#install", None),
        ({}, f"## Install\n{SECTION}", f"## Get it {{#go}}\n{SECTION}", "#install", None),
        ({}, f"## a.dir\n{SECTION}Where.", f"## a.ttl\n{SECTION}When.", "#adir", None),
        ({}, f"## a.dir\n{SECTION}Where.", f"## a.folder\n{SECTION}Where.", "#adir", "#afolder"),
        ({}, f"## Install\n{SECTION}", f"## !\n{SECTION}", "#install", None),
        ({}, f"## Install\n{SECTION}", "## Installing\nIt is not needed any more.", "#install", None),
        (
            {},
            OPTION.format("size", "Bytes.") + OPTION.format("dir", "Where it is kept."),
            OPTION.format("size", "Bytes.") + OPTION.format("ttl", "How long it is kept."),
            "#cachedir",
            None,
        ),
    ],
)
def test_an_anchor_is_fixed_only_if_its_section_is_intact(clone, site, before, after, link, fix):
    clone.commit({**site, "docs/a.md": f"[a](b.md{link})", "docs/b.md": before})
    clone.commit({"docs/b.md": after})
    [broken] = clone.check()
    assert (broken.suggestion if broken.proven else None) == (fix and f"b.md{fix}")


def test_a_section_may_be_edited_after_its_heading_was_renamed(clone):
    clone.commit({"README.md": "[a](b.md#install)", "b.md": f"## Install\n{SECTION}"})
    clone.commit({"b.md": f"## Get it\n{SECTION}"})
    clone.commit({"b.md": "## Get it\nThere is a package for it now."})
    assert clone.check()[0].suggestion == "b.md#get-it"


def test_a_moved_page_that_lost_the_anchor_is_no_proven_fix(clone):
    clone.commit({"README.md": "[a](old.md#install)", "old.md": f"# Install\n{SECTION * 9}"})
    clone.commit({"old.md": None, "new.md": f"# Get it\n{SECTION * 9}"})
    assert not clone.check()[0].proven


def test_a_new_name_that_another_file_has_taken_since_is_no_proven_fix(clone):
    clone.commit({"README.md": "[a](old.md)", "old.md": GUIDE})
    for files in ({"old.md": None, "new.md": GUIDE}, {"new.md": None}, {"new.md": SECTION}):
        clone.commit(files)
    assert not clone.check()[0].proven


@pytest.mark.parametrize(
    ("site", "written", "corrected"),
    [
        (MKDOCS, "../old/", "../guide/new/"),
        ({"docs/.vitepress/config.ts": ""}, "/old", "/guide/new"),
        ({"docs/.vitepress/config.ts": ""}, "./old.html#guide", "./guide/new.html#guide"),
        ({"docusaurus.config.js": ""}, "/docs/old", "/docs/guide/new"),
    ],
)
def test_a_route_follows_its_page(clone, site, written, corrected):
    clone.commit({**site, "docs/a.md": f"[a]({written})", "docs/old.md": GUIDE})
    clone.commit({"docs/old.md": None, "docs/guide/new.md": GUIDE})
    [broken] = clone.check()
    assert broken.suggestion == corrected
    assert broken.proven


@pytest.mark.parametrize(
    "extensions", ["'sphinx.ext.autosectionlabel'", "'sphinx.ext.autosectionlabel', 'intersphinx'"]
)
def test_a_title_is_a_label_under_autosectionlabel(clone, extensions):
    page = f":ref:`Old title` :ref:`Top`\n\nTop\n===\n\n{{}}\n---------\n\n{SECTION}"
    clone.commit({"docs/conf.py": f"extensions = [{extensions}]", "docs/a.rst": page.format("Old title")})
    clone.commit({"docs/a.rst": page.format("New title")})
    [broken] = clone.check()
    assert broken.text == "Old title"
    assert broken.suggestion == "New title"


def test_on_a_generated_page_only_a_removed_heading_is_known_to_be_gone(clone):
    clone.commit({**MKDOCS, "docs/a.md": "## Old\n\n::: shop\n\n[a](#old) [b](#made) [c](gone.md)"})
    clone.commit({"docs/a.md": "::: shop\n\n[a](#old) [b](#made) [c](gone.md)"})
    assert clone.broken() == ["#old", "gone.md"]


def test_a_heading_that_gave_way_to_generated_text_is_in_doubt(clone):
    clone.commit({"docs/.vitepress/config.ts": "", "docs/a.md": "## Old\n\n[a](#old)"})
    clone.commit({"docs/a.md": "<!--@include: ./made.md-->\n\n[a](#old)"})
    assert clone.broken() == ["?#old"]


@pytest.mark.parametrize("staged", [False, True])
def test_links_into_a_submodule_are_checked_if_it_is_there(clone, tmp_path, staged):
    Clone(tmp_path / "library").commit({"README.md": "# Library"})
    clone.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "library"), "lib")
    clone.commit({"README.md": "[a](lib) [b](lib/README.md#library) [c](lib/README.md#no) [d](lib/no.md)"})
    assert clone.broken("README.md", staged=staged) == ["lib/README.md#no", "lib/no.md"]
    clone.git("submodule", "deinit", "-q", "lib")
    assert clone.broken("README.md", staged=staged) == []
    assert clone.checked.counts["README.md"] == 1
    assert clone.checked.undecided["README.md"] == 3
