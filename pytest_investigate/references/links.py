"""Where a link leads, whether anything is there, and how it must be written now."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from markdown_it.common.utils import unescapeAll

from pytest_investigate.core.paths import ancestors, is_document, is_within, join, relative
from pytest_investigate.core.result import BrokenReference
from pytest_investigate.documents.anchors import Style, key
from pytest_investigate.documents.mentions import Link
from pytest_investigate.references import anchors
from pytest_investigate.references.anchors import Anchors, Target
from pytest_investigate.references.history import History
from pytest_investigate.references.names import document
from pytest_investigate.references.sites import (
    PAGE_ENDINGS,
    Certainty,
    NoFile,
    Site,
    Sphinx,
    has_site,
    is_in_docs_folder,
    may_serve,
    site_of,
)
from pytest_investigate.tree.tree import Tree

_SCHEME = re.compile(r"(?i)[a-z][a-z\d+.-]*:|//")
_PLACEHOLDER = re.compile(r"[{}<>$*|…]|(?<![^/#])\.\.\.|\.\.\.$|%s|^[@~]|path/to/|^[\w.-]+@")
_HOST_NAME = re.compile(r"www\.|[\w.-]+\.(?:com|org|net|io|dev|ai|edu)(?:/|$)")
#: Text that is shown somewhere else than where it is kept.
_TEMPLATE = re.compile(
    r"(?i)(?:issue|request)_template|[._-]template\.\w+$|(?:^|/)[._]*(?:templates?|partials?|snippets?|includes?|stubs?)_*/"
    r"|(?:^|/)_*tests?_*/.+/|/_(?!index)[^/]*$"
)
_SURELY_A_PATH = re.compile(r"|LICEN[CS]E|COPYING|CONTRIBUTING|\.\.?/.*|.+/")
_LOOP = re.compile(r"(?m)^(?:\{%-? *for |\{\{-? *(?:range |#each ))")
_LACKS_SCHEME = "A web address without https:// leads into this repository."
#: What could end an address, or mean something else in it.
_UNSAFE = re.compile(r"""[\s"#%&'():<>?\[\\\]`|]""")
_SPHINX_PAGES = ("genindex", "modindex", "py-modindex", "search")
_REPOSITORY = re.compile(r"git(?:hub|lab)\.com[/:]([\w.-]+/[\w.-]+)")
_FILE_ADDRESS = re.compile(
    r"(?i)https?://(?:(?:www\.)?git(?:hub|lab)\.com/(?P<page>[\w.-]+/[\w.-]+)/(?:-/)?(?:blob|tree|raw|edit)"
    r"|raw\.github(?:usercontent)?\.com/(?P<raw>[\w.-]+/[\w.-]+))/(?:refs/heads/)?(?P<branch>[^/#?]+)/"
)
_FRONT_PAGE = re.compile(r"(?i)https?://(?:www\.)?github\.com/([\w.-]+/[\w.-]+)/?(?=#)")
_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "package.json", "Cargo.toml", "go.mod", "mkdocs.yml")
_HOME_PAGE = re.compile(
    r"""(?im)^\s*(?:module |"?(?:repository|repo_url|source(?: code)?|code|homepage|github|url)"?\s*[:=]).*"""
)


class NoAnchor(NamedTuple):
    certainty: Certainty
    anchor: Target


Missing = NoFile | NoAnchor


