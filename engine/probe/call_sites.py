"""Where in its own code a game has called a hook from."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FrameType

from .ownership import is_plumbing

Site = tuple[object, ...]


def call_site(hook: str) -> Site:
    """The whole stack, so that a helper called from two places gives two sites."""
    return hook, *((id(frame.f_code), frame.f_lineno) for frame in _game_frames())


def in_for_loop() -> bool:
    """Whether the innermost loop round the call is a `for`, which goes over sprites or cells, not over frames."""
    for frame in _game_frames():
        around = [loop for loop in _loops(frame.f_code) if loop[1] <= frame.f_lasti <= loop[1] + loop[0]]
        if around:
            return min(around)[2]
    return False


def _game_frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if not is_plumbing(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


@lru_cache(maxsize=256)
def _loops(code: CodeType) -> list[tuple[int, int, bool]]:
    """Each backward jump: its length, its target, and whether that begins a `for`."""
    instructions = list(dis.get_instructions(code))
    for_starts, start = set(), 0
    for previous, instruction in pairwise(instructions):
        start = start if previous.opname == "EXTENDED_ARG" else instruction.offset
        if instruction.opname == "FOR_ITER":
            for_starts.add(start)
    return [
        (jump.offset - jump.argval, jump.argval, jump.argval in for_starts)
        for jump in instructions
        if "JUMP" in jump.opname and jump.argval <= jump.offset
    ]
