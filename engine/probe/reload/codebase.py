"""The game's own modules, and which version of each is in force."""

from __future__ import annotations

import sys
from types import CodeType, FrameType
from typing import Any

from .aliases import note_aliases
from .bodies import Body
from .changes import Changes
from .heap import Heap
from .modules import OwnModule, ReloadError, ReloadHooks
from .namespaces import Namespace, is_module, namespace_of
from .report import ReloadReport, blaming
from .stale_frames import note_running, note_set_up
from .swapping import Swap
from .versions import Version

__all__ = ["Codebase", "OwnModule", "ReloadError"]


class Codebase:
    def __init__(self, hooks: ReloadHooks | None = None) -> None:
        self.modules: list[OwnModule] = []  # One file is here twice if it is both run and imported.
        self.substitutes: dict[str, bytes] = {}  # by file, what to compile in place of what is on disk
        self._reloaded: dict[str, bytes] = {}  # by file; it wins over `substitutes`. Replaced, never changed in place.
        self._hooks = hooks or ReloadHooks()
        self._last: Changes | None = None
        self._outdated: dict[int, tuple[Version, Version]] = {}  # by code: its version, and the one in force

    def forget(self) -> None:
        self.modules.clear()
        self._last, self._outdated = None, {}
        self._reloaded = {}

    def source_of(self, file: str) -> bytes | None:
        """The source that is in force, or that will be when FILE is imported. None if that is up to the disk."""
        loaded = next((module.source for module in self.modules if module.file == file), None)
        return loaded if loaded is not None else self._reloaded.get(file, self.substitutes.get(file))

    def source_to_compile(self, file: str, on_disk: bytes) -> bytes:
        return self._reloaded.get(file, self.substitutes.get(file, on_disk))

    def reload(self, sources: dict[str, bytes], stack: list[FrameType]) -> dict[str, Any]:
        """Put SOURCES in force, by file: all of them, or else none and raise `ReloadError`."""
        progress = ReloadReport(self._hooks, Changes(self._last))
        edited = [module for module in self.modules if sources.get(module.file, module.source) != module.source]
        earlier = self._reloaded
        self._reloaded = {**earlier, **sources}  # A module may be imported by this reload, or in a later frame.
        if not edited:
            return progress.report()
        count = len(self.modules)
        with blaming(edited[0].file, 1):
            try:
                with self._hooks.attempt():
                    self._apply({each: self._compile(each, sources[each.file]) for each in edited}, stack, progress)
            except BaseException:
                self._reloaded = earlier
                progress.changes.undo()
                while len(self.modules) > count:
                    self._drop(self.modules.pop())
                raise
        self._last = progress.changes
        self._index()
        return progress.report()

    def line_now(self, code: CodeType, line: int) -> int:
        """A frame that was running at a reload still counts its lines as the file did before."""
        versions = self._outdated.get(id(code))
        return line if versions is None else versions[1].line_from(versions[0], line)

    def snapshot(self) -> object:
        return tuple(self.modules), self._last, self._reloaded

    def restore(self, snapshot: Any) -> None:
        self.modules[:], wanted, self._reloaded = snapshot
        if wanted is self._last:
            return
        here, there = _history(self._last), _history(wanted)
        for changes in here:
            if changes not in there:
                changes.undo()
        for changes in reversed(there):
            if changes not in here:
                changes.redo()
        self._last = wanted
        self._index()

    def _version(self, module: OwnModule) -> Version:
        if module.version is None:
            tree = self._hooks.parse(module.source, module.file)
            module.version = Version(module.source, tree, module.first_code, None)
        return module.version

    def _compile(self, module: OwnModule, source: bytes) -> Version:
        with blaming(module.file, 1):
            tree = self._hooks.parse(source, module.file)
            return Version(source, tree, compile(tree, module.file, "exec", dont_inherit=True), self._version(module))

    def _apply(self, edited: dict[OwnModule, Version], stack: list[FrameType], progress: ReloadReport) -> None:
        heap, changes = Heap(), progress.changes
        swaps = [
            Swap(module, self._version(module), edited.get(module) or self._version(module), progress, heap)
            for module in self.modules
        ]
        progress.versions = [swap.after for swap in swaps]
        for swap in swaps:
            swap.swap_code()
            note_running(swap, [*stack, *heap.suspended], progress)
            note_set_up(swap, heap, progress)
        progress.first_binding = len(changes)
        waiting = {id(swap.module.namespace): swap for swap in swaps}

        def visit(namespace: dict[str, Any]) -> None:
            """As Python does, a module is gone through where it is first imported, ahead of what copies from it."""
            if (swap := waiting.pop(id(namespace), None)) is not None:
                at_line = next((frame.f_lineno for frame in stack if frame.f_code is swap.module.first_code), 0)
                place = Namespace(swap.module, namespace)
                Body(place, swap.before.root, swap.after.root, swap, progress, visit, at_line).apply()

        for swap in swaps:
            visit(swap.module.namespace)
        for module, version in edited.items():
            changes.set_attribute(module, "version", version)
            changes.set_attribute(module, "source", version.source)
        for swap in swaps:
            self._hooks.follow_module(swap.module, progress.starts.get(swap.module, {}), changes)
            swap.clear_caches()
        note_aliases(self.modules, stack, heap, progress)

    def _drop(self, module: OwnModule) -> None:
        loaded = sys.modules.get(module.name)
        if is_module(loaded) and namespace_of(loaded) is module.namespace:
            del sys.modules[module.name]
            package, _, name = module.name.rpartition(".")
            if is_module(parent := sys.modules.get(package)) and namespace_of(parent).get(name) is loaded:
                del namespace_of(parent)[name]
        self._hooks.drop_module(module)

    def _index(self) -> None:
        versions = [module.version for module in self.modules if module.version is not None]
        self._outdated = {id(code): (old, now) for now in versions for old in now.earlier for code in old.codes}


def _history(last: Changes | None) -> dict[Changes, None]:
    """The latest first."""
    found: dict[Changes, None] = {}
    while last is not None:
        found[last], last = None, last.earlier
    return found
