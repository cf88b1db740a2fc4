"""What became of each thing that is wrong in a document."""

from dataclasses import dataclass, field

from pytest_investigate.workflows.fix.draft import Draft, Edit


@dataclass(frozen=True)
class Remark:
    line: int
    #: What is wrong, and then why it is corrected as it is, or why it is not.
    what: str
    why: tuple[str, ...]
    is_fixed: bool = False
    is_fault: bool = False


@dataclass
class Corrections:
    edits: list[Edit] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


@dataclass
class Fix:
    """One document."""

    #: How reports name it.
    name: str
    old: Draft
    new: Draft
    remarks: list[Remark] = field(default_factory=list)

    def add(self, corrections: Corrections) -> None:
        self.new = self.new.edited(corrections.edits)
        self.remarks += corrections.remarks

    def withdraw(self, why: str, *, is_fault: bool = False) -> None:
        """Leave the file as it is after all."""
        self.new = self.old
        self.remarks = [
            Remark(each.line, each.what, (why,), is_fault=is_fault) if each.is_fixed else each for each in self.remarks
        ]
