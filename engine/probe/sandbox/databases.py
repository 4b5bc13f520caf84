"""Sends SQLite and `dbm`, which open their files in C, to the overlay in a replay, and back when it goes live."""

from __future__ import annotations

import contextlib
import gc
import os
import re
import sys
import weakref
from collections.abc import Callable
from typing import Any

from .file_hooks import known_as, place_for
from .files import GameFiles
from .patches import Patches

_SQLITE_FILES = ("-wal", "-shm", "-journal", "")
_DBM_FILES = (".db", ".dir", ".pag", "")
# What sets a connection up, and so must be done again on one that takes its place.
_SETTING_UP = (
    "create_function", "create_aggregate", "create_window_function", "create_collation", "set_authorizer",
    "set_progress_handler", "set_trace_callback", "setlimit", "setconfig", "enable_load_extension", "load_extension",
)  # fmt: skip
_LASTING_SQL = re.compile(r"\s*(pragma\s+[\w.]+\s*=|attach\b|detach\b)", re.IGNORECASE)
_OTHER_FILE_SQL = re.compile(
    r"(?:^|;)\s*(?:attach\s+(?:database\s+)?|vacuum\s+(?:\w+\s+)?into\s+)(?!'(?::memory:)?'|database\b)", re.IGNORECASE
)


class Databases:
    def __init__(self, files: GameFiles) -> None:
        self._files = files
        self._paths: set[str] = set()
        self._opened: set[int] = set()  # the ids of connections, which take no weak references
        self._replayed: weakref.WeakSet[Any] = weakref.WeakSet()
        self._subclasses: dict[type, type] = {}

    @property
    def are_open(self) -> bool:
        """A C library keeps state of its own about such a file, so a forked copy cannot be given another."""
        return bool(self._paths) and any(each.path in self._paths for each in self._files.held())

    def watch(self, patches: Patches) -> None:
        patches.after_import("_sqlite3", lambda module: self._watch_sqlite(module, patches))
        for native, public in (("_dbm", "dbm.ndbm"), ("_gdbm", "dbm.gnu")):
            patches.after_import(native, lambda module, name=public: self._watch_dbm(module, name, patches))  # type: ignore[misc]

    def detach(self) -> list[Callable[[], None]]:
        """Take the replay's connections off the overlay. Return what connects each to its real file."""
        return [reconnect for each in list(self._replayed) if (reconnect := each._framescope_detach()) is not None]

    def close_shelves(self) -> None:
        """As the interpreter would at its exit. A shelf has unsaved data until then."""
        for module, name in (("shelve", "Shelf"), ("dbm.dumb", "_Database")):
            if (kind := getattr(sys.modules.get(module), name, None)) is not None:
                _close_each(lambda each, kind=kind: issubclass(type(each), kind))  # type: ignore[misc]

    def close_all(self) -> None:
        self.close_shelves()
        if self._opened:
            _close_each(self._is_connection)

    def _is_connection(self, candidate: object) -> bool:
        return id(candidate) in self._opened and type(candidate).__module__.lstrip("_") in ("sqlite3", "dbm", "gdbm")

    def _place(self, path: str, endings: tuple[str, ...], writes: bool) -> Any:
        """Prepare each of a database's files, and return the place of PATH itself, which comes last."""
        for ending in endings:
            place = place_for(path + ending, "change" if writes else "read")
            if (full := known_as(path + ending)) is not None:
                self._paths.add(full)
        return place

    def _watch_dbm(self, module: Any, public_name: str, patches: Patches) -> None:
        real = module.open

        def open(filename: Any, flags: str = "r", *arguments: Any) -> Any:
            if self._files.context.is_watching:
                # Even to read, all its files must be in one place.
                writes = not flags.startswith("r") or not self._files.context.is_live
                filename = self._place(os.fsdecode(filename), _DBM_FILES, writes)
            self._opened.add(id(opened := real(filename, flags, *arguments)))
            return opened

        for holder in filter(None, (module, sys.modules.get(public_name))):
            if hasattr(holder, "open"):
                patches.function(holder, "open", open)

    def _watch_sqlite(self, module: Any, patches: Patches) -> None:
        from urllib.parse import quote, unquote, urlsplit

        real = module.connect

        def connect(database: Any, *arguments: Any, **named: Any) -> Any:
            if not self._files.context.is_watching:
                return real(database, *arguments, **named)
            text = os.fsdecode(database)
            uri = urlsplit(text) if text.startswith("file:") else None
            path = unquote(uri.path) if uri else text
            is_file = path not in ("", ":memory:") and not (uri and "mode=memory" in uri.query)
            place = self._place(path, _SQLITE_FILES, writes=True) if is_file else path
            if self._files.context.is_live:
                self._opened.add(id(connection := real(database, *arguments, **named)))
                return connection

            def spelled(file: str) -> str:
                return f"file:{quote(file)}?{uri.query}" if uri else file

            factory = arguments[4] if len(arguments) > 4 else named.pop("factory", module.Connection)
            kind = self._replayed_kind(factory, module)
            arguments = (*arguments[:4], kind, *arguments[5:]) if len(arguments) > 4 else arguments
            named = named if len(arguments) > 4 else {**named, "factory": kind}
            connection = real(spelled(place) if is_file else database, *arguments, **named)
            self._opened.add(id(connection))
            if is_file:
                connection._framescope_real = spelled(known_as(path) or path), arguments, named
                self._replayed.add(connection)
            return connection

        for holder in (module, *map(sys.modules.get, ("sqlite3", "sqlite3.dbapi2"))):
            if holder is not None and hasattr(holder, "connect"):
                patches.function(holder, "connect", connect)

    def _replayed_kind(self, factory: Any, sqlite: Any) -> type:
        base = factory if isinstance(factory, type) else sqlite.Connection
        if base not in self._subclasses:
            self._subclasses[base] = _movable_connection(base, sqlite, self._files)
        return self._subclasses[base]


