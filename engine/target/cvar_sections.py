"""Chooses and orders what the Cvars panel lists. A game has thousands of numbers, and only a few are shown unasked."""

import re
from collections.abc import Iterable

from ..core.cvars.number_file import heaviest
from ..core.cvars.variable import CvarFlag, Variable
from ..core.engine import Engine
from ..probe.questions import Ranking
from .cvar_views import CvarViews
from .queries import CvarSection, CvarSections, CvarSectionsQuery

_FIRST_ROWS = 12
_MAX_FOUND_NUMBERS = 100
_MAX_GROUPED = 500  # of the game's own constants
_PATH = re.compile(r"[/\\]|\.[A-Za-z]\w{1,3}$")
_PATH_NAME = re.compile(r"(path|dir|directory|folder|file|filename)s?$", re.IGNORECASE)


class SectionBuilder:
    """Builds the answer to one query. Each cvar goes into the first section that wants it."""

    def __init__(self, engine: Engine, views: CvarViews, query: CvarSectionsQuery) -> None:
        self._engine = engine
        self._cvars = engine.cvars
        self._views = views
        self._query = query
        self._words = query.search.lower().split()
        self._is_filtered = bool(self._words) or query.changed_only
        self._sections: list[CvarSection] = []
        self._shown: set[str] = set()
        self._unlisted = 0

    def build(self, ranking: Ranking | None, likeliest: list[str]) -> CvarSections:
        """RANKING is of the selected object, if there is one. LIKELIEST are the game's most likely settings."""
        variables = list(self._cvars)
        constants = [variable for variable in variables if variable.literals]
        declared = [variable for variable in variables if not variable.literals and CvarFlag.GAME in variable.flags]
        others = [variable for variable in variables if not variable.literals and CvarFlag.GAME not in variable.flags]
        has_drivers = ranking is not None and self._add_drivers(ranking)
        self._add_groups(declared)
        if not has_drivers and not self._is_filtered:
            self._add("likely", "Likely settings", self._named(likeliest)[:_FIRST_ROWS])
        self._add("changed", "Changed numbers", self._changed_numbers())
        self._add_groups([variable for variable in constants if not _is_path(variable)])
        self._add_numbers()
        self._add("paths", "Paths", filter(_is_path, constants), is_folded=True)
        self._add_groups([variable for variable in others if not variable.is_engines])
        self._add_groups([variable for variable in others if variable.is_engines], is_folded=True)
        noted = tuple(map(self._views.of, self._named(self._engine.tuning.notes)))
        return CvarSections(tuple(self._sections), self._unlisted, noted)

    def _add_drivers(self, ranking: Ranking) -> bool:
        """Add the sections of the selected object, and return whether it has any numbers."""
        variables = self._named(ranking["names"])
        likely = self._named(ranking["names"][: ranking["likely"]]) or variables
        first = [variable for variable in likely if not _is_path(variable)][:_FIRST_ROWS]
        title = ranking["title"]
        self._add(f"object {title}", title, first, prefix=f"{title}.")
        self._add(f"more {title}", f"More for {title}", variables, is_folded=True, prefix=f"{title}.")
        return bool(variables)

    def _changed_numbers(self) -> list[Variable]:
        names = [*self._cvars.overrides.in_force, *self._cvars.numbers.changed(), self._query.being_edited]
        return list(filter(None, map(self._cvars.numbers.variable, sorted(set(names)))))

    def _add_numbers(self) -> None:
        """Add the numbers that the search finds, and count those that are not listed."""
        files = self._cvars.numbers.files.values()
        listed = sum(name in file.entries for file in files for name in self._shown)
        if self._words and not self._query.changed_only:
            found = [file.search(self._words) for file in files]
            best = (entry for entries in found for entry in entries[: _MAX_FOUND_NUMBERS + listed])
            chosen = heaviest((entry for entry in best if entry.name not in self._shown), _MAX_FOUND_NUMBERS)
            self._unlisted += max(0, sum(map(len, found)) - listed - len(chosen))
            self._add("found", "Numbers", self._named(entry.name for entry in chosen))
        elif not self._is_filtered:
            self._unlisted += sum(len(file.entries) for file in files) - listed

    def _add_groups(self, variables: list[Variable], is_folded: bool = False) -> None:
        wanted = list(filter(self._is_wanted, variables))
        changed = [variable for variable in wanted[_MAX_GROUPED:] if variable.name in self._cvars.overrides]
        self._unlisted += max(0, len(wanted) - _MAX_GROUPED - len(changed))
        groups: dict[str, list[Variable]] = {}
        for variable in (*wanted[:_MAX_GROUPED], *changed):
            groups.setdefault(variable.group, []).append(variable)
        for group, members in groups.items():
            key = f"{'engine' if is_folded else 'group'} {group}"
            self._add(key, group, members, is_folded, prefix=f"{group}.")

    def _add(
        self, key: str, title: str, variables: Iterable[Variable], is_folded: bool = False, prefix: str = ""
    ) -> None:
        views = tuple(self._views.of(variable) for variable in variables if self._is_wanted(variable))
        self._shown.update(view.name for view in views)
        if views:
            self._sections.append(CvarSection(key, title, views, is_folded and not self._is_filtered, prefix))

    def _is_wanted(self, variable: Variable) -> bool:
        if variable.name in self._shown:
            return False
        is_kept = variable.name == self._query.being_edited
        if self._query.changed_only and not is_kept and not self._views.is_changed(variable):
            return False
        text = f"{variable.name} {variable.group} {variable.help}".lower() if self._words else ""
        return all(word in text for word in self._words)

    def _named(self, names: Iterable[str]) -> list[Variable]:
        return list(filter(None, map(self._cvars.get, names)))


def likeliest_settings(engine: Engine) -> list[str]:
    """Return the names of the numbers and constants that look most like settings, the likeliest first."""
    files = engine.cvars.numbers.files.values()
    entries = (entry for file in files for table in (file.constant_entries, file.entries) for entry in table.values())
    by_topic: dict[object, str] = {}
    for entry in heaviest(entries, 4 * _FIRST_ROWS):
        by_topic.setdefault(entry.topic, entry.name)
    return list(by_topic.values())


def _is_path(variable: Variable) -> bool:
    text = variable.default
    return isinstance(text, str) and bool(_PATH.search(text) or _PATH_NAME.search(variable.name))
