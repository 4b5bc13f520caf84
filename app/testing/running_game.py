"""What `launch` gives a test: the game's input, its frames, its values and its picture."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from framescope.engine.core.errors import CommandError

from ..clients.scripted import Script
from .failures import FailureReport

T = TypeVar("T")

UPDATE_VARIABLE = "FRAMESCOPE_UPDATE_PICTURES"


class RunningGame:
    """A game that runs only when it is stepped. A call that fails raises `AssertionError`."""

    def __init__(self, script: Script, report: FailureReport) -> None:
        self._script = script
        self._report = report

    def __repr__(self) -> str:
        return f"<game at frame {self.frame}>"

    @property
    def frame(self) -> int:
        """The number of the last frame that has run."""
        return self._script.status.frame

    @property
    def state(self) -> str:
        """One of `paused`, `running`, `ended`, `crashed` and `hung`."""
        __tracebackhide__ = True
        return str(self.do("status")["state"])

    @property
    def output(self) -> list[str]:
        """The latest lines that the game has printed, on standard output or standard error."""
        return [line.text for line in self._script.lines if line.channel in ("stdout", "stderr")]

    def do(self, command: str, *words: str | float | os.PathLike[str]) -> Any:
        """Run COMMAND, and return its `result`. WORDS are added to it as they are, so they need no quotes."""
        __tracebackhide__ = True
        if words:
            return _asserting(command, lambda: self._script.send(*command.split(), *words)).result
        return _asserting(command, lambda: self._script.run(command)).result

    def step(self, frames: int = 1) -> None:
        """Run FRAMES frames. Fail if the game crashes or hangs."""
        __tracebackhide__ = True
        self.do("step", frames)

    def seek(self, frame: int) -> None:
        """Go to FRAME, which is one that has run already or one of the recording's."""
        __tracebackhide__ = True
        self.do("seek", frame)

    def hold(self, *keys: str) -> None:
        """Hold KEYS down from the next frame on."""
        __tracebackhide__ = True
        _asserting("hold", lambda: self._script.set_keys(keys, "down"))

    def release(self, *keys: str) -> None:
        """Let go of KEYS for the next frame."""
        __tracebackhide__ = True
        _asserting("release", lambda: self._script.set_keys(keys, "up"))

    def press(self, *keys: str, frames: int = 1) -> None:
        """Run FRAMES frames with KEYS down, and then let go of them."""
        __tracebackhide__ = True
        _asserting("press", lambda: self._script.step_with_keys(frames, keys))

    def click(self, x: int, y: int, button: str = "left") -> None:
        """Run one frame with a mouse button down at a pixel, and then let go of it."""
        __tracebackhide__ = True
        self.do("mouse", x, y, button, "down")
        self.step()
        self.do("mouse", x, y, button, "up")

    def value(self, expression: str) -> Any:
        """Return the value of a Python expression in the game, as plain data. It is evaluated as a watch is."""
        __tracebackhide__ = True
        return _asserting(expression, lambda: self._script.send("valueOf", expression)).result

    def assert_picture(self, file: str | os.PathLike[str], tolerance: int = 0, pixels: int = 0) -> None:
        """Fail if more than PIXELS pixels differ from the picture in FILE by over TOLERANCE of 255 levels.

        If there is no such file, write it and fail, so that someone looks at it before it is trusted.
        """
        __tracebackhide__ = True
        path = Path(file).absolute()
        if os.environ.get(UPDATE_VARIABLE, "0") not in ("", "0"):
            self.do("screenshot", path)
        elif not path.exists():
            self.do("screenshot", path)
            raise AssertionError(f"there was no stored picture, so {path} has been written. Check it, and run again.")
        elif not self._has_picture(path, tolerance, pixels):  # Only a failure may make the report's folder.
            self.do("comparePicture", path, tolerance, pixels, self._report.diff_path())

    def _has_picture(self, path: Path, tolerance: int, pixels: int) -> bool:
        try:
            self._script.send("comparePicture", path, tolerance, pixels)
        except (CommandError, TimeoutError):
            return False
        return True


def _asserting(what: str, action: Callable[[], T]) -> T:
    """Return what ACTION does, and turn its failure into that of a test."""
    __tracebackhide__ = True
    try:
        return action()
    except (CommandError, TimeoutError) as error:
        message = f"{what}: {error}"
    raise AssertionError(message)
