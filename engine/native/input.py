"""The keyboard and mouse as a native game reads them during a frame."""

from collections.abc import Sequence

from ..core.events import Event
from ..core.keys import canonical_key, is_action


class Input:
    """Keys go by pygame's or Doom 3's names.

    The mouse buttons are mouse1 (left), mouse2 (right), mouse3 (middle), and mouse4 and mouse5 on its side.

    A name such as "_jump" is an action, and stands for every key that is bound to it.
    """

    def __init__(self) -> None:
        self.mouse = (0, 0)
        self.mouse_over = False
        self.events: tuple[Event, ...] = ()
        self._held: dict[str, str] = {}  # each key's action
        self._clear()

    def held(self, key: str) -> bool:
        """Whether KEY is down."""
        return key.lower() in self._held.values() if is_action(key) else canonical_key(key) in self._held

    def pressed(self, key: str) -> bool:
        """Whether KEY went down since the last frame. Auto-repeat is not a press."""
        return _key_or_action(key) in self._pressed

    def released(self, key: str) -> bool:
        """Whether KEY went up since the last frame."""
        return _key_or_action(key) in self._released

    def _begin(self, events: Sequence[Event], mouse_over: bool) -> None:
        self.events = tuple(events)
        self.mouse_over = mouse_over
        for event in events:
            if event.kind in ("keydown", "mousedown"):
                self._held.setdefault(event.key, event.action)
                self.last_key = event.key
                self.text += event.text if event.text.isprintable() else ""
                if not event.repeat:
                    self._pressed |= {event.key, event.action}
            elif event.kind in ("keyup", "mouseup"):
                action = self._held.pop(event.key, "")
                self._released |= {event.key} if action in self._held.values() else {event.key, action}
            elif event.kind == "mousemove":
                self.mouse = (event.x, event.y)
            elif event.kind == "text":
                self.text += event.text
            elif event.kind == "wheel":
                self.wheel += event.wheel
                self._pressed.add(event.action)

    def _clear(self) -> None:
        self.events = ()
        self.wheel = 0
        self.text = ""
        self.last_key = ""
        self._pressed: set[str] = set()
        self._released: set[str] = set()


def _key_or_action(name: str) -> str:
    return name.lower() if is_action(name) else canonical_key(name)
