"""Seeds the random generators that a game may use without asking."""

from __future__ import annotations

import random
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_NUMPY = "numpy.random"


def seed_generators(seed: int) -> None:
    """numpy's is seeded when it is imported, since most games never do and importing it takes time."""
    random.seed(seed)
    _SeedingFinder.seed = seed
    if _NUMPY in sys.modules:
        sys.modules[_NUMPY].seed(seed)
    elif not any(isinstance(finder, _SeedingFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _SeedingFinder())


class _SeedingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.seed(_SeedingFinder.seed)


class _SeedingFinder:
    seed = 0

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == _NUMPY else None
        if spec is not None and spec.origin:
            spec.loader = _SeedingLoader(name, spec.origin)
        return spec
