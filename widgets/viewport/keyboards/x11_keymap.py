"""Asks the X server what its keyboard layout has on a key. Qt says only what a key gives with the modifiers held."""

import ctypes
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple, cast

from PySide6.QtGui import QGuiApplication

_Pointer = ctypes.c_void_p
_Word = ctypes.c_uint32
_FUNCTIONS = {
    "xkb_context_new": (_Pointer, [ctypes.c_int]),
    "xkb_x11_get_core_keyboard_device_id": (ctypes.c_int32, [_Pointer]),
    "xkb_x11_keymap_new_from_device": (_Pointer, [_Pointer, _Pointer, ctypes.c_int32, ctypes.c_int]),
    "xkb_keymap_key_get_syms_by_level": (ctypes.c_int, [_Pointer, _Word, _Word, _Word, _Pointer]),
    "xkb_keysym_to_utf32": (_Word, [_Word]),
    "xkb_keymap_unref": (None, [_Pointer]),
}
_NO_DEFAULT_INCLUDES = 1  # The keymap comes from the server, so no file is needed.


class Symbol(NamedTuple):
    """What the keyboard layout has on one key."""

    keysym: int
    character: str  # empty if it types none


class _Server(NamedTuple):
    """A connection to the X server."""

    library: ctypes.CDLL
    context: int
    connection: int
    device: int


def plain_symbols(keycodes: Iterable[int], group: int) -> dict[int, Symbol]:
    """Return what each key gives with no modifier, in the layout numbered GROUP. It is empty if Qt is not on X11."""
    if (server := _server()) is None:
        return {}
    library = server.library
    # Fetched each time, since the user may have changed the layout.
    keymap = library.xkb_x11_keymap_new_from_device(server.context, server.connection, server.device, 0)
    if not keymap:
        return {}
    symbols = {}
    keysyms = ctypes.POINTER(_Word)()
    for keycode in keycodes:
        if library.xkb_keymap_key_get_syms_by_level(keymap, keycode, group, 0, ctypes.byref(keysyms)):
            code = library.xkb_keysym_to_utf32(keysyms[0])
            symbols[keycode] = Symbol(keysyms[0], chr(code) if chr(code).isprintable() else "")
    library.xkb_keymap_unref(keymap)
    return symbols


@cache
def _server() -> _Server | None:
    application = QGuiApplication.instance()
    if not isinstance(application, QGuiApplication) or application.platformName() != "xcb":
        return None
    try:
        library = ctypes.CDLL("libxkbcommon-x11.so.0")  # Qt's X11 plugin has loaded it already.
    except OSError:
        return None
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype = result
        function.argtypes = arguments
    connection = cast(Any, application.nativeInterface()).connection()
    device = library.xkb_x11_get_core_keyboard_device_id(connection)
    context = library.xkb_context_new(_NO_DEFAULT_INCLUDES)
    return _Server(library, context, connection, device) if context and device >= 0 else None
