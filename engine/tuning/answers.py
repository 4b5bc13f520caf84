"""Answers the queries about the numbers in a game's files."""

import os
from collections.abc import Iterator

from ..core.cvars.number_file import NumberFile
from ..core.cvars.value_types import Color
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.query import answers
from ..probe.numbers.catalog import Entry
from ..probe.source.lines import Span
from .queries import CvarPlace, CvarPlaceQuery, NumbersQuery, NumberView

_MAX_NUMBERS = 10_000  # more than a screen shows


class TuningAnswers:
    """Handles the queries in `queries.py`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._cvars = engine.cvars

    @answers(NumbersQuery)
    def numbers(self, query: NumbersQuery) -> tuple[NumberView, ...]:
        if self._engine.boot.busy:
            raise CommandError("the game is loading")
        self._engine.refresh_cvars()
        views = {
            (view.line, view.start): view
            for file in self._cvars.numbers.files.values()
            if file.digest == query.digest and os.path.normcase(file.file) == os.path.normcase(query.file)
            for view in self._views_in(file, query)
        }
        return tuple(views[place] for place in sorted(views))

    @answers(CvarPlaceQuery)
    def cvar_place(self, query: CvarPlaceQuery) -> CvarPlace:
        variable = self._cvars.require(query.name)
        if not variable.literals:
            raise CommandError(f"{variable.name} is not written as a value in the game's files")
        literal = variable.literals[0]
        if not literal.spans:
            return CvarPlace(literal.file, literal.line, 0, 0)
        span = literal.spans[0]
        return CvarPlace(literal.file, span[0], span[1], _end_of(span))

    def _views_in(self, file: NumberFile, query: NumbersQuery) -> Iterator[NumberView]:
        for span, entry in file.within(query.lines, query.columns)[:_MAX_NUMBERS]:
            variable = self._cvars.get(entry.name)
            if variable is None or type(variable.value) not in (int, float):
                continue
            is_constant = entry.form == "constant"
            # Of a constant that is assigned twice, only the assignment that ran last can be set.
            if is_constant and not any(span in literal.spans for literal in variable.literals):
                continue
            is_tuned = variable.value != entry.default and (not is_constant or self._is_tuned(variable, entry))
            default = variable.default if type(variable.default) in (int, float) else entry.default
            view = NumberView(
                variable.name, span[0], span[1], _end_of(span), entry.default, variable.value, default, is_tuned
            )
            yield self._as_component(view, span) if entry.form == "item" else view

    def _is_tuned(self, constant: Variable, entry: Entry) -> bool:
        """Return whether it is the user who has changed CONSTANT, and not the game."""
        if constant.name in self._cvars.overrides or constant.default != entry.default:
            return True
        edits = (edit for edits in self._engine.journal.edits.values() for edit in edits if not edit.by_game)
        return any(edit.kind == "set" and edit.name == constant.name for edit in edits)

    def _as_component(self, view: NumberView, span: Span) -> NumberView:
        """Return VIEW as a part of the vector or the colour that it is in, if the user has set that as a whole."""
        name = view.name.rpartition(".")[0]
        whole = self._cvars.get(name) if name in self._cvars.overrides else None
        if whole is None or not isinstance(whole.value, tuple) or not whole.literals:
            return view
        spans = whole.literals[0].spans
        if span not in spans or len(whole.value) < len(spans):
            return view
        index = spans.index(span)
        words = tuple(whole.text.split())
        return view._replace(
            name=whole.name,
            value=whole.value[index],
            default=whole.default[index],
            is_tuned=whole.value[index] != view.written,
            before=words[:index],
            after=words[index + 1 :],
            is_channel=isinstance(whole.type, Color),
        )


def _end_of(span: Span) -> int:
    """Return where SPAN ends on its first line. Only a sign can be on a line before its digits."""
    return span[3] if span[0] == span[2] else span[1] + 1
