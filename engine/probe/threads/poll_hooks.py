"""Journals what the loop learns from `threading` and `queue`."""

from __future__ import annotations

import functools
import threading
from _thread import get_ident
from collections import deque
from collections.abc import Callable
from typing import Any

from .answers import Call
from .arrival_order import checksum, find_recorded
from .locks import Lock
from .polls import Polls, Wait, has_timeout, may_not_block, measure, never_fails


def journal_threading(polls: Polls, lock: type[Lock]) -> None:
    """Hook threads, events, semaphores, and the game's class of LOCK."""
    real_count = threading.active_count
    polls.wait(threading.Thread, "join", Wait(lambda thread: not thread.is_alive(), has_timeout))
    polls.flag(threading.Thread, "is_alive", when_ready=False)
    polls.wait(threading.Event, "wait", Wait(threading.Event.is_set, has_timeout, False))
    polls.flag(threading.Event, "is_set")
    polls.wait(threading.Semaphore, "acquire", Wait(lambda semaphore: semaphore._value > 0, may_not_block, False))
    polls.wait(lock, "acquire", Wait(lambda each: not each.locked(), may_not_block, False))
    polls.flag(lock, "locked", when_ready=False)

    def active_count() -> int:
        call = polls.answers.begin("active_count")
        return real_count() if call is None else -measure(call, lambda: -real_count(), is_lasting=True)

    polls.patches.function(threading, "active_count", active_count)


def journal_queues(polls: Polls, module: Any, simple_queue: Any) -> None:
    """Hook the queues of the `queue` MODULE, and our subclass SIMPLE_QUEUE."""
    answers = polls.answers
    scheduler = answers.scheduler
    real_simple = simple_queue.__base__
    fed: set[int] = set()  # the ids of the queues to which another thread has put

    def note_feeder(kind: Any, name: str) -> None:
        real = getattr(kind, name)

        @functools.wraps(real)
        def put(queue: Any, *arguments: Any, **keywords: Any) -> Any:
            if get_ident() != answers.clock.loop_ident and scheduler.current() is not None:
                fed.add(id(queue))
            return real(queue, *arguments, **keywords)

        polls.patches.attribute(kind, name, put)

    def rearrange(queue: Any, first: int) -> list[Any]:
        """Move the item at the index FIRST to the front of QUEUE, and return all its items."""
        is_simple = isinstance(queue, real_simple)
        with scheduler.mutex if is_simple else queue.mutex:
            items = deque(real_simple.get_nowait(queue) for _ in range(real_simple.qsize(queue))) if is_simple else None
            items = queue.queue if items is None else items
            if 0 < first < len(items):
                items.appendleft(items[first])
                del items[first + 1]
            for item in items if is_simple else ():
                real_simple.put(queue, item)
            return list(items)

    def get_in_order(call: Call, queue: Any, get: Callable[[], Any]) -> Any:
        if not isinstance(queue, real_simple) and type(getattr(queue, "queue", None)) is not deque:
            return get()
        name = call.private_name()
        if index := find_recorded(call, name, lambda: rearrange(queue, 0)):
            rearrange(queue, index)
        item = get()
        if id(queue) in fed and scheduler.started > 1:
            answers.keep(name, checksum(item))
        return item

    for kind in (module.Queue, simple_queue):
        note_feeder(kind, "put")
        polls.wait(kind, "get", Wait(lambda queue: not queue.empty(), may_not_block, module.Empty, get_in_order))
        polls.size(kind)
    polls.flag(module.Queue, "full", when_ready=False, is_lasting=False)
    polls.wait(module.Queue, "join", Wait(lambda queue: not queue.unfinished_tasks, never_fails))
    _journal_full_queues(polls, module)


def _journal_full_queues(polls: Polls, module: Any) -> None:
    """Journal `put`, but only on a queue that has a limit."""
    unlimited = module.Queue.put

    def may_fail(item: object, block: bool = True, timeout: float | None = None) -> bool:
        return may_not_block(block, timeout)

    polls.wait(module.Queue, "put", Wait(lambda queue: not queue.full(), may_fail, module.Full))
    limited = module.Queue.put

    @functools.wraps(unlimited)
    def put(queue: Any, *arguments: Any, **keywords: Any) -> Any:
        return (limited if queue.maxsize > 0 else unlimited)(queue, *arguments, **keywords)

    polls.patches.attribute(module.Queue, "put", put)
