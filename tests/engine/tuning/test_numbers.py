"""Every number in a game's source is a cvar, with all that goes with that."""

from pathlib import Path

import pytest
from numbered_games import HERO, both_kinds, game, literal
from support import hosted, results


@both_kinds
def test_each_named_form_is_listed_and_a_bare_number_once_it_is_changed(start, kind):
    rig = start(game(kind, HERO))
    listed = {row["name"]: row["value"] for row in rig.ok("listCvars game.") if "Test" not in row["name"]}
    assert listed == {
        "game.WALK": 5, "game.Hero.__init__.gravity": 0.5, "game.Hero.jump": 9.0, "game.Hero.stats.speed": 4,
        "game.Hero.stats.fire.rate": 2, "game.Hero.x": 0, "game.Hero.y": 0, "game.Hero.move.DRAG": 2,
    }  # fmt: skip
    bare = literal(rig, "self.y +=", 0.25)
    (row,) = rig.ok(f"set {bare} 1; listCvars @")
    assert (row["name"], row["file"]) == (bare, str(Path("game.py").resolve()))
    assert "self.y +=" in Path("game.py").read_text().splitlines()[row["line"] - 1]


@both_kinds
def test_edits_reach_the_game_and_are_journalled_and_undone(start, kind):
    rig = start(game(kind, HERO))
    assert rig.ok("step; eval hero.x, hero.y") == [10, 9.75]
    rig.ok(f"set WALK 5.5; set speed 1; set {literal(rig, 'Hero(3)', 3)} 2; set DRAG -1")
    rig.ok(f"set gravity 1; set jump 2; set {literal(rig, 'self.y +=', 0.25)} 4")
    assert rig.ok("step; eval hero.x, hero.y") == [19.5, 16.75]
    assert rig.ok("seek 0; get jump") == 9
    assert rig.ok("seek 2; verify; eval hero.x, hero.y, Hero(0).gravity") == [19.5, 16.75, 1]
    assert rig.ok("undo; undo; step; eval hero.y") == 27
    assert rig.ok("cvar_restart; step; eval hero.x, hero.y") == [39, 36.75]
    assert rig.logged("warning") == []


def test_a_number_in_a_main_loop_that_is_running_changes_and_its_equal_does_not(start):
    loop = "pygame.event.get()\nx += 3\ny += 3\nz += 2 * 1.5\npygame.display.flip()"
    rig = start(hosted(loop, "x = y = z = 0"))
    rig.ok(f"step 20; set {literal(rig, 'x += 3', 3)} -0.5; set {literal(rig, 'z +=', 2)} 10")
    assert rig.ok("step 2; eval x, y, z") == [59, 66, 90]


@both_kinds
def test_in_a_loop_an_edit_applies_from_its_start(start, kind):
    rig = start(game(kind, HERO))
    assert rig.ok("step 6; loop 2 6; seek 5; set speed 5; seek 6; eval hero.x") == 64
    assert rig.ok("get speed") == 5


@both_kinds
def test_a_whole_number_takes_a_fraction_and_stays_whole_without_one(start, kind):
    rig = start(game(kind, HERO))
    for name in ("WALK", "hero.stats['speed']"):
        cvar = name if name == "WALK" else "speed"
        assert rig.ok(f"set {cvar} 2.5; eval repr({name})") == "2.5"
        assert rig.ok(f"step; set {cvar} 3.0; eval repr({name})") == "3"
    assert "expected a number" in rig.fails("set speed fast")


@both_kinds
def test_a_modules_own_name_wins_and_other_clashes_are_named(start, kind):
    rig = start(game(kind, HERO + "    jump = 1\n    def other():\n        DRAG = 7\n"))
    assert rig.ok("get jump") == 1
    assert "could be game.Hero.move.DRAG, game.other.DRAG" in rig.fails("get DRAG")


