"""What a reload does that is particular to a native game, which is mostly to follow its `Cvar` lines."""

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

_DECLARED = ("default", "type", "help", "group", "minimum", "maximum", "flags")


class NativeReloadHooks(ReloadHooks):
    declarer = Cvar

    def __init__(self, own: dict[str, ModuleType]) -> None:
        self._own = own
        self._waiting: list[Variable] = []

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """The engine hears of a new cvar only once the reload has got through."""
        self._waiting, last_hash = [], stable_hash.counter[0]
        try:
            with declaring_into(self._hold):
                yield
        except BaseException:
            stable_hash.counter[0] = last_hash
            raise
        for variable in self._waiting if _registrars else ():
            if (earlier := _registrars[-1](variable)) is not variable:
                for handle in gc.get_objects():
                    if type(handle) is Cvar and vars(handle).get("_variable") is variable:
                        handle._variable = earlier

    def redeclare(self, made: Any, neighbours: Iterable[Any], changes: Changes) -> object:
        handle = next((each for each in neighbours if type(each) is Cvar and each.name == made.name), made)
        variable, wanted = handle._variable, made._variable
        if variable is wanted:
            return made
        self._waiting = [each for each in self._waiting if each is not wanted]
        value = _carried_over(variable, wanted)
        for name in _DECLARED:
            changes.set_attribute(variable, name, getattr(wanted, name))
        changes.set_attribute(variable, "modified", variable.modified or value != variable.value)
        changes.set_attribute(variable, "value", value)
        return handle

    def runs_once(self, owner: type, method: str) -> bool:
        return method == "start" and any(base is Game for base in ancestors(owner))

    def drop_module(self, module: OwnModule) -> None:
        self._own.pop(module.name, None)

    def _hold(self, variable: Variable) -> Variable:
        self._waiting.append(variable)
        return variable


def _carried_over(variable: Variable, wanted: Variable) -> Any:
    """A value that has been tuned stays, as far as the new declaration allows."""
    if variable.value == variable.default:
        return wanted.default
    try:
        return wanted.clamp(wanted.type.accept(variable.value))
    except (ValueError, TypeError):
        return wanted.default
