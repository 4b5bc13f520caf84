"""The keyboard under X11 and Wayland."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from .base import NativeKey
from .x11_keymap import plain_symbols

_MODIFIER_KEYSYMS = {0xFFE2: "rshift", 0xFFE4: "rctrl", 0xFFE9: "lalt", 0xFFEA: "ralt", 0xFFEC: "rmeta"}
# Bits of the modifier state.
_CAPS_LOCK = 0x02
_NUM_LOCK = 0x10
_LEVEL_3 = 0x80
_GROUP_SHIFT = 13  # X11's state has the number of the active layout from this bit on.


class LinuxKeyboard:
    """Implements `Keyboard`. Wayland's layout cannot be read."""

    def describe(self, event: QKeyEvent) -> NativeKey | None:
        keycode = event.nativeScanCode()
        if not keycode:
            return None
        modifier = _MODIFIER_KEYSYMS.get(event.nativeVirtualKey(), "")
        if event.key() == Qt.Key.Key_Meta and (symbol := plain_symbols([keycode], 0).get(keycode)):
            modifier = _MODIFIER_KEYSYMS.get(symbol.keysym, modifier)  # With Shift, Alt is Meta.
        state = event.nativeModifiers()
        return NativeKey(
            identity=keycode,
            position=keycode,
            modifier=modifier,
            has_caps_lock=bool(state & _CAPS_LOCK),
            has_num_lock=bool(state & _NUM_LOCK),
            is_on_keypad=bool(event.modifiers() & Qt.KeyboardModifier.KeypadModifier),
            has_third_level=bool(state & _LEVEL_3),
        )

    def plain_characters(self, event: QKeyEvent, positions: Iterable[int]) -> dict[int, str]:
        symbols = plain_symbols(positions, event.nativeModifiers() >> _GROUP_SHIFT & 3)
        return {position: symbol.character for position, symbol in symbols.items()}