@both_kinds
@pytest.mark.parametrize("name", ["Hero.size", "size_of"])
def test_a_set_at_boot_is_in_force_where_the_number_is_used_up(start, kind, name):
    code = """
        class Hero:
            def __init__(self):
                self.size = 3
                size_of = 2
                self.area = self.size * size_of
        hero = Hero()
        def update(): pass
    """
    rig = start(game(kind, code), sets=[f"{name} 6"])
    expected = 12 if name == "Hero.size" else 18
    assert rig.ok("step; eval hero.area") == expected
    assert rig.ok("restart; step; eval hero.area") == expected


@both_kinds
def test_presets_and_configs_hold_numbers(start, kind, home):
    rig = start(game(kind, HERO), home=home)
    rig.ok(f"set jump 1; set {literal(rig, 'Hero(3)', 3)} 8; savePreset low; writeConfig low.cfg")
    assert rig.ok("cvar_restart; savePreset plain; eval hero.jump, hero.reach") == [9, 3]
    assert rig.ok("loadPreset low; eval hero.jump, hero.reach") == [1, 8]
    assert rig.ok("loadPreset plain; eval hero.jump, hero.reach") == [9, 3]
    assert rig.ok("exec low.cfg; eval hero.jump, hero.reach") == [1, 8]


@both_kinds
def test_a_recording_replays_numbers_that_were_set_before_it_and_during_it(start, kind):
    rig = start(game(kind, HERO), sets=["Hero.jump 1"])
    expected = rig.ok("step 2; set DRAG 0; set WALK 1; step 2; saveRecording run.fsrec; eval hero.x, hero.y")
    assert results("game.py", "--replay", "run.fsrec", "+verify", "+eval hero.x, hero.y")[-1] == expected


@both_kinds
def test_writing_to_source_changes_each_literal_and_the_reload_after_it_needs_no_restart(start, kind):
    code = HERO + "    é, power = 'é', 2 ** 2\n    def down(): return-1\n"
    rig = start(game(kind, code))
    rig.ok(f"step; set jump -1.5; set speed 7; set {literal(rig, 'Hero(3)', 3)} 2.5; set DRAG 1")
    rig.ok(f"set {literal(rig, 'power', 2)} -3; set {literal(rig, 'down', -1)} 1; writeSource")
    edits = {"= 9.0": "= -1.5", '": 4': '": 7', "Hero(3)": "Hero(2.5)", "DRAG = 2": "DRAG = 1", "2 **": "(-3) **"}
    for old, new in {**edits, "return-1": "return 1"}.items():
        code = code.replace(old, new)
    assert Path("game.py").read_text("utf-8") == game(kind, code)
    assert rig.ok("reload")["needs_restart"] == []
    assert rig.ok("set speed 8; eval hero.stats['speed'], hero.jump") == [8, -1.5]


@both_kinds
def test_a_tuned_number_outlasts_a_reload_unless_that_edits_it(start, write, kind):
    rig = start(game(kind, HERO))
    rig.ok("step; set DRAG 12; set jump 1")
    write(game(kind, HERO.replace("DRAG = 2", "print(7)\n            DRAG = 2").replace("9.0", "3.0")))
    assert rig.ok("reload; step; eval hero.x, hero.jump") == [10, 3]
    assert rig.ok("get jump") == 3
    assert rig.ok("set DRAG 11; step; eval hero.x") == 11
    assert rig.ok("seek 0; get DRAG") == 2
    assert rig.ok("seek 3; verify; restart; get jump") == 3


def test_literals_names_what_is_wrong_with_its_argument(start):
    rig = start(game("native", HERO))
    assert "did you mean game.py" in rig.fails("literals gaem.py")
    assert rig.ok("literals game.py:1") == []
    row = rig.ok("literals game.py")[0]
    assert (row["name"], row["line"], row["column"]) == ("game.WALK", 3, 8)


def test_a_value_that_makes_a_constant_impossible_is_refused(start):
    rig = start(game("native", "def update(): return 1 / 4"))
    name = literal(rig, "1 / 4", 4)
    assert "division by zero" in rig.fails(f"set {name} 0")
    assert rig.ok(f"get {name}") == 4
    assert rig.ok("step; verify; eval update()") == 0.25
