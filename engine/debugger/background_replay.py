"""Replays the frames that a search needs, and brings the cursor back. No command runs until it has."""

from collections.abc import Callable, Iterator
from typing import Any

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job, Yield
from ..core.service import Service
from ..history.seek import Seeker
from .searches import Rerun, Search


class Scanner(Service):
    """It is the `Errand` that `Seeker` runs."""

    def __init__(self, engine: Engine, seeker: Seeker, look: Callable[[], None]) -> None:
        self.search: Search | None = None  # while it is on its way out
        self.title = ""
        self.home = 0
        self.has_side_effects = False
        self.failure_at_home = engine.failure
        self._engine = engine
        self._seeker = seeker
        self._look = look
        self._stretches: Iterator[tuple[int, int]] = iter(())
        self._crashes_again = False
        self._problems: list[str] = []

    @property
    def is_away(self) -> bool:
        return self._seeker.errand is self

    @property
    def is_returning(self) -> bool:
        return self.search is None

    @property
    def progress(self) -> float:
        if (search := self.search) is None:
            return 1.0
        return min(1.0, (search.passed + max(0, self._engine.frame - search.stretch[0])) / max(1, search.total))

    def run(self, search: Search) -> Job[int | None]:
        engine = self._engine
        yield from engine.until_between_frames()
        if engine.boot.failure or engine.replay.divergence is not None:
            raise CommandError(engine.boot.failure or f"{engine.replay.divergence}. Go back to a true frame first")
        self.search, self.title, self._stretches = search, search.title, search.stretches()
        self.home, self.failure_at_home, self.has_side_effects = engine.frame, engine.failure, search.has_side_effects
        problems = self._problems = []
        ending = engine.journal.ending
        self._crashes_again = engine.state == "crashed" and ending is not None and ending.frame == len(engine.journal)
        engine.paused |= engine.failure is not None and not self._crashes_again
        self._go_on()
        try:
            while self.is_away and self._problems is problems:
                yield Yield.WAITING
        except GeneratorExit:  # Whoever asked has left.
            if self.is_away and self._problems is problems:
                self.stop()
            raise
        if problem := search.error if search.endless or not problems else problems[0]:
            raise CommandError(problem)
        return search.found

    def stop(self) -> None:
        if self.search is not None:
            self._problems.append("the search was stopped")
            self._turn_back()

    def blocked(self, why: str) -> None:
        self._problems.append(why)
        if self.search is not None:
            self._turn_back()

    def give_way(self) -> None:
        self._problems += ["the search gave way to another command"] * (self.search is not None)
        self.search = None
        self._seeker.end_errand()

    def frame_looked_at(self, seen: dict[str, Any] | None) -> None:
        if (search := self.search) is not None:
            self._seeker.replay_from = max(search.stretch[0], self._engine.frame)
            if isinstance(search, Rerun) and self._engine.frame == search.stretch[1]:
                search.seen, search.is_over = seen, True
            self._check(search)

    def between_frames(self) -> None:
        engine = self._engine
        if self.search is not None and not engine.needs_seek_plan:
            self._check(self.search)
        if self.is_away and engine.seek_target is None:
            if self.search is None:
                if engine.replay.divergence is not None:  # It may show only on the way back.
                    self._problems.append(str(engine.replay.divergence))
                self._seeker.end_errand()
                engine.changes += 1
            elif engine.failure is not None and engine.frame < self.search.stretch[1]:
                self._problems.append(f"the search ended early, as {engine.why_stopped}")
                self._turn_back()
            else:
                self._go_on()
            self.wait_ms = 0

    def tick_began(self) -> None:
        self.wait_ms = Service.wait_ms

    def _check(self, search: Search) -> None:
        replay = self._engine.replay
        if search.is_over:
            replay.flush_hash()
        if replay.divergence is not None and not self._engine.needs_seek_plan:
            blame = ". The expression may have changed the game" * bool(search.expression and self.has_side_effects)
            self._problems.append(f"{replay.divergence}{blame}")
            self._turn_back()
        elif search.is_over and replay.divergence is None:
            self._turn_back()

    def _go_on(self) -> None:
        if (stretch := next(self._stretches, None)) is None:
            self._turn_back()
            return
        self._seeker.run_errand(self, *stretch, must_restore=self.has_side_effects and self.is_away)
        if self._engine.frame == stretch[0]:
            self._look()

    def _turn_back(self) -> None:
        self.search, journal = None, self._engine.journal
        home = self.home + 1 if self._crashes_again and self.home < len(journal) else min(self.home, journal.newest)
        is_evaluated = self.home in self._engine.replay.evaluated  # What that did is only in the checkpoint.
        self._seeker.run_errand(self, self._seeker.usual_replay_from(home), home, self.has_side_effects or is_evaluated)
