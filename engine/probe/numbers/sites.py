"""Finds the number literals of a module that can be changed while it runs.

A number is left out if Python's compiler acts on its value, as in `while 1`, or if changing it would break an index
that was built from it, as for a dict's key or a member of an `Enum`.
"""

from __future__ import annotations

import ast
import math
import re
import zlib
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ..source.instrument import BLOCK_FIELDS, FUNCTIONS, HOOK_PREFIX, written_defaults
from ..source.lines import SourceLines
from .catalog import Amount

_LARGEST_INTEGER = 2**63 - 1
_LONGEST_KEY = 60
_SKIPPED_FIELDS = ("annotation", "returns", "type_params", "pattern", "ctx", "op", "ops")
_DISPLAYS = (ast.List, ast.Tuple, ast.ListComp, ast.Constant, ast.JoinedStr)
_UNNAMED_CALLS = frozenset(("min", "max", "abs", "int", "float", "round"))  # They say nothing of what a number is for.
_COMPILED_ELSEWHERE = re.compile(r"jit|vectorize|kernel")  # Such a decorator may cache the machine code on disk.
_NOISE_IN_GUARD = re.compile(r"#.*|[\s()]|-?\b\d[\w.]*")


class Block(NamedTuple):
    """Where in a module a statement stands."""

    scope: tuple[str, ...]  # the names of the classes and functions around it
    function: str = ""  # the innermost function, if no class is nearer
    owner: tuple[str, ...] = ()  # the scope of the class, in a method
    instance: str = ""  # what that method calls `self`
    is_declaring: bool = True  # whether it runs once, to make the module or one of its classes
    guards: int = 0  # a hash of the conditions and loops that it is under, within its scope
    depth: int = 0  # how many conditions those are


class Holder(NamedTuple):
    """The name that a value is assigned to, and the keys that lead from that value to a number in it."""

    kind: Literal["name", "shared name", "attribute", "default"]
    name: str
    keys: tuple[str | int, ...] = ()  # An int is a position in a list, and a dict's keys are all text.


class Site(NamedTuple):
    """One number literal, with its sign."""

    node: ast.expr
    value: Amount
    parent: ast.AST
    around: Any  # the nearest call, operation or statement that says what it is for
    statement: ast.stmt
    block: Block
    holder: Holder | None
    word: str  # the name that it is nearest to


class Hole(NamedTuple):
    """A literal, or arithmetic on literals alone. Python would compile it to one constant."""

    parent: ast.AST
    field: str
    position: int | None  # in that field, if it is a list
    node: ast.expr


class Found(NamedTuple):
    sites: list[Site]
    holes: list[Hole]
    declared: list[str]  # the public names that the module and its classes assign, without the module's name


class _Step(NamedTuple):
    """An expression that has yet to be searched."""

    parent: ast.AST
    field: str
    position: int | None
    node: Any
    around: ast.AST
    holder: Holder | None
    word: str
    is_tested: bool  # whether only its truth counts


def literal_value(node: ast.AST) -> Amount | None:
    """Return the number that NODE is a literal for, or None."""
    sign = 1
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.USub, ast.UAdd)):
        sign = -1 if isinstance(node.op, ast.USub) else 1
        node = node.operand
    if not isinstance(node, ast.Constant):
        return None
    value = node.value
    is_usable = (type(value) is int and value <= _LARGEST_INTEGER) or (type(value) is float and math.isfinite(value))
    return sign * value if is_usable else None  # type: ignore[operator, return-value]


