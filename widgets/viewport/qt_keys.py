"""Converts Qt's key events to the engine's keys, with the names and positions that SDL gives them."""

import sys
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from framescope.engine.target.protocol import canonical_key, unshifted

from .keyboards.base import Keyboard, NativeKey
from .keyboards.linux import LinuxKeyboard
from .keyboards.macos import MacKeyboard
from .keyboards.windows import WindowsKeyboard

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
# What Qt calls the keypad's keys while Num Lock is off.
_KEYPAD: dict[int, str] = {
    _Key.Key_Insert: "kp_0", _Key.Key_End: "kp_1", _Key.Key_Down: "kp_2", _Key.Key_PageDown: "kp_3",
    _Key.Key_Left: "kp_4", _Key.Key_Clear: "kp_5", _Key.Key_Right: "kp_6", _Key.Key_Home: "kp_7", _Key.Key_Up: "kp_8",
    _Key.Key_PageUp: "kp_9", _Key.Key_Delete: "kp_period",
}  # fmt: skip
_FIRST_NON_CHARACTER = 0x110000
_SCANCODE_OF_MENU = 101
_LOCKS = {(False, False): "none", (True, False): "caps", (False, True): "num", (True, True): "both"}
_CHARACTER_MODIFIERS = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_KEYBOARDS: dict[str, type[Keyboard]] = {"win32": WindowsKeyboard, "darwin": MacKeyboard}

# The keys that layouts differ in, by Linux's keycodes: what a US keyboard has there.
_US_ROWS = {10: "1234567890-=", 24: "qwertyuiop[]", 38: "asdfghjkl;'`", 51: "\\zxcvbnm,./"}
_US_CHARACTERS = {first + index: character for first, row in _US_ROWS.items() for index, character in enumerate(row)}
_US_SCANCODES = {
    **{character: 4 + index for index, character in enumerate("abcdefghijklmnopqrstuvwxyz1234567890")},
    **{character: 45 + index for index, character in enumerate("-=[]\\")},
    **{character: 51 + index for index, character in enumerate(";'`,./")},
}
# With the key beside the left Shift of European keyboards, and the two more of Japanese and Brazilian ones.
_SCANCODES = {
    **{code: _US_SCANCODES[character] for code, character in _US_CHARACTERS.items()},
    94: 100,
    97: 135,
    132: 137,
}
_NUMBER_ROW = range(10, 20)


class Press(NamedTuple):
    """One key press, as the engine takes it."""

    name: str
    text: str
    scancode: int = 0  # 0 means the key's position on a US keyboard
    locks: str = ""  # as the `key` command takes them; empty if they are not known

    def words(self) -> list[str]:
        """Return the `key` command's arguments."""
        words = [self.name, "down", self.text]
        if self.locks:
            words += [str(self.scancode), self.locks]
        return words


class KeyReader:
    """Names each key by what it gives with no modifier held, so Shift+7 is the key 7 on a German keyboard."""

    def __init__(self, system: str = sys.platform) -> None:
        self._keyboard = _KEYBOARDS.get(system, LinuxKeyboard)()
        self._plain: dict[int, str] = {}  # each keycode's character with no modifier, as far as it is known

    def identify(self, event: QKeyEvent) -> int:
        """Return a number that is the same for a key's press and its release, and is never 0."""
        native = self._keyboard.describe(event)
        return -event.key() - 1 if native is None else native.identity + 1

    def read(self, event: QKeyEvent, edits_text: bool = False) -> Press | None:
        """Return the press, or None for a key with no name. With EDITS_TEXT, the keypad's arrows count as arrows."""
        native = self._keyboard.describe(event)
        text = event.text()
        if native is None:
            name = _name_by_qt(event)
            return Press(name, text) if name else None
        locks = _LOCKS[native.has_caps_lock, native.has_num_lock]
        if native.is_on_keypad and event.key() in _KEYPAD and not edits_text:
            return Press(_KEYPAD[event.key()], "", 0, locks)
        if native.position in _SCANCODES and event.key() not in _NAMED and not native.is_on_keypad:
            return Press(self._name_by_position(event, native), text, _SCANCODES[native.position], locks)
        name = native.modifier if native.modifier and event.key() in _NAMED else _name_by_qt(event)
        return Press(name, text, _SCANCODE_OF_MENU if name == "menu" else 0, locks) if name else None

    def _name_by_position(self, event: QKeyEvent, native: NativeKey) -> str:
        keycode = native.position
        character = _character(event).lower()[:1]
        if characters := self._keyboard.plain_characters(event, [keycode, *_NUMBER_ROW]):
            self._plain = characters
        elif not (event.modifiers() & _CHARACTER_MODIFIERS or native.has_third_level):
            self._plain[keycode] = character  # A layout that cannot be read is learnt from plain presses.
        # SDL takes the number row for digits even where those need Shift, as on AZERTY.
        has_digits = any(self._plain.get(code, "").isdecimal() for code in _NUMBER_ROW)
        if keycode in _NUMBER_ROW and not (has_digits and keycode in self._plain):
            return _US_CHARACTERS[keycode]
        if keycode in self._plain:
            character = self._plain[keycode]
        elif not character.isalpha():
            character = _US_CHARACTERS.get(keycode, character)
        return canonical_key(character) if character else "unknown"


def _character(event: QKeyEvent) -> str:
    key = event.key()
    return chr(key) if 0 < key < _FIRST_NON_CHARACTER and chr(key).isprintable() else ""


def _name_by_qt(event: QKeyEvent) -> str | None:
    if event.key() in _NAMED:
        return _NAMED[event.key()]
    character = _character(event)
    modifiers = event.modifiers()
    if not character:
        return None
    if modifiers & Qt.KeyboardModifier.KeypadModifier and character in "0123456789.,/*-+=":
        return canonical_key("[.]" if character == "," else f"[{character}]")
    return canonical_key(unshifted(character) if modifiers & Qt.KeyboardModifier.ShiftModifier else character)
