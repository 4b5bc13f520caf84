"""The commands that look at the game and the engine."""

import hashlib
import io
from pathlib import Path
from typing import Any

from ..core.commands.registry import Call, FileName, command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.listings import startup_steps
from ..systems.storage.file_io import file_argument, write_for_user


def _boot_listing(steps: list[dict[str, Any]]) -> str:
    return "\n".join("{name:<9} {state:<10}{ms:>8.1f} ms  {detail}".format(**step) for step in steps)


class InspectCommands:
    """The commands that take screenshots and list the boot steps."""

    def __init__(self, engine: Engine, start_folder: Path) -> None:
        self._engine = engine
        self._start_folder = start_folder

    @command("hash", at_line=True)
    def hash(self) -> str:
        """A hash of the game's pixels, at its own size."""
        width, height, pixels = self._engine.require_game().read_pixels()
        return hashlib.sha256(b"%dx%d" % (width, height) + pixels).hexdigest()[:16]

    @command("screenshot", at_line=True)
    def screenshot(self, call: Call, file: FileName) -> str:
        """Save the game's pixels, at its own size. The file's extension picks the format, and PNG is the default."""
        from PIL import Image

        path = file_argument(call, self._start_folder, file)
        width, height, pixels = self._engine.require_game().read_pixels()
        encoded = io.BytesIO()
        try:
            is_png = path.suffix.lower() in ("", ".png")
            image_format = "PNG" if is_png else Image.registered_extensions()[path.suffix.lower()]
            Image.frombytes("RGB", (width, height), pixels).save(encoded, image_format)
        except (KeyError, OSError, ValueError):
            raise CommandError(f"cannot save a picture as {path.suffix}; try .png") from None
        return write_for_user(path, encoded.getvalue())

    @command("subsystems", any_time=True, show=_boot_listing)
    def subsystems(self) -> list[dict[str, Any]]:
        """List the subsystems in boot order, and then a hosted game's own start-up, with states, times and details."""
        return [
            {"name": step.name, "state": step.state, "ms": round(step.ms, 3), "detail": step.detail}
            for step in startup_steps(self._engine)
        ]
