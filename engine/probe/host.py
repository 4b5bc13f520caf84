"""Runs a hosted game in its own process, and answers the engine between its frames."""

from __future__ import annotations

import faulthandler
import os
import socket
import sys
import threading
import traceback
from collections.abc import Collection
from time import perf_counter
from types import FrameType
from typing import Any, NoReturn

from . import time_hooks
from .entry import Entry, LaunchError
from .evaluate import EvaluationError, evaluate, stack_locals
from .leaving import finish_up, flush_open_files
from .lockstep import Lockstep
from .pixels import PixelWriter
from .seeding import seed_generators
from .tracebacks import describe, summarise
from .tunables import Tunables
from .wire import Message, Wire


def main(socket_descriptor: int, pixel_descriptor: int) -> None:
    for descriptor in (socket_descriptor, pixel_descriptor):
        os.set_inheritable(descriptor, False)
    faulthandler.enable()
    Host(Wire(socket.socket(fileno=socket_descriptor)), PixelWriter(pixel_descriptor)).run()


class Host:
    def __init__(self, wire: Wire, pixels: PixelWriter) -> None:
        self._wire = wire
        self._pixels = pixels
        self._lockstep = Lockstep(self._park)
        self._resumed_at = perf_counter()
        self._stack: list[FrameType] | None = None
        self._forked = False
        os.register_at_fork(after_in_child=self._leave_lockstep)

    def run(self) -> None:
        request = self._next(("launch",))
        try:
            from .pygame import PygameHooks
        except ImportError as error:
            self._wire.send("refused", reason=_no_pygame(error))
            return
        self._hooks = PygameHooks(self._lockstep, self._pixels)
        time_hooks.install(self._lockstep, request["epoch_ms"])
        seed_generators(request["seed"])
        self._tunables = Tunables(self, self._hooks.sequence_types)
        self._tunables.install()
        self._entry = Entry(request, self._tunables)
        self._wire.send("hello", library=self._hooks.version, python=sys.version.split()[0])
        self._play()
        self._serve(())  # Stay, so that `eval` and `get` still work on what the game left behind.

    def _play(self) -> None:
        crash = None
        try:
            self._entry.run()
        except SystemExit as request:
            if request.code is not None and not isinstance(request.code, int):
                print(request.code, file=sys.stderr)
        except LaunchError as error:
            crash = {"summary": str(error), "text": str(error), "frames": []}
        except BaseException as error:
            crash = describe(error)
            self._stack = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        self._lockstep.suspended = True
        finish_up()
        if self._forked:
            os._exit(0 if crash is None else 1)
        self._report("ended" if crash is None else "crashed", crash=crash)

    def _leave_lockstep(self) -> None:
        self._forked = self._lockstep.suspended = True

    def _park(self, asked_ms: int | None) -> int:
        self._report("parked", asked_ms=asked_ms)
        self._lockstep.suspended = True
        frame = self._serve(("frame",))
        self._lockstep.suspended = False
        self._hooks.deliver(frame["events"], frame["mouse_over"])
        self._resumed_at = perf_counter()
        return int(frame["dt_ms"])

    def _report(self, kind: str, **fields: Any) -> None:
        picture = self._pixels.publish()
        busy_ms = (perf_counter() - self._resumed_at) * 1000
        self._wire.send(kind, picture=picture, busy_ms=busy_ms, **self._hooks.frame_report(), **fields)

    def _serve(self, until: Collection[str]) -> Message:
        while True:
            message = self._next()
            if message["kind"] in until:
                return message
            try:
                self._wire.send("answer", id=message["id"], value=self._answer(message))
            except EvaluationError as error:
                self._wire.send("answer", id=message["id"], error=str(error))
            except Exception as error:  # A game's metaclass or property may refuse a write.
                self._wire.send("answer", id=message["id"], error=summarise(error))

    def _answer(self, request: Message) -> Any:
        if request["kind"] == "eval":
            frames = self._stack or [frame for frame, _ in traceback.walk_stack(sys._getframe())][::-1]
            scope = {**self._entry.namespace, **stack_locals(frames)}
            return evaluate(request["expression"], scope, request["seconds"])
        if request["kind"] == "write":
            self._tunables.write(request["name"], request["value"])
            return None
        return self._tunables.changes()

    def overridden(self, names: list[str]) -> list[str]:
        return list(self._ask("overridden", [], names=names))

    def starting_value(self, tunable: dict[str, Any]) -> Any:
        return self._ask("starting_value", tunable["value"], tunable=tunable)

    def _ask(self, question: str, otherwise: Any, **fields: Any) -> Any:
        if self._forked or threading.current_thread() is not threading.main_thread():
            return otherwise  # The wire is the main thread's.
        self._wire.send(question, **fields)
        return self._next(("reply",))["value"]

    def _next(self, kinds: Collection[str] | None = None) -> Message:
        """Wait for the first message of one of KINDS, and leave the others in order."""
        while True:
            for message in self._wire.inbox:
                if kinds is None or message["kind"] in kinds:
                    self._wire.inbox.remove(message)
                    return message
            if not self._wire.receive():
                _leave()


def _no_pygame(error: ImportError) -> str:
    return (
        f"{sys.executable} cannot import pygame ({error}). Install it with "
        f"`{sys.executable} -m pip install pygame-ce`, or choose the game's own interpreter with --python."
    )


def _leave() -> NoReturn:
    flush_open_files()
    os._exit(0)  # Not an exception: many games have a bare `except:`.
