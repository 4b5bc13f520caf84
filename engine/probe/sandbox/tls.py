"""Records a TLS connection as plain text, since its encrypted bytes would mean nothing to a new handshake."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable
from typing import Any

from .context import Context
from .links import Link, Links
from .patches import Patches

_QUESTIONS = ("getpeercert", "cipher", "version", "selected_alpn_protocol", "compression", "get_channel_binding")


def watch_tls(ssl: Any, links: Links, context: Context, patches: Patches) -> None:
    real_wrap_socket, real_wrap_bio = ssl.SSLContext._wrap_socket, ssl.SSLContext._wrap_bio

    def _wrap_socket(self: Any, sock: Any, *arguments: Any, **named: Any) -> Any:
        session = real_wrap_socket(self, sock, *arguments, **named)
        return _Session(session, weakref.ref(sock), links) if context.is_watching else session

    def _wrap_bio(self: Any, *arguments: Any, **named: Any) -> Any:
        if context.is_watching:
            context.only_live("begin a TLS handshake inside an event loop")
        return real_wrap_bio(self, *arguments, **named)

    patches.attribute(ssl.SSLContext, "_wrap_socket", _wrap_socket)
    patches.attribute(ssl.SSLContext, "_wrap_bio", _wrap_bio)


class _Session:
    """Stands in for an `SSLSocket`'s inner object, through which it does everything."""

    def __init__(self, real: Any, owner: Callable[[], Any], links: Links) -> None:
        vars(self).update(_real=real, _owner=owner, _links=links)

    def _link(self) -> Link | None:
        link: Link | None = None if (sock := self._owner()) is None else self._links.of(sock)
        return link

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._real, name, value)

    def __getattr__(self, name: str) -> Any:
        found, link = getattr(self._real, name), self._link()
        if name not in _QUESTIONS or link is None:
            return found

        def ask(*arguments: Any) -> Any:
            if link.is_replayed:
                return link.conversation.take_or_repeat(f"{name}{arguments}").give()
            return link.conversation.record(f"{name}{arguments}", lambda: found(*arguments))

        return ask

    def do_handshake(self) -> Any:
        link = self._link()
        return self._real.do_handshake() if link is None else link.exchange("handshake", self._real.do_handshake)

    def write(self, data: Any) -> Any:
        if (link := self._link()) is None:
            return self._real.write(data)
        return link.send([data], lambda: self._real.write(data))

    def read(self, size: int, buffer: Any = None) -> Any:
        def call() -> Any:
            return self._real.read(size) if buffer is None else self._real.read(size, buffer)

        def plain(result: Any) -> Any:
            return result if buffer is None else bytes(memoryview(buffer).cast("B")[:result])

        if (link := self._link()) is None:
            return call()
        if (reply := link.receive(would_block=_want_read)) is None:
            return link.record(call, plain)
        data = link.cut(reply.give(), size if buffer is None or size > 0 else memoryview(buffer).nbytes)
        if buffer is None:
            return data
        memoryview(buffer).cast("B")[: len(data)] = data
        return len(data)

    def shutdown(self) -> Any:
        link = self._link()
        return link.socket if link is not None and link.is_replayed else self._real.shutdown()


def _want_read() -> Exception:
    ssl = sys.modules["ssl"]
    error: Exception = ssl.SSLWantReadError(ssl.SSL_ERROR_WANT_READ, "The operation did not complete (read)")
    return error