def last_name(node: ast.AST | None) -> str:
    """Return the last name in an expression such as `self.velocity[1]`, or ""."""
    while isinstance(node, (ast.Subscript, ast.Call, ast.Starred)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def find_sites(tree: ast.Module, lines: SourceLines) -> Found:
    """Return the sites of TREE. Their order is the same with and without the probe's hooks in it."""
    found = Found([], [], [])
    pending: list[tuple[Any, Block]] = [(statement, Block(())) for statement in reversed(tree.body)]
    while pending:  # No recursion, since a long chain of `elif` is a deep tree.
        statement, block = pending.pop()
        if isinstance(statement, FUNCTIONS) and any(
            _COMPILED_ELSEWHERE.search(last_name(decorator)) for decorator in statement.decorator_list
        ):
            continue
        _search_statement(statement, block, found)
        pending += reversed(list(_inner_statements(statement, block, lines)))
    return found


def _inner_statements(statement: Any, block: Block, lines: SourceLines) -> Iterator[tuple[Any, Block]]:
    if isinstance(statement, FUNCTIONS):
        inside = _function_block(statement, block)
        yield from ((child, inside) for child in statement.body)
    elif isinstance(statement, ast.ClassDef):
        inside = Block((*block.scope, statement.name), is_declaring=block.is_declaring)
        is_enum = any(last_name(base).endswith(("Enum", "Flag")) for base in statement.bases)
        yield from ((child, inside) for child in statement.body if not is_enum or isinstance(child, FUNCTIONS))
    elif hasattr(statement, "body") or isinstance(statement, ast.Match):
        is_declaring = block.is_declaring and isinstance(statement, (ast.If, ast.Try, ast.With, ast.ExceptHandler))
        heading = _NOISE_IN_GUARD.sub("", lines.line(getattr(statement, "pattern", statement).lineno))
        for field in BLOCK_FIELDS:
            children = getattr(statement, field, [])
            is_elif = field == "orelse" and len(children) == 1 and isinstance(children[0], ast.If)
            guards = block.guards if is_elif else zlib.crc32(f"{field} {heading}".encode(), block.guards)
            depth = block.depth + (isinstance(statement, ast.If) and not is_elif)
            inside = block._replace(is_declaring=is_declaring, guards=guards, depth=depth)
            yield from ((child, inside) for child in children)


def _function_block(function: ast.FunctionDef | ast.AsyncFunctionDef, outer: Block) -> Block:
    owner = outer.owner
    instance = outer.instance
    if outer.scope and not outer.function:
        arguments = [*function.args.posonlyargs, *function.args.args]
        is_static = any(last_name(decorator) == "staticmethod" for decorator in function.decorator_list)
        owner = outer.scope
        instance = arguments[0].arg if arguments and not is_static else ""
    return Block((*outer.scope, function.name), function.name, owner, instance, is_declaring=False)


def _search_statement(statement: Any, block: Block, found: Found) -> None:
    """Add the sites in the expressions of STATEMENT itself, and not those of the statements inside it."""
    holders: dict[int, Holder] = {}
    word = ""
    if isinstance(statement, ast.Expr) and isinstance(statement.value, (ast.Constant, ast.UnaryOp)):
        return
    if isinstance(statement, FUNCTIONS):
        block = _function_block(statement, block)
        holders = {id(value): Holder("default", name) for name, value in written_defaults(statement.args).items()}
    elif isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        word = last_name(targets[0])
        if statement.value is not None and not isinstance(statement, ast.AugAssign):
            for target in reversed(targets):
                _note_holders(target, statement.value, block, len(targets) > 1, holders, found.declared)
    start = _Step(statement, "", None, statement, statement, None, word, is_tested=False)
    pending = _steps_into(start, holders)[::-1]
    is_case = isinstance(statement, ast.match_case)
    located = statement.body[0] if is_case else statement
    while pending:
        step = pending.pop()
        literals = _literals_of_arithmetic(step.node, step.parent)
        if literals is None:
            pending += _steps_into(step, holders)[::-1]
        elif not step.is_tested:
            found.holes.append(Hole(step.parent, step.field, step.position, step.node))
            holder = step.holder if literals[0][0] is step.node else None
            for node, parent, value in literals:
                around = node if is_case and step.around is statement else step.around
                found.sites.append(Site(node, value, parent, around, located, block, holder, step.word))


def _note_holders(
    target: ast.expr,
    value: ast.expr | None,
    block: Block,
    is_shared: bool,
    holders: dict[int, Holder],
    declared: list[str],
) -> None:
    """Note the name that VALUE is assigned to, or each of its parts if TARGET unpacks it."""
    if isinstance(target, ast.Name):
        holders[id(value)] = Holder("shared name" if is_shared else "name", target.id)
        is_none = isinstance(value, ast.Constant) and value.value is None
        if block.is_declaring and not target.id.startswith("_") and not is_none:
            declared.append(".".join((*block.scope, target.id)))
    elif isinstance(target, ast.Attribute) and getattr(target.value, "id", None) == block.instance:
        holders[id(value)] = Holder("attribute", target.attr)
    elif isinstance(target, ast.Subscript) and isinstance(value, ast.Dict) and isinstance(target.slice, ast.Constant):
        _note_holders(target.value, value, block, is_shared, holders, [])
        if id(value) in holders and (key := str(target.slice.value)).isidentifier():
            holders[id(value)] = holders[id(value)]._replace(keys=(*holders[id(value)].keys, key))
        else:
            holders.pop(id(value), None)
    elif isinstance(target, (ast.Tuple, ast.List)):
        parts: list[ast.expr | None] = [*value.elts] if isinstance(value, (ast.Tuple, ast.List)) else []
        if len(parts) != len(target.elts) or any(isinstance(part, ast.Starred) for part in (*parts, *target.elts)):
            parts = [None] * len(target.elts)
        for inner, part in zip(target.elts, parts, strict=True):
            _note_holders(inner, part, block, is_shared, holders, declared)


def _literals_of_arithmetic(node: ast.AST, parent: ast.AST) -> list[tuple[ast.expr, ast.AST, Amount]] | None:
    """Return each literal in NODE with its parent and its value, or None if NODE has anything else in it."""
    if (value := literal_value(node)) is not None:
        return [(node, parent, value)]  # type: ignore[list-item]
    if isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not):
        return _literals_of_arithmetic(node.operand, node)
    if isinstance(node, ast.BinOp) and (right := _literals_of_arithmetic(node.right, node)) is not None:
        left = _literals_of_arithmetic(node.left, node)
        return None if left is None else left + right
    return None


