"""Adds the sounds that are playing into one stream of 16-bit stereo samples."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..machine.simd import GAIN_BITS, Samples, Simd, Sums

RATE = 48_000
BLOCK = RATE * 16 // 1000  # one tic's worth
MAX_VOICES = 32
KEPT_SECONDS = 10


class Source(Protocol):
    """Samples that are decoded as they are needed."""

    def read(self, count: int) -> Samples:
        """Fewer at its end, after which it begins again."""


@dataclass(eq=False)
class Voice:
    name: str
    samples: Samples | Source
    gain: float
    repeats: int = 0  # negative for ever
    is_music: bool = False
    position: int = 0
    pan: tuple[float, float] = (1.0, 1.0)
    is_paused: bool = False
    blocks_left: int = -1  # before it is cut off; negative for never
    has_ended: bool = False


class Mixer:
    """The game starts and stops voices, and the tic's thread mixes them. A game can never read it back."""

    def __init__(self, simd: Simd) -> None:
        self.effects_gain = self.music_gain = 1.0
        self.voices: tuple[Voice, ...] = ()
        self._simd = simd
        self._lock = threading.Lock()
        self._silence: Samples = np.zeros((BLOCK, 2), np.int16)
        self._recent: deque[Samples] = deque(maxlen=KEPT_SECONDS * RATE // BLOCK)

    def play(self, voice: Voice, is_new: bool = False) -> None:
        """Music replaces music, but the same goes on unless IS_NEW. With too many voices, an old effect goes."""
        with self._lock:
            if (
                voice.is_music
                and not is_new
                and any(other.is_music and other.name == voice.name for other in self.voices)
            ):
                return
            kept = [other for other in self.voices if not (voice.is_music and other.is_music)]
            if len(kept) >= MAX_VOICES:
                kept.remove(min(kept, key=lambda other: (other.is_music, other.repeats != 0)))
            self.voices = (*kept, voice)

    def stop(self, name: str | None = None) -> None:
        with self._lock:
            self.voices = tuple(voice for voice in self.voices if name not in (None, voice.name))

    def remove(self, voices: Iterable[Voice]) -> None:
        if gone := set(voices):
            with self._lock:
                self.voices = tuple(voice for voice in self.voices if voice not in gone)

    def retune(self, name: str, samples: Samples, gain_ratio: float) -> None:
        """A sound's decl has changed under the voices that play it."""
        with self._lock:
            for voice in self.voices:
                if voice.name == name:
                    voice.samples, voice.gain = samples, voice.gain * gain_ratio
                    voice.position %= len(samples)

    def reset(self) -> None:
        with self._lock:
            self.voices = ()
            self._recent.clear()

    def mix(self) -> Samples:
        """The next block."""
        with self._lock:
            block = self._silence
            if self.voices:
                sums = np.zeros((BLOCK, 2), np.int32)
                for voice in self.voices:
                    if not voice.is_paused:
                        self._add(sums, voice)
                self.voices = tuple(voice for voice in self.voices if not voice.has_ended)
                block = sums.clip(-32768, 32767).astype(np.int16)
            self._recent.append(block)
            return block

    def recent(self) -> Samples:
        with self._lock:
            return np.concatenate([self._silence[:0], *self._recent])

    def _add(self, sums: Sums, voice: Voice) -> None:
        samples = _advance(voice)
        voice.blocks_left -= 1
        voice.has_ended |= voice.blocks_left == 0
        volume = voice.gain * (self.music_gain if voice.is_music else self.effects_gain)
        left, right = (round(volume * side * (1 << GAIN_BITS)) for side in voice.pan)
        for columns, gain in ((slice(2), left),) if left == right else ((slice(0, 1), left), (slice(1, 2), right)):
            self._simd.path.mix(sums[: len(samples), columns], samples[:, columns], gain)


def _advance(voice: Voice) -> Samples:
    """A block of its samples, or fewer if it ends."""
    parts: list[Samples] = []
    wanted = BLOCK
    while wanted and not voice.has_ended:
        if isinstance(voice.samples, np.ndarray):
            parts.append(voice.samples[voice.position : voice.position + wanted])
        else:
            parts.append(voice.samples.read(wanted))
        voice.position, wanted = voice.position + len(parts[-1]), wanted - len(parts[-1])
        if wanted:
            is_empty = len(parts) > 1 and not len(parts[-1])
            voice.has_ended, voice.repeats, voice.position = is_empty or not voice.repeats, voice.repeats - 1, 0
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
