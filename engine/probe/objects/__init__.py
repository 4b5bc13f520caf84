"""Reads a game's objects without running any of its code: no property, `__repr__`, `__hash__` or `isinstance`."""
