"""Keeps what the outside world said to the live game, so that a replay can be told the same without asking again.

A conversation is one connection, one started program or one single call. Its rows go to a private file, one for each
stretch of live frames. A recording has only the names of those files.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Sequence
from time import monotonic, sleep
from typing import Any, NamedTuple, NoReturn

from .context import Context
from .records import RecordFile

LARGEST_FILE = 256 << 20
NO_REPLY = "a replay has no reply from the live run to give it"
_SETTLING_SECONDS, _QUIET_SECONDS = 0.5, 0.01
_OPENING = ""  # as the operation of a conversation's first row, whose value is its subject


class Stretch(NamedTuple):
    """Frames that ran live one after another."""

    file: str
    last_frame: int  # Rows after it belong to a future that has been replaced.


class Reply(NamedTuple):
    frame: int
    value: Any
    error: tuple[Any, ...] | None  # the exception's module, name and arguments

    def give(self) -> Any:
        if self.error is None:
            return self.value
        module, name, arguments = self.error
        kind = getattr(sys.modules.get(module), name, None)
        is_known = isinstance(kind, type) and issubclass(kind, Exception)
        raise (kind if is_known else OSError)(*arguments)  # type: ignore[misc]


class Conversation:
    def __init__(self, replies: Replies, key: str, action: str) -> None:
        self.key = key
        self.action = action  # for a message, as in "connect to example.org:80"
        self._replies = replies
        self._taken: dict[str, int] = {}  # how many replies each operation has had

    def record(self, operation: str, call: Callable[[], Any], plain: Callable[[Any], Any] = lambda value: value) -> Any:
        """Make the real CALL, and keep its outcome. PLAIN turns its result into built-in values."""
        try:
            with self._replies.context.unwatched():
                value = call()
        except Exception as error:
            if not _would_block(error):  # A replay tells that from the frame of the next reply.
                self.add(operation, None, _plain_error(error))
            raise
        self.add(operation, plain(value))
        return value

    def add(self, operation: str, value: Any, error: tuple[Any, ...] | None = None) -> None:
        self.skip(operation)
        self._replies.write(self.key, operation, value, error)

    def skip(self, operation: str) -> None:
        self._taken[operation] = self._taken.get(operation, 0) + 1

    def peek(self, operation: str) -> Reply | None:
        rows = self._replies.rows(self.key, operation)
        index = self._taken.get(operation, 0)
        return rows[index] if index < len(rows) else None

    def is_due(self, operation: str) -> bool:
        """Whether the live run had had the next reply by this frame."""
        reply, context = self.peek(operation), self._replies.context
        return reply is not None and (reply.frame <= context.frame or context.is_worker)

    def take(self, operation: str) -> Reply | None:
        """The next reply to a call that blocks. None if the game has gone live meanwhile.

        A thread waits for the frame in which its reply came. The game's loop cannot, so it gets it at once.
        """
        context = self._replies.context
        if not context.is_loop_thread() and not context.is_worker:
            self._replies.wait_until(lambda: self.is_due(operation))
        if context.is_live:
            return None
        if (reply := self.peek(operation)) is None:
            self.stop()
        self.skip(operation)
        return reply

    def take_or_repeat(self, operation: str) -> Reply:
        """For a question whose answer does not change."""
        if not (rows := self._replies.rows(self.key, operation)):
            self.stop()
        index = self._taken.get(operation, 0)
        self._taken[operation] = index + 1
        return rows[min(index, len(rows) - 1)]

    def exchange(self, operation: str, call: Callable[[], Any]) -> Any:
        """Make a call that blocks and returns built-in values, or give back what it returned live."""
        reply = None if self._replies.context.is_live else self.take(operation)
        return self.record(operation, call) if reply is None else reply.give()

    def stop(self) -> NoReturn:
        self._replies.context.stop(self.action, NO_REPLY)


class Replies:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.used: set[str] = set()  # the conversations that the frames up to this one have begun
        self.file = ""  # where live rows go
        self.stretches: list[Stretch] = []
        self.on_frame: list[Callable[[], None]] = []  # in a replay
        self._is_full = False
        self._rows: dict[tuple[str, str], list[Reply]] | None = None
        self._by_subject: dict[str, list[tuple[str, int]]] = {}
        self._waiting: dict[int, Callable[[], bool]] = {}
        self._changed = threading.Condition()

    def rewind(self, stretches: Sequence[Sequence[Any]], used: set[str]) -> None:
        self.stretches = [Stretch(*each) for each in stretches]
        self.used = set(used)
        self._rows = None

    def go_live(self, file: str) -> None:
        self.file = file
        self._is_full = False
        self._rows = None
        with self._changed:
            self._changed.notify_all()

    def after_fork(self) -> None:
        self._waiting = {}
        self._changed = threading.Condition()

    def begin(self, subject: str, action: str, may_repeat: bool = False) -> Conversation:
        """Begin a conversation about SUBJECT. A replay gets one that the live run had, or else it stops.

        If the answer MAY_REPEAT, one that has been given already will do.
        """
        if (conversation := self.find(subject, action, may_repeat)) is None:
            self.context.await_frame()  # The game may go live meanwhile.
            conversation = self.find(subject, action, may_repeat)
        if conversation is None:
            self.context.stop(action, NO_REPLY)
        return conversation

    def find(self, subject: str, action: str, may_repeat: bool = False) -> Conversation | None:
        self.context.before_effect()
        if self.context.is_worker:
            process = sys.modules.get("multiprocessing.process")
            subject += f" in {process.current_process().name if process else 'a fork'}"
        if self.context.is_live:
            key = os.urandom(8).hex()
            self.write(key, _OPENING, subject, None)
        else:
            self._load()
            had = self._by_subject.get(subject, [])
            unused = [(key, frame) for key, frame in had if key not in self.used]
            # After an edit to the past, the call may come in another frame.
            choices = [each for each in unused if each[1] == self.context.frame] or unused
            if not choices and not (may_repeat and had):
                return None
            key = (choices or had[-1:])[0][0]
        self.used.add(key)
        return Conversation(self, key, action)

    def resume(self, key: str, action: str) -> Conversation:
        """The conversation that another one gave rise to."""
        return Conversation(self, key, action)

    def write(self, key: str, operation: str, value: Any, error: tuple[Any, ...] | None) -> None:
        if not self.context.is_live:
            return
        if self._is_full:
            self.context.is_unrepeatable = True
            return
        with self.context.unwatched():
            try:
                os.makedirs(os.path.dirname(self.file), 0o700, exist_ok=True)
                size = RecordFile(self.file).append(self.context.frame, key, operation, value, error)
                self._is_full = size > LARGEST_FILE
            except (OSError, ValueError):  # With a row missing, the later ones would answer the wrong calls.
                self._is_full = self.context.is_unrepeatable = True

    def rows(self, key: str, operation: str) -> list[Reply]:
        return self._load().get((key, operation), [])

    def wait_until(self, is_due: Callable[[], bool]) -> None:
        """Block this thread until IS_DUE, or until the game goes live."""
        with self._changed:
            self._waiting[threading.get_ident()] = is_due
            try:
                self._changed.wait_for(lambda: self.context.is_live or is_due())
            finally:
                del self._waiting[threading.get_ident()]

    def frame_began(self) -> None:
        """In a replay, hand threads the replies that came before this frame, and give them a moment to act on them."""
        for callback in self.on_frame:
            callback()
        deadline = monotonic() + _SETTLING_SECONDS if self._waiting else 0.0
        while self._waiting and monotonic() < deadline:
            with self._changed:
                if not any(is_due() for is_due in self._waiting.values()):
                    return
                self._changed.notify_all()
            sleep(_QUIET_SECONDS)

    def _load(self) -> dict[tuple[str, str], list[Reply]]:
        if self._rows is not None:
            return self._rows
        rows: dict[tuple[str, str], list[Reply]] = {}
        by_subject: dict[str, list[tuple[str, int]]] = {}
        with self.context.unwatched():
            for stretch in self.stretches:
                for frame, key, operation, value, error in RecordFile(stretch.file).read_new():
                    if frame > stretch.last_frame:
                        continue
                    if operation == _OPENING:
                        by_subject.setdefault(value, []).append((key, frame))
                    else:
                        rows.setdefault((key, operation), []).append(Reply(frame, value, error))
        self._by_subject, self._rows = by_subject, rows
        return rows


def _would_block(error: Exception) -> bool:
    return isinstance(error, BlockingIOError) or type(error).__name__ in ("SSLWantReadError", "SSLWantWriteError")


def _plain_error(error: Exception) -> tuple[Any, ...]:
    arguments = error.args
    if isinstance(error, OSError) and error.filename is not None:
        with contextlib.suppress(TypeError):
            arguments = (error.errno, error.strerror, os.fspath(error.filename))
    plain = tuple(each if type(each) in (int, float, str, bytes, type(None)) else str(each) for each in arguments)
    return type(error).__module__, type(error).__name__, plain
