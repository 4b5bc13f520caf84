"""Seeds pyxel's random numbers and noise, in a way that a snapshot can put back.

pyxel's generator cannot be read. Until the game seeds it, it gets a new seed in each frame, so there is nothing to
keep. After that, the calls are noted, and going back makes them again.
"""

from __future__ import annotations

import random
from array import array
from typing import Any, NamedTuple

import pyxel

from .patching import wrap

_MAX_NOTED_CALLS = 2_000_000  # Making them again takes about 0.2 s.
_WORDS_PER_CALL = 3  # whether it was `rndi`, and its two arguments


class _Saved(NamedTuple):
    noise_seed: int
    games_seed: int | None
    calls: array[float]  # Later calls are added to it, but these never change.
    length: int


class Randomness:
    """Hooks `rseed`, `nseed`, `rndi` and `rndf`."""

    def __init__(self, seed: int) -> None:
        self._run_seed = seed
        self._real_rseed, self._real_rndi, self._real_rndf = pyxel.rseed, pyxel.rndi, pyxel.rndf
        self._games_seed: int | None = None
        self._noise_seed = 0
        self._calls = array("d")  # since the game's `rseed`
        self._is_noting = False
        wrap(pyxel, "rseed", self._rseed)
        wrap(pyxel, "nseed", self._nseed)
        wrap(pyxel, "rndi", self._rndi)
        wrap(pyxel, "rndf", self._rndf)
        self.reset(0)

    def reset(self, frame: int) -> None:
        """Forget the game's seeds, because it is starting in FRAME."""
        self._games_seed = None
        self._is_noting = False
        series = random.Random(f"pyxel {self._run_seed} {frame}")
        self._real_rseed(series.getrandbits(32))
        pyxel.nseed(series.getrandbits(32))

    def frame_began(self, frame: int) -> None:
        if self._games_seed is None:
            # pyxel scrambles a seed, so neighbours give unrelated numbers. The factor keeps runs' seeds far apart.
            self._real_rseed((self._run_seed * 0x9E3779B1 + frame) & 0xFFFFFFFF)
        elif len(self._calls) > _MAX_NOTED_CALLS * _WORDS_PER_CALL:
            self._is_noting = False

    def why_no_snapshots(self) -> str:
        if self._games_seed is None or self._is_noting:
            return ""
        return f"the game has drawn over {_MAX_NOTED_CALLS:,} random numbers since it called pyxel.rseed"

    def save(self) -> _Saved:
        return _Saved(self._noise_seed, self._games_seed, self._calls, len(self._calls))

    def restore(self, saved: _Saved) -> None:
        pyxel.nseed(saved.noise_seed)
        self._games_seed = saved.games_seed
        self._is_noting = saved.games_seed is not None
        self._calls = saved.calls[: saved.length]
        if saved.games_seed is not None:
            self._real_rseed(saved.games_seed)
            words = iter(self._calls)
            for is_whole, a, b in zip(words, words, words, strict=True):
                if is_whole:
                    self._real_rndi(int(a), int(b))
                else:
                    self._real_rndf(a, b)

    def _rseed(self, real: Any, /, seed: int) -> None:
        real(seed)
        self._games_seed = int(seed)
        self._calls = array("d")
        self._is_noting = True

    def _nseed(self, real: Any, /, seed: int) -> None:
        real(seed)
        self._noise_seed = int(seed)

    def _rndi(self, real: Any, /, a: int, b: int) -> Any:
        result = real(a, b)
        if self._is_noting:
            self._calls.extend((1, a, b))
        return result

    def _rndf(self, real: Any, /, a: float, b: float) -> Any:
        result = real(a, b)
        if self._is_noting:
            self._calls.extend((0, a, b))
        return result
