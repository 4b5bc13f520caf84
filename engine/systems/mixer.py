"""Adds the sounds that are playing into one stream of 16-bit stereo samples."""

import threading
from collections import deque
from dataclasses import dataclass

import numpy as np

from .simd import GAIN_BITS, Samples, Simd

RATE = 48_000
BLOCK = RATE * 16 // 1000  # one tic's worth
MOST_VOICES = 32
KEPT_SECONDS = 10


@dataclass(eq=False)
class Voice:
    name: str
    samples: Samples
    gain: float
    looping: bool = False
    is_music: bool = False
    position: int = 0


class Mixer:
    """The game starts and stops voices, and the tic's thread mixes them. A game can never read it back."""

    def __init__(self, simd: Simd) -> None:
        self.effects_gain = self.music_gain = 1.0
        self.voices: tuple[Voice, ...] = ()
        self._simd = simd
        self._lock = threading.Lock()
        self._silence: Samples = np.zeros((BLOCK, 2), np.int16)
        self._recent: deque[Samples] = deque(maxlen=KEPT_SECONDS * RATE // BLOCK)

    def play(self, voice: Voice) -> None:
        """Music takes the place of other music. With too many voices, the oldest effect gives way."""
        with self._lock:
            if voice.is_music and any(other.is_music and other.name == voice.name for other in self.voices):
                return
            kept = [other for other in self.voices if not (voice.is_music and other.is_music)]
            if len(kept) >= MOST_VOICES:
                kept.remove(min(kept, key=lambda other: (other.is_music, other.looping)))
            self.voices = (*kept, voice)

    def stop(self, name: str | None = None) -> None:
        with self._lock:
            self.voices = tuple(voice for voice in self.voices if name not in (None, voice.name))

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
                    samples = _advance(voice)
                    gain = voice.gain * (self.music_gain if voice.is_music else self.effects_gain)
                    self._simd.path.mix(sums[: len(samples)], samples, round(gain * (1 << GAIN_BITS)))
                self.voices = tuple(voice for voice in self.voices if voice.position < len(voice.samples))
                block = sums.clip(-32768, 32767).astype(np.int16)
            self._recent.append(block)
            return block

    def recent(self) -> Samples:
        with self._lock:
            return np.concatenate([self._silence[:0], *self._recent])


def _advance(voice: Voice) -> Samples:
    start, end = voice.position, voice.position + BLOCK
    if not voice.looping:
        voice.position = end
        return voice.samples[start:end]
    voice.position = end % len(voice.samples)
    return (
        voice.samples[start:end]
        if end <= len(voice.samples)
        else voice.samples[np.arange(start, end) % len(voice.samples)]
    )