class LinkResolver:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._anchors = Anchors(tree)
        self._absent_submodules = tree.submodules - tree.folders
        self.real = cache(tree.real)
        self._in_repository = cache(self._find_in_repository)

    def is_ours(self, link: Link) -> bool:
        """Whether it leads into this repository."""
        text = unescapeAll(link.text)
        if link.role == "label":
            return not text.startswith("!")
        is_local = not _SCHEME.match(text) or bool(self._start(text))
        return is_local and not _PLACEHOLDER.search(text) and unquote(text).isprintable()

    def missing(self, file: str, link: Link) -> Missing | None:
        """None if it works on its own page, or on one that shows the same text."""
        if isinstance(found := self._follow(file, link), str):
            return None
        if self._start(link.text):
            return found
        if any(isinstance(self._follow(host, link), str) for host in self._anchors.hosts.get(file, ())):
            return None
        is_read_in_place = "/" not in file and link.role == "url" and not has_site(self._tree)
        if is_read_in_place and isinstance(found, NoFile) and found.certainty == "unknown" and not found.message:
            return found._replace(certainty="doubtful")
        if found.certainty == "certain" and self._tree.once(_is_shown_elsewhere, file):
            return found._replace(certainty="unknown" if isinstance(found, NoAnchor) else "doubtful")
        return found

    def _follow(self, file: str, link: Link) -> str | Missing:
        """The file or folder that it leads to, if all is well. That is empty where we cannot name it."""
        start, site = self._start(link.text), site_of(self._tree, file)
        address, _, fragment = unescapeAll(link.text.removeprefix(start)).partition("#")
        path = unquote(address.partition("?")[0])
        found: str | Missing
        if link.role in ("page", "entry", "label", "file") and not start:
            found, fragment = self._in_sphinx(file, link, site), ""
        elif link.role == "import":
            found = self._imported(file, path)
        elif start:
            found, site = self._in_repository(join(path), ""), None
        elif not path:
            found = "" if address else file
        elif _HOST_NAME.match(path) and not self._tree.has_ending(join(path)):
            found = NoFile("unknown" if "example" in path else "certain", [path], _LACKS_SCHEME)
        elif site:
            found = site.follow(file, path, is_html=link.role == "html")
        else:
            found = self._in_repository(_beside(file, path), path)
        if isinstance(found, NoFile) and not found.message:
            if isinstance(site, Sphinx) and link.role == "url" and self._anchors.has_label(site, path):
                return ""
            if self._tree.ignores(self.real(found.places[0])):
                return NoFile("unknown", found.places, "Git ignores it, so a build or the reader may supply it.")
        if isinstance(found, str) and not self._absent_submodules.isdisjoint(ancestors(found)):
            return NoFile("unknown", [found], "It lies in a submodule that is not checked out.")
        if fragment and isinstance(found, str) and is_document(found) and self._tree.has(self.real(found)):
            return self._lacks_anchor(found, unquote(fragment), site) or found
        return found

    def _imported(self, file: str, path: str) -> str | NoFile:
        """Claude Code and Gemini look beside the file. Rules and commands name files from a project's top."""
        is_relative = path.startswith(("./", "../"))
        is_beside = is_relative or posixpath.basename(file).startswith(("CLAUDE", "GEMINI"))
        places = [join(folder, path) for folder in ancestors(file)[: 1 if is_beside else None]]
        if path.startswith("/") or any(map(self._tree.exists, places)):
            return next(filter(self._tree.exists, places), "")
        # `@scope/package` and `@pytest.fixture` are no files.
        is_in_folder = re.search(r"/.*\.\w+$", path) and path.split("/")[0] in self._tree.folders
        return NoFile("certain" if is_relative or is_in_folder or is_document(path) else "unknown", places)

    def _find_in_repository(self, place: str, written: str) -> str | NoFile:
        """As GitHub and GitLab take it. ``written`` is empty for a web address."""
        tree, (stem, suffix) = self._tree, posixpath.splitext(place)
        # From above the top, `../../issues` leads to the host's own pages, but no address leads back to a file.
        if not is_within(place, "") and tree.has(re.sub(r"^(?:\.\./)+", "", place)):
            return NoFile("certain", [place])
        if tree.exists(place):
            readme = join(place, "README.md")
            return readme if tree.has(readme) and (place or not tree.has(".github/README.md")) else place
        is_foreign = ("/" in place or not suffix) and place.split("/")[0] not in tree.folders and not is_document(place)
        is_route = suffix == ".html" or (not suffix and any(tree.has(stem + ending) for ending in PAGE_ENDINGS))
        if written and (is_route or (written.startswith("/") and (is_foreign or may_serve(tree, written)))):
            return NoFile("unknown", [place])  # It is meant for some site.
        # `[text](url)` is an example.
        is_file = re.fullmatch(r"\.[A-Za-z]\w*", suffix) or _SURELY_A_PATH.fullmatch(written)
        is_in_folder = "/" in place and "/" in written and posixpath.dirname(place) in tree.folders
        return NoFile("certain" if is_file or is_in_folder else "doubtful", [place])

    def _in_sphinx(self, file: str, link: Link, site: Site | None) -> str | Missing:
        tree, name = self._tree, link.text.strip()
        if name.lstrip("/") in _SPHINX_PAGES or name.startswith("!"):
            return ""
        needs_site = link.role == "label" or name.startswith("/")
        is_complete = site.is_complete if isinstance(site, Sphinx) else not needs_site
        # Sphinx looks for a label or a page in other projects too, but not for an entry of a table of contents.
        is_shared = site and "intersphinx" in site.text and link.role in ("label", "page")
        if is_shared or (link.role == "label" and self._absent_submodules):
            is_complete = False
        if link.role == "label":
            if not site or self._anchors.has_label(site, name):
                return ""
            return NoAnchor("certain" if is_complete else "unknown", Target(site, name))
        place = join(site.folder, name) if site and name.startswith("/") else _beside(file, name)
        endings = ("",) if link.role == "file" else (".rst", ".md", "", ".txt", ".ipynb", ".py")
        places = [place + ending for ending in endings]
        if found := [each for each in places if tree.exists(each) and each not in tree.folders]:
            return found[0]
        is_near = posixpath.dirname(place) in tree.folders
        if is_complete:
            return NoFile("certain" if is_near else "doubtful", places[:2])
        return NoFile("doubtful" if site and is_near and not is_shared else "unknown", places[:2])

    def _lacks_anchor(self, page: str, fragment: str, site: Site | None) -> NoAnchor | None:
        """``site`` is the one that the reader comes from."""
        tree, real = self._tree, self.real(page)
        style: Style | None = site.style if site and (site.publishes(page) or not site.style) else "github"
        certainty = self._anchors.lack(real, fragment, style)
        if not certainty or (isinstance(site, Sphinx) and self._anchors.has_label(site, fragment)):
            return None
        if certainty == "certain":
            # The page may have a renderer that we do not know of, and Mintlify's rule is not all public.
            is_unknown = not site and (not self._is_on_github or (is_in_docs_folder(page) and not site_of(tree, page)))
            under_any = self._anchors.lack(real, fragment, None) if is_unknown or style == "mintlify" else certainty
            # A text without headings may be a piece of another page.
            is_piece = not document(tree, real).headings and key(fragment) in tree.once(_pages_by_heading)
            certainty = "doubtful" if is_piece else under_any or "doubtful"
        return NoAnchor(certainty, Target(real, fragment, style))

    @cached_property
    def _remotes(self) -> str:
        return "\n".join(self._tree.git.fields("config", "--get-regexp", r"^remote\..*\.url$"))

    @cached_property
    def _is_on_github(self) -> bool:
        return "github" in self._remotes or ".github" in self._tree.folders or not re.search(r"://\w|@", self._remotes)

    def _start(self, address: str) -> str:
        """The part of a web address that stands for the top of this repository's main branch."""
        if "://" not in address:
            return ""
        if found := _FRONT_PAGE.match(address):
            return found[0] if found[1].lower() in self._names else ""
        found = _FILE_ADDRESS.match(address)
        is_ours = found and (found["page"] or found["raw"]).lower() in self._names and found["branch"] in self._branches
        return found[0] if found and is_ours else ""

    @cached_property
    def _names(self) -> set[str]:
        """``owner/name`` by the remotes, and by the manifests, since a remote may be a fork or a folder."""
        text = self._tree.text
        declared = (next(filter(_REPOSITORY.search, _HOME_PAGE.findall(text(name))), "") for name in _MANIFESTS)
        names = _REPOSITORY.findall("\n".join([self._remotes, *declared]))
        if not names:
            mentioned = _REPOSITORY.findall(text("README.md") + text("README.rst"))
            names = [name for name in mentioned if name.partition("/")[2] == self._tree.root.name][:1]
        return {name.lower().removesuffix(".git") for name in names}

    @cached_property
    def _branches(self) -> set[str]:
        """The main branch, and the usual names for it that no other branch has."""
        refs = self._tree.git.fields("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/origin")
        main = "".join(self._tree.git.fields("symbolic-ref", "-q", "refs/remotes/origin/HEAD")).rpartition("/")[2]
        return {"HEAD", main, *(name for name in ("main", "master") if not main or name not in refs)}

    def respelled(self, file: str, link: Link, new: str) -> str | None:
        """The link in the form that it has, but leading to ``new``. Its fragment is kept, and not checked."""
        start = self._start(link.text)
        written = re.split("[#?]", link.text.removeprefix(start))[0]
        rest = link.text.removeprefix(start + written)
        site = None if start else site_of(self._tree, file)
        targets = [new]
        if is_document(new) and not is_document(written) and (site or link.role in ("page", "entry")):
            stem, suffix = posixpath.splitext(new)[0], ".html" if written.endswith(".html") else ""
            targets = [re.sub(r"/(?:index|README)$", "", stem) + suffix, stem + suffix]
        elif site and site.style == "mdbook":
            targets.append(re.sub(r"README\.md$", "index.md", new))
        if start or written.startswith("/"):
            bases = [site.folder, site.home] if site else []
            paths = [relative(each, base) for base in (*bases, *reversed(ancestors(new))) for each in targets]
            paths += [site.url(new).rstrip("/")] if site else []
            paths = [("" if start else "/") + path for path in paths if is_within(path, "")]
        else:
            bases = [*ancestors(file)[: None if link.role == "import" else 1], posixpath.splitext(file)[0]]
            dot = "./" if written.startswith("./") else ""
            paths = [re.sub(r"^(?!\.\./)", dot, relative(each, base)) for base in bases for each in targets]
        for path in paths:
            if link.role in ("url", "html"):
                path = quote(path) if "%" in written else _UNSAFE.sub(lambda found: quote(found[0]), path)
            elif _UNSAFE.search(path):  # There is no way to escape it here.
                continue
            address = start + path + ("/" if written.endswith("/") else "")
            if self._follow(file, link._replace(text=address)) in (new, join(new, "README.md"), join(new, "index.md")):
                return address + rest
        return None


