"""Watches the values of data breakpoints while a frame runs, and finds names for them that last."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FrameType

from ..errors import summarise
from ..line_request import ChangePoint
from ..objects.paths import PathError, parse_path
from ..objects.scope import Scope
from ..objects.summary import TooLarge
from ..objects.type_adapters import PathStep
from .contents import MISSING, Guard, Unreadable
from .subjects import Chain, is_short_lived, paths_to, subjects_for
from .watched import Binding, Reading, bind_in_scope


class ChangeWatcher:
    """Says which of some values have changed since it was last asked."""

    def __init__(
        self, points: list[ChangePoint], stack: Sequence[FrameType], scope_for: Callable[[Sequence[FrameType]], Scope]
    ) -> None:
        """The names in POINTS mean what they do with STACK running."""
        with scope_for(stack) as scope:
            self._watched = [(point, bind_in_scope(point["path"], scope)) for point in points]
        self._readings = [_read(binding) for _, binding in self._watched]
        self._guards = self._all_guards()

    def may_have_changed(self) -> bool:
        """Return False if no value has changed. This is quick enough to run after every line."""
        try:
            return not all(guard() for guard in self._guards)
        except Exception:  # Such as a list that has become too short.
            return True

    def changes(self) -> list[tuple[ChangePoint, str]]:
        """Return each point whose value has changed, with words for how."""
        found = []
        for index, (point, binding) in enumerate(self._watched):
            old = self._readings[index]
            new = self._readings[index] = _read(binding)
            if isinstance(old, str):
                continue
            if isinstance(new, str):
                found.append((point, f"can no longer be watched, because {new}"))
            elif new.contents.parts != old.contents.parts:
                whole = f"from {old.contents.shown['text']} to {new.contents.shown['text']}"
                found.append((point, f"changed {new.contents.difference_from(old.contents) or whole}"))
        self._guards = self._all_guards()
        return found

    def _all_guards(self) -> list[Guard]:
        return [guard for reading in self._readings if not isinstance(reading, str) for guard in reading.guards]


def _read(binding: Binding) -> Reading | str:
    """Return the value of BINDING, or why it cannot be read."""
    try:
        return Reading(binding)
    except (TooLarge, Unreadable) as error:
        return str(error)
    except Exception as error:  # Such as a surface whose display has been closed.
        return summarise(error)


def lasting_path(path: str, scope: Scope) -> str:
    """Return a path that leads to the value at PATH in any frame, such as `player.x` for `self.x`.

    Raise `PathError` if there is none, or the value cannot be watched.
    """
    parse_path(path)
    binding = bind_in_scope(path, scope)
    reading = _read(binding)
    if isinstance(reading, str):
        raise PathError(f"it cannot be watched, because {reading}")
    if reading.error is not None:
        raise PathError(summarise(reading.error))
    assert binding.steps is not None
    outer = scope.outer
    variable = binding.variables[0]
    if not is_short_lived(variable, outer) and binding.is_same_as(bind_in_scope(path, outer)):
        return path.strip()
    steps: list[PathStep] = binding.steps[binding.root_steps :]
    owners = [owner for _, owner in reading.owners]
    # A property's own value is not among the owners, and is not needed.
    chain = Chain(variable, steps, [*owners[: len(steps)], MISSING])
    (subject,) = subjects_for([(chain, None)], outer)
    is_in_passing_call = isinstance(variable.home, FrameType) and variable.home not in outer.frames
    if subject["object_steps"] or not is_in_passing_call:
        return subject["expression"]
    if owners and not steps and (whole := paths_to(owners, outer).get(id(owners[0]))):
        return whole
    raise PathError(
        f"{variable.name} belongs to one call of its function, and no lasting object holds it. "
        "A breakpoint with a condition can follow it"
    )
