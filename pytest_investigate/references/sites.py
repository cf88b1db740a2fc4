"""Which generator publishes a document, and where that generator takes a link. No settings are ever run."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

import yaml
from pathspec import GitIgnoreSpec

from pytest_investigate.core.paths import ancestors, is_document, is_within, join, relative
from pytest_investigate.documents.anchors import Style
from pytest_investigate.documents.model import Document
from pytest_investigate.documents.reading import front_matter, read_document
from pytest_investigate.syntax.languages import language_of
from pytest_investigate.tree.storage import ignore_rules
from pytest_investigate.tree.tree import Tree

#: How far the files alone show that something is missing. If a build could supply it, only its removal in git does.
Certainty = Literal["certain", "doubtful", "unknown"]

PAGE_ENDINGS = (".md", ".mdx", ".rst", "/index.md", "/index.mdx", "/README.md", "/_index.md")
_DOCS_FOLDER = re.compile(r"(?i)docs?|documentation|content|pages|guides?|website|site|www|wiki|book")
_PAGE_KEY = re.compile(r"(?m)^(?:title|layout|sidebar\w*|slug|permalink|weight|nav\w*|group|menu|toc|id|order)\s*[:=]")
_ROUTE_KEY = re.compile(r"(?m)^(?:slug|id|permalink|url|route|path|aliases|redirect_from)\s*[:=](.*(?:\n\s*-.*)*)")
_ROUTING = re.compile(
    r"(?i)redirect|rewrite|vercel|netlify|firebase|htaccess|^(?:sidebars|_category_|mkdocs|book\.)|config\."
)
_BASE = re.compile(r"""\b(?:base|baseUrl|site[-_]url)["']?\s*[:=]\s*["']?(?:https?://[^/\s]+)?/([\w./-]+)""")
_NUMBER_PREFIX = re.compile(r"(?<![^/])\d+ *[-_.]+ *(?=[^-_.\s\d])")
#: MkDocs plugins that add no page, and find no link in a way of their own.
_PLAIN_PLUGIN = re.compile(
    r"(?:material/)?(?:search|social|tags|blog|meta|offline|optimize|privacy|typeset|info|mkdocstrings|autorefs|i18n"
    r"|redirects|minify\w*|glightbox|mike|macros|git-.*|include-markdown|section-index|awesome-.*|literate-nav|rss"
    r"|mermaid2|markdown-exec|markdownextradata|llmstxt|table-reader|htmlproofer|print-site|open-in-new-tab)"
)
_COMMENT = re.compile(r"(?m)^[ \t]*+(?:#|//).*")
_WRITES_PAGES = re.compile(r"(?i)typedoc|api-?doc|autoapi|autodoc2|[-_]gallery|openapi|remote-content")


class NoFile(NamedTuple):
    """What a link lacks if it leads nowhere."""

    certainty: Certainty
    #: The files that it could mean, the likeliest first.
    places: list[str]
    #: What is wrong, if that is not that the first of them is absent.
    message: str = ""


class Site:
    #: How it spells anchors, if we know.
    style: Style | None = None
    #: Folders beside the settings whose files are served from the top.
    static: tuple[str, ...] = ("public", "static")
    #: Whether an address that begins with a slash can only mean this site. Such generators also bundle any asset.
    owns_host = False
    #: Whether a link to a file can work only if that file is among the site's.
    is_closed = True
    #: Whether it treats an HTML attribute as it does a Markdown link.
    rewrites_html = False
    #: Whether we know the address of each of its pages.
    knows_routes = True
    #: Whether it takes every page for MDX.
    is_mdx = False
    #: Whether `{#id}` gives a heading its anchor.
    reads_ids = True
    #: Whether the title of a content tab may be an anchor.
    has_tab_slugs = True

    def __init__(self, tree: Tree, settings: str, folder: str | None = None) -> None:
        self.tree = tree
        self.settings = settings
        self.home = posixpath.dirname(settings)
        #: The settings, without the lines that are comments.
        self.text = _COMMENT.sub("", tree.text(settings))
        #: Where its pages lie.
        self.folder = self._folder() if folder is None else folder

    def _folder(self) -> str:
        return self.home

    @property
    def is_complete(self) -> bool:
        """Whether every page is a file of the repository."""
        return not _WRITES_PAGES.search(self.text)

    def publishes(self, path: str) -> bool:
        # Settings at the top do not make a page of every README and AGENTS.md.
        return is_within(path, self.folder) and bool(self.folder or _DOCS_FOLDER.fullmatch(path.split("/")[0]))

    def anchor_depth(self, page: str) -> int:
        """The deepest level of heading that surely gets an anchor from its title."""
        return 6

    def files(self, page: str, path: str) -> list[str]:
        """The files that a Markdown link may name, the likeliest first."""
        return [join(self.folder if path.startswith("/") else posixpath.dirname(page), path)]

    def url(self, page: str) -> str:
        """A page's address from the site's top. One that is served as a folder ends in a slash."""
        return re.sub(r"(?:(?<![^/])index)?\.\w+$", "", relative(page, self.folder))

    def follow(self, page: str, path: str, *, is_html: bool) -> str | NoFile:
        """A generator rewrites a link that names one of its files. The browser follows any other as it is written."""
        files, route = self.files(page, path), self._route(page, path)
        served = next((self._routes[each] for each in self._spellings(route) if each in self._routes), None)
        is_rewritten = (self.rewrites_html or not is_html) and (self.owns_host or not path.startswith("/"))
        is_source = is_rewritten and is_document(path)
        for file in files if is_rewritten else ():
            if self.tree.exists(file) and self.tree.real(file) not in self.tree.folders:
                is_bundled = self.owns_host and not is_document(file)
                if not self.is_closed or is_bundled or self.publishes(file) or is_within(file, self.folder):
                    return file
                message = f"{file} is no part of the site that shows this page."
                return served or NoFile("certain" if self.is_complete else "doubtful", [file], message)
        if not is_source and (served or not route or self._redirects(route)):
            return served or ""
        places, is_near = files, any(posixpath.dirname(file) in self.tree.folders for file in files)
        if _is_route(path):
            stems = (re.sub(r"(?:/index)?\.html$", "", files[0]), join(self.folder, route), join(self.home, route))
            places = [*(stem + ending for stem in stems for ending in PAGE_ENDINGS), *files]
            is_near = any(posixpath.dirname(each) in self._route_folders for each in self._spellings(route))
        if not is_source:
            places = [*places, *(join(self.home, name, route) for name in self.static)]
            if self.style == "sphinx" or (path.startswith("/") and not self.owns_host):
                return NoFile("unknown", places)
        if self.is_complete and (is_source or self.knows_routes):
            return NoFile("certain" if is_source or is_near else "doubtful", places)
        return NoFile("doubtful" if is_near and not may_serve(self.tree, path) else "unknown", places)

    def _route(self, page: str, path: str) -> str:
        base = "" if path.startswith("/") else posixpath.dirname(self.url(page))
        return _route_of(posixpath.normpath("/" + join(base, path)))

    def _spellings(self, route: str) -> Iterator[str]:
        """The site may lie in a folder of its host."""
        yield route
        yield from (join(route.removeprefix(base)) for base in self._host_folders if is_within(route, base))

    @cached_property
    def _host_folders(self) -> list[str]:
        return list(map(join, _BASE.findall(self.text)))

    @cached_property
    def _routes(self) -> dict[str, str]:
        routes = {}
        for path in self.tree.listed:
            if is_document(path) and self.publishes(path):
                routes[_route_of(self.url(path))] = path
            for folder in (self.folder, *(join(self.home, name) for name in self.static)):
                if is_within(path, folder) and (folder != self.folder or not is_document(path)):
                    routes.setdefault(_route_of(relative(path, folder)), path)
        return routes

    @cached_property
    def _route_folders(self) -> set[str]:
        return {posixpath.dirname(route) for route, path in self._routes.items() if is_document(path)}

    def _redirects(self, route: str) -> bool:
        """Whether a redirect, or a page that the settings describe, may answer at a route."""
        named, wild = self.tree.once(_redirected)
        return any(each in named or not wild.isdisjoint(ancestors(each)) for each in self._spellings(route))


class UnknownSite(Site):
    """One whose generator we do not know."""

    is_complete = False

    def follow(self, page: str, path: str, *, is_html: bool) -> str | NoFile:
        """A page may be served as a file or as a folder, and some generators also look from their top."""
        bases = [posixpath.dirname(page), posixpath.splitext(page)[0], self.folder]
        if path.startswith("/"):
            inner = (join(self.folder, name) for name in (*self.static, "docs"))
            bases = [self.folder, *reversed(ancestors(page)), *inner]
        files = [join(base, path) for base in bases]
        stems = (re.sub(r"(?:/index)?\.(?:html|mdx?)$", "", file) for file in files)
        pages = [(stem + ending).lstrip("/") for stem in stems for ending in PAGE_ENDINGS]
        if path != "/" and len(found := set(filter(self.tree.has, (*files, *pages)))) == 1:
            [file] = found
            is_rerouted = _is_route(path) and re.search(r"(?m)^(?:slug|permalink):", _front_matter(self.tree, file))
            return "" if is_rerouted else file
        if path == "/" or found or self.tree.exists(files[0]):
            return ""
        # If no generator was found, none is likely to serve code from anywhere else.
        if not path.startswith("/") and (is_document(path) or (not self.settings and language_of(path))):
            return NoFile("certain" if posixpath.dirname(files[0]) in self.tree.folders else "doubtful", files[:1])
        if may_serve(self.tree, path) or self._redirects(self._route(page, path)):
            return ""
        return NoFile("unknown", [*pages, *files] if _is_route(path) else files)


class _MkDocs(Site):
    static = ()

    @cached_property
    def options(self) -> dict[str, Any]:
        return _mkdocs_options(self.tree, self.settings)

    def _folder(self) -> str:
        return join(self.home, str(self.options.get("docs_dir", "docs")))

    @cached_property
    def _plugins(self) -> dict[str, Any]:
        return _by_name(self.options.get("plugins"))

    @cached_property
    def _extensions(self) -> dict[str, Any]:
        named = _by_name(self.options.get("markdown_extensions"))
        return {name.removeprefix("markdown.extensions."): _by_name(options) for name, options in named.items()}

    @cached_property
    def style(self) -> Style | None:  # type: ignore[override]
        toc = self._extensions.get("toc", {})
        slugify = str(toc.get("slugify", ""))
        if toc.get("separator", "-") != "-" or not self.options:
            return None
        if re.search(r"pymdownx\.slugs\.(?:uslugify\b|slugify\b.*'lower')", slugify) and "percent" not in slugify:
            return "pymdownx"
        return "mkdocs-unicode" if "toc.slugify_unicode" in slugify else None if slugify else "mkdocs"

    @cached_property
    def is_complete(self) -> bool:
        return bool(self.options) and "hooks" not in self.options and all(map(_PLAIN_PLUGIN.fullmatch, self._plugins))

    @property
    def reads_ids(self) -> bool:  # type: ignore[override]
        """Zensical has the extension by default, and a plugin may add it."""
        is_listed = not self._extensions.keys().isdisjoint({"attr_list", "extra", "pymdownx.extra"})
        return is_listed or self.settings.endswith(".toml") or not self.is_complete

    @property
    def has_tab_slugs(self) -> bool:  # type: ignore[override]
        return "slugify" in self._extensions.get("pymdownx.tabbed", {})

    @cached_property
    def _excluded(self) -> GitIgnoreSpec:
        return ignore_rules(f"/templates/\n{self.options.get('exclude_docs', '')}")

    def publishes(self, path: str) -> bool:
        if path.endswith("/README.md") and self.tree.has(path.replace("README.md", "index.md")):
            return False
        return is_within(path, self.folder) and not self._excluded.match_file(relative(path, self.folder))

    def files(self, page: str, path: str) -> list[str]:
        """With mkdocs-static-i18n, a name means the file in the page's own language, or else in another."""
        [place] = super().files(page, path)
        languages = _by_name(self._plugins.get("i18n")).get("languages")
        languages = languages if isinstance(languages, list | dict) else ()
        locales = [str(each.get("locale")) if isinstance(each, dict) else str(each) for each in languages]
        locales.sort(key=lambda locale: f".{locale}." not in page and f"/{locale}/" not in page)
        stem, suffix = posixpath.splitext(place)
        first, _, rest = relative(place, self.folder).partition("/")
        if first in locales:
            return [join(self.folder, locale, rest) for locale in locales]
        translated = {locale: f"{stem}.{locale}{suffix}" for locale in locales}
        own = [file for locale, file in translated.items() if f".{locale}." in page and self.tree.has(file)]
        return [*own, place, *translated.values()]

    def url(self, page: str) -> str:
        page = re.sub(r"\.[a-z]{2}(?:[-_]\w+)?\.md$", ".md", page) if "i18n" in self._plugins else page
        url = super().url(page.replace("/README.md", "/index.md"))
        return f"{url}/" if url and self.options.get("use_directory_urls", True) else url


class Sphinx(Site):
    style = "sphinx"
    is_closed = False
    static = ()

    def publishes(self, path: str) -> bool:
        return super().publishes(path) or (path.endswith(".rst") and not self.folder)

    def anchor_depth(self, page: str) -> int:
        depth = re.search(r"(?m)^myst_heading_anchors *= *(\d)", self.text)
        return 6 if page.endswith(".rst") else int(depth[1]) if depth else 0


class _Docusaurus(Site):
    style = "docusaurus"
    owns_host = True

    @cached_property
    def _content(self) -> list[str]:
        """The folders that hold pages."""
        named = re.findall(r"""\bpath:\s*["']([^"']+)""", self.text)
        folders = (join(self.home, name) for name in (*named, "docs", "src/pages", "blog", "versioned_docs", "i18n"))
        return [folder for folder in folders if folder in self.tree.folders]

    def _folder(self) -> str:
        return next(iter(self._content), self.home)

    @cached_property
    def _bases(self) -> list[str]:
        return [*map(join, re.findall(r"""routeBasePath:\s*["']([^"']*)""", self.text)), "docs"]

    @property
    def knows_routes(self) -> bool:  # type: ignore[override]
        return join(self.home, "versioned_docs") not in self._content

    @cached_property
    def is_mdx(self) -> bool:  # type: ignore[override]
        return not re.search(r"""\bformat:\s*["'](?:md|detect)["']""", self.text)

    def publishes(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._content)

    def files(self, page: str, path: str) -> list[str]:
        beside = [] if path.startswith("/") else [posixpath.dirname(page)]
        others = [] if path.startswith(("./", "../")) else [*self._content, self.home]
        return [join(folder, path) for folder in (*beside, *others)]

    def url(self, page: str) -> str:
        folder = next((each for each in self._content if is_within(page, each)), self.folder)
        parent, name = posixpath.split(_NUMBER_PREFIX.sub("", posixpath.splitext(relative(page, folder))[0]))
        matter = dict(re.findall(r"""(?m)^(slug|id): *["']?([^\s"']+)""", _front_matter(self.tree, page)))
        is_index = name.lower() in ("index", "readme", posixpath.basename(parent).lower())
        slug = matter.get("slug") or ("" if is_index else matter.get("id", name))
        base = "" if folder.endswith("src/pages") else self._bases[0]
        return join(base, "" if slug.startswith("/") else parent, slug) + ("/" if slug[-1:] in "/" else "")

    def _spellings(self, route: str) -> Iterator[str]:
        for each in super()._spellings(route):
            yield each
            others = (base for base in self._bases[1:-1] if is_within(each, base))
            yield from (join(self._bases[0], each.removeprefix(base)) for base in others)

    @cached_property
    def _route_folders(self) -> set[str]:
        """At the top lie pages that are written in JavaScript, and the blog's."""
        return super()._route_folders - {""}

    def _redirects(self, route: str) -> bool:
        """It makes these pages itself."""
        return bool(re.search(r"(?:^|/)(?:category|tags|blog)(?:/|$)", route)) or super()._redirects(route)


class _VitePress(Site):
    owns_host = rewrites_html = True

    def __init__(self, tree: Tree, settings: str) -> None:
        inner = [path for path in tree.listed if is_within(path, settings) and "config" in path.removeprefix(settings)]
        text = _COMMENT.sub("", "\n".join(map(tree.text, inner)))
        source = re.search(r"""\bsrcDir:\s*["']([^"']+)""", text)
        super().__init__(tree, settings, join(posixpath.dirname(settings), source[1] if source else ""))
        self.text = text
        self.style = None if "slugify" in text else "vitepress"
        self.static = (relative(join(self.folder, "public"), self.home),)

    @cached_property
    def is_complete(self) -> bool:
        has_dynamic_routes = any(".paths." in name for name in self.tree.by_name)
        return not (has_dynamic_routes or _WRITES_PAGES.search(self.text) or "rewrites" in self.text)

    def publishes(self, path: str) -> bool:
        return super().publishes(path) or (not self.folder and not _is_for_contributors(path))

    def files(self, page: str, path: str) -> list[str]:
        [place] = super().files(page, path)
        return [place, f"{_route_of(place)}.md", f"{_route_of(place)}/index.md"] if not is_document(path) else [place]


class _MdBook(Site):
    style = "mdbook"
    static = ()
    rewrites_html = True

    def _folder(self) -> str:
        source = re.search(r"""(?m)^src\s*=\s*["']([^"']+)""", self.text)
        return join(self.home, source[1] if source else "src")

    @property
    def is_complete(self) -> bool:
        return not re.search(r"(?m)^\[preprocessor\.(?!links|index|mermaid|katex|admonish|toc)", self.text)

    def publishes(self, path: str) -> bool:
        return is_within(path, self.folder)

    def files(self, page: str, path: str) -> list[str]:
        [place] = super().files(page, path)
        return [place, re.sub(r"(?<![^/])index\.md$", "README.md", place)]

    def url(self, page: str) -> str:
        return super().url(re.sub(r"(?<![^/])README\.md$", "index.md", page))

    def follow(self, page: str, path: str, *, is_html: bool) -> str | NoFile:
        found = super().follow(page, path, is_html=is_html)
        if isinstance(found, str) and posixpath.basename(path) == "README.md" and not page.endswith("SUMMARY.md"):
            return NoFile("certain", [found], "mdBook builds no README.html. Link to index.md in its place.")
        return found

    def _redirects(self, route: str) -> bool:
        return route == "print" or super()._redirects(route)


class _Mintlify(Site):
    style = "mintlify"
    owns_host = True
    is_closed = False

    def publishes(self, path: str) -> bool:
        is_page = path.endswith(".mdx") or (self.folder and not _is_for_contributors(path))
        return is_within(path, self.folder) and bool(is_page or f'"{self.url(path)}"' in self.text)

    def _redirects(self, route: str) -> bool:
        sources = re.findall(r'"source"\s*:\s*"/?([^":*]*)([:*]?)', self.text)
        is_named = any(route.startswith(start) if wild else route == _route_of(start) for start, wild in sources)
        return is_named or route in self._route_folders  # A folder leads to its first page.


#: The name of each one's settings, and what those must hold.
_GENERATORS: list[tuple[str, str, type[Site]]] = [
    (r"(?:astro|rspress|theme)\.config\.\w+|\.vuepress|_config\.ya?ml|hugo\.\w+|_sidebar\.md", "", UnknownSite),
    (r"\.gitbook\.yaml|_quarto\.yml|docfx\.json|myst\.yml|\.?eleventy[\w.]*js", "", UnknownSite),
    (r"conf\.py", "sphinx|html_theme|extensions|project", Sphinx),
    (r"(?:mkdocs|properdocs)[\w.-]+\.ya?ml", "site_name|docs_dir", _MkDocs),
    (r"(?:mkdocs|properdocs)\.ya?ml|zensical\.toml", "", _MkDocs),
    (r"docusaurus\.config\.\w+", "", _Docusaurus),
    (r"\.vitepress", "", _VitePress),
    (r"book\.toml", "", _MdBook),
    (r"docs\.json|mint\.json", '"navigation"', _Mintlify),
]


def site_of(tree: Tree, path: str) -> Site | None:
    """None for a document that is read in the repository itself."""
    return tree.once(_site_of, path)


def has_site(tree: Tree) -> bool:
    return bool(tree.once(_sites))


def read_page(tree: Tree, path: str, text: str) -> Document:
    """Any version of a document, as its site reads it. Raises FormatError."""
    site = site_of(tree, path)
    if site and not site.reads_ids:  # The braces are then punctuation like any other.
        text = re.sub(r"\{(?=:? *#)", "(", text)
    return read_document(path, text, is_mdx=bool(site and site.is_mdx))


def unreadable_settings(tree: Tree) -> list[str]:
    """Only MkDocs's are parsed, and so only they can be malformed."""
    return [site.settings for site in tree.once(_sites) if isinstance(site, _MkDocs) and not site.options]


def is_in_docs_folder(path: str) -> bool:
    return any(map(_DOCS_FOLDER.fullmatch, path.split("/")[:-1]))


def _site_of(tree: Tree, path: str) -> Site | None:
    if re.search(r"(?:^|/)\.\w[^/]*/", path):  # No generator publishes a hidden folder.
        return None
    sites = tree.once(_sites)
    if site := next((site for site in sites if site.publishes(path)), None):
        return site
    folders = [each for each in ancestors(path) if _DOCS_FOLDER.fullmatch(posixpath.basename(each))]
    # Some generators take their pages from a folder that does not lie below their settings.
    unknown = (site for site in sites if isinstance(site, UnknownSite))
    is_taken = folders and any(re.search(r"""["']\.\./docs?\b""", site.text) for site in unknown)
    if is_taken or path.endswith(".mdx") or _PAGE_KEY.search(_front_matter(tree, path)):
        return tree.once(UnknownSite, "", folders[-1] if folders else posixpath.dirname(path))
    return None


def _sites(tree: Tree) -> list[Site]:
    """The innermost first."""
    paths = [*tree.listed, *sorted(tree.folders)]
    named = re.compile(rf"(?:^|/)(?:{'|'.join(name for name, _, _ in _GENERATORS)})$")
    generators = {
        path: generator
        for path in filter(named.search, paths)
        for name, content, generator in _GENERATORS
        if re.fullmatch(name, posixpath.basename(path)) and re.search(content, tree.text(path))
    }
    sites = [generator(tree, path) for path, generator in generators.items()]
    return sorted(sites, key=lambda site: (-len(site.folder), isinstance(site, UnknownSite), len(site.settings)))


def _front_matter(tree: Tree, path: str) -> str:
    return "\n".join(front_matter(tree.text(path).split("\n", 100)))


def _is_for_contributors(path: str) -> bool:
    """As README.md and AGENTS.md are."""
    return posixpath.splitext(posixpath.basename(path))[0].isupper()


def _is_route(path: str) -> bool:
    return posixpath.splitext(path)[1] in ("", ".html")


def _route_of(path: str) -> str:
    """The address that a server takes for the same as ``path``."""
    return re.sub(r"(?:^|/)index$", "", re.sub(r"\.html$", "", join(path)))


def _redirected(tree: Tree) -> tuple[set[str], set[str]]:
    """The routes that the repository's redirects and sidebars name, and the folders that they take whole."""
    paths = tree.named(*filter(_ROUTING.search, tree.by_name))
    texts = (f"{path} {tree.text(path)}" for path in paths if not is_document(path))
    text = "\n".join(text for text in texts if re.search("(?i)redirect|rewrite|slug", text))
    routes = {_route_of(re.sub(r"\.mdx?$", "", name)) for name in re.findall(r"[\w./-]+", text)}
    folders = set(map(join, re.findall(r"(?<![\w./-])([\w./-]*\w)/(?:\*|:\w|\(\.)", text)))
    return routes | {f"docs/{route}" for route in routes}, folders


def may_serve(tree: Tree, path: str) -> bool:
    """Whether some generator could answer a link with some file, wherever that lies."""
    tail = re.sub(r"^(?:\.*/)+", "", path).rstrip("/")
    endings, slugs = tree.once(_all_routes)
    return tree.has_ending(tail) or _plain(tail) in endings or _plain(tail).rpartition("/")[2] in slugs


def _all_routes(tree: Tree) -> tuple[set[str], set[str]]:
    """Every ending of every page's route, and the last part of each route that front matter gives."""
    pages = [path for path in tree.listed if is_document(path) or path.endswith((".html", ".ipynb"))]
    endings = {route.split("/", count)[-1] for route in map(_plain, pages) for count in range(route.count("/") + 1)}
    values = (value for path in filter(is_document, pages) for value in _ROUTE_KEY.findall(_front_matter(tree, path)))
    return endings, {_plain(route).rpartition("/")[2] for value in values for route in re.findall(r"[\w./-]+", value)}


def _plain(path: str) -> str:
    path = re.sub(r"\.(?:mdx?|markdown|rst|html|ipynb)$", "", path.strip("/").lower())
    return re.sub(r"/(?:_?index|readme)$", "", _NUMBER_PREFIX.sub("", path))


class _TagsAsText(yaml.SafeLoader):
    """MkDocs's settings name Python objects, which must not be imported."""

    def construct_tagged(self, tag: str, node: yaml.Node) -> Any:
        if tag == "!ENV" and isinstance(node, yaml.SequenceNode) and len(node.value) > 1:  # The last is the default.
            return self.construct_object(node.value[-1], deep=True)
        return f"{tag} {self.construct_mapping(node, deep=True) if isinstance(node, yaml.MappingNode) else ''}"


_TagsAsText.add_multi_constructor("", _TagsAsText.construct_tagged)


def _mkdocs_options(tree: Tree, path: str, depth: int = 0) -> dict[str, Any]:
    """Empty if they cannot be read."""
    try:
        text = tree.text(path)
        loaded = tomllib.loads(text)["project"] if path.endswith(".toml") else yaml.load(text, _TagsAsText)
        options = dict(loaded or {"docs_dir": "docs"}) if tree.has(path) else {}
    except (ValueError, TypeError, KeyError, RecursionError, yaml.YAMLError):
        return {}
    if "INHERIT" not in options:
        return options
    parent = join(posixpath.dirname(path), str(options["INHERIT"]))
    inherited = _mkdocs_options(tree, parent, depth + 1) if depth < 5 else {}
    merged = inherited | options
    for name in inherited.keys() & options.keys():
        if isinstance(inherited[name], dict) and isinstance(options[name], dict):
            merged[name] = inherited[name] | options[name]
    return merged if inherited else {}


def _by_name(entries: Any) -> dict[str, Any]:
    """MkDocs takes a mapping, or a list of names and of mappings."""
    listed = entries if isinstance(entries, list) else [entries or {}]
    mappings = (each if isinstance(each, dict) else {str(each): None} for each in listed)
    return {str(name): value for mapping in mappings for name, value in mapping.items()}
