"""What a source file may define, told without parsing it. Regular expressions err on the side of too much."""

import re
from collections import defaultdict
from collections.abc import Iterator

from pytest_investigate.syntax.languages import IMPLICIT_SELF
from pytest_investigate.syntax.tokens import Chain

_DEFINED = {
    "python": re.compile(
        r"(?:\n[ \t]*+(?:(?:async +)?def +|class +|(?=\w++ *[:=][^=].*(?<!,)\n))"
        r"|\.(?:(?<=self\.)|(?<=cls\.))(?=\w++ *[:=+|-]))(\w+)"
    ),
    "js": re.compile(
        r"(?m)(?:\b(?:function\*?|class|const|let|var|enum|interface|type) +|\.(?=[\w$]+ *=[^=])"
        r"|^[ \t]*(?:[a-z]+ +)*[*#]?(?=[\w$]+[?!]? *[(<:=]))([\w$]+)"
    ),
}
#: Python's assignments to several names, or of a value whose first line ends in a comma.
_BOUND = re.compile(r"\n[ \t]*+(\w++(?:, \w++)*+)(?:: [^=\n]++(?<= )| )= ")
_NESTED_CLASS = re.compile(r"class(?<!\wclass) +\w+ *(?:[:({]|extends)")
_MEMBER = re.compile(r"def (\w+)|(?<![\w.: ]) *+(\w++) = |(?<![\w.])(\w++)\([^()]*+\) \{")
#: A method of a class or an object, wherever on its line it stands, and a key whose value is a function.
_METHOD = re.compile(
    r"(?<![\w$.])(?!(?:if|for|while|switch|catch|function)\b)([\w$]++)\s*+(?:\([^()]*+\)\s*+(?::[^{};=()]++)?\{"
    r"|:\s*+(?:async\s*)?(?:function\b|(?:\([^()]*+\)[^{};=()]*+|[\w$]++\s*+)=>))"
)
#: Elsewhere a definition has no keyword to know it by, but it never follows a dot unless it is assigned.
_UNDOTTED = re.compile(r"(?<![.\w])\w+|(?<=\.)\w+(?= *=[^=])")
#: Except after its keyword, as in ``def self.open?``, ``function M.open`` and ``fun File.open``.
_AFTER_KEYWORD = re.compile(r"\b(?:defp?|fun|function) +(?:<[^>\n]*> *)?(?:[\w<>?]+[.:])*(\w+[?!]?)")
_SHELL_FUNCTION = re.compile(r"(?<![\w-])([\w-]++) ?\(\)")
_HEADER = r"((?:\([^()]{0,400}\)|[^{\n]|\n\s*(?=(?:extends|implements|with)\b|[:,])){0,400})"
_CLASS = re.compile(
    r"(?:class|struct|interface|object|trait|record|extension|contract|module|enum) +(?:\w+::)*(\w+)" + _HEADER
)
_CLASSES = {
    "python": re.compile(r"class +(\w+)(?:\[.*\])?(?:\(((?:[^()]|\([^()]*+\))*+)|:)"),
    "js": re.compile(r"class +(\w+)" + _HEADER),
    "go": re.compile(r"(?:type +|func +\(\w* *\*?)(\w+)(?: +struct *\{([^}]*))?"),
    "rust": re.compile(r"(?:impl(?:<[^>]*>)? +(?:(?=(.+?) for ).+? for +)?|trait +)(\w+)"),
}
_COMMENT_LINE = re.compile(r"[ \t]*+(?://|# |/?\*(?!.*(?<=\*)/))")
_EMBEDDED = re.compile(r"(?m)(?:^|;)\s*\*?(?:\w+\.)?(\w+)\s*(?:$|;|//)")
_MIXED_IN = re.compile(r"(?m)^[ \t]+(?:include|prepend|use) +([A-Z][\w:]*)")
_ASSIGNED = r"(\w+)\s*(?::[^=\n]+)?(?:[-+*/|&]|\|\||\?\?)?=(?![=>~])"
_ASSIGNED_MEMBER = re.compile(r"(?:(?:self|this|cls)(?:\.|->)#?|@)" + _ASSIGNED)
_ASSIGNED_FIELD = re.compile(r"\w\." + _ASSIGNED)
_ASSIGNED_BARE = re.compile(r"[\n{;]\s*+\$?(\w++)\s*[-+*/|&]?=(?![=>~])")
#: What binds a module's name with no plain assignment.
_LOOSELY_BOUND = re.compile(r"\n(?:with .* as |for \(?|if .*\((?=\w+ :=)|[ \t]++global )(\w+(?:, \w+)*)")
_GLOBALS = re.compile(r"globals\(\)(?:\.update|\.setdefault|\[.*\] = )")
#: In tokens: a string in an attribute, a key in brackets, and the argument of `attrgetter`.
_QUOTED_NAME = {
    "rust": re.compile(r'\0=\0"([\w:]+)"\0(?=[,)\]])'),
    "js": re.compile(r'\0(\[)\0"([\w$]+)\0\]\0\)\0\(arguments'),
    "python": re.compile(r'(?:attrgetter|methodcaller)\0\(argument_list\0(\()\0""(\w+)\0'),
}
#: In Python's tokens: a forward reference, such as ``"Item"`` or ``"list[Item] | None"``.
_QUOTED_TYPE = re.compile(r'""([\w.]++(?:(?: \| |\[++|\]*+, |\]++ \| )[\w.]++)*+\]*+)\0')
_CLASS_NAME = re.compile(r"\b(?:[A-Z]\w*[a-z]\w*|[A-Z])\b")
#: Stands for a name that is computed, as in ``setattr(config, name, value)``.
ANY_NAME = "*"
_ALIAS = re.compile(r" as (?<=\w as )(\w+)")


