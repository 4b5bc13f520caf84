"""Finds the place in a game's own code from which it has called a hook."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator
from itertools import islice
from types import CodeType, FrameType

from ..ownership import is_plumbing
from ..source.loops import enclosing_loops

Site = tuple[tuple[int, int], ...]  # each frame's code and position, innermost first

COLUMNS = 100_000  # A position is its line times this, plus its column.

_codes: dict[int, CodeType] = {}  # A code object is slow to hash, so a site holds its id.
_places: dict[int, dict[int, tuple[int, int]] | None] = {}  # by code and instruction; None for our own code


def call_site() -> Site:
    """Return the game's whole stack as a site, so that a helper that is called from two places gives two sites."""
    site = []
    frame: FrameType | None = sys._getframe(2)
    while frame is not None:  # Several times in each frame of the game, so without `_game_frames`.
        code = frame.f_code
        if (key := id(code)) not in _places:
            _codes[key], _places[key] = code, None if is_plumbing(code.co_filename) else {}
        if (places := _places[key]) is not None:
            site.append(places.get(frame.f_lasti) or places.setdefault(frame.f_lasti, (key, _position(frame))))
        elif code.co_name == "_run_as_main":  # All that lies further out is ours.
            break
        frame = frame.f_back
    return tuple(site)


def code_of(code_id: int) -> CodeType:
    """Return the code object that a site names by its id."""
    return _codes[code_id]


def in_for_loop() -> bool:
    """Return whether the innermost loop round the call is a `for`, which goes over sprites and not over frames."""
    return next((min(around)[2] for frame in _game_frames() if (around := enclosing_loops(frame))), False)


def _position(frame: FrameType) -> int:
    """Return FRAME's line and column as one number.

    The instruction's offset would not do, because the compiler makes two copies of some calls, such as a `while` loop's
    test.
    """
    if sys.version_info >= (3, 11):
        column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None), (0, 0, 0, 0))[3]
    else:
        column = _offset_in_line(frame)
    return (frame.f_lineno or 0) * COLUMNS + min(column or 0, COLUMNS - 1)


def _offset_in_line(frame: FrameType) -> int:
    """Return how far FRAME is into its line's bytecode. Python 3.10 has no columns, and this stands in for one.

    It is 0 for a line that branches, which may be a `while` whose test is compiled twice at different offsets.
    """
    code = frame.f_code
    line_start = 0
    for start, end, line in code.co_lines():
        if line == frame.f_lineno:
            if any(dis.opname[opcode].startswith("POP_JUMP") for opcode in code.co_code[start:end:2]):
                return 0
        elif end <= frame.f_lasti:
            line_start = end
    return frame.f_lasti - line_start


def _game_frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if not is_plumbing(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back
