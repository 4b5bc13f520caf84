"""The steps of a reload that are specific to a native game, mainly applying its edited `Cvar` declarations."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ..core.cvars.variable import Cvar, Variable, _registrars, declaring_into
from ..probe.determinism import stable_hash
from ..probe.reload.changes import Changes, ancestors
from ..probe.reload.modules import OwnModule, ReloadHooks
from .api import Game

_DECLARED_FIELDS = ("default", "type", "help", "group", "minimum", "maximum", "flags")


class NativeReloadHooks(ReloadHooks):
    """Updates a native game's existing cvars in place when their declarations are edited."""

    declarer = Cvar

    def __init__(self, own: dict[str, ModuleType]) -> None:
        self._own = own
        self._pending: list[Variable] = []

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Hold back new cvars, and register them with the engine only if the reload succeeds."""
        self._pending = []
        last_hash = stable_hash.counter[0]
        try:
            with declaring_into(self._defer):
                yield
        except BaseException:
            stable_hash.counter[0] = last_hash
            raise
        if not _registrars:
            return
        for variable in self._pending:
            earlier = _registrars[-1](variable)
            if earlier is not variable:  # The name was already registered, so its handles must use that variable.
                for handle in gc.get_objects():
                    if type(handle) is Cvar and vars(handle).get("_variable") is variable:
                        handle._variable = earlier

    def redeclare(self, declared: Any, neighbours: Iterable[Any], changes: Changes) -> object:
        handle = next((other for other in neighbours if type(other) is Cvar and other.name == declared.name), declared)
        variable = handle._variable
        redeclared = declared._variable
        if variable is redeclared:
            return declared
        self._pending = [other for other in self._pending if other is not redeclared]
        value = _value_after_reload(variable, redeclared)
        for name in _DECLARED_FIELDS:
            changes.set_attribute(variable, name, getattr(redeclared, name))
        changes.set_attribute(variable, "modified", variable.modified or value != variable.value)
        changes.set_attribute(variable, "value", value)
        return handle

    def runs_once(self, owner: type, method: str) -> bool:
        return method == "start" and any(base is Game for base in ancestors(owner))

    def drop_module(self, module: OwnModule) -> None:
        self._own.pop(module.name, None)

    def _defer(self, variable: Variable) -> Variable:
        self._pending.append(variable)
        return variable


def _value_after_reload(variable: Variable, redeclared: Variable) -> Any:
    """Return the value after a reload: the tuned one, as far as the new declaration allows, or else the default."""
    if variable.value == variable.default:
        return redeclared.default
    try:
        return redeclared.clamp(redeclared.type.accept(variable.value))
    except (ValueError, TypeError):
        return redeclared.default
