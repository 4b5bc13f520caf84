"""The commands that compare attempts at a loop."""

from typing import Any

from ..core.commands.registry import CvarName, Expression, command
from ..core.cvars.value_types import Number
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..core.journal.journal import Edit
from ..debugger.samples import as_plain, as_text, checked
from .attempts import MAX_PINNED, Attempt, Attempts, Measurements
from .player import AttemptPlayer
from .queries import SweepArguments
from .suggestions import Suggestions
from .values import sweep_values


def _range_text(least: float | None, greatest: float | None, problem: str) -> str:
    numbers = "" if least is None else f"least {as_text(least)}, greatest {as_text(greatest)}"
    return "; ".join(filter(None, (numbers, problem)))


def _sweep_text(rows: list[dict[str, Any]]) -> str:
    lines = []
    for row in rows:
        least, greatest = Measurements("", row["series"]).extremes()
        text = _range_text(least, greatest, row.get("problem", "")) or f"ends at {as_text(row['series'][-1])}"
        lines.append(f"{as_text(row['value'])}: {text}")
    return "\n".join(lines)


def _attempt_text(row: dict[str, Any]) -> str:
    values = ", ".join(f"{name} {value}" for name, value in row["values"].items()) or "as the loop began"
    marks = "".join(f" ({mark})" for mark in ("pinned", "present") if row[mark])
    measured = _range_text(row["least"], row["greatest"], row["problem"])
    return f"{row['number']}. {values}{marks}" + (f": {measured}" if measured else "")


class CompareCommands:
    """Provides `sweep`, and the commands that list and pin attempts."""

    def __init__(self, engine: Engine, attempts: Attempts, player: AttemptPlayer, suggestions: Suggestions) -> None:
        self._engine = engine
        self._attempts = attempts
        self._player = player
        self._suggestions = suggestions

    @command("sweep", show=_sweep_text)
    def sweep(
        self, name: CvarName, from_: float, to: float, count: int, expression: Expression
    ) -> Job[list[dict[str, Any]]]:
        """Play the loop once for each of COUNT evenly spaced values of a cvar, and get EXPRESSION after each frame."""
        engine = self._engine
        attempts = self._attempts
        expression = checked(expression)
        self._require_loop()
        yield from engine.sync_cvars()
        yield from engine.until_between_frames()
        loop = self._require_loop()
        variable = engine.cvars.require(name)
        value_before = variable.value
        values = sweep_values(variable, from_, to, count)
        edits = [[Edit("set", variable.name, value)] for value in values]
        measured = yield from self._player.play(f"Sweeping {name}", loop, edits, expression)

        if warning := self._why_no_difference(variable.name, measured):
            engine.log.warning(warning)
        attempts.update()
        if attempts.loop == loop:
            attempts.include(variable.name)
            attempts.note_reloaded_value(variable.name, value_before)
            present = attempts.present
            # As a `set` does, each value has taken the place of the later changes to that cvar.
            other_edits = tuple(each for each in present.other_edits if each[1][:2] != ("set", variable.name))
            swept = [
                Attempt(present.values | {variable.name: value}, other_edits, is_swept=True, measurements=each)
                for value, each in zip(values, measured, strict=True)
            ]
            attempts.take_sweep(swept, expression, warning)
        ends = map(Number().format, (from_, to))
        self._suggestions.note_sweep(SweepArguments(variable.name, next(ends), next(ends), count, expression))
        return [_sweep_row(value, each, loop[1] - loop[0]) for value, each in zip(values, measured, strict=True)]

    @command("clearSweep")
    def clear_sweep(self) -> None:
        """Take the last sweep's curves and trails away, but for those that are pinned."""
        self._attempts.update()
        if self._attempts.loop is not None:
            self._attempts.clear_sweep()

    @command("attempts", show=lambda rows: "\n".join(map(_attempt_text, rows)))
    def list_attempts(self) -> list[dict[str, Any]]:
        """List the attempts at the loop: those of the last sweep, the pinned ones, and your latest few."""
        self._require_loop()
        return [self._describe(attempt) for attempt in self._attempts.entries]

    @command("pin", show=_attempt_text)
    def pin(self, number: int | None = None, expression: Expression = "") -> Job[dict[str, Any]]:
        """Keep an attempt's trail, and its curve of EXPRESSION or of the last one used. Alone: the present attempt."""
        attempts = self._attempts
        loop = self._require_loop()
        attempt = attempts.find(number)
        expression = checked(expression) if expression else attempts.expression
        if not attempt.is_pinned and sum(each.is_pinned for each in attempts.entries) >= MAX_PINNED:
            raise CommandError(f"at most {MAX_PINNED} attempts can be pinned")
        measurements = attempt.measurements
        if measurements is None or measurements.expression != expression:
            if attempt.other_edits != attempts.present.other_edits:
                raise CommandError(f"attempt {attempt.number} cannot be played again: the game has been edited since")
            edits = [attempts.edits_for(attempt)]
            (measurements,) = yield from self._player.play(f"Playing attempt {attempt.number}", loop, edits, expression)
        self._require_loop()
        attempts.pin(attempt, measurements)
        return self._describe(attempt)

    @command("unpin")
    def unpin(self, number: int | None = None) -> None:
        """Unpin an attempt. Alone: unpin them all."""
        attempts = self._attempts
        self._require_loop()
        attempts.unpin(attempts.entries if number is None else [attempts.find(number)])

    def _require_loop(self) -> tuple[int, int]:
        self._attempts.update()
        if self._attempts.loop is None:
            raise CommandError("there is no loop; Shift+drag across the timeline, or use `loop FIRST LAST`")
        return self._attempts.loop

    def _describe(self, attempt: Attempt) -> dict[str, Any]:
        measurements = attempt.measurements or Measurements("")
        least, greatest = measurements.extremes()
        return {
            "number": attempt.number,
            "values": dict(attempt.values),
            "present": attempt.plays_like(self._attempts.present),
            "pinned": attempt.is_pinned,
            "expression": measurements.expression,
            "series": list(map(as_plain, measurements.results)),
            "least": least,
            "greatest": greatest,
            "problem": measurements.problem,
        }

    def _why_no_difference(self, name: str, measured: list[Measurements]) -> str:
        """Return a warning if the cvar NAME did not reach all of the game, or made no difference. Else return ""."""
        if note := self._player.restart_notes.get(name):
            return f"The sweep did not change {name} everywhere: {note}"
        if len(measured) > 1 and all(each.results and each.results == measured[0].results for each in measured):
            return f"Every value of {name} gave the same {measured[0].expression} in this loop"
        return ""


def _sweep_row(value: float, measurements: Measurements, frames: int) -> dict[str, Any]:
    series = list(map(as_plain, measurements.results))
    row = {"value": value, "series": series + [None] * (frames - len(series))}
    return row | {"problem": measurements.problem} if measurements.problem else row
