"""What an import statement of the game's has to do with its other modules."""

from __future__ import annotations

import ast
import importlib.util
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .changes import MISSING
from .namespaces import Namespace, is_module, namespace_of
from .purity import is_same
from .report import ReloadReport


def imported_namespaces(node: ast.Import | ast.ImportFrom, importer: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A package comes before its modules."""
    prefix = _source_name(node, importer) + "." if isinstance(node, ast.ImportFrom) else ""
    parts = (prefix + node.names[0].name).split(".")
    names = (".".join(parts[: length + 1]) for length in range(len(parts)))
    return (namespace_of(sys.modules[name]) for name in names if is_module(sys.modules.get(name)))


def imports_name(node: ast.Import | ast.ImportFrom, name: str, importer: dict[str, Any]) -> bool:
    alias = node.names[0]
    if isinstance(node, ast.ImportFrom) and alias.name == "*":
        module = sys.modules.get(_source_name(node, importer))
        return is_module(module) and name in namespace_of(module) and _is_public(name, namespace_of(module))
    return name == (alias.asname or alias.name.partition(".")[0])


def follow_copies(
    place: Namespace, node: ast.ImportFrom, is_own: Callable[[str], bool], progress: ReloadReport
) -> None:
    """`from settings import X` left a copy. A name IS_OWN if the importer goes on to bind it again."""
    module = sys.modules.get(_source_name(node, place.module.namespace))
    if not is_module(module):
        return
    source, alias = namespace_of(module), node.names[0]
    for (holder, name), old in list(progress.replaced.items()):
        if holder == id(source) and (_is_public(name, source) if alias.name == "*" else alias.name == name):
            copy = alias.asname or name
            # By value, as a checkpoint does not keep two numbers one object.
            if (is_same(place.get(copy), old) or place.get(copy) is MISSING) and not is_own(copy):
                progress.bind(place, copy, source[name])


def _is_public(name: str, namespace: dict[str, Any]) -> bool:
    return name in namespace["__all__"] if "__all__" in namespace else not name.startswith("_")


def _source_name(node: ast.ImportFrom, importer: dict[str, Any]) -> str:
    try:
        return importlib.util.resolve_name("." * node.level + (node.module or ""), importer.get("__package__"))
    except ImportError:
        return ""
