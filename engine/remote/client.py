"""The `Target` for a game in another process. It answers from what it last heard, and asks for what is being read."""

import itertools
import json
import os
import select
import socket
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ..core.commands.buffer import Reply
from ..core.commands.registry import Source
from ..core.cvars.value_types import frozen
from ..core.errors import CommandError
from ..core.game import Picture
from ..core.log import KEPT_LINES, LogLine
from ..core.timings import FrameTiming
from ..systems.storage.file_io import read_text, reason
from ..target.protocol import (
    CvarView,
    DeclView,
    Display,
    EventsView,
    FileView,
    Span,
    Status,
    SubsystemView,
    TimelineView,
)
from . import messages as wire
from .link import Link, LinkError
from .pictures import PictureReceiver
from .tokens import ports_with_tokens, token_path

T = TypeVar("T")

_TIMEOUT_SECONDS = 30  # The game may be loading, and hears nothing meanwhile.
_LONGEST_SILENCE_SECONDS = 3
_PARTS = ("timings", "cvars", "subsystems", "events", "files", "decls", "timeline")


def connect(home: Path, port: int | None, token_file: Path | None) -> tuple[socket.socket, str]:
    """With no PORT, to the one game that is listening. Raise `CommandError` with what to do about a failure."""
    how = "Start the game with `framescope play GAME --listen`."
    if port is None:
        if token_file is not None:
            raise CommandError("with --token-file, give the PORT too")
        found = {each: connection for each in ports_with_tokens(home) if (connection := _try_port(each))}
        for connection in found.values():
            connection.close()
        if len(found) != 1:
            several = f"several games are listening; give one of their ports: {', '.join(map(str, found))}"
            raise CommandError(several if found else f"no game is listening. {how}")
        (port,) = found
    path = token_file or token_path(home, port)
    if token_file is None and not os.path.exists(path):
        raise CommandError(f"there is no token for port {port} ({path}). {how} For a tunnel, give --token-file.")
    token = read_text(path, 1024).strip()
    try:
        return socket.create_connection(("127.0.0.1", port), _TIMEOUT_SECONDS), token
    except OSError as error:
        raise CommandError(f"cannot connect to port {port}: {reason(error)}. {how}") from None


def _try_port(port: int) -> socket.socket | None:
    """A game that was killed leaves its token behind."""
    try:
        return socket.create_connection(("127.0.0.1", port), 2)
    except OSError:
        return None


