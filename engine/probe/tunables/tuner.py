"""Answers the engine's questions about the game's numbers and constants, for native and hosted games alike."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import partial
from types import FrameType
from typing import Any, NamedTuple, Protocol

from ..dataflow.dict_flow import DictFlow
from ..dataflow.flow import Copy, Flow
from ..dataflow.places import LiveGame, Place
from ..dataflow.program import Program, Variable
from ..dataflow.reach import Reach, is_equal
from ..dataflow.rivals import computed_rivals, where_rivals_are
from ..numbers.catalog import Amount, Entry, name_in_replay
from ..numbers.numbers import ModuleNumbers, Note
from ..numbers.slots import Written
from ..numbers.weights import DATA
from ..objects.paths import PathError
from ..objects.scope import Scope
from ..questions import NumbersState, Tuned, TuneQuestion
from ..reload.codebase import Codebase, OwnModule
from ..source.instrument import Declaration
from .data_tuner import DataNumber, DataTuner

_UNCHANGED: Tuned = {"reached": 0, "left": 0, "note": "", "refusal": ""}


class Constants(Protocol):
    """The names of a hosted game's modules and classes, which are read and written where they are stored."""

    def declaration_of(self, name: str) -> Declaration | None: ...

    def old_and_new(self, name: str, plain: Any) -> tuple[Any, Any]:
        """Return the value of NAME, and PLAIN as a value of that type."""

    def write(self, name: str, plain: Any) -> None: ...


class _Number(NamedTuple):
    module: OwnModule
    entry: Entry
    written: Written


