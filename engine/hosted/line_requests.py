"""Keeps track of the lines that a hosted game is waiting to read with `input()`."""

from ..core.engine import Engine
from .typed_lines import TypedLines


class LineRequests:
    """Remembers which lines the game's loop and its other threads want, and tells the user about them."""

    def __init__(self, engine: Engine, typed_lines: TypedLines) -> None:
        self.for_loop: int | None = None  # the number of the line that the game's loop is waiting for
        self.for_thread: int | None = None  # likewise for another thread
        self.is_waiting_for_user = False
        self._engine = engine
        self._typed_lines = typed_lines

    def line_for_loop(self) -> str | None:
        """Return the line that the game's loop is waiting for, once the journal or the user has it."""
        if self.for_loop is None:
            return None
        engine = self._engine
        line = self._typed_lines.line(self.for_loop, 0 if engine.replay.is_loading else engine.frame + 1)
        if line is not None:
            self.stop_waiting()
        elif not self.is_waiting_for_user:
            self.is_waiting_for_user = True
            self._tell_user("The game is waiting for a line of input. Type it here, and press Enter.")
        return line

    def thread_wants(self, number: int | None) -> None:
        """Take note that a thread is waiting for the line NUMBER, or for none."""
        if number is not None and number != self.for_thread and self._engine.replay.mode == "live":
            self._tell_user("A thread of the game is waiting for a line of input. Give it one with `answer TEXT`.")
        self.for_thread = number

    def lines_for_thread(self, frame: int) -> list[str]:
        """Return the lines to send with FRAME for a thread that is waiting."""
        if self.for_thread is None:
            return []
        if self._engine.replay.mode == "live":
            line = self._typed_lines.line(self.for_thread, frame)
        else:
            line = self._typed_lines.recorded_for(frame).get(str(self.for_thread))
        return [] if line is None else [line]

    def stop_waiting(self) -> None:
        """Forget the line that the game's loop was waiting for."""
        self.for_loop = None
        self.is_waiting_for_user = False
        self._typed_lines.give_up()

    def _tell_user(self, text: str) -> None:
        if not self._typed_lines.reads_standard_input:
            self._engine.log.write("notice", text)
