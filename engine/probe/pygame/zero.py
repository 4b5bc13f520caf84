"""Pygame Zero scripts, which have no loop of their own and rely on a runner."""

from __future__ import annotations

import ast
import sys
from importlib import import_module
from types import CodeType, ModuleType

_CALLBACKS = {"draw", "update", "on_key_down", "on_mouse_down"}
_BUILT_INS = {"screen", "Actor", "keyboard", "keys", "animate", "images", "sounds", "music", "clock", "Rect"}


def needs_runner(source: bytes) -> bool:
    """Whether it defines callbacks that it never mentions again, and uses names that only the runner provides."""
    if not any(name.encode() in source for name in _CALLBACKS) or b"pgzrun" in source:
        return False
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    used = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    callbacks = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)} & _CALLBACKS
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    imports_zero = any((getattr(node, "module", "") or "").startswith("pgzero") for node in nodes)
    has_loop = any(isinstance(node, ast.While) for node in tree.body) or b"set_mode" in source
    return (
        bool(callbacks)
        and not callbacks <= used
        and not has_loop
        and (imports_zero or bool((used - bound) & _BUILT_INS))
    )


def run(module: ModuleType, name: str, code: CodeType) -> None:
    """As `pgzrun FILE` would."""
    runner = import_module("pgzero.runner")
    module.__name__, vars(sys)["_pgzrun"] = name, True
    sys.modules.setdefault(name, module)
    runner.prepare_mod(module)
    exec(code, vars(module))
    runner.run_mod(module)
