"""The commands that save the history: as a recording, or as pictures."""

import io
from pathlib import Path

from ..core.commands.registry import Call, FileName, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.jobs import Job, Yield
from ..systems.storage.file_io import file_argument, write_for_user
from .history import History
from .recording.writer import ENDING, LARGEST, whole_recording

MAX_EXPORTED = 10_000


class ExportCommands:
    """The commands `saveRecording` and `export`."""

    def __init__(self, engine: Engine, history: History, start_folder: Path) -> None:
        self._engine = engine
        self._history = history
        self._transport = history.transport
        self._start_folder = start_folder

    @command("saveRecording", at_line=True)
    def save_recording(self, call: Call, file: FileName) -> Job[str]:
        """Save the whole history as a recording, for --replay."""
        path = file_argument(call, self._start_folder, file)
        recorder = self._history.recorder
        path = path if path.suffix else Path(f"{path}{ENDING}")
        game = self._engine.game
        if game is not None and not self._engine.control.is_busy:
            self._history.state_checks.record_newest()  # A large game has not been hashed in play.
            while game.is_awaiting_answer:
                yield Yield.WAITING
        self._engine.replay.flush_hash()
        if recorder is not None and path.resolve() == recorder.path.resolve():
            return str(path)  # It is up to date, and must stay the file that is being written.
        data = whole_recording(self._engine.journal, self._history.originals)
        if len(data) > LARGEST:
            raise CommandError(f"the recording would be larger than the limit of {LARGEST >> 20} MiB")
        return write_for_user(path, data, is_private=True)  # It has the game's saves, and all that was typed.

    @command("export")
    def export(self, call: Call, file: FileName, first: int | None = None, last: int | None = None) -> Job[str]:
        """Save frames FIRST to LAST (default: the loop, else all) as a .gif, or as numbered .png files."""
        engine = self._engine
        path = file_argument(call, self._start_folder, file)
        default_first, default_last = engine.replay.loop or (0, engine.journal.newest)
        first = default_first if first is None else first
        last = default_last if last is None else last
        self._transport.require_frame(first)
        self._transport.require_frame(last)
        if path.suffix.lower() not in (".gif", ".png"):
            raise CommandError(f"expected a file that ends in .gif or .png, got {path.name}")
        if not 0 <= last - first < MAX_EXPORTED:
            raise CommandError(f"expected from 1 to {MAX_EXPORTED:,} frames, got those from {first} to {last}")
        cursor = engine.frame
        engine.control.pause("seek")
        try:
            written = yield from self._save_frames(path, first, last)
        except CommandError:
            if engine.control.paused and engine.control.seek_target is None and not engine.boot.busy:
                self._history.seeker.go(min(cursor, engine.journal.newest))
            raise
        self._history.seeker.go(cursor)
        yield from self._history.seeker.arrival()
        return written

    def _save_frames(self, path: Path, first: int, last: int) -> Job[str]:
        from PIL import Image

        from .recording.gif import Gif

        engine = self._engine
        seeker = self._history.seeker
        gif = Gif() if path.suffix.lower() == ".gif" else None
        run = engine.run
        written = []
        for frame in range(first, last + 1):
            seeker.go(frame)
            yield from seeker.arrival()
            yield Yield.RESCHEDULE  # What the game asked for in that frame comes first.
            self._transport.require_true_frame(frame)
            if engine.frame != frame or engine.run != run or engine.game is None:
                raise CommandError(f"the export was stopped at frame {frame}")
            width, height, pixels = engine.game.read_pixels()
            image = Image.frombytes("RGB", (width, height), pixels)
            if gif is not None:
                gif.add(image, round(engine.journal.time_ms(frame)))
            else:
                encoded = io.BytesIO()
                image.save(encoded, "PNG")
                written.append(write_for_user(path.with_name(f"{path.stem}-{frame:06}.png"), encoded.getvalue()))
        return write_for_user(path, gif.finish()) if gif is not None else f"{written[0]} to {written[-1]}"
