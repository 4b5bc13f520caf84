"""Journals when the callbacks that other threads give to the loop's asyncio event loop run, as for `to_thread`."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable
from typing import Any

from .answers import Answers
from .arrival_order import Mailbox

Select = Callable[["float | None"], Any]

_POLL_SECONDS = 0.002


def journal_callbacks(loop: Any, answers: Answers, select: Select) -> Select:
    """Hook the event LOOP, and return what it must call in place of its selector's SELECT."""
    mailbox: Mailbox[Any] = Mailbox(answers, "callbacks from threads", lambda handle: handle._args)
    real_call_soon = loop.call_soon_threadsafe
    ready: list[Any] = []

    def call_soon_threadsafe(callback: Any, *arguments: Any, context: Any = None) -> Any:
        loop_ident = answers.clock.loop_ident
        if not answers.has_workers or get_ident() == loop_ident or loop._thread_id != loop_ident:
            return real_call_soon(callback, *arguments, context=context)
        mailbox.items.append(handle := sys.modules["asyncio.events"].Handle(callback, arguments, loop, context))
        return handle

    def wait_for_anything() -> None:
        while not (mailbox.items or ready):
            ready.extend(select(_POLL_SECONDS))

    def select_and_take(timeout: float | None) -> Any:
        if not answers.has_workers or get_ident() != answers.clock.loop_ident:
            return select(timeout)
        ready.clear()
        handles = mailbox.take(wait_for_anything) if timeout is None else mailbox.take()
        for handle in handles:
            loop._ready.append(handle)
        return list(ready) or select(0 if handles or timeout is None else timeout)

    loop.call_soon_threadsafe = call_soon_threadsafe
    return select_and_take
