"""The engine's side of a game's sandbox. It knows where a run's private files are, and which frames wrote to disk."""

import contextlib
import functools
import os
import re
import tempfile
from pathlib import Path

from ...core.boot import Step
from ...core.engine import Engine
from ...core.errors import FatalError
from ...core.journal.journal import Journal
from ...probe.answer_rows import ExpectedAnswers
from ...probe.sandbox.file_states import FileState, remove_tree
from ...probe.sandbox.ledger import Ledger
from ...probe.sandbox.sandbox import GoLiveRequest
from .file_io import keep_newest, make_private_folder, reason
from .scratch import new_scratch_folder

_MAX_REPLY_FILES = 200
_MAX_REPLY_BYTES = 1 << 30
_REPLY_FILE_NAME = re.compile(r"[0-9a-f]{32}")


class RunStore:
    """Owns one run's scratch folder, its ledger of changed files, and its recorded replies from outside."""

    def __init__(self, engine: Engine, save_folder: Path) -> None:
        self.ledger = Ledger("")
        self.private_file = ""  # for the entropy and the workers' results that this run's frames get
        self._engine = engine
        self._save_folder = save_folder
        self._replies = save_folder / "recordings" / "replies"
        self._last_live_frame = 0
        self._shared_until: int | None = None

    def start(self, step: Step) -> None:
        """Make the scratch folder and the ledger for a new run."""
        try:
            scratch = new_scratch_folder()
        except OSError as error:
            raise FatalError(f"cannot make a folder for temporary files: {reason(error)}") from None
        step.cleanup.callback(remove_tree, str(scratch))
        self.ledger = Ledger(str(scratch))
        self.private_file = str(self._replies / os.urandom(16).hex())
        self._last_live_frame = 0
        self._shared_until = None
        with contextlib.suppress(OSError):
            if self._save_folder.exists():  # It may have been made open to others.
                make_private_folder(self._save_folder)
        keep_newest(self._replies, _MAX_REPLY_FILES, _MAX_REPLY_BYTES)

    def journal_originals(self) -> None:
        """From now on, note in the journal each file that a live frame is about to change for the first time."""
        self.ledger.on_original = self._note_original

    def reply_files(self) -> list[tuple[str, int]]:
        """Return the files that hold the history's replies, each with the last frame that it covers."""
        journal = self._engine.journal
        named = sorted((int(first), name) for first, name in journal.tables["replies"].items())
        lasts = [*(first - 1 for first, _ in named[1:]), len(journal) + 1]
        return [
            (str(self._replies / name), last)
            for (_, name), last in zip(named, lasts, strict=False)
            if _REPLY_FILE_NAME.fullmatch(name)
        ]

    def loading_answers(self) -> ExpectedAnswers:
        """Return what the game is to learn from its workers while it loads."""
        table = self._engine.journal.tables["answers"]
        is_exact = bool(table) and self._engine.replay.mode != "live"
        return ExpectedAnswers(answers=table.get("0", {}) if is_exact else {}, is_exact=is_exact)

    def missing_private_bytes(self, journal: Journal) -> list[tuple[int, str]]:
        """Return each frame of JOURNAL whose entropy or workers' results are not here, with the call that got them."""
        is_here = functools.cache(
            lambda name: bool(_REPLY_FILE_NAME.fullmatch(name)) and (self._replies / name).exists()
        )
        return sorted(
            (int(frame), answers["private_use"])
            for frame, answers in journal.tables["answers"].items()
            if "private_use" in answers and not is_here(answers.get("private", "").partition(":")[0])
        )

    def frame_began(self, number: int) -> None:
        """Note whether frame NUMBER writes to the real disk, or departs from the frames that did."""
        replay = self._engine.replay
        if replay.is_what_if:
            return
        if replay.may_write:
            self._last_live_frame = number
        elif replay.mode == "recompute":
            self.forget(number - 1)
        elif replay.changed_code:
            self.forget(-1)

    def forget(self, frame: int) -> None:
        """Note that the frames after FRAME differ from those that wrote the files on disk."""
        if frame < self._last_live_frame:
            self._shared_until = frame if self._shared_until is None else min(frame, self._shared_until)

    def go_live(self, first_frame: int, awaits_flush: bool = False) -> GoLiveRequest:
        """Begin a stretch of live frames, and return what the sandbox needs for it."""
        name = os.urandom(16).hex()
        self._engine.journal.note("replies", str(first_frame), name)
        shared_until = self._shared_until
        self._shared_until = None
        self._last_live_frame = max(0, first_frame - 1)
        return GoLiveRequest(
            replies=str(self._replies / name),
            recovery=str(self._recovery_folder(is_needed=shared_until is not None)),
            shared_until=shared_until,
            awaits_flush=awaits_flush,
        )

    def _recovery_folder(self, is_needed: bool) -> Path:
        """Return the folder for recovered files. It is made when the first is put there, and is never cleared."""
        folder = self._save_folder / "recovered"
        if not is_needed:
            return folder
        with contextlib.suppress(OSError):
            make_private_folder(self._save_folder)
            if not os.path.lexists(folder) or (folder.is_dir() and os.access(folder, os.W_OK)):
                return folder
        with contextlib.suppress(OSError):
            return Path(tempfile.gettempdir(), f"framescope-recovered-{os.urandom(8).hex()}")
        return folder

    def _note_original(self, path: str, state: FileState) -> None:
        """Record a file's first state. Its contents are named by their SHA-256, as the ledger's copy is."""
        text = f"#{os.path.basename(state.copy)}" if state.kind == "file" else state.kind
        self._engine.replay.note_original(path, text)
