"""Routes each key to the drop-down console if that is open, and otherwise to the game and the binds."""

import re
from collections.abc import Callable

from ...core.commands.registry import Call, Client, Source
from ...core.engine import Engine
from ...core.events import Event
from ...core.keys import MODIFIERS, is_action
from ..console.drop_down import DropDown
from .binds import Binds

_FUNCTION_KEY = re.compile(r"f([1-9]|1[0-2])")
_TOGGLE = "toggleconsole"
_UNDER_ESCAPE = 53  # its scancode


def _key_of(event: Event) -> str:
    """Return the key name that EVENT is bound by. A turn of the wheel that is only sideways has none."""
    if event.kind != "wheel" or not event.wheel:
        return event.key
    return "mwheelup" if event.wheel > 0 else "mwheeldown"


class KeyRouter:
    """Decides who gets each key event, and runs binds. A bound key still reaches the game."""

    def __init__(self, engine: Engine, binds: Binds, console: DropDown, standalone: bool) -> None:
        self.menu_is_open: Callable[[], bool] = lambda: False
        self.swallowed: dict[str, None] = {}  # the keys that went down in the console, and are still down
        self.held_by: dict[str, Client] = {}  # An attached inspector's keys come up when it leaves.
        self._engine = engine
        self._binds = binds
        self._console = console
        self._standalone = standalone

    def post(self, event: Event, call: Call) -> None:
        """Send EVENT to the console or the game, and run its bind if it has one."""
        events = self._engine.events
        post = self._engine.replay.post_user_input if call.source is Source.VIEWPORT else events.post
        if event.kind in ("keyup", "mouseup"):
            self.swallowed.pop(event.key, None)
            self.held_by.pop(event.key, None)
            post(event)
            return
        if event.kind == "text":
            if self._console.is_open:
                self._console.press("", event.text)
            else:
                post(event)
            return
        key = _key_of(event)
        is_press = not event.repeat and key not in events.down and key not in self.swallowed
        if is_press and event.key and call.client is not None:
            self.held_by[key] = call.client
        # Other layouts have a dead key under Escape, or a sign that no bind would name.
        is_backquote = event.scancode == _UNDER_ESCAPE and (key == "unknown" or not key.isascii())
        bound = "backquote" if is_backquote and key not in self._binds.texts else key
        text = self._binds.texts.get(bound, "")
        # With no inspector there must be a way to the console, whatever a config has unbound.
        toggles = text.lower() == _TOGGLE or (bound == "backquote" and self._standalone and not text)
        if toggles or (self._console.is_open and key not in MODIFIERS):
            self._swallow(event, key, is_press, toggles)
        elif key not in self.swallowed:
            post(event._replace(action=text.lower()) if is_action(text) else event)
        is_busy = self._console.is_open or self.menu_is_open()
        # A bind that presses keys could otherwise trigger itself for ever.
        fires = is_press and not toggles and not is_action(text) and call.source is not Source.BINDS
        if text and fires and (not is_busy or _FUNCTION_KEY.fullmatch(key)):
            self._engine.buffer.submit(self._engine.buffer.parse(text), Source.BINDS)

    def _swallow(self, event: Event, key: str, is_press: bool, toggles: bool) -> None:
        """Give EVENT to the console, and keep it from the game."""
        if event.kind != "wheel" and is_press:
            self.swallowed[key] = None
        if toggles:
            if is_press:
                self._console.is_open = not self._console.is_open
        elif event.kind == "wheel":
            self._console.scroll(3 * event.wheel)
        elif event.kind == "keydown" and key in self.swallowed and (is_press or event.repeat):
            self._console.press(key, event.text)
