"""Input events, as a native game reads them, and the names of keys."""

import pygame
import pytest
from support import native

from framescope.engine.core.commands.registry import Source
from framescope.engine.core.events import CAPACITY, Event, EventQueue
from framescope.engine.core.keys import KEY_NAMES, MOUSE_BUTTONS, WHEEL_KEYS, canonical_key

RECORDER = native("""
    def frame(self, engine):
        self.input = i = engine.input
        self.space = [i.pressed("space"), i.held("space"), i.released("space")]
        self.other = [i.mouse, i.mouse_over, i.wheel, i.text, i.last_key, i.held("mouse1")]
""")


def test_a_key_is_pressed_on_one_frame_and_held_after(start):
    rig = start(RECORDER)
    states = []
    for text in ("key space down", "", "key space repeat", "key space up", ""):
        rig.ok(f"{text}; step")
        states.append(rig.ok("eval game.space"))
    assert states == [[1, 1, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_a_tap_within_one_frame_is_both_pressed_and_released(start):
    rig = start(RECORDER)
    rig.ok("key space down; key space up; step")
    assert rig.ok("eval game.space") == [1, 0, 1]


def test_what_belongs_to_a_frame_is_cleared_after_it_and_the_mouse_stays(start):
    rig = start(RECORDER)
    rig.ok("mouse 900 -4 left down; wheel 2; wheel 1; key shift down; key a down; step")
    assert rig.ok("eval game.other") == [[63, 0], True, 3, "A", "a", True]
    assert rig.ok("eval [game.input.events, game.input.pressed('a')]") == [[], False]
    rig.ok("hover off; step")
    assert rig.ok("eval game.other") == [[63, 0], False, 0, "", "", True]


def test_events_are_listed_with_the_frame_that_took_them(start):
    rig = start(RECORDER)
    rig.ok("step 2; key enter down; key enter down; step; key RETURN up; key x up")
    assert rig.ok("events") == [
        {"frame": 3, "kind": "keydown", "key": "return", "text": "\r", "repeat": False},
        {"frame": 4, "kind": "keyup", "key": "return", "pending": True},
    ]
    assert [len(rig.ok(f"events {count}")) for count in (0, 1)] == [0, 1]


def test_a_full_queue_drops_the_oldest_and_counts_it_but_never_a_release():
    queue = EventQueue()
    queue.post(Event("keydown", "a"))
    queue.take()
    queue.post(Event("keyup", "a"))
    for x in range(CAPACITY + 10):
        queue.post(Event("mousemove", x=x))
    events = queue.take()
    assert queue.dropped == 10
    assert len(events) == CAPACITY + 1
    assert events[0] == Event("keyup", "a")
    assert events[1].x == 10


def test_only_mouse_moves_from_the_viewport_are_merged(start):
    rig = start(RECORDER)
    rig.ok("mouse 1 1; mouse 2 2", Source.VIEWPORT)
    rig.ok("mouse 3 3")
    assert [event["x"] for event in rig.ok("events")] == [2, 3]


@pytest.mark.parametrize(
    ("spelling", "name"),
    [("ENTER", "return"), ("kp_enter", "kp_enter"), ("left shift", "lshift"), ("K_LCTRL", "lctrl"), ("[4]", "kp_4"),
     ("UPARROW", "up"), ("PGDN", "pagedown"), ("RIGHTALT", "ralt"), (";", "semicolon"), ("A", "a"), ("É", "é")],
)  # fmt: skip
def test_keys_go_by_pygames_names_and_doom_3s(spelling, name):
    assert canonical_key(spelling) == name


def test_every_key_has_a_pygame_constant_whose_own_name_means_the_same_key():
    for name in set(KEY_NAMES) - {*MOUSE_BUTTONS, *WHEEL_KEYS, "kp_enter", "kp_equals"}:  # pygame drops their "kp".
        code = getattr(pygame, f"K_{name}", None) or getattr(pygame, f"K_{name.upper()}")
        assert canonical_key(pygame.key.name(code) or name) == name


def test_a_wrong_key_is_refused_with_a_near_match(start):
    assert start(RECORDER).fails("key lfet down") == "no key named lfet; did you mean left?"
