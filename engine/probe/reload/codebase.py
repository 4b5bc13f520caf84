"""Tracks the game's own modules and the current version of each, and runs reloads."""

from __future__ import annotations

import ast
import sys
from types import CodeType, FrameType
from typing import Any

from ..data.loaded import LoadedData
from ..numbers.numbers import Numbers
from ..questions import ReloadResult
from .aliases import note_aliases
from .bodies import Body
from .changes import Changes
from .heap import Heap
from .modules import OwnModule, ReloadError, ReloadHooks
from .namespaces import Namespace, is_module, namespace_of
from .report import ReloadReport, reporting_errors_at
from .stale_frames import note_running, note_set_up
from .swapping import CodeSwap
from .versions import Version

__all__ = ["Codebase", "OwnModule", "ReloadError"]


class Codebase:
    """Stores the game's own modules, applies edits to them, and undoes or redoes those edits on a rewind."""

    def __init__(self, hooks: ReloadHooks, numbers: Numbers) -> None:
        self.numbers = numbers
        self.data = LoadedData(numbers)
        self.modules: list[OwnModule] = []  # One file is here twice if it is both run and imported.
        self.substitutes: dict[str, bytes] = {}  # by file, what to compile in place of what is on disk
        self._reloaded: dict[str, bytes] = {}  # by file; it wins over `substitutes`. Replaced, never changed in place.
        self.hooks = hooks
        self._last: Changes | None = None
        self._outdated: dict[int, tuple[Version, Version]] = {}  # by code: its version, and the current one

    def forget(self) -> None:
        """Drop all modules and reloads, before the game is loaded again."""
        self.modules.clear()
        self.numbers.forget()
        self.data.forget()
        self._last = None
        self._outdated = {}
        self._reloaded = {}

    def add(self, name: str, file: str, namespace: dict[str, Any], source: bytes, tree: ast.Module) -> CodeType:
        """Register a module that is about to run, and return its code. TREE is SOURCE with the probe's hooks."""
        earlier = next((other.numbers for other in reversed(self.modules) if other.name == name), None)
        numbered = self.numbers.number(tree, source, name, file, earlier)
        if earlier is None:
            self.numbers.apply_starting_values(numbered.numbers)
        code = numbered.compile(tree)
        self.modules.append(OwnModule(name, file, namespace, source, code, numbered.numbers))
        return code

    def source_of(self, file: str) -> bytes | None:
        """Return the source that FILE runs, or will run once imported. None means that it comes from disk."""
        loaded = next((module.source for module in self.modules if module.file == file), None)
        loaded = self.data.source_of(file) if loaded is None else loaded
        return loaded if loaded is not None else self._reloaded.get(file, self.substitutes.get(file))

    def source_for(self, code: CodeType) -> bytes | None:
        """Return the source that CODE was compiled from, if it is the game's own."""
        versions = self._outdated.get(id(code))
        return self.source_of(code.co_filename) if versions is None else versions[0].source

    def source_to_compile(self, file: str, on_disk: bytes) -> bytes:
        """Return the source to import FILE from: a reloaded one, a substitute, or else ON_DISK."""
        return self._reloaded.get(file, self.substitutes.get(file, on_disk))

    def reload(self, sources: dict[str, bytes], stack: list[FrameType]) -> ReloadResult:
        """Apply SOURCES, by file, and return the report. On failure, change nothing and raise `ReloadError`."""
        report = ReloadReport(self.hooks, Changes(self._last))
        edited = [module for module in self.modules if sources.get(module.file, module.source) != module.source]
        earlier = self._reloaded
        self._reloaded = {**earlier, **sources}  # A module may be imported by this reload, or in a later frame.
        if not edited:
            return report.result()
        count = len(self.modules)
        with reporting_errors_at(edited[0].file, 1):
            try:
                with self.hooks.attempt():
                    self._apply(
                        {module: self._compile(module, sources[module.file]) for module in edited}, stack, report
                    )
            except BaseException:
                self._reloaded = earlier
                report.changes.undo()
                while len(self.modules) > count:
                    self._drop(self.modules.pop())
                raise
        self._last = report.changes
        self._index_outdated_code()
        return report.result()

    def current_line(self, code: CodeType, line: int) -> int:
        """Convert LINE of CODE to a line of the current source. A frame running at a reload keeps its old code."""
        versions = self._outdated.get(id(code))
        return line if versions is None else versions[1].line_from(versions[0], line)

    def is_outdated(self, code: CodeType) -> bool:
        """Return whether CODE is from before a reload, so that its lines need `current_line`."""
        return id(code) in self._outdated

    def snapshot(self) -> object:
        """Return a value from which `restore` can bring back the current code."""
        return tuple(self.modules), self._last, self._reloaded, dict(self.numbers.tuned), self.data.snapshot()

    def restore(self, snapshot: Any) -> None:
        """Undo and redo reloads and tuned numbers until the code is as it was at SNAPSHOT."""
        self.modules[:], target, self._reloaded, tuned, data = snapshot
        self.data.restore(data)
        self.numbers.restore(tuned)
        if target is self._last:
            return
        applied = _history(self._last)
        required = _history(target)
        for changes in applied:
            if changes not in required:
                changes.undo()
        for changes in reversed(required):
            if changes not in applied:
                changes.redo()
        self._last = target
        self._index_outdated_code()

    def undo_edits(self) -> None:
        """Undo every reload and tuned number, so that `restore` can redo them even after a `forget`."""
        self.restore((tuple(self.modules), None, {}, {}, self.data.snapshot()))

    def _version(self, module: OwnModule) -> Version:
        if module.version is None:
            tree = self.hooks.parse(module.source, module.file)
            numbered = self.numbers.number_again(tree, module.source, module.numbers)
            module.version = Version(module.source, tree, numbered, module.first_code, None)
        return module.version

    def _compile(self, module: OwnModule, source: bytes) -> Version:
        with reporting_errors_at(module.file, 1):
            tree = self.hooks.parse(source, module.file)
            numbered = self.numbers.number(tree, source, module.name, module.file, module.numbers)
            return Version(source, tree, numbered, numbered.compile(tree), self._version(module))

    def _apply(self, edited: dict[OwnModule, Version], stack: list[FrameType], report: ReloadReport) -> None:
        heap = Heap()
        changes = report.changes
        swaps = [
            CodeSwap(module, self._version(module), edited.get(module) or self._version(module), report, heap)
            for module in self.modules
        ]
        report.versions = [swap.after for swap in swaps]
        for swap in swaps:
            swap.swap_code()
            note_running(swap, [*stack, *heap.suspended], report)
            note_set_up(swap, heap, report)
        report.first_binding = len(changes)
        pending = {id(swap.module.namespace): swap for swap in swaps}

        def visit(module_globals: dict[str, Any]) -> None:
            """Update a module where it is first imported, as Python would, so before the modules that copy from it."""
            if (swap := pending.pop(id(module_globals), None)) is not None:
                at_line = next((frame.f_lineno for frame in stack if frame.f_code is swap.module.first_code), 0)
                namespace = Namespace(swap.module, module_globals)
                Body(namespace, swap.before.root, swap.after.root, swap, report, visit, at_line).apply()

        for swap in swaps:
            visit(swap.module.namespace)
        for module, version in edited.items():
            changes.set_attribute(module, "version", version)
            changes.set_attribute(module, "source", version.source)
            changes.set_attribute(module, "numbers", version.numbered.numbers)
        for swap in swaps:
            self.hooks.follow_module(swap.module, report.starts.get(swap.module, {}), changes)
            swap.clear_caches()
        note_aliases(self.modules, stack, heap, report)

    def _drop(self, module: OwnModule) -> None:
        """Unload a module that a failed reload imported."""
        loaded = sys.modules.get(module.name)
        if is_module(loaded) and namespace_of(loaded) is module.namespace:
            del sys.modules[module.name]
            package, _, name = module.name.rpartition(".")
            if is_module(parent := sys.modules.get(package)) and namespace_of(parent).get(name) is loaded:
                del namespace_of(parent)[name]
        self.hooks.drop_module(module)

    def _index_outdated_code(self) -> None:
        versions = [module.version for module in self.modules if module.version is not None]
        self._outdated = {
            id(code): (old, current) for current in versions for old in current.earlier for code in old.codes
        }


def _history(last: Changes | None) -> dict[Changes, None]:
    """Return LAST and the reloads before it, latest first, as an ordered set."""
    history: dict[Changes, None] = {}
    while last is not None:
        history[last] = None
        last = last.earlier
    return history
