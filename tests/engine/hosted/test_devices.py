"""A hosted game's keyboard, mouse, gamepads, event queue and display work through the probe's hooks."""

import numpy as np
import pygame
import pytest
from support import hosted
from window_driver import area_of

RECORDER = hosted(
    """
    events = [(pygame.event.event_name(event.type), event.dict) for event in pygame.event.get()]
    keys = pygame.key.get_pressed()
    mouse = pygame.mouse.get_pos(), pygame.mouse.get_pressed(), pygame.mouse.get_rel(), pygame.mouse.get_focused()
    pygame.display.flip()
    clock.tick(60)
    """,
    "pygame.event.clear()",
)


def test_keys_arrive_as_events_and_as_polled_state(start):
    rig = start(RECORDER)
    events = rig.ok("key left shift down; key 1 down; key enter down; key kp_enter down; step; eval events")
    assert [name for name, _ in events] == ["KeyDown", "KeyDown", "TextInput", "KeyDown", "KeyDown"]
    assert events[1][1] == {
        "key": pygame.K_1,
        "scancode": 30,
        "mod": pygame.KMOD_LSHIFT,
        "unicode": "!",
        "window": None,
    }
    assert [fields["key"] for _, fields in events[3:]] == [pygame.K_RETURN, pygame.K_KP_ENTER]
    rig.ok("step")
    assert rig.ok("eval events") == []
    assert rig.ok("eval keys[pygame.K_LSHIFT], keys[pygame.K_a], keys[pygame.K_1]") == [True, False, True]
    assert rig.ok("eval keys.count(True)") == 4


def test_the_mouse_arrives_as_events_and_as_polled_state(start):
    rig = start(RECORDER)
    events = rig.ok("mouse 5 6; step; mouse 8 10 right down; wheel -1; step; eval events")
    assert [(name, fields.get("button")) for name, fields in events] == [
        ("MouseMotion", None),
        ("MouseButtonDown", 3),
        ("MouseButtonDown", 5),
        ("MouseButtonUp", 5),
        ("MouseWheel", None),
    ]
    assert rig.ok("eval mouse") == [[8, 10], [False, False, True], [3, 4], True]


def test_the_queue_keeps_filters_blocks_and_the_games_own_posts(start):
    loop = """
        pygame.event.post(pygame.event.Event(pygame.USEREVENT, n=1))
        has_key = pygame.event.peek(pygame.KEYDOWN)
        own = [event.n for event in pygame.event.get(pygame.USEREVENT)]
        rest = [event.type for event in pygame.event.get(exclude=[pygame.TEXTINPUT])]
        pygame.event.clear()
        pygame.display.flip()
    """
    rig = start(hosted(loop, "pygame.event.clear()\npygame.event.set_blocked(pygame.MOUSEMOTION)"))
    rig.ok("key a down; mouse 1 1; close; step")
    assert rig.ok("eval has_key") is True
    assert rig.ok("eval own") == [1]
    assert rig.ok("eval rest") == [pygame.KEYDOWN, pygame.QUIT]


@pytest.mark.parametrize(
    ("size", "options"),
    [((33, 20), ""), ((33, 20), "0, 8"), ((33, 20), "pygame.SCALED | pygame.FULLSCREEN"), ((300, 200), "0, 16")],
)
def test_the_picture_is_what_was_presented_in_any_mode(start, size, options):
    loop = f"""
        pygame.event.get()
        screen = pygame.display.set_mode({size}, {options})
        screen.fill("red", (2, 3, 4, 5))
        pygame.display.flip()
        screen.fill("blue")
    """
    rig = start(hosted(loop))
    assert area_of(rig.pixels(), (0, 0, 0)) == (0, 0, 64, 48)
    rig.ok("step 2")
    assert rig.engine.game.size == size
    assert area_of(rig.pixels(), (255, 0, 0)) == (2, 3, 4, 5)


@pytest.mark.parametrize(
    "change",
    [
        "screen = pygame.display.set_mode((48, 64))",
        "screen = pygame.display.set_mode((900, 700))",
        "pygame.quit(); pygame.init(); screen = pygame.display.set_mode((64, 48))",
        "screen.set_colorkey('green', pygame.RLEACCEL); pygame.Surface((9, 9)).blit(screen, (0, 0))",
    ],
)
def test_the_picture_follows_a_screen_that_changes_and_leaves_it_unlocked(start, change):
    loop = f"""
        pygame.event.get()
        n += 1
        screen.fill((n, 0, 0))
        if n % 3 == 0: {change}; screen.fill((n, 0, 0))
        pygame.display.flip()
    """
    rig = start(hosted(loop, "n = 0"))
    for frame in range(1, 9):
        size, is_locked = rig.ok("step; eval screen.get_size(), screen.get_locked()")
        assert area_of(rig.pixels(), (frame, 0, 0)) == (0, 0, *size)
        assert is_locked is False