class Tuner:
    """Changes a number or a constant in the code and in the live objects."""

    def __init__(self, codebase: Codebase, constants: Constants | None) -> None:
        self.data = DataTuner(codebase.data, codebase.numbers)
        self._codebase = codebase
        self._numbers = codebase.numbers
        self._constants = constants
        self._versions: list[ModuleNumbers] = []
        self._program = Program([])
        self._flows: dict[object, Flow] = {}

    def state(self, known: Sequence[str]) -> NumbersState:
        """Describe the numbers, leaving out the catalogs whose keys are KNOWN."""
        versions = self._current_versions()
        tuned = self._numbers.tuned
        return {
            "keys": [numbers.catalog["key"] for numbers in versions],
            "catalogs": [numbers.catalog for numbers in versions if numbers.catalog["key"] not in known],
            "values": self._numbers.awaited
            | {
                numbers.names[setting]: value
                for setting, value in tuned.items()
                for numbers in versions
                if setting in numbers.names
            },
            "notes": {name: note.text for name, note in self._numbers.notes.items()},
        }

    def live_game(self, scope: Scope, stack: Sequence[FrameType]) -> LiveGame:
        versions = [module.numbers for module in self._codebase.modules]
        if versions != self._versions:
            self._versions = versions
            self._program = Program(self._codebase.modules)
            self._flows = {}
        return LiveGame(self._program, self._codebase, scope, stack)

    def tune(self, question: TuneQuestion, game: LiveGame) -> Tuned:
        """Set a number or a constant. One whose file is yet to be loaded starts with the value."""
        name: str | None = question["name"]
        if (recorded := question["recorded"]) is not None:
            catalogs = (
                each.catalog for each in self._current_versions() if each.catalog["module"] == recorded["module"]
            )
            if (catalog := next(catalogs, None)) is not None:
                name = name_in_replay(question["name"], recorded, catalog["digest"], catalog["entries"])
        if name is None:
            return _UNCHANGED
        return self._tune(name, question["value"], question["follows_constants"], game)

    def _tune(self, name: str, value: Any, follows_constants: bool, game: LiveGame) -> Tuned:
        constants = self._constants
        declaration = None if constants is None else constants.declaration_of(name)
        if constants is not None and declaration is not None:
            old, new = constants.old_and_new(name, value)
            reach = self._plan(name, self._flow_of_constant(declaration), [old], new, game)
            constants.write(name, value)
            if follows_constants:
                reach.apply()
            return self._finish(name, reach, old, new)
        if type(value) in (int, float) and (number := self.data.named(name)) is not None:
            return self._tune_data(number, value, game)
        numbers = self._numbers_named(name)
        if type(value) not in (int, float):
            raise PathError(f"the game has no constant named {name} at this frame")
        if not numbers:
            if not self._codebase.data.await_file(name, value):
                self._numbers.awaited[name] = value
            return _UNCHANGED
        return self._tune_number(numbers, value, game)

    def follow_reload(self, before: dict[OwnModule, ModuleNumbers], game: LiveGame) -> None:
        """Give each tuned number whose literal a reload has edited the value that is now in the source."""
        old_defaults = {setting: default for numbers in before.values() for setting, default in numbers.written}
        for module in before:
            for entry, (setting, default) in zip(
                module.numbers.catalog["entries"], module.numbers.written, strict=True
            ):
                is_edited = repr(old_defaults.get(setting, default)) != repr(default)
                if is_edited and self._numbers.tuned.get(setting, default) != default:
                    self._tune_number(self._numbers_named(entry.name), default, game)

    def flow_of(self, module: OwnModule, entry: Entry) -> Flow:
        key = module, entry.name, entry.default
        if key not in self._flows:
            index = self._program.index(module)
            self._flows[key] = DictFlow(self._program).from_nodes(*map(index.literal_at, entry.spans))
        return self._flows[key]

    def plans_from(self, value: Any, place: Place, game: LiveGame) -> Iterator[tuple[str, Reach]]:
        """Yield each number and constant that is VALUE and may lead to PLACE, with what an edit would reach."""
        for name, flow, current in self._flows_of_value(value):
            wanted = Flow(self._program)
            wanted.copies = list(filter(place.may_hold, flow.copies))
            if wanted.copies:
                yield name, self._plan(name, wanted, [current], current, game)
        for number in self.data.settings_equal_to(value) if type(value) in (int, float) else ():
            if self.data.may_lead_to(number, place, game):
                name = number.entry.name
                yield name, self.data.plan(number, value, game, partial(self._rivals, name, game))

    def _current_versions(self) -> list[ModuleNumbers]:
        modules = {module.name: module.numbers for module in self._codebase.modules}
        return [*modules.values(), *(version.numbers for version in self._codebase.data.tunable())]

    def _flows_of_value(self, value: Any) -> Iterator[tuple[str, Flow, Any]]:
        """Yield the numbers and constants that are VALUE, each with its flow and its own value."""
        is_number = type(value) in (int, float)
        constants = self._constants
        for module in self._codebase.modules:
            catalog = module.numbers.catalog
            for entry, written in zip(catalog["entries"], module.numbers.written, strict=True):
                is_setting = entry.weight != DATA and entry.form != "constant"
                if is_number and is_setting and self._numbers.value_of(written) == value:
                    yield entry.name, self.flow_of(module, entry), value
            for name in catalog["constants"]:
                if constants is not None and (declaration := constants.declaration_of(name)) is not None:
                    current = constants.old_and_new(name, None)[0]
                    if is_equal(value, current):
                        yield name, self._flow_of_constant(declaration), current

    def _numbers_named(self, name: str) -> list[_Number]:
        """Return the number NAME. There are two if its file is both run and imported."""
        found = (
            (module, module.numbers.index_of.get(name)) for module in self._codebase.modules if module.name in name
        )
        numbers = (
            _Number(module, module.numbers.catalog["entries"][index], module.numbers.written[index])
            for module, index in found
            if index is not None
        )
        return [number for number in numbers if number.entry.form != "constant"]

    def _tune_number(self, numbers: list[_Number], value: Amount, game: LiveGame) -> Tuned:
        name = numbers[0].entry.name
        old = self._numbers.value_of(numbers[0].written)
        flow = _joined([self.flow_of(module, entry) for module, entry, _ in numbers], self._program)
        is_tuned = numbers[0].written.setting in self._numbers.tuned
        # After a reload, objects may still have what an earlier version of the file said.
        earlier = (self._defaults_before(number) for number in numbers if not is_tuned)
        reach = self._plan(name, flow, [old, *(default for each in earlier for default in each)], value, game)
        try:
            self._numbers.write([number.written.setting for number in numbers], value)
        except (ArithmeticError, TypeError, ValueError) as error:
            refusal = f"the arithmetic that it is part of fails with {value}: {error}"
            return {"reached": 0, "left": 0, "note": "", "refusal": refusal}
        reach.apply()
        return self._finish(name, reach, old, value)

    def _tune_data(self, number: DataNumber, value: Amount, game: LiveGame) -> Tuned:
        name = number.entry.name
        old = self._numbers.value_of(number.written)
        reach = self.data.plan(number, value, game, partial(self._rivals, name, game))
        self._numbers.write([number.written.setting], value)
        reach.apply()
        return self._finish(name, reach, old, value)

    @staticmethod
    def _defaults_before(number: _Number) -> Iterator[Amount]:
        versions = () if number.module.version is None else number.module.version.earlier
        for numbers in (version.numbered.numbers for version in versions):
            if (name := numbers.names.get(number.written.setting)) is not None:
                yield numbers.written[numbers.index_of[name]].default

    def _flow_of_constant(self, declaration: Declaration) -> Flow:
        if declaration.name not in self._flows:
            program = self._program
            flows = []
            for index in (program.index(module) for module in program.modules if module.name == declaration.module):
                variables = [Variable("global", index.tree, declaration.attribute)]
                if declaration.classes:
                    named = index.definitions.get(declaration.classes[-1], ())
                    owners = (
                        owner for owner in named if program.qualified_name(owner) == ".".join(declaration.classes)
                    )
                    variables = [
                        Variable("class", o, declaration.attribute) for o in owners if isinstance(o, ast.ClassDef)
                    ]
                flows += [Flow(program).from_variable(variable) for variable in variables]
            self._flows[declaration.name] = _joined(flows, program)
        return self._flows[declaration.name]

    def _plan(self, name: str, flow: Flow, olds: list[Any], new: Any, game: LiveGame) -> Reach:
        return Reach(flow, game, partial(self._rivals, name, game), olds, new, self._numbers.marks.get(name, ()))

    def _rivals(self, name: str, game: LiveGame, value: Any, copies: Sequence[Copy]) -> list[Copy]:
        """Return the copies of the numbers other than NAME that are VALUE, and that might be stored as COPIES are."""
        if type(value) not in (int, float):
            return []
        rivals = self.data.rivals(name, value, game) + computed_rivals(copies, value, game)
        for module, may_be_rival in where_rivals_are(copies, self._program).items():
            for entry, written in zip(module.numbers.catalog["entries"], module.numbers.written, strict=True):
                if entry.weight == DATA or entry.name == name or self._current_value(entry, written) != value:
                    continue
                if may_be_rival(entry):
                    rivals += self.flow_of(module, entry).copies
        return rivals

    def _current_value(self, entry: Entry, written: Written) -> Any:
        if entry.form == "constant" and self._constants is not None and self._constants.declaration_of(entry.name):
            value = self._constants.old_and_new(entry.name, None)[0]
            return value if type(value) in (int, float) else None
        return self._numbers.value_of(written)

    def _finish(self, name: str, reach: Reach, old: Any, new: Any) -> Tuned:
        """Keep the marks and the note that REACH has left, and return the result of the edit."""
        numbers = self._numbers
        numbers.marks[name] = reach.marks
        reasons = list(dict.fromkeys(reach.reasons))
        is_newly_stale = bool(reasons) and name not in numbers.notes and repr(old) != repr(new)
        if is_newly_stale:
            more = f" (and {len(reasons) - 1} more)" if len(reasons) > 1 else ""
            numbers.notes[name] = Note(reasons[0] + more, repr(old))
        elif name in numbers.notes and numbers.notes[name].value_before == repr(new):
            del numbers.notes[name]
        return {
            "reached": reach.reached,
            "left": reach.left,
            "note": numbers.notes[name].text if is_newly_stale else "",
            "refusal": "",
        }


def _joined(flows: list[Flow], program: Program) -> Flow:
    joined = Flow(program)
    for flow in flows:
        joined.copies += flow.copies
        joined.uses += flow.uses
    return joined