def _steps_into(step: _Step, holders: dict[int, Holder]) -> list[_Step]:
    """Return a step for each child of the step's node that may have a site in it."""
    node = step.node
    fields = _searched_fields(node, step)
    if not fields:
        return []
    around = node if isinstance(node, (ast.BinOp, ast.Compare, ast.Call, ast.keyword, ast.Subscript)) else step.around
    word = _word_of(node) or step.word
    steps = []
    for field in fields:
        content = getattr(node, field, None)
        for position, child in enumerate(content) if type(content) is list else ((None, content),):
            if not isinstance(child, ast.AST) or type(child) is ast.Name:
                continue
            key = _key_of(node, field, position)
            holder = holders.get(id(child))
            if holder is None and step.holder is not None:
                if key is not None:
                    holder = step.holder._replace(keys=(*step.holder.keys, key))
                elif isinstance(node, ast.keyword):
                    holder = step.holder
            child_word = (
                key if type(key) is str and key.isidentifier() else holder.name if holder and not word else word
            )
            is_tested = _is_tested(node, field, position, step.is_tested)
            steps.append(_Step(node, field, position, child, around, holder, child_word, is_tested))
    return steps


def _searched_fields(node: Any, step: _Step) -> tuple[str, ...]:
    kind = type(node)
    if kind is ast.Call:
        name = last_name(node.func)
        if name == "Cvar" or name.startswith(HOOK_PREFIX):
            return ()
        return (
            ("func", "args", "keywords") if isinstance(node.func, (ast.Attribute, ast.Call)) else ("args", "keywords")
        )
    if kind is ast.Dict:
        return ("values",)
    if kind is ast.Attribute:
        return () if _literals_of_arithmetic(node.value, node) else ("value",)
    if kind is ast.Subscript:
        base = node.value
        while isinstance(base, ast.Subscript) and _literals_of_arithmetic(base.slice, base):
            base = base.value
        is_fixed = isinstance(base, _DISPLAYS) and _literals_of_arithmetic(node.slice, node)
        return () if is_fixed or _literals_of_arithmetic(node.value, node) else ("value", "slice")
    if kind is ast.Compare and any(isinstance(operator, (ast.Is, ast.IsNot)) for operator in node.ops):
        return ()
    if kind is ast.Set and not isinstance(step.parent, ast.Compare):  # The order of its members depends on them.
        return ()
    if kind.__name__ in ("Constant", "JoinedStr", "TemplateStr", "TypeAlias"):
        return ()
    is_block = not isinstance(node, (ast.Lambda, ast.IfExp))
    return tuple(
        field for field in node._fields if field not in _SKIPPED_FIELDS and not (is_block and field in BLOCK_FIELDS)
    )


def _word_of(node: ast.AST) -> str:
    """Return the name by which NODE says what its numbers are for, or ""."""
    if isinstance(node, ast.Call):
        name = last_name(node.func)
        return "" if name in _UNNAMED_CALLS else name
    if isinstance(node, ast.keyword):
        return node.arg or ""
    return last_name(node.left) if isinstance(node, ast.Compare) else ""


def _key_of(node: ast.AST, field: str, position: int | None) -> str | int | None:
    """Return the key or index under which the container NODE holds one of its children, if that is written there."""
    if position is None:
        return None
    if isinstance(node, (ast.List, ast.Tuple)):
        return position
    if isinstance(node, ast.Call) and field == "keywords" and last_name(node.func) == "dict":
        return node.keywords[position].arg
    if isinstance(node, ast.Dict) and (key := node.keys[position]) is not None:
        text = str(key.value) if isinstance(key, ast.Constant) else last_name(key) or str(literal_value(key) or "")
        return text if text.isprintable() and 0 < len(text) <= _LONGEST_KEY else None
    return None


def _is_tested(node: ast.AST, field: str, position: int | None, is_node_tested: bool) -> bool:
    """Return whether a child of NODE decides a branch. The compiler drops the branch that a literal rules out."""
    if field in ("test", "ifs", "guard"):
        return True
    if isinstance(node, ast.BoolOp):
        return is_node_tested or position != len(node.values) - 1
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    return is_node_tested and isinstance(node, ast.IfExp)
