"""The languages that are hashed by syntax, and what the nodes of their grammars mean."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    #: The grammar's name in ast-grep.
    grammar: str
    #: Languages of one family can use each other's definitions.
    family: str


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
#: Each of these can call the others.
JVM = ("java", "kotlin", "scala")
_SHELL_SCRIPT = re.compile(r"#! ?\S*/(?:env +)?(?:ba|da)?sh\b")
#: The grammar does not know the HTML around PHP.
_TEMPLATE = re.compile(r"\A(?!(?:#!.*\n)?\s*<\?php)|\?>\s*\S")


def language_of(path: str, text: str = "") -> Language | None:
    """Without ``text``, by the path alone."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    if not dot:
        return _BY_SUFFIX["sh"] if _SHELL_SCRIPT.match(text) else None
    return None if suffix == "php" and text and _TEMPLATE.search(text) else _BY_SUFFIX.get(suffix)


def suffix_of(family: str) -> str:
    return next(f".{suffix}" for suffix, language in _BY_SUFFIX.items() if language.family == family)


_NEVER = re.compile("(?!)")


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


@dataclass(frozen=True, kw_only=True)
class Grammar:
    functions: frozenset[str] = frozenset()
    classes: frozenset[str] = frozenset()
    namespaces: frozenset[str] = frozenset()
    #: Nodes besides those three that bind a name, and nodes whose children do.
    variables: frozenset[str] = frozenset()
    wrappers: frozenset[str] = frozenset()
    #: Nodes that stand for their children, and nodes that belong to the unit before them.
    lists: frozenset[str] = frozenset()
    suffixes: frozenset[str] = frozenset()
    comments: frozenset[str] = _kinds("comment")
    #: Leaves that are names, besides any kind of identifier, and what comes between an object and its member.
    identifiers: frozenset[str] = frozenset()
    dots: frozenset[str] = _kinds(". ?.")
    #: The rest match the beginning of a node's text. An import:
    imports: re.Pattern[str] = _NEVER
    #: What belongs to the unit after it.
    prefixes: re.Pattern[str] = _NEVER
    #: A statement that bears on all the units beside it.
    governs: re.Pattern[str] = _NEVER
    #: A comment that is obeyed, and documentation that is no comment.
    directives: re.Pattern[str] = re.compile("#!")
    docstrings: re.Pattern[str] = _NEVER
    #: Methods that run without being named.
    implicit: frozenset[str] = frozenset()
    #: Whether 'a' is "a".
    either_quote: bool = False


