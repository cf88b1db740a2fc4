"""The anchors that a page has once it is built, and the headings that took the place of lost ones."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from pytest_investigate.core.errors import FormatError
from pytest_investigate.core.paths import ancestors, is_document, join, relative
from pytest_investigate.core.text import decode
from pytest_investigate.documents.anchors import (
    Style,
    anchors,
    heading_anchors,
    key,
    label,
    labels,
    own_keys,
    own_labels,
    tab_slugs,
)
from pytest_investigate.documents.mentions import shown_text
from pytest_investigate.documents.model import Document, Heading
from pytest_investigate.documents.reading import read_document
from pytest_investigate.references.history import History
from pytest_investigate.references.names import document
from pytest_investigate.references.sites import Certainty, Site, read_page, site_of
from pytest_investigate.tree.git import Commit, Patch
from pytest_investigate.tree.tree import Tree

_INCLUDE = re.compile(
    r"""(?:--8<--|@include:|\{\{ ?#include|\{%-? *include[\w-]*|\{!>?\+?|(?:md)?include::|\{include\}"""
    r"""|(?m:^import\s[^A-Z'\n]*+[A-Z].*\sfrom))[ \t]*["']?([^\s"'{}!:#;>]*[^\s"'{}!:#;>-])?"""
)
_MAY_INCLUDE = re.compile(r"(?m)^.{0,20}(?:include|--8<--|\{!|import ).*\.(?:md|rst).*")
_STANDARD_IMPORT = re.compile(r"@theme/|@docusaurus/|@astrojs/|nextra|fumadocs|.*\.(?:png|svg|jpe?g|gif|webp|css)$")
#: Markup that a build replaces with headings which we cannot know.
_GENERATED = re.compile(
    r"(?m)^[ \t]*+\.\. +(?:auto|\w+:\w|click|argparse|option|conf|glossary|envvar|function|class|method|data|module)"
    r"|^[`:]{3,}\{(?:eval-rst|auto|\w+:\w|click|glossary)|^[ \t]*+\{[{%](?! ?(?:end)?(?:raw|hint|tabs?|include|#))"
    r"|^[ \t]*+<[\w-]+ +v-for|^<[A-Z]\w*(?= */>)|^(?:template|openapi):|^::\w|^/// tab"
    r"|^(?:ref|source|from|include|extends): *\S+\.mdx?\W*$"
)
_MKDOCSTRINGS = re.compile(r"(?m)^[ \t]*+::: +([A-Za-z_][\w.-]*)")
#: Footnotes, lines of source, and what a renderer adds to each page.
_BUILT_IN = re.compile(
    r"(?i)_?top|readme|.+-ov-file|repo-content-.+|start-of-content|l\d+(?:c\d+)?(?:-l\d+(?:c\d+)?)?|(?:user-content-)?"
    r"(?:fn(?:ref\d*)?[-:].+|fn(?:ref)?\d+|footnote-.+)|id\d+|param-.+|__(?:code|span).*|[/!].*|.*[=~].*"
)
#: Two sections are the same if they share this much of their runs of three words.
_SAME_SECTION, _FEWEST_RUNS = 0.8, 3
#: A line that can give an anchor, unless it is a title that is underlined.
_GIVES_ANCHOR = re.compile(r"^[\s>*-]*(?:#|===|\.\. _|title:|:name:)|\b(?:id|name|title|label)=|\{:? ?#|\)=|<h\d")


class _Page(NamedTuple):
    #: Spelled as its renderer does, if that is known, and otherwise keys.
    anchors: set[str]
    #: Whether a build adds more.
    is_open: bool
    #: The objects that mkdocstrings describes on it.
    objects: frozenset[str] = frozenset()
    includes: bool = False


class Target(NamedTuple):
    """An anchor or a label that a link asks for."""

    #: A page, or the site that lacks a Sphinx label.
    where: str | Site
    name: str
    style: Style | None = None


class Anchors:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._pages: dict[tuple[str, Style | None], _Page] = {}
        self._title_labels = cache(self._find_title_labels)

    def lack(self, path: str, fragment: str, style: Style | None) -> Certainty | None:
        """None if the page has that anchor."""
        if style and fragment in self._tree.once(_heading_anchors, path, style):  # The rest takes longer to find.
            return None
        page = self._page(path, style)
        if _spelled(fragment, style) in page.anchors or _BUILT_IN.fullmatch(fragment) or not (style or key(fragment)):
            return None
        if page.includes and _spelled(re.sub(r"[-_]\d+$", "", fragment), style) in page.anchors:
            return None  # Headings are numbered across the files.
        name = fragment.partition("--")[0]  # A docstring's headings come after two hyphens.
        if not page.objects.isdisjoint(name.rsplit(".", count)[0] for count in range(name.count(".") + 1)):
            if name.rpartition(".")[2] in self._python_words:
                return None
            return "doubtful" if name.partition(".")[0] in self._python_words else "unknown"
        return "unknown" if page.is_open else "certain"

    @cached_property
    def _python_words(self) -> set[str]:
        paths = [path for path in self._tree.listed if path.endswith((".py", ".pyi"))]
        return {word for path in paths for word in re.findall(r"\w+", f"{path} {self._tree.text(path)}")}

    def _page(self, path: str, style: Style | None) -> _Page:
        if (path, style) not in self._pages:
            self._pages[path, style] = _Page(set(), is_open=False)  # Files may include each other.
            self._pages[path, style] = self._read(path, style)
        return self._pages[path, style]

    def _read(self, path: str, style: Style | None) -> _Page:
        own = _document(self._tree, path)
        names, objects, others = _build_markup(own) if style != "github" else (set(), set(), set())
        if style in ("vitepress", "docusaurus", "mintlify"):  # To them, `:::` draws a box and `{{ }}` shows text.
            objects, others = set(), {each for each in others if not each.endswith("{{")}
        found, is_open = _anchors(own, style), bool(objects or others or not "".join(own.lines).strip())
        site = site_of(self._tree, path)
        found |= tab_slugs(own, style) if not site or site.has_tab_slugs else set()
        for name in names:
            included = self._included(path, name)
            part = self._page(included, style) if included else _Page(set(), is_open=True)
            found, is_open, objects = found | part.anchors, is_open or part.is_open, objects | part.objects
        return _Page(found, is_open, frozenset(objects), bool(names))

    def _included(self, path: str, name: str) -> str | None:
        name = re.sub(r"^@(?:site)?/", "", name)
        places = (self._tree.real(join(folder, name)) for folder in ancestors(path))
        return next((place for place in places if self._tree.has(place) and is_document(place)), None)

    @cached_property
    def hosts(self) -> Mapping[str, list[str]]:
        """The pages that show each document's text, by including it or as a symbolic link."""
        hosts = defaultdict(list)
        for path in filter(is_document, self._tree.listed):
            if posixpath.dirname(real := self._tree.real(path)) != posixpath.dirname(path):
                hosts[real].append(path)
            for line in _MAY_INCLUDE.findall(self._tree.text(path)):
                if (found := _INCLUDE.search(line)) and found[1] and (included := self._included(path, found[1])):
                    hosts[included].append(path)
        return dict(hosts)

    def has_label(self, site: Site, name: str) -> bool:
        is_written = label(name) in self._tree.once(_written_labels)
        return is_written or ("autosectionlabel" in site.text and label(name) in self._title_labels(site))

    def _find_title_labels(self, site: Site) -> set[str]:
        """An included file's titles are those of the page that includes it."""
        pages = [(path, path) for path in _pages(self._tree, site)]
        pages += [(path, host) for path, hosts in self.hosts.items() for host in hosts if site.publishes(host)]
        titles = (_section_labels(site, _document(self._tree, path), host) for path, host in pages)
        return {label(name) for each in titles for names in each.values() for name in names}


def _build_markup(page: Document) -> tuple[set[str], set[str], set[str]]:
    """The files that it includes, the objects that it has mkdocstrings describe, and whatever else a build expands."""
    shown = "\n".join([shown_text(page), *re.findall(r"<!--\s*+(@include:.*)", "\n".join(page.lines))])
    # A Hugo shortcode that is closed again only wraps text, and an imported component counts as included.
    for name in set(re.findall(r"\{\{[<%] */([\w-]+)", shown)):
        shown = re.sub(rf"\{{\{{[<%] */?{name}\b", "", shown)
    imported = {f"<{name}" for line in re.findall(r"(?m)^import .*", shown) for name in re.findall(r"\w+", line)}
    return (
        {name for name in _INCLUDE.findall(shown) if not _STANDARD_IMPORT.match(name)},
        set(_MKDOCSTRINGS.findall(shown)) - {"tip", "info", "note", "warning", "danger", "details", "code-group"},
        set(_GENERATED.findall(shown)) - imported,
    )


def _document(tree: Tree, path: str) -> Document:
    """One that cannot be read counts as empty, like a page that a build fills."""
    try:
        return document(tree, path)
    except FormatError:
        return read_document(path, "")


def _heading_anchors(tree: Tree, path: str, style: Style) -> set[str]:
    return set().union(*heading_anchors(_document(tree, path), style).values())


def _anchors(page: Document, style: Style | None) -> set[str]:
    return {_spelled(each, style) for each in anchors(page, style)} if style else own_keys(page)


def _spelled(fragment: str, style: Style | None) -> str:
    """GitHub overlooks capitals."""
    if style == "github":
        return fragment.removeprefix("user-content-").lower().replace("\ufe0f", "")
    return fragment if style else key(fragment)


def _written_labels(tree: Tree) -> set[str]:
    """A label may stand in a docstring."""
    pages = [path for path in filter(is_document, tree.listed) if labels(tree.text(path))]
    others = [path for path in tree.listed if path.endswith((".py", ".txt", ".inc"))]
    return set().union(*(own_labels(_document(tree, path)) for path in pages), *map(labels, map(tree.text, others)))


def _pages(tree: Tree, where: str | Site) -> list[str]:
    return [where] if isinstance(where, str) else list(filter(where.publishes, filter(is_document, tree.listed)))


def _section_labels(site: Site, page: Document, path: str) -> dict[Heading, set[str]]:
    """Those that Sphinx's autosectionlabel makes of the titles, which the page at ``path`` shows."""
    if "autosectionlabel" not in site.text:
        return {}
    is_prefixed = re.search(r"(?m)^autosectionlabel_prefix_document *= *True", site.text)
    prefix = f"{posixpath.splitext(relative(path, site.folder))[0]}:" if is_prefixed else ""
    return {each: {prefix + each.title} for each in page.headings}


def _headings(anchor: Target, page: Document) -> dict[Heading, set[str]]:
    """The names by which each heading can be reached in the way that ``anchor`` is."""
    if isinstance(anchor.where, Site):
        return _section_labels(anchor.where, page, page.path)
    if anchor.style:
        return heading_anchors(page, anchor.style)
    # Under a renderer that we do not know, only the spelling that all agree on is sure.
    styles = [heading_anchors(page, style) for style in ("github", "mkdocs", "vitepress")]
    return {each: {name for style in styles for name in style.get(each, ())} for each in styles[0]}


def _normal(anchor: Target, name: str) -> str:
    return label(name) if isinstance(anchor.where, Site) else _spelled(name, anchor.style)


class RemovedHeading(NamedTuple):
    commit: Commit
    #: The anchor of the section that has the same text today, and whether that is surely how it is spelled.
    successor: str | None
    is_sure: bool
    #: Whether the page has since gained markup with which a build may put the heading back.
    may_be_generated: bool


def removals(wanted: Collection[Target], history: History) -> dict[Target, RemovedHeading]:
    tree = history.tree
    letters_of = {each.name: _letters(each.name.rpartition(":")[2]) for each in wanted}

    @cache
    def version(path: str, blob: str) -> Document:
        try:
            return read_page(tree, path, history.text(blob))
        except FormatError:
            return read_document(path, "")

    @cache
    def had(kind: Target, path: str, blob: str) -> dict[str, Heading | None]:
        page = version(path, blob)
        others = own_labels(page) if isinstance(kind.where, Site) else _anchors(page, kind.style)
        return dict.fromkeys(others) | {
            _normal(kind, name): each for each, names in _headings(kind, page).items() for name in names
        }

    def removes(patch: Patch, pending: set[Target]) -> Iterator[Target]:
        """Parsing every version would be slow, so a removed line that can give an anchor must have its letters."""
        if not (removed := decode(patch.removed)):
            return
        letters = _letters(removed)
        if likely := [anchor for anchor in pending if letters_of[anchor.name] in letters]:
            underlined = set(re.findall(r"(?m)^(.+)\n[!-/:-@^-`~]{2,}$", history.text(patch.old_blob)))
            lines = [line for line in removed.split("\n") if line in underlined or _GIVES_ANCHOR.search(line)]
            letters = " ".join(map(_letters, lines))
            for anchor in (each for each in likely if lines and letters_of[each.name] in letters):
                if _normal(anchor, anchor.name) in had(anchor._replace(name=""), patch.path, patch.old_blob):
                    yield anchor

    @cache
    def today(kind: Target, path: str, blob: str, next_blob: str) -> tuple[dict[Heading, list[str]], bool]:
        """The spellings of each old heading's successor, and whether a build now expands more of the page."""
        old, new = version(path, blob), _document(tree, path)
        successors, names = _same_sections(old, new), _headings(kind, new)
        if next_blob:  # A section that was intact when it got its new title may have been edited since.
            titles = Counter(each.title for each in new.headings)
            by_title = {each.title: each for each in new.headings if titles[each.title] == 1}
            renamed = _same_sections(old, version(path, next_blob)).items()
            successors = {each: by_title[then.title] for each, then in renamed if then.title in by_title} | successors
        if kind.style and (site := site_of(tree, path)) and kind.style == site.style:
            names = {each: own for each, own in names.items() if each.level <= site.anchor_depth(path)}
        is_generated = any(now - then for now, then in zip(_build_markup(new), _build_markup(old), strict=True))
        return {each: sorted(names.get(now, ()), key=len) for each, now in successors.items()}, is_generated

    found = {}
    for anchor, patch in history.removals({each: tree.once(_pages, each.where) for each in wanted}, removes).items():
        place = anchor._replace(name=""), patch.path, patch.old_blob
        successors, is_generated = today(*place, patch.new_blob if patch.commit.id else "")
        spellings = successors.get(old, []) if (old := had(*place)[_normal(anchor, anchor.name)]) else []
        found[anchor] = RemovedHeading(patch.commit, next(iter(spellings), None), len(spellings) == 1, is_generated)
    return found


def _letters(text: str) -> str:
    shown = re.sub(r"\]\([^()]*\)|\]\[[^\[\]]*\]|<[^<>=]*>", "", text)
    return re.sub(r"[^a-z]+", "", unicodedata.normalize("NFKD", shown.lower()))


def _same_sections(old: Document, new: Document) -> dict[Heading, Heading]:
    """For each old heading, the only one that has largely the same text below it now.

    Text that several sections share, such as the frame of an option's description, does not tell them apart.
    """
    before, after, places = _section_runs(old), _section_runs(new), (_places(old), _places(new))
    common = {run for run, count in Counter(run for runs in before.values() for run in runs).items() if count > 1}
    after = {heading: runs - common for heading, runs in after.items()}
    holders = defaultdict(list)
    for heading, runs in after.items():
        for run in runs:
            holders[run].append(heading)
    found = {}
    for heading, runs in before.items():
        shared = Counter(other for run in runs - common for other in holders[run])
        size = len(runs - common)
        # The descriptions of two options may differ in a few words only.
        least = 1 if re.fullmatch(r"--\S+|\S+[._]\S+", heading.title) else _SAME_SECTION
        same = [other for other, count in shared.items() if 2 * count >= least * (size + len(after[other]))]
        # A few words, such as "Coming soon", prove nothing unless they stand in the same place.
        if len(same) == 1 and (size >= _FEWEST_RUNS or not places[0][heading].isdisjoint(places[1][same[0]])):
            found[heading] = same[0]
    return found


def _places(page: Document) -> dict[Heading, set[int | str]]:
    """Each heading's number, and the title before it."""
    titles = ["", *(each.title for each in page.headings)]
    return {each: {index, titles[index]} for index, each in enumerate(page.headings)}


def _section_runs(page: Document) -> dict[Heading, set[tuple[str, ...]]]:
    """The runs of three words below each heading. One with no text of its own is known by its first subsection."""
    runs: dict[Heading, set[tuple[str, ...]]] = {}
    for heading, following in reversed(list(zip(page.headings, [*page.headings[1:], None], strict=False))):
        text = " ".join(page.lines[heading.line : following.line - 1 if following else None])
        # Chinese and Japanese put no space between words.
        words = re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text)
        runs[heading] = {tuple(words[start : start + 3]) for start in range(max(len(words) - 2, bool(words)))}
        if not words and following and following.level > heading.level:
            runs[heading] = {("#", following.title, *run) for run in runs[following] or [()]}
    return runs


def nearest_anchor(tree: Tree, anchor: Target) -> str | None:
    """The anchor that a link's author probably meant: one with the same letters, or with one more or fewer."""
    index = tree.once(_by_near_key, anchor._replace(name=""))
    own = key(anchor.name)
    found = index.get(own) or set().union(*(index.get(each, ()) for each in _shortened(own)))
    return next(iter(found)) if len(found) == 1 and anchor.name not in found else None


def _by_near_key(tree: Tree, kind: Target) -> dict[str, set[str]]:
    exact = {}
    near: dict[str, set[str]] = defaultdict(set)
    for heading, names in reversed(_headings(kind, _document(tree, str(kind.where))).items()):
        if all(names):
            exact[key(heading.explicit_id or heading.title)] = {min(names, key=len)}
    for own, names in exact.items():
        for each in _shortened(own):
            near[each] |= names
    return near | exact


def _shortened(letters: str) -> list[str]:
    places = range(len(letters)) if 4 < len(letters) < 80 else ()
    return [letters[:at] + letters[at + 1 :] for at in places if letters[at].isalpha()]
