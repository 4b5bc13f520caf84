"""Seeds the random generators that a game may use without asking."""

from __future__ import annotations

import functools
import random
from typing import Any

from .imports import after_import
from .ownership import called_by_game


def seed_generators(seed: int) -> None:
    random.seed(seed)
    after_import("numpy.random", lambda module: module.seed(seed))


def seed_entropy(seed: int) -> None:
    """For a process that is the game's alone: a generator that is given no seed gets the next of a fixed series.

    `os.urandom`, `secrets` and `uuid` stay as they are, since something may rely on them to be unguessable.
    """
    series, real_seed = random.Random(f"entropy {seed}"), random.Random.seed

    @functools.wraps(real_seed)
    def reseed(self: random.Random, a: Any = None, version: int = 2) -> None:
        is_games = a is None and called_by_game(through=random.__file__)
        real_seed(self, series.getrandbits(128) if is_games else a, version)

    random.Random.seed = reseed  # type: ignore[method-assign]
    random.seed = random.seed.__self__.seed  # type: ignore[attr-defined]
    after_import("numpy.random.bit_generator", lambda module: setattr(module, "randbits", series.getrandbits))
