"""A source file as a tree of units: the functions, statements and classes that a verdict can rest on."""

import re
import threading
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from ast_grep_py import Rule, SgNode, SgRoot
from cachetools import LRUCache, cached

from pytest_investigate.core.footprint import Extent, Lines
from pytest_investigate.syntax import names, sketch
from pytest_investigate.syntax.languages import GRAMMARS, Grammar, Language
from pytest_investigate.syntax.tokens import DIRECTIVE, Tokenizer, is_comment, is_docstring

#: The syntax trees and outlines that were made last are kept, up to so many characters of source.
RECENT_SOURCE = 6_000_000
#: Methods that run without being named.
_IMPLICIT = re.compile(r"__\w+__|constructor|new|drop|default|operator.*")
#: The members in which a model of pydantic, Django and their like keeps its settings.
_SETTINGS = ("model_config", "Config", "Meta")
_CONDITIONALS = frozenset({"preproc_ifdef", "preproc_if", "preproc_else", "preproc_elif"})
#: Siblings that belong to the node after them.
PREFIXES = frozenset({"decorator", "attribute_item"})
_LOCAL_IMPORTS = {
    "python": ("import_statement", "import_from_statement"),
    "js": ("lexical_declaration", "variable_declaration"),
}
_PROLOGUE = re.compile(r"""["']use \w+["'];?""")


@dataclass(eq=False)
class Unit:
    nodes: list[SgNode]
    parent: "Unit | None"
    lines: Lines
    name: str = ""
    binds: list[str] = field(default_factory=list)
    #: The keys of the object that it assigns, which other code names as if they stood alone.
    keys: list[str] = field(default_factory=list)
    #: Comments above it and at the end of its last line.
    comments: list[SgNode] = field(default_factory=list)
    #: A class or namespace has a body, and the units in it are its members.
    body: SgNode | None = None
    members: "list[Unit]" = field(default_factory=list)
    #: The members that define or change each name.
    scope: "dict[str, list[Unit]]" = field(default_factory=lambda: defaultdict(list))
    is_class: bool = False
    is_function: bool = False
    is_import: bool = False
    #: The `private` or, in Swift, the `#if` that it stands under.
    access: str = ""
    #: Whether it runs without being named, as a constructor does.
    is_implicit: bool = False
    #: The members that bear on all the others, as Ruby's `before_action` does.
    governors: "list[Unit]" = field(default_factory=list)
    #: Set on the unit of the whole file, so that any unit keeps its outline alive.
    outline: object = None

    @property
    def documented_lines(self) -> Lines:
        return (min([self.lines[0], *(line_span(each)[0] for each in self.comments[:1])]), self.lines[1])

    @property
    def is_statement(self) -> bool:
        """Whether its position among its neighbours can matter."""
        return not (self.is_function or self.is_import or self.body)

    @property
    def keeps_its_place(self) -> bool:
        """A decorator such as ``@app.get("/")`` registers its function, and the first to match wins."""
        node = self.nodes[-1]
        registers = node.kind() == "decorated_definition" and re.match(r"@\w+\.\w+\(", node.text())
        return self.is_statement or bool(registers)

    @property
    def is_stub(self) -> bool:
        return bool(re.match(r"@(?:\w+\.)?overload\b", self.nodes[0].text()))

    @property
    def is_member(self) -> bool:
        return bool(self.parent and self.parent.is_class)

    @property
    def owner(self) -> str:
        """The class that it is in, or that it names, as Go's ``func (c Cart) Total`` does."""
        return self.name.partition("(")[0].rpartition(".")[0].rpartition(".")[2]

    @property
    def runs_unnamed(self) -> bool:
        own = self.parent.name.rpartition(".")[2] if self.parent else ""
        return self.is_implicit or any(name == own or _IMPLICIT.fullmatch(name) for name in self.binds)

    @property
    def declaration(self) -> "list[Unit]":
        """The members that using the class involves, whichever of its methods are called."""
        return [member for member in self.members if member.is_statement or member.runs_unnamed]

    @cached_property
    def descendants(self) -> "list[Unit]":
        return [each for member in self.members for each in (member, *member.descendants)]

    @property
    def field_rules(self) -> "list[Unit]":
        """For a field, the members that a library applies to it: ``@validator("rate")``, and the class's settings."""
        if not (self.parent and self.is_member and self.is_statement):
            return []
        settings = (each for name in _SETTINGS for each in self.parent.scope.get(name, ()) if each is not self)
        validators = (each for name in self.binds for each in self.parent._by_decorators_argument.get(name, ()))
        return [*validators, *(unit for each in settings for unit in (each, *each.descendants))]

    @cached_property
    def _by_decorators_argument(self) -> "dict[str, list[Unit]]":
        found = defaultdict(list)
        for member in self.members:
            decorators = " ".join(each.text() for each in member.nodes[-1].children() if each.kind() == "decorator")
            for name in re.findall(r"""["'](\w+)["']""", decorators):
                found[name].append(member)
        return found

    @cached_property
    def parameters(self) -> frozenset[str]:
        return names.parameters(self.nodes[-1]) if self.is_function else frozenset()


