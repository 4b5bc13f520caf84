"""Reading real gamepads, from files and functions that act as the system's do."""

import os
import struct

from marks import needs_linux

from framescope.engine.probe.host.real_pads import JoystickFile, RealPads, XInputPad


def changes(pads):
    return [tuple(change.values()) for change in pads.take_changes()]


@needs_linux("/dev/input")
def test_a_joystick_file_gives_its_changes_until_it_is_unplugged():
    os.mkfifo("js0")
    writer = os.open("js0", os.O_RDWR)
    pads = RealPads(2, lambda: {"js0": lambda: JoystickFile("js0")} if os.path.exists("js0") else {})
    assert (pads.numbers, changes(pads)) == ([2], [("padadded", 2)])
    button, axis, at_the_start = 1, 2, 0x80
    events = [(0, button | at_the_start, 0), (1, button, 8), (-32767, axis, 1), (-32767, axis, 7), (5, axis, 40)]
    os.write(writer, b"".join(struct.pack("IhBB", 0, *event) for event in events))
    assert changes(pads) == [("padbutton", 2, 10, 1), ("padaxis", 2, 1, -1), ("padhat", 2, 0, 0, 1)]
    assert changes(pads) == []
    os.remove("js0")
    os.close(writer)
    assert (changes(pads), pads.numbers) == ([("padremoved", 2)], [])


def test_an_xinput_pad_has_the_same_controls():
    def get_state(index, data):
        start, left = 0x10, 0x4
        data.raw = struct.pack("IHBBhhhh", 0, start | left, 0, 255, 0, 32767, 0, 0)
        return 0 if index == 1 else 1167

    pads = RealPads(0, lambda: {index: lambda index=index: XInputPad(get_state, index) for index in range(4)})
    assert changes(pads) == [
        ("padadded", 0),
        ("padaxis", 0, 1, -1),
        ("padaxis", 0, 2, -1),
        ("padaxis", 0, 5, 1),
        ("padbutton", 0, 7, 1),
        ("padhat", 0, 0, -1, 0),
    ]