def _beside(file: str, path: str) -> str:
    return join(path) if path.startswith("/") else join(file.rpartition("/")[0], path)


def _is_shown_elsewhere(tree: Tree, file: str) -> bool:
    site = site_of(tree, file)
    # Inside such a site, every folder is published.
    name = f"{site.folder}/{posixpath.basename(file)}" if site and site.style in ("mkdocs", "mdbook") else file
    return bool(_TEMPLATE.search(name) or _LOOP.search(tree.text(file)))


def _pages_by_heading(tree: Tree) -> dict[str, list[str]]:
    pages: dict[str, list[str]] = {}
    for path in filter(is_document, tree.listed):
        for title in re.findall(r"(?m)^#{1,6} (.*)", tree.text(path)):
            pages.setdefault(key(title), []).append(path)
    return pages


def broken(
    missing: Sequence[tuple[str, Link, Missing]], resolver: LinkResolver, history: History
) -> Iterator[BrokenReference | None]:
    """One for each link, in order. None for one that a build may supply, and whose removal git does not show."""
    tree = history.tree
    absent = (place for _, _, each in missing if isinstance(each, NoFile) and not each.message for place in each.places)
    moves = history.moves(place for place in absent if not tree.exists(place))
    removals = anchors.removals({each.anchor for _, _, each in missing if isinstance(each, NoAnchor)}, history)
    for file, link, each in missing:
        real, may_be_generated = resolver.real(file), False
        if isinstance(each, NoAnchor):
            commit, suggestion, is_proven, may_be_generated = removals.get(each.anchor, (None, None, False, False))
            message = f"No document has the label {each.anchor.name}."
            if isinstance(each.anchor.where, str):
                message = f"{relative(each.anchor.where, history.root)} has no heading or anchor #{each.anchor.name}."
                name = suggestion if commit else anchors.nearest_anchor(tree, each.anchor)
                suggestion = f"{link.text.partition('#')[0]}#{name}" if name else None
                suggestion = suggestion or _on_other_page(real, link, each.anchor, resolver, tree)
        else:
            place = next((place for place in each.places if place in moves), each.places[0])
            commit, new, is_proven = moves.get(place, (None, None, False))
            is_route = not commit and is_document(place) and not is_document(link.text.partition("#")[0])
            shown = posixpath.splitext(place)[0] if is_route else place
            message = each.message or f"{relative(shown, history.root)} does not exist."
            suggestion = f"https://{link.text}" if message == _LACKS_SCHEME else None
            if not each.message and (new := new or _similar_file(tree, place)):
                suggestion = resolver.respelled(real, link, new)
        is_doubtful = each.certainty != "certain" and (not commit or may_be_generated)
        is_proven = is_proven and not is_doubtful and suggestion is not None
        found = BrokenReference(
            file=file,
            line=link.line,
            text=link.text,
            kind="anchor" if isinstance(each, NoAnchor) else "link",
            message=message,
            removed_in=commit.id if commit else None,
            removed_by=commit.subject if commit else "",
            suggestion=suggestion,
            proven=is_proven and not resolver.missing(real, link._replace(text=suggestion or "")),
            places=((link.line, link.column),),
            doubt="A build or another renderer may supply it." if is_doubtful else "",
        )
        yield found if commit or each.certainty != "unknown" else None


def _similar_file(tree: Tree, place: str) -> str | None:
    """The file that differs only in its capitals, or the only one of that name."""
    folder, name = posixpath.split(re.sub(r"^(?:\.\./)+", "", place))
    beside = [join(folder, each) for each in tree.once(_by_lower_name, folder).get(name.lower(), ())]
    return found[0] if len(found := beside or tree.by_name.get(name, [])) == 1 else None


def _by_lower_name(tree: Tree, folder: str) -> dict[str, list[str]]:
    return {name.lower(): [name] for name in tree.by_folder.get(folder, ())}


def _on_other_page(file: str, link: Link, anchor: Target, resolver: LinkResolver, tree: Tree) -> str | None:
    """The link to the only page nearby that has such a heading, as when a page was split."""
    folder = posixpath.dirname(str(anchor.where))
    pages = tree.once(_pages_by_heading).get(key(anchor.name), ())
    others = {path for path in pages if posixpath.dirname(path) == folder and path != anchor.where}
    if len(others) != 1:
        return None
    written = link._replace(text=posixpath.basename(file) + link.text) if link.text.startswith("#") else link
    return resolver.respelled(file, written, others.pop())