def line_span(node: SgNode) -> Lines:
    extent = node.range()
    return extent.start.line + 1, max(extent.start.line + 1, extent.end.line + bool(extent.end.column))


class SyntaxTree:
    """Get one with :func:`parse`."""

    def __init__(self, text: str, language: Language) -> None:
        self.root = SgRoot(text, language.grammar).root()
        self.size = len(text)
        self._family = language.family

    @cached_property
    def comments(self) -> list[SgNode]:
        """With Python's docstrings, in the order of the text."""
        family = self._family
        kinds = ["line_comment", "block_comment"] if family in ("rust", "java") else ["comment"]
        rules: list[Rule] = [{"kind": kind} for kind in (GRAMMARS[family].comments if family in GRAMMARS else kinds)]
        if family == "python":
            rules.append({"kind": "expression_statement", "has": {"kind": "string"}})
        return [node for node in self.root.find_all(any=rules) if is_comment(node) or is_docstring(node)]


@cached(LRUCache(RECENT_SOURCE, getsizeof=lambda tree: tree.size), lock=threading.Lock())
def parse(text: str, language: Language) -> SyntaxTree:
    return SyntaxTree(text, language)


class Outline:
    """The units of one file."""

    def __init__(self, text: str, language: Language) -> None:
        self.family = language.family
        self._grammar = language.grammar
        self._table = GRAMMARS.get(language.family)
        self.syntax = parse(text, language)
        root = self.syntax.root
        self.top = Unit([root], None, (1, max(1, len(text.removesuffix("\n").split("\n")))), body=root)
        self.top.outline = self
        self.imports: dict[str, list[tuple[names.Import, Unit]]] = defaultdict(list)
        self.by_name: dict[str, Unit] = {"": self.top}
        #: Definitions by the last part of their name.
        self.definitions: dict[str, list[Unit]] = defaultdict(list)
        self.directives: list[str] = []
        #: What has been worked out about its units, which many claims share.
        self.memo: dict[object, Any] = {}
        self._local_imports: dict[Unit, list[names.Import]] = {}
        self._fill(self.top, "")

    def _fill(self, container: Unit, prefix: str) -> None:
        assert container.body
        pending: list[SgNode] = []
        comments: list[SgNode] = []
        table = self._table
        children = list(names.children_of(container.body, self.family))
        if container.body.kind() in _CONDITIONALS and container.body.kind() != "preproc_else":
            children = children[1:]  # The condition.
        if self.family in ("python", "ruby") and container.is_class:  # Its first comments lie outside the block.
            comments = [child for child in names.unwrap(container.nodes[-1]).children() if is_comment(child)]
        access = ""
        for node in children:
            access = node.text() if node.kind() == "access_specifier" else access
            previous = container.members[-1] if container.members else None
            if table and (section := names.section(node, self.family, access)) is not None:
                access = section
            elif table and previous and node.kind() in table.suffixes:
                previous.nodes.insert(-1, node)  # The last node is the one that says what a unit is.
                previous.lines = (previous.lines[0], line_span(node)[1])
            elif is_comment(node):
                trailing = previous and not pending and line_span(node)[0] == previous.lines[1]
                (previous.comments if previous and trailing else comments).append(node)
                if (
                    container is self.top
                    and not previous
                    and (table.directives if table else DIRECTIVE).match(node.text())
                ):
                    self.directives.append(node.text().strip())
            elif node.kind() in PREFIXES or (table and self._is_prefix(node, table)):
                pending.append(node)
            elif node.kind() not in ("empty_statement", "line_continuation", "access_specifier"):
                lines = (line_span((pending or [node])[0])[0], line_span(node)[1])
                self._add(Unit([*pending, node], container, lines, comments=comments, access=access), prefix)
                pending, comments = [], []
        if pending and table:
            self._add(Unit(pending, container, (line_span(pending[0])[0], line_span(pending[-1])[1])), prefix)
        if comments:
            lines = (line_span(comments[0])[0], line_span(comments[-1])[1])
            self._add(Unit(comments, container, lines), prefix)

    def _is_prefix(self, node: SgNode, table: Grammar) -> bool:
        """An annotation that the grammar left beside its definition."""
        if not table.prefixes.match(node.text()) or table.imports.match(node.text()):
            return False
        return self.family == "elixir" or not names.defined(node, self.family)

    def _add(self, unit: Unit, prefix: str) -> None:
        assert unit.parent
        node = unit.nodes[-1]
        inner = names.unwrap(node)
        kind = inner.kind()
        imports = self._classify(unit)
        for each in imports:
            self.imports[each.name].append((each, unit))
        if kind in _CONDITIONALS:
            unit.body = inner
        own = unit.binds[0] if unit.binds else self._label(unit)
        unit.name = prefix + own
        if unit.parent is self.top and (kind == "inner_attribute_item" or _PROLOGUE.fullmatch(node.text())):
            self.directives.append(" ".join(re.findall(r"\w+", node.text())))
        unit.parent.members.append(unit)
        for name in dict.fromkeys([own, *unit.binds, *names.mutated(node, self.family)]):
            unit.parent.scope[name].append(unit)
        for name in [own, *unit.binds]:
            self.by_name.setdefault(prefix + name, unit)
        unit.keys = _object_keys(inner, self.family)
        for name in [] if unit.is_import else [*unit.binds, *unit.keys]:
            self.definitions[name.rpartition(".")[2]].append(unit)
        if unit.body:
            self._fill(unit, unit.name + "." if unit.binds else prefix)

    def _classify(self, unit: Unit) -> list[names.Import]:
        assert unit.parent
        node, family, table = unit.nodes[-1], self.family, self._table
        imports = list(names.imported(node, family))
        unit.binds = [] if imports and table else names.defined(node, family)
        unit.is_import = bool(imports) and set(unit.binds) <= {each.name for each in imports if family == "js"}
        unit.is_function = names.is_function(node, family)
        is_class = not unit.is_function and names.is_class(node, family)
        if not (unit.is_function or (is_class and self._grammar == "c")):  # A struct of C is one statement.
            unit.body = names.body_of(node, family)
        unit.is_class = is_class and unit.body is not None
        unit.is_implicit = bool(table and not table.implicit.isdisjoint(unit.binds))
        # What the grammar could not read may be part of any neighbour.
        if table and (node.kind() == "ERROR" or (not imports and not unit.body and table.governs.match(node.text()))):
            unit.parent.governors.append(unit)
        return imports

    def _label(self, unit: Unit) -> str:
        """A name for a statement that defines none: its first words."""
        node = unit.nodes[-1]
        if is_comment(node) or (self.family == "python" and is_docstring(node)):
            return "(comment)"
        if self.family == "css":
            return "(" + " ".join(re.findall(r"[\w-]+", node.text().partition("{")[0])[:12]) + ")"
        tokens = Tokenizer(self.family, "code+types").tokens(node)
        words = (word for token in tokens if token[:1] != "(" for word in re.findall(r"\w+", token))
        return f"({' '.join(islice(words, 2 if unit.body else 5))})"

    def group(self, unit: Unit) -> list[Unit]:
        """The unit with its overloads, its redefinitions and the statements that change its value."""
        if unit.parent is None:
            return [unit]
        keys = unit.binds or [unit.name[unit.name.rindex("(") :]]
        found = {each for key in keys for each in unit.parent.scope[key]}
        if unit.parent.is_class and unit.is_statement and unit.nodes[-1].text().endswith("auto()"):
            # An enum's member takes its value from those before it.
            found.update(each for each in unit.parent.members if each.is_statement and each.lines < unit.lines)
        return sorted(found | {unit}, key=lambda each: each.lines)

    def namesakes(self, unit: Unit) -> list[Unit]:
        """Like :meth:`group`, and also across ``impl`` blocks and the branches of an ``#if``."""
        twins = [each for each in self.definitions.get(unit.name.rpartition(".")[2], ()) if each.name == unit.name]
        found = {member for each in [unit, *twins] for member in self.group(each)}
        return sorted(found, key=lambda each: each.lines)

    def find(self, symbol: str) -> list[Unit]:
        """The units that ``Class.method``, ``Class::method`` or a bare ``method`` can mean."""
        symbol = symbol.replace("::", ".").replace(".prototype.", ".")
        if symbol in self.by_name:
            return [self.by_name[symbol]]
        candidates = self.definitions.get(symbol.rpartition(".")[2], [])
        if matching := {each.name: each for each in candidates if f".{each.name}".endswith(f".{symbol}")}:
            return list(matching.values())
        # Something defined inside a function or an object widens to it.
        outer, _, inner = symbol.rpartition(".")
        units = self.find(outer) if outer else candidates
        return [
            each for each in units if not each.is_class and re.search(rf"\b{re.escape(inner)}\b", each.nodes[-1].text())
        ]

    def units_at(self, lines: Lines, container: Unit | None = None) -> list[tuple[Unit, Extent]]:
        """The smallest units that cover these lines."""
        members = (container or self.top).members
        found: list[tuple[Unit, Extent]] = []
        first = bisect_left(members, lines[0], key=lambda each: each.lines[1])
        for unit in (members[index] for index in range(first, len(members))):
            if unit.documented_lines[0] > lines[1]:
                break
            opening = unit.members[0].documented_lines[0] if unit.members else 0
            declared = line_span(names.unwrap(unit.nodes[-1]))[0]
            if not unit.members or (lines[0] <= declared and lines[1] >= unit.members[-1].lines[1]):
                found.append((unit, "whole"))
                continue
            if lines[0] < opening or lines[0] <= declared:
                found.append((unit, "declaration"))
            found += (inner := self.units_at(lines, unit))
            if not inner and lines[0] >= opening:
                found.append((unit, "declaration"))
        return found

    @cached_property
    def nested_methods(self) -> dict[str, list[Unit]]:
        """The statements and functions that hold a class or an object, by the names that it may define."""
        found = defaultdict(list)
        for unit in self.top.descendants:
            for name in () if unit.body else sketch.nested_members(unit.nodes[-1].text(), self.family) - {*unit.binds}:
                found[name].append(unit)
        return found

    def imports_of(self, unit: Unit, name: str) -> list[names.Import]:
        """The imports that bind a name: those inside the function, or else the file's."""
        local = [each for each in self.local_imports(unit) if each.name == name]
        return local or [each for each, _ in self.imports.get(name, ())]

    def local_imports(self, unit: Unit) -> list[names.Import]:
        if unit not in self._local_imports:
            may_import = not unit.body and ("import" in (text := unit.nodes[-1].text()) or "require" in text)
            kinds = _LOCAL_IMPORTS.get(self.family, ()) if may_import and not unit.is_import else ()
            nodes = [node for kind in kinds for node in unit.nodes[-1].find_all(kind=kind)]
            self._local_imports[unit] = [each for node in nodes for each in names.imported(node, self.family)]
        return self._local_imports[unit]

    @cached_property
    def setters(self) -> dict[str, list[Unit]]:
        """The methods that assign to each member."""
        found = defaultdict(list)
        for unit in dict.fromkeys(each for units in self.definitions.values() for each in units if each.is_function):
            for word in sketch.assigned_members(unit.nodes[-1].text(), self.family):
                found[word].append(unit)
        return dict(found)

    @cached_property
    def exports(self) -> list[Unit]:
        """JavaScript's statements that may export something under another name."""
        return [unit for unit in self.top.members if "export" in unit.nodes[-1].text()[:100]]

    @cached_property
    def all_imports(self) -> list[names.Import]:
        """Those inside functions too."""
        local = [each for unit in self.top.descendants for each in self.local_imports(unit)]
        return list(dict.fromkeys([*(each for bindings in self.imports.values() for each, _ in bindings), *local]))

    @cached_property
    def _commented(self) -> dict[int, list[str]]:
        """The parts of each line that are comment or docstring."""
        parts = defaultdict(list)
        for node in self.syntax.comments:
            for number, part in enumerate(node.text().split("\n"), line_span(node)[0]):
                parts[number].append(part)
        return parts

    def code_of(self, unit: Unit) -> str:
        """Its text without comments."""
        lines = enumerate(unit.nodes[-1].text().split("\n"), line_span(unit.nodes[-1])[0])
        return "\n".join(self.without_comment(*each) for each in lines)

    def without_comment(self, number: int, line: str) -> str:
        for part in self._commented.get(number, ()):
            line = "".join(line.rsplit(part, 1)) if part else line
        return line


def _object_keys(node: SgNode, family: str) -> list[str]:
    """The methods of ``module.exports = {...}`` and its like, or of an enum of Java."""
    if node.kind() == "enum_declaration" and family == "java":
        return [name for each in node.find_all(kind="method_declaration") for name in names.defined(each, family)]
    if family != "js" or (value := names.assigned_value(node)).kind() != "object":
        return []
    keys = [each.field("name") or each.field("key") for each in value.named_children()]
    return [key.text() for key in keys if key]
