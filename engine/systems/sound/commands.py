"""The commands that play, stop and save sound."""

import io
from pathlib import Path

from ...core.commands.registry import Call, FileName, SoundName, command
from ...core.engine import Engine
from ...core.errors import CommandError
from ..content.decls import Decls
from ..storage.file_io import file_argument, write_for_user
from .mixer import RATE
from .sound import Sound


class SoundCommands:
    """Provides the sound commands."""

    def __init__(self, engine: Engine, sound: Sound, decls: Decls, start_folder: Path) -> None:
        self._engine = engine
        self._sound = sound
        self._decls = decls
        self._start_folder = start_folder

    @command("playSound")
    def play(self, name: SoundName) -> None:
        """Start a sound decl. Like all sound, it is heard only while the game runs."""
        self._require_sound()
        if problem := self._decls.require("sound", name).problem:
            raise CommandError(problem)
        self._sound.play(name)

    @command("stopSound")
    def stop(self, name: SoundName | None = None) -> None:
        """Stop a sound decl, or all of them."""
        self._sound.stop(name)

    @command("writeSound")
    def write(self, call: Call, file: FileName) -> str:
        """Save the last 10 seconds that were mixed as a WAV file. Stepped frames are mixed too."""
        import wave

        self._require_sound()
        encoded = io.BytesIO()
        with wave.open(encoded, "wb") as writer:
            writer.setparams((2, 2, RATE, 0, "NONE", ""))
            writer.writeframes(self._sound.mixer.recent().tobytes())
        return write_for_user(file_argument(call, self._start_folder, file), encoded.getvalue())

    @command("s_restart")
    def restart(self) -> str:
        """Close the sound device, and open one again."""
        if self._engine.boot.steps["sound"].state == "pending":
            raise CommandError(self._engine.boot.failure)
        return self._engine.boot.start_again("sound").detail

    def _require_sound(self) -> None:
        if self._sound.disabled.value:
            raise CommandError("there is no sound, because s_noSound is on")
