"""The keyboard on Windows."""

import ctypes
import sys
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from .base import NativeKey

_EXTENDED = 0xE000  # Qt marks the scan codes of the keys that later keyboards added, such as the arrows.
_RIGHT_MODIFIERS = {0x36: "rshift", _EXTENDED | 0x1D: "rctrl", _EXTENDED | 0x38: "ralt", _EXTENDED | 0x5C: "rmeta"}
# Bits of `nativeModifiers`.
_RIGHT_ALT = 0x40
_CAPS_LOCK = 0x100
_NUM_LOCK = 0x200
# Linux's keycode for a key that types a character is its scan code and 8, but for two Japanese and Brazilian keys.
_KEYCODE_OFFSET = 8
_ODD_POSITIONS = {0x73: 97, 0x7D: 132}
_ODD_SCAN_CODES = {position: scan_code for scan_code, position in _ODD_POSITIONS.items()}
_LAST_OFFSET_SCAN_CODE = 0x56
# What `MapVirtualKeyW` is asked to do.
_SCAN_CODE_TO_VIRTUAL_KEY = 1
_VIRTUAL_KEY_TO_CHARACTER = 2


class WindowsKeyboard:
    """Implements `Keyboard`."""

    def describe(self, event: QKeyEvent) -> NativeKey | None:
        scan_code = event.nativeScanCode()
        if not scan_code:
            return None
        state = event.nativeModifiers()
        is_offset = scan_code <= _LAST_OFFSET_SCAN_CODE
        return NativeKey(
            identity=scan_code,
            position=scan_code + _KEYCODE_OFFSET if is_offset else _ODD_POSITIONS.get(scan_code, 0),
            modifier=_RIGHT_MODIFIERS.get(scan_code, ""),
            has_caps_lock=bool(state & _CAPS_LOCK),
            has_num_lock=bool(state & _NUM_LOCK),
            is_on_keypad=bool(event.modifiers() & Qt.KeyboardModifier.KeypadModifier),
            has_third_level=bool(state & _RIGHT_ALT),
        )

    def plain_characters(self, event: QKeyEvent, positions: Iterable[int]) -> dict[int, str]:
        if sys.platform != "win32":
            return {}
        map_key = ctypes.windll.user32.MapVirtualKeyW
        characters = {}
        for position in positions:
            virtual_key = map_key(_ODD_SCAN_CODES.get(position, position - _KEYCODE_OFFSET), _SCAN_CODE_TO_VIRTUAL_KEY)
            character = chr(map_key(virtual_key, _VIRTUAL_KEY_TO_CHARACTER) & 0x7FFF)  # The top bit marks a dead key.
            characters[position] = character.lower()[:1] if character.isprintable() else ""
        return characters
