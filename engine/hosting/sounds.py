"""Plays what a hosted game says is sounding, through the engine's mixer."""

import base64
import math
from typing import Any

import numpy as np

from ..systems.mixer import BLOCK, RATE, Voice
from ..systems.simd import Samples
from ..systems.sound import Sound
from ..systems.speakers import Stream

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


class HostedSounds:
    def __init__(self, sound: Sound) -> None:
        self._sound = sound
        self._sources: dict[int, Samples | bytes] = {}  # bytes are a file to be streamed
        self._voices: dict[int, Voice] = {}
        self._waiting: dict[str, Any] | None = None

    def frame_ended(self, report: dict[str, Any] | None, is_stepped: bool) -> None:
        """A stepped frame's time is mixed after this. That time passed before its code ran, so its report waits."""
        earlier, self._waiting = self._waiting, report if is_stepped else None
        for each in filter(None, (earlier, None if is_stepped else report)):
            self._update(each)

    def _update(self, report: dict[str, Any]) -> None:
        if self._sound.disabled.value:
            return
        for source in report["sources"]:
            data = base64.b64decode(source.get("encoded") or source["samples"])
            self._sources[source["id"]] = data if "encoded" in source else converted(data, *source["format"])
        earlier, self._voices = self._voices, {}
        for *described, left_ms in report["finished"]:
            if (voice := self._play(earlier.pop(described[0], None), *described[1:])) and left_ms is not None:
                voice.blocks_left = math.ceil(left_ms * RATE / 1000 / BLOCK)
        for described in report["voices"]:
            if voice := self._play(earlier.pop(described[0], None), *described[1:]):
                self._voices[described[0]] = voice
        self._sound.mixer.remove(earlier.values())
        self._sources = {source: self._sources[source] for source in report["alive"] if source in self._sources}

    def stop(self) -> None:
        self._sound.stop()

    def _play(
        self,
        voice: Voice | None,
        source: int,
        left: float,
        right: float,
        loops: int,
        start: float,
        paused: bool,
        is_music: bool,
    ) -> Voice | None:
        if voice is not None:
            voice.pan, voice.is_paused = (left, right), paused
        elif len(found := self._sources.get(source, b"")):
            samples = Stream(found, start) if isinstance(found, bytes) else found
            position = 0 if isinstance(found, bytes) else min(round(start * RATE), len(found))
            voice = Voice(
                f"{'music' if is_music else 'sound'} {source}",
                samples,
                1.0,
                loops,
                is_music,
                position,
                (left, right),
                paused,
            )
            self._sound.mixer.play(voice, is_new=True)
        return voice
