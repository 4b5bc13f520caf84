"""Inserts the probe's hooks into a module's syntax tree, and lists the names that its top level and classes assign.

A call is inserted after each such assignment, so that a value set at boot is in place before the next line runs.
Classes, and functions whose defaults are such names, get a decorator.
"""

from __future__ import annotations

import ast
import codecs
import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .lines import SourceLines, Span

HOOK_PREFIX = "__framescope_"
ASSIGNED_HOOK = "__framescope_assigned__"
CLASS_HOOK = "__framescope_class__"
DEFAULTS_HOOK = "__framescope_defaults__"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
BLOCK_FIELDS = ("body", "handlers", "orelse", "finalbody", "cases")  # in which a statement holds others

Node = TypeVar("Node", bound=ast.AST)


@dataclass(frozen=True)
class Declaration:
    """An assignment to a name at the top level of a module or in a class body."""

    name: str  # module.NAME or module.Class.attr
    module: str
    classes: tuple[str, ...]
    attribute: str
    file: str
    line: int
    comment: str
    literals: tuple[Span, ...]  # one, or one for each component; none if the value is computed


@dataclass
class Instrumented:
    """What was found in the source of a module."""

    source: bytes
    digest: str
    declarations: list[Declaration]  # An inserted call passes indexes into this list.
    imported: dict[str, set[str]] = field(default_factory=dict)  # each name taken by `from ... import`, and its aliases
    expressions: dict[str, int] = field(default_factory=dict)  # by declared name: a hash of all that is assigned to it


def source_digest(source: bytes) -> str:
    """Return a hash of the exact bytes of SOURCE."""
    return hashlib.sha256(source).hexdigest()


def portable_digest(source: bytes) -> str:
    """Return a short hash of SOURCE that ignores line endings and a byte order mark."""
    return source_digest(b"\n".join(source.removeprefix(codecs.BOM_UTF8).splitlines()))[:16]


def with_class_hook(source: bytes, filename: str) -> ast.Module:
    """Return the tree of SOURCE with only the class decorator inserted."""
    return _with_global_hooks(hooked_tree(source, filename))


def hooked_tree(source: bytes, filename: str, follows_defaults: bool = False) -> ast.Module:
    """Parse SOURCE and insert the decorators, but not the calls after assignments."""
    tree = compile(source, filename, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, ast.Module)
    for node in statements_in(tree):
        if isinstance(node, ast.ClassDef):
            node.decorator_list.insert(0, _located(ast.Name(CLASS_HOOK, ast.Load()), (*node.decorator_list, node)[0]))
        elif follows_defaults and isinstance(node, FUNCTIONS) and (pairs := named_defaults(node)):
            node.decorator_list.append(_located(_call(DEFAULTS_HOOK, *pairs), node))
    return tree


def instrument(source: bytes, filename: str, module: str, key: int) -> tuple[Instrumented, ast.Module]:
    """Insert all the hooks, and return the tree too. The inserted calls pass KEY, to say which module they are in."""
    tree = hooked_tree(source, filename, follows_defaults=True)
    lines = SourceLines(source)
    declarations: list[Declaration] = []
    imported: dict[str, set[str]] = {}
    expressions: dict[str, int] = {}

    def visit(body: list[ast.stmt], classes: tuple[str, ...]) -> None:
        rewritten = []
        for statement in body:
            rewritten.append(statement)
            first = len(declarations)
            for attribute, value in _assignments(statement):
                name = ".".join((module, *classes, attribute))
                comment = lines.comment_after(statement)
                literals = tuple(map(lines.span_of, _literals(value)))
                code = lines.code_of(value or statement).encode(errors="replace")
                expressions[name] = zlib.crc32(code, expressions.get(name, 0))
                declarations.append(
                    Declaration(name, module, classes, attribute, filename, statement.lineno, comment, literals)
                )
            if len(declarations) > first:
                rewritten.append(
                    _located(ast.Expr(_call(ASSIGNED_HOOK, key, *range(first, len(declarations)))), statement)
                )
            elif isinstance(statement, ast.ImportFrom):
                for alias in statement.names:
                    imported.setdefault(alias.name, set()).add(alias.asname or alias.name)
            elif isinstance(statement, ast.ClassDef):
                visit(statement.body, (*classes, statement.name))
            elif isinstance(statement, (ast.If, ast.Try, ast.With)):  # Not loops: what they assign is state.
                for part in (statement, *getattr(statement, "handlers", ())):
                    for block in ("body", "orelse", "finalbody"):
                        visit(getattr(part, block, []), classes)
        body[:] = rewritten

    visit(tree.body, ())
    return Instrumented(source, source_digest(source), declarations, imported, expressions), _with_global_hooks(tree)


