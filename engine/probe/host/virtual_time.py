"""Puts `time`, `datetime` and asyncio on the virtual clock, for the game but not for the standard library.

`subprocess` and `threading` sleep and time out against things that really take time.
"""

from __future__ import annotations

import math
import operator
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ..durations import from_us
from ..ownership import called_by_game
from ..patching.built_in_types import replace_member
from ..patching.hooks import install_hook
from ..patching.imports import after_import
from ..threads.answers import Answers
from ..threads.event_loops import journal_callbacks
from .lockstep import Lockstep

_SLICE_MS = 16


def install(lockstep: Lockstep, epoch_ms: int, answers: Answers) -> None:
    """Hook all the clocks. The calendar starts at EPOCH_MS."""

    def now() -> float:
        return (epoch_ms + lockstep.read_clock()) / 1000

    _hook_clocks(lockstep, epoch_ms)
    _hook_sleep(lockstep)
    _hook_calendar(now)
    after_import("datetime", lambda module: _hook_datetime(module, now))
    hook_loops = partial(_hook_asyncio, lockstep=lockstep, answers=answers)
    after_import("asyncio.selector_events", lambda module: hook_loops(module.BaseSelectorEventLoop))
    after_import("asyncio.proactor_events", lambda module: hook_loops(module.BaseProactorEventLoop))


def _hook_clocks(lockstep: Lockstep, epoch_ms: int) -> None:
    def reader(real: Callable[..., float], origin_of: Callable[..., int | None], in_ns: bool) -> Callable[..., float]:
        def read(*which: int) -> float:
            origin_ms = origin_of(*which)
            if origin_ms is None or not called_by_game():
                return real(*which)
            microseconds = origin_ms * 1000 + lockstep.read_fine_clock()
            return microseconds * 1000 if in_ns else microseconds / 1e6

        return read

    by_id = {getattr(time, "CLOCK_REALTIME", None): epoch_ms, getattr(time, "CLOCK_MONOTONIC", None): 0}
    origins: dict[str, Callable[..., int | None]] = {
        "time": lambda: epoch_ms,
        "monotonic": lambda: 0,
        "perf_counter": lambda: 0,
        "process_time": lambda: 0,
        "clock_gettime": by_id.get,
    }
    for name, origin_of in origins.items():
        for suffix in ("", "_ns"):
            if hasattr(time, name + suffix):
                install_hook(time, name + suffix, reader(getattr(time, name + suffix), origin_of, suffix == "_ns"))


def _hook_sleep(lockstep: Lockstep) -> None:
    real_sleep = time.sleep

    def sleep(seconds: float, /) -> None:
        if not isinstance(seconds, float):
            seconds = operator.index(seconds)  # The real one takes no `Fraction` or `Decimal` either.
        if not (seconds >= 0 and called_by_game()):
            real_sleep(seconds)
        elif seconds >= 0.001 and lockstep.has_fractional_sleeps:
            lockstep.wait(from_us(math.ceil(seconds * 1e6)))
        else:
            lockstep.wait(max(1, round(seconds * 1000)) if seconds else 0)

    install_hook(time, "sleep", sleep)


def _hook_calendar(now: Callable[[], float]) -> None:
    real_localtime = time.localtime

    def of_seconds(real: Callable[..., Any]) -> Callable[..., Any]:
        return lambda seconds=None, /: real(now() if seconds is None and called_by_game() else seconds)

    def of_fields(real: Callable[..., Any], count: int) -> Callable[..., Any]:
        def call(*given: Any) -> Any:
            if len(given) < count and called_by_game():
                return real(*given, real_localtime(now()))
            return real(*given)

        return call

    for name in ("localtime", "gmtime", "ctime"):
        install_hook(time, name, of_seconds(getattr(time, name)))
    for name, count in (("asctime", 1), ("strftime", 2)):
        install_hook(time, name, of_fields(getattr(time, name), count))


def _hook_datetime(module: Any, now: Callable[[], float]) -> None:
    """Hook `datetime` and `date` in place, because subclasses would upset `isinstance` and pickle."""
    import ctypes

    def hook(kind: type, name: str, virtual: Callable[..., Any]) -> None:
        real = vars(kind)[name]

        def either(cls: type, *arguments: Any, **named: Any) -> Any:
            return (virtual if called_by_game() else real)(cls, *arguments, **named)

        replace_member(kind, name, classmethod(either))

    if hasattr(ctypes, "pythonapi") and hasattr(module, "datetime_CAPI"):
        utc = module.timezone.utc
        hook(module.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(now(), tz))
        hook(module.datetime, "utcnow", lambda cls: cls.fromtimestamp(now(), utc).replace(tzinfo=None))
        hook(module.date, "today", lambda cls: cls.fromtimestamp(now()))


def _hook_asyncio(kind: Any, lockstep: Lockstep, answers: Answers) -> None:
    """Hook the event loops of the class KIND. On Windows the usual one has a proactor in the place of a selector."""
    real_init = kind.__init__

    def __init__(loop: Any, *arguments: Any, **named: Any) -> None:
        real_init(loop, *arguments, **named)
        selector = loop._selector
        real_select = journal_callbacks(loop, answers, selector.select)
        real_time = loop.time

        def select(timeout: float | None = None) -> Any:
            if not timeout or not lockstep.may_end_frame:
                return real_select(timeout)
            # What is awaited may really take time, so its timeout must not pass in one stride.
            awaited = selector.get_map() if hasattr(selector, "get_map") else selector._cache  # One is the loop's own.
            is_waiting_on_the_world = len(awaited) > 1 or loop._default_executor is not None
            asked_ms = max(1, math.ceil(timeout * 1000 - 1e-6))
            if not (ready := real_select(0)) and not loop._ready:
                lockstep.rest(
                    min(asked_ms, _SLICE_MS) if is_waiting_on_the_world else asked_ms, is_waiting_on_the_world
                )
            return ready or real_select(0)

        selector.select = select
        loop.time = lambda: lockstep.now_ms / 1000 if lockstep.is_game_thread else real_time()

    kind.__init__ = __init__
