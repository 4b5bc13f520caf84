"""Holds one game's watches and breakpoints, and makes each frame's plan for the probe from them."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import LineStop
from ..core.jobs import Job
from ..core.service import Service
from ..history.background_replay import ReplayTask
from ..history.history import History
from ..probe.frame_request import FrameRequest, LineBreakpoint, NodeRequest, StepMode
from ..probe.observations import Observations
from .breakpoints import MAX_BREAKPOINTS, Breakpoint, Condition
from .hot_reload import HotReload
from .notices import Notices
from .sampler import Sampler
from .samples import Sampled
from .searches import Search
from .selection import Selection
from .watches import MAX_WATCHES, Watch

if TYPE_CHECKING:
    from .persistence import Persistence

MAX_NODES = 500  # of the object tree, in one request

_FRAMES_A_TREE_IS_KEPT = 120  # A panel that is in sight asks again long before that.
_SPARE_FIELDS = 500
_SLOW_FRAME_MS = 50
_SLOWEST_REPLAY = 10  # times what the frame first took


class Debugger(Service):
    def __init__(self, engine: Engine, history: History, hang_seconds: Variable) -> None:
        self.watches: list[Watch] = []
        self.breakpoints: list[Breakpoint] = []
        self.step_mode: StepMode = ""  # for the next frame or the rest of this one
        self.notices = Notices(engine)
        self.selection = Selection(self.watches, lambda: self.sampler.game_changed(is_ready=False))
        self.sampler: Sampler = Sampler(engine, self.selection, hang_seconds, self._sampled)
        self.hot_reload = HotReload(engine, history.seeker, self.notices, lambda: history.is_inspected())
        self._background = history.background
        self._search: tuple[ReplayTask, Search] | None = None  # the latest
        self._engine = engine
        self._numbers = itertools.count(1)
        self._folder: Path | None = None
        self._persistence: Persistence | None = None
        self._tree: list[NodeRequest] = []
        self._tree_until = -1
        self._run = engine.run
        self._counted: LineStop | None = None
        self.hot_reload.on_reloaded = self._follow_lines
        history.on_forget = self._forget
        history.seeker.wants_last_frame = lambda: engine.frames_seen < self._tree_until

    def keep_in(self, folder: Path) -> None:
        self._folder = folder

    def recall(self) -> None:
        """Take up what was kept. Someone who only plays is never stopped by it."""
        if self._folder is None or self._persistence is not None or not (self._folder / "debugger.json").exists():
            return
        watches, breakpoints = self._kept().read()
        if self._kept().file.problem:
            self._engine.log.warning(self._kept().file.problem)
        self.watches += [each for each in watches if self.watch_of(each.expression) is None]
        for each in breakpoints:
            self._add(each)
        self.sampler.game_changed(is_ready=False)

    def store(self) -> None:
        self._engine.views_changed()
        if self._folder is not None:
            self.recall()
            if not self._kept().write(self.watches, self.breakpoints):
                self._engine.log.warning(self._kept().file.problem)

    def watch_of(self, expression: str) -> Watch | None:
        return next((each for each in self.watches if each.expression == expression.strip()), None)

    def add_watch(self, expression: str, is_stored: bool) -> Watch:
        if (watch := self.watch_of(expression)) is None:
            if len(self.watches) >= MAX_WATCHES:
                raise CommandError(f"there can be at most {MAX_WATCHES} watches")
            self.watches.append(watch := Watch(expression, is_stored))
        watch.endless = ""
        self._suspect(expression)
        return watch

    def add_breakpoint(self, new: Breakpoint) -> Breakpoint:
        if len(self.breakpoints) >= MAX_BREAKPOINTS:
            raise CommandError(f"there can be at most {MAX_BREAKPOINTS} breakpoints")
        return self._add(new)

    def search(self, search: Search) -> Job[int | None]:
        """Replay the frames that SEARCH wants, and return the one that it finds. The cursor stays where it is."""
        task = ReplayTask(
            search.title,
            search.stretches(),
            search.total_frames,
            search.has_side_effects,
            is_done=lambda: search.is_over,
            at_start=self.sampler.look,
            divergence_hint=". The expression may have changed the game" if search.has_side_effects else "",
        )
        yield from self._engine.until_between_frames()  # So that any other search has ended.
        self._search = task, search
        try:
            yield from self._background.run(task)
        except CommandError:
            if not search.endless:  # That is the cause of any other problem.
                raise
        if search.error:
            raise CommandError(search.error)
        return search.found

    def follow_tree(self, nodes: list[NodeRequest]) -> None:
        """So that what a frame changes in those nodes can be told."""
        self._tree, self._tree_until = nodes, self._engine.frames_seen + _FRAMES_A_TREE_IS_KEPT

    def game_changed(self, is_ready: bool) -> None:
        if self._run != self._engine.run:
            self._run = self._engine.run
            self._forget(-1)

    def frame_observed(self, seen: Observations | None) -> None:
        engine = self._engine
        waiting = [each for each in self.breakpoints if each.kind == "event"]
        if waiting and engine.control.seek_target is None and engine.game is not None:
            own = [event for frame, _, event in engine.game.own_events()[-100:] if frame == engine.frame]
            for each in waiting:
                if any(map(each.matches, (*engine.journal.events.get(engine.frame, ()), *own))):
                    self._hit(each, f"took the event {each}")

    def tick_ended(self) -> None:
        stop = self._engine.stop
        if stop is None or stop is self._counted or stop.why == "step":
            return
        self._counted, error = stop, "" if stop.why == "breakpoint" else stop.why
        here = [each for each in self.breakpoints if each.kind == "line" and each.file == stop.stack[-1].file]
        if hit := min(here, key=lambda each: abs(each.line - stop.stack[-1].line), default=None):
            hit.hits, hit.error = hit.hits + 1, error
            self._engine.log.write("warning" if error else "notice", f"Stopped at {hit}" + f": {error}" * bool(error))

    def _follow_lines(self, sources: dict[str, bytes]) -> None:
        moved = [each for each in self.breakpoints if each.file in sources]
        for each in moved:
            each.follow(sources[each.file])
        if moved:
            self.store()

    def _kept(self) -> "Persistence":
        from .persistence import Persistence  # msgspec is slow to load, and most runs have nothing kept.

        assert self._folder is not None
        self._persistence = self._persistence or Persistence(self._folder)
        return self._persistence

    def _add(self, new: Breakpoint) -> Breakpoint:
        """It takes the place of one that is like it."""
        alike = next((each for each in self.breakpoints if each.identity == new.identity), None)
        new.number = alike.number if alike else next(self._numbers)
        self._suspect(new.text)
        if new.kind == "expression":
            hit = partial(self._hit, new, f"turned {new.text} true")
            new.condition = Condition(new.text, hit, partial(self._warn_of, new))
        self.breakpoints[:] = [*(each for each in self.breakpoints if each is not alike), new]
        return new

    def _suspect(self, expression: str) -> None:
        if "(" in expression:
            self._engine.replay.watched[expression] = None

    def _hit(self, breakpoint: Breakpoint, how: str) -> None:
        breakpoint.hits += 1
        self._engine.halt("breakpoint")
        self.notices.tell(f"Paused: frame {self._engine.frame:,} {how}.", "accent", "Step Through It", ("traceFrame",))

    def _warn_of(self, breakpoint: Breakpoint, error: str) -> None:
        self._engine.log.warning(f"break {breakpoint}: {error}. That counts as false.")

    def _sampled(self) -> Iterator[Sampled]:
        yield from self.watches
        yield from (each.condition for each in self.breakpoints if each.condition is not None)
        if self._search is not None:
            task, search = self._search
            if task is self._background.task and search.expression:
                yield search

    def add_to_request(self, request: FrameRequest) -> None:
        engine = self._engine
        frame, is_seeking = engine.frame + 1, engine.control.seek_target is not None
        is_passed_through = is_seeking and (frame != engine.control.seek_target or self._background.task is not None)
        if engine.stop is None:
            request.update(self.sampler.plan(frame, is_passed_through))
        if engine.frames_seen < self._tree_until and not is_passed_through:
            is_last = engine.control.paused and not engine.control.steps_left
            request["tree"] = self._tree
            request["spare"] = _SPARE_FIELDS if is_last else 0
        if frame <= len(engine.journal.busy_ms) and (first_ms := engine.journal.busy_ms[frame - 1]) > _SLOW_FRAME_MS:
            # It came to an end before, so being slow again is no hang.
            request["extra_seconds"] = request.get("extra_seconds", 0) + _SLOWEST_REPLAY * first_ms / 1000
        lines = [each for each in self.breakpoints if each.kind == "line"]
        if not is_seeking and (lines or self.step_mode):
            breaks: dict[str, list[LineBreakpoint]] = {}
            for each in lines:
                breaks.setdefault(each.file, []).append((each.line, each.anchor, each.text))
            request["lines"] = {"breaks": breaks, "mode": self.step_mode}
            self.step_mode = ""

    def _forget(self, frame: int) -> None:
        self.selection.track.forget(frame)
        for watch in self.watches:
            watch.forget(frame)
