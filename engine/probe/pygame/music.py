"""`pygame.mixer.music`, on the virtual clock. The engine streams the formats that it knows; SDL decodes others."""

from __future__ import annotations

import base64
import io
import math
import os
from collections.abc import Callable
from typing import Any

import pygame
from pygame.event import Event

from ..file_hooks import redirected
from ..lockstep import Lockstep
from ..startup_log import StartupLog
from .events import Due, EventQueue
from .loading import asset_name
from .mixer import SDL_SOUND, as_sdl_volume, require_mixer
from .patching import replace
from .voices import Playing, Voices


class _Track:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.source = 0
        self.seconds = 0.0
        self.decoded: Any = None


class Music:
    def __init__(
        self, lockstep: Lockstep, queue: EventQueue, voices: Voices, startup: StartupLog, ask: Callable[..., Any]
    ) -> None:
        self._lockstep = lockstep
        self._voices = voices
        self._startup = startup
        self._ask = ask
        self._ended: list[Due] = []
        self._end_event = 0
        self._sdl_load = pygame.mixer.music.load
        self.reset()
        queue.sources.append(self._take_ended)
        replace(pygame.mixer.music, self, "load unload play rewind stop pause unpause fadeout queue get_busy")
        replace(pygame.mixer.music, self, "set_volume get_volume set_pos get_pos set_endevent get_endevent")

    def reset(self) -> None:
        self._track: _Track | None = None
        self._queued: tuple[_Track, int] | None = None
        self._playing: Playing | None = None
        self._before_seek_ms = 0.0
        self._volume = 127 / 128

    def report(self, report: dict[str, Any]) -> None:
        if self._playing is not None and (playing := self._settle()):
            gain = self._volume * playing.fade(self._lockstep.now_ms)
            self._voices.sound(playing, gain, gain, is_music=True)

    def load(self, filename: Any, namehint: str = "") -> None:
        self._track, self._playing, self._queued = self._open(filename, namehint), None, None

    def unload(self) -> None:
        require_mixer()
        self._track = self._playing = self._queued = None

    def play(self, loops: int = 0, start: float = 0.0, fade_ms: int = 0) -> None:
        require_mixer()
        self._before_seek_ms = 0
        self._begin(self._lockstep.now_ms, loops, start, fade_ms)

    def queue(self, filename: Any, namehint: str = "", loops: int = 0) -> None:
        self._settle()
        self._queued = self._open(filename, namehint), loops

    def stop(self) -> None:
        playing, self._queued = self._current(), None
        if playing is not None:
            self._voices.cut(playing, self._lockstep.now_ms, self._volume, self._volume, is_music=True)
            self._end(self._lockstep.now_ms)

    def pause(self) -> None:
        if playing := self._current():
            playing.pause(self._lockstep.now_ms)

    def unpause(self) -> None:
        if playing := self._current():
            playing.resume(self._lockstep.now_ms)

    def fadeout(self, time: int) -> None:
        if playing := self._current():
            playing.begin_fade_out(self._lockstep.now_ms, time)
        self._queued = None

    def rewind(self) -> None:
        if self._current():
            self.set_pos(0)

    def set_pos(self, pos: float) -> None:
        if (earlier := self._current()) is None:
            raise pygame.error("Music isn't playing")
        now_ms = self._lockstep.now_ms
        self._before_seek_ms += earlier.played_ms(now_ms)
        self._begin(now_ms, earlier.loops, pos, 0).paused_at_ms = None if earlier.paused_at_ms is None else now_ms

    def get_pos(self) -> int:
        now_ms, playing = self._lockstep.read_clock(), self._current()
        return -1 if playing is None else int(self._before_seek_ms + playing.played_ms(now_ms))

    def get_busy(self) -> bool:
        self._lockstep.read_clock()  # A game may spin on this.
        return (playing := self._current()) is not None and playing.paused_at_ms is None

    def set_volume(self, volume: float) -> None:
        require_mixer()
        self._volume = as_sdl_volume(volume) if volume >= 0 else self._volume

    def get_volume(self) -> float:
        require_mixer()
        return self._volume

    def set_endevent(self, event_type: int = 0) -> None:
        self._end_event = event_type

    def get_endevent(self) -> int:
        return self._end_event

    def _open(self, source: Any, namehint: str) -> _Track:
        def work() -> _Track:
            if hasattr(source, "read"):
                data = source.read()
                self._sdl_load(io.BytesIO(data), *[namehint] * bool(namehint))
                return _Track(data)
            self._sdl_load(
                redirected(source)
            )  # It raises what the game expects for a file that is missing or no music.
            with open(os.fspath(source), "rb") as file:
                return _Track(file.read())

        return self._startup.timed(f"music {asset_name(source)}", work, lambda track: f"{len(track.data) >> 10:,} KiB")

    def _prepare(self, track: _Track) -> None:
        if track.source:
            return
        encoded = base64.b64encode(track.data).decode()
        if seconds := self._ask("music_length", None, data=encoded):
            track.source, track.seconds = self._voices.add_source(track, encoded=encoded, seconds=seconds), seconds
            return
        try:
            track.decoded = SDL_SOUND(file=io.BytesIO(track.data))
            track.source, track.seconds = self._voices.source_of(track.decoded), track.decoded.get_length()
        except pygame.error:  # SDL can stream it but not decode it whole, so it is silent and never ends.
            track.source, track.seconds = -1, math.inf

    def _begin(self, at_ms: float, loops: int, start: float, fade_ms: int) -> Playing:
        if (track := self._track) is None:
            raise pygame.error("music not loaded")
        self._prepare(track)
        start = min(max(0.0, start), track.seconds)
        lasts_ms = math.inf if loops < 0 else round((track.seconds * (loops + 1) - start) * 1000, 3)
        self._playing = Playing(track.source, at_ms, lasts_ms, loops, fade_ms, start)
        return self._playing

    def _current(self) -> Playing | None:
        require_mixer()
        return self._settle()

    def _settle(self) -> Playing | None:
        while self._playing is not None and self._playing.ends_ms <= self._lockstep.now_ms:
            if self._playing.fade_out is None and self._queued is None:
                self._voices.finish(self._playing, self._volume, self._volume)
            self._end(self._playing.ends_ms)
        return self._playing

    def _end(self, at_ms: float) -> None:
        self._playing, self._before_seek_ms = None, 0
        if self._end_event and len(self._ended) < 10_000:
            self._ended.append(Due(int(at_ms), Event(self._end_event), "sound end"))
        if self._queued is not None:
            (self._track, loops), self._queued = self._queued, None
            self._begin(at_ms, loops, 0, 0)

    def _take_ended(self) -> list[Due]:
        if self._playing is not None:
            self._settle()
        ended, self._ended = self._ended, []
        return ended
