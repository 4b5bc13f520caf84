"""Keys, text, the mouse and gamepads in a pyglet game."""

import base64

from toolkit_games import WITH_TOOLKITS, pyglet_game

SHIFT, CTRL, CAPS = 1, 2, 8
LEFT, LSHIFT, LCTRL = 0xFF51, 0xFFE1, 0xFFE3


def events(rig, script):
    """Return the events that SCRIPT's input gives in one frame."""
    return rig.ok(f"eval seen.clear(); {script}; step; eval seen")


def test_keys_text_and_motions(start):
    body = """
        listen("on_key_press", "on_key_release", "on_text", "on_text_motion", "on_text_motion_select")
        keys = pyglet.window.key.KeyStateHandler()
        window.push_handlers(keys)
    """
    rig = start(pyglet_game(body), WITH_TOOLKITS)
    assert events(rig, "key a down") == [["key_press", 97, 0], ["text", "a"]]
    assert rig.ok("eval keys[97]") is True
    assert events(rig, "key a repeat; key a up") == [["text", "a"], ["key_release", 97, 0]]
    assert events(rig, "key left down; key left repeat; key left up")[1:3] == [["text_motion", LEFT]] * 2
    assert events(rig, "key lshift down; key left down; key b down") == [
        ["key_press", LSHIFT, 0],
        ["key_press", LEFT, SHIFT],
        ["text_motion_select", LEFT],
        ["key_press", 98, SHIFT],
        ["text", "B"],
    ]
    rig.ok("key lshift up; key left up; key lctrl down; step")
    assert events(rig, "key s down; key left down") == [
        ["key_press", 115, CTRL],
        ["key_press", LEFT, CTRL],
        ["text_motion", 2],  # to the previous word
    ]
    rig.ok("key lctrl up; step")
    assert events(rig, "text é!; key return down")[:2] == [["text", "é"], ["text", "!"]]
    assert rig.ok("eval seen[-1]") == ["text", "\r"]
    assert events(rig, "key z down Z 29 caps") == [["key_press", 122, CAPS], ["text", "Z"]]
    names = {"kp_5": "NUM_5", "kp_enter": "NUM_ENTER", "7": "_7", "f3": "F3", "quote": "APOSTROPHE", "tab": "TAB"}
    for ours, theirs in names.items():
        assert events(rig, f"key {ours} down")[0][1] == rig.ok(f"eval pyglet.window.key.{theirs}")
    rig.ok("eval window.set_clipboard_text('kept'); step")
    assert rig.ok("eval window.get_clipboard_text()") == "kept"


def test_the_mouse_the_focus_and_what_the_game_asks_of_the_pointer(start):
    body = """
        listen(*(name for name in window.event_types if "mouse" in name and "scroll" not in name or "activate" in name))
        picture = pyglet.image.ImageData(1, 2, "RGB", bytes([255, 0, 0, 0, 0, 255]))
        window.set_icon(picture)
    """
    rig = start(pyglet_game(body), WITH_TOOLKITS)
    assert rig.ok("step; eval seen") == [["activate"]]
    assert rig.engine.game.window_requests.icon.rgba == base64.b16decode("0000FFFFFF0000FF")
    assert events(rig, "mouse 10 0") == [["mouse_enter", 10, 47], ["mouse_motion", 10, 47, 0, 0]]
    assert events(rig, "mouse 12 5 right down; mouse 13 7; mouse 13 7 right up") == [
        ["mouse_motion", 12, 42, 2, -5],
        ["mouse_press", 12, 42, 4, 0],
        ["mouse_drag", 13, 40, 1, -2, 4, 0],
        ["mouse_release", 13, 40, 4, 0],
    ]
    assert events(rig, "wheel 1") == []
    rig.ok("eval listen('on_mouse_scroll')")
    assert events(rig, "wheel 2 -1") == [["mouse_scroll", 13, 40, -1, 2]]
    assert [row["fate"] for row in rig.ok("events 2")] == ["unread", "read"]
    assert events(rig, "focus 0; hover 0") == [["deactivate"], ["mouse_leave", 13, 40]]
    rig.ok("eval window.set_mouse_cursor(window.get_system_mouse_cursor('hand')), window.set_mouse_position(3, 4)")
    assert events(rig, "step")[0] == ["mouse_motion", 3, 4, -10, -36]
    assert (rig.engine.game.window_requests.cursor, rig.engine.events.pointer) == (11, (3, 43))
    rig.ok("eval window.set_mouse_cursor(pyglet.window.ImageMouseCursor(picture, 0, 2, True))")
    rig.ok("eval window.set_exclusive_mouse(True)")
    assert events(rig, "mouseBy 500 20") == [["mouse_motion", 3, 4, 500, -20]]
    requests = rig.engine.game.window_requests
    assert (requests.is_relative, requests.shows_pointer, requests.cursor.height) == (True, False, 2)


def test_gamepads_as_controllers_and_as_joysticks(start):
    body = """
        def note(dispatcher, *names):
            for name in names:
                handler = lambda _, *given, name=name: seen.append([name[3:], *map(plain, given)])
                dispatcher.push_handlers(**{name: handler})
        def plain(value):
            return value if isinstance(value, (str, int, float)) else list(value)
        (controller,), (joystick,) = pyglet.input.get_controllers(), pyglet.input.get_joysticks()
        controller.open()
        note(controller, "on_button_press", "on_stick_motion", "on_dpad_motion", "on_trigger_motion")
        manager = pyglet.input.ControllerManager()
        note(manager, "on_connect", "on_disconnect")
    """
    rig = start(pyglet_game(body), WITH_TOOLKITS, sets=["in_gamepads 1"])
    assert events(rig, "pad 0 button 7 down; pad 0 axis 1 -0.5; pad 0 axis 5 1; pad 0 hat 0 0 1") == [
        ["button_press", "start"],
        ["stick_motion", "leftstick", [0, 0.5]],
        ["trigger_motion", "righttrigger", 1],
        ["dpad_motion", [0, 1]],
    ]
    rig.ok("eval joystick.open(); pad 0 axis 0 0.25; pad 0 button 0 down; pad 0 hat 0 -1 0; pad 0 axis 200 1; step")
    assert rig.ok("eval [joystick.x, joystick.buttons[0], joystick.hat_x, controller.a]") == [0.25, True, -1, True]
    assert events(rig, "pad 1 connect; pad 0 disconnect") == [["connect"], ["disconnect"]]
    assert rig.ok("eval [len(manager.get_controllers()), controller.device.is_open]") == [1, False]
