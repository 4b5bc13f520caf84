"""A hosted game's constants and class attributes become cvars, and an edit reaches their copies."""

from pathlib import Path

import pytest
from support import hosted

from framescope.engine.target.queries import CvarsQuery

SETTINGS = """
    import enum, pygame
    TILE = 16  # pixels on a side
    WIDTH = TILE * 10
    SPEED, speed = 1, 2.5
    SKY = (1, 2, 3)
    WIND = pygame.Vector2(1, 0)
    INK = pygame.Color("red")
    LEVELS = ["a"]
    _private = 1
    class Mode(enum.Enum): EASY = 1
    class Player:
        "Its docstring."
        jump = 3
        class Gun: ammo = 6
    class Enemy(Player):
        jump: int = 1
"""
LOOP = "pygame.event.get()\nscore += 0.5\nif score == 2: import boss\npygame.display.flip()"
GAME = hosted(LOOP, "from settings import *\nscore = 0")


@pytest.fixture(autouse=True)
def modules(write):
    write(SETTINGS, "settings.py")
    write("HEALTH = 10\nDOUBLE = HEALTH * 2", "boss.py")


def test_constants_and_class_attributes_are_found_with_their_comments(start):
    rig = start(GAME)
    assert {row["name"]: row["value"] for row in rig.ok("listCvars .")} == {
        "game.score": 0, "settings.TILE": 16, "settings.WIDTH": 160, "settings.SPEED": 1, "settings.speed": 2.5,
        "settings.SKY": (1, 2, 3), "settings.WIND": (1, 0), "settings.INK": (255, 0, 0, 255),
        "settings.Player.jump": 3, "settings.Player.Gun.ammo": 6, "settings.Enemy.jump": 1,
        "settings._private": 1,
    }  # fmt: skip
    tile = next(view for view in rig.query(CvarsQuery()) if view.name == "settings.TILE")
    assert tile.help == "pixels on a side"
    assert Path(tile.origin).name == "settings.py:3"
    assert rig.ok("eval Player.__doc__") == "Its docstring."


def test_any_unique_suffix_will_do_and_exact_case_wins(start):
    rig = start(GAME)
    assert [rig.ok(f"get {name}") for name in ("ammo", "gun.AMMO", "SPEED", "speed", "Enemy.jump")] == [6, 6, 1, 2.5, 1]
    assert rig.fails("get jump") == "jump could be settings.Player.jump, settings.Enemy.jump; give more of the name"
    assert "could be" in rig.fails("set Speed 1")
    assert "did you mean settings.Player.jump" in rig.fails("step; set Player.jmp 1")


def test_an_edit_reaches_the_game_and_its_copies_with_the_same_types(start):
    rig = start(GAME)
    rig.ok("set TILE 8; set Player.jump 9; set SKY blue; set WIND 0.5 2; set INK lime")
    assert rig.ok("eval TILE, Player().jump, Enemy.jump, SKY, WIND.x, INK.g") == [8, 9, 1, [0, 0, 255], 0.5, 255]


def test_a_boot_set_is_in_force_for_the_next_line_and_again_after_a_restart(start):
    rig = start(GAME, sets=["tile 4", "speed 7", "ammo 1"])
    for _ in range(2):
        assert rig.ok("eval WIDTH, SPEED, speed, Player.Gun.ammo") == [40, 1, 7, 1]
        place = {"file": str(Path("settings.py").resolve()), "line": 3}
        assert rig.ok("listCvars TILE") == [{"name": "settings.TILE", "value": 4, "default": 16, **place}]
        names = [view.name for view in rig.query(CvarsQuery()) if view.origin]
        assert names[:3] == ["settings.TILE", "settings.WIDTH", "settings.SPEED"]
        rig.ok("restart")


def test_a_bad_or_ambiguous_boot_set_fails_and_changes_nothing(start):
    rig = start(GAME, sets=["TILE wide", "jump 9"])
    assert "expected a number" in rig.boot_replies["TILE wide"].error
    assert "could be" in rig.boot_replies["jump 9"].error
    assert rig.ok("eval TILE, Player.jump, Enemy.jump") == [16, 3, 1]


def test_a_boot_set_goes_to_the_best_match_even_if_that_is_imported_last(start, write):
    write("tile = 1\nWIDTH = 2\nAREA = tile * WIDTH", "late.py")
    rig = start(hosted(header="import settings, late"), sets=["tile 5", "WIDTH 7", "ammo 1"])
    assert [rig.boot_replies[text].ok for text in ("tile 5", "WIDTH 7", "ammo 1")] == [True, False, True]
    assert rig.ok("eval settings.WIDTH, late.AREA, settings.Player.Gun.ammo") == [160, 10, 1]


def test_an_edit_leaves_an_equal_global_in_another_module_alone(start, write):
    write("def start():\n    global SPEED\n    SPEED = 1", "other.py")
    rig = start(hosted(header="import settings, other\nother.start()"))
    assert rig.ok("set SPEED 5; eval settings.SPEED, other.SPEED") == [5, 1]