GRAMMARS = {
    "csharp": Grammar(
        functions=_kinds("method_declaration constructor_declaration local_function_statement"),
        classes=_kinds("class_declaration struct_declaration interface_declaration record_declaration"),
        namespaces=_kinds("namespace_declaration"),
        variables=_kinds("variable_declarator property_declaration enum_declaration delegate_declaration"),
        wrappers=_kinds("field_declaration event_field_declaration variable_declaration global_statement"),
        imports=re.compile(r"(?:global )?using (?!var |\()[^(]*;"),
        governs=re.compile(r"namespace [\w.]+;|\[assembly:|#(?:define|undef)"),
    ),
    "ruby": Grammar(
        functions=_kinds("method singleton_method"),
        classes=_kinds("class module singleton_class"),
        variables=_kinds("assignment operator_assignment"),
        wrappers=_kinds("if unless then else elsif if_modifier unless_modifier begin call argument_list"),
        suffixes=_kinds("heredoc_body"),
        identifiers=_kinds("constant instance_variable class_variable global_variable"),
        dots=_kinds(". &. ::"),
        imports=re.compile(r"(?:require|require_relative|load)\b"),
        governs=re.compile(
            r"(?:(?:\w+_)?(?:before|after|around|skip)_\w+|include|prepend|extend|using|rescue_from|default_scope"
            r"|protect_from_forgery|\w*authenticat\w*|\w*authoriz\w*)\b(?! *=)"
        ),
        directives=re.compile(r"#!|# *(?:frozen_string_literal|(?:en)?coding):"),
        implicit=_kinds("initialize method_missing included inherited"),
        either_quote=True,
    ),
    "php": Grammar(
        functions=_kinds("function_definition method_declaration"),
        classes=_kinds("class_declaration interface_declaration trait_declaration enum_declaration"),
        namespaces=_kinds("namespace_definition"),
        variables=_kinds("const_element property_element enum_case assignment_expression"),
        wrappers=_kinds("const_declaration property_declaration expression_statement if_statement compound_statement"),
        identifiers=_kinds("name"),
        dots=_kinds("-> ?-> ::"),
        imports=re.compile(r"use |(?:require|include)(?:_once)?\b"),
        governs=re.compile(r"declare\b|namespace [\w\\]+;|use "),
        directives=re.compile(r"/\*\*(?s:.*)@[A-Z]"),
        implicit=_kinds("__construct __destruct __call __callStatic __get __set __invoke __toString"),
        either_quote=True,
    ),
    "kotlin": Grammar(
        functions=_kinds("function_declaration"),
        classes=_kinds("class_declaration object_declaration companion_object"),
        variables=_kinds("variable_declaration type_alias enum_entry"),
        wrappers=_kinds("property_declaration multi_variable_declaration"),
        lists=_kinds("import_list"),
        suffixes=_kinds("getter setter"),
        comments=_kinds("line_comment multiline_comment"),
        imports=re.compile("import "),
        prefixes=re.compile("@(?!file:)"),
        governs=re.compile("package |@file:"),
    ),
    "swift": Grammar(
        functions=_kinds("function_declaration protocol_function_declaration init_declaration"),
        classes=_kinds("class_declaration protocol_declaration"),
        variables=_kinds("property_declaration protocol_property_declaration typealias_declaration enum_entry"),
        comments=_kinds("comment multiline_comment"),
        imports=re.compile(r"(?:@\w+ )?import "),
        prefixes=re.compile("@"),
        directives=re.compile("// *swift-tools-version"),
        implicit=_kinds("init"),
    ),
    "bash": Grammar(
        functions=_kinds("function_definition"),
        variables=_kinds("variable_assignment"),
        wrappers=_kinds(
            "declaration_command variable_assignments list if_statement elif_clause else_clause case_statement"
            " case_item for_statement while_statement do_group"
        ),
        identifiers=_kinds("variable_name word"),
        dots=frozenset(),
        imports=re.compile(r"(?:source|\.) "),
        governs=re.compile(r"(?:set|shopt|trap|exit|exec|cd|umask|unset|alias)\b(?!=)"),
        either_quote=True,
    ),
    "scala": Grammar(
        functions=_kinds("function_definition function_declaration"),
        classes=_kinds("class_definition object_definition trait_definition package_object"),
        variables=_kinds("val_definition var_definition val_declaration type_definition enum_definition"),
        comments=_kinds("comment block_comment"),
        imports=re.compile("import "),
        governs=re.compile(r"package [\w.]+\s*$|(?:\w+ )?(?:implicit|given) "),
        implicit=_kinds("apply unapply"),
    ),
    "dart": Grammar(
        functions=_kinds("function_declaration method_declaration getter_declaration setter_declaration"),
        classes=_kinds("class_declaration mixin_declaration extension_declaration"),
        variables=_kinds(
            "function_signature getter_signature setter_signature constructor_signature enum_declaration"
            " static_final_declaration initialized_identifier"
        ),
        wrappers=_kinds(
            "function_declaration method_declaration getter_declaration setter_declaration method_signature"
            " declaration top_level_variable_declaration static_final_declaration_list initialized_identifier_list"
        ),
        lists=_kinds("class_member"),
        comments=_kinds("comment block_comment"),
        imports=re.compile("(?:import|export|part) "),
        prefixes=re.compile("@"),
        either_quote=True,
    ),
    "lua": Grammar(
        functions=_kinds("function_declaration"),
        variables=_kinds("variable_list"),
        wrappers=_kinds("variable_declaration assignment_statement if_statement else_statement block"),
        dots=_kinds(". :"),
        imports=re.compile(r"(?:local \w+ *= *)?require\b"),
        either_quote=True,
    ),
    # Its definitions are all calls, which go by the word that they call.
    "elixir": Grammar(
        functions=_kinds("def defp defmacro defmacrop defguard defguardp defdelegate"),
        classes=_kinds("defmodule defprotocol defimpl"),
        variables=_kinds("unary_operator"),
        identifiers=_kinds("alias"),
        prefixes=re.compile(r"@(?:doc|spec|impl|tag|decorate|deprecated)\b"),
        governs=re.compile(r"(?:use|import|alias|require|plug|on_mount|@decorate_all)\b"),
        docstrings=re.compile(r"@(?:module|type)?doc\s"),
    ),
    "haskell": Grammar(
        functions=_kinds("function signature"),
        variables=_kinds("bind data_type newtype type_synomym class"),
        lists=_kinds("imports declarations"),
        comments=_kinds("comment haddock"),
        identifiers=_kinds("variable constructor name module_id"),
        dots=frozenset(),
        imports=re.compile("import "),
        governs=re.compile(r"\{-#|#"),
    ),
    "solidity": Grammar(
        functions=_kinds("function_definition modifier_definition"),
        classes=_kinds("contract_declaration interface_declaration library_declaration"),
        variables=_kinds(
            "state_variable_declaration constant_variable_declaration struct_declaration enum_declaration"
            " event_definition error_declaration"
        ),
        imports=re.compile("import "),
        governs=re.compile("pragma |using "),
        either_quote=True,
    ),
    "zig": Grammar(
        functions=_kinds("function_declaration"),
        variables=_kinds("variable_declaration container_field"),
        governs=re.compile("(?:pub )?usingnamespace "),
    ),
    "hcl": Grammar(variables=_kinds("block attribute"), lists=_kinds("body")),
    "css": Grammar(imports=re.compile("@import "), dots=frozenset(), either_quote=True),
}
