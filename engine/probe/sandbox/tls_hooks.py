"""Records a TLS connection as plain text, since its encrypted bytes would mean nothing to a new handshake."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from .context import Context
from .tracked_sockets import SocketTable, TrackedSocket

_QUERIES = ("getpeercert", "cipher", "version", "selected_alpn_protocol", "compression", "get_channel_binding")


def watch_tls(ssl: Any, table: SocketTable, context: Context, patches: Patches) -> None:
    """Hook the SSL module's contexts, so that the game's TLS sockets get a recording session."""
    real_wrap_socket = ssl.SSLContext._wrap_socket
    real_wrap_bio = ssl.SSLContext._wrap_bio

    def _wrap_socket(self: Any, sock: Any, *arguments: Any, **keywords: Any) -> Any:
        session = real_wrap_socket(self, sock, *arguments, **keywords)
        return _Session(session, weakref.ref(sock), table) if context.is_watching else session

    def _wrap_bio(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if context.is_watching:
            context.require_live("begin a TLS handshake inside an event loop")
        return real_wrap_bio(self, *arguments, **keywords)

    patches.attribute(ssl.SSLContext, "_wrap_socket", _wrap_socket)
    patches.attribute(ssl.SSLContext, "_wrap_bio", _wrap_bio)


class _Session:
    """Wraps the C object through which an `SSLSocket` does everything, to record or replay its calls."""

    def __init__(self, real: Any, owner: Callable[[], Any], table: SocketTable) -> None:
        vars(self).update(_real=real, _owner=owner, _table=table)

    def _tracked(self) -> TrackedSocket | None:
        tracked: TrackedSocket | None = None if (sock := self._owner()) is None else self._table.find(sock)
        return tracked

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._real, name, value)

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._real, name)
        tracked = self._tracked()
        if name not in _QUERIES or tracked is None:
            return attribute

        def query(*arguments: Any) -> Any:
            if tracked.is_replayed:
                return tracked.channel.take_or_last(f"{name}{arguments}").result()
            return tracked.channel.record(f"{name}{arguments}", lambda: attribute(*arguments))

        return query

    def do_handshake(self) -> Any:
        tracked = self._tracked()
        return self._real.do_handshake() if tracked is None else tracked.exchange("handshake", self._real.do_handshake)

    def write(self, data: Any) -> Any:
        if (tracked := self._tracked()) is None:
            return self._real.write(data)
        return tracked.send([data], lambda: self._real.write(data))

    def read(self, size: int, buffer: Any = None) -> Any:
        def call() -> Any:
            return self._real.read(size) if buffer is None else self._real.read(size, buffer)

        def serialize(result: Any) -> Any:
            return result if buffer is None else bytes(memoryview(buffer).cast("B")[:result])

        if (tracked := self._tracked()) is None:
            return call()
        if (reply := tracked.receive(would_block=_want_read)) is None:
            return tracked.record(call, serialize)
        data = tracked.limit_read(reply.result(), size if buffer is None or size > 0 else memoryview(buffer).nbytes)
        if buffer is None:
            return data
        memoryview(buffer).cast("B")[: len(data)] = data
        return len(data)

    def shutdown(self) -> Any:
        tracked = self._tracked()
        return tracked.socket if tracked is not None and tracked.is_replayed else self._real.shutdown()


def _want_read() -> Exception:
    ssl = sys.modules["ssl"]
    error: Exception = ssl.SSLWantReadError(ssl.SSL_ERROR_WANT_READ, "The operation did not complete (read)")
    return error