def test_a_games_own_module_wins_over_one_that_the_probe_imported(start, write):
    write("LEVEL = 3", "socket.py")
    assert start(hosted(header="import socket")).ok("step; get socket.LEVEL") == 3


def test_a_set_at_frame_0_waits_for_a_module_that_is_imported_later(start):
    assert start(GAME).ok("set boss.HEALTH 3; step 5; get DOUBLE") == 6


def test_what_the_game_changes_itself_is_seen_but_is_no_override(start):
    rig = start(GAME)
    assert rig.ok("step 3; get score") == 1.5
    assert rig.engine.cvars.overrides.in_force == {}
    assert rig.ok("set score 0.25; step; get score") == 0.75


def test_the_probes_rewritten_code_is_never_saved_as_bytecode(start, tmp_path):
    start(GAME).ok("step")
    assert list(tmp_path.rglob("*.pyc")) == []


COPIES = """
    import dataclasses, settings
    from settings import SPEED as PACE, TILE
    def walk(speed=PACE, *, far=settings.SPEED, same=1): return speed, far, same
    class Orc:
        armour = 2
        def hit(self, armour=armour): return armour
    @dataclasses.dataclass
    class Shot:
        damage: int = 5
    class BigShot(Shot): pass
"""


def test_an_edit_reaches_aliases_default_arguments_and_dataclass_fields(start):
    rig = start(hosted(header=COPIES))
    rig.ok("set SPEED 7; set armour 8; set damage 9")
    assert rig.ok("eval PACE, walk(), Orc().hit(), Shot().damage, BigShot().damage") == [7, [7, 7, 1], 8, 9, 9]
    assert rig.logged("warning") == []


@pytest.mark.parametrize(
    ("header", "note"),
    [
        ("DOUBLE = SIZE * 2", "game.py:6 read it once, before the loop"),
        ("def grow(by=SIZE * 2): pass", "game.py:6 read it once"),
        ("class A:\n    def __init__(self): self.size = SIZE * 2\na = A()", "objects that exist already took it at"),
        ("class A:\n    def __init__(self): self.size = SIZE * 2", ""),
        ("class A:\n    def __init__(self): self.size = SIZE\na = A()", ""),
        (
            "def main():\n    size = SIZE + 1\n    while True: pygame.event.get()\nmain()",
            "game.py:7 read it once, before the loop",
        ),
        ("def main():\n    while True: pygame.event.get(); SIZE\nmain()", ""),
        ("def later(): return SIZE", ""),
        ("def main():\n    SIZE = 1\n    print(SIZE)\n    while True: pygame.event.get()\nmain()", ""),
        ("def half():\n    SIZE\n    pygame.event.get()\nwhile True: half()", ""),
    ],
)
def test_an_edit_that_cannot_reach_everywhere_says_so_until_a_restart(start, header, note):
    def notes():
        return [view.restart_note for view in rig.query(CvarsQuery()) if view.restart_note]

    rig = start(hosted("pygame.event.get(); SIZE", "SIZE = 4\n" + header))
    rig.ok("step; set SIZE 5; set SIZE 6")
    if note:
        (restart_note,) = notes()
        (warning,) = rig.logged("warning")
        assert note in restart_note
        assert note in warning
    else:
        assert notes() == []
        assert rig.logged("warning") == []
    assert rig.ok("reset SIZE") == 4
    assert notes() == []
    assert rig.ok("set SIZE 6; restart; get SIZE") == 6
    assert notes() == []


def test_an_edit_reaches_both_copies_of_a_script_that_is_also_imported(start, write):
    write("import game", "helper.py")
    rig = start("SIZE = 1\nif __name__ == '__main__':\n    import helper, time\n    while True: time.sleep(1)")
    assert rig.ok("step; set SIZE 5; eval SIZE, helper.game.SIZE") == [5, 5]


def test_an_assignment_that_never_ran_does_not_make_a_copy_the_modules_own(start):
    assert start(hosted(header="from settings import *\nif False: TILE = 1")).ok("set TILE 7; eval TILE") == 7


@pytest.mark.parametrize("heading", ["@dataclasses.dataclass(slots=True)\nclass Orc:", "class Orc(typing.NamedTuple):"])
def test_fields_that_are_slots_are_cvars_too(start, heading):
    rig = start(hosted(header=f"import dataclasses, typing\n{heading}\n    hp: int = 3"), sets=["hp 7"])
    assert rig.ok("get hp") == 7
    rig.ok("set hp 9")
    assert rig.ok("eval Orc().hp") == 9
    rig.ok("step")
    assert rig.ok("get hp") == 9


def test_a_helper_that_only_set_up_calls_needs_a_restart_but_a_callback_does_not(start):
    header = "A = 1\nB = 'b'\ndef make(): return A + 1\ndef clicked(): return B\nmade, button = make(), [clicked]"
    rig = start(hosted(header=header))
    assert rig.ok(f"step; set A 2; set B {'x' * 300}; step; get B") == "x" * 300
    (warning,) = rig.logged("warning")
    assert "in make(), which is called only to set things up" in warning
