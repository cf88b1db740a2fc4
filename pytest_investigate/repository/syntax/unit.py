"""A function, statement or class that a verdict can rest on."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from ast_grep_py import SgNode

from pytest_investigate.core.footprint import Lines
from pytest_investigate.repository.syntax import names

#: Methods that run without being named.
_IMPLICIT = re.compile(r"__\w+__|constructor|new|drop|default|operator.*")


@dataclass(eq=False)
class Unit:
    nodes: list[SgNode]
    parent: "Unit | None"
    lines: Lines
    name: str = ""
    binds: list[str] = field(default_factory=list)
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

    @property
    def decorators(self) -> Lines | None:
        """The lines above its own first."""
        declared = line_span(names.unwrap(self.nodes[-1]))[0]
        return (self.lines[0], declared - 1) if self.parent and declared > self.lines[0] else None

    @cached_property
    def parameters(self) -> frozenset[str]:
        return names.parameters(self.nodes[-1]) if self.is_function else frozenset()


def line_span(node: SgNode) -> Lines:
    extent = node.range()
    return extent.start.line + 1, max(extent.start.line + 1, extent.end.line + bool(extent.end.column))
