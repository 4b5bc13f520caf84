"""The game's side of its conversation with the engine: waiting for messages, and asking for what the game needs."""

from __future__ import annotations

import base64
import os
from _thread import RLock
from collections.abc import Callable
from typing import NoReturn

from ..data.loaded import DataReply
from ..numbers.catalog import Amount, Catalog
from ..protocol import AssetVersion, Launch, Need, ProtocolError, ToEngine, ToGame, Tunable, TunableValue
from ..sandbox.sandbox import GoLiveRequest
from .lockstep import Lockstep
from .wire import Wire

_POLL_SECONDS = 0.001


class EngineConnection:
    """Waits for messages and asks the engine questions. Any thread may ask, and they take turns to read."""

    def __init__(self, wire: Wire[ToEngine, ToGame], lockstep: Lockstep) -> None:
        self.wire = wire
        self.before_exit: Callable[[], None] = lambda: None  # called when the engine has closed the connection
        self.before_sending: Callable[[], None] = lambda: None  # called for each message from the game's loop
        self.deferred: list[ToEngine] = []  # from other threads, to be sent before the next report
        self._lockstep = lockstep
        self._reading = RLock()
        self._taking = RLock()
        self._asking: dict[str, RLock] = {}  # by the kind of reply
        self._awaited: set[str] = set()  # the kinds of reply that a thread is waiting for

    def next_message(self) -> ToGame:
        """Wait for the next message. Exit if the engine has gone."""
        with self._reading:
            while not self.wire.inbox:
                if not self.wire.receive():
                    self._exit()
            if not self._awaited:  # This is the usual case, and runs in every frame.
                return self.wire.inbox.popleft()
            while (message := self._take(self._is_for_loop)) is None:
                self._receive()
        return message

    def wait_for_launch(self) -> Launch:
        """Wait for the engine's first message."""
        message = self.next_message()
        if message["kind"] != "launch":
            raise ProtocolError(f"the first message was `{message['kind']}`")
        return message

    def notify(self, message: ToEngine) -> None:
        """Send MESSAGE, which gets no reply. From another thread, it waits for the end of the frame."""
        if self._lockstep.is_game_thread:
            self.before_sending()
            self.wire.send(message)
        else:
            self.deferred.append(message)

    def send_deferred(self) -> None:
        """Send the messages that other threads have left."""
        with self._taking:
            while self.deferred:
                self.wire.send(self.deferred.pop(0))

    def compiled(self, module: str, filename: str, source: bytes) -> None:
        """Send the source of one of the game's own modules."""
        text = base64.b64encode(source).decode()
        self.notify({"kind": "compiled", "module": module, "file": filename, "source": text})

    def overridden(self, names: list[str]) -> list[str]:
        """Return those of NAMES that the user has set."""
        reply = self._ask({"kind": "need_overrides", "names": names})
        return reply["names"] if reply is not None and reply["kind"] == "overrides" else []

    def starting_value(self, tunable: Tunable) -> TunableValue | None:
        """Return the value that the user has given TUNABLE."""
        reply = self._ask({"kind": "need_starting_value", "tunable": tunable})
        return reply["value"] if reply is not None and reply["kind"] == "starting_value" else tunable["value"]

    def starting_numbers(self, catalog: Catalog) -> dict[str, Amount]:
        """Return the values that the user has given the numbers in CATALOG."""
        reply = self._ask({"kind": "need_starting_numbers", "catalog": catalog}) if catalog["entries"] else None
        return reply["values"] if reply is not None and reply["kind"] == "starting_numbers" else {}

    def line(self, number: int) -> str:
        """Return that line of standard input, once the user or the journal has given it."""
        reply = self._ask({"kind": "need_line", "number": number})
        return reply["text"] if reply is not None and reply["kind"] == "line" else ""

    def music_length(self, data: str) -> float | None:
        """Return the length in seconds of a music file in base 64, or None if the engine cannot stream it."""
        reply = self._ask({"kind": "need_music_length", "data": data})
        return reply["seconds"] if reply is not None and reply["kind"] == "music_length" else None

    def asset_version(self, path: str, known: str) -> AssetVersion | None:
        """Return the version of the file PATH that a replay must load. Its contents are left out if it is KNOWN."""
        reply = self._ask({"kind": "need_asset_version", "path": path, "known": known})
        return reply if reply is not None and reply["kind"] == "asset_version" else None

    def data_file(self, path: str, module: str, data: bytes) -> DataReply:
        """Report that the game has read DATA from the JSON or TOML file PATH."""
        text = base64.b64encode(data).decode()
        reply = self._ask({"kind": "need_data_file", "path": path, "module": module, "data": text})
        if reply is None or reply["kind"] != "data_file":
            return DataReply()
        earlier = None if reply["data"] is None else base64.b64decode(reply["data"])
        return DataReply(reply["is_save"], earlier, reply["until"])

    def live_permission(self) -> GoLiveRequest | None:
        """Return how to leave the replay, or None if the game must stay in it."""
        reply = self._ask({"kind": "need_live_permission"})
        return reply["how"] if reply is not None and reply["kind"] == "live_permission" else None

    def _ask(self, need: Need) -> ToGame | None:
        """Send NEED and wait for its reply, leaving other messages in order. Return None in a worker process."""
        if not self._lockstep.loop_ident:
            return None
        if self._lockstep.is_game_thread:
            self.before_sending()
        kind = need["kind"].removeprefix("need_")
        with self._asking.setdefault(kind, RLock()):  # A reply does not say which of two such needs it is for.
            self._awaited.add(kind)
            try:
                self.send_deferred()
                self.wire.send(need)
                while (reply := self._take(lambda message: message["kind"] == kind)) is None:
                    # Another thread may be reading, and may get the reply and then wait for a message of its own.
                    if self._reading.acquire(timeout=_POLL_SECONDS):
                        try:
                            if all(message["kind"] != kind for message in list(self.wire.inbox)):
                                self._receive()
                        finally:
                            self._reading.release()
                return reply
            finally:
                self._awaited.discard(kind)

    def _take(self, is_wanted: Callable[[ToGame], bool]) -> ToGame | None:
        """Remove and return the first message that has come and IS_WANTED."""
        with self._taking:
            for index, message in enumerate(list(self.wire.inbox)):
                if is_wanted(message):
                    del self.wire.inbox[index]
                    return message
        return None

    def _receive(self) -> None:
        if not self.wire.receive():
            self._exit()

    def _is_for_loop(self, message: ToGame) -> bool:
        return message["kind"] not in self._awaited

    def _exit(self) -> NoReturn:
        self.before_exit()
        os._exit(0)  # Not by an exception, because many games have a bare `except:`.
