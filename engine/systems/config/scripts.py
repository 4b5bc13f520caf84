"""Runs scripts from files and from cvars, within limits that stop recursion and runaway growth."""

import os
import posixpath
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...core.commands.parser import LONGEST_SCRIPT
from ...core.commands.registry import Call, Source
from ...core.engine import Engine
from ...core.errors import CommandError, UnknownNameError, counted
from ...core.jobs import Job
from ..content.mounts import Copy
from ..content.search_path import SearchPath
from ..storage.file_io import file_argument, read_text, user_path

MAX_SCRIPT_DEPTH = 16
MAX_SCRIPTS = 1000  # for one command, with all that it runs in turn
MAX_CHARACTERS = 4 * LONGEST_SCRIPT
_MAX_ERRORS_LOGGED = 20
_MAX_NAMES_LISTED = 12


class Scripts:
    """Finds script files, runs their statements, and sums up their errors."""

    def __init__(self, engine: Engine, files: SearchPath, start_folder: Path) -> None:
        self._engine = engine
        self._files = files
        self._start_folder = start_folder

    def run_file(self, call: Call, file: str) -> Job[None]:
        """Find FILE or FILE.cfg, and run it. Raise `CommandError` at its end if any line failed."""
        self._check_limits(call, "", file, 0)
        found = self._locate(call, file)
        if isinstance(found, Path):
            yield from self.run_text(
                replace(call, folder=""), read_text(found, LONGEST_SCRIPT), file, os.path.realpath(found)
            )
        else:
            yield from self.run_copy(call, found)

    def append_cvar(self, call: Call, name: str) -> None:
        """Queue a cvar's text to run after the rest of CALL's request."""
        variable = self._engine.cvars.require(name)
        identity = f"vstr {variable.name}"
        self._check_limits(call, identity, identity, len(variable.text))
        statements = [replace(statement, line=call.line) for statement in self._engine.buffer.parse(variable.text)]
        call.scripting.appended.append(
            (statements, replace(call, scripts=(*call.scripts, identity), unknown=None, in_batch=False))
        )

    def run_copy(self, call: Call, copy: Copy) -> Job[None]:
        """Run a file from the search path."""
        text = self._files.read_text(copy, LONGEST_SCRIPT)
        yield from self.run_text(
            replace(call, folder=posixpath.dirname(copy.name)), text, copy.where, os.path.realpath(copy.where)
        )

    def run_text(self, call: Call, text: str, label: str, identity: str) -> Job[None]:
        """Run TEXT as a script. LABEL names it in messages, and IDENTITY detects a script that runs itself."""
        self._check_limits(call, identity, label, len(text))
        unknown = {} if call.unknown is None else call.unknown
        first: tuple[str, Exception] | None = None  # It is raised at the end, and later errors are logged.
        failed = 0
        logged = 0

        def on_error(at: Call, error: Exception) -> None:
            nonlocal first, failed, logged
            if isinstance(error, UnknownNameError):
                unknown.setdefault(error.name, at.where)
                if error.kind == "key":  # Another game's config binds keys that we lack, as it sets cvars.
                    return
            elif first is not None and logged < _MAX_ERRORS_LOGGED:
                logged += 1
                self._engine.log.error(f"{at.where}: {error}")
            failed += 1
            if first is None:
                first = (at.where, error)

        inner = replace(call, scripts=(*call.scripts, identity), file=label, unknown=unknown, in_batch=True)
        edits_before = self._engine.cvars.edits
        _, result = yield from self._engine.buffer.execute_all(self._engine.buffer.parse(text), inner, on_error)
        if result:
            self._engine.log.write("result", result)
        if self._engine.cvars.edits != edits_before:
            yield from self._engine.sync_cvars()
        error_says_it_all = len(unknown) == 1 and first is not None and isinstance(first[1], UnknownNameError)
        if call.unknown is None and not error_says_it_all:
            self.sum_up_unknown(unknown.items())
        if first is not None:
            where, error = first
            more = f" (and {failed - 1:,} more, in the log)" if failed > 1 else ""
            raise CommandError(f"{where}: {error}{more}")

    def sum_up_unknown(self, unknown: Iterable[tuple[str, str]]) -> None:
        """Log one warning for all the UNKNOWN names, each of which comes with its file and line."""
        found = list(unknown)
        if not found:
            return
        first, where = found[0]
        listed = ", ".join(name[:40] for name, _ in found[:_MAX_NAMES_LISTED])
        more = f" and {len(found) - _MAX_NAMES_LISTED:,} more" if len(found) > _MAX_NAMES_LISTED else ""
        hint = self._engine.cvars.near(first) if len(found) == 1 else ""
        self._engine.log.warning(f"{where}: {counted(len(found), 'unknown name')} from here on: {listed}{more}{hint}")

    def _locate(self, call: Call, file: str) -> Path | Copy:
        path = file_argument(call, self._start_folder, file)
        beside = [user_path(Path(call.scripts[-1]).parent, file)] if call.scripts and call.file else []
        ordinary = (
            candidate
            for base in (path, *beside)
            for candidate in (base, Path(f"{base}.cfg"))
            if os.path.isfile(candidate)
        )
        # What a game's own config runs must not depend on where the game was started.
        order: list[Iterable[Path | Copy]] = [self._on_search_path(call.folder, file), ordinary]
        if call.source is not Source.CONFIG:
            order.reverse()
        for candidates in order:
            if (found := next(iter(candidates), None)) is not None:
                return found
        return path  # Reading it gives the reason.

    def _on_search_path(self, folder: str, file: str) -> Iterable[Copy]:
        try:
            names = [posixpath.join(base, file) + ending for base in (folder, "") for ending in ("", ".cfg")]
            return [copy for name in names if (copy := self._files.find(name))]
        except CommandError:  # It is an ordinary path, then.
            return []

    @staticmethod
    def _check_limits(call: Call, identity: str, label: str, length: int) -> None:
        shared = call.scripting
        if identity in call.scripts:
            raise CommandError(f"{label} runs itself")
        if len(call.scripts) >= MAX_SCRIPT_DEPTH:
            raise CommandError(f"scripts may run each other at most {MAX_SCRIPT_DEPTH} deep")
        if identity:
            shared.scripts_run += 1
        shared.characters_run += length
        if shared.scripts_run > MAX_SCRIPTS or shared.characters_run > MAX_CHARACTERS:
            raise CommandError(
                f"one command may run at most {MAX_SCRIPTS:,} scripts, of {MAX_CHARACTERS >> 20} MiB in all"
            )
