"""Hot reload: brings the game's code, images and sounds up to their files, and does so when one is saved."""

import base64
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from ..core.commands.parser import Statement
from ..core.commands.registry import Source, command
from ..core.cvars.variable import CvarGroup
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.game import Answer
from ..core.jobs import Job, Yield
from ..core.journal.code_versions import encoded
from ..core.journal.journal import Edit
from ..core.service import Service
from ..history.seek import Seeker
from ..probe.asset_stamp import AssetStamp, asset_stamp
from ..probe.questions import ReloadResult
from ..systems.storage.file_io import read_bytes
from ..systems.storage.file_poller import FilePoller
from .asset_reload import AssetReload
from .notices import Notices

MAX_SOURCE_BYTES = 8 << 20

_EDIT_NAME = "<code>"  # No cvar or path can have this name.
_POLL_INTERVAL_MS = 200
_FIX_PATTERNS = ("[!.]*.py", "[!.]*.json", "[!.]*.toml")


class HotReload(Service):
    """Implements `reload`, and runs it when one of the game's files is saved."""

    def __init__(self, engine: Engine, seeker: Seeker, notices: Notices, is_inspected: Callable[[], bool]) -> None:
        self.on_reloaded: Callable[[dict[str, bytes]], None] = lambda sources: None
        self._engine = engine
        self._seeker = seeker
        self._notices = notices
        self._is_inspected = is_inspected
        self.assets = AssetReload(engine, seeker, notices)
        self._stamps: dict[str, AssetStamp] = {}
        self._is_changing = False
        self._poller = FilePoller(engine.time.real_ms, _POLL_INTERVAL_MS)
        self._run = -1
        self.cvars = CvarGroup("Debugger")
        self._on_save = self.cvars.add(
            "com_hotReload", True, "Reload the game's code, images and sounds when they are saved. Never when headless."
        )

    @command("reload", at_line=True, show=lambda done: "" if done is None or done["files"] else "no file has changed")
    def reload(self, how: Literal["restart"] | None = None) -> Job[dict[str, Any] | None]:
        """Swap in edited code and assets, keeping the state. With `restart`, replay the same input from frame 0."""
        if self._engine.boot.failure:
            raise CommandError(f"the game did not start, so use `restart`. {self._engine.boot.failure}")
        if how is not None:
            yield from self._restart_and_replay()
            return None
        assets = yield from self.assets.reload()
        done = yield from self._swap_code()
        if done["files"] and not done["needs_restart"] and (assets.errors or assets.needs_restart):
            self.assets.post(assets, is_logged=False)  # The notice about the code has hidden it.
        if assets.errors:
            raise CommandError(self.assets.error_text(assets))
        done["files"] += assets.files
        done["needs_restart"] += assets.needs_restart
        return done

    def _swap_code(self) -> Job[dict[str, Any]]:
        engine = self._engine
        versions = self._engine.replay.versions
        files, changed, can_answer = yield from self._compare_files()
        if can_answer and not changed:
            return {"files": [], "functions": [], "constants": [], "needs_restart": []}
        if engine.stop is not None or engine.failure is not None:  # The frame gets another try, on the new code.
            if can_answer:
                yield from self._check({file: files[file] for file in changed})
            engine.halt("seek")
            self._seeker.go(engine.frame, must_restore=True)
            yield from self._seeker.arrival()
            engine.require_no_failure()
            return (yield from self._swap_code())
        yield from engine.until_between_frames()
        # In a loop the edit goes further back, where the files that were reloaded since are older too.
        sources = {file: source for file, source in files.items() if versions.is_edited(file, source)}
        answers: list[Answer[ReloadResult]] = []

        def take(answer: Answer[ReloadResult]) -> None:
            if "value" in answer:
                engine.record_edit(Edit("reload", _EDIT_NAME, versions.keep(sources)))
                self.on_reloaded(sources)
            answers.append(answer)

        engine.require_game().ask({"kind": "reload", "sources": encoded(sources)}, take, holds=True)
        while not answers:
            yield Yield.WAITING
        return self._report_result(changed, answers[0])

    def _restart_and_replay(self) -> Job[None]:
        engine = self._engine
        replay = self._engine.replay
        frame = engine.frame
        files, _, can_answer = yield from self._compare_files()
        if can_answer:
            yield from self._check(files)
        if engine.stop is not None:
            self._seeker.go(frame)
            yield from self._seeker.arrival()
        engine.halt("seek")
        replay.flush_hash()
        replay.versions.begin_trial()
        self.assets.drop_edits()
        replay.forget(0, _EDIT_NAME)
        self._seeker.checkpoints.drop_after(-1)
        self._seeker.go(frame, must_restore=True)
        yield from self._seeker.arrival()
        replay.accept_changed_code()
        self.on_reloaded(files)
        engine.require_no_failure()
        self._notices.post(f"Restarted on the new files and replayed the same input to frame {engine.frame:,}.", "good")

    def tick_ended(self) -> None:
        engine = self._engine
        if engine.real_time and engine.game is not None and not engine.boot.busy:
            self._poller.poll(self._check_files)

    def _check_files(self) -> bool:
        """Queue a reload once a changed file has been left alone between two checks. Return whether one changed.

        If the game did not start, queue a restart instead.
        """
        engine = self._engine
        if not self._on_save.value or not self._is_inspected() or engine.state == "ended":
            self._run = -1
            return False
        previous = self._stamps if self._run == engine.run else {}
        self._run = engine.run
        loaded = {asset.path: asset.newest.stamp for asset in engine.replay.versions.editable_assets()}
        self._stamps = {file: asset_stamp(file) for file in (*self._watched_sources(), *loaded)}
        was_changing = self._is_changing and bool(previous)
        # A file may have been saved between the game's reading of it and the first check.
        self._is_changing = any(
            previous.get(file, loaded.get(file, stamp)) != stamp for file, stamp in self._stamps.items()
        )
        if engine.boot.failure:  # The fix may also be a new file.
            self._is_changing |= self._stamps != previous if previous else engine.replay.versions.is_outdated()
        if was_changing and not self._is_changing:
            if engine.boot.failure:
                engine.log.info("A file of the game has been saved, so it starts again.")
            words = ("restart",) if engine.boot.failure else ("reload",)
            engine.buffer.submit([Statement(words)], Source.PANELS, own_queue=True)
        return self._is_changing

    def _watched_sources(self) -> list[str]:
        """Return the game's source files. If it did not start, add the others that the fix may be in."""
        engine = self._engine
        files = self._files()
        if not engine.boot.failure:
            return files
        folders = dict.fromkeys(Path(file).parent for file in files)
        neighbours = [str(file) for folder in folders for pattern in _FIX_PATTERNS for file in folder.glob(pattern)]
        return [*files, *neighbours, *(frame.file for frame in (engine.failure.frames if engine.failure else ()))]

    def _compare_files(self) -> Job[tuple[dict[str, bytes], list[str], bool]]:
        """Return the files on disk, the names of those that the game runs otherwise, and whether it answered."""
        game = self._engine.require_game()
        versions = self._engine.replay.versions
        files = {file: read_bytes(Path(file), MAX_SOURCE_BYTES) for file in self._files() if os.path.isfile(file)}
        try:
            texts = yield from game.answer_to({"kind": "source", "files": list(files)})
        except CommandError:
            if self._engine.failure is None:
                raise
            return files, [], False
        changed = {file: source for file, text in texts.items() if (source := base64.b64decode(text)) != files[file]}
        for file, source in changed.items():
            versions.note_loaded(file, source)
        return files, list(changed), True

    def _files(self) -> list[str]:
        """Return the game's source files, including those that it imports only after the cursor's frame."""
        return list(dict.fromkeys([*self._engine.require_game().sources(), *self._engine.replay.versions.originals]))

    def _check(self, sources: dict[str, bytes]) -> Job[None]:
        """Raise `CommandError` if any of SOURCES does not compile in the game's own Python."""
        problem = yield from self._engine.require_game().answer_to({"kind": "check", "sources": encoded(sources)})
        if problem is not None:
            self._report_result([], problem)

    def _report_result(self, files: list[str], answer: Answer[ReloadResult]) -> dict[str, Any]:
        """Tell the user how the reload went. Return the command's result, or raise `CommandError`."""
        if "error" in answer:
            text = f"The old code stays. {answer['error']}"
            self._notices.post(text, "bad", place=(answer.get("file") or "", answer.get("line") or 0), is_logged=False)
            raise CommandError(text)
        done: dict[str, Any] = {"files": files, **answer["value"]}
        names = [*done["functions"], *done["constants"]] or [os.path.basename(file) for file in files]
        more = f" and {len(names) - 6} more" if len(names) > 6 else ""
        text = f"Reloaded {', '.join(names[:6])}{more}."
        if done["needs_restart"]:
            for reason in done["needs_restart"]:
                self._engine.log.warning(
                    f"{reason.rstrip('.')}. `reload restart` replays to this frame on the new code."
                )
            text = f"Not all in force: {'; '.join(reason.rstrip('.') for reason in done['needs_restart'])}."
            self._notices.post(text, "warning", "Restart and Replay", ("reload", "restart"), is_logged=False)
        else:
            if self._engine.replay.is_behind:
                text += " Step on to see the same input on it."
            self._notices.post(text, "good")
        return done
