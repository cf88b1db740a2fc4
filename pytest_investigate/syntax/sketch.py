"""What a source file may define, told without parsing it. Regular expressions err on the side of too much."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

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
_NESTED_CLASS = re.compile(r"\bclass +\w+ *(?:[:({]|extends)")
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
_CHAIN = r"\.?@?[\w$]++(?:\s*+(?:\??\.|->|::)\s*+#?[\w$]++)*+"
#: Methods that change their object, going by their names.
_CHANGING = re.compile(
    r"(?i:append|extend|insert|add|update|pop|remove|clear|discard|delete|set|put|push|register|sort|reverse|shift"
    r"|unshift|splice|store|merge|reset|use|configure|on|once|subscribe|include|mount|middleware|exception)(?:left|item|default|_\w+|[A-Z]\w*)?"
)
#: A chain of names that is assigned to, perhaps as one of several, or whose last name is called.
_WRITE = re.compile(
    rf"(?<![\w$])(?=[.@$]|\w++\s*+[.\[?:$-])(?P<chain>{_CHAIN})"
    r"(?P<items>(?:\[(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\])*+)"
    r"(?=(?:, [\w.]++)++[)\]]? = |[)\]] = |(?:: [^=\n]{1,200}+(?<= ))?[ \t]*+(?:[-+*/%|&^?<>]{2}|[-+*/%|&^])?=(?![=>~])"
    r"|\+\+|--| << |(?P<call>\())"
)
#: The last bracket before a change deeper down, as in ``a[k].append(1)``, and the chain that leads to that bracket.
_DEEP_WRITE = re.compile(
    rf"[\])](?=!?\s*+\??\.{_CHANGING.pattern}\(|(?:(?<=\))|(?:\.\w++)++) ?[-+*/|&]?=(?![=>~]))",
)
_LEADS_THERE = re.compile(
    rf"(?<![\w$.])({_CHAIN})(?=([\[(]))(?:[\[(](?:[^\[\]()]|[\[(][^\[\]()]*+[\])])*+[\])]|!?\s*+\??\.\w++)++\Z"
)
#: A name alone that is assigned to where a statement can begin, or counted up or down anywhere.
_BARE_WRITE = re.compile(
    r"(?:[\n{;)]|[-=]>|else |return \(?)[ \t]*+\$?(\w++)\s*+(?:[|&?<>]{2}|[-+*/%|&^])?=(?![=>~])"
    r"|[\s(\[{;]\$?(?:(\w++)(?:\+\+|--)(?![\w-])|(?:\+\+|--)(\w++)(?=[;)\]}]))"
)
_WRITE_BY_WORD = re.compile(
    rf"(?:\b(?:del|delete|global|nonlocal) +|@(?=\w+\.(?:register|before|after|teardown|error|connect)))"
    rf"(?P<list>{_CHAIN}(?:, *{_CHAIN})*)"
    rf"|\b(?:(?:set|del)attr|assign|defineProperty|patch\.object)\(\s*(?P<object>{_CHAIN}),\s*(?:[\"'](?P<name>\w+)[\"']\s*[,)])?"
    rf"|\bvars\((?P<variables>{_CHAIN})\)(?=\[|\.update)"
)
#: What those begin with. Looking for each is several times faster than trying every position.
_WRITING_WORDS = (
    "del",
    "global ",
    "nonlocal ",
    "@",
    "setattr(",
    "assign(",
    "defineProperty(",
    "patch.object(",
    "vars(",
)
#: In Go and C, whoever is given an address may write to it.
_ADDRESS = re.compile(rf"[(,] ?&({_CHAIN})(?=[,)])")
#: Go and Rust have no constructors: any literal may give a field its value.
_LITERALS_FIELD = re.compile(r"[{,]\s*+(\w++):(?![=:])")
#: Go's other writes are to several names, or deletions.
_GO_WRITE = re.compile(r"(?:\b(?:delete|clear)\(|(?:\n\s*+|, |if )(?=\w++(?:, [\w.]++)*+ = ))(\w+)")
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
_QUOTED_KEY = re.compile(r"""\[["'](\w+)["']\]""")
#: What is written to by ``setattr(config, name, value)``.
ANY_NAME = "*"
_ALIAS = re.compile(r" as (?<=\w as )(\w+)")


class Write(NamedTuple):
    #: It ends with the name that is written to.
    chain: Chain
    line: int


def assigned_members(function: str, family: str) -> set[str]:
    found = set((_ASSIGNED_FIELD if family == "go" else _ASSIGNED_MEMBER).findall(function))
    return found | set(_ASSIGNED_BARE.findall(function)) if family in IMPLICIT_SELF - {"ruby"} else found


def writes(text: str, family: str) -> dict[str, list[Write]]:
    """``a.b.c = 1`` changes ``a`` and ``a.b`` too. What was imported under another name is listed under both."""
    found = defaultdict(list)
    aliases = _aliases(text)
    line, before = 1, 0
    for offset, written in sorted(_written(text, family)):
        line, before = line + text.count("\n", before, offset), offset
        chain = tuple(re.split(r"\s*(?:\??\.|->|::)\s*#?", written.replace("@", "self.").replace("$this", "this")))
        chain = tuple(ANY_NAME if name == "__dict__" else name for name in chain)
        for size, name in enumerate(chain, 1):
            for each in (name, *aliases.get(name, ())):
                found[each].append(Write(chain[:size], line))
    return dict(found)


def _written(text: str, family: str) -> Iterator[tuple[int, str]]:
    for each in _WRITE.finditer(text):
        chain, items, call = each.groups()
        if call:
            owner, _, method = chain.rpartition(".")
            if owner and not items and _CHANGING.fullmatch(method):
                yield each.start(), owner.rstrip("? \n\t")
        elif items or not chain.isidentifier():
            key = _QUOTED_KEY.match(items) if family == "js" else None
            yield each.start(), f"{chain}.{key[1]}" if key else chain
    for each in _DEEP_WRITE.finditer(text):
        if found := _LEADS_THERE.search(text, max(each.end() - 200, 0), each.end()):
            chain = found[1].rpartition(".")[0].rstrip("? \n\t") if found[2] == "(" else found[1]
            yield from [(each.start(), chain)] if chain else ()
    if family in ("go", "c"):
        yield from ((each.start(1), each[1]) for each in _ADDRESS.finditer(text))
    if family in ("go", "rust"):
        yield from ((each.start(1), f".{each[1]}") for each in _LITERALS_FIELD.finditer(text))
    if family == "go":
        yield from ((each.start(1), each[1]) for each in _GO_WRITE.finditer(text))
    if family != "python":  # There, assigning to a bare name makes a local variable.
        yield from ((each.start(each.lastindex or 0), each[each.lastindex or 0]) for each in _BARE_WRITE.finditer(text))
    starts = (each.start() for word in _WRITING_WORDS for each in re.finditer(re.escape(word), text))
    for each in filter(None, (_WRITE_BY_WORD.match(text, start) for start in starts)):
        chains = re.split(", *", each["list"] or f"{each['object'] or each['variables']}.{each['name'] or ANY_NAME}")
        yield from ((each.start(), chain) for chain in chains)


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


def _aliases(text: str) -> dict[str, set[str]]:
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
    aliases = _aliases(text)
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
