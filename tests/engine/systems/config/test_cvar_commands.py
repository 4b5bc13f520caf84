"""Declaring cvars, and the commands that read and change them."""

import pytest
from support import native

from framescope.engine import Cvar

GAME = native(
    "def start(self, engine): self.gravity_at_start = gravity.value",
    """
    gravity = Cvar("g_gravity", 900.0, min=0, max=3000, help="Pull.", archive=True)
    lives = Cvar("g_lives", 3, min=1)
    god = Cvar("g_god", False)
    sky = Cvar("g_sky", "dusk", choices=["dusk", "Noon"])
    name = Cvar("g_name", "Ember")
    tint = Cvar("g_tint", (1, 2, 3))
    ink = Cvar("g_ink", "#102030")
    wind = Cvar("g_wind", (0.5, 0))
    build = Cvar("g_build", 7, readonly=True)
    level = Cvar("g_level", 1, init=True)
    """,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [("g_gravity 1e2", 100.0), ("G_GRAVITY .5", 0.5), ("g_lives 0x10", 16), ("g_lives 08", 8), ("g_lives 4.0", 4),
     ("g_god YES", True), ("g_god off", False), ("g_sky noon", "Noon"), ("g_name two  words", "two words"),
     ("g_name", ""), ("g_name ember", "ember"), ("g_tint tomato", (255, 99, 71)), ("g_tint (9, 8, 7)", (9, 8, 7)),
     ("g_ink red", "#ff0000"), ("g_wind 1 -2.5", (1.0, -2.5)), ("g_name $g_lives", "3")],
)  # fmt: skip
def test_values_are_typed(start, text, value):
    rig = start(GAME)
    for result in (rig.ok(f"set {text}"), rig.ok(f"get {text.split()[0]}")):
        assert result == value
        assert type(result) is type(value)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [("g_gravity", "12abc", "expected a number"), ("g_gravity", "nan", "finite"), ("g_gravity", "-inf", "finite"),
     ("g_gravity", "1,5", "with a point"), ("g_gravity", "", "expected a number"), ("g_lives", "3.9", "whole number"),
     ("g_lives", "9" * 5000, "64 bits"), ("g_lives", "nan", "whole number"), ("g_god", "5", "true or false"),
     ("g_sky", "klingon", "one of dusk, Noon"), ("g_tint", "300 0 0", "0 to 255"), ("g_wind", "1", "2 numbers"),
     ("g_build", "8", "read-only"), ("g_level", "2", "only at boot")],
    ids=lambda value: value[:12],
)  # fmt: skip
def test_a_bad_value_is_refused_with_the_reason_and_the_old_one_stays(start, name, text, reason):
    rig = start(GAME)
    before = rig.ok(f"get {name}")
    assert reason in rig.fails(f"set {name} {text}")
    assert rig.ok(f"get {name}") == before


def test_a_value_out_of_range_is_clamped_with_a_warning(start):
    rig = start(GAME)
    assert rig.ok("set g_gravity 9999") == 3000
    assert rig.ok("set g_lives -2") == 1
    assert rig.logged("warning")[0] == "g_gravity: 9999 is out of range, so it is clamped to 3000"


def test_boot_sets_are_in_force_before_start_and_each_is_answered(start):
    rig = start(GAME, sets=["g_gravity 5", "G_LEVEL 4", "g_lives many", "g_build 1", "timescale 2"])
    assert rig.ok("eval [game.gravity_at_start, level.value, lives.value, build.value]") == [5, 4, 3, 7]
    assert {text: reply.result for text, reply in rig.boot_replies.items() if reply.ok} == {
        "g_gravity 5": 5,
        "G_LEVEL 4": 4,
        "timescale 2": 2,
    }


def test_an_unknown_name_is_held_at_frame_0_until_it_is_declared(start):
    rig = start(native("def frame(self, engine): self.late = Cvar('a.late', 1, max=9), Cvar('plain', 1)"))
    rig.ok("set late 12; set PLAIN 4; step 2")
    assert rig.ok("eval [cvar.value for cvar in game.late]") == [9, 4]
    assert [row["name"] for row in rig.ok("listCvars *la[ti]*")] == ["a.late", "plain"]


