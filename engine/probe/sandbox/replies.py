"""Keeps what the outside world said to the live game, so that a replay can be told the same without asking again.

A conversation is one connection, one started program or one single call. Its rows go to a private file, one for each
stretch of live frames. A recording has only the names of those files.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import weakref
import zlib
from collections.abc import Callable, Sequence
from time import monotonic, sleep
from typing import Any, NamedTuple, NoReturn

from .context import Context
from .records import RecordFile

LARGEST_FILE = 256 << 20
NO_REPLY = "a replay has no reply from the live run to give it"
_SETTLING_SECONDS, _QUIET_SECONDS = 0.5, 0.01
_THREADS_TIMEOUT_SECONDS = 1.0
_ENDLESS_POLLS = 50_000  # in one frame
_NEARBY_FRAMES = 60
_SEND = "send"  # Only one that failed or was cut short has a row.
_REQUEST = "request"  # Its value is a checksum of all that was sent before the first thing came back.
READ = "read"
_OPENING = ""  # as the operation of a conversation's first row, whose value is its subject


class Stretch(NamedTuple):
    """Frames that ran live one after another."""

    file: str
    last_frame: int  # Rows after it belong to a future that has been replaced.


class Reply(NamedTuple):
    frame: int
    sends: int  # how many the conversation had made by then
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
    def __init__(self, replies: Replies, key: str, action: str, subject: str = "") -> None:
        self.key = key
        self.action = action  # for a message, as in "connect to example.org:80"
        self.subject = subject
        self.sends = 0
        self._replies = replies
        self._taken: dict[str, int] = {}  # how many replies each operation has had
        self._early: dict[str, Reply] = {}  # replies that are due whatever their frame, by operation
        self._checksum = 0
        self._request_frame = replies.context.frame  # when the game opened this, or last sent on it
        self._is_sent_by_thread = False
        self._polls = (0, 0)  # the frame of the latest, and how many that frame has made

    def record(
        self,
        operation: str,
        call: Callable[[], Any],
        plain: Callable[[Any], Any] = lambda value: value,
        is_polled: bool = False,
    ) -> Any:
        """Make the real CALL, and keep its outcome. PLAIN turns its result into built-in values.

        If it IS_POLLED, "nothing yet" is not kept, since a replay can tell that from the frame of the next reply.
        """
        try:
            with self._replies.context.unwatched():
                value = call()
        except Exception as error:
            if not (is_polled and _would_block(error)):
                self.add(operation, None, _plain_error(error))
            raise
        self.add(operation, plain(value))
        return value

    def add(self, operation: str, value: Any, error: tuple[Any, ...] | None = None) -> None:
        if operation == READ and READ not in self._taken and self.sends:
            self._replies.write(self.key, _REQUEST, self.sends, self._checksum, None)
        self.skip(operation)
        self._replies.write(self.key, operation, self.sends, value, error)

    def send(self, buffers: Sequence[Any], call: Callable[[], Any] | None) -> Any:
        """Make the CALL that sends BUFFERS. With None, only return or raise what it did live. They are not kept."""
        try:
            views = [memoryview(each) for each in buffers]
        except TypeError:
            if call is None:
                raise
            return call()  # It raises in its own words.
        size = sum(view.nbytes for view in views)
        self.sends += 1
        self._request_frame = self._replies.context.frame
        self._is_sent_by_thread = not self._replies.context.is_loop_thread()
        if READ not in self._taken:
            for view in views:
                self._checksum = zlib.crc32(view if view.c_contiguous else view.tobytes(), self._checksum)
        for view in views:
            view.release()  # The game may resize its buffer, which it cannot while a view of it is left.
        return self._send_again(size) if call is None else self._send_live(size, call)

    def _send_live(self, size: int, call: Callable[[], Any]) -> Any:
        try:
            sent = call()
        except OSError as error:
            self.add(_SEND, None, _plain_error(error))
            raise
        if isinstance(sent, int) and sent < size:
            self.add(_SEND, sent)
        return sent

    def _send_again(self, size: int) -> int:
        if READ not in self._taken:
            self._replies.match_request(self, self._checksum)
        self._replies.progressed()
        if (reply := self.peek(_SEND)) is None or reply.sends > self.sends:
            return size
        self.skip(_SEND)
        return min(size, int(reply.give()))

    def cut(self, operation: str, data: bytes, size: int | None) -> bytes:
        """After an edit to the past, the game may ask for less than came live. The rest is left for its next read."""
        if size is None or not 0 <= size < len(data):
            return data
        self._taken[operation] -= 1
        self._early[operation] = Reply(0, 0, data[size:], None)
        return data[:size]

    def hurry(self, operation: str) -> bool:
        """Make the next reply due now. Say whether there is one."""
        if (reply := self.peek(operation)) is not None:
            self._early[operation] = reply._replace(frame=0, sends=0)
        return reply is not None

    def count_poll(self) -> int:
        """The game asks for something without waiting. Return how often it has done so in this frame."""
        self._polls = self._replies.context.frame, self.polls + 1
        return self.polls

    @property
    def polls(self) -> int:
        frame, count = self._polls
        return count if frame == self._replies.context.frame else 0

    @property
    def is_spinning(self) -> bool:
        """Whether the game's loop is asking again and again, and so will never come to a later frame."""
        return self.polls > _ENDLESS_POLLS and self._replies.context.is_loop_thread()

    def skip(self, operation: str) -> None:
        self._early.pop(operation, None)
        self._taken[operation] = self._taken.get(operation, 0) + 1

    def peek(self, operation: str) -> Reply | None:
        if operation in self._early:
            return self._early[operation]
        rows = self._replies.rows(self.key, operation)
        index = self._taken.get(operation, 0)
        return rows[index] if index < len(rows) else None

    def is_due(self, operation: str) -> bool:
        """Whether the live run had had the next reply by now. Within its frame, an answer waits for its question."""
        reply, context = self.peek(operation), self._replies.context
        if reply is None:
            return False
        if context.is_worker:
            return self.sends >= reply.sends
        if reply.frame == context.frame:
            # Between frames, a thread must not get the next frame's replies: new input may replace that frame.
            is_awaited = context.is_in_frame or context.is_loop_thread() or self._request_frame == context.frame
            return is_awaited and self.sends >= reply.sends
        return reply.frame < context.frame

    def is_of_this_frame(self, reply: Reply) -> bool:
        return reply.frame == self._replies.context.frame

    def is_readable(self, operation: str) -> bool:
        """As `is_due`, but a thread that lags behind the frames is not shown an answer before it has asked."""
        reply = self.peek(operation)
        is_ahead = reply is not None and self._is_sent_by_thread and self.sends < reply.sends
        return self.is_due(operation) and not is_ahead

    def take(self, operation: str) -> Reply | None:
        """The next reply to a call that blocks. None if the game has gone live meanwhile.

        A thread waits for the frame in which its reply came. The game's loop cannot, so it gets it at once.
        """
        context = self._replies.context
        if not context.is_loop_thread() and not context.is_worker:
            while not self._replies.wait_until(lambda: self.is_due(operation), _THREADS_TIMEOUT_SECONDS):
                # The loop may be waiting for this thread, after an edit that did away with a send.
                if context.is_in_frame and (awaited := self.peek(operation)) and self.is_of_this_frame(awaited):
                    break
        if context.is_live:
            return None
        if (reply := self.peek(operation)) is None:
            self.stop()
        if operation == READ:
            self._replies.settle_match(self)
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
        self.on_progress: list[Callable[[], None]] = []  # in a replay, when more replies may have become due
        self._is_full = False
        self._rows: dict[tuple[str, str], list[Reply]] | None = None
        self._by_subject: dict[str, list[tuple[str, int]]] = {}
        self._unmatched: weakref.WeakValueDictionary[str, Conversation] = weakref.WeakValueDictionary()
        self._waiting: dict[int, Callable[[], bool]] = {}
        self._changed = threading.Condition()

    def rewind(self, stretches: Sequence[Sequence[Any]], used: set[str]) -> None:
        self.stretches = [Stretch(*each) for each in stretches]
        self.used = set(used)
        self._unmatched.clear()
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
        if self.context.is_worker:  # Not by its name, as any of a pool's workers may be given the task.
            subject += " in a worker"
        if self.context.is_live:
            key = os.urandom(8).hex()
            self.write(key, _OPENING, 0, subject, None)
            self.used.add(key)
            return Conversation(self, key, action, subject)
        with self._changed:
            had = self._live_conversations(subject)
            unused = [key for key, _ in had if key not in self.used]
            if not unused and not (may_repeat and had):
                return None
            conversation = Conversation(self, unused[0] if unused else had[-1][0], action, subject)
            self.used.add(conversation.key)
            if self.context.is_worker or not self.context.is_loop_thread():
                self._unmatched[conversation.key] = conversation
            return conversation

    def match_request(self, conversation: Conversation, checksum: int) -> None:
        """Threads and workers connect in any order, so give CONVERSATION the live one that sent what it has sent."""
        with self._changed:
            if self._unmatched.get(conversation.key) is not conversation:
                return
            free = [
                key
                for key, frame in self._live_conversations(conversation.subject)
                if (key not in self.used or key in self._unmatched)
                and abs(frame - self.context.frame) <= _NEARBY_FRAMES
            ]
            for key in (conversation.key, *free):
                if any(reply.value == checksum for reply in self.rows(key, _REQUEST)):
                    self._reassign(conversation, key)
                    return

    def settle_match(self, conversation: Conversation) -> None:
        """CONVERSATION has read something, so it can no longer be exchanged for another."""
        with self._changed:
            self._unmatched.pop(conversation.key, None)

    def _reassign(self, conversation: Conversation, key: str) -> None:
        old_key = conversation.key
        del self._unmatched[old_key]
        if (holder := self._unmatched.pop(key, None)) is not None:
            holder.key = old_key
            self._unmatched[old_key] = holder
        else:
            self.used.discard(old_key)
        conversation.key = key
        self.used.add(key)

    def _live_conversations(self, subject: str) -> list[tuple[str, int]]:
        """Their keys and frames. Those of this frame come first, but after an edit a call may come in another."""
        self._load()
        return sorted(self._by_subject.get(subject, []), key=lambda each: each[1] != self.context.frame)

    def resume(self, key: str, action: str) -> Conversation:
        """The conversation that another one gave rise to."""
        return Conversation(self, key, action)

    def write(self, key: str, operation: str, sends: int, value: Any, error: tuple[Any, ...] | None) -> None:
        if not self.context.is_live:
            return
        if self._is_full:
            self.context.is_unrepeatable = True
            return
        with self.context.unwatched():
            try:
                os.makedirs(os.path.dirname(self.file), 0o700, exist_ok=True)
                size = RecordFile(self.file).append(self.context.frame, key, operation, sends, value, error)
                self._is_full = size > LARGEST_FILE
            except (OSError, ValueError):  # With a row missing, the later ones would answer the wrong calls.
                self._is_full = self.context.is_unrepeatable = True

    def rows(self, key: str, operation: str) -> list[Reply]:
        return self._load().get((key, operation), [])

    def wait_until(self, is_due: Callable[[], bool], seconds: float) -> bool:
        """Block this thread until IS_DUE, or until the game goes live. False if SECONDS pass first."""
        with self._changed:
            self._waiting[threading.get_ident()] = is_due
            try:
                return self._changed.wait_for(lambda: self.context.is_live or is_due(), seconds)
            finally:
                del self._waiting[threading.get_ident()]

    def progressed(self) -> None:
        """A replay has begun a frame or sent something."""
        for callback in self.on_progress:
            callback()
        if self._waiting:
            with self._changed:
                self._changed.notify_all()

    def frame_began(self) -> None:
        """In a replay, hand threads the replies that came before this frame, and give them a moment to act on them."""
        for callback in self.on_progress:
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
                for frame, key, operation, sends, value, error in RecordFile(stretch.file).read_new():
                    if frame > stretch.last_frame:
                        continue
                    if operation == _OPENING:
                        by_subject.setdefault(value, []).append((key, frame))
                    else:
                        rows.setdefault((key, operation), []).append(Reply(frame, sends, value, error))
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
