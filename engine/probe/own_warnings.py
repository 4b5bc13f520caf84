"""Hides the warnings that the probe's own work would cause."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning, message: str = "") -> Iterator[None]:
    """Ignore the warnings of CATEGORY that begin with MESSAGE, for a while.

    `warnings.catch_warnings` would make Python forget what it has shown, so the game's warnings would all come again.
    """
    filters: Any = warnings.filters
    entry = "ignore", re.compile(re.escape(message)), category, None, 0
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):  # One of the game's threads may have reset the filters.
            filters.remove(entry)
