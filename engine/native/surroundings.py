"""What a native game finds round it in our process while its code runs, and nobody else may."""

import random
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from ..core.cvar import declaring_into
from ..core.engine import Engine
from ..probe import hashing
from ..probe.breakpoints import Breakpoints
from ..probe.file_hooks import watch_files
from ..probe.files import GameFiles
from ..probe.seeding import entropy_series, seed_entropy, seed_generators
from ..systems.shadow_folders import ShadowFolders
from .open_files import flush_all, log_handlers, move_into_shadow, remove_log_handlers
from .output import log_stream


class Surroundings:
    def __init__(self, engine: Engine, is_own: Callable[[str], bool]) -> None:
        self._is_own = is_own
        self.breakpoints = Breakpoints()
        self.entropy = entropy_series(engine.journal.seed)
        self.files = GameFiles(self._keep_original)
        self.is_entered = self.files.is_active = False
        self._engine = engine
        self._shadows = ShadowFolders()
        self._our_handlers = log_handlers()
        self._stdout, self._stderr = log_stream(engine.log, "stdout"), log_stream(engine.log, "stderr")
        self._undo: list[Callable[[], None]] = [self._shadows.close, watch_files(self.files)]
        self._undo.append(seed_entropy(self._entropy_for_game))

    def begin_load(self) -> None:
        seed_generators(seed := self._engine.journal.seed)
        self.entropy, hashing.counter[0] = entropy_series(seed), 0
        hashing.addresses.clear()
        if self._engine.replay.mode != "live":
            self.rewind_files({}, self._our_handlers)

    def rewind_files(self, written: dict[str, str], handlers: set[tuple[Any, Any]]) -> None:
        flush_all(self.files)
        remove_log_handlers(but=handlers)
        self.files.rewind(self._shadows.fresh(), self._engine.journal.tables["files"], written)
        move_into_shadow(self.files)

    def close(self) -> None:
        flush_all(self.files)
        remove_log_handlers(but=self._our_handlers)
        while self._undo:
            self._undo.pop()()

    @contextmanager
    def entered(self) -> Iterator[None]:
        # A .pyc is dated to the second, so one of the game's could hide an edit made just before a restart.
        wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        our_hook, sys.breakpointhook = sys.breakpointhook, self.breakpoints.hook
        self.files.begin_frame(self._engine.replay.may_write)
        self.is_entered = self.files.is_active = True
        try:
            with (
                declaring_into(self._engine.cvars.declare),
                redirect_stdout(self._stdout),
                redirect_stderr(self._stderr),
            ):
                try:
                    yield
                finally:
                    self.files.end_frame()
        finally:
            self.is_entered = self.files.is_active = False
            sys.dont_write_bytecode, sys.breakpointhook = wrote_bytecode, our_hook

    def _entropy_for_game(self) -> random.Random | None:
        """A library is imported only once, however often the game is loaded, so its import must not draw on this."""
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        asker = next((file for file in files if file.startswith("<frozen importlib") or self._is_own(file)), "")
        return self.entropy if self.is_entered and not asker.startswith("<") else None

    def _keep_original(self, path: str, state: str) -> None:
        self._engine.replay.note_original(path, state)