def test_the_shown_picture_is_not_written_over_by_the_next_frame(start):
    rig = start(hosted("pygame.event.get()\nn += 1\nscreen.fill((n, n, n))\npygame.display.flip()", "n = 0"))
    for frame in (1, 2, 3):
        rig.ok("step")
        shown = rig.target.picture().pixels
        rig.ok("step")
        assert np.frombuffer(shown, np.uint8)[0] == 2 * frame - 1


def names(events):
    return [name for name, _ in events]


def test_keys_repeat_on_the_virtual_clock_at_the_games_rate(start):
    loop = "downs += [pygame.time.get_ticks() for _ in pygame.event.get(pygame.KEYDOWN)]\n"
    loop += "pygame.display.flip()\nclock.tick(50)"
    rig = start(hosted(loop, "downs = []\npygame.key.set_repeat(100, 40)"))
    assert rig.ok("key a down; step 10; key a up; step 10; eval downs") == [0, 100, 140, 180]


def test_modifiers_locks_and_text_input_reach_the_game(start):
    rig = start(RECORDER)
    events = rig.ok("key capslock down; key capslock up; key rctrl down; key s down; key rctrl up; step; eval events")
    assert events[3][1]["mod"] == pygame.KMOD_CAPS | pygame.KMOD_RCTRL
    assert "TextInput" not in names(events)
    assert rig.ok("text 日本 é; step; eval events") == [["TextInput", {"text": "日本 é", "window": None}]]
    assert names(rig.ok("eval pygame.key.stop_text_input(); text x; key b down; step; eval events")) == ["KeyDown"]


def test_relative_motion_goes_on_past_the_edge_and_a_warp_is_no_motion(start):
    rig = start(RECORDER)
    rig.ok("eval pygame.event.set_grab(True), pygame.mouse.set_visible(False); mouseBy 500 -3; mouseBy 20 0; step")
    assert rig.ok("eval mouse[0], mouse[2]") == [[63, 0], [520, -3]]
    assert rig.engine.game.window_requests.is_relative is True
    assert rig.ok("eval pygame.mouse.set_pos(10, 10); step; mouse 12 9; step; eval mouse[2]") == [2, -1]


@pytest.mark.parametrize(
    ("cursor", "shown"),
    [
        ("pygame.SYSTEM_CURSOR_HAND", 11),
        ("*pygame.cursors.arrow", (16, 16, (0, 0))),
        ("(1, 2), pygame.Surface((5, 4))", (5, 4, (1, 2))),
    ],
)
def test_every_kind_of_cursor_is_passed_on(start, cursor, shown):
    rig = start(hosted(header=f"pygame.mouse.set_cursor({cursor})"))
    requested = rig.engine.game.window_requests.cursor
    assert (
        requested if isinstance(requested, int) else (requested.width, requested.height, requested.hotspot)
    ) == shown
    assert rig.ok(f"eval repr(pygame.mouse.get_cursor()) == repr(pygame.cursors.Cursor({cursor}))") is True


def test_the_game_is_notified_of_focus_changes_and_of_the_pointer_leaving(start):
    rig = start(RECORDER)
    events = rig.ok("mouse 1 1; step; hover off; focus off; step; eval events")
    assert names(events) == ["ActiveEvent", "WindowLeave", "ActiveEvent", "WindowFocusLost"]
    assert rig.ok("eval pygame.key.get_focused(), pygame.mouse.get_focused()") == [False, False]


def test_only_a_resizable_game_is_resized_and_it_keeps_its_surface(start):
    assert "not resizable" in start(RECORDER).fails("resize 80 60")
    rig = start(RECORDER.replace("(64, 48))", "(64, 48), pygame.RESIZABLE)"))
    events = rig.ok("resize 80 60; step; eval events")
    assert events[0] == ["VideoResize", {"size": [80, 60], "w": 80, "h": 60}]
    assert rig.ok("eval screen.get_size()") == [80, 60]
    assert rig.pixels().shape == (60, 80, 3)


def test_a_virtual_gamepad_is_there_at_the_start_and_another_can_be_plugged_in(start):
    rig = start(RECORDER.replace("clock =", "pygame.joystick.Joystick(0).init()\nclock ="), sets=["in_gamepads 1"])
    events = rig.ok("step; pad 0 button 2 down; pad 0 axis 1 -0.5; pad 0 hat 0 1 -1; pad 1 connect; step; eval events")
    assert names(events) == ["JoyButtonDown", "JoyAxisMotion", "JoyHatMotion", "JoyDeviceAdded"]
    states = "[(pad.get_button(2), pad.get_axis(1), pad.get_hat(0)) for pad in map(pygame.joystick.Joystick, (0, 1))]"
    assert rig.ok(f"eval {states}") == [[True, -0.5, [1, -1]], [False, 0, [0, 0]]]
    assert rig.ok("pad 0 disconnect; step; eval pygame.joystick.get_count()") == 1
    assert "expected one of down, up" in rig.fails("pad 0 button 1 sideways")


