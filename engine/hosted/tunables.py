"""Keeps the engine's cvars and a hosted game's variables in step, by asking it between its frames."""

from collections.abc import Callable
from typing import Any

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.jobs import Job
from ..probe.host.wire import Message
from .mirror import CvarMirror
from .requests import Requests


class HostedTunables:
    def __init__(
        self, engine: Engine, requests: Requests, hang_seconds: Variable, is_loaded: Callable[[], bool]
    ) -> None:
        self.mirror = CvarMirror(engine.cvars, self.write)
        self.restart_notes: dict[str, str] = {}
        self.is_stale = True
        self._engine = engine
        self._log = engine.log
        self._requests = requests
        self._hang_seconds = hang_seconds
        self._is_loaded = is_loaded
        self._is_unknown = False  # The process is another, so what it last reported is not what we last heard.
        self._warned_of_stale = False
        self._asked: int | None = None

    def start_again(self, restart_notes: dict[str, str]) -> None:
        self.restart_notes, self._asked = dict(restart_notes), None
        self.is_stale = self._is_unknown = True

    def sync(self) -> Job[None]:
        self.refresh()
        while self._asked is not None and self._requests.can_be_answered:
            yield from self._requests.await_answer(self._asked, self._hang_seconds.value)
            self.refresh()
        if self._is_loaded() and self.is_stale and not self._requests.can_be_answered and not self._warned_of_stale:
            self._warned_of_stale = True
            self._log.warning("the game cannot answer, so its cvars are shown as they were last read")

    def refresh(self) -> None:
        if self.is_stale and self._asked is None and self._is_loaded() and self._requests.can_be_answered:
            self.is_stale = False
            self._asked = self._requests.send("changes", self._arrived, everything=self._is_unknown)

    def write(self, name: str, value: Any, warns: bool = True) -> None:
        if not self._requests.can_be_answered:
            return  # The override applies at the next restart.

        def check(answer: Message) -> None:
            if "error" in answer:
                self._log.warning(f"the game refused a new value for {name}: {answer['error']}")
            elif not answer["value"] or value == self.mirror.at_start.get(name):
                self.restart_notes.pop(name, None)
            elif name not in self.restart_notes:
                first, *others = answer["value"]
                note = self.restart_notes[name] = first + f" (and {len(others)} more)" * bool(others)
                if warns:
                    self._log.warning(
                        f"{name} has not changed everywhere: {note}. `restart` applies it from the start."
                    )

        self._requests.send("write", check, name=name, value=value)
        self.is_stale = True

    def _arrived(self, answer: Message) -> None:
        self.mirror.update(answer.get("value", []), self._is_unknown)
        self._asked, self._is_unknown = None, False
        if answer.get("value"):
            self._engine.views_changed()
