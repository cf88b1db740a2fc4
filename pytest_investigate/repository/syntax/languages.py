"""The languages that are hashed by syntax. Every other file is hashed as text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    #: The grammar's name in ast-grep.
    grammar: str
    #: Languages of one family can use each other's definitions.
    family: str

    @property
    def in_format_1(self) -> bool:
        """Locks of that format hashed every other language as text."""
        return self.family in ("python", "js", "go", "rust", "java", "c")


_SUFFIXES = {
    Language("python", "python"): "py pyi",
    Language("javascript", "js"): "js jsx mjs cjs",
    Language("typescript", "js"): "ts mts cts",
    Language("tsx", "js"): "tsx",
    Language("go", "go"): "go",
    Language("rust", "rust"): "rs",
    Language("java", "java"): "java",
    Language("c", "c"): "c",
    Language("cpp", "c"): "h cc cpp cxx hh hpp hxx",
}
_BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def language_of(path: str, text: str = "") -> Language | None:
    _, dot, suffix = path.rpartition(".")
    return _BY_SUFFIX.get(suffix) if dot else None
