"""Stand-ins for the locks and the queue that are written in C, so that the scheduler sees who waits for them."""

from __future__ import annotations

import _thread
import sys
import threading
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

from ..patching.patches import Patches
from .callers import is_games_code, is_games_timeout
from .scheduler import Scheduler
from .thread_state import NOT_YET

_CONDITION_CODE = threading.Condition.__init__.__code__
_REAL_RLOCK: Any = vars(_thread)["RLock"]


class Lock:
    """Stands in for a `threading.Lock` that the game makes."""

    __slots__ = ("__weakref__", "_real")
    scheduler: ClassVar[Scheduler]

    def __init__(self) -> None:
        self._real = _thread.allocate_lock()

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if not blocking or (timeout <= 0 and timeout != -1):
            return self._real.acquire(blocking, timeout)
        return self._real.acquire(False) or self._wait(timeout)

    def release(self) -> None:
        self._real.release()
        self.scheduler.hand_over(self)

    def locked(self) -> bool:
        return self._real.locked()

    def __enter__(self) -> bool:
        return self._real.acquire(False) or self._wait(-1)

    def __exit__(self, *error: object) -> None:
        self.release()

    def __repr__(self) -> str:
        return repr(self._real)

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot pickle '_thread.{self.__class__.__name__}' object")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return _thread.LockType

    def _at_fork_reinit(self) -> None:
        self._real = _thread.allocate_lock()

    def _wait(self, timeout: float) -> bool:
        if (state := self.scheduler.current()) is None:
            return self._real.acquire(True, timeout)
        seconds = None if timeout == -1 else timeout
        return self.scheduler.wait_for(state, self, _take_lock, seconds, is_games_timeout()) is not NOT_YET


class RLock(Lock):
    """Stands in for a `threading.RLock` that the game makes, or that its `Condition` does."""

    __slots__ = ("_count", "_owner")

    def __init__(self) -> None:
        Lock.__init__(self)
        self._owner = 0
        self._count = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if not self._is_owned():
            if not Lock.acquire(self, blocking, timeout):
                return False
            self._owner = _thread.get_ident()
        self._count += 1
        return True

    def release(self) -> None:
        if not self._is_owned():
            raise RuntimeError("cannot release un-acquired lock")
        self._count -= 1
        if not self._count:
            self._owner = 0
            Lock.release(self)

    __enter__ = acquire

    def __repr__(self) -> str:
        state = "locked" if self._count else "unlocked"
        return f"<{state} _thread.RLock object owner={self._owner} count={self._count} at {id(self):#x}>"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return _REAL_RLOCK  # type: ignore[no-any-return]

    # `Condition` calls these.

    def _is_owned(self) -> bool:
        return self._owner == _thread.get_ident()

    def _recursion_count(self) -> int:
        return self._count if self._is_owned() else 0

    def _release_save(self) -> int:
        count = self._count
        self._count = 1
        self.release()
        return count

    def _acquire_restore(self, count: int) -> None:
        self.acquire()
        self._count = count

    def _at_fork_reinit(self) -> None:
        RLock.__init__(self)


def _take_lock(lock: Lock) -> Any:
    return True if lock._real.acquire(False) else NOT_YET


def watch_locks(scheduler: Scheduler, is_own: Callable[[str], bool], patches: Patches) -> type[Lock]:
    """Give our locks to the code in the files for which IS_OWN is true. Return the class of the plain ones."""
    members = {"__slots__": (), "scheduler": scheduler, "__module__": "_thread"}
    lock: Any = type("lock", (Lock,), members)
    rlock: Any = type("RLock", (RLock,), members)
    real_lock = threading.Lock
    real_rlock = threading.RLock

    def is_for_game() -> bool:
        frame: Any = sys._getframe(2)
        if frame.f_code is _CONDITION_CODE:
            frame = frame.f_back
        return is_games_code(frame) and is_own(frame.f_code.co_filename)

    def new_lock(*_: object) -> Any:
        return lock() if is_for_game() else real_lock()

    def new_rlock(*arguments: Any, **keywords: Any) -> Any:
        return rlock() if is_for_game() else real_rlock(*arguments, **keywords)

    if isinstance(real_lock, type):  # From Python 3.13 on, it serves for `isinstance` and in annotations.
        checks = {"__call__": new_lock, "__instancecheck__": lambda _, value: isinstance(value, _thread.LockType)}
        patches.attribute(threading, "Lock", type("type", (type,), checks)("lock", (), {"__module__": "_thread"}))
    else:
        patches.function(threading, "Lock", new_lock)
    patches.function(threading, "RLock", new_rlock)
    return lock  # type: ignore[no-any-return]


def new_simple_queue(module: Any) -> Any:
    """Return a subclass of the `queue` MODULE's `SimpleQueue`. It is as quick as that until `schedule_simple_queue`."""
    return type("SimpleQueue", (module.SimpleQueue,), {"__slots__": (), "__module__": module.SimpleQueue.__module__})


def schedule_simple_queue(kind: Any, empty: type[Exception], scheduler: Scheduler) -> None:
    """Make the game's threads wait in the SCHEDULER for a queue of that KIND, as the workers of a thread pool do.

    This is never undone, since a thread that waits so must be woken by the next `put`.
    """
    real = kind.__base__

    def take(queue: Any) -> Any:
        try:
            return real.get_nowait(queue)
        except empty:
            return NOT_YET

    def put(self: Any, item: Any, block: bool = True, timeout: float | None = None) -> None:
        with scheduler.mutex:
            real.put(self, item)
            scheduler.hand_over(self)

    def get(self: Any, block: bool = True, timeout: float | None = None) -> Any:
        state = scheduler.current()
        if state is None or not block or (timeout is not None and timeout <= 0):
            return real.get(self, block, timeout)
        item = scheduler.wait_for(state, self, take, timeout, timeout is not None and is_games_timeout())
        if item is NOT_YET:
            raise empty
        return item

    kind.put = put
    kind.put_nowait = lambda self, item: put(self, item)
    kind.get = get
    kind.get_nowait = lambda self: self.get(False)
