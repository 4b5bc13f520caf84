"""Sends edits of numbers and constants to the probe, and reads back which numbers the game has."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..probe.questions import NumbersState, Tuned
from .cvars.registry import Cvars
from .data_files import DataFiles
from .errors import counted
from .game import Answer, GameLibrary
from .jobs import Job, Yield
from .journal.replay import Replay
from .log import Log
from .number_overrides import NumberOverrides

# A journal without this in its setup is from a version in which a constant's copies kept their value.
FOLLOWS_CONSTANTS = "followsConstants"


class TuningLink:
    """Keeps the engine's view of the numbers in step with the game, by asking it between its frames."""

    def __init__(
        self,
        cvars: Cvars,
        log: Log,
        game: Callable[[], GameLibrary | None],
        replay: Callable[[], Replay],
        on_change: Callable[[], None],
    ) -> None:
        self.overrides = NumberOverrides(cvars, log, replay)
        self.data_files = DataFiles(self.overrides, replay)
        self.notes: dict[str, str] = {}  # why, for each cvar whose edit has not reached all of the game
        self.reaches: dict[str, str] = {}  # what the user's last edit of each cvar did to the live objects
        self.refusals: dict[str, str] = {}  # why the game refused that edit, or ""
        self.what_if_refusals: dict[str, str] = {}  # the same for the edits of the what-if that is under way
        self._numbers = cvars.numbers
        self._numbers.on_change = self.write
        self._log = log
        self._game = game
        self._replay = replay
        self._on_change = on_change
        self._changes = 0
        self._state: tuple[object, ...] = ()
        self._asked_at: tuple[int, int] | None = None  # the frame and `_changes` at the last read
        self._is_reading = False

    def begin_load(self) -> None:
        """Prepare for a game's first load in this run."""
        replay = self._replay()
        if replay.mode == "live":
            replay.journal.note("setup", FOLLOWS_CONSTANTS, True)
        self._numbers.clear()
        self.data_files.begin_run()
        self.overrides.lost.clear()
        self.reaches = {}
        self._state = ()
        self.game_replaced()

    def game_replaced(self) -> None:
        """Note that the game is being restored or loaded."""
        self.notes = {}
        self.what_if_refusals = {}
        self._state = ()
        self.game_changed()

    def game_changed(self) -> None:
        self._changes += 1

    def write(self, name: str, value: Any, is_replayed: bool = False, place: str = "") -> None:
        """Give a number or a hosted game's constant a new value. PLACE is that of the edit that IS_REPLAYED."""
        game = self._game()
        if game is None:
            return
        self.game_changed()
        self.refusals.pop(name, None)
        follows = bool(self._replay().journal.tables["setup"].get(FOLLOWS_CONSTANTS))
        plain = list(value) if isinstance(value, tuple) else value
        on_answer = partial(self._written, name, is_replayed)
        is_journalled = is_replayed and not self._replay().is_what_if
        recorded = self._replay().journal.tables["numbers"].get(place or name) if is_journalled else None
        game.ask(
            {"kind": "tune", "name": name, "value": plain, "follows_constants": follows, "recorded": recorded},
            on_answer,
        )

    def refresh(self) -> None:
        """Ask for the state of the numbers if it may have changed, without waiting."""
        game = self._game()
        now = self._replay().frame, self._changes
        if game is not None and not self._is_reading and self._asked_at != now:
            self._is_reading = True
            self._asked_at = now
            game.ask({"kind": "numbers", "known": self._numbers.known_keys}, partial(self._read, self._changes))

    def wait(self) -> Job[None]:
        """Wait for the answer to `refresh`."""
        while self._is_reading:
            yield Yield.WAITING

    def _written(self, name: str, is_replayed: bool, answer: Answer[Tuned]) -> None:
        if self._replay().is_what_if:
            self.what_if_refusals[name] = answer["error"] if "error" in answer else answer["value"]["refusal"]
        if "error" in answer:
            if answer.get("is_unanswered"):  # The override applies at the next restart.
                return
            if is_replayed:
                self._log.warning(f"the game refused a new value for {name}: {answer['error']}")
            else:
                self.refusals[name] = f"the game refused it: {answer['error']}"
            return
        tuned = answer["value"]
        if tuned["note"]:
            self.notes[name] = tuned["note"]
        if is_replayed:
            return
        self.reaches[name] = _reach_text(tuned)
        self.refusals[name] = tuned["refusal"]
        if tuned["note"]:
            self._log.warning(
                f"{name} has not changed everywhere: {tuned['note']}. `applyFromStart` replays the game with it."
            )

    def _read(self, changes: int, answer: Answer[NumbersState]) -> None:
        self._is_reading = False
        if "error" in answer or changes != self._changes:  # An edit has overtaken it.
            return
        state = answer["value"]
        for catalog in state["catalogs"]:
            if catalog["module"] in self._numbers.files:
                self.overrides.follow_reload(catalog)
            else:
                self._numbers.add(catalog)
        self._numbers.update(state["keys"], state["values"])
        self.notes = state["notes"]
        summary = state["keys"], state["values"], dict(state["notes"])
        if summary != self._state:
            self._state = summary
            self._on_change()


def _reach_text(tuned: Tuned) -> str:
    if not tuned["reached"] and not tuned["left"]:
        return ""
    left = f", and left {tuned['left']:,} with another value alone" if tuned["left"] else ""
    return f"reached {counted(tuned['reached'], 'live object')}{left}"
