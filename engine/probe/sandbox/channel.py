"""Records the replies on one connection, program or call, and decides when each is due in a replay."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Protocol

from .context import Context
from .reply_log import READ, REQUEST, SEND, Reply, ReplyLog, serialize_error
from .reply_waiters import ReplyWaiters

NO_REPLY = "a replay has no reply from the live run to give it"
_THREADS_TIMEOUT_SECONDS = 1.0
_MAX_POLLS_PER_FRAME = 50_000


class ChannelOwner(Protocol):
    """What a channel needs from `Replies`, which creates it."""

    context: Context
    log: ReplyLog
    waiters: ReplyWaiters

    def match_request(self, channel: Channel, checksum: int) -> None: ...

    def fix_match(self, channel: Channel) -> None: ...


class Channel:
    """One connection, started program or single call. Each of its operations has a queue of replies."""

    def __init__(self, owner: ChannelOwner, key: str, action: str, subject: str = "") -> None:
        self.key = key  # a random id, under which its replies are stored
        self.action = action  # for a message, as in "connect to example.org:80"
        self.subject = subject  # what a replay looks it up by, such as the address or the command line
        self.sends = 0
        self._owner = owner
        self._context = owner.context
        self._positions: dict[str, int] = {}  # how many replies each operation has had
        self._due_now: dict[str, Reply] = {}  # replies that are due whatever their frame, by operation
        self._checksum = 0
        self._request_frame = owner.context.frame  # when the game opened this, or last sent on it
        self._is_sent_by_thread = False
        self._polls = (0, 0)  # the frame of the latest poll, and how many polls that frame has made

    def record(
        self,
        operation: str,
        call: Callable[[], Any],
        serialize: Callable[[Any], Any] = lambda value: value,
        is_polled: bool = False,
    ) -> Any:
        """Make the real CALL and record its outcome. SERIALIZE turns its result into built-in values.

        If the call IS_POLLED, "would block" is not recorded: a replay can infer it from the frame of the next reply.
        """
        try:
            with self._context.unwatched():
                value = call()
        except Exception as error:
            if not (is_polled and _would_block(error)):
                self.add(operation, None, serialize_error(error))
            raise
        self.add(operation, serialize(value))
        return value

    def add(self, operation: str, value: Any, error: tuple[Any, ...] | None = None) -> None:
        """Record VALUE, or ERROR, as the next reply to OPERATION."""
        if operation == READ and READ not in self._positions and self.sends:
            self._owner.log.write(self.key, REQUEST, self.sends, self._checksum, None)
        self.skip(operation)
        self._owner.log.write(self.key, operation, self.sends, value, error)

    def send(self, buffers: Sequence[Any], call: Callable[[], Any] | None) -> Any:
        """Make the CALL that sends BUFFERS. If CALL is None, only return or raise what it did live.

        The data itself is not recorded.
        """
        try:
            views = [memoryview(buffer) for buffer in buffers]
        except TypeError:
            if call is None:
                raise
            return call()  # The real call raises the right error.
        size = sum(view.nbytes for view in views)
        self.sends += 1
        self._request_frame = self._context.frame
        self._is_sent_by_thread = not self._context.is_loop_thread()
        if READ not in self._positions:
            for view in views:
                self._checksum = zlib.crc32(view if view.c_contiguous else view.tobytes(), self._checksum)
        for view in views:
            view.release()  # The game may resize its buffer, which it cannot while a view of it is left.
        return self._replay_send(size) if call is None else self._send_live(size, call)

    def _send_live(self, size: int, call: Callable[[], Any]) -> Any:
        try:
            sent = call()
        except OSError as error:
            self.add(SEND, None, serialize_error(error))
            raise
        if isinstance(sent, int) and sent < size:
            self.add(SEND, sent)
        return sent

    def _replay_send(self, size: int) -> int:
        if READ not in self._positions:
            self._owner.match_request(self, self._checksum)
        self._owner.waiters.notify_sent()
        if (reply := self.peek(SEND)) is None or reply.sends > self.sends:
            return size
        self.skip(SEND)
        return min(size, int(reply.result()))

    def limit_read(self, operation: str, data: bytes, size: int | None) -> bytes:
        """Return at most SIZE bytes of DATA, and queue the rest for the next read.

        After an edit to the past, the game may ask for less than it received live.
        """
        if size is None or not 0 <= size < len(data):
            return data
        self._positions[operation] -= 1
        self._due_now[operation] = Reply(0, 0, data[size:], None)
        return data[:size]

    def make_due(self, operation: str) -> bool:
        """Make the next reply due now, whatever its frame. Return whether there is one."""
        if (reply := self.peek(operation)) is not None:
            self._due_now[operation] = reply._replace(frame=0, sends=0)
        return reply is not None

    def count_poll(self) -> int:
        """Count one non-blocking call, and return how many this frame has made."""
        self._polls = self._context.frame, self.polls + 1
        return self.polls

    @property
    def polls(self) -> int:
        frame, count = self._polls
        return count if frame == self._context.frame else 0

    @property
    def is_spinning(self) -> bool:
        """Whether the game's loop is polling without end, and so will never reach a later frame."""
        return self.polls > _MAX_POLLS_PER_FRAME and self._context.is_loop_thread()

    def skip(self, operation: str) -> None:
        """Move past the next reply to OPERATION."""
        self._due_now.pop(operation, None)
        self._positions[operation] = self._positions.get(operation, 0) + 1

    def peek(self, operation: str) -> Reply | None:
        """Return the next reply to OPERATION without consuming it, or None if there is none."""
        if operation in self._due_now:
            return self._due_now[operation]
        rows = self._owner.log.rows(self.key, operation)
        index = self._positions.get(operation, 0)
        return rows[index] if index < len(rows) else None

    def is_due(self, operation: str) -> bool:
        """Return whether the live run had received the next reply by this point.

        Within the reply's own frame, it is due once the sends that came before it have been repeated.
        """
        reply = self.peek(operation)
        context = self._context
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
        return reply.frame == self._context.frame

    def is_readable(self, operation: str) -> bool:
        """Return `is_due`, except that a thread that lags behind the frames must send its request first."""
        reply = self.peek(operation)
        is_ahead = reply is not None and self._is_sent_by_thread and self.sends < reply.sends
        return self.is_due(operation) and not is_ahead

    def take(self, operation: str) -> Reply | None:
        """Consume and return the next reply to a blocking call. Return None if the game goes live meanwhile.

        A thread waits for the frame in which its reply arrived. The game's loop cannot wait, so it gets it at once.
        """
        context = self._context
        if not context.is_loop_thread() and not context.is_worker:
            while not self._owner.waiters.wait_until(lambda: self.is_due(operation), _THREADS_TIMEOUT_SECONDS):
                # The loop may be waiting for this thread, after an edit that did away with a send.
                if context.is_in_frame and (awaited := self.peek(operation)) and self.is_of_this_frame(awaited):
                    break
        if context.is_live:
            return None
        if (reply := self.peek(operation)) is None:
            self.stop()
        if operation == READ:
            self._owner.fix_match(self)
        self.skip(operation)
        return reply

    def take_or_last(self, operation: str) -> Reply:
        """Return the next reply, or the last one again if none is left. It suits calls such as `getsockname`."""
        if not (rows := self._owner.log.rows(self.key, operation)):
            self.stop()
        index = self._positions.get(operation, 0)
        self._positions[operation] = index + 1
        return rows[min(index, len(rows) - 1)]

    def exchange(self, operation: str, call: Callable[[], Any]) -> Any:
        """Make and record a blocking CALL that returns built-in values. In a replay, return its recorded result."""
        reply = None if self._context.is_live else self.take(operation)
        return self.record(operation, call) if reply is None else reply.result()

    def stop(self) -> NoReturn:
        """Stop the replay, because this channel has no reply for the call."""
        self._context.stop(self.action, NO_REPLY)


def _would_block(error: Exception) -> bool:
    return isinstance(error, BlockingIOError) or type(error).__name__ in ("SSLWantReadError", "SSLWantWriteError")
