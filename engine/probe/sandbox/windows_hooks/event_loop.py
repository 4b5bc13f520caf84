"""Stops a replay at a connection in asyncio's default loop, whose overlapped calls bypass `socket`'s methods."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ...patching.patches import Patches
from ..context import Context
from ..tracked_sockets import SocketTable

_OPENING_METHODS = ("connect", "accept", "sendto", "connect_pipe", "accept_pipe")
_TRANSFER_METHODS = ("send", "sendfile", "recv", "recv_into", "recvfrom", "recvfrom_into")


def watch_event_loop(windows_events: Any, table: SocketTable, context: Context, patches: Patches) -> None:
    """Hook the proactor. The loop may still use the socket pair with which it wakes itself, which is not tracked."""

    def hook(real: Callable[..., Any], is_opening: bool) -> Callable[..., Any]:
        @functools.wraps(real)
        def method(proactor: Any, connection: Any, *arguments: Any, **keywords: Any) -> Any:
            if context.is_watching and (is_opening or table.find(connection) is not None):
                context.require_live("use a connection in asyncio's ProactorEventLoop")
            return real(proactor, connection, *arguments, **keywords)

        return method

    proactor = windows_events.IocpProactor
    for name in (*_OPENING_METHODS, *_TRANSFER_METHODS):
        if hasattr(proactor, name):
            patches.attribute(proactor, name, hook(getattr(proactor, name), name in _OPENING_METHODS))
