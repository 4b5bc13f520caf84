"""Sends the commands that change a number in the source."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from shiboken6 import isValid

from framescope.engine.target.protocol import Reply, Target
from framescope.engine.tuning.queries import NumberView


class _Command(NamedTuple):
    words: tuple[str, ...]
    on_reply: Callable[[Reply], None] | None


class NumberEdits(QObject):
    """Has one command pending at a time. A `slide` that is still waiting gives way to the next value."""

    replied = Signal(str)  # with the reason for a refusal, or ""

    def __init__(self, parent: QObject, target: Target) -> None:
        super().__init__(parent)
        self._target = target
        self._waiting: deque[_Command] = deque()
        self._is_pending = False
        self._slid_to: str | None = None  # the last value that the game took in this drag

    @property
    def is_busy(self) -> bool:
        return self._is_pending or bool(self._waiting)

    def slide(self, number: NumberView, text: str) -> None:
        """Give NUMBER a value on the way through a drag."""
        self._replace_slide(_Command(_words("slide", number, text), partial(self._slid, text)))

    def end_drag(self, number: NumberView, text: str) -> None:
        """Store TEXT, which makes the drag one undo step."""
        self._replace_slide(_Command(_words("set", number, text), partial(self._drag_ended, number)))

    def cancel_drag(self, number: NumberView) -> None:
        """Slide back to the value that NUMBER had, which stores nothing and leaves no undo step."""
        self._replace_slide(_Command(_words("slide", number, repr(number.value)), self._drag_cancelled))

    def set(self, number: NumberView, text: str, on_reply: Callable[[Reply], None] | None = None) -> None:
        self.send(*_words("set", number, text), on_reply=on_reply)

    def send(self, *words: str, on_reply: Callable[[Reply], None] | None = None) -> None:
        self._waiting.append(_Command(words, on_reply))
        self._send_next()

    def _replace_slide(self, command: _Command) -> None:
        last = self._waiting[-1] if self._waiting else None
        if last is not None and last.words[0] == "slide" and last.on_reply != self._drag_cancelled:
            self._waiting.pop()
        self.send(*command.words, on_reply=command.on_reply)

    def _slid(self, text: str, reply: Reply) -> None:
        if reply.ok:
            self._slid_to = text

    def _drag_ended(self, number: NumberView, reply: Reply) -> None:
        if not reply.ok and self._slid_to is not None:  # The game has that value, but it is not stored yet.
            self._target.send(*_words("set", number, self._slid_to))
        self._slid_to = None

    def _drag_cancelled(self, reply: Reply) -> None:
        self._slid_to = None

    def _send_next(self) -> None:
        if self._waiting and not self._is_pending:
            self._is_pending = True
            command = self._waiting.popleft()
            self._target.send(*command.words, on_reply=partial(self._finished, command))

    def _finished(self, command: _Command, reply: Reply) -> None:
        self._is_pending = False
        if not isValid(self):
            return
        error = reply.error.removeprefix(f"{command.words[1]}: ")  # The name would crowd out the reason.
        if command.on_reply is not None:
            command.on_reply(reply)
        self._send_next()
        self.replied.emit(error)


def _words(command: str, number: NumberView, text: str) -> tuple[str, ...]:
    return command, number.name, *number.before, text, *number.after