def _close_each(is_wanted: Callable[[object], bool]) -> None:
    for each in list(filter(is_wanted, gc.get_objects())):
        with contextlib.suppress(Exception):
            each.close()


def _movable_connection(base: type, sqlite: Any, files: GameFiles) -> type:
    """A kind of connection that keeps what it needs to be opened again on another file.

    That is its set-up, its temporary tables, and the statements of a transaction that is not yet committed.
    """
    context = files.context

    def noting(name: str) -> Callable[..., Any]:
        def run(cursor: Any, sql: Any, *parameters: Any) -> Any:
            if context.is_live:
                return getattr(sqlite.Cursor, name)(cursor, sql, *parameters)
            if isinstance(sql, str) and _OTHER_FILE_SQL.search(sql):
                context.stop("have SQLite open another file", "a replay cannot be given a copy of that")
            connection = cursor.connection
            if name == "executemany" and parameters:
                parameters = (list(parameters[0]),)
            if not connection.in_transaction:
                connection._framescope_uncommitted = []
            result = getattr(sqlite.Cursor, name)(cursor, sql, *parameters)
            again: tuple[Any, ...] = getattr(sqlite.Connection, name), (sql, *parameters), {}
            if _LASTING_SQL.match(sql):
                connection._framescope_set_up = [*connection._framescope_set_up, again]
            elif not sql.lstrip().lower().startswith("select"):
                connection._framescope_uncommitted = [*connection._framescope_uncommitted, again]
            return result

        return run

    def through_cursor(name: str) -> Callable[..., Any]:
        return lambda self, *arguments: getattr(self.cursor(), name)(*arguments)

    def setting_up(name: str) -> Callable[..., Any]:
        def call(self: Any, *arguments: Any, **named: Any) -> Any:
            result = getattr(base, name)(self, *arguments, **named)
            self._framescope_set_up = [*self._framescope_set_up, (getattr(base, name), arguments, named)]
            return result

        return call

    def cursor(self: Any, factory: Any = None) -> Any:
        return base.cursor(self, factory or cursor_kind)  # type: ignore[attr-defined]

    statements = ("execute", "executemany", "executescript")
    cursor_kind = type("Cursor", (sqlite.Cursor,), {"__module__": "sqlite3", **{n: noting(n) for n in statements}})
    members: dict[str, Any] = {name: setting_up(name) for name in _SETTING_UP if hasattr(base, name)}
    members |= {
        name: through_cursor(name) for name in statements if getattr(base, name) is vars(sqlite.Connection)[name]
    }
    members |= {
        "__module__": base.__module__,
        "cursor": cursor,
        "_framescope_set_up": (),
        "_framescope_uncommitted": (),
        "_framescope_detach": lambda self: _detach(self, sqlite),
    }
    return type(base.__name__, (base,), members)


def _detach(connection: Any, sqlite: Any) -> Callable[[], None] | None:
    plain = sqlite.Connection
    try:
        uncommitted = connection._framescope_uncommitted if connection.in_transaction else ()
        kept = {name: getattr(connection, name) for name in ("row_factory", "text_factory", "isolation_level")}
        plain.rollback(connection)
        connection.row_factory, connection.text_factory = None, str
        tables = plain.execute(
            connection, "select type, name, sql from sqlite_temp_master where sql not null"
        ).fetchall()
        rows = {
            name: plain.execute(connection, f'select * from temp."{name}"').fetchall()
            for kind, name, _ in tables
            if kind == "table"
        }
        plain.close(connection)
    except sqlite.Error:  # The game has closed it, or it is another thread's.
        return None

    def reconnect() -> None:
        database, arguments, named = connection._framescope_real
        attributes = dict(vars(connection))
        plain.__init__(connection, database, *arguments, **named)  # That empties its `__dict__`.
        vars(connection).update(attributes)
        for method, given, keywords in connection._framescope_set_up:
            method(connection, *given, **keywords)
        for kind, name, sql in tables:
            plain.execute(connection, sql if kind == "index" else sql.replace("CREATE ", "CREATE TEMP ", 1))
            for row in rows.get(name, ()):
                plain.execute(connection, f'insert into temp."{name}" values ({", ".join("?" * len(row))})', row)
        plain.commit(connection)
        for name, value in kept.items():
            setattr(connection, name, value)
        for method, given, keywords in uncommitted:
            method(connection, *given, **keywords)

    return reconnect
