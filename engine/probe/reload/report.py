"""Collects what a reload has changed and which edits need a restart."""

from __future__ import annotations

import ast
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..questions import ReloadResult
from .changes import Changes
from .modules import OwnModule, ReloadError, ReloadHooks
from .namespaces import Namespace, called_by, names_read
from .versions import Version


class ReloadReport:
    """The state of one reload in progress: its undo log, what it has replaced, and its restart notes."""

    def __init__(self, hooks: ReloadHooks, changes: Changes) -> None:
        self.hooks = hooks
        self.changes = changes
        self.functions: list[str] = []
        self.constants: list[str] = []
        self.starts: dict[OwnModule, dict[str, Any]] = {}  # the value that a fresh start would give each name
        self.replaced: dict[tuple[int, str], Any] = {}  # by holder and name, what each name held before
        self.replaced_constants: list[tuple[OwnModule, int, str, Any]] = []  # each constant's line, name and old value
        self.edited_functions: set[int] = set()  # the ids of the live functions whose code was edited
        self.versions: list[Version] = []  # the new version of every module
        self.first_binding = 0  # the index in `changes` where code swaps end and bindings begin
        self._notes: set[tuple[str, int, str]] = set()

    def bind(self, namespace: Namespace, name: str, value: Any) -> None:
        """Bind NAME to VALUE, and mark what was computed from it as outdated."""
        self.mark(namespace, name)
        self.changes.bind(namespace.holder, name, value)

    def mark(self, namespace: Namespace, name: str) -> None:
        """Mark the values that were computed from NAME as outdated."""
        self.replaced.setdefault((id(namespace.holder), name), namespace.get(name))

    def is_outdated(self, namespace: Namespace, *nodes: ast.AST) -> bool:
        """Return whether NODES read a name that this reload has replaced."""
        if not self.replaced:
            return False
        locations = (namespace.locate(name, through_instances=True) for node in nodes for name in names_read(node))
        return any((id(holder), name) in self.replaced for holder, name in filter(None, locations))

    def calls_new_code(self, namespace: Namespace, *nodes: ast.AST) -> bool:
        """Return whether NODES call a function that this reload has edited."""
        if not self.edited_functions:
            return False
        called = (namespace.resolve(callee) for node in nodes for callee in called_by(node))
        return any(id(_function_in(callee)) in self.edited_functions for callee in called)

    @contextmanager
    def bindings_undone(self) -> Iterator[None]:
        """Undo this reload's bindings for the duration of a `with` block."""
        with self.changes.undone(self.first_binding):
            yield

    def needs_restart(self, module: OwnModule, line: int, why: str) -> None:
        """Note that the edit at LINE cannot take effect until the game restarts."""
        self._notes.add((os.path.basename(module.file), line, why))

    def result(self) -> ReloadResult:
        """Return the result of the `reload` command."""
        return {
            "functions": list(dict.fromkeys(self.functions)),
            "constants": list(dict.fromkeys(self.constants)),
            "needs_restart": [f"{file}:{line}: {why}" for file, line, why in sorted(self._notes)],
        }


@contextmanager
def reporting_errors_at(file: str, line: int) -> Iterator[None]:
    """Turn any exception into a `ReloadError`, at the line of FILE that raised it or else at LINE."""
    try:
        yield
    except ReloadError:
        raise
    except SyntaxError as error:
        raise ReloadError(
            error.filename or file, error.lineno or line, f"{type(error).__name__}: {error.msg}"
        ) from None
    except BaseException as error:  # The watchdog's too, and `sys.exit`.
        lines = [number for frame, number in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
        raise ReloadError(file, next(iter(lines), 0) or line, _describe(error)) from None


def _function_in(value: Any) -> Any:
    return value.__func__ if type(value) is staticmethod or type(value) is classmethod else value


def _describe(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
