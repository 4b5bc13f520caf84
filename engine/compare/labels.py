"""Names the attempts by the values that set them apart."""

from typing import Any

from ..core.cvars.value_types import frozen, type_of
from .attempts import Attempt, Attempts


def varied_names(attempts: Attempts) -> list[str]:
    """Return the cvars in which the attempts differ, or if there are none, all that have been changed."""
    present = attempts.present.values
    names = [name for name in present if any(each.values[name] != present[name] for each in attempts.entries)]
    return names or list(present)


def label_of(attempt: Attempt, names: list[str], present: Attempt) -> str:
    """Describe ATTEMPT by its values of the cvars NAMES."""
    texts = {name: _short_text(attempt.values[name]) for name in names}
    label = ", ".join(text if len(names) == 1 else f"{name.rpartition('.')[2]} {text}" for name, text in texts.items())
    if not attempt.has_the_game_of(present):
        return f"{label} (before an edit)" if label else "before an edit"
    if any(edit.kind == "set" and edit.name in names for _, edit in attempt.other_edits):
        return f"{label} (changed midway)"
    return label or "as it is"


def value_text(value: Any) -> str:
    """Return VALUE as `set` takes it."""
    return type_of(value).format(frozen(value))


def _short_text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else value_text(value)
