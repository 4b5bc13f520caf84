"""The decl manager. Loading only notes where each decl is; its body is parsed when it is first looked up."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ...core.boot import Step
from ...core.errors import CommandError, counted, near_matches
from ...core.log import Log
from .decl_syntax import FOLDERS, TYPES, Block, DeclError, Field, decl_name, has_known_syntax, parse_body, scan
from .mounts import Copy
from .search_path import SearchPath

LARGEST_FILE = 4 << 20
MAX_TEXT = 32 << 20
MAX_INHERITANCE_DEPTH = 32
_MAX_WARNINGS_PER_FILE = 20
_MAX_HINTS = 10
FIRST_EDITION = ""

DeclState = Literal["unparsed", "parsed", "defaulted"]


@dataclass(eq=False)
class Record:
    """One decl. A reload changes it in place, so whoever holds it sees the change."""

    type: str
    name: str
    copy: Copy | None = None  # None for a stand-in that no file defines
    block: Block | None = None
    state: DeclState = "unparsed"
    problem: str = ""
    duplicates: list[str] = field(default_factory=list)  # where the definitions that lost are
    fields: list[Field] = field(default_factory=list)
    values: dict[str, tuple[str, str]] = field(default_factory=dict)  # each key's text, and where that is
    product: Any = None  # what its type's builder made of it
    assets: dict[str, object] = field(default_factory=dict)  # the files that went into that, with their versions
    converted: dict[object, Any] = field(default_factory=dict)

    @property
    def where(self) -> str:
        return self.at(self.block.line) if self.block else ""

    def at(self, line: int) -> str:
        return f"{self.copy.where}:{line}" if self.copy else ""


@dataclass
class _File:
    """The result of scanning one decl file."""

    version: object
    blocks: list[Block]
    warnings: list[str]


@dataclass
class _Edition:
    """All the decls, as they were between two reloads."""

    files: dict[str, _File]
    fields: dict[Record, dict[str, Any]]
    images: dict[Record, dict[str, Any]]  # A reload changes a material's image in place, as the game may hold it.


class Decls:
    """Holds all the decls on the search path, parses them on demand, and reloads them."""

    def __init__(self, log: Log, files: SearchPath) -> None:
        # A builder sets a record's `product`, or raises `DeclError`. For a defaulted record it makes the stand-in.
        self.builders: dict[str, Callable[[Record], None]] = {}
        self._log = log
        self._search_path = files
        self._records: dict[tuple[str, str], Record] = {}
        self._files: dict[str, _File] = {}
        self._warnings: dict[str, None] = {}
        self._hints = 0
        self._parsing: list[Record] = []
        self._edition = FIRST_EDITION
        self._editions: dict[str, _Edition | None] = {}  # those that are not in force; None if it was dropped
        self._disk_file_versions: dict[
            str, object
        ] = {}  # the versions on disk at the last reload, whatever is in force
        self._disk_asset_versions: dict[str, object] = {}

    def __iter__(self) -> Iterator[Record]:
        return iter(list(self._records.values()))

    def start(self, step: Step) -> None:
        """Scan every decl file, for the boot step."""
        self._records = {}
        self._files = {}
        self._warnings = {}
        self._hints = 0
        self._edition = FIRST_EDITION
        self._editions = {}
        self._disk_asset_versions = {}
        self._read_files(self._winners())
        step.detail = f"{counted(len(self._records), 'decl')} in {counted(len(self._files), 'file')}"
        step.live_facts = self._counts
        if self._warnings:
            step.degrade(f"{step.detail}; {counted(len(self._warnings), 'warning')}, in the log", warn=False)

    def defined(self, kind: str) -> list[Record]:
        """Return the decls of one type that files define, in the order of the files. This parses none of them."""
        return [record for record in self._records.values() if record.type == kind and record.block is not None]

    def is_defined(self, kind: str, name: str) -> bool:
        record = self._records.get(self._key(kind, name))
        return record is not None and record.block is not None

    def require(self, kind: str, name: str) -> Record:
        """Return a parsed decl. Raise `CommandError` if no file defines it."""
        if not self.is_defined(kind, name):
            known = [record.name for record in self.defined(kind)]
            raise CommandError(f"no {kind} named {name}{near_matches(name, known)}")
        return self.find(kind, name)

    def find(self, kind: str, name: str) -> Record:
        """Return a parsed decl, or a stand-in if no file defines it."""
        key = self._key(kind, name)
        if key not in self._records:
            self._records[key] = Record(*key)
        return self.parsed(self._records[key])

    def parsed(self, record: Record) -> Record:
        """Parse RECORD if it has not been parsed, and return it."""
        if record.state == "unparsed":
            self._parse(record)
        return record

    def read_asset(self, record: Record, name: str, line: int) -> Copy:
        """Find a file that RECORD's builder needs, and note it so that RECORD is built again when it changes."""
        try:
            record.assets[name] = self._version_of(name)
            return self._search_path.require(name)
        except CommandError as error:
            raise DeclError(line, str(error)) from None

    @property
    def edition(self) -> str:
        """The name of the set of decls in force. Each reload that changes one begins a new edition.

        Assigning the name of an earlier edition puts that back in force.
        """
        return self._edition

    @edition.setter
    def edition(self, name: str) -> None:
        edition = self._editions.get(name)
        if name != self._edition and edition is not None:
            self._editions[self._edition] = self._copy_edition()
            self._edition = name
            self._restore_edition(edition)

    def knows_edition(self, name: str) -> bool:
        return name == self._edition or name in self._editions

    def drop_edition(self, name: str) -> None:
        """Discard an edition, so that replaying its reload does nothing."""
        if name in self._editions:
            self._editions[name] = None

    def start_over(self) -> bool:
        """Make the current files the first edition, and drop the others. Return whether there were others."""
        self._search_path.rescan()
        self.reload()
        self._editions = dict.fromkeys({*self._editions, self._edition} - {FIRST_EDITION})
        self._edition = FIRST_EDITION
        return bool(self._editions)

    def has_unseen_files(self) -> bool:
        """Whether a file has been saved since the last reload."""
        assets = {name: old for record in self for name, old in record.assets.items()} | self._disk_asset_versions
        files = {copy.name: version(copy) for copy, _ in self._winners()}
        return files != self._disk_file_versions or any(self._version_of(name) != old for name, old in assets.items())

    def reload(self, everything: bool = False) -> list[Record]:
        """Read the files that changed, and parse again what is in use. Return the decls that changed."""
        winners = self._winners()
        in_use = [record for record in self if record.state != "unparsed"]
        versions = {name: self._version_of(name) for name in {name for record in in_use for name in record.assets}}
        stale = {record for record in in_use if any(versions[name] != old for name, old in record.assets.items())}
        same_files = {name: file.version for name, file in self._files.items()} == {
            copy.name: version(copy) for copy, _ in winners
        }
        if same_files and not stale and not everything:
            return []
        earlier = self._copy_edition()
        self._disk_asset_versions |= versions
        if everything:
            self._files = {}
            self._warnings = {}
        before = {record: _meaning(record) for record in self}
        self._read_files(winners)
        for record in in_use:
            record.state = "unparsed"
        for record in in_use:
            self.parsed(record)
        changed = [record for record in self if record in stale or before.get(record) != _meaning(record)]
        changed += [record for record in before if (record.type, record.name) not in self._records]
        if changed:
            self._editions[self._edition] = earlier
            self._edition = secrets.token_hex(4)  # Not a count, which a recording's editions would share.
        return changed

    def _copy_edition(self) -> _Edition:
        drawn = [record for record in self if record.type == "material" and record.product is not None]
        return _Edition(
            dict(self._files),
            {record: dict(vars(record)) for record in self},
            {record: dict(vars(record.product)) for record in drawn},
        )

    def _restore_edition(self, edition: _Edition) -> None:
        in_use = [record for record in self if record.state != "unparsed"]
        self._files = dict(edition.files)
        self._records = {(record.type, record.name): record for record in edition.fields}
        for record, fields in edition.fields.items():
            product = record.product
            vars(record).update(fields)
            record.product = product if record.product is None else record.product
        for record, image in edition.images.items():
            vars(record.product).update(image)
        for record in in_use:
            if record not in edition.fields:  # The game may hold it, so it stays, as a stand-in.
                record.copy = None
                record.block = None
                record.state = "unparsed"
                self._records.setdefault((record.type, record.name), record)
            elif record.state == "unparsed":
                self.parsed(record)

    def _key(self, kind: str, name: str) -> tuple[str, str]:
        """Return the key in `_records`. A name whose extension is already removed must not be shortened again."""
        return (kind, name.lower()) if (kind, name.lower()) in self._records else (kind, decl_name(name))

    def _winners(self) -> list[tuple[Copy, str]]:
        return [
            (copies[0], kind)
            for folder, (ending, kind) in FOLDERS.items()
            for copies in self._search_path.under(folder, ending).values()
        ]

    def _version_of(self, name: str) -> object:
        copy = self._search_path.find(name)
        return None if copy is None else version(copy)

    def _read_files(self, winners: list[tuple[Copy, str]]) -> None:
        earlier = self._files
        known = self._records
        self._files = {}
        self._records = {}
        total = 0
        warnings: list[str] = []
        for copy, usual_type in winners:
            total += min(copy.size, LARGEST_FILE)
            file = earlier.get(copy.name)
            if total > MAX_TEXT:
                file = _File(version(copy), [], [f"decl files past {MAX_TEXT >> 20} MiB in all are left out"])
            elif file is None or file.version != version(copy):
                file = self._read_file(copy, usual_type)
            self._files[copy.name] = file
            notes = list(file.warnings)
            for block in file.blocks:
                key = (block.type, block.name)
                if (first := self._records.get(key)) is not None:
                    first.duplicates.append(f"{copy.where}:{block.line}")
                    what = f"{block.type} {block.name}"
                    notes.append(f"{first.duplicates[-1]}: {what} is a duplicate; the one at {first.where} wins")
                    continue
                record = self._records[key] = known.pop(key) if key in known else Record(*key)
                record.copy = copy
                record.block = block
                record.duplicates = []
            warnings += notes[:_MAX_WARNINGS_PER_FILE]
            if len(notes) > _MAX_WARNINGS_PER_FILE:
                warnings.append(f"{copy.where}: {len(notes) - _MAX_WARNINGS_PER_FILE:,} more faults")
        self._disk_file_versions = {name: file.version for name, file in self._files.items()}
        for key, vanished in known.items():
            vanished.copy = None
            vanished.block = None
            vanished.duplicates = []
            if vanished.state != "unparsed":
                self._records[key] = vanished
        for warning in dict.fromkeys(warnings):
            if warning not in self._warnings:
                self._log.warning(warning)
        self._warnings = dict.fromkeys(warnings)

    def _read_file(self, copy: Copy, usual_type: str) -> _File:
        file = _File(version(copy), [], [])
        try:
            text = self._search_path.read_text(copy, LARGEST_FILE)
            file.blocks += scan(text, usual_type, lambda line, why: file.warnings.append(f"{copy.where}:{line}: {why}"))
        except CommandError as error:
            file.warnings.append(str(error))
        return file

    def _parse(self, record: Record) -> None:
        build = self.builders.get(record.type, lambda _: None)
        known_problem = record.problem
        was_missing = record.problem.startswith("no ")
        record.assets = {}
        record.converted = {}
        record.problem = ""
        self._parsing.append(record)
        try:
            if record.block is None:
                self._hints += 1  # Each costs a search of all the names.
                known = self.defined(record.type) if self._hints <= _MAX_HINTS else []
                hint = near_matches(record.name, (other.name for other in known))
                record.problem = f"no {record.type} named {record.name}, so a stand-in is used{hint}"
            else:
                record.fields = parse_body(record.block)
                record.values = self._values(record)
                record.state = "parsed"
                build(record)
        except DeclError as error:
            record.problem = f"{record.at(error.line)}: {error}; a stand-in is used for {record.type} {record.name}"
        finally:
            self._parsing.pop()
        if record.problem:
            record.state = "defaulted"
            record.fields = []
            record.values = {}
            build(record)
            if record.problem != known_problem and not (record.block is None and was_missing):
                self._log.warning(record.problem)

    def _values(self, record: Record) -> dict[str, tuple[str, str]]:
        values: dict[str, tuple[str, str]] = {}
        for entry in record.fields:
            if entry.key != "inherit":
                continue
            parent = self._records.get(self._key(record.type, entry.values[0]))
            if parent is None or parent.block is None:
                problem = f"there is no {record.type} {entry.values[0]} to inherit from"
                if has_known_syntax(record.type):
                    raise DeclError(entry.line, problem)
                self._log.warning(f"{record.at(entry.line)}: {problem}")
                continue
            if parent in self._parsing or len(self._parsing) > MAX_INHERITANCE_DEPTH:
                raise DeclError(
                    entry.line, f"it inherits from itself, or through more than {MAX_INHERITANCE_DEPTH} others"
                )
            if self.parsed(parent).state == "defaulted":
                raise DeclError(entry.line, f"it inherits from {parent.name}, which has a fault")
            values |= parent.values
        return values | {entry.key: (" ".join(entry.values), record.at(entry.line)) for entry in record.fields}

    def _counts(self) -> dict[str, str]:
        counts: dict[str, dict[str, int]] = {}
        for record in self._records.values():
            states = counts.setdefault(record.type, {})
            states[record.state] = states.get(record.state, 0) + 1
        return {
            kind: ", ".join(f"{n} {state}" for state, n in sorted(states.items())) for kind, states in counts.items()
        }


def decl_type(text: str) -> str:
    """Return the usual spelling of a decl type. Raise `CommandError` if there is no such type."""
    if text.lower() not in TYPES:
        raise CommandError(f"no decl type named {text}; there are {', '.join(TYPES.values())}")
    return TYPES[text.lower()]


def version(copy: Copy) -> object:
    """Return a value that changes when the file does."""
    return copy.where, copy.size, copy.stamp


def _meaning(record: Record) -> object:
    values = {key: text for key, (text, _) in record.values.items()}
    return record.block and record.block.text, record.state, values
