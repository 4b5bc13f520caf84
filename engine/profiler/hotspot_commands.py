"""The commands that say where the time of ordinary frames went."""

import os
from typing import Any

from ..core.commands.registry import Shown, command
from ..core.errors import CommandError
from ..core.jobs import Job
from .hotspots import Hotspots
from .measurement import Comparison, Measurement
from .queries import FunctionTime

_MAX_LINES = 25


def _named(row: FunctionTime) -> str:
    return f"{row.function}  {os.path.basename(row.file)}:{row.line}" if row.file else row.function


def _title(measurement: Measurement) -> str:
    return f"frames {measurement.first} to {measurement.last}: {measurement.ms:.3f} ms a frame"


def _listing(heading: list[str], rows: list[str], *measurements: Measurement) -> str:
    more = [f"and {len(rows) - _MAX_LINES:,} more, which --json gives"] if len(rows) > _MAX_LINES else []
    notes = dict.fromkeys(each.note for each in measurements if each.note)
    return "\n".join([*heading, *rows[:_MAX_LINES], *more, *notes])


def _compared(pair: Comparison, latest: Measurement, baseline: Measurement) -> dict[str, Any]:
    row, before = pair.row(latest, baseline), pair.before
    return row._asdict() | {
        "before_self_ms": before.self_ms if before else 0.0,
        "before_total_ms": before.total_ms if before else 0.0,
    }


class HotspotCommands:
    """The commands that measure a range of frames, and set one measurement beside another."""

    def __init__(self, hotspots: Hotspots) -> None:
        self._hotspots = hotspots

    @command("hotspots")
    def hotspots(self, first: int | None = None, last: int | None = None) -> Job[Shown]:
        """List the functions by their mean time in frames FIRST to LAST. Alone: the loop, or those up to the cursor."""
        measured = yield from self._hotspots.measure(*(_given(first, last) or self._hotspots.default_range()))
        self._hotspots.keep(measured)
        lines = [f"{row.self_ms:9.3f} {row.total_ms:9.3f}  {_named(row)}" for row in measured.functions]
        text = _listing([_title(measured), "  self ms  total ms"], lines, measured)
        return Shown([row._asdict() for row in measured.functions], text)

    @command("compareHotspots")
    def compare(self, first: int | None = None, last: int | None = None) -> Job[Shown]:
        """Set frames FIRST to LAST beside the last `hotspots`. Alone: the same frames, on the newest code."""
        hotspots = self._hotspots
        frames = _given(first, last)
        baseline = hotspots.baseline or hotspots.latest
        if baseline is None:
            reloaded_at = [frame for frame, _ in hotspots.reloads() if frame]
            if frames is not None or not reloaded_at:
                raise CommandError("there is nothing to compare with; run `hotspots` first")
            baseline = yield from hotspots.measure(*hotspots.default_range(until=reloaded_at[-1]))
        latest = yield from hotspots.measure(*(frames or (baseline.first, baseline.last)), frames is None)
        hotspots.keep(latest, baseline)
        pairs = latest.beside(baseline)
        rows = [_compared(pair, latest, baseline) for pair in pairs]
        lines = [
            f"{row['self_ms']:9.3f} {row['before_self_ms']:9.3f} {pair.change_ms:+9.3f}  "
            + _named(pair.row(latest, baseline))
            for pair, row in sorted(zip(pairs, rows, strict=True), key=lambda each: -abs(each[0].change_ms))
        ]
        code = "the same code" if latest.has_code_of(baseline) else "edited code"
        heading = [f"before, {_title(baseline)}", f"now, on {code}, {_title(latest)}", "  self ms    before    change"]
        return Shown(rows, _listing(heading, lines, baseline, latest))

    @command("hotLines", any_time=True)
    def hot_lines(self) -> Shown:
        """List the lines by their mean time in the frames that `hotspots` or `compareHotspots` last measured."""
        measured = self._hotspots.latest
        if measured is None:
            raise CommandError("nothing has been measured; run `hotspots` first")
        lines = [
            f"{row.self_ms:9.3f} {row.total_ms:9.3f}  {os.path.basename(row.file)}:{row.line}" for row in measured.lines
        ]
        text = _listing([_title(measured), "  self ms  total ms"], lines, measured)
        return Shown([row._asdict() for row in measured.lines], text)

    @command("clearHotspots", any_time=True)
    def clear(self) -> None:
        """Drop the measurements, and take their times out of Source."""
        self._hotspots.keep(None)


def _given(first: int | None, last: int | None) -> tuple[int, int] | None:
    if first is None:
        return None
    if last is None:
        raise CommandError("LAST is missing; give both FIRST and LAST, or neither")
    return first, last