def statements_in(tree: ast.Module) -> Iterator[ast.AST]:
    """Yield every statement of TREE. It is several times as quick as `ast.walk`, which also visits expressions."""
    pending: list[Any] = list(tree.body)
    while pending:
        node = pending.pop()
        yield node
        for block in BLOCK_FIELDS:
            pending += getattr(node, block, ())


def _with_global_hooks(tree: ast.Module) -> ast.Module:
    # A class body looks a name up in its own namespace first, and a metaclass's `__prepare__` may answer for any name.
    for node in statements_in(tree):
        if isinstance(node, ast.ClassDef):
            position = 0 if ast.get_docstring(node, clean=False) is None else 1
            node.body.insert(position, _located(ast.Global([ASSIGNED_HOOK, CLASS_HOOK, DEFAULTS_HOOK]), node.body[0]))
    return tree


def written_defaults(arguments: ast.arguments) -> dict[str, ast.expr]:
    """Return the expression of each default, by the name of its argument."""
    positional = zip(reversed([*arguments.posonlyargs, *arguments.args]), reversed(arguments.defaults), strict=False)
    pairs = [*positional, *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)]
    return {argument.arg: value for argument, value in pairs if value is not None}


def plain_defaults(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[tuple[str, ast.expr]]:
    """Return the arguments whose default is just a name, as in `speed=SPEED` or `speed=settings.SPEED`."""
    pairs = written_defaults(function.args).items()
    return [(argument, value) for argument, value in pairs if isinstance(value, (ast.Name, ast.Attribute))]


def named_defaults(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[tuple[str, str]]:
    """Return the arguments of `plain_defaults`, each with the last part of its default's name."""
    return [
        (name, getattr(value, "id", None) or getattr(value, "attr", "")) for name, value in plain_defaults(function)
    ]


def _assignments(statement: ast.stmt) -> list[tuple[str, ast.expr | None]]:
    """Return each public name that STATEMENT assigns, with its expression unless it shares that with others."""
    if isinstance(statement, ast.Assign):
        value = statement.value if len(statement.targets) == 1 else None
        pairs = [pair for target in statement.targets for pair in _paired(target, value)]
    elif isinstance(statement, ast.AnnAssign) and statement.value is not None:
        pairs = _paired(statement.target, statement.value)
    else:
        return []
    return [(name, value) for name, value in pairs if not name.startswith("_")]


def _paired(target: ast.expr, value: ast.expr | None) -> list[tuple[str, ast.expr | None]]:
    if isinstance(target, ast.Name):
        return [(target.id, value)]
    if isinstance(target, ast.Starred):
        return _paired(target.value, None)
    if not isinstance(target, (ast.Tuple, ast.List)):
        return []
    values: list[ast.expr | None] = [*value.elts] if isinstance(value, (ast.Tuple, ast.List)) else []
    if len(values) != len(target.elts) or any(isinstance(part, ast.Starred) for part in (*values, *target.elts)):
        values = [None] * len(target.elts)
    return [pair for part, item in zip(target.elts, values, strict=True) for pair in _paired(part, item)]


def _literals(value: ast.expr | None) -> list[ast.expr]:
    """Return each literal in VALUE, or nothing if any part of it is computed."""
    if (
        isinstance(value, ast.Call)
        and not value.keywords
        and ast.unparse(value.func).endswith(("Color", "Vector2", "Vector3"))
    ):
        parts = value.args[0].elts if len(value.args) == 1 and isinstance(value.args[0], ast.Tuple) else value.args
    elif isinstance(value, (ast.Tuple, ast.List)):
        parts = value.elts
    else:
        parts = [] if value is None else [value]
    if not all(isinstance(part.operand if _is_signed(part) else part, ast.Constant) for part in parts):  # type: ignore[attr-defined]
        return []
    return parts


def _is_signed(node: ast.expr) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.USub, ast.UAdd))


def _call(hook: str, *constants: object) -> ast.expr:
    return ast.Call(ast.Name(hook, ast.Load()), [ast.Constant(constant) for constant in constants], [])  # type: ignore[arg-type]


def _located(node: Node, like: ast.AST) -> Node:
    return ast.fix_missing_locations(ast.copy_location(node, like))
