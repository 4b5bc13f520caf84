"""Answers the queries about cvars."""

from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import Answer
from ..core.query import answers
from ..debugger.selection import Selection
from ..probe.questions import Ranking
from .cvar_sections import SectionBuilder, likeliest_settings
from .cvar_views import CvarViews
from .queries import CvarSections, CvarSectionsQuery, CvarsQuery, CvarView


class CvarAnswers:
    """Answers at once with what is known, and asks the game meanwhile for what may have changed."""

    def __init__(self, engine: Engine, selection: Selection) -> None:
        self._engine = engine
        self._selection = selection
        self._views = CvarViews(engine)
        self._likeliest: tuple[list[object], list[str]] = [], []  # with the files that they were chosen from
        self._ranking: Ranking | None = None
        self._ranked: object = None  # the selection and the files that it is for

    @answers(CvarsQuery)
    def cvars(self, query: CvarsQuery) -> list[CvarView]:
        self._refresh()
        return [self._views.of(variable) for variable in self._engine.cvars.with_changed_numbers()]

    @answers(CvarSectionsQuery)
    def sections(self, query: CvarSectionsQuery) -> CvarSections:
        self._refresh()
        files: list[object] = list(self._engine.cvars.numbers.files.values())
        if self._likeliest[0] != files:
            self._likeliest = files, likeliest_settings(self._engine)
        self._rank_selection(files)
        return SectionBuilder(self._engine, self._views, query).build(self._ranking, self._likeliest[1])

    def _refresh(self) -> None:
        if self._engine.boot.busy:
            raise CommandError("the game is loading")
        self._engine.refresh_cvars()

    def _rank_selection(self, files: list[object]) -> None:
        """Ask for the selected object's numbers once, so that its rows stay put while it is tuned, and when it dies."""
        engine = self._engine
        selection = self._selection
        subject = selection.paths, files
        if not selection.paths.chosen:
            self._ranking = self._ranked = None
        elif subject != self._ranked and selection.path and engine.game and engine.control.seek_target is None:
            self._ranked = subject

            def take(answer: Answer[Ranking]) -> None:
                if self._ranked is not subject:
                    return
                if "value" in answer:
                    self._ranking = answer["value"]
                elif answer.get("is_unanswered") and engine.control.seek_target is not None:
                    self._ranked = None
                else:
                    self._ranking = None
                engine.views_changed()

            engine.game.ask({"kind": "tunables", "path": selection.path}, take)
