"""Measures a range of frames in a background replay: once to sample them all, and once more to trace a few."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from ..core.batch import Batch
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.journal.journal import Edit
from ..core.service import Service
from ..history.background_replay import WARMING_FRAMES, BackgroundReplay, ReplayTask, Stretch
from ..probe.frame_request import FrameRequest, InstructionRequest
from ..probe.observations import Observations, SamplePoint
from .line_times import SampleTally
from .measurement import Measurement, Sources, moved_line

_DEFAULT_FRAMES = 300
_DEFAULT_MS = 3000  # The default range is shorter if its frames took longer than this.
_MIN_DEFAULT_FRAMES = 10
_SAMPLES_IN_A_FRAME = 12
_MIN_INTERVAL = 2.5e-4  # seconds
_MAX_INTERVAL = 1e-3
_TRACE_TIMEOUT_SECONDS = 5  # for one frame
_NOTABLE_SHARE = 0.1


@dataclass
class _Replay:
    """A measurement that is under way."""

    frames: range
    interval: float
    what_if: tuple[Edit, ...] | None  # the reload that is to come before the frames
    sources: Sources  # of the last frame
    tally: SampleTally = field(default_factory=SampleTally)
    traced: set[int] | None = None  # the frames to trace; None while the frames are being sampled
    points: list[SamplePoint] = field(default_factory=list)

    def wants(self, frame: int) -> bool:
        return frame in (self.frames if self.traced is None else self.traced)


class Hotspots(Service):
    """Measures ranges of frames, and keeps the last measurement with the one that it is compared to."""

    follows_what_ifs = True

    def __init__(self, engine: Engine, background: BackgroundReplay) -> None:
        self.latest: Measurement | None = None
        self.baseline: Measurement | None = None  # while `latest` is set beside it
        self.serial = 0  # changes whenever those do
        self._engine = engine
        self._background = background
        self._replay: _Replay | None = None

    def keep(self, latest: Measurement | None, baseline: Measurement | None = None) -> None:
        self.latest = latest
        self.baseline = baseline
        self.serial += 1
        self._engine.views_changed()

    def default_range(self, until: int | None = None) -> tuple[int, int]:
        """Return the loop's frames, or else the last few seconds' up to the cursor or UNTIL. Both ends are included."""
        replay = self._engine.replay
        journal = replay.history
        if replay.loop is not None and until is None and replay.loop[0] < journal.newest:
            return replay.loop[0] + 1, min(replay.loop[1], journal.newest)
        last = min(until or self._background.cursor or _DEFAULT_FRAMES, journal.newest)
        if last == journal.newest > 1 and journal.ending is not None and journal.ending.state == "ended":
            last -= 1  # Shutting down is no ordinary frame.
        elapsed_ms = accumulate(reversed(journal.busy_ms[max(0, last - _DEFAULT_FRAMES) : last]))
        count = max(_MIN_DEFAULT_FRAMES, len(list(takewhile(lambda ms: ms <= _DEFAULT_MS, elapsed_ms))))
        return max(1, last - count + 1), last

    def reloads(self) -> list[tuple[int, Edit]]:
        """Return the reloads of code in the history, in order, each with the frame that it follows."""
        edits = self._engine.replay.history.edits
        return [(frame, edit) for frame in sorted(edits) for edit in edits[frame] if edit.kind == "reload"]

    def sources_in(self, frame: int) -> Sources:
        """Return the game's source files as FRAME runs them."""
        versions = self._engine.replay.versions
        digests = [digest for at, edit in self.reloads() if at < frame for digest in edit.value]
        return versions.originals | versions.recall(digests)

    def measure(self, first: int, last: int, on_newest_code: bool = False) -> Job[Measurement]:
        """Replay the frames from FIRST to LAST, on the code of their time unless ON_NEWEST_CODE."""
        self._background.require_frame(last)
        if not 0 <= first <= last:
            raise CommandError(f"FIRST must be from 1 to LAST, which is {last}, got {first}")
        first = max(first, 1)
        later = [edit for frame, edit in self.reloads() if frame >= first and on_newest_code]
        frame_seconds = sum(self._engine.journal.busy_ms[first - 1 : last]) / 1000 / (last - first + 1)
        replay = _Replay(
            range(first, last + 1),
            interval=min(max(frame_seconds / _SAMPLES_IN_A_FRAME, _MIN_INTERVAL), _MAX_INTERVAL),
            what_if=(later[-1],) if later else None,  # A reload has all the files that have been edited.
            sources=self.sources_in(len(self._engine.journal) + 1 if later else last),
        )
        start = max(0, first - 1 - WARMING_FRAMES)
        sampling = Stretch(start, last, what_if=replay.what_if)

        def stretches() -> Iterator[Stretch]:
            self._replay = replay
            yield sampling
            if replay.tally.frame_count == len(replay.frames):
                replay.traced = replay.tally.frames_to_trace()
                replay.points = replay.tally.points()
                yield Stretch(start, max(replay.traced), what_if=replay.what_if)

        task = ReplayTask(f"Measuring frames {first:,} to {last:,}", stretches(), 2 * (last - start), True)
        try:
            yield from self._background.run(task)
        finally:
            if self._replay is replay:
                self._replay = None
        if replay.traced is None:
            raise CommandError(f"the replay did not get to frame {last}: {sampling.why_ended or 'it was stopped'}")
        times = replay.tally.times()
        return Measurement(first, last, times.seconds, replay.sources, _note(replay.tally, times.untraced_share))

    def add_to_request(self, request: FrameRequest) -> None:
        replay = self._replay
        frame = self._engine.frame + 1
        if replay is None or self._background.task is None or not replay.wants(frame):
            return
        if replay.traced is None:
            phase = frame * 0.618034 % 1  # The golden ratio spreads the frames' samples evenly.
            request["calls"] = {"line_interval": replay.interval, "phase": phase}
        elif not self._engine.journal.pokes_inside(frame):  # Those need the one trace function that Python has.
            request["calls"] = InstructionRequest(points=replay.points, max_seconds=_TRACE_TIMEOUT_SECONDS)
            request["extra_seconds"] = _TRACE_TIMEOUT_SECONDS

    def plan_batch(self, batch: Batch) -> None:
        if self._replay is not None and self._background.task is not None:
            batch.end_before(self._replay.wants)

    def frame_observed(self, observations: Observations | None) -> None:
        replay = self._replay
        if replay is None or observations is None or "calls" not in observations:
            return
        frame = self._engine.frame
        result = observations["calls"]
        sources = replay.sources if replay.what_if else self.sources_in(frame)

        def line_map(file: str, line: int) -> int:
            return moved_line(line, sources[file], replay.sources.get(file, sources[file])) if file in sources else line

        if "lines" in result:
            replay.tally.add_samples(frame, result, line_map)
        elif "lead_ups" in result:
            replay.tally.add_trace(result, line_map)


def _note(tally: SampleTally, untraced_share: float) -> str:
    if tally.is_coarse:
        return (
            "This system's timer is too coarse to sample such short frames. Their time is measured, and a tracer's "
            "estimate divides it."
        )
    if untraced_share > _NOTABLE_SHARE:
        return f"{untraced_share:.0%} of the time was not traced, and may belong to lines that ran just before."
    return ""
