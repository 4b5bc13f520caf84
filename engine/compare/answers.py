"""Answers the queries of the Compare panel."""

from ..core.cvars.registry import Cvars
from ..core.jobs import Job
from ..core.query import answers
from .attempts import Attempt, Attempts, Measurements
from .labels import label_of, value_text, varied_names
from .queries import AttemptView, Comparison, ComparisonQuery, SuggestSweepQuery, SweepSuggestion
from .suggestions import Suggestions
from .trails import Trails


class CompareAnswers:
    """Describes the attempts at the loop, and suggests a sweep."""

    def __init__(self, cvars: Cvars, attempts: Attempts, trails: Trails, suggestions: Suggestions) -> None:
        self._cvars = cvars
        self._attempts = attempts
        self._trails = trails
        self._suggestions = suggestions

    @answers(ComparisonQuery)
    def comparison(self, query: ComparisonQuery) -> Comparison:
        attempts = self._attempts
        if attempts.loop is None:
            return Comparison()
        names = varied_names(attempts)
        return Comparison(
            first_frame=attempts.loop[0] + 1,
            heading=self._title_of(names[0]) if len(names) == 1 else "",
            expression=attempts.expression,
            attempts=tuple(self._view(attempt, names) for attempt in attempts.entries),
            warning=attempts.warning,
            has_trails=bool(self._trails.read()),
        )

    @answers(SuggestSweepQuery)
    def suggest_sweep(self, query: SuggestSweepQuery) -> Job[SweepSuggestion]:
        return self._suggestions.suggest(query.name)

    def _title_of(self, name: str) -> str:
        variable = self._cvars.get(name)
        return (variable.label if variable else "") or name

    def _view(self, attempt: Attempt, names: list[str]) -> AttemptView:
        """Describe ATTEMPT by its values of the cvars NAMES."""
        attempts = self._attempts
        measurements = attempt.measurements or Measurements("")
        plotted = measurements if measurements.expression == attempts.expression else Measurements("")
        return AttemptView(
            attempt.number,
            label_of(attempt, names, attempts.present),
            tuple((edit.name, value_text(edit.value)) for edit in attempts.edits_for(attempt)),
            attempt.plays_like(attempts.present),
            attempt.is_pinned,
            attempt.color,
            tuple(plotted.numbers()),
            *plotted.extremes(),
            measurements.problem,
        )
