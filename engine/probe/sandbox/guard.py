"""The last line of defence in a replay. Python's audit events show a write or a call that has got past the hooks."""

from __future__ import annotations

import os
import sys
from typing import Any

from ..ownership import is_plumbing
from .callers import is_for_workers, is_harmless_helper
from .files import GameFiles, is_harmless_device

_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_CHANGING = ("open", "os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod", "sqlite3.connect")
_ACTIONS = {
    **dict.fromkeys(_CHANGING, "write"),
    **dict.fromkeys(("socket.connect", "socket.sendto", "socket.sendmsg"), "send to"),
    **dict.fromkeys(("os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile", "pty.spawn"), "run"),
}

_guarded: list[GameFiles] = []
_installed: list[bool] = []


def guard(files: GameFiles | None) -> None:
    """Guard FILES' game, or none. An audit hook cannot be removed and slows `id`, so it waits for the first replay."""
    _guarded[:] = [] if files is None else [files]
    if files is not None and not _installed:
        _installed.append(True)
        sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _ACTIONS or not _guarded:
        return
    context, verb = _guarded[0].context, _ACTIONS[event]
    if context.is_live or not context.is_watching:
        return
    target = arguments[1] if verb == "send to" or event == "os.spawn" else arguments[0]
    if verb == "write":
        is_reading = event == "open" and not arguments[2] & _WRITING_FLAGS
        # Our hooks have redirected their own calls, and `importlib` only writes its cache.
        if is_reading or isinstance(target, int) or is_plumbing(sys._getframe(1).f_code.co_filename):
            return
        target = os.fsdecode(target)
        if target in ("", ":memory:") or is_harmless_device(target) or _guarded[0].is_in_overlay(target):
            return
    elif target is None or is_for_workers(context) or is_harmless_helper(context):
        return
    context.stop(f"{verb} {target}", "a replay cannot keep that from taking effect")
