"""Plays what a hosted game says is sounding, through the engine's mixer."""

import base64
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..probe.frame_report import SoundReport, SoundSource
from ..probe.frame_report import Voice as ReportedVoice
from ..systems.machine.simd import Samples
from ..systems.sound.device import Stream
from ..systems.sound.mixer import BLOCK, RATE, Voice
from ..systems.sound.sound import Sound

# By the format's `bits`: the type of a sample, the value of silence, and full scale.
_FORMATS = {
    8: ("u1", 128, 128), -8: ("i1", 0, 128), 16: ("<u2", 32768, 32768), -16: ("<i2", 0, 32768),
    32: ("<f4", 0, 1), -32: ("<f4", 0, 1),
}  # fmt: skip


def converted(data: bytes, frequency: int, bits: int, channels: int) -> Samples:
    """Return raw samples in the mixer's format and rate."""
    kind, middle, scale = _FORMATS[bits]
    given = np.frombuffer(data, kind).reshape(-1, channels)
    if not len(given):
        return np.zeros((0, 2), np.int16)
    at = np.arange(max(1, round(len(given) * RATE / frequency))) * (frequency / RATE)
    sides = [np.interp(at, np.arange(len(given)), given[:, min(side, channels - 1)]) for side in (0, 1)]
    scaled = np.nan_to_num((np.stack(sides, axis=1) - middle) * (32768 / scale))
    return np.asarray(scaled.clip(-32768, 32767), np.int16)


class _Source:
    """A sound that the game has sent. It is decoded only once it is heard."""

    def __init__(self, source: SoundSource) -> None:
        self._encoded = source["data"]
        self._format = source["format"]
        self._seconds = source["seconds"]

    @cached_property
    def data(self) -> Samples | bytes:
        """The samples, or the bytes of a file that is to be streamed."""
        data = base64.b64decode(self._encoded)
        self._encoded = ""
        if self._format is None:
            return data
        return converted(data, self._format["frequency"], self._format["bits"], self._format["channels"])

    @property
    def seconds(self) -> float:
        return self._seconds or len(self.data) / RATE


class SoundState(NamedTuple):
    """What was playing when a checkpoint was taken."""

    sources: dict[int, _Source]
    playing: list[ReportedVoice]


class HostedSounds:
    """Keeps the mixer's voices in step with the game's sound reports."""

    def __init__(self, sound: Sound) -> None:
        self._sound = sound
        self._sources: dict[int, _Source] = {}  # It is replaced and never changed, because checkpoints share it.
        self._playing: list[ReportedVoice] = []
        self._voices: dict[int, Voice] = {}  # the mixer's, by the game's id
        self._delayed: SoundReport | None = None
        self._is_silenced = False

    def frame_ended(self, report: SoundReport | None, is_stepped: bool) -> None:
        """Apply a frame's REPORT.

        A stepped frame's time is mixed after this call. That time passed before the frame's code ran, so its report is
        delayed by one frame.
        """
        previous = self._delayed
        self._delayed = report if is_stepped and not self._is_silenced else None
        if previous is not None:
            self._update(previous)
        if report is not None:
            self._sources = self._sources | {source["id"]: _Source(source) for source in report["new_sources"]}
            self._playing = report["voices"]
            if self._delayed is None:
                self._update(report)

    def save(self) -> SoundState:
        """Return the state for a checkpoint."""
        return SoundState(self._sources, self._playing)

    def silence(self, state: SoundState | None = None) -> None:
        """Stop all sound until `resume`, because the game is going back to STATE, or else to its start."""
        self._sound.stop()
        self._sources, self._playing = state or SoundState({}, [])
        self._voices = {}
        self._delayed = None
        self._is_silenced = True

    def resume(self, now_ms: float) -> None:
        """End a silence. Each voice continues from where it would be at NOW_MS."""
        if not self._is_silenced:
            return
        self._is_silenced = False
        if self._sound.disabled.value:
            return
        for reported in self._playing:
            source = self._sources.get(reported["source"])
            if source is None or not source.seconds:
                continue
            until_ms = now_ms if reported["paused_at_ms"] is None else reported["paused_at_ms"]
            played_seconds = max(0, until_ms - reported["began_ms"]) / 1000
            rounds, start = divmod(reported["start_seconds"] + played_seconds, source.seconds)
            loops = reported["loops"] if reported["loops"] < 0 else max(0, reported["loops"] - int(rounds))
            voice = self._play(None, {**reported, "start_seconds": start, "loops": loops})
            if voice is not None:
                self._voices[reported["id"]] = voice

    def _update(self, report: SoundReport) -> None:
        if not (self._sound.disabled.value or self._is_silenced):
            previous, self._voices = self._voices, {}
            for finished in report["finished"]:
                voice = self._play(previous.pop(finished["voice"]["id"], None), finished["voice"])
                if voice is not None and finished["remaining_ms"] is not None:
                    voice.blocks_left = math.ceil(finished["remaining_ms"] * RATE / 1000 / BLOCK)
            for reported in report["voices"]:
                voice = self._play(previous.pop(reported["id"], None), reported)
                if voice is not None:
                    self._voices[reported["id"]] = voice
            self._sound.mixer.remove(previous.values())
        self._sources = {source: self._sources[source] for source in report["live_sources"] if source in self._sources}

    def _play(self, voice: Voice | None, reported: ReportedVoice) -> Voice | None:
        """Update VOICE, or start a new one if it is None. Return None if there is nothing to play."""
        pan = (reported["left"], reported["right"])
        is_paused = reported["paused_at_ms"] is not None
        if voice is not None:
            voice.pan = pan
            voice.is_paused = is_paused
            return voice
        source = self._sources.get(reported["source"])
        if source is None or not len(source.data):
            return None
        data = source.data
        start_seconds = reported["start_seconds"]
        samples = Stream(data, start_seconds) if isinstance(data, bytes) else data
        position = 0 if isinstance(data, bytes) else min(round(start_seconds * RATE), len(data))
        name = f"{'music' if reported['is_music'] else 'sound'} {reported['source']}"
        voice = Voice(name, samples, 1.0, reported["loops"], reported["is_music"], position, pan, is_paused)
        self._sound.mixer.play(voice, is_new=True)
        return voice
