"""Gives a replay's temporary files the names that they had live, so that its paths and commands are the same."""

from __future__ import annotations

from typing import Any

from ..patching.patches import Patches
from .callers import is_library_query, is_multiprocessing_call
from .replies import Replies


def watch_temporary_names(tempfile: Any, replies: Replies, patches: Patches) -> None:
    """Hook the module TEMPFILE's generator of random names. A replay with no recorded name gets a fresh one."""
    real = tempfile._RandomNameSequence.__next__
    context = replies.context

    def __next__(names: Any) -> str:
        is_for_game = (
            context.is_watching
            and not is_multiprocessing_call(context)
            and not is_library_query(context, counts_imports=False)  # A folder that an import makes may be used later.
        )
        channel = replies.find("a temporary name", "") if is_for_game else None
        if channel is None or not (context.is_live or channel.peek("name")):
            return str(real(names))
        if context.is_live:
            return str(channel.record("name", lambda: real(names)))
        return str(channel.take_or_last("name").result())

    patches.attribute(tempfile._RandomNameSequence, "__next__", __next__)
