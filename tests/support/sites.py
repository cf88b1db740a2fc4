"""A small site for each generator. A link whose text is `no` is dead there, and every other one works."""

import re

HEADINGS = """
## Set up
## Set up
## Größe
## Установка
## 速度 と 設定
## नमस्ते दुनिया
## 🚀 Start
## Read / write.all
## 1. First `max_size` *step*
## What's new? A & B
## [Linked](https://example.org) title
## snake_case --flag
## Ελληνικά ΟΔΟΣ
"""
TABS = """
=== "One"

    === "Inner"

        a

=== "Two"

    ## In a tab

Text.

=== "Three"

    b

===! "Four"

    c
"""
MATERIAL = (
    "site_name: Shop\ntheme: material\nmarkdown_extensions:\n- attr_list\n- md_in_html\n- admonition\n- footnotes\n"
)
MATERIAL += "- pymdownx.superfences\n- pymdownx.tabbed: {alternate_style: true}\n"
SLUGIFY = "site_name: Shop\nmarkdown_extensions:\n- toc:\n    slugify: !!python/"
LANGUAGES = "    languages: [{locale: en, name: English, default: true}, {locale: fr, name: French}]\n"

SITES = {
    "mkdocs": {
        "mkdocs.yml": MATERIAL + "plugins: [search, mkdocstrings]\n",
        "shop.py": 'def pay():\n    """Pay."""\n',
        "LICENSE.md": "",
        "docs/logo.png": "",
        "docs/api.md": "::: shop\n",
        "docs/guide/headings.md": f"# Top\n{HEADINGS}## Named {{#own}}\n\n#Tight\n\n"
        f"<div markdown>\n## Inner\n</div>\n{TABS}",
        "docs/guide/README.md": '[a](../index.md) ![a](../logo.png) <img src="../logo.png"> [no](gone.md)',
        "docs/index.md": """
[a](guide/headings.md#_1) [a](guide/headings.md#groe) [a](guide/headings.md#set-up_1) [a](guide/headings.md#own)
[a](guide/headings.md#__tabbed_1_2) [a](guide/headings.md#inner) [a](api.md#shop.pay) [a](guide/headings/) [a](guide/)
[no](guide/headings.md#größe) [no](guide/headings.md#установка) [no](guide/headings.md#set-up-1)
[no](guide/headings.md#__tabbed_1_3) [no](guide/headings.md#named) [no](../LICENSE.md) [no](guide/gone/)

<div markdown>
[no](lost.md)
</div>
""",
    },
    "mkdocs without attr_list": {
        "mkdocs.yml": "site_name: Shop\n",
        "docs/headings.md": "## Named {#own}\n",
        "docs/index.md": "[a](headings.md#named-own) [no](headings.md#own)",
    },
    "mkdocs with pymdownx's slugs": {
        "mkdocs.yml": SLUGIFY + "object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}\n",
        "docs/headings.md": HEADINGS,
        "docs/index.md": "[a](headings.md#установка) [a](headings.md#read--writeall) [no](headings.md#groe)",
    },
    "mkdocs with Unicode slugs": {
        "mkdocs.yml": SLUGIFY + "name:markdown.extensions.toc.slugify_unicode\nuse_directory_urls: false\n",
        "docs/headings.md": HEADINGS,
        "docs/index.md": "[a](headings.md#größe) [a](headings.html#read-writeall) [no](headings.md#_1)",
    },
    "mkdocs with translated files": {
        "mkdocs.yml": "site_name: Shop\nplugins:\n- i18n:\n" + LANGUAGES,
        "docs/use.en.md": "## Use",
        "docs/use.fr.md": "## Emploi",
        "docs/index.en.md": "[a](use.md#use) [no](use.md#emploi) [no](gone.md)",
    },
    "mkdocs with translated folders": {
        "mkdocs.yml": "site_name: Shop\nplugins:\n- i18n:\n    docs_structure: folder\n" + LANGUAGES,
        "docs/en/index.md": "# Home",
        "docs/en/use.md": "## Use",
        "docs/fr/index.md": "[a](use.md#use) [no](gone.md)",
    },
    "sphinx": {
        "docs/conf.py": "extensions = ['myst_parser', 'sphinx.ext.autosectionlabel']\nmyst_heading_anchors = 3\n",
        "docs/headings.rst": ".. _my label:\n\n" + re.sub(r"## (.*)", rf"\1\n{'=' * 60}\n", HEADINGS),
        "docs/notes.md": "# Notes\n\n## Größe two\n\n[a](#größe-two) {ref}`a <My Label>` [a](#notes) [no](#gone)",
        "docs/index.rst": """
Home
====

:ref:`a <my label>` :ref:`a <Größe>` :doc:`a <notes>` `a <headings.html#read-write-all>`__
:ref:`no <my-label>` :ref:`no <Old title>` :doc:`no <gone>` `no <headings.html#read--writeall>`__
""",
    },
    "docusaurus": {
        "docusaurus.config.js": "module.exports = {title: 'Shop', url: 'https://example.org', baseUrl: '/', "
        "onBrokenLinks: 'ignore', markdown: {hooks: {onBrokenMarkdownLinks: 'ignore'}}, "
        "presets: [['classic', {blog: false}]]}",
        "LICENSE.md": "",
        "static/img/logo.txt": "",
        "docs/01-guide/02-headings.md": f"{HEADINGS}## Named {{#own}}\n",
        "docs/01-guide/moved.md": "---\nslug: /elsewhere\n---\n## Here\n\n[a](./intro) [a](./02-headings.md)",
        "docs/intro.md": """
[a](01-guide/02-headings.md#größe) [a](/docs/guide/headings#set-up-1) [a](./guide/headings#own) [a](elsewhere#here)
[a](/img/logo.txt) [no](/docs/guide/moved) [no](./gone.md) [no](/docs/guide/headings#groe) [no](../LICENSE.md)
""",
    },
    "vitepress": {
        "docs/.vitepress/config.mjs": "export default {ignoreDeadLinks: true}",
        "docs/public/logo.png": "",
        "docs/guide/part.md": "## Included",
        "docs/guide/headings.md": f"{HEADINGS}## Q &amp; A\n## Named {{#own}}\n\n::: code-group\n```sh\na\n```\n:::\n\n"
        "<!--@include: ./part.md-->\n",
        "docs/guide/index.md": "[a](../index.md) [a](./headings.html) [a](/)",
        "docs/index.md": """
[a](/guide/headings#_1-first-max-size-step) [a](./guide/headings.md#set-up-1) [a](guide/) [a](/logo.png)
[a](guide/headings#included) [no](/guide/gone) [no](guide/headings#missing) [no](guide/headings#read--writeall)
[a](guide/headings#q-amp-a)
""",
    },
    "mdbook": {
        "book.toml": "[book]\ntitle = 'Shop'\n",
        "LICENSE.md": "",
        "src/SUMMARY.md": "[a](README.md)\n[a](guide/headings.md)\n",
        "src/guide/headings.md": f"{HEADINGS}## Named {{#own}}\n\n[a](../index.md)",
        "src/README.md": """
[a](guide/headings.md#größe) [a](guide/headings.html#set-up-1) [a](guide/headings.md#own)
[no](guide/headings.md#groe) [no](guide/gone.md) [no](../LICENSE.md)
""",
    },
}
_LINK = re.compile(r"\[(a|no)\]\(([^()]+)\)|`(a|no) <([^<>]+)>`")


def links(files):
    """Each link's page and address, and whether it works."""
    found = ((path, each) for path, text in files.items() for each in _LINK.finditer(text))
    return [(path, each[2] or each[4], "a" in (each[1], each[3])) for path, each in found]
