"""The keyboard on macOS. Qt has no scan codes there, but a virtual key code stands for a position."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from .base import NativeKey

# Qt calls the Command key Control and the Control key Meta, so that Ctrl+S in a menu is Command+S. SDL does not.
_MODIFIERS: dict[int, str] = {
    Qt.Key.Key_Control: "meta", Qt.Key.Key_Meta: "ctrl", Qt.Key.Key_Shift: "shift", Qt.Key.Key_Alt: "alt",
}  # fmt: skip
_RIGHT_MODIFIERS = (0x36, 0x3C, 0x3D, 0x3E)  # Command, Shift, Option and Control
_KEYPAD = range(0x41, 0x5D)  # Qt's own flag is set for the arrows too.
_CAPS_LOCK = 1 << 16
# The virtual key codes of the rows of a US keyboard, by Linux's keycode for the first key of each.
_ROWS = {
    10: (0x12, 0x13, 0x14, 0x15, 0x17, 0x16, 0x1A, 0x1C, 0x19, 0x1D, 0x1B, 0x18),  # 1 to =
    24: (0x0C, 0x0D, 0x0E, 0x0F, 0x11, 0x10, 0x20, 0x22, 0x1F, 0x23, 0x21, 0x1E),  # Q to ]
    38: (0x00, 0x01, 0x02, 0x03, 0x05, 0x04, 0x26, 0x28, 0x25, 0x29, 0x27, 0x32),  # A to ', and `
    51: (0x2A, 0x06, 0x07, 0x08, 0x09, 0x0B, 0x2D, 0x2E, 0x2B, 0x2F, 0x2C),  # \, and Z to /
}
_POSITIONS = {code: first + index for first, row in _ROWS.items() for index, code in enumerate(row)}


class MacKeyboard:
    """Implements `Keyboard`. The layout is not read."""

    def describe(self, event: QKeyEvent) -> NativeKey | None:
        code = event.nativeVirtualKey()
        state = event.nativeModifiers()
        modifier = _MODIFIERS.get(event.key(), "")
        if not (code or state or modifier or event.key() == Qt.Key.Key_A):  # 0 is also the code of the A key.
            return None
        return NativeKey(
            # A pair of modifiers goes down with the first of them and up with the last, so the two count as one.
            identity=event.key() if modifier else code,
            position=_POSITIONS.get(code, 0),
            modifier=modifier and ("r" if code in _RIGHT_MODIFIERS else "l") + modifier,
            has_caps_lock=bool(state & _CAPS_LOCK),
            has_num_lock=False,
            is_on_keypad=code in _KEYPAD and bool(event.modifiers() & Qt.KeyboardModifier.KeypadModifier),
            has_third_level=bool(event.modifiers() & Qt.KeyboardModifier.AltModifier),
        )

    def plain_characters(self, event: QKeyEvent, positions: Iterable[int]) -> dict[int, str]:
        return {}
