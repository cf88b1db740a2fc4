"""The questions that were asked on the way from names to definitions. Another answer to any is a change."""

from collections import defaultdict

from pytest_investigate.repository.definitions import members
from pytest_investigate.repository.definitions.exports import Definition, Meaning
from pytest_investigate.repository.definitions.nearby import MOST_CANDIDATES
from pytest_investigate.repository.places import Excerpt
from pytest_investigate.repository.source import Source
from pytest_investigate.repository.syntax.unit import Unit
from pytest_investigate.repository.tree import Repository


class Trail:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        #: Files of data, and settings.
        self.excerpts: dict[Excerpt, None] = {}
        #: The names that each module was asked for.
        self.exports: dict[Source, set[str]] = defaultdict(set)
        #: The members that each class was asked for.
        self.members: dict[members.Class, set[str]] = defaultdict(set)
        #: Memory for what each function or statement names in capitals.
        self.classes_named: dict[Unit, list[Definition]] = {}

    def take(self, meaning: Meaning) -> list[Definition]:
        self.excerpts.update(dict.fromkeys(meaning.excerpts))
        for source, name in meaning.asked:
            self.exports[source].add(name)
        return meaning.definitions

    def lineage(self, source: Source, owner: str) -> members.Lineage:
        return self.repository.once(members.lineage, source.path, owner)

    def member(self, source: Source, owner: str, name: str, *, inherited: bool = False) -> list[Definition]:
        """What ``owner.name`` may be on an instance, or with ``inherited`` on its ``super``."""
        if not (lineage := self.lineage(source, owner)).own:
            return []
        self.members[source, owner].add(name)
        found = [] if inherited else members.definers(lineage.own, name)
        for ancestor in lineage.ancestors:
            if any(unit.is_function and name in unit.binds for _, unit in found):
                break  # A method hides those further up. A field may be assigned there.
            found += members.definers([ancestor], name)
        found.sort(key=lambda each: name not in each[1].binds and not each[1].runs_unnamed)
        return found + ([] if inherited else _if_few(members.definers(lineage.heirs, name)))

    def rivals(self, source: Source, unit: Unit) -> list[Definition]:
        """What may take the place of a member."""
        name = unit.name.rpartition(".")[2]
        if not unit.is_function:
            return self.member(source, unit.owner, name)
        if not (lineage := self.lineage(source, unit.owner)).own:
            return []
        self.members[source, unit.owner].add(name)
        return [] if unit.runs_unnamed else _if_few(members.definers([*lineage.own, *lineage.heirs], name))


def _if_few(found: list[Definition]) -> list[Definition]:
    return found if len(found) <= MOST_CANDIDATES + 1 else []
