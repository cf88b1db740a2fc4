"""A script that can keep a verdict after its footprint has changed."""

from dataclasses import dataclass
from typing import Literal

WitnessLanguage = Literal["python", "javascript", "shell"]


@dataclass(frozen=True, slots=True)
class Witness:
    """``script`` exits 0 while the verdict holds, and must fail once ``old`` is replaced by ``new`` in ``path``."""

    language: WitnessLanguage
    script: str
    path: str
    old: str
    new: str
