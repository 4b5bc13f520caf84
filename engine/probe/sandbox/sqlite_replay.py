"""Provides SQLite connections that can move from the overlay to the real file when a replay goes live."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from .files import GameFiles

# These configure a connection, so they must be repeated when it is reopened.
_SETUP_METHODS = (
    "create_function",
    "create_aggregate",
    "create_window_function",
    "create_collation",
    "set_authorizer",
    "set_progress_handler",
    "set_trace_callback",
    "setlimit",
    "setconfig",
    "enable_load_extension",
    "load_extension",
)
_SETUP_SQL = re.compile(r"\s*(pragma\s+[\w.]+\s*=|attach\b|detach\b)", re.IGNORECASE)
_OTHER_FILE_SQL = re.compile(
    r"(?:^|;)\s*(?:attach\s+(?:database\s+)?|vacuum\s+(?:\w+\s+)?into\s+)(?!'(?::memory:)?'|database\b)", re.IGNORECASE
)


def movable_connection_class(base: type, sqlite: Any, files: GameFiles) -> type:
    """Return a subclass of the connection class BASE that can be reopened on another file.

    It records its setup and the statements of the open transaction. `_detach` adds its temporary tables.
    """
    context = files.context

    def recording_method(name: str) -> Callable[..., Any]:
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
            repeatable_call: tuple[Any, ...] = getattr(sqlite.Connection, name), (sql, *parameters), {}
            if _SETUP_SQL.match(sql):
                connection._framescope_setup = [*connection._framescope_setup, repeatable_call]
            elif not sql.lstrip().lower().startswith("select"):
                connection._framescope_uncommitted = [*connection._framescope_uncommitted, repeatable_call]
            return result

        return run

    def through_cursor(name: str) -> Callable[..., Any]:
        return lambda self, *arguments: getattr(self.cursor(), name)(*arguments)

    def setup_method(name: str) -> Callable[..., Any]:
        def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
            result = getattr(base, name)(self, *arguments, **keywords)
            self._framescope_setup = [*self._framescope_setup, (getattr(base, name), arguments, keywords)]
            return result

        return call

    def cursor(self: Any, factory: Any = None) -> Any:
        return base.cursor(self, factory or cursor_kind)  # type: ignore[attr-defined]

    statements = ("execute", "executemany", "executescript")
    cursor_kind = type(
        "Cursor", (sqlite.Cursor,), {"__module__": "sqlite3", **{name: recording_method(name) for name in statements}}
    )
    members: dict[str, Any] = {name: setup_method(name) for name in _SETUP_METHODS if hasattr(base, name)}
    members |= {
        name: through_cursor(name) for name in statements if getattr(base, name) is vars(sqlite.Connection)[name]
    }
    members |= {
        "__module__": base.__module__,
        "cursor": cursor,
        "_framescope_setup": (),
        "_framescope_uncommitted": (),
        "_framescope_detach": lambda self: _detach(self, sqlite),
    }
    return type(base.__name__, (base,), members)


def _detach(connection: Any, sqlite: Any) -> Callable[[], None] | None:
    """Close CONNECTION, and return a callback that reopens it on the real file in the same state.

    Return None if it cannot be used from here.
    """
    plain = sqlite.Connection
    try:
        uncommitted = connection._framescope_uncommitted if connection.in_transaction else ()
        settings = {name: getattr(connection, name) for name in ("row_factory", "text_factory", "isolation_level")}
        plain.rollback(connection)
        connection.row_factory = None
        connection.text_factory = str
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
        database, arguments, keywords = connection._framescope_real
        attributes = dict(vars(connection))
        plain.__init__(connection, database, *arguments, **keywords)  # That empties its `__dict__`.
        vars(connection).update(attributes)
        for method, call_arguments, keywords in connection._framescope_setup:
            method(connection, *call_arguments, **keywords)
        for kind, name, sql in tables:
            plain.execute(connection, sql if kind == "index" else sql.replace("CREATE ", "CREATE TEMP ", 1))
            for row in rows.get(name, ()):
                plain.execute(connection, f'insert into temp."{name}" values ({", ".join("?" * len(row))})', row)
        plain.commit(connection)
        for name, value in settings.items():
            setattr(connection, name, value)
        for method, call_arguments, keywords in uncommitted:
            method(connection, *call_arguments, **keywords)

    return reconnect