def assigned_members(function: str, family: str) -> set[str]:
    found = set((_ASSIGNED_FIELD if family == "go" else _ASSIGNED_MEMBER).findall(function))
    return found | set(_ASSIGNED_BARE.findall(function)) if family in IMPLICIT_SELF - {"ruby"} else found


def loosely_bound(text: str, family: str) -> dict[str, list[int]]:
    """The lines of a Python module that bind each name by ``with``, ``for``, ``:=``, ``global`` or ``globals()``."""
    found = defaultdict(list)
    for pattern in (_LOOSELY_BOUND, _GLOBALS) if family == "python" else ():
        for each in pattern.finditer(f"\n{text}"):
            for name in each[1].split(", ") if each.groups() else [ANY_NAME]:
                found[name].append(text.count("\n", 0, each.start()) + 1)
    return dict(found)


def quoted_chains(tokens: str, family: str) -> list[Chain]:
    """The names that stand in strings. One after a bracket is a member."""
    found = _QUOTED_NAME[family].findall(tokens) if family in _QUOTED_NAME else ()
    chains = [tuple(re.split(r"::|\W", "".join(each))) for each in found]
    # A class that is named so need not be imported, as with an ORM's relationships.
    types = " ".join(_QUOTED_TYPE.findall(tokens)) if family == "python" else ""
    return chains + [chain for name in _CLASS_NAME.findall(types) for chain in ((name,), ("", name))]


def aliases_in(text: str) -> dict[str, set[str]]:
    """The names that each alias may stand for."""
    found = defaultdict(set)
    for each in _ALIAS.finditer(text):
        found[each[1]].add(re.split(r"\W", text[max(each.start() - 200, 0) : each.start()])[-1])
    return found


def defined_words(text: str, family: str) -> set[str]:
    found = plainly_defined_words(text, family)
    if family == "python":
        return found.union(*(each.split(", ") for each in _BOUND.findall(f"\n{text}")))
    return found.union({"js": _METHOD, "bash": _SHELL_FUNCTION}.get(family, _AFTER_KEYWORD).findall(text))


def plainly_defined_words(text: str, family: str) -> set[str]:
    """As format 2 knew them."""
    return set(_DEFINED.get(family, _UNDOTTED).findall(f"\n{text}\n"))


def nested_members(text: str, family: str) -> set[str]:
    """Those of the classes and objects that a function or statement makes, and of Rust's macros and enums."""
    found = set(_METHOD.findall(text)) if family in ("js", "java") else set()
    if family in ("python", "js") and _NESTED_CLASS.search(text):
        found.update("".join(each) for each in _MEMBER.findall(text))
    if family == "rust" and re.match(r"[\w:]+!", text):
        found.update(re.findall(r"\b(?:fn|const|static(?: ref| mut)?|struct|enum|type) +(\w+)", text))
    if family == "rust" and re.match(r"(?:pub\S* )?enum ", text):
        found.update(re.findall(r"(\w+) = ", text))
    return found


def class_bases(text: str, family: str) -> dict[str, set[str]]:
    """Each class that the file declares or adds to, with the names of those that it may inherit from."""
    found: dict[str, set[str]] = {}
    mixed_in = " ".join(_MIXED_IN.findall(text)) if family in ("ruby", "php") else ""
    aliases = aliases_in(text)
    for name, header in _headers(text, family):
        bases = re.findall(r"\b(?![a-z]+\.)_*[A-Za-z]\w*", f"{header} {mixed_in}")
        found.setdefault(name, set()).update(bases, *(aliases.get(base, ()) for base in bases))
    return found


def _headers(text: str, family: str) -> Iterator[tuple[str, str]]:
    for found in _CLASSES.get(family, _CLASS).finditer(text):
        first, second = found.groups("")
        if _COMMENT_LINE.match(text, text.rfind("\n", 0, found.start()) + 1, found.start()):
            continue
        if family == "rust":
            yield second, first
        elif family == "go":
            yield first, " ".join(_EMBEDDED.findall(second))
        else:
            yield first, re.sub(r"<[^<>]*>|\[[^\[\]]*\]|#.*|//.*", " ", second)
