"""From a name in the code to all that it may mean."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain as flatten
from typing import NamedTuple, TypeGuard

from pytest_investigate.core.footprint import Lines
from pytest_investigate.core.paths import is_test
from pytest_investigate.footprint import pins
from pytest_investigate.footprint.classes import Class, called_unnamed, definers, hierarchy, members_of
from pytest_investigate.footprint.named_files import named_files
from pytest_investigate.footprint.pins import Pin
from pytest_investigate.syntax.hashing import scan
from pytest_investigate.syntax.languages import IMPLICIT_SELF, JVM, suffix_of
from pytest_investigate.syntax.names import Import
from pytest_investigate.syntax.outline import Unit
from pytest_investigate.syntax.sketch import ANY_NAME, quoted_chains
from pytest_investigate.syntax.source import Source
from pytest_investigate.syntax.tokens import SELF, Chain
from pytest_investigate.syntax.writes import writes_in
from pytest_investigate.tree.imports import Definition, ImportResolver, as_module, find_module, is_standard
from pytest_investigate.tree.tree import Tree, defined_words

#: A verifier is not shown the definitions of a name that has more than this.
MOST_CANDIDATES = 4
#: Nor, on an unknown object, those of these, which are far more often the standard library's.
_COMMON_METHODS = frozenset(
    {name for kind in (str, bytes, list, dict, set) for name in dir(kind)}
    | {"push", "map", "filter", "slice", "length", "toString", "then", "len", "size", "new", "clone", "unwrap"}
)
#: What is asked for a member that a class does not have.
_FALLBACKS = ("__getattr__", "method_missing", "__get", "__call")
_JS_GLOBALS = frozenset(
    {"JSON", "Math", "Object", "Array", "Promise", "Number", "Date", "Buffer", "console", "process"}
)
_GETATTR = re.compile(r"""(?:get|has)attr\(\s*([\w.]*)[^,]*,\s*(?:["'](\w+)["']\s*[,)])?|\b(this)\[""")
_DOTTED_PATH = re.compile(r'""((?:\w+\.)*\w+)[.:](\w+)(?![^\0])')


class Namesakes(NamedTuple):
    """Every definition of a name in a language. A test's mock counts only for another test."""

    name: str
    family: str
    with_tests: bool
    #: After a dot it may be a member of any class.
    is_dotted: bool

    @property
    def is_global(self) -> bool:
        """Whether it may be what a module or a package defines, and not only a member of some object."""
        return not self.is_dotted or self.family not in ("python", "js")


class ClassMember(NamedTuple):
    """What ``owner.name`` may be on an instance, or if it is ``inherited`` on its ``super``."""

    source: Source
    owner: str
    name: str
    inherited: bool = False


#: Besides definitions: a file of data, a package's version, and a fact such as where an import leads.
Target = Definition | Namesakes | ClassMember | Source | Pin | str


def is_definition(target: Target | None) -> TypeGuard[Definition]:
    return type(target) is tuple


def is_code(unit: Unit) -> bool:
    return not (unit.is_import or unit.name.endswith("(comment)"))


class NameResolver:
    """Answers each question once for a tree. Get it with ``tree.once(NameResolver)``."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.named = cache(self._named)
        self.candidates = cache(self._candidates)
        self._writers = cache(self._find_writers)
        self._callers = cache(self._find_callers)
        self._imported = cache(self._follow)
        self._is_test = cache(is_test)

    def _named(self, source: Source, unit: Unit) -> list[Target]:
        """What a unit names, in the order of its text."""
        return list(
            dict.fromkeys(each for chain in _chains(source, unit) for each in self.resolve(source, unit, chain))
        )

    def related(self, source: Source, unit: Unit) -> Iterator[Target]:
        """What bears on a unit that does not name it."""
        assert source.outline
        yield from pins.of_unit(self._tree, source, unit)
        parts = (unit.declaration if unit.parent else unit.descendants) if unit.body else []
        others = [
            *parts,
            *source.outline.namesakes(unit),
            *unit.field_rules,
            *(unit.parent.governors if unit.parent else ()),
        ]
        yield from ((source, each) for each in others if each is not unit and is_code(each))
        if not unit.parent:  # A module gives out what it imports.
            yield from (each for name in source.outline.imports for each in self.resolve(source, unit, (name,)))
            stars = source.outline.imports_of(unit, "*") if source.outline.family in ("python", "js") else ()
            yield from _whole(home for each in stars for home in find_module(self._tree, source, each.module))
        if unit.parent and unit.parent.is_class:
            yield from self.named(source, unit.parent)
            yield from pins.of_unit(self._tree, source, unit.parent)
        if source.outline.family == "python" and self._is_test(source.path):  # Its parameters may be fixtures.
            yield from (self.everywhere(source, name, is_dotted=False) for name in sorted(unit.parameters - SELF))
        if unit.is_class or (unit.is_statement and source.outline.family in ("go", "rust")):
            yield from (each for name in unit.binds for each in called_unnamed(self._tree, source, name))
        if unit.binds and unit.parent is source.outline.top:
            yield from (each for name in (*unit.binds, ANY_NAME) for each in _loosely_binding(source, name))
        for name in (each.rpartition(".")[2] for each in (*unit.binds, *unit.keys)):
            if unit.owner in source.bases and not unit.runs_unnamed:
                yield ClassMember(source, unit.owner, name)  # What may take its place.
            writers = self._writers(*self.everywhere(source, name)[:3])
            setters = writers.get((source, unit), [])
            yield from [*setters, *writers.get(None, ())]
            yield from (caller for each in setters if unit.is_statement for caller in self._callers(*each))
        if unit.binds and unit.parent:
            yield from self._writers(*self.everywhere(source, ANY_NAME)[:3]).get((source, unit.parent), ())
        if not unit.body:
            yield from self._looked_up(source, unit)
            yield from self._patches(source, unit)
            yield from self._unpacked_or_loaded(source, unit) if source.outline.family == "js" else ()
            comments = (each.text() for each in unit.comments if each.text().startswith("//go:"))
            yield from self.files(source, *scan(source.outline, unit).text, *comments)

    def files(self, source: Source, *code: str) -> Iterator[Target]:
        """Those that some tokens name. A module that is imported is followed by its names instead."""
        assert source.outline
        for file in named_files(self._tree, source, *code):
            if not (file.language and file.language.family == source.outline.family and file.plain_outline):
                yield file
            elif not any(file in find_module(self._tree, source, each.module) for each in source.outline.all_imports):
                yield file, file.plain_outline.top

    def _patches(self, source: Source, unit: Unit) -> Iterator[Definition]:
        """What assigns to something from outside that it uses, such as ``os.environ`` or a global of JavaScript."""
        assert source.outline
        outline, is_js = source.outline, source.outline.family == "js"
        for chain in dict.fromkeys(each[:2] for each in scan(outline, unit).chains):
            if chain[1:] and (chain[0] in outline.imports or (is_js and chain[0] in _JS_GLOBALS)):
                yield from self._assigning(chain, source.path)
            elif is_js and chain[0] not in outline.imports:
                for owner in ("globalThis", "global", "window"):
                    yield from self._assigning((owner, chain[0]), source.path)

    def _assigning(self, chain: Chain, like: str) -> Iterator[Definition]:
        for source in self.sources(self._tree.containing(chain[-1], like, writes_in), self._is_test(like)):
            lines = (line for each, line in writes_in(source)[chain[-1]] if each == chain)
            for line in (each for each in lines if not _is_commented_out(source, each, chain[-1])):
                yield from ((source, unit) for unit, _ in source.units_at((line, line)))

    def _find_callers(self, source: Source, setter: Unit) -> list[Definition]:
        """Those that assign through a function, as ``set_rate(4)`` and ``@register`` do."""
        if not (setter.is_function and setter.binds) or setter.is_member:
            return []
        if not (setter.parameters or re.match(r"[^(@]*\([^)]", setter.nodes[-1].text())):
            return []
        name = setter.binds[0].rpartition(".")[2]
        homes = self.sources(self._tree.containing(name, source.path), self._is_test(source.path))
        units = ((home, unit) for home in homes if home.outline for unit in home.outline.top.descendants)
        naming = (each for each in units if is_code(each[1]) and name in each[1].nodes[-1].text())
        meant = {(source, setter), *(self.everywhere(source, name, is_dotted=each) for each in (False, True))}
        return [each for each in naming if not meant.isdisjoint(self.named(*each))]

    def _looked_up(self, source: Source, unit: Unit) -> Iterator[Target]:
        """``getattr(self, name)`` may mean any member, and ``"shop.fees.Guard"`` means what an import would."""
        assert source.outline
        text, tokens = unit.nodes[-1].text(), "".join(scan(source.outline, unit).text)
        if source.outline.family == "python":
            yield from [(source, source.outline.top)] if "\0globals\0(argument_list" in tokens else ()
            for module, name in _DOTTED_PATH.findall(tokens):
                for home in find_module(self._tree, source, module):
                    yield from ImportResolver(self._tree).follow_export(home, name).definitions
                yield from _whole(find_module(self._tree, source, f"{module}.{name}"))
        may_look_up = "attr(" in text or "this[" in text
        for owner, name, this in _GETATTR.findall(source.outline.code_of(unit)) if may_look_up else ():
            if name:
                yield from self.resolve(source, unit, (*owner.split("."), name))
                continue
            named = (each for each in self.named(source, unit) if is_definition(each) and each[1].is_class)
            classes = [(source, unit.owner)] if this or owner in SELF else [(home, it.name) for home, it in named]
            for home, each in classes:
                yield from members_of(flatten(*self._tree.once(hierarchy, home.path, each)))

    def _unpacked_or_loaded(self, source: Source, unit: Unit) -> Iterator[Target]:
        """``const { rate } = shop`` takes a member, and ``require("./shop")()`` may use all of a module."""
        assert source.outline
        node, imports = unit.nodes[-1], source.outline.local_imports(unit)
        for pattern in node.find_all(kind="object_pattern"):
            keys = (re.split(r"[^\w$]", each.text())[0] for each in pattern.named_children())
            yield from (
                self.everywhere(source, key) for key in keys if key and not source.outline.imports_of(unit, key)
            )
        for module in sorted({*pins.loaded_by(source.outline, unit)} - {each.module for each in imports}):
            homes = find_module(self._tree, source, module)
            yield from ((each, each.plain_outline.top) if each.plain_outline else each for each in homes)

    def expand(self, target: Namesakes | ClassMember) -> list[Target]:
        """Its definitions, and what assigns to it."""
        own = target if isinstance(target, Namesakes) else self.everywhere(target.source, target.name)
        others = [each for each in JVM if each != own.family] if own.family in JVM else []
        # What is a property in Kotlin has a getter in Java.
        bare = re.sub(r"^[gs]et([A-Z])", lambda found: found[1].lower(), own.name) if others else ""
        names = (own.name, bare, f"get{bare[:1].upper()}{bare[1:]}")
        abroad = (Namesakes(name, family, own.with_tests, True) for family in others for name in names)
        return [*self._expand(target), *(each for namesakes in abroad for each in self._expand(namesakes))]

    def _expand(self, target: Namesakes | ClassMember) -> list[Target]:
        if isinstance(target, Namesakes):
            writers = self._writers(*target[:3]) if target.is_dotted else {}
            return [*self.candidates(target), *dict.fromkeys(flatten(*writers.values()))]
        everywhere = self.everywhere(target.source, target.name)
        if not (found := self.candidates(target)):
            fallbacks = (self.candidates(target._replace(name=each)) for each in _FALLBACKS)
            return [] if target.name == "__init__" else [everywhere, *flatten(*fallbacks)]
        writers, classes = self._writers(*everywhere[:3]), set(self._classes(target))
        inside = (
            each
            for key, units in writers.items()
            if isinstance(key, ClassMember) and key[:2] in classes
            for each in units
        )
        return [*found, *dict.fromkeys([*inside, *writers.get(None, ())])]

    def _classes(self, member: ClassMember) -> list[Class]:
        found = self._tree.once(hierarchy, member.source.path, member.owner)
        if member.name == "__init__":  # Making a subclass names that class.
            return found.ancestors if member.inherited else [*found.own, *found.ancestors]
        return [*found.ancestors, *found.mixins] if member.inherited else list(flatten(*found))

    def _candidates(self, target: Namesakes | ClassMember) -> list[Definition]:
        if isinstance(target, ClassMember):
            classes = [each for each in self._classes(target) if target.name in each[0].defined]
            nested = [
                (source, unit)
                for source, name in classes
                if source.outline
                for unit in source.outline.nested_methods.get(target.name, ())
                if f"class {name}" in unit.nodes[-1].text()
            ]
            return [*definers(classes, target.name), *nested]
        # Outside Python and JavaScript, a bare name may be a method of a class that is mixed in or imported.
        methods = target.family not in ("python", "js")
        found: list[Definition] = []
        for source, outline in ((each, each.outline) for each in self.homes(target) if each.outline):
            units = outline.definitions.get(target.name, [])
            if not target.is_dotted:
                units = [each for each in units if not each.is_member or (methods and each.is_function)]
            if target.is_dotted or methods:
                units = [*units, *outline.nested_methods.get(target.name, ())]
            found += [(source, each) for each in units]
        return found

    def homes(self, target: Namesakes) -> list[Source]:
        """The files that may define a name. None is parsed."""
        paths = self._tree.containing(target.name, suffix_of(target.family), defined_words)
        return self.sources(paths, target.with_tests)

    def sources(self, paths: Iterable[str], with_tests: bool) -> list[Source]:
        paths = (
            each for each in paths if not each.endswith((".d.ts", ".pyi")) and (with_tests or not self._is_test(each))
        )
        return [source for path in paths if (source := self._tree.source(path)) and not source.is_minified]

    def _find_writers(self, name: str, family: str, with_tests: bool) -> dict[Target | None, list[Definition]]:
        """The units that change something of this name, by what that is; under None if it could be anything."""
        found: dict[Target | None, list[Definition]] = defaultdict(list)
        for source in self.sources(self._tree.containing(name, suffix_of(family), writes_in), with_tests):
            for chain, line in writes_in(source)[name]:
                if chain == (ANY_NAME,) or _is_commented_out(source, line, chain[-1]):
                    continue
                for unit, _ in source.units_at((line, line)):
                    for target in self.resolve(source, unit, chain[:-1] if name == ANY_NAME else chain):
                        if not isinstance(target, Namesakes):
                            found[target].append((source, unit))
                        elif target.name == name and (target.is_dotted or family not in ("python", "js")):
                            found[None].append((source, unit))
        return {target: list(dict.fromkeys(units)) for target, units in found.items() if _is_called(target, name)}

    def everywhere(self, source: Source, name: str, *, is_dotted: bool = True) -> Namesakes:
        assert source.language
        return Namesakes(name, source.language.family, self._is_test(source.path), is_dotted)

    def resolve(self, source: Source, unit: Unit, chain: Chain) -> list[Target]:
        """All that the names in a chain may mean. A name on an object of unknown class may be any of its namesakes."""
        first, rest = chain[0], chain[1:]
        found: list[Target] = []
        if first in SELF:
            home = unit if unit.is_class else unit.parent
            owner = unit.name.rpartition(".")[2] if unit.is_class else unit.owner
            if rest and owner in source.bases:
                found, rest = [ClassMember(source, owner, rest[0], first == "super")], rest[1:]
            elif not rest and first != "super" and home and home.is_class:
                found = [(source, home)]  # Its special methods may run.
        elif first and first not in unit.parameters:
            found, rest = self._bare(source, unit, first, rest)
            classes = [each for each in found if is_definition(each) and each[1].is_class] if rest else []
            if classes and len(classes) == len(found):
                found += [ClassMember(home, each.name.rpartition(".")[2], rest[0]) for home, each in classes]
                rest = rest[1:]
        return found + [self.everywhere(source, name) for name in rest if name != "__init__"]

    def _bare(self, source: Source, unit: Unit, name: str, rest: Chain) -> tuple[list[Target], Chain]:
        """What the first name of a chain means, and the names after it that its imports do not settle."""
        outline = source.outline
        assert outline
        imports, found = outline.imports_of(unit, name), _in_scope(source, unit, name) or _loosely_binding(source, name)
        if outline.family == "js" and name in _JS_GLOBALS and not (imports or found):
            return [], ()
        if outline.family == "python" or (outline.family == "js" and (outline.imports or outline.exports)):
            if imports := [*imports, *outline.imports_of(unit, "*")]:
                imported, rest = self._imported(source, tuple(imports), name, rest)
                found += imported
            return found, rest
        if outline.family in IMPLICIT_SELF and unit.owner in source.bases:
            member = ClassMember(source, unit.owner, name)
            found += [member] if self.candidates(member) else []
        if not found or outline.family == "c":  # There, what was found may be a prototype.
            name = next((each.member for each in imports if each.member), name)
            found.append(self.everywhere(source, name, is_dotted=bool(imports)))
        return found, rest

    def _follow(
        self, source: Source, imports: tuple[Import, ...], name: str, rest: Chain
    ) -> tuple[list[Target], Chain]:
        step = ImportResolver(self._tree).follow_imports(source, map(_as_bound, imports), name)
        found = self._targets(step)
        is_js = source.language and source.language.family == "js"
        if is_js and not (step.definitions or step.excerpts):  # As with `module.exports = make()`.
            found += _whole(
                home for each in imports if each.member for home in step.modules if not _passes_on(home, each.member)
            )
        if not (step.definitions or step.modules or step.excerpts):
            own = [each for each in imports if each.name != "*" and not is_standard(source, each.module)]
            if not own:
                return found, rest if all(each.name == "*" for each in imports) else ()
            found += _whole(
                home
                for each in own
                for home in find_module(self._tree, source, each.module)
                if not _passes_on(home, each.member)
            )
            # It may be in the repository after all, under a path that only the build knows.
            is_module = bool(rest) and all(each.member in ("", "default") for each in own)
            meant = [rest[0]] if is_module else [each.member or name for each in own]
            return found + [self.everywhere(source, each, is_dotted=False) for each in meant], rest[is_module:]
        modules = step.modules if not is_js or any(each.name != "*" and not each.member for each in imports) else []
        while modules and rest:
            step = ImportResolver(self._tree)
            for module in modules:
                step.follow_export(module, rest[0])
                is_package = module.path.endswith("__init__.py")
                step.modules += as_module(self._tree, module, Import("", ".", rest[0])) if is_package else []
            found += self._targets(step)
            if not (step.definitions or step.modules):
                return found + _whole(each for each in modules if not _passes_on(each, rest[0])), rest
            modules, rest = [] if is_js else step.modules, rest[1:]
        # A module that is passed around may be asked for anything.
        return found + _whole(modules), rest

    def _targets(self, step: ImportResolver) -> list[Target]:
        """With the pins of what the modules on the way pass on from outside."""
        passing = sorted(step.asked, key=lambda each: (each[0].path, each[1]))
        passed = (
            (home, home.outline.imports_of(home.outline.top, word))
            for home, name in passing
            if home.outline
            for word in (name, "*")
        )
        pinned = (each for home, imports in passed for each in pins.of_imports(self._tree, home, imports))
        return [*step.definitions, *(each.source for each in step.excerpts if not each.lines), *step.facts, *pinned]

    def likely(self, targets: Iterable[Target], *, guess: bool = True) -> Iterator[Definition]:
        """The definitions that are worth showing. To ``guess`` is to take those of a name that has only a few."""
        for target in targets:
            if isinstance(target, ClassMember):
                found = self.candidates(target) if guess else []
                yield from sorted(found, key=lambda each: target.name not in each[1].binds)[: MOST_CANDIDATES + 1]
            elif isinstance(target, Namesakes):
                if guess and target.name not in _COMMON_METHODS and len(self.homes(target)) <= 2 * MOST_CANDIDATES:
                    any_kind = not target.is_dotted or target.family != "python"  # There, a dot is before a member.
                    found = [each for each in self.candidates(target) if any_kind or each[1].is_member]
                    yield from found if len(found) <= MOST_CANDIDATES else ()
            elif isinstance(target, tuple):
                yield target

    def first_step(self, source: Source, lines: Lines) -> list[Definition]:
        """What the units on some lines name, beginning with what the lines do, and what those values are made of."""
        units = [
            each
            for unit, extent in source.units_at(lines)
            for each in [unit, *(unit.members if extent == "whole" else ())]
        ]
        words = set(re.findall(r"[\w$]+", "\n".join(source.slice(lines))))
        named = (each for unit in units for each in self.likely(self.named(source, unit)))
        found = sorted(dict.fromkeys(named), key=lambda each: words.isdisjoint(each[1].name.split(".")[-1:]))
        seen = {*found, *((source, unit) for unit in units)}
        for home, unit in found:
            for each in self.likely(self.named(home, unit), guess=False) if unit.is_statement else ():
                found += [] if each in seen else [each]
                seen.add(each)
        return [each for each in found if each[1] not in units]


def _whole(modules: Iterable[Source]) -> list[Target]:
    return [(each, each.plain_outline.top) for each in modules if each.plain_outline]


def _passes_on(module: Source, name: str) -> bool:
    """If it neither does that nor defines the name, any of its code may make it, as ``__getattr__`` does."""
    return bool(module.outline and name in module.outline.imports)


def _loosely_binding(source: Source, name: str) -> list[Target]:
    return [(source, unit) for line in source.loosely_bound.get(name, ()) for unit, _ in source.units_at((line, line))]


def _chains(source: Source, unit: Unit) -> Iterable[Chain]:
    """Without the names that a unit gives to itself, its object and what it imports."""
    assert source.outline
    chains = list(scan(source.outline, unit).chains)
    imported = ((word,) for each in source.outline.local_imports(unit) for word in {each.name, *each.module.split(".")})
    for own in [
        *((each.rpartition(".")[2],) for each in unit.binds),
        *imported,
        *([("self",), ("cls",)] if unit.is_function else []),
    ]:
        if own in chains:
            chains.remove(own)
    return dict.fromkeys([*chains, *quoted_chains("".join(scan(source.outline, unit).text), source.outline.family)])


def _in_scope(source: Source, unit: Unit, name: str) -> list[Target]:
    # In Python and JavaScript a method cannot see its class's members by their bare names.
    sees_members = not (unit.is_function and source.language and source.language.family in ("python", "js"))
    scope = unit.parent
    while scope:
        if name in scope.scope and (sees_members or not scope.is_class):
            found: list[Target] = [
                (source, each) for each in scope.scope[name] if name in each.binds and not each.is_import
            ]
            if found and not (scope.is_class and found == [(source, unit)]):
                return found
        scope = scope.parent
    return []


def _as_bound(imported: Import) -> Import:
    """``import shop.rates`` binds ``shop``."""
    is_package = not imported.member and imported.module.startswith(f"{imported.name}.")
    return Import(imported.name, imported.name) if is_package else imported


def _is_called(target: Target | None, name: str) -> bool:
    """A chain leads through other things on its way to the one that is written to."""
    return target.name == name if isinstance(target, ClassMember) else target is None or is_definition(target)


def _is_commented_out(source: Source, number: int, name: str) -> bool:
    line = source.lines[number - 1]
    return bool(source.outline and name in line and name not in source.outline.without_comment(number, line))


def bound_to(tree: Tree, source: Source, name: str) -> list[Definition]:
    """What a name means at the top of a file."""
    resolver = tree.once(NameResolver)
    return list(resolver.likely(resolver.resolve(source, source.outline.top, (name,)))) if source.outline else []
