"""What a source file may assign to or change in place, told without parsing it. This errs on the side of too much."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import regex
from cachetools import cached

from pytest_investigate.syntax.sketch import ANY_NAME, aliases_in
from pytest_investigate.syntax.source import Source
from pytest_investigate.syntax.tokens import Chain

_CHAIN = r"\.?@?[\w$]++(?:\s*+(?:\??\.|->|::)\s*+#?[\w$]++)*+"
#: Methods that change their object, going by their names.
_CHANGING = (
    r"(?i:append|extend|insert|add|update|pop|remove|clear|discard|delete|set|put|push|register|sort|reverse|shift"
    r"|unshift|splice|store|merge|reset|use|configure|on|once|subscribe|include|mount|middleware|exception)(?:left|item|default|_\w+|[A-Z]\w*)?"
)
#: After ``++`` or ``--``: it follows a name, or it comes before one that ends its expression.
_COUNTED = r"(?<=[\w\]]..)(?![\w-])|([\w$.]++)(?=[;)\]}])"
#: What follows something that is changed: an assignment's sign, or the other targets or the type before that sign; a
#: call that changes its object; or a count up or down, which may also come first.
_CHANGE = re.compile(
    r"=(?![=>~])|,(?=(?: [\w.]++,){0,20}+ [\w.]++[)\]]? = )|:(?= [^=\n]{1,200}+(?<= )=(?![=>~]))"
    rf"|(?:\.|\?\.|!\.)\s*+{_CHANGING}\(|<<(?= )|\+\+(?:{_COUNTED})|--(?:{_COUNTED})"
)
_BRACKETS = re.compile(r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]|\((?:[^()]|\([^()]*+\))*+\)")
#: What is changed. It is matched backward from there, which is far quicker than trying every name in a file.
_TARGET = regex.compile(
    r"(?r)(?P<statement>[\n{;)]|[-=]>|\b(?:if|else|for|switch|case|return))?[ \t]*+[\[(]?(?:[\w.\[\]*]++, )*"
    rf"(?P<target>(?:[\w$@#]++|!?\s*+\??\.(?:\n\t++)?| ?-> ?|::|{_BRACKETS.pattern})+)"
    r"\s*+(?:[-+*/%|&^?<>]{2}|[-+*/%|&^])?"
)
_WRITE_BY_WORD = re.compile(
    rf"(?:\b(?:del|delete|global|nonlocal) +|@(?=\w+\.(?:register|before|after|teardown|error|connect)))"
    rf"(?P<list>{_CHAIN}(?:, *{_CHAIN})*)"
    rf"|\b(?:(?:set|del)attr|assign|defineProperty|patch\.object)\(\s*(?P<object>{_CHAIN}),\s*(?:[\"'](?P<name>\w+)[\"']\s*[,)])?"
    rf"|\bvars\((?P<variables>{_CHAIN})\)(?=\[|\.update)"
)
#: What those begin with. Looking for each is several times faster than trying every position.
_WRITING_WORDS = ("del", "global", "nonlocal", "@", "setattr", "assign", "defineProperty", "patch", "vars")
#: In Go and C, whoever is given an address may write to it.
_ADDRESS = re.compile(rf"[(,] ?&({_CHAIN})(?=[,)])")
#: Go and Rust have no constructors: any literal may give a field its value.
_LITERALS_FIELD = re.compile(r"[{,]\s*+(\w++):(?![=:])")
_GO_DELETION = re.compile(r"\b(?:delete|clear)\((\w+)")
_QUOTED_KEY = re.compile(r"""\[["'](\w+)["']\]""")


class Write(NamedTuple):
    #: It ends with the name that is written to.
    chain: Chain
    line: int


@cached(WeakKeyDictionary(), key=lambda source: source)
def writes_in(source: Source) -> dict[str, list[Write]]:
    """By name. ``a.b.c = 1`` changes ``a`` and ``a.b`` too. An alias is also listed under what it stands for."""
    if not source.language or source.is_minified:
        return {}
    text = source.text
    found = defaultdict(list)
    aliases = aliases_in(text)
    line, before = 1, 0
    for offset, written in sorted(_written(text, source.language.family)):
        line, before = line + text.count("\n", before, offset), offset
        chain = tuple(re.split(r"!?\s*(?:\??\.|->|::)\s*#?", re.sub("@+", "self.", written)))
        chain = tuple(ANY_NAME if name == "__dict__" else name for name in chain)
        for size, name in enumerate(chain, 1):
            for each in (name, *aliases.get(name, ())):
                found[each].append(Write(chain[:size], line))
    return dict(found)


def _written(text: str, family: str) -> Iterator[tuple[int, str]]:
    for change in _CHANGE.finditer(text):
        end = change.end() if change.lastindex else change.start()
        if not (found := _TARGET.match(text, max(end - 400, 0), end)):
            continue
        target = found["target"] if family == "js" else found["target"].replace("$", "")
        if target[0] in "[(" and _BRACKETS.fullmatch(target):  # The others of the list were found by their commas.
            target = _BRACKETS.sub("[]", target[1:-1]).rpartition(",")[2].strip(" *")
        # To assign to a bare name makes a new variable in Python, and elsewhere unless that begins a statement.
        is_new = change[0] == ":" or (change[0] in "=," and (family == "python" or not found["statement"]))
        if not (is_new and target.isidentifier()):
            yield from ((found.start("target"), each) for each in _chains_in(target, family))
    if family in ("go", "c"):
        yield from ((each.start(1), each[1]) for each in _ADDRESS.finditer(text))
    if family in ("go", "rust"):
        yield from ((each.start(1), f".{each[1]}") for each in _LITERALS_FIELD.finditer(text))
    if family == "go":
        yield from ((each.start(1), each[1]) for each in _GO_DELETION.finditer(text))
    starts = (each.start() for word in _WRITING_WORDS for each in re.finditer(word, text))
    for each in filter(None, (_WRITE_BY_WORD.match(text, start) for start in starts)):
        chains = re.split(", *", each["list"] or f"{each['object'] or each['variables']}.{each['name'] or ANY_NAME}")
        yield from ((each.start(), chain) for chain in chains)


def _chains_in(target: str, family: str) -> Iterator[str]:
    """``a.b[k].c`` gives ``a.b`` and ``.c``, and ``a.get(k)`` gives ``a``."""
    target = _QUOTED_KEY.sub(r".\1", target) if family == "js" else target
    for chain, bracket in re.findall(r"([^\[(]+)([\[(]?)", _BRACKETS.sub(lambda found: found[0][0], target)):
        if chain := (chain.rpartition(".")[0] if bracket == "(" else chain).rstrip("!?. \n\t"):
            yield chain
