"""Says which cvar a poked field has its value from, and turns the poke into a change of that cvar."""

import ast
import os
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from ..core.commands.parser import Statement
from ..core.commands.registry import Call, Expression, command
from ..core.cvars.value_types import frozen
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job
from ..probe.questions import Origins
from ..systems.config.undo import Change, UndoStack
from .notices import Notices
from .object_commands import path_text, steps_of
from .pokes import Placed, Pokes

_SHOWN_FRAMES = 3600  # long enough to try the value out


class _Offer(NamedTuple):
    """The cvar behind a poked path."""

    run: int
    name: str
    first_frame: int  # The pokes from here on have replaced the cvar's value, and nothing else has.
    before: Any  # the value that the first of them replaced
    after: Any  # the value of the last


class PokeOffers:
    """Posts the notice that follows a poke, and provides `keepPoke`."""

    def __init__(self, engine: Engine, pokes: Pokes, notices: Notices, undo: UndoStack) -> None:
        self._engine = engine
        self._pokes = pokes
        self._notices = notices
        self._undo = undo
        self._offers: dict[str, _Offer] = {}  # by path

    def poked(self, path: str, frame: int, literal: str, origins: Origins | None) -> Job[None]:
        """Offer the cvar behind PATH, which has been poked at FRAME. ORIGINS are from before the poke."""
        engine = self._engine
        earlier = self._withdraw(path)
        if origins is None:
            return
        held = frozen(origins["value"])
        is_repeated = earlier is not None and earlier.after == held and bool(self._pokes_of(path, earlier))
        names = [earlier.name] if earlier is not None and is_repeated else origins["names"]
        if not all(map(engine.cvars.get, names)):
            yield from engine.sync_cvars()
        variables = [each for each in map(engine.cvars.get, names) if each is not None]
        if not is_repeated:
            variables = [variable for variable in variables if not self._is_state(variable, held)]
        if not variables:
            return
        if not (is_repeated or origins["is_certain"]):
            self._notices.post(f"{path} may have its value from {' or '.join(map(_described, variables))}.", "accent")
            return
        variable = variables[0]
        value = _value_for(variable, literal)
        if value is None or _accepted(variable, held) is None:
            return
        offer = _Offer(engine.run, variable.name, frame, _accepted(variable, held), value)
        if earlier is not None and is_repeated:
            offer = earlier._replace(first_frame=min(earlier.first_frame, frame), after=value)
        self._offers[path] = offer
        text = f"{path} has its value from {_described(variable)}."
        self._notices.post(
            text, "accent", "Set the Cvar Instead", ("keepPoke", path), is_logged=False, frames=_SHOWN_FRAMES
        )
        engine.log.write("notice", f"{text} `keepPoke {path}` sets that instead, which is stored.")

    @command("keepPoke")
    def keep_poke(self, call: Call, path: Expression) -> Job[str]:
        """Turn a poke into a `set` of the cvar that PATH has its value from, so that it is stored."""
        engine = self._engine
        path = path_text(steps_of(path))
        offer = self._offers.get(path)
        if not self._pokes.of(path):
            raise CommandError(f"{path} is not poked; `pokes` lists the pokes")
        if offer is None or not (pokes := self._pokes_of(path, offer)):
            raise CommandError(f"no one cvar is known to be behind {path}; `tunables {path}` lists those near it")
        variable = engine.cvars.require(offer.name)
        # Each `set` takes its poke's place in the history, so that the frames since then play as they did.
        values = {frame: _value_for(variable, placed[-1][1].value["literal"]) for frame, placed in pokes.items()}
        edit_for = engine.tuning.overrides.edit_for
        sets: Placed = {
            frame: ((pokes[frame][0][0], edit_for(variable.name, value)),) for frame, value in values.items()
        }
        text = variable.type.format(values[max(values)])
        try:
            yield from self._pokes.rewrite(path, sets)
            yield from engine.sync_cvars()
        finally:  # Even if the replay stopped short, the pokes are gone.
            self._withdraw(path)
        if engine.cvars.require(variable.name).text == text:  # The `set` below then finds nothing to undo.
            place = self._engine.cvars.numbers.place_of(variable.name)
            self._undo.record(Change(variable.name, variable.type.format(offer.before), text, False, place))
        yield from engine.buffer.execute(Statement(("set", variable.name, text)), call)
        return f"{variable.name} is {text}, in place of the poke"

    def _withdraw(self, path: str) -> _Offer | None:
        self._notices.withdraw(("keepPoke", path))
        return self._offers.pop(path, None)

    def _pokes_of(self, path: str, offer: _Offer) -> Placed:
        """Return the pokes that OFFER is about, of those that are still in the history."""
        pokes = self._pokes.of(path) if offer.run == self._engine.run else {}
        return {frame: placed for frame, placed in pokes.items() if frame >= offer.first_frame}

    def _is_state(self, variable: Variable, held: Any) -> bool:
        """Return whether VARIABLE is a variable of a module that the game itself has changed, such as a score."""
        cvars = self._engine.cvars
        if cvars.numbers.file_of(variable.name) is not None:
            return False
        override = cvars.overrides.in_force.get(variable.name)
        return held not in (variable.default, override and variable.type.parse(override.text))


def _described(variable: Variable) -> str:
    return f"{variable.name} ({os.path.basename(variable.origin)})"


def _value_for(variable: Variable, literal: str) -> Any:
    """Return a poke's LITERAL as a value of VARIABLE, or None if it cannot be one."""
    value: Any = literal  # Text needs no quotes.
    with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        value = ast.literal_eval(literal)
    if value is None or isinstance(value, str) != isinstance(variable.default, str):
        return None
    return _accepted(variable, value)


def _accepted(variable: Variable, value: Any) -> Any:
    try:
        return variable.type.accept(frozen(value))
    except (TypeError, ValueError):
        return None
