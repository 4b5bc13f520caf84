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
        """Return the next COUNT sample frames, or fewer at the end. The read after that starts again."""


@dataclass(eq=False)
class Voice:
    """One sound that is playing."""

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
    """Mixes voices into blocks of samples. The game starts and stops them, and the tic's thread mixes."""

    def __init__(self, simd: Simd) -> None:
        self.effects_gain = self.music_gain = 1.0
        self.voices: tuple[Voice, ...] = ()
        self._simd = simd
        self._lock = threading.Lock()
        self._silence: Samples = np.zeros((BLOCK, 2), np.int16)
        self._recent: deque[Samples] = deque(maxlen=KEPT_SECONDS * RATE // BLOCK)

    def play(self, voice: Voice, is_new: bool = False) -> None:
        """Start VOICE. If there are too many, an old effect is dropped.

        Music replaces other music. Music that is already playing goes on undisturbed, unless IS_NEW.
        """
        with self._lock:
            if (
                voice.is_music
                and not is_new
                and any(other.is_music and other.name == voice.name for other in self.voices)
            ):
                return
            others = [other for other in self.voices if not (voice.is_music and other.is_music)]
            if len(others) >= MAX_VOICES:
                others.remove(min(others, key=lambda other: (other.is_music, other.repeats != 0)))
            self.voices = (*others, voice)

    def stop(self, name: str | None = None) -> None:
        """Stop the voices that have NAME, or all of them."""
        with self._lock:
            self.voices = tuple(voice for voice in self.voices if name not in (None, voice.name))

    def remove(self, voices: Iterable[Voice]) -> None:
        if gone := set(voices):
            with self._lock:
                self.voices = tuple(voice for voice in self.voices if voice not in gone)

    def retune(self, name: str, samples: Samples, gain_ratio: float) -> None:
        """Give new samples and a new gain to the voices that play NAME, after its decl has changed."""
        with self._lock:
            for voice in self.voices:
                if voice.name == name:
                    voice.samples = samples
                    voice.gain = voice.gain * gain_ratio
                    voice.position %= len(samples)

    def reset(self) -> None:
        with self._lock:
            self.voices = ()
            self._recent.clear()

    def mix(self) -> Samples:
        """Mix and return the next block."""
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
        """Return the last `KEPT_SECONDS` that were mixed."""
        with self._lock:
            return np.concatenate([self._silence[:0], *self._recent])

    def _add(self, sums: Sums, voice: Voice) -> None:
        samples = _advance(voice)
        voice.blocks_left -= 1
        voice.has_ended |= voice.blocks_left == 0
        volume = voice.gain * (self.music_gain if voice.is_music else self.effects_gain)
        left, right = (round(volume * side * (1 << GAIN_BITS)) for side in voice.pan)
        count = len(samples)
        if left == right:
            self._simd.path.mix(sums[:count], samples, left)
        else:
            self._simd.path.mix(sums[:count, :1], samples[:, :1], left)
            self._simd.path.mix(sums[:count, 1:], samples[:, 1:], right)


def _advance(voice: Voice) -> Samples:
    """Return the next block of a voice's samples, or fewer if it ends."""
    parts: list[Samples] = []
    remaining = BLOCK
    while remaining and not voice.has_ended:
        if isinstance(voice.samples, np.ndarray):
            parts.append(voice.samples[voice.position : voice.position + remaining])
        else:
            parts.append(voice.samples.read(remaining))
        voice.position += len(parts[-1])
        remaining -= len(parts[-1])
        if remaining:
            is_empty = len(parts) > 1 and not len(parts[-1])
            voice.has_ended = is_empty or not voice.repeats
            voice.repeats -= 1
            voice.position = 0
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
