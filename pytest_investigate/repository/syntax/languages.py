"""The languages that are hashed by syntax. Every other file is hashed as text."""

import re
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
    Language("csharp", "csharp"): "cs csx",
    Language("ruby", "ruby"): "rb rake gemspec ru",
    Language("php", "php"): "php",
    Language("kotlin", "kotlin"): "kt kts",
    Language("swift", "swift"): "swift",
    Language("bash", "bash"): "sh bash",
    Language("scala", "scala"): "scala sc sbt",
    Language("dart", "dart"): "dart",
    Language("lua", "lua"): "lua",
    Language("elixir", "elixir"): "ex exs",
    Language("haskell", "haskell"): "hs",
    Language("solidity", "solidity"): "sol",
    Language("zig", "zig"): "zig",
    Language("hcl", "hcl"): "tf tfvars hcl",
    Language("css", "css"): "css",
}
_BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
#: In these, a bare name can mean a member of the class.
IMPLICIT_SELF = frozenset({"java", "c", "csharp", "kotlin", "swift", "ruby", "scala", "dart", "solidity", "elixir"})
_SHELL_SCRIPT = re.compile(r"#! ?\S*/(?:env +)?(?:ba|da)?sh\b")
#: The grammar does not know the HTML around PHP.
_TEMPLATE = re.compile(r"\A(?!(?:#!.*\n)?\s*<\?php)|\?>\s*\S")


def language_of(path: str, text: str = "") -> Language | None:
    """Without ``text``, by the path alone."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    if not dot:
        return _BY_SUFFIX["sh"] if _SHELL_SCRIPT.match(text) else None
    return None if suffix == "php" and text and _TEMPLATE.search(text) else _BY_SUFFIX.get(suffix)
