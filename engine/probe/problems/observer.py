"""What the checks share: the frame's number, places in the game's source, and ways to see the game's calls."""

from __future__ import annotations

import functools
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from ..ownership import is_installed, is_plumbing, is_standard_library
from ..patching.built_in_types import replace_member
from ..patching.hooks import install_hook
from ..reload.codebase import Codebase
from ..source.anchors import anchors_in, text_of
from .statements import Statements

_FEWEST_FRAMES = 3
_MAX_FAILURES = 5


class Place(NamedTuple):
    """A line of the game's source."""

    file: str
    line: int
    anchor: str  # its text, by which it is found again after a reload

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"


class Observer:
    """Is handed to every check."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.frame = 0  # that is running, or has just ended
        self.last_frame = 0  # of the replay
        self.has_hitches = False
        self.size = (0, 0)  # of the screen
        self.failures: dict[str, None] = {}
        self._owners: dict[str, str] = {}  # by file: "game", "library" or "ours"
        self._places: dict[tuple[int, int], tuple[CodeType, Place]] = {}
        self._statements: dict[str, Statements] = {}
        self._lines: dict[str, list[str]] = {}
        self._sources: dict[str, bytes] = {}

    def enough(self, frames: int) -> int:
        """Return FRAMES, or fewer if the history is shorter, so that what happens in all of its frames counts."""
        return min(frames, max(_FEWEST_FRAMES, self.last_frame - 2))

    # The source

    def follow_reloads(self) -> bool:
        """Return whether a module has been reloaded since the last call, and if so forget the old source."""
        before, self._sources = self._sources, {module.file: module.source for module in self.codebase.modules}
        if all(self._sources.get(file, source) == source for file, source in before.items()):
            return False
        for cache in (self._places, self._statements, self._lines):
            cache.clear()
        return True

    def lines_of(self, file: str) -> list[str]:
        """Return the anchor of each line of FILE."""
        if file not in self._lines:
            self._lines[file] = anchors_in(text_of(self._source_of(file)))
        return self._lines[file]

    def statements_of(self, file: str) -> Statements:
        if file not in self._statements:
            self._statements[file] = Statements(self._source_of(file))
        return self._statements[file]

    def all_statements(self) -> list[Statements]:
        """Return the statements of each of the game's modules."""
        return [self.statements_of(module.file) for module in self.codebase.modules]

    def _source_of(self, file: str) -> bytes:
        if (source := self.codebase.source_of(file)) is not None:
            return source
        with suppress(OSError), open(file, "rb") as opened:  # The game has compiled it by itself.
            return opened.read()
        return b""

    # Places

    def is_games(self, frame: FrameType) -> bool:
        """Return whether FRAME runs the game's own code."""
        return self._owner_of(frame) == "game"

    def games_frame(self, frame: FrameType | None, passes_hooks: bool = False) -> FrameType | None:
        """Return FRAME or its nearest caller that is the game's. Unless PASSES_HOOKS, our own calls have none."""
        while frame is not None and (owner := self._owner_of(frame)) != "game":
            if owner == "ours" and not passes_hooks:
                return None
            frame = frame.f_back
        return frame

    def place_of(self, frame: FrameType | None, passes_hooks: bool = False) -> Place | None:
        """Return the line that `games_frame` is running."""
        frame = self.games_frame(frame, passes_hooks)
        return None if frame is None else self.line_of(frame)

    def line_of(self, frame: FrameType) -> Place:
        """Return the line that FRAME, which is the game's, is running."""
        code = frame.f_code
        key = id(code), frame.f_lasti
        if (known := self._places.get(key)) is None:
            line = self.codebase.current_line(code, frame.f_lineno or code.co_firstlineno)
            known = self._places[key] = code, self.place_at(code.co_filename, line)
        return known[1]

    def place_at(self, file: str, line: int) -> Place:
        return Place(file, line, "".join(self.lines_of(file)[line - 1 : line]))

    def called_from(self, frame: FrameType | None) -> str:
        """Return words that name the caller of the game's function that led to FRAME, or "" if it has none."""
        own = self.games_frame(frame)
        caller = own and own.f_back
        return f" It was called from {self.line_of(caller)}." if caller and self.is_games(caller) else ""

    def _owner_of(self, frame: FrameType) -> str:
        file = frame.f_code.co_filename
        if (owner := self._owners.get(file)) is None:
            if any(module.file == file for module in self.codebase.modules):
                owner = "game"
            elif is_plumbing(file):
                owner = "ours"
            else:
                is_library = is_installed(file) or is_standard_library(file) or file.startswith("<")
                owner = "library" if is_library else "game"
            self._owners[file] = owner
        return owner

    # Hooks

    def failed(self) -> None:
        """Note the exception that a check has raised. It must not reach the game."""
        error = sys.exc_info()[1]
        if len(self.failures) < _MAX_FAILURES and error is not None and not isinstance(error, RecursionError):
            where = traceback.extract_tb(error.__traceback__)[-1]
            self.failures[f"{type(error).__name__} at {os.path.basename(where.filename)}:{where.lineno}"] = None

    def watch(self, owner: Any, name: str, listener: Callable[..., None]) -> None:
        """After each call of OWNER's NAME, call LISTENER with the caller's frame, the result and the arguments.

        OWNER is a module or a class. Nothing is done if it lacks NAME.
        """
        if not owner or (real := getattr(owner, name, None)) is None:
            return
        wrapper = self.wrapper(real, listener)
        if isinstance(owner, ModuleType):
            install_hook(owner, name, wrapper)
            return
        try:
            setattr(owner, name, wrapper)
        except TypeError:
            replace_member(owner, name, wrapper)

    def wrapper(self, real: Callable[..., Any], listener: Callable[..., None]) -> Callable[..., Any]:
        """Return a function that calls REAL, and then LISTENER as `watch` does."""

        def call(*arguments: Any, **named: Any) -> Any:
            result = real(*arguments, **named)
            try:
                caller = sys._getframe(1)
                while caller.f_code is call_code and caller.f_back is not None:  # Another check watches it too.
                    caller = caller.f_back
                listener(caller, result, *arguments, **named)
            except Exception:
                self.failed()
            return result

        call_code = call.__code__
        return functools.update_wrapper(call, real, updated=())