class RemoteTarget:
    def __init__(self, connection: socket.socket, token: str, folder: Path, is_headless: bool = False) -> None:
        """Call `greet` next, or `poll` until `is_welcome`."""
        self.wake: Callable[[], None] = lambda: None  # The host's way to be told that `poll` is wanted.
        self.on_log: Callable[[LogLine], None] = lambda line: None  # for those after we attached
        self.pictures: PictureReceiver | None = None
        self.has_quit = False
        self.lost = ""  # why the connection has closed
        self.views = 0
        self.clock: Callable[[], float] = time.monotonic
        self._heard_at = self.clock()
        self._port = connection.getpeername()[1]
        self._link: Link[wire.Response] = Link(connection, wire.Response, wire.LARGEST_RESPONSE)
        self._status: Status | None = None
        self._display = Display()
        self._parts: dict[str, Any] = {}
        self._wanted: set[str] = set()
        self._asked: set[str] | None = None  # in the looks that are not yet answered
        self._most_events = self._cleared_at = self._log_after = self._attached_at = 0
        self._span: Span | None = None
        self._lines: list[LogLine] = []
        self._ids = itertools.count()
        self._awaited: dict[int, Callable[[Reply], None] | None] = {}
        self._link.queue(wire.Hello(token, wire.PROTOCOL, os.fsencode(folder), is_headless), wire.LARGEST_REQUEST)

    @property
    def is_welcome(self) -> bool:
        return self._status is not None

    @property
    def is_open(self) -> bool:
        return not (self.lost or self.has_quit)

    @property
    def has_unsent(self) -> bool:
        return self.is_open and self._link.unsent > 0

    @property
    def is_silent(self) -> bool:
        """A game that is well sends a view twice a second."""
        return self.is_open and self.clock() - self._heard_at > _LONGEST_SILENCE_SECONDS

    def fileno(self) -> int:
        return self._link.connection.fileno()

    def greet(self) -> None:
        """Wait to be let in. Raise `CommandError` if we are not."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not self.is_welcome:
            self.wait(0.1)
            if not self.is_welcome and (self.lost or time.monotonic() > deadline):
                raise CommandError(f"cannot attach to port {self._port}: {self.lost or 'the game does not answer'}")

    def wait(self, seconds: float) -> None:
        if not self.poll() and self.is_open:
            select.select([self], [self] if self.has_unsent else [], [], seconds)
            self.poll()

    def poll(self) -> bool:
        """Send what waits, and take what has come. Say whether anything did."""
        if not self.is_open:
            return False
        heard = False
        try:
            while self.is_open and (response := self._link.receive()) is not None:
                heard, self._heard_at = True, self.clock()
                self._take(response)
            if self.is_open:
                self._look()
                self._link.flush()
        except LinkError as error:
            self._lose(str(error))
        except (ValueError, LookupError, TypeError):
            self._lose("what came does not add up")
        return heard or not self.is_open

    def close(self) -> None:
        self.has_quit = True
        self._link.connection.close()
        if self.pictures is not None:
            self.pictures.close()

    def send(
        self, *words: str, source: Source = Source.PANELS, on_reply: Callable[[Reply], None] | None = None
    ) -> None:
        self._request(wire.Send(next(self._ids), source, list(map(wire.to_wire, words))), on_reply)

    def send_plus(self, head: str, words: tuple[str, ...], on_reply: Callable[[Reply], None]) -> None:
        request = wire.Send(next(self._ids), Source.COMMAND_LINE, list(map(wire.to_wire, words)), wire.to_wire(head))
        self._request(request, on_reply)

    def enter(self, text: str) -> None:
        self._request(wire.Enter(wire.to_wire(text)), None)

    def complete(self, text: str, on_offers: Callable[[list[str]], None]) -> None:
        self._request(wire.Complete(next(self._ids), wire.to_wire(text)), lambda reply: on_offers(reply.result or []))

    def ask(self, question: str, fields: dict[str, Any], on_reply: Callable[[Reply], None]) -> None:
        self._request(wire.Ask(next(self._ids), question, json.dumps(fields)), on_reply)

    def status(self) -> Status:
        assert self._status is not None
        if self.lost:
            state = self._status.state if self._status.failure else "ended"
            return replace(
                self._status,
                state=state,
                loading=False,
                stepping=False,
                seeking=None,
                search=None,
                stop=None,
                note=f"detached: {self.lost}",
            )
        if self.is_silent:
            return replace(self._status, state="hung", stepping=False, note="attached, but the game does not answer")
        return replace(self._status, note=self._status.note or f"attached on port {self._port}")

    def picture(self) -> Picture | None:
        return self.pictures.picture() if self.pictures else None

    def display(self) -> Display:
        return self._display

    def timings(self) -> list[FrameTiming]:
        return self._part("timings", [])

    def cvars(self) -> list[CvarView]:
        return self._part("cvars", [])

    def subsystems(self) -> list[SubsystemView]:
        return self._part("subsystems", [])

    def files(self) -> list[FileView]:
        return self._part("files", [])

    def decls(self) -> list[DeclView]:
        return self._part("decls", [])

    def events(self, most: int) -> EventsView:
        self._most_events = most
        return self._part("events", EventsView((), (), 0))

    def timeline(self, span: Span) -> TimelineView:
        if span != self._span and self._asked is not None:
            self._asked.discard("timeline")
        self._span = span
        return self._part("timeline", TimelineView(span))

    def log(self, after_serial: int) -> tuple[int, list[LogLine]]:
        newer = itertools.takewhile(lambda line: line.serial > after_serial, reversed(self._lines))
        return self._cleared_at, list(newer)[::-1]

    def _part(self, name: str, nothing: T) -> T:
        if name not in self._wanted:
            self._wanted.add(name)
            self.wake()
        part: T = self._parts.get(name, nothing)
        return part

    def _request(
        self, request: wire.Send | wire.Enter | wire.Complete | wire.Ask, on_reply: Callable[[Reply], None] | None
    ) -> None:
        try:
            if not self.is_open:
                raise ValueError(self.lost or "the inspector has left")
            self._link.queue(request, wire.LARGEST_REQUEST)
        except ValueError as error:
            self._fail(f"the command was not sent: {error}", on_reply)
            return
        if not isinstance(request, wire.Enter):
            self._awaited[request.id] = on_reply
        self.wake()

    def _fail(self, error: str, on_reply: Callable[[Reply], None] | None) -> None:
        frame = self._status.frame if self._status else 0
        if on_reply is not None:
            on_reply(Reply(False, frame, error=error))

    def _look(self) -> None:
        if self.is_welcome and (self._asked is None or self._wanted - self._asked):
            parts = self._wanted | ({"picture"} if self.pictures else set())
            self._link.queue(wire.Look(parts, self._log_after, self._most_events, self._span), wire.LARGEST_REQUEST)
            self._asked, self._wanted = (self._asked or set()) | parts, set()

    def _take(self, response: wire.Response) -> None:
        if isinstance(response, wire.Welcome):
            self._status, self._attached_at = response.status, response.log_serial
        elif isinstance(response, wire.Answer):
            if (on_reply := self._awaited.pop(response.id)) is not None:
                on_reply(Reply(**json.loads(response.reply)))
        elif isinstance(response, wire.View):
            self._take_view(response)
        elif response.reason:
            self._lose(response.reason)
        else:
            self.has_quit = True

    def _take_view(self, view: wire.View) -> None:
        self._status, self._display, self._asked = view.status, view.display, None
        self.views += 1
        if view.cleared_at != self._cleared_at:
            self._cleared_at, self._lines = view.cleared_at, []
        lines = [line for line in view.log if line.serial > self._log_after]
        self._lines, self._log_after = (
            (self._lines + lines)[-KEPT_LINES:],
            lines[-1].serial if lines else self._log_after,
        )
        for line in lines:
            if line.serial > self._attached_at:
                self.on_log(line)
        if view.events is not None:
            view.events = _with_known_events(view.events, self._parts.get("events"))
        if view.cvars is not None:
            view.cvars = _with_known_cvars(view.cvars, self._parts.get("cvars", []))
        self._parts |= {name: part for name in _PARTS if (part := getattr(view, name)) is not None}
        if view.picture is not None and self.pictures is not None:
            self.pictures.take(view.picture)

    def _lose(self, why: str) -> None:
        self.lost = why
        awaited, self._awaited = self._awaited, {}
        for on_reply in filter(None, awaited.values()):
            self._fail(f"there was no answer: {why}", on_reply)


def _with_known_events(new: EventsView, old: EventsView | None) -> EventsView:
    """The panels take an object that they have seen before for a row that has not changed."""
    known = {(frame, event): event for frame, event, _ in old.consumed} if old else {}
    return replace(
        new, consumed=tuple((frame, known.get((frame, event), event), fate) for frame, event, fate in new.consumed)
    )


def _with_known_cvars(new: list[CvarView], old: list[CvarView]) -> list[CvarView]:
    known = {view.name: view for view in old}
    views = (replace(view, value=frozen(view.value), default=frozen(view.default)) for view in new)
    return [known[view.name] if known.get(view.name) == view else view for view in views]
