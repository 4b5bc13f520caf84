"""Recognises and runs Pygame Zero scripts, which have no loop of their own and rely on a runner."""

from __future__ import annotations

import ast
import sys
from importlib import import_module
from types import CodeType, ModuleType

_CALLBACKS = {"draw", "update", "on_key_down", "on_key_up", "on_mouse_down", "on_mouse_up", "on_mouse_move"}
_BUILT_INS = {"screen", "Actor", "keyboard", "keys", "animate", "images", "sounds", "music", "clock", "Rect"}


def needs_runner(source: bytes) -> bool:
    """Return whether SOURCE defines callbacks that it never mentions again, which only the runner could call."""
    if not any(name.encode() in source for name in _CALLBACKS):
        return False
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    used = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    callbacks = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)} & _CALLBACKS
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    imported = _imported_packages(nodes)
    has_loop = any(isinstance(node, ast.While) for node in tree.body) or b"set_mode" in source
    uses_built_ins = bool((used - bound) & _BUILT_INS)
    # If it imports only the standard library, no other framework could be what calls the callbacks.
    looks_like_zero = "pgzero" in imported or uses_built_ins or imported <= sys.stdlib_module_names
    return bool(callbacks - used) and not has_loop and "pgzrun" not in imported and looks_like_zero


def _imported_packages(nodes: list[ast.AST]) -> set[str]:
    """Return the top-level names of what NODES import. `from . import name` gives an empty one."""
    modules: list[str] = []
    for node in nodes:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append(node.module or "")
    return {module.partition(".")[0] for module in modules}


def run(module: ModuleType, name: str, code: CodeType) -> None:
    """Run a script as `pgzrun FILE` would."""
    runner = import_module("pgzero.runner")
    module.__name__ = name
    vars(sys)["_pgzrun"] = True
    sys.modules.setdefault(name, module)
    runner.prepare_mod(module)
    exec(code, vars(module))
    runner.run_mod(module)
