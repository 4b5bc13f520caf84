"""Works out which modules and names an import statement refers to, and updates the copies that it made."""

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
    """Yield the namespaces of the loaded modules that NODE names, each package before its modules."""
    prefix = _source_name(node, importer) + "." if isinstance(node, ast.ImportFrom) else ""
    parts = (prefix + node.names[0].name).split(".")
    names = (".".join(parts[: length + 1]) for length in range(len(parts)))
    return (namespace_of(sys.modules[name]) for name in names if is_module(sys.modules.get(name)))


def imports_name(node: ast.Import | ast.ImportFrom, name: str, importer: dict[str, Any]) -> bool:
    """Return whether NODE binds NAME."""
    alias = node.names[0]
    if isinstance(node, ast.ImportFrom) and alias.name == "*":
        module = sys.modules.get(_source_name(node, importer))
        return is_module(module) and name in namespace_of(module) and _is_public(name, namespace_of(module))
    return name == (alias.asname or alias.name.partition(".")[0])


def update_imported_copies(
    namespace: Namespace, node: ast.ImportFrom, is_rebound: Callable[[str], bool], report: ReloadReport
) -> None:
    """Update the copies that `from settings import X` made of names that the reload has replaced.

    IS_REBOUND says whether the importer binds a name again later, in which case it is left alone.
    """
    module = sys.modules.get(_source_name(node, namespace.module.namespace))
    if not is_module(module):
        return
    source = namespace_of(module)
    alias = node.names[0]
    for (holder, name), old in list(report.replaced.items()):
        if holder == id(source) and (_is_public(name, source) if alias.name == "*" else alias.name == name):
            copy = alias.asname or name
            # Compare by value: after a checkpoint is restored, equal numbers may be separate objects.
            if (is_same(namespace.get(copy), old) or namespace.get(copy) is MISSING) and not is_rebound(copy):
                report.bind(namespace, copy, source[name])


def _is_public(name: str, namespace: dict[str, Any]) -> bool:
    return name in namespace["__all__"] if "__all__" in namespace else not name.startswith("_")


def _source_name(node: ast.ImportFrom, importer: dict[str, Any]) -> str:
    try:
        return importlib.util.resolve_name("." * node.level + (node.module or ""), importer.get("__package__"))
    except ImportError:
        return ""
