"""Redirects SQLite and `dbm`, which open their files in C, to the overlay during a replay."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
import weakref
from collections.abc import Callable
from typing import Any

from ..patching.patches import Patches
from .files import GameFiles
from .redirect import canonical_path, locate
from .sqlite_replay import movable_connection_class
from .system import descriptors, paths

# The endings of a database's files. The main file comes last.
_SQLITE_FILES = ("-wal", "-shm", "-journal", "")
_DBM_FILES = (".db", ".dir", ".pag", "")


class _Witness:
    """An SQL function that does nothing. A connection holds it until it is closed, which shows that it is open."""

    def __init__(self, files: set[str]) -> None:
        self.files = files

    def __call__(self) -> None:
        pass

    def __hash__(self) -> int:
        return id(self)  # Otherwise it would use up one of the serial numbers by which the game's objects hash.


class Databases:
    """Hooks the functions that open databases, and tracks the connections that the game has opened."""

    def __init__(self, files: GameFiles) -> None:
        self._files = files
        self._paths: set[str] = set()
        self._opened: set[int] = set()  # the ids of connections, which take no weak references
        self._replayed: weakref.WeakSet[Any] = weakref.WeakSet()
        self._subclasses: dict[type, type] = {}
        self._witnesses: weakref.WeakSet[_Witness] = weakref.WeakSet()
        files.open_databases = lambda: {path for witness in list(self._witnesses) for path in witness.files}

    @property
    def are_open(self) -> bool:
        """Whether the game has a database open. Its C library caches the file, so a fork cannot be given a copy."""
        if self._witnesses:
            return True
        return bool(self._paths) and any(file.path in self._paths for file in self._files.held())

    def watch(self, patches: Patches) -> None:
        """Hook each database module once the game imports it."""
        patches.after_import("_sqlite3", lambda module: self._watch_sqlite(module, patches))
        for native, public in (("_dbm", "dbm.ndbm"), ("_gdbm", "dbm.gnu")):
            patches.after_import(native, lambda module, name=public: self._watch_dbm(module, name, patches))  # type: ignore[misc]

    def detach(self) -> list[Callable[[], None]]:
        """Close the replay's connections to the overlay. Return callbacks that connect them to the real files."""
        callbacks = [connection._framescope_detach() for connection in list(self._replayed)]
        return [reconnect for reconnect in callbacks if reconnect is not None]

    def close_shelves(self) -> None:
        """Close the open shelves, as the interpreter would at its exit. Until then they have unsaved data."""
        for module, name in (("shelve", "Shelf"), ("dbm.dumb", "_Database")):
            if (kind := getattr(sys.modules.get(module), name, None)) is not None:
                _close_objects(lambda candidate, kind=kind: issubclass(type(candidate), kind))  # type: ignore[misc]

    def close_all(self) -> None:
        """Close the game's shelves and database connections."""
        self.close_shelves()
        if self._opened:
            _close_objects(self._is_connection)

    def _is_connection(self, candidate: object) -> bool:
        return id(candidate) in self._opened and type(candidate).__module__.lstrip("_") in ("sqlite3", "dbm", "gdbm")

    def _locate_all(self, path: str, endings: tuple[str, ...], writes: bool) -> Any:
        """Prepare each of a database's files, and return where the main file PATH is to be opened."""
        for ending in endings:
            place = locate(path + ending, "change" if writes else "read")
            if (full := canonical_path(path + ending)) is not None:
                self._paths.add(full)
        return place

    def _note_connection(self, connection: Any, path: str | None, sqlite: Any) -> None:
        """Note that the game has opened CONNECTION, to the file PATH if it has one."""
        self._opened.add(id(connection))
        if path is not None and not descriptors.LISTS_LIBRARIES_FILES and isinstance(connection, sqlite.Connection):
            files = {full for ending in _SQLITE_FILES if (full := canonical_path(path + ending))}
            self._add_witness(connection, files, sqlite)
            if hasattr(connection, "_framescope_setup"):  # It is closed and opened again if the replay goes live.
                connection._framescope_setup = [*connection._framescope_setup, (self._add_witness, (files, sqlite), {})]

    def _add_witness(self, connection: Any, files: set[str], sqlite: Any) -> None:
        witness = _Witness(files)
        sqlite.Connection.create_function(connection, "framescope_witness", 0, witness)
        self._witnesses.add(witness)

    def _watch_dbm(self, module: Any, public_name: str, patches: Patches) -> None:
        real = module.open

        def open(filename: Any, flags: str = "r", *arguments: Any) -> Any:
            if self._files.context.is_watching:
                # Even to read, all its files must be in one place.
                writes = not flags.startswith("r") or not self._files.context.is_live
                filename = self._locate_all(os.fsdecode(filename), _DBM_FILES, writes)
            opened = real(filename, flags, *arguments)
            self._opened.add(id(opened))
            return opened

        for holder in filter(None, (module, sys.modules.get(public_name))):
            if hasattr(holder, "open"):
                patches.function(holder, "open", open)

    def _watch_sqlite(self, module: Any, patches: Patches) -> None:
        from urllib.parse import quote, unquote, urlsplit

        real = module.connect

        def connect(database: Any, *arguments: Any, **keywords: Any) -> Any:
            if not self._files.context.is_watching:
                return real(database, *arguments, **keywords)
            text = os.fsdecode(database)
            uri = urlsplit(text) if text.startswith("file:") else None
            path = paths.of_uri(unquote(uri.path)) if uri else text
            is_file = path not in ("", ":memory:") and not (uri and "mode=memory" in uri.query)
            place = self._locate_all(path, _SQLITE_FILES, writes=True) if is_file else path
            if self._files.context.is_live:
                connection = real(database, *arguments, **keywords)
                self._note_connection(connection, path if is_file else None, module)
                return connection

            def database_argument(file: str) -> str:
                return f"file:{quote(file)}?{uri.query}" if uri else file

            if len(arguments) > 4:  # The fifth is `factory`.
                arguments = (*arguments[:4], self._replay_class(arguments[4], module), *arguments[5:])
            else:
                keywords["factory"] = self._replay_class(keywords.get("factory", module.Connection), module)
            connection = real(database_argument(place) if is_file else database, *arguments, **keywords)
            self._note_connection(connection, path if is_file else None, module)
            if is_file:
                connection._framescope_real = database_argument(canonical_path(path) or path), arguments, keywords
                self._replayed.add(connection)
            return connection

        for holder in (module, *map(sys.modules.get, ("sqlite3", "sqlite3.dbapi2"))):
            if holder is not None and hasattr(holder, "connect"):
                patches.function(holder, "connect", connect)

    def _replay_class(self, factory: Any, sqlite: Any) -> type:
        base = factory if isinstance(factory, type) else sqlite.Connection
        if base not in self._subclasses:
            self._subclasses[base] = movable_connection_class(base, sqlite, self._files)
        return self._subclasses[base]


def _close_objects(matches: Callable[[object], bool]) -> None:
    for candidate in list(filter(matches, gc.get_objects())):
        with contextlib.suppress(Exception):
            candidate.close()
