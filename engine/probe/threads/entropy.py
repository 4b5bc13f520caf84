"""Journals `os.urandom`, and with it `secrets`, `random.SystemRandom` and `uuid`. A live call gets real entropy."""

from __future__ import annotations

import os
import random
from _thread import get_ident
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from ..sandbox.context import Context
from ..sandbox.replies import Replies
from ..sandbox.reply_log import READ
from .answers import Answers
from .callers import game_caller

_MODULES = ("random", "secrets", "uuid")
_CLOCK_BASED_UUIDS = ("uuid1", "uuid6", "uuid7")


def watch_entropy(answers: Answers, replies: Replies, patches: Patches) -> None:
    """Install the hooks."""
    context = replies.context
    real_urandom = os.urandom

    def journalled(fresh: bytes) -> bytes:
        """Return the bytes that this call got live. If it is live or was not made then, return FRESH."""
        thread = None if get_ident() == answers.clock.loop_ident else answers.scheduler.current()
        is_journalled = answers.is_in_frame if thread is None else context.is_watching
        if not is_journalled or (caller := game_caller(_MODULES)) is None or _is_library_import(context):
            return fresh
        key = f"{len(fresh)} bytes in {caller.f_code.co_name}"
        if thread is None:
            name = f"{key} {answers.next_number(key)}"
            value = answers.recall(name) or fresh
        else:
            # A busy thread comes to this call in another frame in each run, so the replies keep its bytes as well.
            thread.entropy_calls += 1
            name = f"{key} on thread {thread.label}, call {thread.entropy_calls}"
            rows = [] if context.is_live else replies.log.rows(name, READ)
            value = answers.recall(name) or (rows[-1].value if rows else fresh)
            replies.log.write(name, READ, 0, value, None)
        answers.keep(name, value, "uses the system's own randomness", caller)
        return value

    def urandom(size: int, /) -> bytes:
        return journalled(real_urandom(size))

    def watch_uuid(module: Any) -> None:
        def hook(real: Callable[..., Any]) -> Callable[..., Any]:
            def make(*arguments: Any, **keywords: Any) -> Any:
                with context.unwatched():
                    fresh = real(*arguments, **keywords)
                value = journalled(fresh.bytes)
                return fresh if value == fresh.bytes else module.UUID(bytes=value, is_safe=fresh.is_safe)

            return make

        for name in _CLOCK_BASED_UUIDS:
            if hasattr(module, name):
                patches.function(module, name, hook(getattr(module, name)))

    patches.function(os, "urandom", urandom)
    patches.attribute(random, "_urandom", os.urandom)
    patches.after_import("uuid", watch_uuid)


def _is_library_import(context: Context) -> bool:
    """Return whether a library is being imported. It is so only once, however often a native game is loaded."""
    codes = (frame.f_code for frame in context.callers())
    return any(code.co_name == "<module>" and not context.is_own(code.co_filename) for code in codes)
