"""What each reader of a data file gives."""

from dataclasses import dataclass, field

from pytest_investigate.core.text import digest


@dataclass(eq=False, slots=True)
class Node:
    #: Lines, from 1. They begin at the key.
    start: int
    end: int
    key: str = ""
    #: A string begins with a quote, and any other scalar is as it was written. None for a map or a list.
    scalar: str | None = None
    is_list: bool = False
    children: "list[Node]" = field(default_factory=list)
    #: Where it begins among the file's characters; None for a table that TOML only implies.
    position: int | None = None
    #: In YAML, such as ``!reset``.
    tag: str = ""

    @property
    def value(self) -> str:
        """Without what it holds."""
        return self.tag + ("[" if self.is_list else "{") if self.scalar is None else self.scalar

    @property
    def content(self) -> str:
        """A hash of the value with all that it holds."""
        children = sorted(self.children, key=lambda each: each.key)
        return digest(self.value, *(part for each in children for part in (each.key, each.content)))
