"""Journals what the loop learns from `multiprocessing`, with the results that it takes from other processes."""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from .answers import Call
from .polls import Polls, Wait, as_recorded, has_timeout, may_not_block, measure, never_fails, ready_ones


class ProcessHooks:
    """Hooks each module of `multiprocessing` as the game imports it."""

    def __init__(self, polls: Polls, on_start: Callable[[], object]) -> None:
        """ON_START is called before the game starts a process."""
        self._polls = polls
        self._on_start = on_start
        self._taken: weakref.WeakSet[Any] = weakref.WeakSet()  # the pools' results that the loop has had

    def watch(self) -> None:
        """Install the hooks."""
        watchers = {
            "process": self._watch_processes,
            "connection": self._watch_connections,
            "queues": self._watch_queues,
            "synchronize": self._watch_events,
            "pool": self._watch_pools,
        }
        for name, watcher in watchers.items():
            self._polls.patches.after_import(f"multiprocessing.{name}", watcher)

    def _watch_processes(self, module: Any) -> None:
        polls = self._polls
        kind = module.BaseProcess
        real_start = kind.start
        real_exit_code = kind.exitcode.fget

        @functools.wraps(real_start)
        def start(process: Any) -> None:
            self._on_start()
            real_start(process)

        @functools.wraps(real_exit_code)
        def exitcode(process: Any) -> Any:
            call = polls.answers.begin("exitcode")
            if call is not None and not measure(call, lambda: int(real_exit_code(process) is not None), True):
                return None
            return real_exit_code(process)

        polls.patches.attribute(kind, "start", start)
        polls.patches.attribute(kind, "exitcode", property(exitcode))
        polls.wait(kind, "join", Wait(lambda process: not process.is_alive(), has_timeout))
        polls.flag(kind, "is_alive", when_ready=False)

    def _watch_connections(self, module: Any) -> None:
        polls = self._polls
        kind = module._ConnectionBase
        real_wait = module.wait

        def is_readable(connection: Any) -> bool:
            try:
                return bool(connection.poll())
            except (OSError, EOFError):  # The call itself is going to fail at once.
                return True

        @functools.wraps(real_wait)
        def wait(object_list: Iterable[Any], timeout: float | None = None) -> Any:
            if (call := polls.answers.begin("connection.wait")) is None:
                return real_wait(object_list, timeout)
            subjects = list(object_list)
            real = functools.partial(real_wait, subjects, timeout)
            return ready_ones(call, subjects, lambda each: bool(real_wait([each], 0)), real, int(timeout is None))

        polls.wait(kind, "poll", Wait(is_readable, lambda timeout=0.0: timeout is not None, False))
        for name in ("recv", "recv_bytes"):
            polls.wait(kind, name, Wait(is_readable, never_fails, on_ready=_take))
        polls.patches.attribute(module, "wait", wait)

    def _watch_queues(self, module: Any) -> None:
        def has_item(queue: Any) -> bool:
            return queue._reader.closed or not queue.empty()

        for kind in (module.Queue, module.SimpleQueue):
            self._polls.wait(kind, "get", Wait(has_item, may_not_block, module.Empty, _take))
            self._polls.size(kind)
        self._polls.flag(module.Queue, "full", when_ready=False, is_lasting=False)

    def _watch_events(self, module: Any) -> None:
        self._polls.wait(module.Event, "wait", Wait(module.Event.is_set, has_timeout, False))
        self._polls.flag(module.Event, "is_set")

    def _watch_pools(self, module: Any) -> None:
        polls = self._polls
        timeout_error = sys.modules["multiprocessing"].TimeoutError
        result = module.ApplyResult
        thread_pools: set[int] = set()  # the ids of their caches. Their results are the game's own objects.
        real_init = module.Pool.__init__

        @functools.wraps(real_init)
        def __init__(pool: Any, *arguments: Any, **keywords: Any) -> None:
            real_init(pool, *arguments, **keywords)
            (thread_pools.add if isinstance(pool, module.ThreadPool) else thread_pools.discard)(id(pool._cache))

        def get(call: Call, subject: Any, real: Callable[[], Any]) -> Any:
            value = real()
            if id(subject._cache) not in thread_pools and subject not in self._taken:
                self._taken.add(subject)
                value = subject._value = as_recorded(call, value)
            return value

        def take_next(call: Call, subject: Any, real: Callable[[], Any]) -> Any:
            return real() if id(subject._cache) in thread_pools else as_recorded(call, real())

        def has_next(items: Any) -> bool:
            return bool(items._items) or bool(items._index == items._length)

        polls.patches.attribute(module.Pool, "__init__", __init__)
        polls.wait(result, "get", Wait(result.ready, has_timeout, timeout_error, get))
        polls.wait(result, "wait", Wait(result.ready, has_timeout))
        polls.flag(result, "ready")
        for name in ("next", "__next__"):
            polls.wait(module.IMapIterator, name, Wait(has_next, has_timeout, timeout_error, take_next))


def _take(call: Call, subject: Any, real: Callable[[], Any]) -> Any:
    return as_recorded(call, real())
