"""A syntax tree as a stream of tokens in which formatting has left no trace."""

import re
from collections.abc import Iterator, Sequence

from ast_grep_py import SgNode

from pytest_investigate.core.footprint import View
from pytest_investigate.core.text import squeeze
from pytest_investigate.syntax.languages import GRAMMARS

#: Comments that compilers obey.
DIRECTIVE = re.compile(r"//go:|// ?\+build|//export |/// ?<reference|/\*\*? ?@jsx|(?s:.*)#cgo ")
_LITERALS = frozenset(
    {"string_literal", "raw_string_literal", "interpreted_string_literal", "char_literal", "character_literal"}
    | {"rune_literal", "regex", "system_lib_string", "preproc_arg", "ERROR"}
)
_ALIASES = {"expression_list": "tuple", "pattern_list": "tuple_pattern"}
#: The tree's nesting already says what these brackets say.
_BRACKETED = frozenset({"tuple", "tuple_pattern", "import_from_statement", "with_clause", "formal_parameters"})
_INERT_DECORATORS = re.compile(r"@(?:staticmethod|classmethod|property|(?:\w+\.)?(?:overload|abstractmethod))")
_ANNOTATED = frozenset({"function_definition", "typed_parameter", "typed_default_parameter", "assignment"})
#: In the later grammars, nodes in which white space counts.
_VERBATIM = re.compile(
    r"string(?!_type)|heredoc|nowdoc|regex|sigil|char|quasiquote|template_expr|symbol|subshell$|^word$"
)
_PLAIN_STRING = re.compile(r"""(["'])([^"'\\$#`{!]*)\1""")
_COMMENTS = ("comment", "haddock")
_CLOSERS = frozenset(")]}>")
#: Outside the grammars' table, the nodes that have a rule of their own, as comments have too.
_SPECIAL = _LITERALS | {"string", "concatenated_string", "template_string", "pair", "union_type", "line_continuation"}
#: Two shortcuts, for speed: the commonest leaves, and the commonest nodes that have no comma or semicolon to drop.
_PUNCTUATION = frozenset("().,:=[]") | {"if", "return", "def"}
_UNPUNCTUATED = frozenset({"attribute", "call", "keyword_argument", "assignment", "member_expression"})
_NUMBERS = ("integer", "float", "number")
#: What stands for the object whose method is running.
SELF = frozenset({"self", "cls", "this", "Self", "super"})
_SUPER_CALL = ["super", "(argument_list", "(", ")", ")", ")"]


class Identifier(str):
    """A token that is an identifier."""

    __slots__ = ()


#: Names that follow one another after dots, such as ``os.path.join``. It begins with "" after any other expression.
Chain = tuple[str, ...]
_Parts = Sequence[SgNode | str]


def is_comment(node: SgNode) -> bool:
    return node.kind().endswith(_COMMENTS)


def is_docstring(node: SgNode) -> bool:
    if node.kind() != "expression_statement" or len(children := node.named_children()) != 1:
        return False
    return children[0].kind() == "string" and all(each.kind() != "interpolation" for each in children[0].children())


def _names_inside(literal: SgNode, family: str) -> list[str]:
    """The names in text that the grammar does not parse: a macro's body, or Rust's ``"{name}"``."""
    if literal.kind() == "preproc_arg":
        return re.findall(r"[A-Za-z_]\w*", literal.text().partition("//")[0])
    return re.findall(r"\{([A-Za-z_]\w*)[:}]", literal.text()) if family == "rust" else []