@pytest.mark.parametrize("live", [True, False], ids=["window", "headless"])
def test_a_real_gamepad_comes_through_the_journal_but_never_headless(start, live):
    """The pad is one of SDL's own virtual devices, which it treats as it does hardware."""
    header = """
        import ctypes, sys
        sdl = ctypes.CDLL("SDL2" if sys.platform == "win32" else pygame.base.__file__)  # the SDL that pygame uses
        sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        device = ctypes.c_void_p(sdl.SDL_JoystickOpen(sdl.SDL_JoystickAttachVirtual(0, 2, 4, 0)))
        pads = []
    """
    loop = """
        pads += [pygame.joystick.Joystick(event.device_index) for event in pygame.event.get(pygame.JOYDEVICEADDED)]
        pygame.display.flip()
    """
    rig = start(hosted(loop, header), live=live)
    rig.ok("step 3; eval sdl.SDL_JoystickSetVirtualButton(device, 3, 1); step 3")
    pad_states = rig.ok("eval [(pad.get_numbuttons(), pad.get_button(3)) for pad in pads]")
    event_kinds = [event["kind"] for event in rig.ok("events")]
    if live:
        assert pad_states[-1] == [4, True]
        assert event_kinds[-2:] == ["padadded", "padbutton"]
    else:
        assert pad_states == []
        assert event_kinds == []


def test_each_event_has_a_disposition(start):
    loop = "pygame.event.get([pygame.KEYDOWN, pygame.USEREVENT + 1])\npygame.event.clear(pygame.KEYUP)\nclock.tick(50)"
    rig = start(
        hosted(loop, "pygame.event.set_blocked(pygame.MOUSEMOTION)\npygame.time.set_timer(pygame.USEREVENT + 1, 30, 1)")
    )
    events = rig.ok("key a down; key a up; mouse 3 3 left down; step 4; events 9 all")
    assert [(event["kind"], event["fate"]) for event in events] == [
        ("keydown", "read"),
        ("keyup", "cleared"),
        ("mousemove", "blocked"),
        ("mousedown", "unread"),
        ("timer", "read"),
    ]
    assert [event["read"] for event in rig.ok("eval pygame.event.get(); step; events")] == [True, False, False, True]


@pytest.mark.parametrize("parts", ["(2, 3, 4, 5)", "2, 3, 4, 5", "[pygame.Rect(2, 3, 4, 2), None, ((2, 5), (4, 3))]"])
def test_a_partial_update_shows_only_those_parts_over_what_was_there(start, parts):
    loop = f"pygame.event.get()\nscreen.fill('red')\npygame.display.update({parts})\npygame.display.update(None)"
    rig = start(hosted(loop, "screen.fill('blue'); pygame.display.flip(); screen.set_alpha(9)"))
    rig.ok("step 2")
    assert [area_of(rig.pixels(), color) for color in ((255, 0, 0), (0, 0, 255))] == [(2, 3, 4, 5), (0, 0, 64, 48)]


def test_an_8_bit_surface_follows_its_palette(start):
    loop = "pygame.event.get()\nart.set_palette_at(7, (n := n + 100, 0, 0))\n"
    loop += "screen.blit(art, (0, 0))\npygame.display.flip()"
    rig = start(hosted(loop, "n = 0\nart = pygame.Surface((9, 9), 0, 8)\nart.fill(7)"))
    for red in (100, 200):
        rig.ok("step")
        assert rig.pixels()[0, 0, 0] == red


@pytest.mark.parametrize(
    ("setup", "draw"),
    [
        (
            "window = pygame.Window('Mine', (30, 20), fullscreen=True)",
            "window.get_surface().fill('red'); window.flip()",
        ),
        (
            "from pygame._sdl2.video import Window, Renderer\n"
            "window = Window('Mine', (30, 20))\nr = Renderer(window, accelerated=1)",
            "r.draw_color = (255, 0, 0, 255); r.clear(); r.present()",
        ),
    ],
    ids=["surface", "renderer"],
)
def test_a_window_object_is_shown_with_its_title_and_icon(start, setup, draw):
    source = f"import pygame\npygame.init()\n{setup}\nwindow.set_icon(pygame.Surface((256, 128)))\nn = 0\n"
    rig = start(source + f"while not pygame.event.get(pygame.WINDOWCLOSE):\n    n += 1; {draw}")
    assert rig.ok("step 3; eval n") == 3
    assert area_of(rig.pixels(), (255, 0, 0)) == (0, 0, 30, 20)
    assert rig.target.status().title == "Mine"
    assert rig.engine.game.window_requests.icon.width == 64
    assert rig.ok("close; step; status")["state"] == "ended"


def test_a_game_that_asked_for_fullscreen_is_told_that_it_has_it(start):
    rig = start(hosted())
    set_mode = (
        "eval (new := pygame.display.set_mode((90, 50), {})).get_size(), new.get_flags() & pygame.FULLSCREEN != 0"
    )
    assert rig.ok(set_mode.format("pygame.FULLSCREEN")) == [[90, 50], True]
    assert rig.ok(set_mode.format("0")) == [[90, 50], False]
