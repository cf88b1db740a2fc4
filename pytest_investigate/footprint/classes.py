"""Which classes inherit from which, told from their headers' text."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pytest_investigate.core.paths import is_test
from pytest_investigate.syntax.source import Source
from pytest_investigate.tree.imports import Definition
from pytest_investigate.tree.tree import Tree

#: A file, and the name of a class that it declares or adds to.
Class = tuple[Source, str]


#: Bases from outside the repository that call no method of their heirs, and words of a header that are no bases.
_PASSIVE = re.compile(
    r"(?!(?:dict|list|set|tuple|str)$)[a-z_].*"
    r"|ABC\w*|Generic|Protocol|NamedTuple|TypedDict|\w*(?:Enum|Error|Exception|Warning)"
)
#: How a member begins that a decorator registers, or that its language or standard library calls.
_HOOK = re.compile(
    r"@(?!(?:\w+\.)?(?:\w*(?:method|property)|overload|[oO]verride|setter)\b)"
    r"|(?:@?\w+\s+)*(?:toJSON|[tT]oString|to_s|valueOf|[eE]quals|hashCode|GetHashCode|then|_missing_)\b|[\w *]*\[Symbol"
    r"|func \([^)]*\) (?:String|Error|Format|Unwrap|Is|As|(?:M|Unm)arshal\w+|ServeHTTP|RoundTrip"
    r"|Read|Write|Close|Len|Less|Swap|Push|Pop|Set|Scan|Value)\("
)


class Hierarchy(NamedTuple):
    own: list[Class]
    ancestors: list[Class]
    subclasses: list[Class]
    #: The other bases of its subclasses, whose members it sees too when it is mixed in with them.
    mixins: list[Class]


def hierarchy(tree: Tree, path: str, name: str, likeliest: bool = False) -> Hierarchy:
    """Classes are matched by name, and those of tests count only for another of tests.

    A base may be any class of its name, or only the ``likeliest``, as in format 2.
    """

    def files(word: str) -> list[Source]:
        return tree.once(_with_in_a_header, word, posixpath.splitext(path)[1], is_test(path))

    def declared(word: str, user: Source | None) -> list[Class]:
        homes = [source for source in files(word) if word in source.bases]
        # In Python and JavaScript a class is in one file, and namesakes elsewhere are other classes.
        if len(homes) > 1 and user and user.language and user.language.family in ("python", "js"):
            homes = [user] if user in homes else _best_named(homes, user) if likeliest else homes
        return [(source, word) for source in homes]

    def parents(source: Source, child: str) -> Iterator[Class]:
        for base in sorted(source.bases[child]):
            yield from declared(base, None if base == child else source)

    def children(_: Source, base: str) -> Iterator[Class]:
        return ((source, child) for source in files(base) for child, bases in source.bases.items() if base in bases)

    own = declared(name, tree.source(path))
    ancestors, subclasses = _closure(own, parents), _closure(own, children)
    return Hierarchy(own, ancestors, subclasses, _closure([*own, *ancestors, *subclasses], parents))


def _with_in_a_header(tree: Tree, word: str, suffix: str, with_tests: bool) -> list[Source]:
    paths = tree.containing(word, suffix, _in_headers)
    return [source for path in paths if (with_tests or not is_test(path)) and (source := tree.source(path))]


def _in_headers(source: Source) -> Iterable[str]:
    return set(source.bases).union(*source.bases.values())


def _best_named(homes: list[Source], user: Source) -> list[Source]:
    unmentioned = {each: sum(part not in user.text for part in re.findall(r"\w+", each.path)) for each in homes}
    return [each for each in homes if unmentioned[each] == min(unmentioned.values())]


def _closure(start: list[Class], step: Callable[[Source, str], Iterator[Class]]) -> list[Class]:
    found, seen = list(start), set(start)
    for each in found:
        new = [other for other in step(*each) if other not in seen]
        seen.update(new)
        found += new
    return found[len(start) :]


def members_of(classes: Iterable[Class]) -> Iterator[Definition]:
    for source, name in classes:
        units = source.outline.top.descendants if source.outline else ()
        yield from ((source, each) for each in units if each.owner == name and not each.name.endswith("(comment)"))


def called_unnamed(tree: Tree, source: Source, name: str) -> Iterator[Definition]:
    """The members that code outside the repository may call: all, if the class inherits from there."""
    found = tree.once(hierarchy, source.path, name)
    known = {each for _, each in found.ancestors}
    bases = {base for home, each in (*found.own, *found.ancestors) for base in home.bases[each]}
    is_open = not all(map(_PASSIVE.fullmatch, bases - known))
    for home, unit in members_of(found.own):
        if home.path.endswith(".rs"):
            is_open = bool(unit.parent and re.match(r"impl[^{]* for ", unit.parent.nodes[-1].text()))
        if (is_open and not home.path.endswith(".go")) or _HOOK.match(unit.nodes[0].text()):
            yield home, unit
    if "__subclasses__" in source.text or "__init_subclass__" in source.text:
        yield from members_of(found.subclasses)


def definers(classes: Iterable[Class], member: str) -> list[Definition]:
    """The member itself, and the methods that assign to it."""
    found: dict[Definition, None] = {}
    for source, name in classes:
        if member in source.defined and (outline := source.outline):
            units = [*outline.definitions.get(member, ()), *outline.setters.get(member, ())]
            found.update(dict.fromkeys((source, unit) for unit in units if unit.owner == name))
    return list(found)
