"""Runs the configs at boot, and stores what the user changes afterwards.

Later ones win: the declared default, editor.cfg, default.cfg, what was stored, autoexec.cfg, the command line.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...core.boot import Step
from ...core.commands.registry import Call, Source
from ...core.cvars.overrides import Override
from ...core.cvars.variable import CvarFlag, Variable
from ...core.engine import Engine
from ...core.errors import CommandError, counted
from ...core.jobs import Job, Yield
from ...core.service import Service
from ...core.spec import GameSpec
from ..content.search_path import SearchPath
from ..input.binds import Binds
from .config_file import ConfigArchive
from .scripts import Scripts
from .stored_overrides import StoredOverrides, StoredValue
from .written_files import WrittenFiles

_MIN_WRITE_INTERVAL_MS = 1000  # between two writes of the archive, which a moving window changes all the time
_REFERENCE = re.compile(r"(?:vstr\s+|\$)(\w+)", re.IGNORECASE)


class Configs(Service):
    """Runs the boot configs, and passes the user's changes to the stored overrides or the archive."""

    def __init__(self, engine: Engine, files: SearchPath, scripts: Scripts, binds: Binds, standalone: bool) -> None:
        self._engine = engine
        self._files = files
        self._scripts = scripts
        self._binds = binds
        self._standalone = standalone
        self._overrides: StoredOverrides | None = None
        self._archive: ConfigArchive | None = None
        self._written: WrittenFiles | None = None
        self._flushed_ms = -float(_MIN_WRITE_INTERVAL_MS)
        self._unknown: dict[str, str] = {}
        self._postponed = 0
        binds.on_change = self._bind_changed
        engine.cvars.on_code_edit = self._archive_value
        engine.buffer.hold_for_game = self._hold_for_game

    def start(
        self, step: Step, spec: GameSpec, home: Path | None, safe: bool, on_late_edit: Callable[[], None]
    ) -> None:
        """Run the boot step "config". With no HOME nothing stored is read or written; SAFE skips only the reading.

        A config that waits for the game or for frames finishes later. It then calls ON_LATE_EDIT after each change.
        """
        self._binds.texts.clear()
        self._engine.cvars.configured.clear()
        self._overrides = self._archive = self._written = None
        if home is not None:
            name = "config.cfg" if self._standalone else "inspector.cfg"
            self._archive = ConfigArchive(self._files.save_folder / name, self._engine.log)
            if not self._standalone:
                stored = self._overrides = StoredOverrides(home, spec, self._engine.log, self._to_store)
                self._engine.cvars.on_claimed = lambda typed, name: stored.rename({typed: name})
                self._engine.tuning.overrides.on_moved = stored.rename
                self._written = WrittenFiles(home, spec)
                self._engine.tuning.data_files.saves |= self._written.at_start
                step.cleanup.callback(self._keep_written_files)
        step.cleanup.callback(self.flush)
        step.detail = ""
        job = self._run(step, safe)
        if any(pause is not Yield.RESCHEDULE for pause in job):
            self._engine.buffer.adopt(self._finish_late(job, on_late_edit), Source.CONFIG)

    def report_unknown(self) -> None:
        """Warn of the names in configs that nothing declares or uses. Call it once the game has loaded."""
        cvars = self._engine.cvars
        unknown = self._unknown
        self._unknown = {}
        texts = [*self._binds.texts.values(), *(variable.text for variable in cvars if CvarFlag.USER in variable.flags)]
        in_use = {name.lower() for text in texts for name in _REFERENCE.findall(text)}
        self._scripts.sum_up_unknown(
            (name, where)
            for name, where in unknown.items()
            if not cvars.is_declared(name) and name.lower() not in in_use
        )

    def keep(self, call: Call, name: str, text: str | None, archived: bool) -> None:
        """Store a change for the next run. A TEXT of None forgets NAME."""
        if not call.is_stored or self._engine.replay.is_what_if:
            return
        if self._overrides is not None:
            self._overrides.keep(name, text)
        elif self._archive is not None and archived:
            self._archive.keep_value(name, text, self._engine.cvars.numbers.place_of(name))

    def forget(self, name: str) -> None:
        """Remove what is stored for NAME."""
        self.keep(Call(Source.CONSOLE), name, None, archived=True)

    def text_to_keep(self, variable: Variable) -> str | None:
        """Return the text to store for VARIABLE, or None if the next run would have this value anyway."""
        next_run_value = self._engine.cvars.configured.get(variable.name, variable.default)
        return None if variable.value == next_run_value and CvarFlag.USER not in variable.flags else variable.text

    def forget_all(self, call: Call) -> None:
        """Remove every stored value, including those of names that have not appeared in this run."""
        store = self._overrides or self._archive
        if store is None:
            return
        for name in store.names():
            self.keep(call, name, None, archived=True)

    @contextmanager
    def postponing_writes(self) -> Iterator[None]:
        """Write no stored file meanwhile, because another change is about to come."""
        self._postponed += 1
        try:
            yield
        finally:
            self._postponed -= 1

    def tick_ended(self) -> None:
        if self._engine.buffer.is_catching_up or self._postponed:  # A long config is stored once, at its end.
            return
        if self._overrides is not None:
            self._overrides.flush()
        written = self._engine.replay.versions.written_by_game
        if written and not written.isdisjoint(self._files_with_overrides()):
            self._keep_written_files()  # Not only at the end, which a crash may skip.
        now_ms = self._engine.time.real_ms()
        if (
            self._archive is not None
            and self._archive.has_changes
            and now_ms - self._flushed_ms >= _MIN_WRITE_INTERVAL_MS
        ):
            self._flushed_ms = now_ms
            self._archive.flush()

    def flush(self) -> None:
        """Write all pending changes now."""
        for store in (self._overrides, self._archive):
            if store is not None:
                store.flush()

    def _to_store(self, name: str, text: str) -> StoredValue:
        cvars = self._engine.cvars
        override = cvars.overrides.in_force.get(name)
        variable = cvars.get(name)
        place = cvars.numbers.place_of(name) or (override.place if override else None)
        return StoredValue(text, place, variable.expression if variable else 0)

    def _files_with_overrides(self) -> Iterator[str]:
        return (each.place.file for each in self._engine.cvars.overrides.in_force.values() if each.place)

    def _keep_written_files(self) -> None:
        if self._written is not None:
            self._written.keep(self._engine.tuning.data_files.all_written())

    def _run(self, step: Step, safe: bool) -> Job[None]:
        ran: list[str] = []
        problems: list[str] = []
        for name in ("editor.cfg", "default.cfg", "stored", "autoexec.cfg"):
            call = Call(Source.CONFIG, unknown=self._unknown)
            try:
                if name == "stored":
                    yield from self._restore(step, ran, problems, safe)
                elif (copy := self._files.find(name)) is None:
                    self._engine.log.info(f"There is no {name}.")
                else:
                    self._engine.log.info(f"Running {copy.where}")
                    ran.append(name)
                    step.facts[name] = copy.where
                    yield from self._scripts.run_copy(call, copy)
            except CommandError as error:
                problems.append(str(error))
                self._engine.log.error(str(error))
            yield from self._engine.buffer.execute_appended(
                call, lambda at, error: self._engine.log.error(f"{at.where}: {error}")
            )
            step.detail = ", ".join(ran)
            if problems:
                step.degrade(problems[0], warn=False)

    def _restore(self, step: Step, ran: list[str], problems: list[str], safe: bool) -> Job[None]:
        log = self._engine.log
        if self._archive is None or safe:
            ran.append("nothing stored (safe)" if safe else "nothing stored")
            return
        text = self._archive.read()
        values = {} if self._overrides is None else self._overrides.read()
        stored = {name: value.text for name, value in values.items()}
        overrides_problem = "" if self._overrides is None else self._overrides.file.problem
        for problem in filter(None, (self._archive.problem, overrides_problem)):
            problems.append(problem)
            log.warning(problem)
        if stored:  # If one of them breaks the game, this line shows the cause.
            log.info(f"Kept from last time: {', '.join(stored)}")
        if self._overrides is not None:
            self._engine.cvars.restore(
                {
                    name: Override(each.text, place=each.place, expression=each.expression)
                    for name, each in values.items()
                }
            )
            ran.append(counted(len(stored), "stored override"))
            step.facts |= {"file": str(self._overrides.file.path), **stored}
        step.facts[self._archive.path.name] = str(self._archive.path)
        if text:
            ran.append(self._archive.path.name)
            path = str(self._archive.path)
            yield from self._scripts.run_text(Call(Source.CONFIG, unknown={}, is_archive=True), text, path, path)

    def _hold_for_game(self, call: Call, name: str, text: str) -> bool:
        """Hold a config's `NAME VALUE` for a cvar that the game may yet declare. Return whether it was held."""
        if call.source is not Source.CONFIG or self._engine.game is not None or call.unknown is None:
            return False
        self._engine.cvars.overrides.hold(name, Override(text, config_line=call.config_line))
        call.unknown.setdefault(name, call.where)
        return True

    def _bind_changed(self, call: Call, key: str | None, text: str) -> None:
        if self._archive is not None and call.is_stored:
            self._archive.keep_bind(key, text)

    def _archive_value(self, variable: Variable) -> None:
        is_kept = self._standalone and CvarFlag.ARCHIVE in variable.flags and not self._engine.replay.is_what_if
        if is_kept and self._archive is not None:
            self._archive.keep_value(variable.name, self.text_to_keep(variable))

    def _finish_late(self, job: Job[None], on_edit: Callable[[], None]) -> Job[None]:
        while True:
            edits = self._engine.cvars.edits
            pause = next(job, None)
            if self._engine.cvars.edits != edits:
                on_edit()
            if pause is None:
                return
            yield pause
