"""Input reaches a hosted game at the same time, and in the same form, as it reaches bare pygame on X11."""

import pygame
import pytest
from support import hosted
from window_driver import area_of

RECORDER = hosted(
    "events = pygame.event.get()\nkeys = pygame.key.get_pressed()\npygame.display.flip()\nclock.tick(50)",
    """
    pygame.event.clear()
    def fields(kind, *names): return [[event.dict[name] for name in names] for event in events if event.type == kind]
    """,
)
CALLS = {
    "first": "first += len(pygame.event.get(pygame.KEYUP))",
    "second": "second += len(pygame.event.get(pygame.KEYUP))",
    "polls": "while event := pygame.event.poll(): second += event.type == pygame.KEYUP",
    "clear": "pygame.event.clear()",
    "pump": "pygame.event.pump()",
    "mouse": "pygame.mouse.get_pos()",
    "flip": "pygame.display.flip()",
    "tick": "clock.tick(50)",
    "sleep": "time.sleep(0.02)",
    "nap": "pygame.time.wait(2)",
    "limit": "due = pygame.time.get_ticks() + 20\nwhile pygame.time.get_ticks() < due: pygame.time.wait(1)",
}


@pytest.mark.parametrize(
    ("shape", "counts"),
    [("first tick second flip", [0, 5]), ("first sleep polls flip", [0, 5]), ("first limit second flip", [0, 5]),
     ("first tick clear flip", [0, 0]), ("first flip second tick", [5, 0]), ("first nap second flip tick", [5, 0]),
     ("first sleep second flip nap", [0, 5]), ("first second flip tick", [5, 0]), ("first tick pump flip", [5, 0]),
     ("first flip mouse tick", [5, 0])],
)  # fmt: skip
def test_input_goes_to_the_read_that_follows_the_longest_wait(start, shape, counts):
    rig = start(hosted("\n".join(CALLS[name] for name in shape.split()), "first = second = 0"))
    script = "step 3; " + "key a down; key a up; step; " * 5
    assert rig.ok(script + "eval first, second") == counts
    assert rig.ok("seek 2; seek 8; eval first, second") == counts


def test_the_read_after_the_wait_gets_a_running_games_input_too(start):
    rig = start(
        hosted("\n".join(CALLS[name] for name in ("first", "tick", "second", "flip")), "first = second = 0"), live=True
    )
    rig.ok("resume")
    for now in (0, 21, 42, 62, 85, 106):
        rig.tick_at(now)
        rig.ok("key a down; key a up")
    assert rig.ok("eval first, second") == [0, 5]


def test_a_wait_that_happens_once_does_not_delay_the_next_frames_input(start):
    loop = """
        for event in pygame.event.get(pygame.KEYDOWN):
            presses += 1
            if event.key == pygame.K_a: pygame.time.wait(300); pygame.event.clear()
        clock.tick(50)
        pygame.display.flip()
    """
    assert start(hosted(loop, "presses = 0")).ok("step 3; key a down; step; key b down; step; eval presses") == 2


def test_polled_state_changes_only_when_the_game_pumps(start):
    loop = """
        if pumps: pygame.event.pump()
        pygame.event.get(pygame.QUIT, pump=False)
        state = pygame.key.get_pressed()[pygame.K_RIGHT], pygame.mouse.get_pos(), pad.get_button(1)
        pygame.display.flip()
        clock.tick(50)
    """
    rig = start(hosted(loop, "pumps = False\npad = pygame.joystick.Joystick(0)"), sets=["in_gamepads 1"])
    assert rig.ok("key right down; mouse 5 6; pad 0 button 1 down; step 5; eval state") == [False, [0, 0], 0]
    assert {event["fate"] for event in rig.ok("events")} == {"unread"}
    assert rig.ok("set pumps 1; step; eval state") == [True, [5, 6], 1]


def test_a_poll_before_the_pump_sees_the_previous_frames_state(start):
    loop = (
        "held.append(pygame.key.get_pressed()[pygame.K_a])\npygame.event.get()\npygame.display.flip()\nclock.tick(50)"
    )
    assert start(hosted(loop, "held = []")).ok("step; key a down; step 2; eval held") == [False, False, True]


def test_a_second_pump_forgets_what_was_just_pressed(start):
    loop = """
        seen = [pygame.event.pump() or pygame.key.get_just_pressed()[pygame.K_a] for _ in range(2)]
        pygame.display.flip()
    """
    rig = start(hosted(loop))
    if not rig.ok("eval hasattr(pygame.key, 'get_just_pressed')"):
        pytest.skip("only pygame-ce has it")
    assert rig.ok("key a down; step; eval seen") == [True, False]


def test_the_first_read_has_the_windows_opening_events(start):
    loop = "for event in pygame.event.get(): names.append(pygame.event.event_name(event.type))\nlast = event.type"
    rig = start(hosted(loop + "\npygame.display.flip()", "names = []"))
    names = rig.ok("step; eval names")
    assert {"WindowShown", "VideoExpose", "WindowExposed", "ActiveEvent", "WindowFocusGained"} <= set(names)
    assert rig.ok("step 3; eval names") == names


def test_an_uncapped_clocks_raw_time_is_all_of_its_time(start):
    loop = """
        fallen_ms += clock.get_rawtime()
        clock.tick()
        if fallen_ms > 270: fallen_ms, row = 0, row + 1
        pygame.event.get()
        pygame.display.update()
    """
    assert start(hosted(loop, "fallen_ms = row = 0")).ok("step 126; eval pygame.time.get_ticks(), row") == [2016, 7]


