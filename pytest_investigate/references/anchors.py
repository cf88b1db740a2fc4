"""The anchors that a page offers under any of the usual renderers."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from functools import cached_property

from pytest_investigate.core.errors import FormatError
from pytest_investigate.references.tree import Tree, ancestors, join
from pytest_investigate.repository.documents.model import Document
from pytest_investigate.repository.documents.reading import is_document

LABEL = re.compile(r"(?m)^[ \t|*+#.\d-]*?(?:\.\. +_`?([^:`\n]+)`?:|\(([^\s()]+)\)=|:(?:name|label): +(.+))")
_NAMED = re.compile(
    r"""\b(?:id|name|title|label|anchor|value)\s*=\s*\{?(?:"([^"\n]+)"|'([^'\n]+)'|([\w-]+))"""
    r"""|\{:?[^{}\n#]*#([^\s{}\\]+)|(?m:^\s*===\+? +"(.+)"|^title: *(.+))|(?s:<h[1-6][^<>]*>(.{1,500}?)</h[1-6]>)"""
    r"""|(?m:^[ \t>]*#{1,6}[ \t]*(?=<)(.+))"""
)
_INCLUDE = re.compile(
    r"""(?:--8<--|@include:|\{\{ ?#include|\{%-? *include[\w-]*|\{!>?\+?|(?:md)?include::|\{include\}"""
    r"""|(?m:^import\s.+\sfrom))[ \t]*["']?([^\s"'{}!:#;>]*[^\s"'{}!:#;>-])?"""
)
#: Markup that a build replaces with headings which we cannot know.
_GENERATED = re.compile(
    r"(?m)^::: +[A-Za-z_]\w*(?:\.\w+|-\w+|\s*\n +\w+:|\s*\n +:)|^\s*\.\. +(?:auto|py:|c:|click|argparse|option|conf)"
    r"|^[`:]{3,}\{(?:eval-rst|auto|py:|click|glossary)|^\s*\{[{%](?! ?(?:end)?(?:raw|hint|tabs?)\b)|^\s*<[\w-]+ +v-for"
    r"|^template:"
)
#: Footnotes, lines of source, and what a renderer adds to each page.
_BUILT_IN = re.compile(r"(?i)top|readme(?:-ov-file)?|l\d+(?:c\d+)?(?:-l\d+(?:c\d+)?)?|fn(?:ref)?[-:]?.*|id\d+|param-.+")
_STANDARD_IMPORT = re.compile(r"@theme/|@docusaurus/|@astrojs/|nextra|fumadocs|.*\.(?:png|svg|jpe?g|gif|webp|css)$")


def key(text: str) -> str:
    """What the slugs of all renderers have in common: the letters and digits, without accents or case."""
    text = unicodedata.normalize("NFKD", text.removeprefix("user-content-").casefold())
    return "".join(char for char in text if char.isalnum())


def own_keys(document: Document) -> set[str]:
    text = "\n".join(document.lines)
    names = [found[found.lastindex or 0] for pattern in (LABEL, _NAMED) for found in pattern.finditer(text)]
    keys = {key(re.sub(r"<[^<>]*>", "", name)) for name in names}
    seen: Counter[str] = Counter()
    for heading in document.headings:
        written = document.lines[heading.line - 1]
        spellings = (
            heading.title,
            written,
            heading.title.encode("ascii", "ignore").decode(),
            heading.title.replace("&", "and"),
            re.sub(r":[\w+-]+:|^[\d.\s]+|\{.*\}|\[\^.*\]", "", heading.title),
            re.sub(r"<(\w+).*</\1>|<[^<>]*>", "", written),
        )
        for spelling in set(map(key, spellings)):
            keys.add(f"{spelling}{seen[spelling] or ''}")
            seen[spelling] += 1
        keys.add(key(heading.explicit_id))
    return keys


class Anchors:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._keys: dict[str, set[str] | None] = {}

    def lacks(self, path: str, fragment: str) -> bool:
        """Whether the page surely has no such anchor."""
        if not key(fragment) or _BUILT_IN.fullmatch(fragment) or re.search(r"^[/!]|[=~]", fragment):
            return False
        keys = self._all_keys(path)
        return keys is not None and (key(fragment) not in keys or self._runs_words_together(path, fragment))

    def _runs_words_together(self, path: str, fragment: str) -> bool:
        """No renderer makes ``#asgitransport`` of "ASGI Transport"."""
        titles = [each.title for each in self._tree.document(path).headings if key(each.title) == key(fragment)]
        is_spaced = bool(titles) and all(re.fullmatch(r"[A-Za-z]+(?: [A-Za-z]+)+", title) for title in titles)
        is_named = re.search(rf"""(?i)(?:=["']?|\{{:? ?#|_|(?<!\])\(){re.escape(fragment)}\b""", self._tree.text(path))
        return is_spaced and fragment.isalpha() and not is_named

    def _all_keys(self, path: str) -> set[str] | None:
        """None if they cannot all be known."""
        if path not in self._keys:
            self._keys[path] = set()  # Files may include each other.
            self._keys[path] = self._collect(path)
        return self._keys[path]

    def _collect(self, path: str) -> set[str] | None:
        try:
            document = self._tree.document(path)
        except FormatError:
            return None
        lines = list(document.lines)
        for block in document.blocks:
            if block.kind == "code" and not block.info.startswith("{"):
                lines[block.start - 1 : block.end] = [""] * (block.end - block.start + 1)
        shown = re.sub(r"(?<!`)`[^`\n]+`", "", "\n".join(lines))
        if _GENERATED.search(shown) or not shown.strip():
            return None
        keys = own_keys(document)
        for name in _INCLUDE.findall(shown):
            if _STANDARD_IMPORT.match(name):
                continue
            included = self._included(path, name)
            if not included or (more := self._all_keys(included)) is None:
                return None
            keys |= more
        return keys

    def _included(self, path: str, name: str) -> str | None:
        name = name.removeprefix("@site/")
        places = (self._tree.real(join(folder, name)) for folder in ancestors(path))
        return next((place for place in places if place in self._tree.files and is_document(place)), None)

    @cached_property
    def _hosts(self) -> dict[str, list[str]]:
        hosts = defaultdict(list)
        for path in filter(is_document, self._tree.files):
            text = self._tree.text(path)
            if any(mark in text for mark in ("include", "--8<--", "{!", ".md'", '.md"', ".mdx")):
                for name in re.findall(r"(?m)^.{0,20}(?:include|--8<--|\{!|import ).*", text):
                    found = _INCLUDE.search(name)
                    if found and found[1] and (included := self._included(path, found[1])):
                        hosts[included].append(path)
        for link, target in self._tree.symlinks.items():
            if posixpath.dirname(link) != posixpath.dirname(target):
                hosts[target].append(link)
        return hosts

    def hosts(self, path: str) -> list[str]:
        """The pages that show this document's text, by including it or as a symbolic link."""
        return self._hosts.get(path, [])

    @cached_property
    def labels(self) -> set[str]:
        """Sphinx's targets, which hold across a whole site and may stand in a docstring."""
        paths = (path for path in self._tree.files if is_document(path) or path.endswith((".py", ".txt", ".inc")))
        texts = (self._tree.text(path) for path in paths)
        marked = (text for text in texts if ".. _" in text or ")=" in text or ":name:" in text or ":label:" in text)
        return {key(found[found.lastindex or 0]) for text in marked for found in LABEL.finditer(text)}
