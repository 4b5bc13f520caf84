"""Describes cvars for the panels."""

from ..core.cvars.value_types import Choice
from ..core.cvars.variable import CvarFlag, Variable
from ..core.engine import Engine
from .queries import CvarView

_MAX_CACHED = 20_000


class CvarViews:
    """Makes the view of a cvar. A game may have thousands, so a view is made again only when its cvar has changed."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._cache: dict[str, tuple[object, CvarView]] = {}

    def of(self, variable: Variable) -> CvarView:
        tuning = self._engine.tuning
        note = tuning.notes.get(variable.name, "")
        reach = tuning.reaches.get(variable.name, "")
        is_changed = self.is_changed(variable)
        state = variable, variable.value, variable.default, variable.flags, is_changed, note, reach
        cached = self._cache.get(variable.name)
        if cached is None or cached[0] != state:
            if len(self._cache) > _MAX_CACHED:
                self._cache.clear()
            cached = self._cache[variable.name] = state, _view(variable, is_changed, note, reach)
        return cached[1]

    def is_changed(self, variable: Variable) -> bool:
        """Return whether the user has changed VARIABLE, at or before the cursor."""
        cvars = self._engine.cvars
        if variable.name not in cvars.overrides:  # In the past, a number may be changed though it was reset since.
            return bool(variable.label) and variable.value != variable.default
        return not (self._engine.replay.is_behind and variable.value == variable.default)


def _view(variable: Variable, is_changed: bool, restart_note: str, reach: str) -> CvarView:
    kind = variable.type
    return CvarView(
        name=variable.name,
        group=variable.group,
        type=kind.name,
        value=variable.value,
        text=variable.text,
        default=variable.default,
        default_text=kind.format(variable.default),
        minimum=variable.minimum,
        maximum=variable.maximum,
        choices=tuple(kind.completions()) if isinstance(kind, Choice) else (),
        help=variable.help,
        flags=variable.flag_names,
        origin=variable.origin,
        changed=is_changed,
        editable=not variable.flags & (CvarFlag.READONLY | CvarFlag.INIT),
        restart_note=restart_note,
        label=variable.label,
        reach=reach,
    )
