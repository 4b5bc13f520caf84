"""Holds one game's watches and breakpoints, and adds what they need to each frame's request."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.batch import Batch
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import LineStop
from ..core.jobs import Job
from ..core.service import Service
from ..core.spec import GameSpec
from ..history.background_replay import ReplayTask
from ..history.history import History
from ..probe.frame_request import FrameRequest, NodeRequest
from ..probe.line_report import CONDITION_FAILED, LineReport, Passes
from ..probe.line_request import Leg, StepMode, TraceRequest
from ..probe.observations import Observations
from .break_requests import counting_trace, running_trace
from .breakpoints import MAX_BREAKPOINTS, Breakpoint, Condition
from .hot_reload import HotReload
from .line_logs import LineLogs
from .line_seeker import LineSeeker, allow_for_tracing
from .notices import Notices
from .places import Places, place_of, place_text
from .sampler import Sampler
from .samples import Sampled
from .searches import Search
from .selection import Selection
from .watches import MAX_WATCHES, Watch

if TYPE_CHECKING:
    from .persistence import Persistence

MAX_NODES = 500  # of the object tree, in one request

_MARK_CHANGES_FRAMES = 120  # A panel that is visible asks again long before that.
_SPARE_FIELDS = 500
_SLOW_FRAME_MS = 50
_MAX_REPLAY_SLOWDOWN = 10  # times what the frame first took


class Debugger(Service):
    """Owns the watches, the breakpoints, the selection and hot reload."""

    def __init__(self, engine: Engine, history: History, spec: GameSpec, hang_seconds: Variable) -> None:
        self.watches: list[Watch] = []
        self.breakpoints: list[Breakpoint] = []
        self.step_mode: StepMode | None = None  # for the next frame or the rest of this one
        self.places = Places(engine, spec)
        self.logs = LineLogs(engine, history)
        self.on_forget: list[Callable[[int], None]] = [self.logs.forget]  # What came after that frame no longer holds.
        self.notices = Notices(engine)
        self.line_seeker = LineSeeker(engine, history)
        self.selection = Selection(self.watches, lambda: self.sampler.game_changed(is_ready=False))
        self.sampler: Sampler = Sampler(engine, history.background, self.selection, hang_seconds, self._sampled)
        self.hot_reload = HotReload(engine, history.seeker, self.notices, lambda: history.is_inspected())
        self._background = history.background
        self._seeker = history.seeker
        self._search: tuple[ReplayTask, Search] | None = None  # the latest
        self._engine = engine
        self._numbers = itertools.count(1)
        self._folder: Path | None = None
        self._persistence: Persistence | None = None
        self._tree: list[NodeRequest] = []
        self._tree_until = -1
        self._run = engine.run
        self.hot_reload.on_reloaded = self._follow_lines
        history.on_forget = self._forget
        history.seeker.wants_last_frame = self._wants_last_frame

    def store_in(self, folder: Path) -> None:
        """Set the folder in which the watches and breakpoints are stored between runs."""
        self._folder = folder

    def load_stored(self) -> None:
        """Load the stored watches and breakpoints, once. This is not done for someone who only plays."""
        if self._folder is None or self._persistence is not None or not (self._folder / "debugger.json").exists():
            return
        watches, breakpoints = self._open_persistence().read()
        if self._open_persistence().file.problem:
            self._engine.log.warning(self._open_persistence().file.problem)
        self.watches += [watch for watch in watches if self.watch_of(watch.expression) is None]
        for breakpoint in breakpoints:
            self._add(breakpoint)
        self.sampler.game_changed(is_ready=False)

    def store(self) -> None:
        """Save the watches and breakpoints, and tell the views that they have changed."""
        self._engine.views_changed()
        if self._folder is not None:
            self.load_stored()
            if not self._open_persistence().write(self.watches, self.breakpoints):
                self._engine.log.warning(self._open_persistence().file.problem)

    def watch_of(self, expression: str) -> Watch | None:
        """Return the watch of EXPRESSION, if there is one."""
        return next((watch for watch in self.watches if watch.expression == expression.strip()), None)

    def add_watch(self, expression: str, is_stored: bool) -> Watch:
        """Return the watch of EXPRESSION, adding it if it is new. An earlier fatal error is cleared."""
        watch = self.watch_of(expression)
        if watch is None:
            if len(self.watches) >= MAX_WATCHES:
                raise CommandError(f"there can be at most {MAX_WATCHES} watches")
            watch = Watch(expression, is_stored)
            self.watches.append(watch)
        watch.fatal_error = ""
        self._note_side_effects(expression)
        return watch

    def add_breakpoint(self, new: Breakpoint) -> Breakpoint:
        """Add a breakpoint and return it, or raise `CommandError` if there are too many."""
        if len(self.breakpoints) >= MAX_BREAKPOINTS:
            raise CommandError(f"there can be at most {MAX_BREAKPOINTS} breakpoints")
        return self._add(new)

    def search(self, search: Search) -> Job[int | None]:
        """Replay the frames that SEARCH needs, and return the one that it finds. The cursor stays where it is."""
        task = ReplayTask(
            search.title,
            search.stretches(),
            search.total_frames,
            search.has_side_effects,
            is_done=lambda: search.is_over,
            at_start=self.sampler.sample_now,
            divergence_hint=". The expression may have changed the game" if search.has_side_effects else "",
        )
        yield from self._engine.until_between_frames()  # So that any other search has ended.
        self._search = task, search
        try:
            yield from self._background.run(task)
        except CommandError:
            if not search.fatal_error:  # That is the cause of any other problem.
                raise
        if search.error:
            raise CommandError(search.error)
        return search.found

    def follow_tree(self, nodes: list[NodeRequest]) -> None:
        """Have the probe mark what each of the next frames changes in NODES."""
        self._tree = nodes
        self._tree_until = self._engine.frames_seen + _MARK_CHANGES_FRAMES

    def frame_observed(self, observations: Observations | None) -> None:
        engine = self._engine
        waiting = [breakpoint for breakpoint in self.breakpoints if breakpoint.kind == "event"]
        if waiting and engine.control.seek_target is None and engine.game is not None:
            own = [event for frame, _, event in engine.game.own_events()[-100:] if frame == engine.frame]
            for breakpoint in waiting:
                if any(map(breakpoint.matches, (*engine.journal.events.get(engine.frame, ()), *own))):
                    self._hit(breakpoint, f"took the event {breakpoint}")

    def stopped_at_line(self, stop: LineStop) -> None:
        """Count a hit for the breakpoint that has stopped the frame."""
        if stop.passes is not None:
            self._take_passes(stop.frame, stop.passes, is_whole=False)
        if (hit := self.breakpoint_numbered(stop.breakpoint)) is None:
            return
        hit.hits += hit.counter is None
        hit.error = stop.why if stop.why.startswith(CONDITION_FAILED) else ""
        if hit.kind == "raise":
            self._engine.log.write("notice", f"Stopped at {place_text(place_of(stop))}, which {stop.why}")
        elif hit.kind == "change" and not hit.error:
            self._engine.log.write("notice", f"Stopped at {place_text(place_of(stop))}: {stop.why}")
        elif hit.error:
            self._engine.log.write("warning", f"Stopped at {hit}: {hit.error}")
        else:
            self._engine.log.write("notice", f"Stopped at {hit}")

    def lines_traced(self, report: LineReport) -> None:
        if self._background.is_active:
            return
        if "passes" in report:
            self._take_passes(report["frames"][1], report["passes"], is_whole=True)
        if "late_change" in report and self._engine.control.seek_target is None:
            self.stop_after_frame(report["frames"][1], *report["late_change"])

    def stop_after_frame(self, frame: int, number: int, why: str) -> None:
        """Pause for the data breakpoint NUMBER, whose value has changed in the last line of FRAME."""
        if (hit := self.breakpoint_numbered(number)) is not None:
            hit.hits += hit.counter is None
            self._engine.halt("breakpoint")
            self.notices.post(f"Paused after frame {frame:,}: {why}.", "accent", "Step Back", ("stepBack",))

    def breakpoint_numbered(self, number: int) -> Breakpoint | None:
        return next((breakpoint for breakpoint in self.breakpoints if breakpoint.number == number), None)

    def _take_passes(self, frame: int, passes: Passes, is_whole: bool) -> None:
        """Log the breakpoints' messages, and note their hits in FRAME, which has ended if IS_WHOLE."""
        for message in passes["messages"]:
            self._engine.log.write("notice", message)
        hits = dict(passes["hits"])
        for breakpoint in self.breakpoints:
            if (counter := breakpoint.counter) is not None and counter.serial in hits:
                breakpoint.hits = counter.hits_before(frame) + hits[counter.serial]
                if is_whole:
                    counter.take(frame, hits[counter.serial])

    def _wants_last_frame(self) -> bool:
        """Whether a seek must run its last frame: to mark what that changes, or to see where the selection is drawn."""
        has_selection = bool(self.selection.paths.chosen) and not self._background.is_active
        return has_selection or self._engine.frames_seen < self._tree_until

    def _follow_lines(self, sources: dict[str, bytes]) -> None:
        self.logs.follow(sources)
        moved = [breakpoint for breakpoint in self.breakpoints if breakpoint.file in sources]
        for breakpoint in moved:
            breakpoint.follow(sources[breakpoint.file])
        if moved:
            self.store()

    def _open_persistence(self) -> "Persistence":
        from .persistence import Persistence  # msgspec is slow to load, and most runs have nothing stored.

        assert self._folder is not None
        self._persistence = self._persistence or Persistence(self._folder)
        return self._persistence

    def _add(self, new: Breakpoint) -> Breakpoint:
        """Add a breakpoint. It replaces one with the same identity, and takes over that one's number."""
        alike = next((older for older in reversed(self.breakpoints) if new.replaces(older)), None)
        new.number = alike.number if alike else next(self._numbers)
        self._note_side_effects(new.text)
        self._note_side_effects(new.message)
        if new.kind == "expression":
            hit = partial(self._hit, new, f"turned {new.text} true")
            new.condition = Condition(new.text, hit, partial(self._warn_of, new))
        self.breakpoints[:] = [*(breakpoint for breakpoint in self.breakpoints if breakpoint is not alike), new]
        return new

    def _note_side_effects(self, expression: str) -> None:
        """Note an expression that calls something, as a possible cause of a replay that differs."""
        if "(" in expression:
            self._engine.replay.watched[expression] = None

    def _hit(self, breakpoint: Breakpoint, how: str) -> None:
        breakpoint.hits += 1
        self._engine.halt("breakpoint")
        self.notices.post(f"Paused: frame {self._engine.frame:,} {how}.", "accent", "Step Through It", ("traceFrame",))

    def _warn_of(self, breakpoint: Breakpoint, error: str) -> None:
        self._engine.log.warning(f"break {breakpoint}: {error}. That counts as false.")

    def _sampled(self) -> Iterator[Sampled]:
        """Yield all the expressions that are evaluated after each frame."""
        yield from self.watches
        yield from (breakpoint.condition for breakpoint in self.breakpoints if breakpoint.condition is not None)
        if self._search is not None:
            task, search = self._search
            if task is self._background.task and search.expression:
                yield search

    def add_to_request(self, request: FrameRequest) -> None:
        engine = self._engine
        frame = engine.frame + 1
        is_seeking = engine.control.seek_target is not None
        is_passed_through = is_seeking and (frame != engine.control.seek_target or self._background.task is not None)
        has_samples = self.watches or self.breakpoints or self._background.is_active or self.selection.has_outlines()
        if has_samples and engine.stop is None:
            request.update(self.sampler.request_for(frame, is_passed_through))
        if engine.frames_seen < self._tree_until and not is_passed_through:
            is_last = engine.control.paused and not engine.control.steps_left
            request["tree"] = self._tree
            request["spare"] = _SPARE_FIELDS if is_last else 0
        self.allow_for_slow_frame(request)
        if self.breakpoints or self.step_mode:
            trace = self._trace_for(frame if engine.stop is None else engine.stop.frame)
            if self.step_mode is not None and not is_seeking:
                trace["route"] = [Leg(self.step_mode)]
                self.step_mode = None
            if trace:
                request["trace"] = trace
            if "changes" in trace:
                allow_for_tracing(engine, frame, request)

    def add_to_loading(self, request: FrameRequest) -> None:
        if self._run != self._engine.run:
            self._run = self._engine.run
            self._forget(-1)
        if trace := self._trace_for(0):
            request["trace"] = trace
            allow_for_tracing(self._engine, 0, request)

    def _trace_for(self, frame: int) -> TraceRequest:
        """Return what the breakpoints ask of FRAME, which is about to begin or to resume."""
        if self._engine.control.seek_target is None:
            return running_trace(self.breakpoints, frame)
        is_stepped_through = self._engine.stop is not None or self._seeker.is_entering(frame)
        return counting_trace(self.breakpoints, frame) if is_stepped_through else {}

    def plan_batch(self, batch: Batch) -> None:
        for sampled in self._sampled():
            if not sampled.fatal_error:
                batch.end_before(sampled.needs_frame)
        if not self.selection.paths.is_fixed:
            batch.end_before(self.selection.paths.needs_frame)

    def allow_for_slow_frame(self, request: FrameRequest) -> None:
        """Give the next frame more time if it was slow before. It came to an end then, so that is no hang."""
        busy_ms = self._engine.journal.busy_ms
        frame = self._engine.frame + 1
        if frame <= len(busy_ms) and (first_ms := busy_ms[frame - 1]) > _SLOW_FRAME_MS:
            request["extra_seconds"] = request.get("extra_seconds", 0) + _MAX_REPLAY_SLOWDOWN * first_ms / 1000

    def _forget(self, frame: int) -> None:
        self.selection.paths.forget(frame)
        for watch in self.watches:
            watch.forget(frame)
        for breakpoint in self.breakpoints:
            if breakpoint.counter is not None:
                breakpoint.counter.forget(frame)
        for forget in self.on_forget:
            forget(frame)
