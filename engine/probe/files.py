"""Lets a replay see a game's files as they were, and keeps it from writing them again.

Until the first rewind a game writes its real files, and each is noted as it was before. From then on those files, and
any that a replay writes, are in a shadow. What a live frame changes there is copied to the real file at its end.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from .shadow import ABSENT, LARGEST_KEPT, Shadow, Stamp, is_among, is_special, stamp, states

_MOST_NOTED = 4096


class GameFiles:
    def __init__(self, on_original: Callable[[str, str], None]) -> None:
        self.is_active = True  # False while the process is not running the game's code
        self.is_live = True
        self.has_database = False
        self.shadow = Shadow("", {})
        self.written: set[str] = set()  # by the frames that led up to this one
        self.opened: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()  # for writing, with their paths
        self._on_original = on_original
        self._stamps: dict[str, Stamp] = {}  # of what is in the shadow, as the live frame began
        self._changed: set[str] = set()
        self._kept: dict[str, tuple[Stamp, dict[str, str]]] = {}
        self._ours = threading.local()

    @property
    def is_watching(self) -> bool:
        return self.is_active and not vars(self._ours)

    @contextlib.contextmanager
    def unwatched(self) -> Iterator[None]:
        was_watching, self._ours.is_busy = not vars(self._ours), True
        try:
            yield
        finally:
            if was_watching:
                del self._ours.is_busy

    def for_reading(self, path: str) -> str | None:
        """Where the full PATH is to be found, if that is not at PATH."""
        return self.shadow.place(path) if path in self.shadow else None

    def for_writing(self, path: str) -> str | None:
        """Likewise, for a change that is about to be made."""
        if is_special(path):
            return None
        is_direct = self.is_live and path not in self.shadow
        if is_direct and not is_among(path, self.written) and len(self.written) < _MOST_NOTED:
            try:
                for rest, state in dict(states(path)).items():
                    self._on_original(path + rest, state)
                    self.written.add(path + rest)
            except OSError as error:
                print(f"A replay will not see a file as it was: {error}", file=sys.stderr)
        self.written.add(path)
        self._kept.pop(path, None)
        if is_direct:
            return None
        self._changed.add(path)
        return self.shadow.take_in(path)

    def snapshot(self) -> dict[str, str]:
        """What has been written so far, as it is now. Raise `OSError` if that is too much."""
        found: dict[str, str] = {}
        with self.unwatched():
            for path in self.written:
                now = stamp(place := self.shadow.where(path))
                if path not in self._kept or self._kept[path][0] != now or os.path.isdir(place):
                    self._kept[path] = now, {path + rest: state for rest, state in states(place)}
                found |= self._kept[path][1]
        if sum(map(len, found.values())) > LARGEST_KEPT * 4 // 3:
            raise OSError(f"the game has written over {LARGEST_KEPT >> 20} MiB of files")
        return found

    def rewind(self, folder: str, originals: dict[str, str], snapshot: dict[str, str]) -> None:
        """ORIGINALS has each file that any frame wrote, as it was before the first."""
        gone = {path for path, state in snapshot.items() if state == ABSENT}
        earlier = {path: state for path, state in originals.items() if not is_among(path, gone)}
        with self.unwatched():
            self.shadow = Shadow(folder, earlier | snapshot)
        self.is_live, self.written, self._kept = False, set(snapshot), {}

    def begin_frame(self, is_live: bool) -> None:
        if is_live and not self.is_live:
            with self.unwatched():
                self._stamps = {path: stamp(self.shadow.place(path)) for path in self.written}
            self._changed.clear()
        self.is_live = is_live

    def end_frame(self) -> None:
        if not (self.is_live and self.shadow.paths):
            return
        changed, self._changed = self._changed, set()
        with self.unwatched():
            for path in sorted(filter(self.shadow.__contains__, self.written), reverse=True):
                # One that is still open changes with no word to us.
                if (now := stamp(self.shadow.place(path))) != self._stamps.get(path) or path in changed:
                    self._stamps[path] = now
                    self._write_through(path)

    def _write_through(self, path: str) -> None:
        try:
            self.shadow.write_through(path)
            for name in os.listdir(self.shadow.place(path)) if os.path.isdir(self.shadow.place(path)) else ():
                if os.path.join(path, name) not in self.written:  # It came along as its folder was renamed.
                    self._write_through(os.path.join(path, name))
        except OSError as error:
            print(f"The game's change to {path} could not be made: {error}", file=sys.stderr)