def test_later_an_unknown_dotted_name_fails_and_a_plain_one_makes_a_user_cvar(start):
    rig = start(GAME)
    rig.ok("step")
    assert rig.fails("set a.b 1") == "no cvar named a.b"
    assert rig.fails("get g_gravty") == "no cvar named g_gravty; did you mean g_gravity?"
    rig.ok("set mine 1")
    assert rig.ok("get mine") == "1"


def test_a_name_alone_describes_and_with_words_sets(start):
    rig = start(GAME)
    rig.ok("g_gravity 7")
    assert rig.ok("g_gravity") == "g_gravity is 7 (float, default 900, from 0, up to 3000, archive)\nPull."


def test_toggle_cycles_through_values_and_reset_restores_the_default(start):
    rig = start(GAME)
    assert [rig.ok("toggle g_god") for _ in range(2)] == [True, False]
    assert [rig.ok("toggle g_lives 5 7 9") for _ in range(4)] == [5, 7, 9, 5]
    assert [rig.ok("toggle g_gravity 50") for _ in range(2)] == [0, 50]
    assert rig.ok("toggle g_sky") == "Noon"
    assert rig.ok("reset g_sky") == "dusk"


def test_undo_takes_back_a_whole_slide_and_redo_makes_it_again(start):
    rig = start(GAME)
    rig.ok("set g_lives 4; slide g_lives 5; slide g_lives 6; set g_lives 6")
    for verb, lives in (("undo", 4), ("undo", 3), ("redo", 4), ("redo", 6)):
        rig.ok(verb)
        assert rig.ok("get g_lives") == lives
    assert rig.fails("redo") == "there is nothing to redo"


def test_overrides_survive_a_restart(start):
    rig = start(GAME)
    rig.ok("set g_gravity 5; restart")
    assert rig.ok("eval game.gravity_at_start") == 5


def test_listing_takes_a_part_or_a_pattern(start):
    rig = start(GAME)
    rig.ok("set g_lives 4")
    assert rig.ok("listCvars LIV") == [{"name": "g_lives", "value": 4, "default": 3, "file": None, "line": None}]
    assert [row["name"] for row in rig.ok("listCvars g_g*")] == ["g_god", "g_gravity"]


def test_two_declarations_share_one_value_and_warn_if_they_differ(start):
    rig = start(native(header="a = Cvar('size', 1)\nb = Cvar('SIZE', 2)"))
    rig.ok("set size 5")
    assert rig.ok("eval [a.value, b.value]") == [5, 5]
    assert "declared twice" in rig.logged("warning")[0]


def test_a_cvar_works_without_an_engine():
    cvar = Cvar("speed", 2, max=5)
    cvar.modified = False
    cvar.value = 2
    assert not cvar.modified
    cvar.value = 8
    assert cvar.value == 5
    assert cvar.default == 2
    assert cvar.modified is True


@pytest.mark.parametrize(
    ("name", "default", "options", "reason"),
    [("a b", 1, {}, "name"), ("a", None, {}, "got NoneType"), ("a", 5, {"max": 4}, "outside its range"),
     ("a", "x", {"min": 0}, "only a number"), ("a", "x", {"choices": ["y"]}, "one of y"),
     ("a", 1, {"min": 2, "max": 0}, "above max"), ("a", float("nan"), {}, "finite")],
)  # fmt: skip
def test_a_wrong_declaration_says_why(name, default, options, reason):
    with pytest.raises(ValueError, match=reason):
        Cvar(name, default, **options)


def test_a_boot_set_goes_to_the_exact_name_even_if_a_longer_one_is_declared_first(start):
    rig = start(native(header="a = Cvar('enemy.speed', 1)\nb = Cvar('speed', 2)"), sets=["speed 9"])
    assert rig.ok("eval a.value, b.value") == [1, 9]
