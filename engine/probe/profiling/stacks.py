"""Turns an interrupted frame into the stack that a profile shows: the game's calls, without Framescope's."""

from __future__ import annotations

import dis
from functools import lru_cache
from types import CodeType, FrameType

from ..ownership import is_installed, is_plumbing, is_standard_library

_RESUMING = {dis.opmap.get("RESUME", dis.opmap["YIELD_VALUE"])}
_PRECALL = dis.opmap.get("PRECALL")


@lru_cache(maxsize=4096)
def origin_of(filename: str) -> str:
    """Return whose code a file holds: `ours`, a `library`'s or the `game`'s."""
    if filename.startswith("<frozen ") and not filename.startswith(("<frozen importlib", "<frozen runpy")):
        return "library"  # Such as `os.path`.
    if is_plumbing(filename):
        return "ours"
    return "library" if is_standard_library(filename) or is_installed(filename) or filename[:1] == "<" else "game"


def interrupted(frame: FrameType | None) -> FrameType | None:
    """Return the frame that a sample belongs to.

    Python runs a pending signal handler as a function starts, so the time before that was its caller's.
    """
    if frame is not None and (frame.f_lasti < 0 or frame.f_code.co_code[frame.f_lasti] in _RESUMING):
        return frame.f_back
    return frame


def shown_frames(frame: FrameType | None, root: CodeType | None = None) -> list[FrameType]:
    """Return the game's frames from FRAME out to the function ROOT, outermost first.

    Framescope's frames are left out, and so are the library functions that it calls.
    """
    frames = []
    while frame is not None and frame.f_code is not root:
        frames.append(frame)
        frame = frame.f_back
    shown: list[FrameType] = []
    is_inside_ours = False
    for each in reversed(frames):
        origin = origin_of(each.f_code.co_filename)
        if origin != "library":
            is_inside_ours = origin == "ours"
        # At the root, a library that we call may be the game's framework, or the game itself if pip installed it.
        if not is_inside_ours or (not shown and origin == "library" and is_installed(each.f_code.co_filename)):
            shown.append(each)
            is_inside_ours = False
    return shown


def call_offset(frame: FrameType) -> int:
    """Return FRAME's offset in its bytecode. Untraced, Python 3.11 makes some calls one instruction early."""
    offset = frame.f_lasti
    return offset + 4 if _PRECALL is not None and frame.f_code.co_code[offset] == _PRECALL else offset


def function_key(code: CodeType) -> tuple[str, str, int]:
    """Return a function's name, file and first line, which are the same in every replay."""
    file = "" if code.co_filename.startswith("<frozen ") else code.co_filename
    return getattr(code, "co_qualname", code.co_name), file, code.co_firstlineno
