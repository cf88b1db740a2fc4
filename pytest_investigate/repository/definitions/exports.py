"""What a Python or JavaScript module gives out under a name."""

import re
from collections.abc import Iterable

from pytest_investigate.repository.definitions.modules import alias_settings, as_module, find_module
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.names import Import
from pytest_investigate.repository.syntax.outline import Outline
from pytest_investigate.repository.syntax.unit import Unit
from pytest_investigate.repository.tree import Repository

Definition = tuple[Source, Unit]

_EXPORT = re.compile(
    r"(?:export\s+default|[\w\s=]*module\.exports\s*=|(?P<list>export(?=\s*\{)))\s*(?P<value>.*)", re.S
)
_PLAIN_IMPORTS = ("import_statement", "import_from_statement", "export_statement")


class Meaning:
    """Follows imports and exports, and collects where they end."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.definitions: list[Definition] = []
        #: Files that the name stands for as a whole.
        self.modules: list[Source] = []
        #: Imported data, and the settings that said where an import leads.
        self.excerpts: list[Excerpt] = []
        #: What else decides the meaning, such as an import of a package from outside the repository.
        self.facts: list[str] = []
        #: The modules that passed a name on, or that did not have it. Any of them could give out something else.
        self.asked: set[tuple[Source, str]] = set()
        self._seen: set[tuple[Source, str]] = set()

    def follow_imports(self, importer: Source, imports: Iterable[Import], name: str) -> "Meaning":
        for each in imports:
            homes = find_module(self._repository, importer, each.module)
            self.excerpts += alias_settings(self._repository, importer, each.module)
            if each.name != "*":
                modules = as_module(self._repository, importer, each)
                self.modules += modules
                if not (homes and each.member) or (modules and modules != homes):  # It is not followed to a definition.
                    self.facts.append(f"{each.module} {each.member}")
            for home in homes:
                self.follow_export(home, name if each.name == "*" else each.member)
        return self

    def follow_export(self, source: Source, name: str) -> "Meaning":
        if (source, name) in self._seen:
            return self
        self._seen.add((source, name))
        if source.is_minified or not (outline := source.outline):
            self.excerpts.append(Excerpt(source, None))
            return self
        own = [unit for unit in outline.definitions.get(name, ()) if not unit.is_member]
        self.definitions += [(source, unit) for unit in own]
        imports = [*outline.imports.get(name, ()), *(outline.imports.get("*", ()) if name else ())]
        for each, unit in imports:
            if each.name != "*" and unit.nodes[-1].kind() not in _PLAIN_IMPORTS:  # A condition decides.
                self.definitions.append((source, unit))
            self.follow_imports(source, [each], name)
        if outline.family == "js":
            self._follow_export_statements(source, outline, name)
        # In Python, the hash of a definition already knows what else binds its name.
        if outline.family == "js" or (name and not own):
            self.asked.add((source, name))
        return self

    def _follow_export_statements(self, source: Source, outline: Outline, name: str) -> None:
        """Those that rename something or pass it on."""
        escaped = re.escape(name or "default")
        for unit in outline.exports:
            if not (export := _EXPORT.match(unit.nodes[-1].text())):
                continue
            value = export["value"]
            if passed_on := re.match(r"""require\(["'](.+?)["']\)""", value):
                self.follow_imports(source, [Import(name, passed_on[1], name)], name)
            elif name in ("", "default") and not export["list"]:
                self.definitions.append((source, unit))
                for word in [] if unit.is_function else re.findall(r"[\w$]+", value[:200]):
                    self._follow_local(source, outline, word)
            elif renamed := re.search(rf"([\w$]+) as {escaped}\b|[{{,]\s*{escaped}: *([\w$]+)", value):
                self._follow_local(source, outline, renamed[1] or renamed[2])
            elif not unit.is_import and re.search(rf"[{{,]\s*{escaped}\s*[,}}]", value):
                self.facts.append(f"{name} is exported")

    def _follow_local(self, source: Source, outline: Outline, name: str) -> None:
        self.definitions += [(source, unit) for unit in outline.definitions.get(name, ()) if not unit.is_member]
        self.follow_imports(source, [each for each, _ in outline.imports.get(name, ())], name)
