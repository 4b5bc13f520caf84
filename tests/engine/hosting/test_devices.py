import numpy as np
import pygame
import pytest
from support import hosted
from window_driver import area_of

RECORDER = hosted("""
    events = [(pygame.event.event_name(event.type), event.dict) for event in pygame.event.get()]
    keys = pygame.key.get_pressed()
    mouse = pygame.mouse.get_pos(), pygame.mouse.get_pressed(), pygame.mouse.get_rel(), pygame.mouse.get_focused()
    pygame.display.flip()
    clock.tick(60)
""")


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
    look = "events, keys[pygame.K_LSHIFT], keys[pygame.K_a], sum(keys), __import__('copy').deepcopy(keys)[pygame.K_1]"
    assert rig.ok(f"step; eval {look}") == [[], True, False, 4, True]


def test_the_mouse_arrives_as_events_and_as_polled_state(start):
    rig = start(RECORDER)
    events = rig.ok("mouse 5 6; step; mouse 8 10 right down; wheel -1; step; eval events")
    assert [(name, fields.get("button")) for name, fields in events] == [
        ("MouseMotion", None),
        ("MouseButtonDown", 3),
        ("MouseWheel", None),
        ("MouseButtonDown", 5),
        ("MouseButtonUp", 5),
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
    rig = start(hosted(loop, "pygame.event.set_blocked(pygame.MOUSEMOTION)"))
    seen = rig.ok("key a down; mouse 1 1; close; step; eval has_key, own, rest")
    assert seen == [True, [1], [pygame.KEYDOWN, pygame.QUIT]]


@pytest.mark.parametrize(
    "mode", ["(33, 20)", "(33, 20), 0, 8", "(33, 20), pygame.SCALED | pygame.FULLSCREEN", "(300, 200), 0, 16"]
)
def test_the_picture_is_what_was_presented_in_any_mode(start, mode):
    loop = f"""
        pygame.event.get()
        screen = pygame.display.set_mode({mode})
        screen.fill("red", (2, 3, 4, 5))
        pygame.display.flip()
        screen.fill("blue")
    """
    rig = start(hosted(loop))
    assert area_of(rig.pixels(), (0, 0, 0)) == (0, 0, 64, 48)
    rig.ok("step 2")
    assert (rig.engine.game.size, area_of(rig.pixels(), (255, 0, 0))) == (
        eval(mode[: mode.index(")") + 1]),
        (2, 3, 4, 5),
    )


def test_the_shown_picture_is_not_written_over_by_the_next_frame(start):
    rig = start(hosted("pygame.event.get()\nn += 1\nscreen.fill((n, n, n))\npygame.display.flip()", "n = 0"))
    for frame in (1, 2, 3):
        rig.ok("step")
        shown = rig.target.picture().pixels
        rig.ok("step")
        assert np.frombuffer(shown, np.uint8)[0] == 2 * frame - 1


def test_opengl_is_refused_clearly(start):
    assert "cannot host yet" in start("import pygame\npygame.display.set_mode((9, 9), pygame.OPENGL)").fails("step")
