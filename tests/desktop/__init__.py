"""Real input: keys, the pointer and window moves that come through the system, and not from inside Qt.

Keys have the names that xdotool gives them, and `key("ctrl+o")` is a chord. A window is found by its title.
"""

import sys

if sys.platform == "win32":
    from . import windows as _system
else:
    from . import x11 as _system

key_down = _system.key_down
key_up = _system.key_up
type_text = _system.type_text
move_pointer = _system.move_pointer
move_pointer_by = _system.move_pointer_by
click = _system.click
find_window = _system.find_window
focus_window = _system.focus_window
move_window = _system.move_window
title_bar_height = _system.title_bar_height
resize_window = _system.resize_window
interrupt = _system.interrupt
ask_to_end = _system.ask_to_end


def key(*chords):
    """Press and release each chord in turn."""
    for chord in chords:
        names = chord.split("+")
        key_down(*names)
        key_up(*reversed(names))
