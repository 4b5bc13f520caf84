"""Holds the parts of one game's history, and joins them to the journal of each run."""

import os
import platform
from collections.abc import Callable
from pathlib import Path

from ..core.boot import Step
from ..core.cvars.variable import Variable
from ..core.engine import Engine
from ..core.errors import CommandError, FatalError, counted
from ..core.journal.journal import Journal
from ..core.spec import VERSION, GameSpec
from ..systems.storage.file_io import reason
from ..systems.storage.run_store import RunStore
from .background_replay import BackgroundReplay
from .batch_planner import BatchPlanner
from .divergences import Divergences
from .futures import Futures
from .loop import Loop
from .previews import Previews
from .recording.recorder import Recorder, finish_crash_file, keep_previous_recording, new_crash_file, prune
from .recording.saved_files import OriginalFiles
from .seek import Seeker
from .state_checks import StateChecks
from .transport import Transport

_OLD_FORMAT_CAUSE = (
    "it was recorded by an earlier Framescope, and may rest on a result that has since been corrected: "
    "the opening events, when input is seen, a Clock's statistics, music's loops and fades, a class's hash, "
    "a poked value's type, an argument error, or where a frame ends under Python 3.10"
)


class History:
    """What other features use to move in time: `transport`, `seeker`, `background` and `previews`."""

    def __init__(
        self, engine: Engine, spec: GameSpec, save_folder: Path, store: RunStore, hang_seconds: Variable
    ) -> None:
        self.is_inspected: Callable[[], bool] = lambda: True
        self.seeker = Seeker(engine, lambda: self.is_inspected())
        self._divergences = Divergences(engine, self.seeker)
        self.state_checks = StateChecks(engine, self.seeker, spec)
        self.transport = Transport(engine, self.seeker, hang_seconds)
        self.background = BackgroundReplay(engine, self.seeker)
        self.batches = BatchPlanner(engine, self.seeker)
        self.loop = Loop(engine, self.seeker)
        self.previews = Previews(engine, self.seeker, lambda: engine.real_time and self.is_inspected())
        self.futures = Futures()
        self.recorder: Recorder | None = None
        self.on_cut: Callable[[], None] = lambda: None  # Frames of the journal have been dropped or replaced.
        self.on_forget: Callable[[int], None] = lambda frame: None  # The frames after that one will be recomputed.
        self.on_parting: Callable[[int], None] = lambda frame: None  # Another future follows that frame.
        self.folder = save_folder / "recordings"  # of the automatic recordings, and of what recordings leave out
        self.originals = OriginalFiles(spec.folder, spec.cwd, self.folder / "files", store)
        self._store = store
        self._engine = engine
        self._spec = spec
        self.seeker.on_leaving = self.previews.leave

    def open(self, recorded: Journal) -> Journal:
        """Return the journal for a run that replays the recording RECORDED."""
        journal = recorded.copy()
        journal.tables["files"], missing = self.originals.from_recording(journal.tables["files"])
        self.seeker.differences = [f"{path} is not as it was when this was recorded" for path in missing]
        if lacking := self._store.missing_private_bytes(journal):
            frame, use = lacking[0]
            self.seeker.differences.append(
                f"in frame {frame}, {use}. A recording does not hold those bytes, and this machine does not have them, "
                "so a replay gets others"
            )
        return journal

    def start(self, step: Step, record_to: Path | None, keeps_crash_files: bool) -> None:
        """Do the boot step "journal". The run is recorded to RECORD_TO, or else to a crash file."""
        replay = self._engine.replay
        replay.on_forget = self._forget
        replay.on_branch = self._branch
        replay.on_diverged = self._divergences.handle
        replay.on_code_changed = self._warn_of_changed_file
        replay.on_other_renderer = self._note_other_renderer
        replay.on_code_accepted = self.state_checks.forget_all
        self._divergences.reset()
        self.state_checks.reset()
        self.futures = Futures()
        self.recorder = None
        for path in replay.journal.tables["files"]:
            replay.versions.note_written(path)
        self._store.journal_originals()
        if not replay.is_foreign:
            self.seeker.differences.clear()
        self.previews.reset()
        self.batches.reset()
        self.on_cut()
        step.cleanup.callback(self.seeker.reset)
        step.cleanup.callback(self.previews.kept.close)
        step.detail = f"seed {replay.journal.seed}; records each frame's time, input, edits and hash"
        step.live_facts = self._facts
        self._note_about(
            game=self._spec.name,
            kind=self._spec.kind,
            framescope=VERSION,
            system=platform.system(),
            arguments=" ".join(self._spec.arguments),
        )
        if record_to is not None or keeps_crash_files:
            self._record(step, record_to)

    def game_loaded(self, goes_to_end: bool) -> None:
        """Journal the game's versions. For a recording, say what it holds, and perhaps go to its end."""
        engine = self._engine
        ending = self._engine.journal.ending
        facts = engine.game.facts() if engine.game else {}
        self._note_about(python=facts.get("python", platform.python_version()), library=facts.get("library", ""))
        if not engine.replay.is_foreign:
            return
        for difference in self.seeker.differences:
            engine.log.warning(difference)
        summary = f"The recording has {counted(engine.journal.newest, 'frame')}"
        if ending is not None and ending.state == "cut":
            summary += f". In frame {ending.frame} it is cut off"
        elif ending is not None and ending.state != "ended":
            summary += f". In frame {ending.frame} the game {ending.state}: {ending.summary}"
        engine.log.write("notice", summary)
        if engine.journal.tables["about"].get("format") in ("1", "2") and self._spec.capabilities.has_own_process:
            self.seeker.differences.append(_OLD_FORMAT_CAUSE)
        if goes_to_end:
            self.seeker.go(engine.journal.newest)

    def bring_back(self, number: int) -> None:
        """Switch to the replaced future NUMBER, and begin a seek to where it parts from the present one."""
        engine = self._engine
        if not 0 < number <= len(self.futures.entries):
            count = len(self.futures.entries)
            raise CommandError(
                f"expected a future from 1 to {count}, got {number}" if count else "no future has been replaced"
            )
        engine.replay.flush_hash()
        future = self.futures.swap(number - 1, engine.journal)
        engine.replay.loop = None
        self.seeker.go(min(future.shared_until, future.journal.newest), must_restore=True)
        engine.replay.take_journal(future.journal, future.shared_until)
        self.on_cut()
        self.on_parting(future.shared_until)
        if self.recorder is not None:
            try:
                self.recorder.start(future.journal)
            except OSError as error:
                engine.log.warning(f"no more is written to {self.recorder.path}: {reason(error)}")

    def _warn_of_changed_file(self, file: str) -> None:
        what = "an image or a sound" if file in self._engine.replay.versions.assets.by_path else "the code"
        self._engine.log.warning(f"{what} differs from what was recorded: {file}")

    def _note_other_renderer(self, recorded: str, ours: str) -> None:
        self._engine.log.info(
            f"It was recorded with {recorded[:200]!r}, and this is {ours!r}. "
            "Their pictures may differ, so the replay is checked by the game's state."
        )

    def _note_about(self, **facts: str) -> None:
        """Journal FACTS about this run. For a recording, note those that differ instead."""
        journal = self._engine.journal
        for name, value in facts.items():
            if not self._engine.replay.is_foreign:
                journal.note("about", name, value)
            elif (recorded := journal.tables["about"].get(name, value)) != value and name != "game":
                self.seeker.differences.append(f"it was recorded with {name} {recorded!r}, and this is {value!r}")

    def _record(self, step: Step, path: Path | None) -> None:
        if path is None:
            prune(self.folder)  # A run that is killed cannot do it at its end.
        recorder = Recorder(path or new_crash_file(self.folder), self.originals, self._engine.log)
        try:
            if path is not None:
                keep_previous_recording(path)
            recorder.start(self._engine.journal)
        except OSError as error:
            if path is not None:
                raise FatalError(f"cannot write {path}: {reason(error)}") from None
            step.degrade(f"a crash will leave no recording: cannot write {recorder.path}: {reason(error)}", warn=False)
            return
        self.recorder = recorder
        step.cleanup.callback(self._finish_recording, recorder, path is None)

    def _finish_recording(self, recorder: Recorder, is_crash_file: bool) -> None:
        engine = self._engine
        ending = self._engine.replay.history.ending
        recorder.finish()
        has_failed = ending is not None and ending.state != "ended"
        if has_failed and len(engine.journal):
            engine.log.write("notice", f"To see this failure again, add: --replay {os.fspath(recorder.path)}")
        elif is_crash_file:
            finish_crash_file(recorder.path, is_kept=engine.real_time and len(engine.journal) > 0)
        if is_crash_file:
            prune(self.folder)

    def _facts(self) -> dict[str, str]:
        journal = self._engine.journal
        checkpoints = self.seeker.checkpoints
        return {
            "frames with input": str(len(journal.events)),
            "frames with edits": str(len(journal.edits)),
            "checkpoints": self.seeker.why_restarts
            or f"{len(checkpoints.entries)}, in {checkpoints.weight / 1e6:.0f} MB",
            "kept pictures": f"{len(self.previews.kept.frames)}, in {self.previews.kept.weight / 1e6:.0f} MB",
            "written to": str(self.recorder.path) if self.recorder else "no file",
        }

    def _forget(self, frame: int) -> None:
        engine = self._engine
        engine.log.outdate(frame)
        for part in (self.seeker, self.state_checks, self.batches, self.futures, self.previews, self.loop, self._store):
            part.forget(frame)
        self.on_forget(frame)
        if engine.game is not None:
            engine.game.forget(frame)

    def _branch(self, frame: int) -> None:
        self.futures.keep(self._engine.journal, frame)
        self.on_cut()
        self.on_parting(self._engine.frame)
        self._engine.log.info(
            f"A new future begins after frame {frame}. `future` brings back the one that it replaces."
        )
