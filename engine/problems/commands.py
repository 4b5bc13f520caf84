"""The commands that look for problems, and dismiss them."""

import os
from typing import Any

from ..core.commands.registry import Expression, command
from ..core.engine import Engine
from ..core.errors import CommandError, quoted
from ..core.file_names import files_named
from ..core.jobs import Job, Yield
from ..probe.problem_report import Finding
from .problems import Problems

Row = dict[str, Any]


def _listing(rows: list[Row]) -> str:
    lines = [
        f"{os.path.basename(row['file'])}:{row['line']}  {row['kind']}, in frame {row['frame']}\n  {row['text']}"
        for row in rows
    ]
    return "\n".join(lines) or "no problems were seen"


def _row(finding: Finding) -> Row:
    parts = {"seen": finding["seen"], "why": finding["why"], "fix": finding["fix"]}
    place = {"file": finding["file"], "line": finding["line"], "frame": finding["frame"]}
    return {"kind": finding["kind"], "text": " ".join(parts.values()), **place, **parts}


class ProblemCommands:
    """None of these moves the cursor, or waits for the game."""

    def __init__(self, engine: Engine, problems: Problems) -> None:
        self._engine = engine
        self._problems = problems

    @command("diagnose", at_line=True, show=_listing)
    def diagnose(self) -> Job[list[Row]]:
        """List the mistakes that a replay of the history shows, each with its line, its frame and the usual fix."""
        problems = self._problems
        self._engine.require_game()
        if not problems.is_current:
            done_before = problems.checks_done
            problems.check()
            try:
                while problems.progress is not None:
                    yield Yield.WAITING
            except GeneratorExit:  # Whoever asked has left.
                problems.stop()
                raise
            if problems.checks_done == done_before:
                raise CommandError("the check was stopped")
        result = problems.result
        if result is None or result.error:
            raise CommandError(f"the history cannot be checked, as {result.error if result else 'it has been dropped'}")
        for note in result.notes:
            self._engine.log.warning(note)
        return list(map(_row, problems.open_findings))

    @command("startDiagnosis", at_line=True)
    def start_diagnosis(self) -> None:
        """Begin what `diagnose` does, for the Problems panel, and do not wait for it."""
        self._engine.require_game()
        self._problems.check()

    @command("stopDiagnosis", interrupts=True)
    def stop_diagnosis(self) -> None:
        """Give up the search for problems that is under way."""
        self._problems.stop()

    @command("dismissProblem", any_time=True)
    def dismiss_problem(self, place: Expression) -> None:
        """Leave a problem out from now on, for this game. PLACE is FILE:LINE, and perhaps a part of its kind."""
        for finding in self._findings_at(place):
            self._problems.dismiss(finding, True)

    @command("restoreProblem", any_time=True)
    def restore_problem(self, place: Expression) -> None:
        """Undo `dismissProblem`."""
        for finding in self._findings_at(place):
            self._problems.dismiss(finding, False)

    def _findings_at(self, place: str) -> list[Finding]:
        file, _, rest = place.strip().rpartition(":")
        line, _, kind = rest.partition(" ")
        if not file or not line.isdecimal():
            raise CommandError(f"expected FILE:LINE, as in game.py:12, got {quoted(place)}")
        findings = [] if self._problems.result is None else self._problems.result.findings
        files = files_named(file, [finding["file"] for finding in findings])
        at_line = [finding for finding in findings if finding["file"] in files and str(finding["line"]) == line]
        if found := [finding for finding in at_line if kind.strip().lower() in finding["kind"].lower()]:
            return found
        raise CommandError(f"the last `diagnose` found no such problem as {quoted(place.strip())}")