def test_a_capped_clocks_raw_time_leaves_out_the_wait_of_a_running_game(start):
    loop = "pygame.event.get()\npygame.display.flip()\ntimes.append((clock.tick(50), clock.get_rawtime()))"
    rig = start(hosted(loop, "times = []"), live=True)
    rig.ok("resume")
    for now in (0, 20, 41, 76):
        rig.tick_at(now)
    assert rig.ok("eval times") == [[20, 1], [21, 1], [35, 35]]


def test_the_rate_is_computed_after_every_ten_ticks(start):
    rig = start(hosted("pygame.event.get()\nclock.tick(50)\nrates.append(clock.get_fps())", "rates = []"))
    assert rig.ok("step 12; eval rates") == [0] * 10 + [50] * 2


def test_a_key_has_the_keycode_of_its_layout_and_the_scancode_of_its_position(start):
    rig = start(RECORDER)
    rig.ok('key z down z 26 num; key ö down ö 51 both; key unknown down "" 47; step')
    assert rig.ok("eval fields(pygame.KEYDOWN, 'key', 'scancode', 'mod')") == [
        [pygame.K_z, 26, 0x1000],
        [0xF6, 51, 0x3000],
        [1 << 30, 47, 0x3000],
    ]
    states = "keys[pygame.K_z], keys[pygame.K_w], keys[0xF6], keys[pygame.K_SEMICOLON]"
    assert rig.ok(f"eval {states}, isinstance(keys, pygame.key.ScancodeWrapper)") == [True, False, True, False, True]
    assert rig.ok("key z up; key ö up; step; eval fields(pygame.KEYUP, 'scancode', 'unicode')") == [
        [26, "z"],
        [51, "ö"],
    ]
    assert "from 0 to 511" in rig.fails("key a down a 512")


def test_key_states_can_be_looked_at_though_the_game_may_not_iterate_over_them(start):
    rig = start(RECORDER)
    assert rig.ok("key a down; step; eval keys").index(True) == pygame.KSCAN_A


def test_a_key_that_types_nothing_has_pygames_own_unicode(start):
    rig = start(RECORDER)
    rig.ok('key kp_period down ""; key up down; key lctrl down; key s down; step')
    assert rig.ok("eval fields(pygame.KEYDOWN, 'unicode')") == [["."], [""], [""], ["\x13"]]
    assert rig.ok("eval fields(pygame.TEXTINPUT)") == []


def test_the_key_under_escape_opens_the_console_on_any_layout(start):
    rig = start(RECORDER)
    rig.ok("bind backquote toggleConsole; key ² down ² 53; key ² up; key a down; step")
    assert rig.ok("eval fields(pygame.KEYDOWN)") == []


def test_side_buttons_and_the_horizontal_wheel_reach_the_game(start):
    rig = start(RECORDER)
    rig.ok("bind mwheeldown close; key mouse4 down; mouse 0 0 forward down; wheel 0 -2; step")
    assert rig.ok("eval fields(pygame.MOUSEBUTTONDOWN, 'button')") == [[6], [7]]
    assert rig.ok("eval fields(pygame.MOUSEWHEEL, 'x', 'y')") == [[-2, 0]]
    assert rig.ok("eval pygame.mouse.get_pressed(5)") == [False, False, False, True, True]
    assert rig.ok("step; eval fields(pygame.QUIT)") == []


def test_clicks_that_are_close_in_time_and_place_are_counted(start):
    rig = start(RECORDER)
    if not rig.ok("eval getattr(pygame, 'IS_CE', False)"):
        pytest.skip("only pygame-ce counts them")
    for x, frames_before, clicks in ((1, 1, 1), (1, 5, 2), (9, 5, 3), (9, 30, 1), (50, 1, 1)):
        rig.ok(f"step {frames_before}; mouse {x} 1 left down; mouse {x} 1 left up; step")
        assert rig.ok("eval [event.clicks for event in events[-2:]]") == [clicks, clicks]


def test_set_pos_brings_a_motion_of_no_length_except_in_relative_mode(start):
    rig = start(RECORDER)
    rig.ok("step; eval pygame.mouse.set_pos(10, 20); step")
    assert rig.ok("eval fields(pygame.MOUSEMOTION, 'pos', 'rel')") == [[[10, 20], [0, 0]]]
    assert rig.ok("eval pygame.mouse.get_pos()") == [10, 20]
    rig.ok("eval pygame.event.set_grab(True), pygame.mouse.set_visible(False), pygame.mouse.set_pos(3, 4); step")
    assert rig.ok("eval fields(pygame.MOUSEMOTION)") == []
    assert rig.ok("eval pygame.mouse.get_pos()") == [3, 4]


def test_toggling_fullscreen_changes_the_flags_and_keeps_the_screen(start):
    rig = start(hosted(header="part = screen.subsurface(0, 0, 4, 4)"))
    for is_fullscreen in (True, False):
        assert rig.ok("eval pygame.display.toggle_fullscreen()") == 1
        assert rig.ok("eval screen.get_flags() & pygame.FULLSCREEN != 0") is is_fullscreen
        assert rig.ok("eval screen.get_size()") == [64, 48]
    rig.ok("eval part.fill('red'); step")
    assert area_of(rig.pixels(), (255, 0, 0)) == (0, 0, 4, 4)


def test_a_renderer_with_a_logical_size_is_shown_at_that_size(start):
    rig = start("""
        import pygame
        from pygame._sdl2.video import Renderer, Window
        pygame.init()
        renderer = Renderer(Window("Mine", (400, 300)))
        renderer.logical_size = 40, 20
        while True:
            pygame.event.get()
            renderer.draw_color = 255, 0, 0, 255
            renderer.fill_rect((2, 3, 4, 5))
            renderer.present()
    """)
    rig.ok("step 2")
    assert rig.engine.game.size == (40, 20)
    assert area_of(rig.pixels(), (255, 0, 0)) == (2, 3, 4, 5)
