"""Makes the hooks that journal a worker's methods: those that only look, and those that wait or take."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..patching.patches import Patches
from .answers import Answers, Call

_REAL_OBJECTS = b"multiprocessing"  # A pickle that names this may hold a pipe or a proxy, which only the real one has.


class Wait(NamedTuple):
    """Describes a method that waits for a worker."""

    is_ready: Callable[[Any], bool]  # whether a call on this object would succeed at once
    may_fail: Callable[..., bool]  # It takes the call's arguments, and says whether it has a timeout or does not block.
    failure: Any = None  # what it then returns, or the class of what it raises
    on_ready: Callable[[Call, Any, Callable[[], Any]], Any] | None = None  # makes a call that is likely to succeed


def has_timeout(timeout: float | None = None) -> bool:
    return timeout is not None


def may_not_block(block: bool = True, timeout: float | None = None, *, blocking: bool = True) -> bool:
    return not (block and blocking) or (timeout is not None and timeout != -1)


def never_fails(*arguments: Any, **keywords: Any) -> bool:
    return False


class Polls:
    """Installs those hooks."""

    def __init__(self, answers: Answers, patches: Patches) -> None:
        self.answers = answers
        self.patches = patches

    def flag(self, kind: type, name: str, when_ready: bool = True, is_lasting: bool = True) -> None:
        """Journal the method NAME, which returns WHEN_READY once the worker is. IS_LASTING if that then stays so."""
        real = getattr(kind, name)
        operation = f"{kind.__name__}.{name}"

        @functools.wraps(real)
        def method(subject: Any) -> Any:
            if (call := self.answers.begin(operation)) is None:
                return real(subject)
            is_ready = measure(call, lambda: int(bool(real(subject)) == when_ready), is_lasting)
            return bool(is_ready) == when_ready

        self.patches.attribute(kind, name, method)

    def size(self, kind: type) -> None:
        """Journal a queue's `qsize` and `empty`."""
        self.flag(kind, "empty", when_ready=False, is_lasting=False)
        if (real := getattr(kind, "qsize", None)) is None:
            return

        @functools.wraps(real)
        def qsize(queue: Any) -> Any:
            call = self.answers.begin(f"{kind.__name__}.qsize")
            return real(queue) if call is None else measure(call, lambda: real(queue), is_lasting=False)

        self.patches.attribute(kind, "qsize", qsize)

    def wait(self, kind: type, name: str, wait: Wait) -> None:
        """Journal the method NAME."""
        real = getattr(kind, name)
        operation = f"{kind.__name__}.{name}"

        @functools.wraps(real)
        def method(subject: Any, *arguments: Any, **keywords: Any) -> Any:
            if (call := self.answers.begin(operation)) is None:
                return real(subject, *arguments, **keywords)
            attempt = functools.partial(real, subject, *arguments, **keywords)
            try:
                may_fail = wait.may_fail(*arguments, **keywords)
            except TypeError:
                return attempt()  # It raises the right error.
            if not may_fail:
                call.key += ", blocking"
            with call:
                return _wait(call, wait, subject, attempt, may_fail)

        self.patches.attribute(kind, name, method)


def measure(call: Call, amount: Callable[[], int], is_lasting: bool) -> int:
    """Return the recorded AMOUNT, which grows as workers get on. Unless it IS_LASTING, others may shrink it."""
    with call:
        value = call.follow(lambda recorded: amount() >= recorded, is_trusted=not is_lasting)
        if value is None:
            value = amount()
        call.record(value)
    return value


def ready_ones(
    call: Call, subjects: Sequence[Any], is_ready: Callable[[Any], bool], wait: Callable[[], Any], least: int
) -> list[Any]:
    """Return the SUBJECTS that the real WAIT found ready live. It cannot return with fewer than LEAST."""
    with call:
        recorded = [call.follow(functools.partial(_allows, is_ready, subject)) for subject in subjects]
        ready = [subject for subject, value in zip(subjects, recorded, strict=True) if value]
        if None in recorded or len(ready) < least:
            ready = list(wait())
        found = set(map(id, ready))
        for subject in subjects:
            call.record(int(id(subject) in found))
    return ready


def as_recorded(call: Call, result: Any) -> Any:
    """Keep the RESULT that has come from another process. In a frame that only repeats, return the kept one."""
    import pickle  # Only now, as most games never need it.

    answers = call.answers
    name = call.private_name()
    recorded = answers.recall(name) if answers.is_exact else None
    if answers.is_exact and recorded is None:
        return result
    try:
        data = pickle.dumps(result, 4)
    except Exception:  # Only `multiprocessing` can pickle it.
        return result
    if _REAL_OBJECTS in data:
        return result
    answers.keep(name, data, "takes a result from another process", call.caller)
    try:
        return result if recorded is None or recorded == data else pickle.loads(recorded)
    except Exception:  # The game's classes have changed since.
        return result


def _allows(is_ready: Callable[[Any], bool], subject: Any, recorded: int) -> bool:
    return not recorded or is_ready(subject)


def _wait(call: Call, wait: Wait, subject: Any, attempt: Callable[[], Any], may_fail: bool) -> Any:
    raises = isinstance(wait.failure, type)
    if call.follow(functools.partial(_allows, wait.is_ready, subject)) == 0 and may_fail:
        call.record(0)
        if raises:
            raise wait.failure
        return wait.failure
    has_failed = False
    try:
        result = attempt() if wait.on_ready is None else wait.on_ready(call, subject, attempt)
    except Exception as error:
        is_workers_error = error is getattr(subject, "_exception", None) or error is getattr(subject, "_value", None)
        has_failed = raises and isinstance(error, wait.failure) and not is_workers_error
        raise
    else:
        has_failed = not raises and result is wait.failure and (result is not None or not wait.is_ready(subject))
        return result
    finally:
        call.record(int(not (has_failed and may_fail)))
