"""Qt's key events as the engine's key names."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from framescope.engine.core.keys import canonical_key, unshifted

_Key = Qt.Key
_NAMED: dict[int, str] = {
    _Key.Key_Return: "return", _Key.Key_Enter: "kp_enter", _Key.Key_Escape: "escape", _Key.Key_Tab: "tab",
    _Key.Key_Backtab: "tab", _Key.Key_Backspace: "backspace", _Key.Key_Up: "up", _Key.Key_Down: "down",
    _Key.Key_Left: "left", _Key.Key_Right: "right", _Key.Key_Insert: "insert", _Key.Key_Delete: "delete",
    _Key.Key_Home: "home", _Key.Key_End: "end", _Key.Key_PageUp: "pageup", _Key.Key_PageDown: "pagedown",
    _Key.Key_Shift: "lshift", _Key.Key_Control: "lctrl", _Key.Key_Alt: "lalt", _Key.Key_AltGr: "ralt",
    _Key.Key_Meta: "lmeta", _Key.Key_Super_L: "lmeta", _Key.Key_Super_R: "rmeta", _Key.Key_CapsLock: "capslock",
    _Key.Key_NumLock: "numlock", _Key.Key_ScrollLock: "scrolllock", _Key.Key_Pause: "pause",
    _Key.Key_Print: "printscreen", _Key.Key_Menu: "menu", _Key.Key_Clear: "clear",
    **{_Key.Key_F1 + index: f"f{index + 1}" for index in range(15)},
}  # fmt: skip
# Qt has one code for both of a pair of modifiers. These are X11's and Wayland's keysyms for the right-hand ones.
_RIGHT_HAND = {0xFFE2: "rshift", 0xFFE4: "rctrl", 0xFFEA: "ralt", 0xFFEC: "rmeta"}
_FIRST_NON_CHARACTER = 0x110000
_UNDER_ESCAPE = 49


def key_name(event: QKeyEvent) -> str | None:
    key, modifiers = event.key(), event.modifiers()
    if key in _NAMED:
        return _RIGHT_HAND.get(event.nativeVirtualKey(), _NAMED[key])
    if key > 127 and event.nativeScanCode() == _UNDER_ESCAPE and sys.platform == "linux":
        return "backquote"  # Other layouts have a dead key there, or a sign that no bind would name.
    if not 0 < key < _FIRST_NON_CHARACTER or not chr(key).isprintable():
        return None
    character = chr(key)
    if modifiers & Qt.KeyboardModifier.KeypadModifier and character in "0123456789./*-+=":
        return canonical_key(f"[{character}]")
    return canonical_key(unshifted(character) if modifiers & Qt.KeyboardModifier.ShiftModifier else character)
