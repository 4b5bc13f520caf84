"""What an import statement of the game's has to do with its other modules."""

from __future__ import annotations

import ast
import importlib.util
import sys
from collections.abc import Collection, Iterator
from typing import Any

from .changes import MISSING
from .places import Place, is_module, namespace_of
from .plain import is_same
from .progress import Progress


def imported_namespaces(tree: ast.AST, importer: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            prefix = _source_name(node, importer) + "." if isinstance(node, ast.ImportFrom) else ""
            for parts in ((prefix + alias.name).split(".") for alias in node.names):
                names = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
                yield from (namespace_of(sys.modules[name]) for name in names if is_module(sys.modules.get(name)))


def follow_copies(place: Place, node: ast.ImportFrom, own_names: Collection[str], progress: Progress) -> None:
    """`from settings import X` left a copy. OWN_NAMES are those that the importer goes on to bind for itself."""
    module = sys.modules.get(_source_name(node, place.module.namespace))
    if not is_module(module):
        return
    source, alias = namespace_of(module), node.names[0]
    for (holder, name), old in list(progress.replaced.items()):
        if holder == id(source) and (_is_public(name, source) if alias.name == "*" else alias.name == name):
            copy = alias.asname or name
            # By value, as a checkpoint does not keep two numbers one object.
            if copy not in own_names and (is_same(place.get(copy), old) or place.get(copy) is MISSING):
                progress.bind(place, copy, source[name])


def _is_public(name: str, namespace: dict[str, Any]) -> bool:
    return name in namespace["__all__"] if "__all__" in namespace else not name.startswith("_")


def _source_name(node: ast.ImportFrom, importer: dict[str, Any]) -> str:
    try:
        return importlib.util.resolve_name("." * node.level + (node.module or ""), importer.get("__package__"))
    except ImportError:
        return ""
