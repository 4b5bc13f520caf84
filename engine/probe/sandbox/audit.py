"""Stops a replay at a write, a send or a program start that got past the hooks, using Python's audit events."""

from __future__ import annotations

import os
import sys
from typing import Any

from ..ownership import is_plumbing
from .callers import is_library_query, is_multiprocessing_call
from .files import GameFiles
from .system import paths

_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_WRITE_EVENTS = ("open", "os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod", "sqlite3.connect")
_VERBS = {
    **dict.fromkeys(_WRITE_EVENTS, "write"),
    **dict.fromkeys(("socket.connect", "socket.sendto", "socket.sendmsg"), "send to"),
    **dict.fromkeys(("os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile", "pty.spawn"), "run"),
}

_guarded: GameFiles | None = None
_is_installed = False


def guard(files: GameFiles | None) -> None:
    """Watch the audit events of the game that FILES belongs to. With None, watch nothing.

    An audit hook cannot be removed, and it slows `id`, so it is not installed until the first replay.
    """
    global _guarded, _is_installed
    _guarded = files
    if files is not None and not _is_installed:
        _is_installed = True
        sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _VERBS or (files := _guarded) is None:
        return
    context = files.context
    verb = _VERBS[event]
    if context.is_live or not context.is_watching:
        return
    target = arguments[1] if verb == "send to" or event == "os.spawn" else arguments[0]
    if verb == "write":
        is_reading = event == "open" and not arguments[2] & _WRITING_FLAGS
        # Our hooks have redirected their own calls, and `importlib` only writes its cache.
        if is_reading or isinstance(target, int) or is_plumbing(sys._getframe(1).f_code.co_filename):
            return
        target = os.fsdecode(target)
        if (
            target in ("", ":memory:")
            or paths.is_harmless_device(os.path.abspath(target))
            or files.is_in_overlay(target)
        ):
            return
    elif target is None or is_multiprocessing_call(context) or is_library_query(context):
        return
    context.stop(f"{verb} {target}", "a replay cannot keep that from taking effect")
