"""Opt-in: build the small sites with the real generators, and compare their ids and links with ours.

tox -e sites installs them. `mdbook` must be on PATH, and NODE_PATH must name the `node_modules` that has the rest.
"""

import json
import os
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import pytest

from pytest_investigate.documents.anchors import heading_anchors
from pytest_investigate.documents.reading import read_document
from pytest_investigate.references.anchors import Anchors
from pytest_investigate.references.sites import read_page, site_of
from pytest_investigate.tree.tree import Tree
from support.history import Clone
from support.sites import HEADINGS, SITES, links

COMMANDS = {
    "mkdocs": "mkdocs build -q -d out",
    "sphinx": "sphinx-build -q docs out",
    "docusaurus": "node_modules/.bin/docusaurus build --no-minify --out-dir out",
    "vitepress": "node_modules/.bin/vitepress build docs --outDir out",
    "mdbook": "mdbook build -d out",
}
SLUGGERS = {
    "github": "import Slugger from 'github-slugger'; const each = new Slugger(), slug = title => each.slug(title)",
    "mintlify": "import * as their from './node_modules/@mintlify/common/dist/slugify.js';"
    "const count = their.cachedSlugifyWithCounter(), slug = title => their.cleanHeadingId(their.slugify(title, count))",
}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.heading_ids, self.links, self._href = set(), set(), [], None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if name := given.get("id"):
            self.ids.add(name)
            if tag in ("h2", "h3", "section") or name.startswith("__tabbed"):
                self.heading_ids.add(name)
        self._href = given.get("href") if tag == "a" else self._href

    def handle_endtag(self, tag):
        self._href = None if tag == "a" else self._href

    def handle_data(self, data):
        if data in ("a", "no") and self._href is not None:
            self.links.append((data, self._href))


def built_file(out, route):
    paths = (out / (route.strip("/") + ending).lstrip("/") for ending in ("", ".html", "/index.html"))
    return next((path for path in paths if path.is_file()), None)


@pytest.fixture(scope="module", params=SITES)
def built(request, tmp_path_factory):
    """The site's files, and the folder that the generator wrote."""
    folder, files = tmp_path_factory.mktemp("site"), SITES[request.param]
    Clone(folder, has_git=False).write({**files, "package.json": "{}"})
    (folder / "node_modules").symlink_to(os.environ["NODE_PATH"])
    subprocess.run(COMMANDS[request.param.split()[0]].split(), cwd=folder, check=True)
    return files, folder / "out"


def address_of(files, path):
    """Where we take the page to be. The translation plugin serves its default language from the top."""
    return "/" + site_of(Tree.in_memory(files), path).url(path).removeprefix("en/")


def test_the_links_that_work_are_those_that_we_pass(built):
    files, out = built
    for path in {path for path, _, _ in links(files)} - {"src/SUMMARY.md"}:
        address = address_of(files, path)
        working = []
        for text, href in Page(built_file(out, address)).links:
            target = urlsplit(urljoin(address, href))
            file = built_file(out, unquote(target.path))
            if file and (not target.fragment or unquote(target.fragment) in Page(file).ids):
                working.append(text)
        expected = [each for each in links({path: files[path].replace("![a]", "![image]")}) if each[2]]
        assert working == ["a"] * len(expected), path


def test_the_ids_are_the_same(built):
    files, out = built
    tree = Tree.in_memory(files)
    for path in (path for path in files if "headings" in path):
        style, page = site_of(tree, path).style, Page(built_file(out, address_of(files, path)))
        assert [name for name in page.heading_ids if Anchors(tree).lack(path, name, style)] == []
        ours = heading_anchors(read_page(tree, path, files[path]), style)
        assert [names for names in ours.values() if all(names) and not names & page.ids] == []


@pytest.mark.parametrize("style", SLUGGERS)
def test_a_hosted_renderers_own_package_makes_the_same_ids(style):
    document = read_document("a.md", HEADINGS)
    titles = json.dumps([each.title for each in document.headings])
    script = f"{SLUGGERS[style]}; console.log(JSON.stringify({titles}.map(slug)))"
    theirs = subprocess.check_output(
        ["node", "--input-type=module", "-e", script], cwd=Path(os.environ["NODE_PATH"]).parent
    )
    assert list(heading_anchors(document, style).values()) == [{name} for name in json.loads(theirs)]
