"""What a statement defines, changes or imports.

The grammars of Python, JavaScript, Go, Rust, Java and C name their fields alike. ``GRAMMARS`` describes the rest.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from pytest_investigate.core.text import squeeze
from pytest_investigate.syntax.languages import GRAMMARS

FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "generator_function_declaration", "function_item"}
    | {"method_definition", "method_declaration", "constructor_declaration"}
    | {"function_expression", "arrow_function", "generator_function"}
)
_WRAPPERS = {"decorated_definition": "definition", "export_statement": "declaration"}
_ASSIGNMENTS = ("assignment", "augmented_assignment", "assignment_expression", "augmented_assignment_expression")
#: Nodes whose children are the ones that define names.
_GROUPS = re.compile(
    r"(?:if|try|with|for|while|expression|match)_statement|(?:elif|else|except|finally|case|catch)_clause"
    r"|(?:statement_)?block|(?:lexical|variable|const|var|type)_declaration|var_spec_list|enumerator_list"
)
_DOTTED = re.compile(r"[\w$]+(?:(?:\.|::)~?[\w$]+)*")
_NAME = re.compile(r"\w+[?!=]?(?:(?:\.|::?|\\|-)\w+[?!=]?)*")
_PARAMETER = re.compile(r"[*.]*([\w$]+)\s*(?:$|[=:?])")
_BODIES = ("class_body", "enum_class_body", "do_block")
_CLASSES = frozenset(
    {"class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration"}
    | {"record_declaration", "impl_item", "trait_item", "class_specifier", "struct_specifier"}
)
_NAMESPACES = frozenset({"mod_item", "namespace_definition", "linkage_specification"})


class Import(NamedTuple):
    #: The name that it binds, or ``*`` where the statement does not say.
    name: str
    module: str
    #: The name that it takes from the module; empty for the module itself.
    member: str = ""


def unwrap(node: SgNode) -> SgNode:
    """The definition inside its decorators, ``export`` or ``template``."""
    if node.kind() == "template_declaration":
        return unwrap(node.named_children()[-1])
    inner = node.field(_WRAPPERS[node.kind()]) if node.kind() in _WRAPPERS else None
    return inner or node


def kind_of(node: SgNode, family: str) -> str:
    if family == "elixir" and node.kind() == "call" and (target := node.field("target")):
        return target.text()
    return unwrap(node).kind()


def is_function(node: SgNode, family: str) -> bool:
    if family == "js" and defined(node, family):
        node = assigned_value(unwrap(node))
    return kind_of(node, family) in (GRAMMARS[family].functions if family in GRAMMARS else FUNCTIONS)


def is_class(node: SgNode, family: str) -> bool:
    return kind_of(node, family) in (GRAMMARS[family].classes if family in GRAMMARS else _CLASSES)


def body_of(node: SgNode, family: str) -> SgNode | None:
    """That of a class or a namespace."""
    namespaces = GRAMMARS[family].namespaces if family in GRAMMARS else _NAMESPACES
    if not (is_class(node, family) or kind_of(node, family) in namespaces):
        return None
    body = unwrap(node).field("body") or next((each for each in node.children() if each.kind() in _BODIES), None)
    return None if body and body.kind() in FUNCTIONS else body


def children_of(body: SgNode, family: str) -> Iterator[SgNode]:
    if not (grammar := GRAMMARS.get(family)):
        yield from body.named_children()
        return
    for node in body.named_children():
        if node.kind() in grammar.lists:
            yield from children_of(node, family)
        elif node.kind() not in ("preproc_region", "preproc_endregion"):
            yield node
        if node.kind() in ("import_header", "package_header"):  # Kotlin's take in the comment that follows.
            yield from (each for each in node.children() if each.kind() in grammar.comments and each.text())


def assigned_value(node: SgNode) -> SgNode:
    """What a JavaScript statement assigns."""
    while node.kind().endswith(("_statement", "_declaration")) and len(node.named_children()) == 1:
        node = node.named_children()[0]
    while inner := node.field("value") or (node.kind() == "assignment_expression" and node.field("right")):
        node = inner
    return node


def _holds_function(node: SgNode) -> bool:
    stack = [node]
    while stack:
        if (each := stack.pop()).kind() in FUNCTIONS:
            return True
        stack += each.named_children()
    return False


def parameters(node: SgNode) -> frozenset[str]:
    """Those of a Python or JavaScript function, unless a default names something outside by the same name."""
    listed = unwrap(node).field("parameters")
    if not listed or unwrap(node).kind() not in ("function_definition", "function_declaration", "method_definition"):
        return frozenset()
    found = (_PARAMETER.match(each.text()) for each in listed.named_children())
    words = re.findall(r"[\w$]+", listed.text())
    return frozenset(each[1] for each in found if each and words.count(each[1]) == 1)


def parameter_names(function: SgNode) -> set[str]:
    """In any language, and perhaps with some of their types."""
    listed = function.field("parameters")
    texts = (re.split(r"[:=]", each.text())[0] for each in (listed.named_children() if listed else ()))
    return {word for text in texts for word in re.findall(r"\w+", text)} - {"self", "cls"}


def _clean(name: str) -> str:
    return name.replace("::", ".").replace(".prototype.", ".")


def defined(node: SgNode, family: str) -> list[str]:
    """The names that a statement binds, such as ``rate``, ``Cart.total`` or ``res.status``."""
    if family in GRAMMARS:
        return _defined_by_table(node, family)
    node = unwrap(node)
    kind = node.kind()
    if kind in _ASSIGNMENTS:
        left, right = node.field("left"), node.field("right")
        return (_targets(left) if left else []) + (defined(right, family) if right and right.kind() == kind else [])
    if _GROUPS.fullmatch(kind):
        return [name for child in node.named_children() for name in defined(child, family)]
    if kind == "impl_item":
        return [re.sub(r"<.*", "", target.text())] if (target := node.field("type")) else []
    if (
        "import" in kind
        or kind == "use_declaration"
        or kind.startswith("preproc_if")
        or kind.endswith(("_expression", "_operator"))
    ):
        return []
    names = [name for each in node.field_children("name") or node.field_children("property") for name in _targets(each)]
    if receiver := node.field("receiver"):
        owner = receiver.find(kind="type_identifier")
        return [f"{owner.text()}.{name}" if owner else name for name in names]
    for declarator in node.field_children("declarator"):
        while inner := declarator.field("declarator") or declarator.field("name"):
            if declarator.kind() == "qualified_identifier":
                break
            declarator = inner
        names += [_clean(found[0])] if (found := _DOTTED.search(declarator.text())) else []
    if kind == "type_alias_statement" and (alias := node.find(kind="identifier")):
        names.append(alias.text())
    enum = node.field("type") if kind == "type_definition" else node
    if enum and enum.kind() == "enum_specifier" and (body := enum.field("body")):
        names += defined(body, family)
    return names


def _targets(node: SgNode) -> list[str]:
    if _DOTTED.fullmatch(text := node.text().lstrip("#")):
        return [_clean(text)]
    if "pattern" in node.kind():
        return [name for child in node.named_children() for name in _targets(child)]
    return []


def _defined_by_table(node: SgNode, family: str) -> list[str]:
    grammar, kind = GRAMMARS[family], kind_of(node, family)
    if family == "php" and (constant := re.match(r"""define\(\s*['"](\w+)""", node.text())):
        return [constant[1]]
    if kind in grammar.wrappers:
        children = node.named_children()
        if family == "ruby" and kind == "argument_list":  # `private def f`, but not the body of a block.
            children = [each for each in children if each.kind() in grammar.functions]
        return [name for child in children for name in defined(child, family)]
    if not any(kind in each for each in (grammar.functions, grammar.classes, grammar.namespaces, grammar.variables)):
        return []
    if family == "hcl" and kind == "block":
        return _of_block(node)
    found = (_NAME.search(each.text()) for each in _naming(node, family))
    return [re.sub(r"::?|\\", ".", each[0]) for each in found if each]


def _naming(node: SgNode, family: str) -> list[SgNode]:
    """The nodes that begin with the names."""
    if family == "elixir":
        return node.named_children()[:1] if node.kind() == "unary_operator" else node.named_children()[1:2]
    for field in ("name", "left", "pattern"):
        if named := node.field_children(field):
            return named if node.kind() in ("variable_list", "enum_entry") else named[:1]
    identifiers = (each for each in node.children() if "identifier" in each.kind() or each.kind() in ("name", "init"))
    return [first] if (first := next(identifiers, None)) else []


def _of_block(node: SgNode) -> list[str]:
    """Terraform's ``resource "a" "b"`` is ``a.b``, and its ``variable "n"`` is ``var.n``."""
    kind, *labels = re.findall(r"[\w-]+", node.text().partition("{")[0])
    if kind == "locals":
        bodies = (each for each in node.children() if each.kind() == "body")
        return [f"local.{name}" for body in bodies for each in body.children() for name in defined(each, "hcl")]
    return [".".join(labels if kind == "resource" and labels else ["var" if kind == "variable" else kind, *labels])]


def mutated(node: SgNode, family: str) -> list[str]:
    """What a statement changes in place, as ``RATES["eu"] = 2`` does, or names as ``private :fee`` does."""
    kind = node.kind()
    if family in GRAMMARS:
        if (
            kind == "call"
            and "\n" not in node.text()
            and (symbols := re.findall(r"(?<![\w:]):(\w+[?!]?)", node.text()))
        ):
            return symbols
        return re.findall(r"\A\$?(\w+)(?:\[|\.\w+ ?\(|\.\w+!| <<| ?[-+*|.]=)", node.text())
    if _GROUPS.fullmatch(kind) or kind == "delete_statement":
        return [name for child in node.named_children() for name in mutated(child, family)]
    target = node.field("left") if kind in _ASSIGNMENTS else node.field("function") or node
    if kind not in (*_ASSIGNMENTS, "call", "call_expression", "subscript") or target is None:
        return []
    root = re.match(r"([\w$]+)[.\[]", target.text())
    # `res.status = function ...` defines a method; it does not change what `res` is.
    return [root[1]] if root and not _holds_function(node) else []


def imported(node: SgNode, family: str) -> Iterator[Import]:
    kind = node.kind()
    if family in GRAMMARS:
        yield from _imported_by_table(node, family)
    elif family == "python":
        yield from _python(node)
    elif family == "js":
        yield from _javascript(node)
    elif family == "go" and kind == "import_declaration":
        for spec in node.find_all(kind="import_spec"):
            module = _text(spec, "path").strip('"`')
            guess = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2].removeprefix("go-").removesuffix("-go")
            name = _text(spec, "name") or guess
            yield Import(name if name.isidentifier() and name != "_" else "*", module)
    elif kind == "use_declaration" and (argument := node.field("argument")):
        yield from _rust(argument, "")
    elif family == "java" and kind == "import_declaration":
        module, _, name = squeeze(node.text()).rstrip("; ").rpartition(" ")[2].rpartition(".")
        yield Import(name, module, name)
    elif kind in ("preproc_include", "using_declaration"):
        yield Import("*", _text(node, "path") or squeeze(node.text()))


def _text(node: SgNode, field: str) -> str:
    return child.text() if (child := node.field(field)) else ""


def _python(node: SgNode) -> Iterator[Import]:
    kind = node.kind()
    if _GROUPS.fullmatch(kind):
        for child in node.named_children():
            yield from _python(child)
    if kind not in ("import_statement", "import_from_statement"):
        return
    module = _text(node, "module_name")
    if any(each.kind() == "wildcard_import" for each in node.children()):
        yield Import("*", module)
    for each in node.field_children("name"):
        name, alias = _text(each, "name") or each.text(), _text(each, "alias")
        yield Import(alias or name, module, name) if module else Import(alias or name.partition(".")[0], name)


def _javascript(node: SgNode) -> Iterator[Import]:
    if node.kind() in ("import_statement", "export_statement") and (module := _text(node, "source")[1:-1]):
        specifiers = node.find_all(kind=node.kind().replace("statement", "specifier"))
        for each in specifiers:
            yield Import(_text(each, "alias") or _text(each, "name"), module, _text(each, "name"))
        clause = next((child for child in node.children() if child.kind() == "import_clause"), None)
        for child in clause.named_children() if clause else ():
            if child.kind() != "named_imports":
                yield Import(child.text().split()[-1], module, "default" if child.kind() == "identifier" else "")
        if not specifiers and not clause:
            yield Import("*", module)
    elif node.kind() in ("lexical_declaration", "variable_declaration"):
        for each in node.named_children():
            required = re.fullmatch(r"""require\(\s*["'](.+?)["'],?\s*\)(?:\.(\w+))?""", _text(each, "value"))
            if not required or not (target := each.field("name")):
                continue
            if target.kind() == "identifier":
                yield Import(target.text(), required[1], required[2] or "")
            for part in target.named_children():
                yield Import(_text(part, "value") or part.text(), required[1], _text(part, "key") or part.text())


def _rust(node: SgNode, prefix: str) -> Iterator[Import]:
    if node.kind() in ("scoped_use_list", "use_list"):
        prefix += _text(node, "path") + "::" if node.field("path") else ""
        for child in (node.field("list") or node).named_children():
            yield from _rust(child, prefix)
        return
    written = _text(node, "path") if node.kind() == "use_as_clause" else node.text()
    module, _, name = (prefix + written).removesuffix("::self").rpartition("::")
    yield Import(_text(node, "alias") or name, module, name)


def _imported_by_table(node: SgNode, family: str) -> Iterator[Import]:
    grammar = GRAMMARS[family]
    if not grammar.imports.match(node.text()) or node.kind() == "use_declaration":  # That is PHP's use of a trait.
        return
    comments = [each.text() for each in node.children() if each.kind() in grammar.comments and each.text()]
    text = squeeze(node.text().partition(comments[0])[0] if comments else node.text()).removesuffix(";")
    if family == "php" and text.startswith("use "):
        head, _, group = re.sub(r"^use (?:function |const )?", "", text).rstrip("}").rpartition("{")
        yield from (_by_name(head + each.strip(), "\\") for each in group.split(",") if each.strip())
    elif family in ("kotlin", "scala") and re.fullmatch(r"import [\w.]+(?<!\._)(?: as \w+)?", text):
        yield _by_name(text.removeprefix("import "), ".")
    elif path := re.fullmatch(r"""(?:local (\w+) ?= ?)?[\w@.]+ ?\(? ?(["']?)([\w./$-]+|[\w:./-]+)\2 ?\)?""", text):
        relative = text.startswith("require_relative") and not path[3].startswith(".")
        yield Import(path[1] or "*", f"./{path[3]}" if relative else path[3])
    else:
        yield Import("*", text.replace("'", '"'))


def _by_name(written: str, separator: str) -> Import:
    path, _, alias = written.partition(" as ")
    module, _, name = path.rpartition(separator)
    return Import(alias or name, module, name)


def section(node: SgNode, family: str, before: str) -> str | None:
    """What the units after a line such as ``private`` or ``#if DEBUG`` stand under. None for any other node."""
    if family == "ruby" and node.kind() == "identifier":
        return node.text() if node.text() in ("public", "protected", "private", "module_function") else None
    if family != "swift" or node.kind() != "directive":
        return None
    text = squeeze(node.text())
    if text.startswith("#endif"):
        return before.rpartition("\n")[0]
    return f"{before}\n{text}" if text.startswith("#if") else f"{before} {text}"
