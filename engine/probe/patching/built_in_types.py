"""Changes a type that is written in C, and so refuses `setattr`."""

from __future__ import annotations

import gc


def replace_member(kind: type, name: str, value: object) -> None:
    """Set the attribute NAME of the built-in class KIND."""
    import ctypes  # It is slow to import, and many games never get here.

    gc.get_referents(vars(kind))[0][name] = value
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
