"""The lines that a hosted game reads with `input()`. They are asked for once, and then come from the journal."""

import json
import math
from collections import deque

from ..core.commands.registry import command
from ..core.engine import Engine
from ..core.errors import CommandError
from ..core.service import Service
from .process.base import POLL_MS
from .process.system import INPUT_DESCRIPTORS, read_input_byte

MAX_LINE_LENGTH = 1 << 16


class TypedLines(Service):
    """Gets lines from the `answer` command or from standard input, and journals them."""

    def __init__(self, engine: Engine, reads_standard_input: bool) -> None:
        self.reads_standard_input = reads_standard_input  # else the console is asked
        self._engine = engine
        self._is_wanted = False
        self._answers: deque[str] = deque()
        self._unfinished = b""

    @command("answer", any_time=True)
    def answer(self, *words: str) -> None:
        """Give WORDS to a hosted game as the next line that it reads with `input()`."""
        line = " ".join(words)
        if "\n" in line or len(line) > MAX_LINE_LENGTH:
            raise CommandError(f"an answer is one line of at most {MAX_LINE_LENGTH:,} characters")
        self._answers.append(line + "\n")
        self._engine.tick_soon()

    def line(self, number: int, frame: int) -> str | None:
        """Return the game's line NUMBER, counted from 0, for FRAME. Return None until the user has given it."""
        journal = self._engine.journal
        if self._engine.replay.mode != "live":
            # After an edit to the past, the game may ask in another frame.
            for at in sorted(journal.tables["typed"], key=lambda at: (int(at) != frame, -int(at))):
                if str(number) in (lines := json.loads(journal.tables["typed"][at])):
                    return str(lines[str(number)])
        if not self._answers and self.reads_standard_input:
            self._read_standard_input()
        self._is_wanted = not self._answers
        if not self._answers:
            return None
        line = self._answers.popleft()
        earlier = json.loads(journal.tables["typed"].get(str(frame), "{}"))
        journal.note("typed", str(frame), json.dumps({**earlier, str(number): line}))
        return line

    def recorded_for(self, frame: int) -> dict[str, str]:
        """Return the lines that FRAME was given, by their numbers."""
        lines: dict[str, str] = json.loads(self._engine.journal.tables["typed"].get(str(frame), "{}"))
        return lines

    def give_up(self) -> None:
        """Stop watching standard input, because the game has stopped waiting."""
        self._is_wanted = False

    def descriptors(self) -> tuple[int, ...]:
        return INPUT_DESCRIPTORS if self._is_wanted and self.reads_standard_input else ()

    def tick_ended(self) -> None:
        must_poll = self._is_wanted and self.reads_standard_input and not INPUT_DESCRIPTORS
        self.wait_ms = POLL_MS if must_poll else math.inf

    def _read_standard_input(self) -> None:
        """Read up to one line, a byte at a time, so that the rest is left for whatever reads next."""
        while not self._answers:
            byte = read_input_byte()
            if byte is None:
                return
            self._unfinished += byte
            if byte in (b"", b"\n") or len(self._unfinished) >= MAX_LINE_LENGTH:
                self._answers.append(self._unfinished.decode(errors="surrogateescape"))
                self._unfinished = b""
