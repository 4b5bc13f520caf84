"""Key events as Qt makes them on Windows and on macOS. Real presses are in tests/app/window/test_real_input.py."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from framescope.widgets.viewport.qt_keys import KeyReader, Press

Key = Qt.Key
Modifier = Qt.KeyboardModifier


def mac(key, code, modifiers=Modifier.NoModifier, text="", flags=0x100):
    return QKeyEvent(QEvent.Type.KeyPress, key, modifiers, 0, code, flags, text)


def windows(key, scan_code, modifiers=Modifier.NoModifier, text="", state=0):
    return QKeyEvent(QEvent.Type.KeyPress, key, modifiers, scan_code, 0, state, text)


@pytest.mark.parametrize(
    ("key", "code", "modifiers", "name"),
    [
        (Key.Key_Control, 0x37, Modifier.NoModifier, "lmeta"),
        (Key.Key_Control, 0x36, Modifier.NoModifier, "rmeta"),
        (Key.Key_Meta, 0x3B, Modifier.NoModifier, "lctrl"),
        (Key.Key_Alt, 0x3D, Modifier.NoModifier, "ralt"),
        (Key.Key_Shift, 0x3C, Modifier.NoModifier, "rshift"),
        (Key.Key_Left, 0x7B, Modifier.KeypadModifier, "left"),
        (Key.Key_4, 0x56, Modifier.KeypadModifier, "kp_4"),
        (Key.Key_Exclam, 0x12, Modifier.ShiftModifier, "1"),
        (Key.Key_A, 0x00, Modifier.NoModifier, "a"),
    ],
)
def test_a_macs_keys_have_the_names_that_sdl_gives_them(key, code, modifiers, name):
    assert KeyReader("darwin").read(mac(key, code, modifiers)).name == name


def test_a_macs_key_keeps_its_position_in_another_layout():
    z_on_azerty = mac(Key.Key_Z, 0x0D, text="Z", flags=0x10100)
    assert KeyReader("darwin").read(z_on_azerty) == Press("z", "Z", 26, "caps")


def test_a_macs_key_comes_up_under_another_name_and_a_modifier_on_the_other_side():
    identify = KeyReader("darwin").identify
    assert identify(mac(Key.Key_Exclam, 0x12, Modifier.ShiftModifier)) == identify(mac(Key.Key_1, 0x12))
    assert identify(mac(Key.Key_Shift, 0x38)) == identify(mac(Key.Key_Shift, 0x3C))
    assert identify(mac(Key.Key_A, 0x00)) not in (0, identify(mac(Key.Key_S, 0x01)))


@pytest.mark.parametrize(
    ("key", "scan_code", "modifiers", "press"),
    [
        (Key.Key_Shift, 0x2A, Modifier.NoModifier, Press("lshift", "", 0, "num")),
        (Key.Key_Shift, 0x36, Modifier.NoModifier, Press("rshift", "", 0, "num")),
        (Key.Key_Control, 0xE01D, Modifier.NoModifier, Press("rctrl", "", 0, "num")),
        (Key.Key_Left, 0xE04B, Modifier.NoModifier, Press("left", "", 0, "num")),
        (Key.Key_Left, 0x4B, Modifier.KeypadModifier, Press("kp_4", "", 0, "num")),
        (Key.Key_Slash, 0xE035, Modifier.KeypadModifier, Press("kp_divide", "", 0, "num")),
        (Key.Key_Exclam, 0x02, Modifier.ShiftModifier, Press("1", "", 30, "num")),
    ],
)
def test_windows_keys_are_told_apart_by_their_scan_codes(key, scan_code, modifiers, press):
    assert KeyReader("win32").read(windows(key, scan_code, modifiers, state=0x200)) == press