class Tokenizer:
    def __init__(self, family: str, view: View) -> None:
        self._family = family
        self._docs = "docs" in view
        self._types = "types" in view or family != "python"
        self._python = family == "python"
        self._grammar = GRAMMARS.get(family)

    def tokens(self, node: SgNode, skip: SgNode | None = None) -> Iterator[str]:
        """``skip`` is left out, with all that it holds."""
        skipped = skip and skip.kind()
        expand = self._expand_by_table if self._grammar else self._expand
        # Not recursive: generated code nests deeper than Python's stack.
        stack: list[Iterator[SgNode | str]] = [iter([node])]
        while stack:
            for part in stack[-1]:
                if isinstance(part, str):
                    yield part
                elif (kind := part.kind()) == "identifier" and not self._grammar and (text := part.text()):
                    yield Identifier(text)
                elif kind in _PUNCTUATION and part.text() == kind:
                    yield kind
                elif not (skip and kind == skipped and part.range().start.index == skip.range().start.index):
                    stack.append(iter(expand(part, kind)))
                    break
            else:
                stack.pop()

    def _expand(self, node: SgNode, kind: str) -> _Parts:
        if kind in _SPECIAL and (parts := self._special(node, kind)) is not None:
            return parts
        if kind.endswith("comment") or (kind == "expression_statement" and self._python and is_docstring(node)):
            text = node.text()
            return [squeeze(text.replace("'''", '"""'))] if self._docs or DIRECTIVE.match(text) else []
        if not (children := node.children()):
            return _leaf(node.text(), kind)
        if not self._types and kind == "argument_list" and _is_cast(node):
            first = node.named_children()[0].range().start.index
            children = [child for child in children if child.range().start.index != first]
        if not self._types and kind in _ANNOTATED and _has_inert_annotation(node, kind):
            marks = ("type", "->") if kind == "function_definition" else ("type", ":")
            children = [child for child in children if child.kind() not in marks]
            if kind == "typed_parameter":
                return children
            kind = kind.removeprefix("typed_")
        if kind not in _UNPUNCTUATED:
            children = self._significant(kind, children)
        if kind == "parenthesized_expression":
            return [child for child in children if child.is_named()]
        if kind in ("formal_parameters", "required_parameter") and self._family == "js":
            return children  # `x => x` is `(x) => x`.
        return ["(" + _ALIASES.get(kind, kind), *children, ")"]

    def _special(self, node: SgNode, kind: str) -> _Parts | None:
        if kind in ("string", "concatenated_string") and self._family in ("python", "js") and node.is_named():
            return self._string(node)
        if kind == "template_string":
            return [part if part.kind() == "template_substitution" else part.text() for part in node.children()]
        if kind in _LITERALS:
            text = re.sub(r'\s*//[^"]*$', "", node.text()) if kind == "preproc_arg" else node.text()
            return [text.strip(), *map(Identifier, _names_inside(node, self._family))]
        if kind == "pair" and self._family == "js" and (key := node.field("key")):
            plain = re.fullmatch(r"""(["']?)([A-Za-z_$][\w$]*)\1""", key.text())
            return ["(pair", plain[2] if plain else key, *node.children()[1:], ")"]
        if kind == "union_type":  # A wrapped union may begin with a bar.
            members = node.named_children()
            return ["(|", *members, ")"] if len(members) > 1 else members
        return [] if kind == "line_continuation" else None

    def _expand_by_table(self, node: SgNode, kind: str) -> _Parts:
        grammar, text = GRAMMARS[self._family], node.text()
        if is_comment(node) or (kind == "unary_operator" and grammar.docstrings.match(text)):
            return [squeeze(text)] if self._docs or grammar.directives.match(text) else []
        if grammar.either_quote and (plain := _PLAIN_STRING.fullmatch(text)):
            return ['"' + plain[2]]
        if not (children := node.children()):
            is_name = "identifier" in kind or kind in grammar.identifiers
            return [Identifier(text) if is_name else text.strip() if kind == "preproc_arg" else text]
        if kind == "ERROR" or _VERBATIM.search(kind):
            return [text, *children]
        # Some grammars give no node to an operator or a number.
        is_covered = _ink(text) == sum(_ink(each.text()) for each in children)
        if self._family not in ("bash", "haskell"):
            children = self._significant("", children)
        return [f"({kind}", *children, ")" if is_covered else _uncovered(node)]

    def _significant(self, kind: str, children: list[SgNode]) -> list[SgNode]:
        """Without the brackets, semicolons and trailing comma that say nothing."""
        kinds = list(map(SgNode.kind, children))
        dropped = ["(", ")"] if kind in _BRACKETED or kind in _ALIASES else []
        if ";" in kinds and self._family in ("python", "js", "go") and not kind.startswith("for_"):
            dropped.append(";")
        trailing = _trailing_comma(kind, kinds) if "," in kinds else None
        if not dropped and trailing is None:
            return children
        return [child for index, child in enumerate(children) if index != trailing and kinds[index] not in dropped]

    def _string(self, node: SgNode) -> _Parts:
        """A string by its value, whatever its quotes and however it is split over lines."""
        if not self._python:
            return ['"' + _unquoted(node.text()[1:-1])]
        tokens: list[SgNode | str] = []
        text = ""
        for string in node.named_children() if node.kind() == "concatenated_string" else [node]:
            prefix = ""
            for part in string.children():
                if part.kind() == "string_start":
                    prefix = part.text().rstrip("'\"").lower()
                    text = text or '"' + "".join(sorted(set(prefix) & set("bt"))) + '"'
                elif part.kind() == "interpolation":
                    tokens += [text, squeeze(part.text()) if "=" in part.text() else "", part]
                    tokens += [each.text() for each in part.find_all(kind="format_specifier")]
                    text = "}"
                elif part.kind() == "string_content":
                    content = part.text()
                    if "f" in prefix:
                        content = content.replace("{{", "{").replace("}}", "}")
                    text += content.replace("\\", "\\\\") if "r" in prefix else _unquoted(content)
        return [*tokens, text]


