"""Runs and draws a game's menus and its HUD. They are part of its frames, so they step and repeat as it does."""

import re
from collections.abc import Sequence

from ...core.commands.parser import join
from ...core.cvars.variable import CvarFlag, Variable
from ...core.errors import CommandError
from ...core.events import Event
from ...core.journal.journal import Edit
from ...render.draw import LARGEST_TEXT, LONGEST_TEXT, Draw
from ..api import GameEngine
from .guis import Gui, Item, Label

MAIN = "main"
PAUSE = "pause"
HUD = "hud"

_MAX_DEPTH = 16
_NAME = re.compile(r"\$(\w+)")
_STEPS = {"up": -1, "w": -1, "down": 1, "s": 1}
_TURNS = {"left": -1, "a": -1, "right": 1, "d": 1}
_CHOOSERS = ("return", "kp_enter", "space")
_SHADE = (12, 10, 24, 190)
_PLAIN = "#d9dde5"
_CHOSEN = "#ffd166"
_NOTICE = "#ffb3a7"


class Menus:
    """The stack of open menus."""

    def __init__(self, api: GameEngine, size: tuple[int, int]) -> None:
        self.open: list[str] = []  # the last is on top
        self.notice = ""  # why the last thing that was asked for did not work
        self.can_close = True  # False while no game is under way behind the main menu
        self._api = api
        self._decls = api._services.decls
        self._size = size
        self._rows: list[int] = []  # the chosen row of each open menu

    def exists(self, name: str) -> bool:
        return self._decls.is_defined("gui", name)

    def show(self, name: str) -> None:
        """Open the menu NAME. If it is open already, go back to it."""
        if name in self.open:
            depth = self.open.index(name)
            row = self._rows[depth]
        else:
            depth = 0 if name == MAIN else min(len(self.open), _MAX_DEPTH)
            row = 0
        self.open[depth:] = [name]
        self._rows[depth:] = [row]
        self.notice = ""

    def back(self) -> None:
        if len(self.open) > 1 or self.can_close:
            del self.open[-1:], self._rows[-1:]
        self.notice = ""

    def close(self) -> None:
        self.open = []
        self._rows = []
        self.notice = ""
        self.can_close = True

    def take(self, events: Sequence[Event]) -> bool:
        """Handle a frame's EVENTS. Return whether a menu has the frame, so that the game stands still."""
        was_open = bool(self.open)
        for event in events:
            if event.kind == "keydown" and event.key == "escape" and not event.repeat:
                if self.open:
                    self.back()
                elif name := next(filter(self.exists, (PAUSE, MAIN)), ""):
                    self.show(name)
            elif self.open and (items := self._gui(self.open[-1]).items):
                self._handle(event, items)
        return was_open or bool(self.open)

    def draw(self, draw: Draw) -> None:
        if self.open:
            self._draw_menu(draw, self._gui(self.open[-1]))
        elif self.exists(HUD):
            self._draw_parts(draw, self._gui(HUD))

    def _handle(self, event: Event, items: list[Item]) -> None:
        row = min(self._rows[-1], len(items) - 1)
        if event.kind in ("mousemove", "mousedown"):
            top, height = self._layout(len(items))
            pointed = int((event.y - top) // height)
            if 0 <= pointed < len(items) and abs(event.x - self._size[0] / 2) < self._size[0] / 3:
                row = pointed
                if event.key == "mouse1":
                    self._choose(items[row], 1)
        elif event.kind == "keydown":
            row = (row + _STEPS.get(event.key, 0)) % len(items)
            if event.key in _CHOOSERS and not event.repeat:
                self._choose(items[row], 1)
            elif event.key in _TURNS and items[row].cvar:
                self._choose(items[row], _TURNS[event.key])
        self._rows[-1] = row

    def _choose(self, item: Item, direction: int) -> None:
        commands = item.commands
        if item.cvar:
            values = item.values[::direction]
            commands = join(["toggle", item.cvar, *values]) if len(values) > 1 else join(["set", item.cvar, *values])
        self.notice = ""
        self._api._command(commands, self._report)

    def _report(self, error: str) -> None:
        if (notice := error if self.open else "") != self.notice:
            self.notice = notice
            self._api._core.record_edit(Edit("notice", value=notice), by_game=True)

    def _gui(self, name: str) -> Gui:
        gui: Gui = self._decls.find("gui", name).product
        return gui

    def _layout(self, count: int) -> tuple[float, float]:
        """Return the top of the first of COUNT items, and the height of each."""
        height = self._size[1]
        return height * 0.36, min(height * 0.085, height * 0.54 / max(1, count))

    def _draw_menu(self, draw: Draw, gui: Gui) -> None:
        width, height = self._size
        draw.rect(0, 0, width, height, _SHADE)
        self._draw_parts(draw, gui)
        draw.text(self._text(gui.title), width / 2, height * 0.13, size=_text_size(height * 0.12), align="center")
        top, row_height = self._layout(len(gui.items))
        for row, item in enumerate(gui.items):
            is_chosen = row == min(self._rows[-1], len(gui.items) - 1)
            y = top + row * row_height
            if is_chosen:
                draw.rect(round(width / 4), round(y), round(width / 2), round(row_height), (255, 255, 255, 28))
            label = self._text(item.label) + (f":  {self._value(item.cvar)}" if item.cvar else "")
            color = _CHOSEN if is_chosen else _PLAIN
            size = _text_size(row_height * 0.62)
            draw.text(label[:LONGEST_TEXT], width / 2, y + row_height * 0.13, color, size=size, align="center")
        draw.text(self.notice[:110], width / 2, height * 0.92, _NOTICE, size=_text_size(height * 0.036), align="center")

    def _draw_parts(self, draw: Draw, gui: Gui) -> None:
        for part in gui.parts:
            if not isinstance(part, Label):
                draw.sprite(self._api.material(part.material), part.x, part.y, scale=part.scale)
            elif text := self._text(part.text):
                draw.text(text, part.x, part.y, size=part.size, align=part.align)

    def _text(self, text: str) -> str:
        """Translate TEXT and fill in its $names. That is done once, so a $ in a value stays as it is."""
        api = self._api
        return _NAME.sub(lambda match: api.text(str(api.hud.get(match[1], ""))), api.text(text))[:LONGEST_TEXT]

    def _value(self, cvar: str) -> str:
        try:
            variable: Variable = self._api._core.cvars.require(cvar)
        except CommandError:
            return "?"
        translated = f"#str_{variable.name}_{variable.text}"
        text = self._api.text(translated) if self._api._services.language.has(translated) else variable.text
        # The engine's own settings do not go back in time.
        return text if CvarFlag.GAME in variable.flags else self._api._core.replay.recall(f"cvar {cvar}", text)


def _text_size(pixels: float) -> float:
    return min(max(1, pixels), LARGEST_TEXT)
