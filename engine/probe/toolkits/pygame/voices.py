"""Tracks what is playing, and reports it to the engine. The game's process never plays anything itself."""

from __future__ import annotations

import base64
import itertools
import math
import weakref
import zlib
from dataclasses import dataclass, field
from typing import Any, cast

import pygame

from ...frame_report import FinishedVoice, FrameReport, SampleFormat, SoundSource, Voice
from ...host.lockstep import Lockstep

# A game may change a sound's samples through `sndarray`, so short ones are checked at each play.
_MAX_CHECKED_BYTES = 4 << 20
_ids = itertools.count(1)


@dataclass(eq=False)
class Playing:
    """One playing of a sound or of music, on the virtual clock."""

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
        if self.paused_at_ms is not None:
            return math.inf
        return self.began_ms + (min(self.lasts_ms, sum(self.fade_out)) if self.fade_out else self.lasts_ms)

    def played_ms(self, now_ms: float) -> float:
        return max(0, (now_ms if self.paused_at_ms is None else self.paused_at_ms) - self.began_ms)

    def fade(self, now_ms: float) -> float:
        if not (self.fade_in_ms or self.fade_out):
            return 1
        played_ms = self.played_ms(now_ms)
        rising = played_ms / self.fade_in_ms if self.fade_in_ms > 0 else 1
        falling = 1 - (played_ms - self.fade_out[0]) / self.fade_out[1] if self.fade_out else 1
        return max(0, min(1, rising) * min(1, falling))

    def pause(self, now_ms: float) -> None:
        self.paused_at_ms = now_ms if self.paused_at_ms is None else self.paused_at_ms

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
        """Whether its samples run out while it is still fading in or out."""
        return self.lasts_ms < (sum(self.fade_out) if self.fade_out else self.fade_in_ms)

    def begin_fade_out(self, now_ms: float, milliseconds: int) -> None:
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
        self._sent: dict[int, tuple[int, int]] = {}  # checksum and source, by address: a subclass may have no hash
        self._at_engine: dict[int, weakref.ref[Any]] = {}
        self._sources: list[SoundSource] = []
        self._sounding: list[Voice] = []
        self._reported: list[Voice] = []
        self._finished: list[FinishedVoice] = []

    def source_of(self, sound: Any) -> int:
        """Send SOUND's samples to the engine, unless it has them as they are now."""
        checksum, source = self._sent.get(id(sound), (None, 0))
        if source not in self._at_engine or self._at_engine[source]() is not sound:
            checksum, source = None, 0
        with memoryview(sound) as view:
            if checksum is not None and (view.nbytes > _MAX_CHECKED_BYTES or zlib.crc32(view) == checksum):
                return source
            self._at_engine.pop(source, None)
            frequency, bits, channels = cast(tuple[int, int, int], pygame.mixer.get_init())
            sample_format: SampleFormat = {"frequency": frequency, "bits": bits, "channels": channels}
            source = self.add_source(sound, base64.b64encode(view).decode(), sample_format)
            self._sent[id(sound)] = zlib.crc32(view), source
        return source

    def add_source(
        self, owner: Any, data: str, sample_format: SampleFormat | None = None, seconds: float | None = None
    ) -> int:
        """Send a new source with the next report, and return its id. The engine stores it while OWNER lives."""
        source = next(_ids)
        self._sources.append({"id": source, "data": data, "format": sample_format, "seconds": seconds})
        self._at_engine[source] = weakref.ref(owner)
        return source

    def sound(self, playing: Playing, left: float, right: float, is_music: bool = False) -> None:
        """Note for this frame's report that PLAYING goes on."""
        self._sounding.append(_voice(playing, left, right, is_music))

    def finish(self, playing: Playing, left: float, right: float, is_music: bool = False) -> None:
        """Note that PLAYING has reached its end. The speakers lag a little, so the engine lets it ring out."""
        self._finished.append({"voice": _voice(playing, left, right, is_music), "remaining_ms": None})

    def cut(self, playing: Playing, at_ms: float, left: float, right: float, is_music: bool = False) -> None:
        """Note that PLAYING was stopped at AT_MS. The part of this frame before that is still to be heard."""
        left_ms = at_ms - max(playing.began_ms, self._lockstep.frame_began_ms)
        if left_ms > 0 and playing.paused_at_ms is None and playing.fade_out is None:
            self._finished.append({"voice": _voice(playing, left, right, is_music), "remaining_ms": float(left_ms)})

    def report(self, report: FrameReport) -> None:
        """Add the sound to REPORT, if anything has changed."""
        sounding, self._sounding = self._sounding, []
        if sounding != self._reported or self._sources or self._finished:
            alive = [source for source, owner in self._at_engine.items() if owner() is not None]
            self._at_engine = {source: self._at_engine[source] for source in alive}
            self._sent = {address: sent for address, sent in self._sent.items() if sent[1] in self._at_engine}
            report["sound"] = {
                "new_sources": self._sources,
                "voices": sounding,
                "finished": self._finished,
                "live_sources": alive,
            }
            self._reported = sounding
            self._sources = []
            self._finished = []


def _voice(playing: Playing, left: float, right: float, is_music: bool) -> Voice:
    """Describe PLAYING in Python's own number types, because the game may have passed numpy's."""
    return {
        "id": playing.id,
        "source": playing.source,
        "left": float(left),
        "right": float(right),
        "loops": int(playing.loops),
        "start_seconds": float(playing.start_seconds),
        "began_ms": float(playing.began_ms),
        "paused_at_ms": playing.paused_at_ms,
        "is_music": is_music,
    }
