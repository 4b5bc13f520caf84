"""Journals what the loop learns from `concurrent.futures`."""

from __future__ import annotations

import functools
import itertools
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .answers import Call
from .polls import Polls, Wait, as_recorded, has_timeout, ready_ones

_TIMED_OUT = -1


class FutureHooks:
    """Hooks futures, and the functions that wait for several."""

    def __init__(self, polls: Polls) -> None:
        self._polls = polls
        self._answers = polls.answers
        self._serials: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()  # A set has no steady order.
        self._from_processes: weakref.WeakSet[Any] = weakref.WeakSet()  # whose results the loop has yet to take

    def watch(self) -> None:
        """Install the hooks, once the game imports that package. It may import the functions by name."""
        self._polls.patches.after_import("concurrent.futures._base", self._watch_futures)
        self._polls.patches.after_import("concurrent.futures.process", self._watch_processes)

    def _watch_futures(self, module: Any) -> None:
        polls = self._polls
        future = module.Future
        real_init = future.__init__
        counter = itertools.count(1)

        @functools.wraps(real_init)
        def __init__(made: Any) -> None:
            real_init(made)
            self._serials[made] = next(counter)

        polls.patches.attribute(future, "__init__", __init__)
        polls.wait(future, "result", Wait(future.done, has_timeout, module.TimeoutError, self._result))
        polls.wait(future, "exception", Wait(future.done, has_timeout, module.TimeoutError))
        polls.flag(future, "done")
        polls.flag(future, "running", when_ready=False, is_lasting=False)
        hooks = {"wait": self._wait_hook(module), "as_completed": self._as_completed_hook(module)}
        for name, hook in hooks.items():
            for holder in (module, sys.modules["concurrent.futures"]):
                if name in vars(holder):
                    polls.patches.attribute(holder, name, hook)

    def _watch_processes(self, module: Any) -> None:
        real = module.ProcessPoolExecutor.submit

        @functools.wraps(real)
        def submit(executor: Any, /, *arguments: Any, **keywords: Any) -> Any:
            future = real(executor, *arguments, **keywords)
            self._from_processes.add(future)
            return future

        self._polls.patches.attribute(module.ProcessPoolExecutor, "submit", submit)

    def _result(self, call: Call, future: Any, get: Callable[[], Any]) -> Any:
        result = get()
        if future in self._from_processes:
            self._from_processes.discard(future)
            result = future._result = as_recorded(call, result)
        return result

    def _in_order(self, futures: Iterable[Any]) -> list[Any]:
        return sorted(dict.fromkeys(futures), key=lambda future: self._serials.get(future, 0))

    def _wait_hook(self, module: Any) -> Callable[..., Any]:
        real = module.wait

        @functools.wraps(real)
        def wait(fs: Iterable[Any], timeout: float | None = None, return_when: str = module.ALL_COMPLETED) -> Any:
            if (call := self._answers.begin("futures.wait")) is None:
                return real(fs, timeout, return_when)
            futures = self._in_order(fs)
            least = 0 if timeout is not None else len(futures) if return_when == module.ALL_COMPLETED else 1
            done = ready_ones(
                call, futures, module.Future.done, lambda: real(futures, timeout, return_when).done, least
            )
            return module.DoneAndNotDoneFutures(set(done), set(futures).difference(done))

        return wait

    def _as_completed_hook(self, module: Any) -> Callable[..., Any]:
        real = module.as_completed

        @functools.wraps(real)
        def as_completed(fs: Iterable[Any], timeout: float | None = None) -> Iterator[Any]:
            left = dict(enumerate(self._in_order(fs), 1))
            numbers = {id(future): number for number, future in left.items()}
            finished = (numbers[id(future)] for future in real(list(left.values()), timeout))

            def is_possible(number: int) -> bool:
                return timeout is not None if number == _TIMED_OUT else number in left and left[number].done()

            def next_real() -> int:
                try:
                    return next(number for number in finished if number in left)
                except module.TimeoutError:
                    return _TIMED_OUT

            while left:
                if (call := self._answers.begin("as_completed")) is None:
                    number = next_real()
                else:
                    with call:
                        number = call.follow(is_possible) or next_real()
                        call.record(number)
                if number == _TIMED_OUT:
                    raise module.TimeoutError(f"{len(left)} (of {len(numbers)}) futures unfinished")
                yield left.pop(number)

        return as_completed
