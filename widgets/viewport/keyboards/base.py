"""What the keyboards of all systems have in common."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from PySide6.QtGui import QKeyEvent


class NativeKey(NamedTuple):
    """What the system says about one key event."""

    identity: int  # the same for a key's press and its release, even if Shift changes its name in between
    position: int  # Linux's keycode for a key that types a character; for others it may be 0
    modifier: str  # the engine's name if it is a modifier that Qt does not tell from its twin, or else ""
    has_caps_lock: bool
    has_num_lock: bool
    is_on_keypad: bool
    has_third_level: bool  # AltGr or Option is down


class Keyboard(Protocol):
    """One system's keyboard."""

    def describe(self, event: QKeyEvent) -> NativeKey | None:
        """Return None for an event that no keyboard made."""

    def plain_characters(self, event: QKeyEvent, positions: Iterable[int]) -> dict[int, str]:
        """Return what each key types with no modifier, in EVENT's layout. It is empty if the layout cannot be read."""
