"""Finds the names that a module assigns at its top level and in its classes, by reading its source.

A call is planted after each such assignment, so that a value set at boot is in place before the next line runs.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass
from types import CodeType

HOOK_NAME = "__framescope_assigned__"


@dataclass(frozen=True)
class Declaration:
    name: str  # module.NAME or module.Class.attr
    classes: tuple[str, ...]
    attribute: str
    file: str
    line: int
    comment: str


def instrument(source: bytes, filename: str, module: str) -> tuple[CodeType, list[Declaration], set[str]]:
    """Return the code, its declarations, and the names that it takes by `from ... import`, `*` included."""
    tree = compile(source, filename, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(tree, ast.Module)
    lines = source.splitlines()
    found: dict[str, Declaration] = {}
    imported: set[str] = set()

    def visit(body: list[ast.stmt], classes: tuple[str, ...]) -> None:
        rewritten = []
        for statement in body:
            rewritten.append(statement)
            names = []
            for attribute in _assigned_names(statement):
                names.append(".".join((module, *classes, attribute)))
                comment = _comment_beside(statement, lines)
                found.setdefault(
                    names[-1], Declaration(names[-1], classes, attribute, filename, statement.lineno, comment)
                )
            if names:
                rewritten.append(_hook_call(names, statement))
            elif isinstance(statement, ast.ImportFrom):
                imported.update(alias.name for alias in statement.names)
            elif isinstance(statement, ast.ClassDef):
                visit(statement.body, (*classes, statement.name))
            elif isinstance(statement, (ast.If, ast.Try, ast.With)):  # Not loops: what they assign is state.
                for part in (statement, *getattr(statement, "handlers", ())):
                    for block in ("body", "orelse", "finalbody"):
                        visit(getattr(part, block, []), classes)
        body[:] = rewritten

    visit(tree.body, ())
    return compile(tree, filename, "exec", dont_inherit=True), list(found.values()), imported


def _assigned_names(statement: ast.stmt) -> list[str]:
    targets: list[ast.expr] = []
    if isinstance(statement, ast.Assign):
        targets = statement.targets
    elif isinstance(statement, ast.AnnAssign) and statement.value is not None:
        targets = [statement.target]
    return [
        node.id
        for target in targets
        for node in ast.walk(target)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and not node.id.startswith("_")
    ]


def _comment_beside(statement: ast.stmt, lines: list[bytes]) -> str:
    last_line = (statement.end_lineno or statement.lineno) - 1
    rest = lines[last_line][statement.end_col_offset :].decode(errors="replace")
    before, _, comment = rest.partition("#")
    return "" if ";" in before else comment.strip()


def _hook_call(names: list[str], after: ast.stmt) -> ast.stmt:
    call = ast.Expr(ast.Call(ast.Name(HOOK_NAME, ast.Load()), [ast.Constant(name) for name in names], []))
    return ast.fix_missing_locations(ast.copy_location(call, after))
