"""Answers the queries of the Compare panel."""

from typing import Any

from ..core.cvars.value_types import frozen, type_of
from ..core.jobs import Job
from ..core.query import answers
from .attempts import Attempt, Attempts, Measurements
from .queries import AttemptView, Comparison, ComparisonQuery, SuggestSweepQuery, SweepArguments
from .suggestions import Suggestions


class CompareAnswers:
    """Describes the attempts at the loop, and suggests a sweep."""

    def __init__(self, attempts: Attempts, suggestions: Suggestions) -> None:
        self._attempts = attempts
        self._suggestions = suggestions

    @answers(ComparisonQuery)
    def comparison(self, query: ComparisonQuery) -> Comparison:
        attempts = self._attempts
        if attempts.loop is None:
            return Comparison()
        present = attempts.present.values
        names = [name for name in present if any(each.values[name] != present[name] for each in attempts.entries)]
        names = names or list(present)
        return Comparison(
            first_frame=attempts.loop[0] + 1,
            heading=names[0] if len(names) == 1 else "",
            expression=attempts.expression,
            attempts=tuple(self._view(attempt, names) for attempt in attempts.entries),
            warning=attempts.warning,
        )

    @answers(SuggestSweepQuery)
    def suggest_sweep(self, query: SuggestSweepQuery) -> Job[SweepArguments]:
        return self._suggestions.suggest(query.name)

    def _view(self, attempt: Attempt, names: list[str]) -> AttemptView:
        """Describe ATTEMPT by its values of the cvars NAMES."""
        attempts = self._attempts
        measurements = attempt.measurements or Measurements("")
        plotted = measurements if measurements.expression == attempts.expression else Measurements("")
        texts = {name: _short_text(attempt.values[name]) for name in names}
        label = ", ".join(text if len(names) == 1 else f"{_tail(name)} {text}" for name, text in texts.items())
        if attempt.other_edits != attempts.present.other_edits:
            label = f"{label} (before an edit)" if label else "before an edit"
        return AttemptView(
            attempt.number,
            label or "as it is",
            tuple((edit.name, _text(edit.value)) for edit in attempts.edits_for(attempt)),
            attempt.plays_like(attempts.present),
            attempt.is_pinned,
            attempt.color,
            tuple(plotted.numbers()),
            *plotted.extremes(),
            measurements.problem,
        )


def _text(value: Any) -> str:
    return type_of(value).format(frozen(value))


def _short_text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else _text(value)


def _tail(name: str) -> str:
    return name.rpartition(".")[2]
