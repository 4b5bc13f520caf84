"""Reads and writes the C function pointers of a class, which Python code cannot see."""

from __future__ import annotations

import ctypes

_POINTER_SIZE = ctypes.sizeof(ctypes.c_void_p)
# Positions in CPython's PyTypeObject, counted in pointers from tp_name. New versions only add fields at the end.
_TP_NAME = 0
_TP_HASH = 12
_TP_FINALIZE = 46


def _slot(kind: type, position: int) -> ctypes.c_void_p:
    header_size = object.__basicsize__ + _POINTER_SIZE
    return ctypes.c_void_p.from_address(id(kind) + header_size + position * _POINTER_SIZE)


def hash_by_address(kind: type) -> None:
    """Make `hash()` of KIND's instances go straight to CPython's own address hash."""
    _slot(kind, _TP_HASH).value = _slot(object, _TP_HASH).value


def copy_c_name(kind: type, built_in: type) -> None:
    """Make CPython's error messages call KIND by the dotted name of the class BUILT_IN."""
    _slot(kind, _TP_NAME).value = _slot(built_in, _TP_NAME).value


def set_finalized_flag(instance: object) -> None:
    """Make `gc.is_finalized(INSTANCE)` true. Its class must have no `__del__`, since that would never run."""
    finalizer = _slot(type(instance), _TP_FINALIZE)
    if not finalizer.value:
        # CPython sets the flag only after it has called a finalizer. Any C function without effects will do.
        finalizer.value = ctypes.cast(ctypes.pythonapi.Py_IsInitialized, ctypes.c_void_p).value
    _call_finalizer(id(instance))


_call_finalizer = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyObject_CallFinalizer", ctypes.pythonapi))
