"""Passes the sandbox on to the game's worker processes. They really run in a replay, with its overlay and replies."""

from __future__ import annotations

import os
import random
import threading
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from .files import GameFiles
from .replies import Replies

_LAUNCHER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "launch.py")


class _WorkerBootstrap:
    """An object whose unpickling calls `workers.join` in a spawned worker, before any game code runs."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings

    def __reduce__(self) -> tuple[Any, ...]:
        import runpy

        return runpy.run_path, (_LAUNCHER, {"WORKER_SETTINGS": self._settings}, "__framescope_worker__")


class Workers:
    """Hooks `fork` and `multiprocessing`'s spawning, and switches this process's sandbox if it is a worker."""

    def __init__(self, files: GameFiles, replies: Replies) -> None:
        self.entry_file: Callable[[], str] = lambda: ""
        self.new_seed: Callable[[], str | None] = lambda: None  # for a worker's `random`
        self.after_fork: Callable[[], None] = lambda: None
        self._context = files.context
        self._files = files
        self._replies = replies
        self._has_any = False

    def watch(self, patches: Patches) -> None:
        """Install the hooks."""
        patches.after_import("multiprocessing.spawn", lambda spawn: self._watch_spawning(spawn, patches))
        if hasattr(os, "fork"):
            patches.function(os, "fork", self._fork_hook(os.fork))

    def go_live(self, overlay_folder: str, replies: str) -> None:
        """Tell the replay's workers to go live, by a file that each checks for before every hooked call."""
        if self._has_any:
            with open(_signal_file(overlay_folder), "w", encoding="utf-8") as file:
                file.write(replies)

    def enter_worker(self) -> None:
        """Adapt the sandbox to run in a worker, which has no connection to the engine."""
        context = self._context
        context.is_worker = True
        context.on_notice = lambda text: None
        context.on_effect = lambda: None
        context.on_stop = lambda why: None
        context.is_game = lambda: True
        self.new_seed = lambda: None
        self._files.ledger.on_original = lambda path, state: None
        self._files.lock = threading.RLock()  # Another thread may have held it at the fork.
        self._replies.waiters.after_fork()
        context.before_each_call = None if context.is_live else self._follow_parent

    def _follow_parent(self) -> None:
        """In a worker, go live if the parent has."""
        if self._files.overlay is None:
            return
        signal = _signal_file(self._files.overlay.folder)
        if not os.path.exists(signal):
            return
        with open(signal, encoding="utf-8") as file:
            self._replies.go_live(file.read())
        self._files.overlay = None
        self._context.is_live = True
        self._context.before_each_call = None

    def _prepare_for_worker(self) -> None:
        self._has_any = True
        if (overlay := self._files.overlay) is not None:
            with self._context.unwatched():
                overlay.create_copies()

    def _fork_hook(self, real: Any) -> Any:
        def fork() -> int:
            if not self._context.is_watching:  # This fork makes a checkpoint.
                return int(real())
            self._prepare_for_worker()
            seed = self.new_seed()
            child = int(real())
            if child == 0:
                self.enter_worker()
                self.after_fork()
                if seed is not None:  # Python has just seeded it from the system.
                    random.seed(seed)
            return child

        return fork

    def _watch_spawning(self, spawn: Any, patches: Patches) -> None:
        real = spawn.get_preparation_data

        def get_preparation_data(name: str) -> dict[str, Any]:
            data: dict[str, Any] = real(name)
            if self._context.is_watching:
                self._prepare_for_worker()
                data["framescope"] = _WorkerBootstrap(self._settings())
            return data

        patches.attribute(spawn, "get_preparation_data", get_preparation_data)

    def _settings(self) -> dict[str, Any]:
        overlay = self._files.overlay
        unknown = {path: tuple(state) for path, state in overlay.unknown.items()} if overlay else {}
        return {
            "entry_file": self.entry_file(),
            "frame": self._context.frame,
            "seed": self.new_seed(),
            "scratch": self._files.ledger.scratch,
            "replies": self._replies.log.live_file,
            "reply_files": [tuple(file) for file in self._replies.log.files],
            "overlay": overlay and (overlay.folder, sorted(overlay.paths), unknown),
        }


def _signal_file(overlay_folder: str) -> str:
    folder, name = os.path.split(overlay_folder)
    return os.path.join(folder, f"live-after-{name}")
