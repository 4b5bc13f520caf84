"""Tracks what is playing, and reports it to the engine. The game's process never plays anything itself."""

from __future__ import annotations

import itertools
import math
import weakref
from dataclasses import dataclass, field, replace
from typing import Any

from ..frame_report import FinishedVoice, FrameReport, SampleFormat, SoundSource, Voice
from .lockstep import Lockstep

_ids = itertools.count(1)


@dataclass(eq=False)
class Playback:
    """One playback of a sound or of music, on the virtual clock."""

    source: int
    began_ms: float
    lasts_ms: float  # infinite if it loops for ever
    loops: int = 0
    fade_in_ms: int = 0
    start_seconds: float = 0.0
    fade_out: tuple[float, float] | None = None  # when it began, as time played, and how long it takes
    paused_at_ms: float | None = None
    id: int = field(default_factory=lambda: next(_ids))

    @property
    def ends_ms(self) -> float:
        """The virtual time at which it ends, which is infinite while it is paused."""
        if self.paused_at_ms is not None:
            return math.inf
        if self.fade_out:
            return self.began_ms + min(self.lasts_ms, sum(self.fade_out))
        return self.began_ms + self.lasts_ms

    def with_source(self, source: int) -> Playback:
        """Return a playback in the same state that plays SOURCE. The engine takes it for a new one."""
        return replace(self, source=source, id=next(_ids))

    def played_ms(self, now_ms: float) -> float:
        """Return how long it has played, not counting pauses."""
        return max(0, (now_ms if self.paused_at_ms is None else self.paused_at_ms) - self.began_ms)

    def fade(self, now_ms: float) -> float:
        """Return the factor from 0 to 1 by which its fades scale the volume."""
        if not (self.fade_in_ms or self.fade_out):
            return 1
        played_ms = self.played_ms(now_ms)
        rising = played_ms / self.fade_in_ms if self.fade_in_ms > 0 else 1
        falling = 1 - (played_ms - self.fade_out[0]) / self.fade_out[1] if self.fade_out else 1
        return max(0, min(1, rising) * min(1, falling))

    def pause(self, now_ms: float) -> None:
        if self.paused_at_ms is None:
            self.paused_at_ms = now_ms

    def resume(self, now_ms: float, fades_while_paused: bool = False) -> None:
        if self.paused_at_ms is None:
            return
        paused_ms = now_ms - self.paused_at_ms
        if fades_while_paused and self.fade_out:  # SDL times a channel's fade by the wall clock.
            began_ms, length_ms = self.fade_out
            self.fade_out = max(began_ms - paused_ms, self.played_ms(now_ms) - length_ms), length_ms
        self.began_ms += paused_ms
        self.paused_at_ms = None

    def is_fading(self, now_ms: float) -> bool:
        return self.fade_out is not None or self.played_ms(now_ms) < self.fade_in_ms

    def ends_before_fade(self) -> bool:
        """Return whether its samples run out while it is still fading in or out."""
        return self.lasts_ms < (sum(self.fade_out) if self.fade_out else self.fade_in_ms)

    def begin_fade_out(self, now_ms: float, milliseconds: int) -> None:
        """Start a fade-out, unless one has started already."""
        self.fade_out = self.fade_out or (self.played_ms(now_ms), max(milliseconds, 1e-9))

    def restart_fade_out(self, now_ms: float, milliseconds: int) -> None:
        """Fade on from the present level, at the rate that would take MILLISECONDS from full volume."""
        already_faded = 1 - self.fade(now_ms)
        self.fade_in_ms = 0
        self.fade_out = self.played_ms(now_ms) - already_faded * milliseconds, milliseconds


class Voices:
    """Collects the sources and voices of one frame for its report."""

    def __init__(self, lockstep: Lockstep) -> None:
        self._lockstep = lockstep
        self._owners: dict[int, weakref.ref[Any]] = {}  # the owner of each source that the engine stores
        self._new_sources: list[SoundSource] = []
        self._sounding: list[Voice] = []
        self._reported: list[Voice] = []
        self._finished: list[FinishedVoice] = []

    def take_over(self, earlier: Voices) -> None:
        """Go on with the sources and voices of EARLIER, which is not to be used again."""
        vars(self).update(vars(earlier))

    def add_source(
        self, owner: Any, data: str, sample_format: SampleFormat | None = None, seconds: float | None = None
    ) -> int:
        """Send a new source with the next report, and return its id. The engine stores it while OWNER lives."""
        source = next(_ids)
        self._new_sources.append({"id": source, "data": data, "format": sample_format, "seconds": seconds})
        self._owners[source] = weakref.ref(owner)
        return source

    def add_voice(self, playback: Playback, left: float, right: float, is_music: bool = False) -> None:
        """Note for this frame's report that PLAYBACK continues, with these gains for the two speakers."""
        self._sounding.append(_voice(playback, left, right, is_music))

    def finish(self, playback: Playback, left: float, right: float, is_music: bool = False) -> None:
        """Note that PLAYBACK has reached its end. The speakers lag a little, so the engine plays it to its end."""
        self._finished.append({"voice": _voice(playback, left, right, is_music), "remaining_ms": None})

    def cut(self, playback: Playback, at_ms: float, left: float, right: float, is_music: bool = False) -> None:
        """Note that PLAYBACK was stopped at AT_MS. The part of this frame before that is still to be heard."""
        remaining_ms = at_ms - max(playback.began_ms, self._lockstep.frame_began_ms)
        if remaining_ms > 0 and playback.paused_at_ms is None and playback.fade_out is None:
            self._finished.append(
                {"voice": _voice(playback, left, right, is_music), "remaining_ms": float(remaining_ms)}
            )

    def report(self, report: FrameReport) -> None:
        """Add the sound to REPORT, if anything has changed."""
        sounding = self._sounding
        self._sounding = []
        if sounding != self._reported or self._new_sources or self._finished:
            alive = [source for source, owner in self._owners.items() if owner() is not None]
            self._owners = {source: self._owners[source] for source in alive}
            report["sound"] = {
                "new_sources": self._new_sources,
                "voices": sounding,
                "finished": self._finished,
                "live_sources": alive,
            }
            self._reported = sounding
            self._new_sources = []
            self._finished = []


def _voice(playback: Playback, left: float, right: float, is_music: bool) -> Voice:
    """Describe PLAYBACK in Python's own number types, because the game may have passed numpy's."""
    return {
        "id": playback.id,
        "source": playback.source,
        "left": float(left),
        "right": float(right),
        "loops": int(playback.loops),
        "start_seconds": float(playback.start_seconds),
        "began_ms": float(playback.began_ms),
        "paused_at_ms": playback.paused_at_ms,
        "is_music": is_music,
    }
