"""`r_logFile`: writes the engine's GL calls to a file, for some frames."""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any, TextIO

from ..core.cvars.variable import CvarFlag, CvarGroup
from ..core.engine import Engine
from ..core.errors import FatalError
from ..core.service import Service
from ..systems.content.search_path import SearchPath
from ..systems.storage.file_io import reason


class CallLog(Service):
    """Wraps the GL functions while `r_logFile` is above 0, and writes their calls after each frame."""

    def __init__(self, engine: Engine, files: SearchPath) -> None:
        self._engine = engine
        self._files = files
        self._file: TextIO | None = None
        self._calls: list[str] = []
        self._originals: dict[str, Any] = {}
        self.cvars = CvarGroup("Renderer")
        self._frames = self.cvars.add(
            "r_logFile",
            0,
            "Log the engine's GL calls for this many frames, to renderlog_N.txt in the save folder.",
            limits=(0, 10_000),
            flags=CvarFlag.TEMPORARY,
        )

    def frame_ended(self, stepped: bool) -> None:
        engine = self._engine
        if not self._frames.value:
            self.close()
            return
        try:
            engine.boot.demand("gl")
            self._file = self._file or self._open()
            if engine.game is not None:
                engine.game.picture()  # A frame is rasterised only when its picture is asked for.
            self._file.write("\n".join([f"// frame {engine.frame}", *self._calls, ""]))
            self._calls.clear()
            self._file.flush()
            frames_left = self._frames.value - 1
        except (OSError, FatalError) as error:
            engine.log.warning(f"GL calls cannot be logged: {reason(error)}")
            frames_left = 0
        engine.cvars.set_by_engine(self._frames, frames_left)
        if not frames_left:
            self.close()

    def close(self) -> None:
        """Close the log file, and put the plain GL functions back."""
        if self._file is not None:
            from .gl import gl

            vars(gl).update(self._originals)
            with contextlib.suppress(OSError):  # It was reported as the frame was written.
                self._file.close()
            self._file = None

    def _open(self) -> TextIO:
        from .gl import gl

        folder = self._files.save_folder
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / f"renderlog_{number}.txt" for number in itertools.count())
        path = next(path for path in paths if not path.exists())
        file = path.open("w", encoding="utf-8")
        self._engine.log.info(f"GL calls are logged to {path}")
        self._originals = {name: function for name, function in vars(gl).items() if name.startswith("gl")}
        vars(gl).update({name: self._logged(name, function) for name, function in self._originals.items()})
        return file

    def _logged(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if len(self._calls) < 1_000_000:  # The window may go on drawing while the game is paused.
                self._calls.append(f"{name}({', '.join(map(_argument_text, arguments))})")
            return function(*arguments)

        return call


def _argument_text(argument: object) -> str:
    if isinstance(argument, int | float | bytes | None):
        return str(getattr(argument, "name", argument))
    return "<pointer>"
