"""Tells listeners, in a game's own thread, when that thread takes its turn to run and when it gives it up."""

from __future__ import annotations

from collections.abc import Callable

listeners: list[Callable[[bool], None]] = []  # Each is given whether the turn is beginning.


def announce(is_beginning: bool) -> None:
    for listener in list(listeners):
        listener(is_beginning)
