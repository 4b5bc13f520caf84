"""Key names. The engine's own are pygame's `K_` constants in lower case; other spellings map to them."""

import re
import string
from functools import lru_cache

from .errors import near_matches

_PUNCTUATION = {
    "`": "backquote", "-": "minus", "=": "equals", "[": "leftbracket", "]": "rightbracket", "\\": "backslash",
    ";": "semicolon", "'": "quote", ",": "comma", ".": "period", "/": "slash", "!": "exclaim", '"': "quotedbl",
    "#": "hash", "$": "dollar", "%": "percent", "&": "ampersand", "(": "leftparen", ")": "rightparen",
    "*": "asterisk", "+": "plus", ":": "colon", "<": "less", ">": "greater", "?": "question", "@": "at",
    "^": "caret", "_": "underscore", " ": "space",
}  # fmt: skip
_KEYPAD_SIGNS = {
    ".": "kp_period", "/": "kp_divide", "*": "kp_multiply", "-": "kp_minus", "+": "kp_plus", "=": "kp_equals",
    **{digit: f"kp_{digit}" for digit in string.digits},
}  # fmt: skip
_NAMED = (
    "return escape tab backspace up down left right insert delete home end pageup pagedown lshift rshift lctrl rctrl "
    "lalt ralt lmeta rmeta capslock numlock scrolllock pause printscreen menu help clear kp_enter "
    "unknown"
)
MODIFIERS = {side + key for side in "lr" for key in ("shift", "ctrl", "alt", "meta")}
MOUSE_BUTTONS = {"mouse1": "left", "mouse2": "right", "mouse3": "middle", "mouse4": "back", "mouse5": "forward"}
WHEEL_KEYS = {"mwheelup": 1, "mwheeldown": -1}
SCANCODES = 512  # how many SDL has

KEY_NAMES = (
    *string.ascii_lowercase,
    *string.digits,
    *_NAMED.split(),
    *(f"f{number}" for number in range(1, 16)),
    *_PUNCTUATION.values(),
    *_KEYPAD_SIGNS.values(),
    *MOUSE_BUTTONS,
    *WHEEL_KEYS,
)

# Compared without spaces and underscores, so "left shift", "left_shift" and "LEFTSHIFT" are one name.
_ALIASES = {
    **{name.replace("_", ""): name for name in KEY_NAMES},
    **{f"[{sign}]": name for sign, name in _KEYPAD_SIGNS.items()},
    **{side + key: side[0] + key for side in ("left", "right") for key in ("shift", "ctrl", "alt", "meta")},
    **{side + key: side + "meta" for side in "lr" for key in ("gui", "super", "win")},
    **{key: "l" + key for key in ("shift", "ctrl", "alt", "meta")},
    **{key + "arrow": key for key in ("up", "down", "left", "right")},
    "break": "pause", "sysreq": "printscreen", "compose": "menu",
    "enter": "return", "esc": "escape", "ins": "insert", "del": "delete", "pgup": "pageup", "pgdn": "pagedown",
    "apostrophe": "quote", "scroll": "scrolllock", "scrollock": "scrolllock", "print": "printscreen",
    "printscr": "printscreen", "command": "lmeta", "kphome": "kp_7", "kpuparrow": "kp_8", "kppgup": "kp_9",
    "kpleftarrow": "kp_4", "kprightarrow": "kp_6", "kpend": "kp_1", "kpdownarrow": "kp_2", "kppgdn": "kp_3",
    "kpins": "kp_0", "kpdel": "kp_period", "kpslash": "kp_divide", "kpstar": "kp_multiply", "kpnumlock": "numlock",
}  # fmt: skip

_TEXT = {
    **{name: sign for table in (_PUNCTUATION, _KEYPAD_SIGNS) for sign, name in table.items()},
    "return": "\r", "kp_enter": "\r", "tab": "\t", "backspace": "\b", "escape": "\x1b", "delete": "\x7f",
}  # fmt: skip
_ACTION = re.compile(r"_[A-Za-z]\w*")
_SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))


@lru_cache(maxsize=1024)
def canonical_key(name: str) -> str:
    """Return the engine's name for the key NAME, or raise `ValueError`. Any printable character is a key."""
    if not isinstance(name, str):
        raise ValueError(f'a key is named by a string such as "space", got {name!r}')
    if len(name) == 1 and name.isprintable():
        return _PUNCTUATION.get(name, name.lower()[0])
    squeezed = name.lower().removeprefix("k_").replace(" ", "").replace("_", "")
    if squeezed not in _ALIASES:
        raise ValueError(f"no key named {name}{near_matches(name, KEY_NAMES)}")
    return _ALIASES[squeezed]


def is_action(text: object) -> bool:
    """Return whether TEXT names an action that a key can be bound to, such as `_jump`."""
    return isinstance(text, str) and _ACTION.fullmatch(text) is not None


def typed_text(key: str, shift: bool) -> str:
    """Return what KEY types on a US layout, for input that comes from a script."""
    text = key if len(key) == 1 else _TEXT.get(key, "")
    return _SHIFTED.get(text, text.upper()) if shift and not key.startswith("kp_") else text


def unshifted(character: str) -> str:
    """Return the key that types CHARACTER with Shift on a US layout."""
    return next((key for key, shifted in _SHIFTED.items() if shifted == character), character)
