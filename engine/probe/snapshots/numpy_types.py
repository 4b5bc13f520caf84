"""The parts of numpy's arrays, scalars and random generators. numpy is never imported for a game that has not."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from .buffers import Chunks
from .cpython.memory import view
from .parts import Derived, Items, Memory, Part, Plain, Requirement

_STATELESS = ("ufunc", "_ArrayFunctionDispatcher", "SeedSequence")


def numpy_parts(base: Any) -> Sequence[Part] | None:
    """Return the parts of BASE's objects, if it is one of numpy's types."""
    numpy = sys.modules.get("numpy")
    if numpy is None or base.__module__.partition(".")[0] != "numpy":
        return None
    if base is numpy.ndarray:
        return _array_parts(numpy)
    if issubclass(base, numpy.void):  # It is a view of one record of an array.
        return [Derived(lambda record: [record.base])]
    if issubclass(base, numpy.generic):
        return [Plain("", base.__str__)]
    if issubclass(base, numpy.dtype) or base.__name__ in _STATELESS:
        return []
    return _generator_parts(base)


def _generator_parts(base: Any) -> Sequence[Part] | None:
    random = sys.modules.get("numpy.random")
    if random is None:
        return None
    if base is random.Generator:
        return [Derived(lambda generator: [generator.bit_generator])]
    if base is random.RandomState:
        return [
            Plain(
                "get_state()",
                lambda generator: _with_lists(base.get_state(generator, legacy=False)),
                base.set_state,
            )
        ]
    if issubclass(base, random.BitGenerator):
        state = base.state
        return [
            Plain(
                "state",
                lambda generator: _with_lists(state.__get__(generator)),
                state.__set__,
            )
        ]
    return None


def _with_lists(state: Any) -> Any:
    """Return a generator's STATE with lists in place of its arrays."""
    if isinstance(state, dict):
        return {name: _with_lists(value) for name, value in state.items()}
    return state.tolist() if hasattr(state, "tolist") else state


def _array_parts(numpy: Any) -> list[Part]:
    ndarray = numpy.ndarray

    def plain(array: Any) -> Any:
        return array if type(array) is ndarray else ndarray.view(array, ndarray)

    def has_own_data(array: Any) -> bool:
        """A view of another array is kept with that one."""
        return not isinstance(ndarray.base.__get__(array), ndarray) and array.size > 0

    def problem(array: Any) -> str:
        if type(ndarray.base.__get__(array)).__name__ == "mmap":
            return "is a file that is mapped into memory"
        dtype = plain(array).dtype
        return "is an array whose items cannot be copied" if dtype.hasobject and dtype.kind != "O" else ""

    def data(array: Any) -> memoryview | bytes:
        own = plain(array)
        if own.dtype.hasobject or not has_own_data(array):
            return b""
        if own.flags.c_contiguous or own.flags.f_contiguous:
            return view(own.__array_interface__["data"][0], own.nbytes)
        return bytes(own.tobytes())

    def fill(array: Any, chunks: Chunks) -> None:
        own = plain(array)
        memory = data(array)
        if isinstance(memory, memoryview):
            memory[:] = b"".join(chunks)
        else:
            own[...] = numpy.frombuffer(b"".join(chunks), own.dtype).reshape(own.shape)

    class ObjectItems:
        """Reads an array of objects as `Items` reads a list."""

        @staticmethod
        def __iter__(array: Any) -> Any:
            return iter(plain(array).flat if ObjectItems.__len__(array) else ())

        @staticmethod
        def __len__(array: Any) -> int:
            return int(array.size) if plain(array).dtype.kind == "O" else 0

    def refill(array: Any, items: Sequence[Any]) -> None:
        own = plain(array)
        for index, item in zip(numpy.ndindex(own.shape), items, strict=True):
            own[index] = item

    def form(array: Any) -> tuple[Any, ...]:
        own = plain(array)
        return own.shape, own.strides, own.dtype.str

    def parent(array: Any) -> list[Any]:
        return [] if has_own_data(array) or not array.size else [ndarray.base.__get__(array)]

    return [Requirement(problem), Plain("shape", form), Derived(parent), Memory(data, fill), Items(ObjectItems, refill)]
