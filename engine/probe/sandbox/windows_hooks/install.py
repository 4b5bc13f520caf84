"""Installs the hooks that only Windows needs."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi
import functools
import socket
from collections.abc import Callable
from typing import Any

from ...patching.patches import Patches
from ..callers import is_library_query, is_multiprocessing_call
from ..context import Context
from ..replies import Replies
from ..tracked_sockets import SocketTable
from .event_loop import watch_event_loop
from .files import watch_windows_files
from .registry import watch_registry


def watch_windows(replies: Replies, table: SocketTable, patches: Patches) -> None:
    """Install the hooks."""
    context = replies.context
    watch_windows_files(patches)
    patches.function(_winapi, "CreateProcess", _create_process_hook(_winapi.CreateProcess, context))
    patches.attribute(socket, "socketpair", _unwatched(socket.socketpair, context))
    patches.after_import("winreg", lambda module: watch_registry(module, replies, patches))
    patches.after_import("winsound", lambda module: _watch_sounds(module, context, patches))
    patches.after_import("asyncio.windows_events", lambda module: watch_event_loop(module, table, context, patches))


def _create_process_hook(real: Callable[..., Any], context: Context) -> Callable[..., Any]:
    """Return a hook that stops a replay at a program that is started without `subprocess`."""

    def create_process(program: str | None, command: str | None, /, *rest: Any) -> Any:
        if context.is_watching and not is_multiprocessing_call(context) and not is_library_query(context):
            context.require_live(f"run {command or program}")
        return real(program, command, *rest)

    return create_process


def _unwatched(real: Callable[..., Any], context: Context) -> Callable[..., Any]:
    """Return REAL with the hooks off. A socket pair is made by listening and connecting, but leads nowhere outside."""

    @functools.wraps(real)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with context.unwatched():
            return real(*arguments, **keywords)

    return call


def _watch_sounds(winsound: Any, context: Context, patches: Patches) -> None:
    """Keep a replay silent. `winsound` plays by itself, and `Beep` also waits until it has finished."""

    def silent_in_replay(real: Callable[..., None]) -> Callable[..., None]:
        def play(*arguments: Any, **keywords: Any) -> None:
            if context.is_live or not context.is_watching:
                real(*arguments, **keywords)

        return play

    for name in ("Beep", "MessageBeep", "PlaySound"):
        patches.function(winsound, name, silent_in_replay(getattr(winsound, name)))
