"""The console that drops down over the game. It is drawn over the picture, so it is in no frame and no screenshot."""

import textwrap
from collections.abc import Callable, Generator

from ...core.boot import Step
from ...core.commands.completions import Completions
from ...core.commands.parser import Statement
from ...core.commands.registry import Client, Source, command
from ...core.cvars.variable import CvarFlag, CvarGroup
from ...core.engine import Engine
from ...core.jobs import Job
from ...core.log import KEPT_LINES
from ...core.service import Service
from .log_file import plain_text
from .view import COLUMNS, ROWS, ConsoleView

HISTORY_LENGTH = 64
_MAX_LINE_LENGTH = 4000


def enter_line(engine: Engine, text: str, client: Client | None = None) -> None:
    """Run TEXT as commands. While the game is waiting in `input()`, it is the answer instead."""
    if engine.game is not None and engine.game.is_waiting_for_line:
        engine.log.write("command", text)
        # Not in the console's queue, where the command that set the game going may be waiting for it.
        engine.buffer.submit([Statement(("answer", text))], Source.CONSOLE, own_queue=True, client=client)
    elif text.strip():
        text = text.strip()
        engine.log.write("command", text)
        engine.buffer.submit(engine.buffer.parse(text), Source.CONSOLE, client=client)


class DropDown(Service):
    """Holds the drop-down console's state: the typed line, its history and the scroll position."""

    def __init__(self, engine: Engine, complete: Callable[[str], Completions | Job[Completions]]) -> None:
        self.is_open = False
        self._engine = engine
        self._complete = complete
        self._completing: Job[Completions] | None = None  # while the game is being asked
        self._before = self._after = ""  # the typed line, either side of the cursor
        self._history: list[str] = []
        self._recalled = 0
        self._scrolled = 0  # lines back from the newest
        self.cvars = CvarGroup("Engine")
        self.show_fps = self.cvars.add(
            "com_showFPS", False, "Show the rate of the last 4 frames over the game.", flags=CvarFlag.ARCHIVE
        )

    def start(self, step: Step) -> None:
        step.detail = f"drops down over the game; {COLUMNS} columns, {HISTORY_LENGTH} lines of history"

    @command("toggleConsole", any_time=True)
    def toggle(self) -> None:
        """Open or close the console over the game. While it is open, it takes the game's keys."""
        self.is_open = not self.is_open

    def view(self) -> ConsoleView | None:
        """Return what to draw, or None while the console is closed."""
        if not self.is_open:
            return None
        rows = [
            (line.channel, row)
            for line in self._engine.log.last(ROWS + self._scrolled)[:ROWS]
            for row in textwrap.wrap(plain_text(line)[-COLUMNS * ROWS :], COLUMNS, drop_whitespace=False) or [""]
        ]
        hidden = max(0, len(self._before) - (COLUMNS - 3))
        typed = (self._before + self._after)[hidden : hidden + COLUMNS - 2]
        return ConsoleView(tuple(rows[-ROWS:]), typed, len(self._before) - hidden)

    def fps_text(self) -> str:
        """Return the frame rate to draw over the game, or "" if com_showFPS is off."""
        recent = self._engine.timings.recent
        if not self.show_fps.value:
            return ""
        times = [recent[-back].total_ms for back in range(1, min(len(recent), 5) + 1) if recent[-back].paced][:4]
        return f"{1000 * len(times) / sum(times):.0f} fps" if sum(times) else "- fps"

    def press(self, key: str, text: str) -> None:
        """Handle a press of KEY, which types TEXT."""
        before = self._before
        after = self._after
        self._completing = None
        match key:
            case "escape":
                self.is_open = False
            case "return" | "kp_enter":
                self._enter(before + after)
                before = after = ""
            case "backspace":
                before = before[:-1]
            case "delete":
                after = after[1:]
            case "left":
                before, after = before[:-1], before[-1:] + after
            case "right":
                before = before + after[:1]
                after = after[1:]
            case "home":
                before, after = "", before + after
            case "end":
                before = before + after
                after = ""
            case "up" | "down":
                self._recalled = min(max(self._recalled + (1 if key == "up" else -1), 0), len(self._history))
                before = self._history[-self._recalled] if self._recalled else ""
                after = ""
            case "pageup" | "pagedown":
                self.scroll(ROWS // 2 if key == "pageup" else -ROWS // 2)
            case "tab":
                completions = self._complete(before)
                if isinstance(completions, Generator):
                    self._completing = completions
                    self._engine.tick_soon()
                else:
                    before = self._extended(before, completions)
            case "l" if not {"lctrl", "rctrl"}.isdisjoint(self._engine.events.down):
                self._engine.log.clear()
            case _ if text.isprintable() and len(before) + len(after) < _MAX_LINE_LENGTH:
                before += text
        self._before = before
        self._after = after

    def scroll(self, lines: int) -> None:
        """Scroll LINES back in the log, or forward if that is negative."""
        self._scrolled = max(0, min(self._scrolled + lines, len(self._engine.log.last(KEPT_LINES)) - ROWS))

    def tick_ended(self) -> None:
        if self._completing is not None:
            try:
                next(self._completing)
            except StopIteration as done:
                self._completing = None
                self._before = self._extended(self._before, done.value)
                self._engine.views_changed()

    def _enter(self, line: str) -> None:
        self._recalled = self._scrolled = 0
        text = line.strip()
        if text and self._history[-1:] != [text]:
            self._history = [*self._history, text][-HISTORY_LENGTH:]
        enter_line(self._engine, line)

    def _extended(self, text: str, completions: Completions) -> str:
        if len(completions.words) > 1:
            self._engine.log.write("result", "  ".join(completions.words))
        return completions.extend(text)
