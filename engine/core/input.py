"""The keyboard and mouse as a native game reads them during a frame."""

from collections.abc import Sequence

from .events import Event
from .keys import canonical_key


class Input:
    """Keys go by pygame's or Doom 3's names. The mouse buttons are mouse1 (left), mouse2 (right) and mouse3."""

    def __init__(self) -> None:
        self.mouse = (0, 0)
        self.mouse_over = False
        self.events: tuple[Event, ...] = ()
        self._held: set[str] = set()
        self._clear()

    def held(self, key: str) -> bool:
        return canonical_key(key) in self._held

    def pressed(self, key: str) -> bool:
        """Whether KEY went down since the last frame. Auto-repeat is not a press."""
        return canonical_key(key) in self._pressed

    def released(self, key: str) -> bool:
        return canonical_key(key) in self._released

    def _begin(self, events: Sequence[Event], mouse_over: bool) -> None:
        self.events = tuple(events)
        self.mouse_over = mouse_over
        for event in events:
            if event.kind in ("keydown", "mousedown"):
                self._held.add(event.key)
                self.last_key = event.key
                self.text += event.text if event.text.isprintable() else ""
                if not event.repeat:
                    self._pressed.add(event.key)
            elif event.kind in ("keyup", "mouseup"):
                self._held.discard(event.key)
                self._released.add(event.key)
            elif event.kind == "mousemove":
                self.mouse = (event.x, event.y)
            self.wheel += event.wheel

    def _clear(self) -> None:
        self.events = ()
        self.wheel = 0
        self.text = ""
        self.last_key = ""
        self._pressed: set[str] = set()
        self._released: set[str] = set()
