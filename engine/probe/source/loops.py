"""Finds the loops that a running function is in, from its bytecode."""

from __future__ import annotations

import dis
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType


def enclosing_loops(frame: FrameType) -> list[tuple[int, int, bool]]:
    """Return the loops that FRAME is inside, each as its length, its first offset, and whether it is a `for`."""
    return [loop for loop in _loops(frame.f_code) if loop[1] <= frame.f_lasti <= loop[1] + loop[0]]


@lru_cache(maxsize=256)
def _loops(code: CodeType) -> list[tuple[int, int, bool]]:
    """Each backward jump: its length, its target, and whether that begins a `for`."""
    instructions = list(dis.get_instructions(code))
    for_starts = set()
    start = 0
    for previous, instruction in pairwise(instructions):
        start = start if previous.opname == "EXTENDED_ARG" else instruction.offset
        if instruction.opname == "FOR_ITER":
            for_starts.add(start)
    return [
        (jump.offset - jump.argval, jump.argval, jump.argval in for_starts)
        for jump in instructions
        if "JUMP" in jump.opname and jump.argval <= jump.offset
    ]
