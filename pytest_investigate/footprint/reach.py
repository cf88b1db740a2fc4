"""All that some code reaches by name, at any depth, as one hash."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from pytest_investigate.core.footprint import Code, Extent, Lines
from pytest_investigate.core.paths import is_test
from pytest_investigate.core.text import digest
from pytest_investigate.footprint import pins
from pytest_investigate.footprint.definitions import (
    ClassMember,
    NameResolver,
    Namesakes,
    Target,
    is_code,
    is_definition,
)
from pytest_investigate.footprint.moves import meaning_of_path
from pytest_investigate.footprint.named_files import named_files
from pytest_investigate.footprint.pins import Pin
from pytest_investigate.syntax.declarations import Declaration, declarations_in, uses_of
from pytest_investigate.syntax.hashing import hashes, scan
from pytest_investigate.syntax.languages import JVM, suffix_of
from pytest_investigate.syntax.outline import Unit
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.imports import Definition
from pytest_investigate.tree.tree import Tree

#: In a language with more characters of source than the first, tests aside, code that reaches more definitions than
#: the second rests on every file instead. It would most likely reach most of them, and that takes too long to follow.
LARGE, MOST_FOLLOWED = 2_000_000, 400
#: What JavaScript may import without its suffix, or finds its modules by.
_JS_DATA = (".json", ".jsonc", ".babelrc")
#: In tokens: ``, size=size``, which says something about that variable alone.
_PASSED_ON = re.compile(r",\0\(keyword_argument\0(\w+)\0=\0\1\0\)\0")
#: In tokens: the arguments of a call, unless the first is a string that names a module in full.
_COMPUTED = r'\0(?:\)\0)*(?:\(\w*(?:argument|suffix)\w*\0(?:\(\0)?+)++(?!"(?!"\.)[^\0]*\0[,)]\0)'
#: In tokens: how each language loads code that may be any.
_LOADS_ANYTHING = {
    "python": rf"(?:import_module|__import__|import_string|run_module|(?<!\.\0)(?:eval|exec)){_COMPUTED}"
    r"|(?:spec_from_file_location|run_path)\0",
    "js": rf"(?<!\.\0)(?:require|import|eval){_COMPUTED}",
    "ruby": rf"(?:const_get|(?<!\.\0)(?:require|require_relative|load|eval)){_COMPUTED}|constantize\0",
    "lua": rf"(?<!\.\0)(?:require|dofile|loadfile|load){_COMPUTED}",
    "php": rf"eval{_COMPUTED}|\((?:require|include)\w+\0[^;]*\(variable_name|new\0\(variable_name",
    **dict.fromkeys(JVM, rf"(?:forName|loadClass){_COMPUTED}"),
}
#: Held by whoever follows names. Claims begin together, and each would otherwise work out the same things.
FOLLOWING = threading.Lock()
#: Each definition, file and pin that some code reaches, with its hash, by its name.
Reached = dict[str, tuple[str, Target]]


class TooFar(Exception):
    """The code reaches too much to follow, or loads a module whose name it computes, which may be any."""


def _with_members(source: Source, unit: Unit, extent: Extent) -> list[Definition]:
    members = filter(is_code, unit.descendants if extent == "whole" and unit.parent else ())
    return [(source, each) for each in (unit, *members)]


def followed(tree: Tree, code: Code) -> Code:
    """With the hash of its reach."""
    source = tree.source(code.path)
    assert source
    assert source.language
    family = source.language.family
    code = replace(code, files=tree.once(files_digest, family))
    try:
        return replace(code, reach=tree.once(Graph).of_code(code, source, limited=tree.once(_is_large, family)))
    except TooFar:
        return replace(code, reach=tree.once(wide_digest, family), wide=True)


def files_of(tree: Tree, family: str) -> list[Source]:
    """Every file in a language, the data that any of them names or could import, and the files of pins."""
    code = tree.once(_code_in, family)
    data = {each for source in code for each in named_files(tree, source, source.text)} - {*code}
    data.update(source for source, _ in pins.files(tree, family))
    data.update(filter(None, (tree.source(each) for each in tree.listed if family == "js" and each.endswith(_JS_DATA))))
    return code + sorted(data, key=lambda each: each.path)


def files_digest(tree: Tree, family: str) -> str:
    """While it agrees, nothing that code in that language reaches has changed."""
    return digest(*(f"{each.path} {each.blob}" for each in tree.once(files_of, family)))


def wide_digest(tree: Tree, family: str) -> str:
    """Of the same files without their comments, which takes a fraction of the time of their syntax.

    What lies among the tests may be imported or read too. It is taken as it is, since tests are often most of the code.
    """
    files = tree.once(files_of, family)
    return digest(*(f"{each.path} {each.blob if is_test(each.path) else each.code_digest}" for each in files))


def _is_large(tree: Tree, family: str) -> bool:
    sources = (each for each in tree.once(_code_in, family) if not (is_test(each.path) or each.is_minified))
    return sum(len(each.text) for each in sources) > LARGE


def _code_in(tree: Tree, family: str) -> list[Source]:
    paths = (path for each in (JVM if family in JVM else (family,)) for path in tree.by_family.get(each, ()))
    return list(filter(None, map(tree.source, sorted(paths))))


class Graph:
    """Each cycle of definitions is hashed once, with the hashes of those that it leads to.

    Get it with ``tree.once(Graph)``, and hold ``FOLLOWING``.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._resolver = tree.once(NameResolver)
        self._edges = cache(self._find_edges)
        self._hash = cache(self._own_hash)
        self._meaning_of_path = cache(meaning_of_path)
        self._done: dict[Target, str] = {}
        self._too_far: set[Target] = set()

    def of_code(self, code: Code, source: Source, *, limited: bool = False) -> str:
        """What it reaches where it is today. Raises TooFar, for its size only if it is ``limited``."""
        assert source.outline
        unit = source.outline.by_name[code.name]
        if code.extent != "part":
            return self._of_units(_with_members(source, unit, code.extent), limited)
        part = declarations_in(source, unit).get(code.syntax)
        return self._of_declaration(source, part, limited) if part else ""

    def _of_units(self, units: Sequence[Definition], limited: bool) -> str:
        """Their own code is left out."""
        self._visit(units, limited)
        return self._joined(units, own=False)

    def _of_declaration(self, source: Source, declaration: Declaration, limited: bool) -> str:
        """The lines that use its names, the code that it names, and all that its values are made of."""
        named = self.named_by(source, declaration)
        values = self._of_units([each for each in named if not each[1].is_class], limited)
        uses = sorted(digest(name, *each) for name, each in self.uses(source, declaration).items())
        imported = (it for each in declaration.chains for it in self._resolver.resolve(source, declaration.unit, each))
        data = [*self._resolver.files(source, *declaration.tokens), *(it for it in imported if isinstance(it, Source))]
        return digest(values, *map(self._hash, [*named, *data]), *uses, *declaration.bindings)

    def named_by(self, source: Source, declaration: Declaration) -> list[Definition]:
        """The values and classes that it names, and the functions that give its value.

        Not the object whose method it calls, such as a parser, which every other option changes too.
        """
        resolver, own = self._resolver, declaration.unit
        found: list[Definition] = []
        for part in (declaration, *declaration.inputs):
            for chain in (each for each in part.chains if each[0] not in part.changed):
                targets = resolver.resolve(source, own, chain)
                # Where imports do not settle a name, it may be any of its namesakes.
                unsettled = (
                    each
                    for each in targets
                    if isinstance(each, ClassMember) or (isinstance(each, Namesakes) and each.is_global)
                )
                code = [
                    *resolver.likely(targets, guess=False),
                    *(it for each in unsettled for it in resolver.candidates(each)),
                ]
                found += [each for each in code if each[1].is_class or part.takes_its_value_from(chain[-1])]
                found += [each for each in (*code, *resolver.likely(targets)) if each[1].is_statement]
        found += [(source, each) for each in own.field_rules if is_code(each)]
        found = [each for each in found if each[1] not in (own, own.parent)]
        return list(dict.fromkeys(found))

    def uses(self, source: Source, declaration: Declaration) -> dict[str, list[str]]:
        """The hashes of the lines that use a declaration's names, by the name of the unit that they are in."""
        own, shared = declaration.names
        homes = [(source, name, declaration.unit.lines) for name in sorted(own)]
        if declaration.is_option and (passed := self._passed_to(source, declaration.unit, shared)):
            homes, shared = homes + passed, set()
        found = [use for each in homes for use in uses_of(*each, is_local=True)]
        for name in sorted(filter(None, shared)):
            found += self._tree.once(_uses_everywhere, self._resolver.everywhere(source, name))
        by_unit = defaultdict(list)
        for use in sorted(found, key=lambda each: each.lines):
            if not use.holds(declaration):
                by_unit[use.unit.name].append(digest(_PASSED_ON.sub("", "\0".join(use.tokens))))
        return {name: hashed if name == declaration.unit.name else sorted(hashed) for name, hashed in by_unit.items()}

    def _passed_to(self, source: Source, helper: Unit, names: set[str]) -> list[tuple[Source, str, Lines]]:
        """The parameters that an option arrives in, if it is declared by a decorator that commands share."""
        uses = (self._tree.once(_uses_everywhere, self._resolver.everywhere(source, each)) for each in helper.binds)
        passed = [use.parameters(names) for each in uses for use in each if use.node.kind() == "decorator"]
        return [each for parameters in passed for each in parameters] if all(passed) else []

    def reached(self, code: Code, source: Source) -> Reached:
        """The nearest come first."""
        if not (source.outline and (unit := source.outline.by_name.get(code.name))):
            return {}
        found: list[Target] = [*_with_members(source, unit, code.extent)]
        seen = set(found)
        for node in found:
            new = [each for each in self._edges(node) if each not in seen]
            seen.update(new)
            found += new
        return {name: (self._hash(each), each) for each in found if (name := _name_of(each))}

    def _find_edges(self, node: Target) -> list[Target]:
        if isinstance(node, Namesakes | ClassMember):
            return list(dict.fromkeys(self._resolver.expand(node)))
        if not is_definition(node):
            return []
        edges = dict.fromkeys([*self._resolver.named(*node), *self._resolver.related(*node)])
        return [each for each in edges if each != node]

    def _line(self, node: Target) -> str:
        """What it leads to. Only the order of what it names itself counts, so that no free edit changes this."""
        named = self._nearest(node) if is_definition(node) else ()
        return " ".join([*map(self._hash, named), *sorted(map(self._hash, self._edges(node)))])

    def _own_hash(self, node: Target) -> str:
        if isinstance(node, Namesakes | ClassMember):
            return f".{node.name}"
        if isinstance(node, Source):
            return node.text_digest
        if not isinstance(node, tuple):
            return str(node)
        source, unit = node
        assert source.outline
        extent: Extent = "declaration" if unit.parent and unit.members else "whole"
        return hashes(source.outline, unit, extent, "code+types")[0] + self._meaning_of_path(source.path)

    def _nearest(self, node: Target) -> Sequence[Target]:
        """The edges that are quick to find. Often they are enough to show that the rest need not be found."""
        if isinstance(node, Namesakes | ClassMember):
            return self._resolver.candidates(node)
        return [each for each in self._resolver.named(*node) if each != node] if is_definition(node) else []

    def _visit(self, units: Sequence[Definition], limited: bool) -> None:
        """The path-based algorithm for strongly connected components, without recursion."""
        open_nodes: list[Target] = []
        positions: dict[Target, int] = {}
        bounds: list[int] = []
        found: set[Definition] = set()

        def onward(node: Target) -> Iterator[Target]:
            may_load_anything = _may_load_anything(node)
            for find in (self._nearest, self._edges):
                edges = find(node)
                found.update(each for each in edges if is_definition(each) and each not in self._done)
                is_too_far = limited and (len(found) > MOST_FOLLOWED or not self._too_far.isdisjoint(edges))
                if is_too_far or may_load_anything:
                    self._too_far.update(open_nodes)
                    raise TooFar
                yield from edges

        path: list[tuple[int, Iterator[Target]]] = [(-1, (each for unit in units for each in onward(unit)))]
        while path:
            for node in path[-1][1]:
                if node in self._done:
                    continue
                if node in positions:
                    while bounds[-1] > positions[node]:
                        bounds.pop()
                    continue
                positions[node] = len(open_nodes)
                bounds.append(len(open_nodes))
                path.append((len(open_nodes), onward(node)))
                open_nodes.append(node)
                break
            else:
                if (position := path.pop()[0]) >= 0 and bounds[-1] == position:
                    cycle = open_nodes[bounds.pop() :]
                    del open_nodes[position:]
                    self._done.update(dict.fromkeys(cycle, self._joined(cycle, own=True)))

    def _joined(self, nodes: Sequence[Target], *, own: bool) -> str:
        lines = [self._hash(each) + self._line(each) if own else self._line(each) for each in nodes]
        beyond = {self._done[edge] for each in nodes for edge in self._edges(each) if edge in self._done}
        return digest(*sorted(lines), *sorted(beyond))


def _may_load_anything(target: Target) -> bool:
    if not (is_definition(target) and (outline := target[0].outline) and outline.family in _LOADS_ANYTHING):
        return False
    pattern = re.compile(rf"\0(?:{_LOADS_ANYTHING[outline.family]})")
    return any(map(pattern.search, scan(outline, target[1]).text))


def _name_of(target: Target) -> str:
    if is_definition(target):
        return f"{target[0].path}::{target[1].name}".removesuffix("::")
    return (
        target.path if isinstance(target, Source) else f"the pin of {target.package}" if isinstance(target, Pin) else ""
    )


def _uses_everywhere(tree: Tree, target: Namesakes) -> list[Declaration]:
    paths = tree.containing(target.name.partition("-")[0], suffix_of(target.family))
    sources = tree.once(NameResolver).sources(paths, target.with_tests)
    return [
        use
        for each in sources
        if each.outline
        for use in uses_of(each, target.name, (1, len(each.lines)), is_local=False)
    ]
