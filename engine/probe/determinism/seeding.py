"""Seeds the random generators that a game may use without seeding them itself."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable
from typing import Any

from ..ownership import called_by_game
from ..patching.imports import after_import


def seed_generators(seed: int) -> None:
    """Seed the global generators of `random` and numpy."""
    random.seed(seed)
    after_import("numpy.random", lambda module: module.seed(seed))


def entropy_series(seed: int) -> random.Random:
    """Return the generator that supplies the seeds for a run's unseeded generators."""
    return random.Random(f"entropy {seed}")


def seed_entropy(series: Callable[[], random.Random | None]) -> Callable[[], None]:
    """Seed each unseeded generator from the one that SERIES returns, if any. Return a callback that undoes this.

    `os.urandom`, `secrets` and `uuid` stay as they are, since something may rely on them to be unguessable.
    """
    real_seed = random.Random.seed
    real_global_seed = random.seed

    @functools.wraps(real_seed)
    def reseed(self: random.Random, a: Any = None, version: int = 2) -> None:
        source = series() if a is None and called_by_game(through=random.__file__) else None
        real_seed(self, source.getrandbits(128) if source else a, version)

    def random_bits(count: int) -> int:
        return (series() or random.SystemRandom()).getrandbits(count)

    def undo() -> None:
        random.Random.seed = real_seed  # type: ignore[method-assign]
        random.seed = real_global_seed

    random.Random.seed = reseed  # type: ignore[method-assign]
    random.seed = random.seed.__self__.seed  # type: ignore[attr-defined]
    after_import("numpy.random.bit_generator", lambda module: setattr(module, "randbits", random_bits))
    return undo
