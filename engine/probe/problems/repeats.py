"""Checks for a file that is loaded, or a sound that is started, in every frame. A toolkit tells them of its own."""

from __future__ import annotations

import os
from collections.abc import Hashable
from types import FrameType
from typing import Any

from .check import Check, Streaks
from .observer import Observer
from .rewrite import SourceHooks


class LoadedEveryFrame(Check):
    """Counts the frames in a row in which one line has loaded one thing."""

    kind = "loaded every frame"
    why = "Reading and decoding a file takes far longer than using it, and the result is the same each time."
    fix = "Load it once, before the loop, and keep it in a variable."

    def __init__(self, observer: Observer, hooks: SourceHooks) -> None:
        super().__init__(observer)
        self._streaks = Streaks(observer, frames=6)
        hooks.on_read = self._read

    def loaded(self, caller: FrameType, what: str, key: Hashable = None) -> None:
        """Note that CALLER has loaded WHAT, such as "the image a.png". KEY tells apart things with the same words."""
        place = self.observer.place_of(caller)
        if place is not None and (since := self._streaks.note((place, what, key))):
            self.report(place, f"This line loads {what} again in every frame.", since)

    def _read(self, caller: FrameType, file: Any) -> None:
        if type(file) is str or issubclass(type(file), os.PathLike):
            path = os.fsdecode(file)
            if os.path.splitext(path)[1] or os.path.isfile(path):  # The game may have an `open` of its own.
                self.loaded(caller, f"the file {os.path.basename(path)}", path)


class SoundEveryFrame(Check):
    """Counts the frames in a row in which one line has started one sound."""

    kind = "sound started every frame"
    why = "It starts again before it has been heard, so it buzzes or stays silent, and can take every channel."
    fix = "Play it once, when the state changes, and not for as long as the state lasts."

    def __init__(self, observer: Observer) -> None:
        super().__init__(observer)
        self._streaks = Streaks(observer, frames=8)
        self._brief_streaks = Streaks(observer, frames=120)

    def started(self, caller: FrameType, what: str, is_brief: bool = False) -> None:
        """Note that CALLER has started WHAT, such as "the music". One that IS_BRIEF may be meant to rattle a while."""
        streaks = self._brief_streaks if is_brief else self._streaks
        place = self.observer.place_of(caller)
        if place is not None and (since := streaks.note((place, what))):
            self.report(
                place, f"This line plays {what} again in every frame.{self.observer.called_from(caller)}", since
            )
