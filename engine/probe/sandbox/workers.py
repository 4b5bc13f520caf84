"""Puts a game's worker processes in its sandbox. They really run in a replay, with its overlay and its replies."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .overlay import Overlay
from .patches import Patches

if TYPE_CHECKING:
    from .sandbox import Sandbox

_LAUNCHER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "launch.py")


class _Arrival:
    """Unpickled in a spawned worker before any of the game is, where it has the launcher call `join`."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings

    def __reduce__(self) -> tuple[Any, ...]:
        import runpy

        return runpy.run_path, (_LAUNCHER, {"WORKER_SETTINGS": self._settings}, "__framescope_worker__")


class Workers:
    def __init__(self, sandbox: Sandbox) -> None:
        self.entry_file: Callable[[], str] = lambda: ""
        self._sandbox = sandbox
        self._has_any = False

    def watch(self, patches: Patches) -> None:
        patches.after_import("multiprocessing.spawn", lambda spawn: self._watch_spawning(spawn, patches))
        if hasattr(os, "fork"):
            patches.function(os, "fork", self._forking(os.fork))

    def go_live(self, overlay_folder: str, replies: str) -> None:
        """Tell the workers that began in the replay. Each looks for this file before it touches a file."""
        if self._has_any:
            with open(_signal_file(overlay_folder), "w", encoding="utf-8") as file:
                file.write(replies)

    def become_one(self) -> None:
        sandbox, context = self._sandbox, self._sandbox.context
        context.is_worker = True
        context.on_notice = lambda text: None
        context.on_effect = lambda: None
        context.on_stop = lambda why: None
        context.is_game = lambda: True
        sandbox.files.ledger.on_original = lambda path, state: None
        sandbox.files.lock = threading.RLock()  # Another thread may have held it at the fork.
        sandbox.replies.after_fork()
        context.before_each_call = None if context.is_live else self._follow_parent

    def _follow_parent(self) -> None:
        sandbox = self._sandbox
        if sandbox.files.overlay is None or not os.path.exists(signal := _signal_file(sandbox.files.overlay.folder)):
            return
        with open(signal, encoding="utf-8") as file:
            sandbox.replies.go_live(file.read())
        sandbox.files.overlay = None
        sandbox.context.is_live = True
        sandbox.context.before_each_call = None

    def _prepare(self) -> None:
        self._has_any = True
        if (overlay := self._sandbox.files.overlay) is not None:
            with self._sandbox.context.unwatched():
                overlay.make_all()

    def _forking(self, real: Any) -> Any:
        def fork() -> int:
            if not self._sandbox.context.is_watching:  # A checkpoint.
                return int(real())
            self._prepare()
            if not (child := int(real())):
                self.become_one()
            return child

        return fork

    def _watch_spawning(self, spawn: Any, patches: Patches) -> None:
        real = spawn.get_preparation_data

        def get_preparation_data(name: str) -> dict[str, Any]:
            data: dict[str, Any] = real(name)
            if self._sandbox.context.is_watching:
                self._prepare()
                data["framescope"] = _Arrival(self._settings())
            return data

        patches.attribute(spawn, "get_preparation_data", get_preparation_data)

    def _settings(self) -> dict[str, Any]:
        sandbox, overlay = self._sandbox, self._sandbox.files.overlay
        unknown = {path: tuple(state) for path, state in overlay.unknown.items()} if overlay else {}
        return {
            "entry_file": self.entry_file(),
            "frame": sandbox.context.frame,
            "scratch": sandbox.files.ledger.scratch,
            "replies": sandbox.replies.file,
            "stretches": [tuple(each) for each in sandbox.replies.stretches],
            "overlay": overlay and (overlay.folder, sorted(overlay.paths), unknown),
        }


def join(settings: dict[str, Any]) -> None:
    """In a spawned worker, which is a fresh interpreter."""
    from ..ownership import is_games_own
    from .context import Context
    from .guard import guard
    from .ledger import Ledger
    from .sandbox import Sandbox

    context = Context(lambda file: is_games_own(file, settings["entry_file"]))
    context.frame = settings["frame"]
    sandbox = Sandbox(context, Ledger(settings["scratch"]))
    sandbox.workers.entry_file = lambda: str(settings["entry_file"])
    sandbox.replies.file = settings["replies"]
    if settings["overlay"]:
        context.is_live = False
        sandbox.files.overlay = Overlay.shared(*settings["overlay"])
        sandbox.replies.rewind(settings["stretches"], set())
        guard(sandbox.files)
    sandbox.install()
    sandbox.workers.become_one()


def _signal_file(overlay_folder: str) -> str:
    folder, name = os.path.split(overlay_folder)
    return os.path.join(folder, f"live-after-{name}")
