"""What a reload has done so far, and what it has to say."""

from __future__ import annotations

import ast
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .changes import Changes
from .modules import OwnModule, ReloadError, ReloadHooks
from .namespaces import Namespace, called_by, names_read
from .versions import Version


class ReloadReport:
    def __init__(self, hooks: ReloadHooks, changes: Changes) -> None:
        self.hooks, self.changes = hooks, changes
        self.functions: list[str] = []
        self.constants: list[str] = []
        self.starts: dict[OwnModule, dict[str, Any]] = {}
        self.replaced: dict[tuple[int, str], Any] = {}  # by holder and name, what each name held before
        self.remade: list[tuple[OwnModule, int, str, Any]] = []  # each constant's line, name and old value
        self.recoded: set[int] = set()  # the live functions that now do something else
        self.versions: list[Version] = []  # of every module, as they are to be
        self.first_binding = 0  # as an index into the changes
        self._notes: set[tuple[str, int, str]] = set()

    def bind(self, place: Namespace, name: str, value: Any) -> None:
        self.mark(place, name)
        self.changes.bind(place.holder, name, value)

    def mark(self, place: Namespace, name: str) -> None:
        """What was worked out from NAME is now out of date."""
        self.replaced.setdefault((id(place.holder), name), place.get(name))

    def is_outdated(self, place: Namespace, *nodes: ast.AST) -> bool:
        names = (name for node in nodes for name in names_read(node)) if self.replaced else ()
        found = (place.locate(name, through_instances=True) for name in names)
        return any(each is not None and (id(each[0]), each[1]) in self.replaced for each in found)

    def calls_new_code(self, place: Namespace, *nodes: ast.AST) -> bool:
        called = (place.resolve(each) for node in nodes for each in called_by(node)) if self.recoded else ()
        return any(id(_function_in(each)) in self.recoded for each in called)

    @contextmanager
    def as_before(self) -> Iterator[None]:
        with self.changes.undone(self.first_binding):
            yield

    def needs_restart(self, module: OwnModule, line: int, why: str) -> None:
        self._notes.add((os.path.basename(module.file), line, why))

    def report(self) -> dict[str, Any]:
        return {
            "functions": list(dict.fromkeys(self.functions)),
            "constants": list(dict.fromkeys(self.constants)),
            "needs_restart": [f"{file}:{line}: {why}" for file, line, why in sorted(self._notes)],
        }


@contextmanager
def blaming(file: str, line: int) -> Iterator[None]:
    try:
        yield
    except ReloadError:
        raise
    except SyntaxError as error:
        raise ReloadError(
            error.filename or file, error.lineno or line, f"{type(error).__name__}: {error.msg}"
        ) from None
    except BaseException as error:  # The watchdog's too, and `sys.exit`.
        lines = [at for frame, at in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
        raise ReloadError(file, (lines and lines[0]) or line, _describe(error)) from None


def _function_in(value: Any) -> Any:
    return value.__func__ if type(value) is staticmethod or type(value) is classmethod else value


def _describe(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
