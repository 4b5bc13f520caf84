"""Keeps the numbers of the game's modules, and the values that the user has given them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import cached_property
from types import CodeType
from typing import Any, NamedTuple

from ..source.collector import CollectorPaused
from ..source.instrument import source_digest
from ..source.lines import SourceLines
from .catalog import Amount, Catalog, Entry, catalog_of, pair_versions
from .naming import name_sites
from .sites import Found, Site, find_sites
from .slots import Rewrite, Setting, Written, compile_with_slots, refill


class Note(NamedTuple):
    """Says why an edit has not reached all of the game."""

    text: str
    value_before: str  # as `repr` gives it. Setting it back to this makes the note void.


class ModuleNumbers:
    """The numbers of one version of one module."""

    def __init__(self, catalog: Catalog, written: list[Written], positions: list[int]) -> None:
        self.catalog = catalog
        self.written = written  # for each entry
        self.positions = positions  # for each site, the index of its entry

    @cached_property
    def index_of(self) -> dict[str, int]:
        """The index of each entry, by name."""
        return {entry.name: index for index, entry in enumerate(self.catalog["entries"])}

    @cached_property
    def names(self) -> dict[Setting, str]:
        pairs = zip(self.written, self.catalog["entries"], strict=True)
        return {written.setting: entry.name for written, entry in pairs}


class NumberedTree:
    """The syntax tree of a module, with the number that each of its literals stands for."""

    def __init__(
        self, numbers: ModuleNumbers, found: Found, tuned: dict[Setting, Amount], rewrite: Rewrite | None
    ) -> None:
        self.numbers = numbers
        self._rewrite = rewrite
        self.sites: list[Site] = found.sites
        self._tuned = tuned
        entries = numbers.catalog["entries"]
        constants = set()
        self._written: dict[int, Written] = {}
        for site, position in zip(found.sites, numbers.positions, strict=True):
            if entries[position].form == "constant":
                constants.add(id(site.node))
            else:
                self._written[id(site.node)] = numbers.written[position]
        self._holes = [hole for hole in found.holes if id(hole.node) not in constants]

    def compile(self, root: ast.Module, flags: int = 0, lines: range | None = None) -> CodeType:
        """Compile ROOT, which is this tree, or the part of it on LINES."""
        holes = self._holes if lines is None else [hole for hole in self._holes if hole.node.lineno in lines]
        with CollectorPaused():
            file = self.numbers.catalog["file"]
            return compile_with_slots(root, holes, self._written, file, flags, self._tuned, self._rewrite)

    def tuned_setting(self, node: ast.AST) -> Setting | None:
        """Return the setting that the literal NODE stands for, if the user has tuned it."""
        written = self._written.get(id(node))
        return written.setting if written is not None and written.setting in self._tuned else None


class Numbers:
    """Names the numbers of each module as it is compiled, and changes them in the compiled code."""

    def __init__(self, has_constants: bool = False) -> None:
        """HAS_CONSTANTS says that a module's and a class's own public names are tuned in another way."""
        self.starting_values: Callable[[Catalog], dict[str, Amount]] = lambda catalog: {}
        self.tuned: dict[Setting, Amount] = {}
        self.awaited: dict[str, Amount] = {}  # by name, for the numbers of modules that are yet to be imported
        self.notes: dict[str, Note] = {}  # by the name of a number or a constant
        self.marks: dict[str, list[Any]] = {}  # by the same names; see `dataflow.reach`
        self.rewrite: Rewrite | None = None  # a last change to each tree that is compiled
        self._has_constants = has_constants

    def number(
        self, tree: ast.Module, source: bytes, module: str, file: str, earlier: ModuleNumbers | None
    ) -> NumberedTree:
        """Find and name the numbers in TREE. Those that the EARLIER version of the module has keep their values."""
        lines = SourceLines(source)
        with CollectorPaused():
            found = find_sites(tree, lines)
            entries, positions = name_sites(found, module, lines, self._has_constants)
        constants = [f"{module}.{name}" for name in found.declared] if self._has_constants else []
        catalog = catalog_of(module, file, source_digest(source), entries, constants)
        return NumberedTree(
            ModuleNumbers(catalog, link_versions(entries, earlier), positions), found, self.tuned, self.rewrite
        )

    def number_again(self, tree: ast.Module, source: bytes, numbers: ModuleNumbers) -> NumberedTree:
        """Match NUMBERS to another parse of the SOURCE that they were found in."""
        return NumberedTree(numbers, find_sites(tree, SourceLines(source)), self.tuned, self.rewrite)

    def apply_starting_values(self, numbers: ModuleNumbers) -> None:
        """Ask for the values that the user has given NUMBERS, before their module is compiled."""
        values = self.starting_values(numbers.catalog)
        for name in self.awaited.keys() & numbers.index_of.keys() - set(numbers.catalog["constants"]):
            values[name] = self.awaited.pop(name)
        for name, value in values.items():
            self.tuned[numbers.written[numbers.index_of[name]].setting] = value

    def value_of(self, written: Written) -> Amount:
        return self.tuned.get(written.setting, written.default)

    def write(self, settings: Sequence[Setting], value: Amount) -> None:
        """Make the code use VALUE for SETTINGS from now on. If it makes a constant impossible, raise and keep all."""
        changes = dict.fromkeys(settings, value)
        refill([slot for setting in settings for slot in setting.slots], {**self.tuned, **changes})
        self.tuned.update(changes)

    def restore(self, tuned: dict[Setting, Amount]) -> None:
        """Put the code back to the values in TUNED, which is an earlier copy of `tuned`."""
        differing = [key for key in {*self.tuned, *tuned} if repr(self.tuned.get(key)) != repr(tuned.get(key))]
        self.tuned.clear()
        self.tuned.update(tuned)
        refill([slot for setting in differing for slot in setting.slots], tuned)

    def forget(self) -> None:
        """Drop all values, before the game is loaded again."""
        self.tuned.clear()
        self.awaited = {}
        self.notes = {}
        self.marks = {}


def link_versions(entries: list[Entry], earlier: ModuleNumbers | None) -> list[Written]:
    """Give each entry the setting that it has in the EARLIER version, or else a new one."""
    if earlier is None:
        return [Written(Setting(), entry.default) for entry in entries]
    old_names = pair_versions(earlier.catalog["entries"], entries)
    settings = {name: earlier.written[earlier.index_of[old]].setting for name, old in old_names.items()}
    return [Written(settings.get(entry.name) or Setting(), entry.default) for entry in entries]