def _leaf(text: str, kind: str) -> _Parts:
    if not text.strip():
        return []
    if "identifier" in kind:
        return [Identifier(text)]
    return [text.lower() if kind in _NUMBERS else squeeze(text) if kind == "jsx_text" else text]


def _trailing_comma(kind: str, kinds: list[str]) -> int | None:
    """Its index. `x[a,]` is not `x[a]`, Rust's `(T,)` is not `(T)`, and JavaScript's `[a,,]` has a hole."""
    if kind in ("subscript", "tuple_type", "tuple_pattern", "token_tree") and kinds.count(",") == 1:
        return None
    code = [index for index, each in enumerate(kinds) if not each.endswith(_COMMENTS)]
    if kinds[code[-1]] in _CLOSERS:
        code.pop()
    return code[-1] if len(code) > 1 and kinds[code[-1]] == "," and kinds[code[-2]] not in ",[" else None


def dots_of(family: str) -> frozenset[str]:
    """What stands between an object and its member."""
    return GRAMMARS[family].dots if family in GRAMMARS else frozenset([".", "?.", *(["->"] if family == "c" else [])])


def chains(tokens: list[str], family: str) -> list[Chain]:
    """The names in some tokens, in their order. Those of keyword arguments are left out."""
    dots = dots_of(family) | {"::"}
    found: list[Chain] = []
    end = -1  # The index of the last name.
    for index in [index for index, token in enumerate(tokens) if type(token) is Identifier]:
        name, before = tokens[index].lstrip("#$" if family == "ruby" else "#"), tokens[index - 1] if index else ""
        if before not in dots:
            if before == "(keyword_argument":
                continue
            found.append(("self", name.lstrip("@")) if name.startswith("@") else (name,))
        elif tokens[index - 2].startswith('"'):
            continue  # A method of a string.
        elif found and (end == index - 2 or (end == index - 3 and (len(found[-1]) > 1 or found[-1] == ("this",)))):
            found[-1] += (name,)  # One token between them ends the node of the chain so far.
        elif tokens[index - 2] in SELF or tokens[index - 7 : index - 1] == _SUPER_CALL:
            found.append((tokens[index - 2] if tokens[index - 2] in SELF else "super", name))
        else:
            found.append(("", name))
        end = index
    return found


def _ink(text: str) -> int:
    return sum(map(len, text.split()))


def _uncovered(node: SgNode) -> str:
    """The text between a node's children."""
    rest, gaps = node.text(), []
    for child in node.children():
        gap, _, rest = rest.partition(child.text()) if child.text() else ("", "", rest)
        gaps.append(gap.strip())
    return "\0".join([*gaps, rest.strip()])


def _unquoted(content: str) -> str:
    if "\\" not in content:
        return content
    return re.sub(r"\\(.)", lambda escape: escape[1] if escape[1] in "'\"" else escape[0], content)


def _is_cast(arguments: SgNode) -> bool:
    """The first argument of ``typing.cast`` is an annotation. A bare ``cast`` may be SQLAlchemy's."""
    callee = arguments.prev()
    return bool(callee and callee.text() in ("typing.cast", "t.cast") and len(arguments.named_children()) == 2)


def _has_inert_annotation(node: SgNode, kind: str) -> bool:
    """Whether a Python node has an annotation that nothing is likely to read at run time."""
    annotation = node.field("return_type" if kind == "function_definition" else "type")
    if annotation is None or annotation.find(kind="call") or "Annotated" in annotation.text():
        return False
    scopes = [each for each in [node, *node.ancestors()] if each.kind().endswith("_definition")]
    if not scopes or scopes[0].kind() != "function_definition":
        return False  # A field of a class, or a module's variable.
    decorators = [child for scope in scopes for child in scope.children() if child.kind() == "decorator"]
    return kind == "assignment" or all(_INERT_DECORATORS.fullmatch(each.text().strip()) for each in decorators)
