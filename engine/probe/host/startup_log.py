"""What a game did as it started, and what it has loaded since: for each thing, when, how long, and how it went."""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

from ..errors import summarise
from ..frame_report import FrameReport, StartupRow

T = TypeVar("T")

MAX_ROWS = 300


def asset_name(source: object) -> str:
    """Return a name for a file or file object that is short enough for a start-up row."""
    name = source if isinstance(source, os.PathLike) else getattr(source, "name", source)
    if not isinstance(name, (str, bytes, os.PathLike)):
        return "(the default)" if source is None else "(from memory)"
    return "/".join(os.fsdecode(name).replace("\\", "/").split("/")[-2:])


class StartupLog:
    """Times imports and loads, and reports the rows that have changed."""

    def __init__(self) -> None:
        self.origin = perf_counter()
        self._rows: dict[str, StartupRow] = {}
        self._changed: dict[str, None] = {}
        self._real_import = builtins.__import__
        self._is_own: Callable[[str], bool] | None = None

    def timed(self, name: str, work: Callable[[], T], describe: Callable[[T], str] = lambda _: "") -> T:
        """Call WORK, record it in the row NAME, and return its result. Repeated work adds up in one row."""
        began = perf_counter()
        name = name if name in self._rows or len(self._rows) < MAX_ROWS else "more loads"
        fresh: StartupRow = {
            "name": name,
            "began_ms": (began - self.origin) * 1000,
            "ms": 0.0,
            "count": 0,
            "state": "ok",
            "detail": "",
        }
        row = self._rows.setdefault(name, fresh)
        self._changed[name] = None
        row["count"] += 1
        try:
            result = work()
            row["state"] = "ok"
            row["detail"] = describe(result) if name != "more loads" else ""
            return result
        except Exception as error:
            row["state"] = "failed"
            row["detail"] = summarise(error)
            raise
        finally:
            row["ms"] += (perf_counter() - began) * 1000
            self._changed[name] = None

    def watch_imports(self, is_own: Callable[[str], bool]) -> None:
        """Time each first import that a file of the game's own makes."""
        self._is_own = is_own
        builtins.__import__ = self._import

    def stop_watching_imports(self) -> None:
        """Stop timing imports, since an import statement in a function would cost more in every frame."""
        if builtins.__import__ == self._import:
            builtins.__import__ = self._real_import
        self._is_own = None

    def report(self, report: FrameReport) -> None:
        """Add the rows that have changed to REPORT."""
        if self._changed:
            changed, self._changed = self._changed, {}
            report["startup"] = [self._rows[name].copy() for name in list(changed)]

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        def work() -> Any:
            return self._real_import(name, globals, locals, fromlist, level)

        package = ((globals or {}).get("__package__") or "").rsplit(".", level - 1)[0] if level else ""
        full_name = ".".join(filter(None, (package, name)))
        if full_name in sys.modules or self._is_own is None or not self._is_own(sys._getframe(1).f_code.co_filename):
            return work()
        return self.timed(
            f"import {full_name}", work, lambda _: str(getattr(sys.modules.get(full_name), "__file__", "") or "")
        )
