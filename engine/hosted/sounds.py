"""Plays what a hosted game says is sounding, through the engine's mixer."""

import base64
import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..systems.machine.simd import Samples
from ..systems.sound.device import Stream
from ..systems.sound.mixer import BLOCK, RATE, Voice
from ..systems.sound.sound import Sound

# By pygame's `size`: the type of a sample, what is silence, and what is full scale.
_FORMATS = {
    8: ("u1", 128, 128), -8: ("i1", 0, 128), 16: ("<u2", 32768, 32768), -16: ("<i2", 0, 32768),
    32: ("<f4", 0, 1), -32: ("<f4", 0, 1),
}  # fmt: skip


def converted(data: bytes, frequency: int, size: int, channels: int) -> Samples:
    kind, middle, scale = _FORMATS[size]
    given = np.frombuffer(data, kind).reshape(-1, channels)
    if not len(given):
        return np.zeros((0, 2), np.int16)
    at = np.arange(max(1, round(len(given) * RATE / frequency))) * (frequency / RATE)
    sides = [np.interp(at, np.arange(len(given)), given[:, min(side, channels - 1)]) for side in (0, 1)]
    scaled = np.nan_to_num((np.stack(sides, axis=1) - middle) * (32768 / scale))
    return np.asarray(scaled.clip(-32768, 32767), np.int16)


class _Source:
    """It is decoded only once it is heard."""

    def __init__(self, described: dict[str, Any]) -> None:
        self._described = described
        self._seconds: float | None = described.get("seconds")

    @cached_property
    def data(self) -> Samples | bytes:
        """Bytes are a file to be streamed."""
        described, self._described = self._described, {}
        data = base64.b64decode(described.get("encoded") or described["samples"])
        return data if "encoded" in described else converted(data, *described["format"])

    @property
    def seconds(self) -> float:
        return self._seconds or len(self.data) / RATE


class _Sounding(NamedTuple):
    id: int
    source: int
    left: float
    right: float
    loops: int
    start_seconds: float
    began_ms: float
    paused_at_ms: float | None
    is_music: bool


class HostedSounds:
    def __init__(self, sound: Sound) -> None:
        self._sound = sound
        self._sources: dict[int, _Source] = {}
        self._sounding: list[_Sounding] = []
        self._voices: dict[int, Voice] = {}
        self._waiting: dict[str, Any] | None = None
        self._is_silenced = False

    def frame_ended(self, report: dict[str, Any] | None, is_stepped: bool) -> None:
        """A stepped frame's time is mixed after this. That time passed before its code ran, so its report waits."""
        earlier, self._waiting = self._waiting, report if is_stepped and not self._is_silenced else None
        if earlier is not None:
            self._update(earlier)
        if report is not None:
            self._sources = self._sources | {each["id"]: _Source(each) for each in report["sources"]}
            self._sounding = [_Sounding(*each) for each in report["voices"]]
            if self._waiting is None:
                self._update(report)

    def keep(self) -> object:
        return self._sources, self._sounding

    def silence(self, kept: Any = None) -> None:
        """Until `resume`. The game is being put back to where it was KEPT, or else to its start."""
        self._sound.stop()
        self._sources, self._sounding = kept or ({}, [])
        self._voices, self._waiting, self._is_silenced = {}, None, True

    def resume(self, now_ms: int) -> None:
        """Take up what is playing, as far on as it has got."""
        was_silenced, self._is_silenced = self._is_silenced, False
        for each in self._sounding if was_silenced and not self._sound.disabled.value else ():
            if each.source in self._sources and (length := self._sources[each.source].seconds):
                played_ms = (now_ms if each.paused_at_ms is None else each.paused_at_ms) - each.began_ms
                rounds, start = divmod(each.start_seconds + max(0, played_ms) / 1000, length)
                loops = each.loops if each.loops < 0 else max(0, each.loops - int(rounds))
                if voice := self._play(None, each._replace(start_seconds=start, loops=loops)):
                    self._voices[each.id] = voice

    def _update(self, report: dict[str, Any]) -> None:
        if not (self._sound.disabled.value or self._is_silenced):
            earlier, self._voices = self._voices, {}
            for *described, left_ms in report["finished"]:
                if (
                    voice := self._play(earlier.pop(described[0], None), _Sounding(*described))
                ) and left_ms is not None:
                    voice.blocks_left = math.ceil(left_ms * RATE / 1000 / BLOCK)
            for described in report["voices"]:
                if voice := self._play(earlier.pop(described[0], None), _Sounding(*described)):
                    self._voices[described[0]] = voice
            self._sound.mixer.remove(earlier.values())
        self._sources = {source: self._sources[source] for source in report["alive"] if source in self._sources}

    def _play(self, voice: Voice | None, told: _Sounding) -> Voice | None:
        pan, is_paused = (told.left, told.right), told.paused_at_ms is not None
        if voice is not None:
            voice.pan, voice.is_paused = pan, is_paused
        elif told.source in self._sources and len(found := self._sources[told.source].data):
            samples = Stream(found, told.start_seconds) if isinstance(found, bytes) else found
            position = 0 if isinstance(found, bytes) else min(round(told.start_seconds * RATE), len(found))
            name = f"{'music' if told.is_music else 'sound'} {told.source}"
            voice = Voice(name, samples, 1.0, told.loops, told.is_music, position, pan, is_paused)
            self._sound.mixer.play(voice, is_new=True)
        return voice
