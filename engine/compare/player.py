"""Plays attempts at the loop in the background, and measures them."""

from collections.abc import Iterator, Sequence

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.journal.journal import Edit
from ..core.service import Service
from ..debugger.debugger import Debugger
from ..debugger.samples import error_in, is_fatal
from ..history.background_replay import ReplayTask, Stretch
from ..history.history import History
from ..probe.frame_request import FrameRequest
from ..probe.observations import Observations
from .attempts import Measurements
from .tracking import Subject, Tracker, choose_subject


class AttemptPlayer(Service):
    """Plays each attempt as a what-if, so that the history stays as it is."""

    follows_what_ifs = True

    def __init__(self, engine: Engine, history: History, debugger: Debugger) -> None:
        self.restart_notes: dict[str, str] = {}  # the cvars that the last attempts could not change everywhere
        self._engine = engine
        self._history = history
        self._debugger = debugger
        self._measurements = Measurements("")  # of the attempt that is being played
        self._tracker = Tracker(debugger.selection, Subject())
        self._fatal_error = ""

    def play(
        self, title: str, loop: tuple[int, int], attempts: Sequence[Sequence[Edit]], expression: str
    ) -> Job[list[Measurements]]:
        """Play LOOP once with each of the lists of edits in ATTEMPTS. Raise `CommandError` if that is cut short."""
        first, last = loop
        measured: list[Measurements] = []
        selection = self._debugger.selection
        tuning = self._engine.tuning
        subject = yield from choose_subject(self._engine, self._history.seeker, self._debugger, loop, expression)
        if subject.path:
            yield from selection.measure("" if subject.is_selected else subject.path)

        def stretches() -> Iterator[Stretch]:
            for edits in attempts:
                self._measurements = Measurements(expression)
                self._tracker = Tracker(selection, subject)
                measured.append(self._measurements)
                stretch = Stretch(first, last, what_if=tuple(edits))
                yield stretch
                self._measurements.problem = stretch.why_ended or _failures(self._measurements)
                self.restart_notes |= tuning.notes
                if refusal := next(filter(None, (tuning.what_if_refusals.get(edit.name) for edit in edits)), ""):
                    measured[-1] = Measurements(expression, problem=f"the game refused this value: {refusal}")

        yield from self._engine.until_between_frames()  # So that any other background replay has ended.
        self._fatal_error = ""
        self.restart_notes = {}
        total_frames = (last - first) * len(attempts)
        yield from self._history.background.run(
            ReplayTask(title, stretches(), total_frames, has_side_effects=True, is_done=lambda: bool(self._fatal_error))
        )
        errors = [error_in(result) for measurements in measured for result in measurements.results]
        if self._fatal_error or (errors and all(errors)):
            raise CommandError(self._fatal_error or errors[0])
        return measured

    def add_to_request(self, request: FrameRequest) -> None:
        if not self._engine.replay.is_what_if:
            return
        self._debugger.allow_for_slow_frame(request)
        request.update(self._tracker.request_for(self._engine.frame + 1))
        if self._measurements.expression:
            request["samples"] = [("value", self._measurements.expression)]
            request["seconds"] = self._debugger.sampler.seconds_allowed

    def frame_observed(self, observations: Observations | None) -> None:
        if not self._engine.replay.is_what_if or observations is None:
            return
        self._measurements.positions.append(self._tracker.position_in(observations))
        for result in observations.get("samples", ()):
            self._measurements.results.append(result)
            if is_fatal(result):
                self._fatal_error = error_in(result)


def _failures(measurements: Measurements) -> str:
    """Say in how many frames the expression failed and why, or return "" if it never did."""
    errors = list(filter(None, map(error_in, measurements.results)))
    return f"no value in {len(errors):,} of {len(measurements.results):,} frames: {errors[0]}" if errors else ""
