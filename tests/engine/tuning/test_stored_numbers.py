"""A stored value stays with its number as the file is edited, and never goes to another."""

import json
from pathlib import Path

import pytest
from numbered_games import both_kinds, game, literal

from framescope.engine.history.recording.reader import read_recording

BEFORE = """
    class Hero:
        def __init__(self):
            self.log = []
            self.waves = [3, 5]
        def calm(self):
            self.pace = 1
        def move(self, wet):
            self.log.append(0.5)
            if wet:
                self.log.append(2)
            else:
                self.log.append(2)
    hero = Hero()
    def update(): pass
"""
READ = "eval [hero.move(True), hero.move(False), hero.log][-1]"


def relaunch(start, home, text, value, nth, old, new):
    rig = start(game("native", BEFORE), home=home)
    rig.ok(f"set {literal(rig, text, value, nth)} 9")
    assert old in BEFORE
    return start(game("native", BEFORE.replace(old, new, 1)), home=home)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("class Hero:", "LIMIT = 0.5\n    def first(): return [0.5]\n    class Hero:", [9, 2, 9, 2]),
        ("self.log.append(0.5)", "self.log.append(7)\n            self.log.append(0.5)", [7, 9, 2, 7, 9, 2]),
        ("self.log.append(0.5)", "if wet:\n                self.log.append( 0.5 )  # why", [9, 2, 2]),
    ],
)
def test_a_bare_number_is_kept_through_edits_elsewhere(start, home, old, new, expected):
    rig = relaunch(start, home, "append(0.5)", 0.5, 0, old, new)
    assert rig.ok(READ) == expected
    assert rig.logged("warning") == []
    rig.ok(f"reset {literal(rig, '0.5', 0.5, -1)}")
    assert 9 not in start(words=["game.py"], home=home).ok(READ)


@pytest.mark.parametrize(
    ("text", "value", "old", "new"),
    [
        ("append(0.5)", 0.5, "self.log.append(0.5)", "pass"),
        ("append(0.5)", 0.5, "self.log.append(0.5)", "self.log.append(0.75)"),
        ("append(0.5)", 0.5, "self.log.append(0.5)", "self.log.append(0.5)\n            self.log.append(0.5)"),
        ("append(2)", 2, "self.log.append(2)", "pass"),
        ("self.pace", 1, "self.pace = 1", "pass"),
        ("self.pace", 1, "self.pace = 1", "self.pace = len('a')\n        def die(self):\n            self.pace = 0"),
        ("self.waves", 3, "[3, 5]", "[5]"),
    ],
)
def test_a_number_that_is_gone_is_reported_and_goes_to_no_other(start, home, text, value, old, new):
    rig = relaunch(start, home, text, value, 0, old, new)
    assert 9 not in [row["value"] for row in rig.ok("literals game.py")]
    (warning,) = rig.logged("warning")
    assert "is not applied, because its line in game.py is gone" in warning
    rig = start(game("native", BEFORE), home=home)
    assert 9 in [row["value"] for row in rig.ok("literals game.py")]


def test_reset_forgets_a_number_that_is_gone(start, home):
    relaunch(start, home, "self.pace", 1, 0, "self.pace = 1", "pass").ok("reset game.Hero.pace")
    assert start(words=["game.py"], home=home).logged("warning") == []


def test_a_name_that_passes_to_another_line_leaves_the_value_with_its_own(start, home):
    rig = relaunch(start, home, "self.pace", 1, 0, "self.log = []", "self.log = []\n            self.pace = 4")
    assert rig.ok("eval hero.pace, hero.calm(), hero.pace") == [4, None, 9]


def test_an_entry_of_a_list_is_kept_when_another_is_put_before_it(start, home):
    assert relaunch(start, home, "self.waves", 5, 0, "[3, 5]", "[1, 3, 5]").ok("eval hero.waves") == [1, 3, 9]


def test_a_pygame_game_keeps_its_numbers_too(start, home):
    rig = start(game("pygame", BEFORE), home=home)
    rig.ok(f"set {literal(rig, 'append(2)', 2, 1)} 9")
    assert start(game("pygame", "    import os" + BEFORE), home=home).ok(READ) == [0.5, 2, 0.5, 9]


LONGER = BEFORE.replace("[3, 5]", "[1, 3, 5]")


def test_a_preset_follows_its_number_through_an_edit_and_through_writing_to_source(start, write, home):
    rig = start(game("native", BEFORE), home=home)
    rig.ok(f"set waves.1 9; set {literal(rig, '0.5', 0.5)} 7; savePreset high; cvar_restart")
    rig = start(game("native", LONGER), home=home)
    rig.ok(f"set {literal(rig, '0.5', 0.5)} 0.25; writeSource; restart; loadPreset high")
    assert rig.ok("eval hero.waves") == [1, 3, 9]
    assert rig.ok(READ) == [7, 2, 7, 2]
    write(game("native", BEFORE.replace("[3, 5]", "[3]")))
    assert "the line of game.Hero.waves.1 is gone" in rig.fails("cvar_restart; restart; loadPreset high")


@both_kinds
def test_the_history_and_undo_follow_a_number_through_an_edit(start, write, kind):
    rig = start(game(kind, BEFORE), sets=["Hero.waves.0 4"])
    rig.ok("step; set waves.1 9; set waves.1 8; step")
    write(game(kind, LONGER))
    assert rig.ok("reload restart; eval hero.waves") == [1, 4, 8]
    assert rig.ok("undo; eval hero.waves") == [1, 4, 9]
    assert rig.ok("restart; eval hero.waves") == [1, 4, 9]


@pytest.mark.parametrize("name", ["Hero.speed", "PACE"])
def test_a_value_typed_into_the_file_wins_over_the_one_that_was_written_there(start, write, name):
    code = "PACE = 5\nclass Hero:\n    def __init__(self): self.speed = 5\nhero = Hero()\ndef update(): pass"
    rig = start(game("pygame", code))
    rig.ok(f"step; set {name} 9; step; writeSource")
    write(game("pygame", code.replace("5", "4")))
    assert rig.ok("reload restart; eval PACE, hero.speed") == [4, 4]


@both_kinds
def test_the_numbers_of_a_module_that_is_imported_late_can_be_set_before_that(start, write, home, kind):
    write("class Boss:\n    def __init__(self): self.hp = 50\nboss = Boss()", "late.py")
    code = "frames = []\ndef update():\n    frames.append(0)\n    if len(frames) > 4: import late"
    rig = start(game(kind, code), home=home)
    assert rig.ok("step 8; loop 2 8; seek 2; set Boss.hp 80; seek 8; eval late.boss.hp") == 80
    assert rig.ok("restart; savePreset hard; cvar_restart; step 8; eval late.boss.hp") == 50
    assert rig.ok("restart; loadPreset hard; step 8; eval late.boss.hp") == 80
    assert rig.logged("warning") == []


@both_kinds
def test_a_module_and_a_data_file_that_only_threads_load_start_with_their_stored_values(start, write, home, kind):
    write("SPEED = 2\ndef jump(): return 30", "level.py")
    write("def gravity(): return 5", "other.py")
    write('{"lives": 4}', "rules.json")
    source = """
        import json, threading
        found = {}
        def load():
            import level
            with open("rules.json") as file: found.update(json.load(file), speed=level.SPEED, jump=level.jump())
        def load_other():
            import other
            found.update(gravity=other.gravity())
        loaders = [threading.Thread(target=load), threading.Thread(target=load_other)]
        for loader in loaders: loader.start()
        def update():
            for loader in loaders: loader.join()
        """
    rig = start(game(kind, source), home=home)
    rig.ok("step; set level.SPEED 3; set rules.json.lives 9")
    for file, value in (("level.py:2", 31), ("other.py", 6)):
        rig.ok(f"set {rig.ok(f'literals {file}')[0]['name']} {value}")
    rig = start(words=["game.py"], home=home)
    expected = {"speed": 3, "jump": 31, "lives": 9, "gravity": 6}
    assert rig.ok("step; eval found") == expected
    assert rig.ok("verify; eval found") == expected


@both_kinds
@pytest.mark.parametrize("export", ["writeConfig mine", "savePreset high; exportPreset high mine"])
def test_an_exported_config_follows_its_numbers_or_refuses_them(start, write, tmp_path, kind, export):
    rig = start(game(kind, BEFORE))
    rig.ok(f"set waves.1 9; set {literal(rig, 'append(2)', 2, 1)} -7.5; set pace 6; {export}")
    reading = "eval hero.calm(), hero.waves, hero.pace"
    write(game(kind, LONGER))
    assert rig.ok(f"cvar_restart; restart; exec mine; {reading}") == [None, [1, 3, 9], 6]
    assert rig.ok(READ) == [0.5, 2, 0.5, -7.5]
    write(game(kind, BEFORE.replace("[3, 5]", "[3, 4, 6]")))
    assert "the line of game.Hero.waves.1 is gone" in rig.fails("cvar_restart; restart; exec mine")
    assert rig.ok(reading) == [None, [3, 4, 6], 6]
    assert "to set jump by name, use `set`" in rig.fails("setNumber jump 3 game")


def test_a_boot_config_follows_its_numbers_or_refuses_them(start, write, tmp_path):
    start(game("native", BEFORE)).ok("set waves.1 9; savePreset high; exportPreset high mine")
    write((tmp_path / "mine.cfg").read_text(), "base/default.cfg")
    rig = start(game("native", LONGER))
    assert rig.ok("eval hero.waves") == rig.ok("step; seek 0; restart; eval hero.waves") == [1, 3, 9]
    assert rig.logged("warning") == []
    assert start(game("native", LONGER), sets=["Hero.waves.2 4"]).ok("eval hero.waves") == [1, 3, 4]
    rig = start(game("native", BEFORE.replace("[3, 5]", "[3, 4, 6]")))
    assert rig.ok("eval hero.waves") == [3, 4, 6]
    assert "default.cfg:1: the line of game.Hero.waves.1 is gone" in rig.logged("error")[0]


SETTINGS = """
PACE = 5
NAME = "one"
WIDTH = 10
HALF = WIDTH // 2
TWICE = 1
TWICE = 2
class Hero:
    def __init__(self): self.speed = 5
hero = Hero()
def update(): pass
"""
READ_SETTINGS = "eval PACE, NAME, HALF, TWICE, hero.speed"


def test_a_value_that_was_edited_in_the_file_wins_over_the_stored_one(start, home):
    rig = start(game("pygame", SETTINGS), home=home)
    rig.ok("set PACE 9; set NAME two; set HALF 3; set WIDTH 40; set TWICE 8; set Hero.speed 9")
    rig = start(game("pygame", "import os" + SETTINGS.replace(" = ", "  =  ")), home=home)
    assert rig.ok(READ_SETTINGS) == [9, "two", 3, 8, 9]
    edited = SETTINGS.replace("5", "4").replace("one", "six").replace("// 2", "// 4")
    rig = start(game("pygame", edited), home=home)
    assert rig.ok(READ_SETTINGS) == [4, "six", 10, 8, 4]
    assert "The value 9 kept for game.PACE is dropped, because game.py has a new one." in rig.logged("notice")
    assert len(rig.logged("notice")) == 4
    assert start(game("pygame", SETTINGS), home=home).ok(READ_SETTINGS) == [5, "one", 20, 8, 5]


def test_a_constant_that_is_tuned_after_its_line_has_changed_is_kept(start, write, home):
    rig = start(game("pygame", SETTINGS), home=home)
    rig.ok("set PACE 9; writeSource; set PACE 12; set NAME two")
    assert rig.ok("restart; eval PACE") == 12
    write(game("pygame", SETTINGS.replace("PACE = 5", "PACE = 9").replace("one", "six")))
    rig.ok("step; reload; set NAME ten")
    assert start(words=["game.py"], home=home).ok("eval PACE, NAME") == [12, "ten"]


def test_a_constant_that_was_stored_without_its_expression_applies_and_then_follows_the_file(start, home):
    start(game("pygame", SETTINGS), home=home).ok("set PACE 9")
    (path,) = home.rglob("cvars.json")
    path.write_text(
        json.dumps({key: each for key, each in json.loads(path.read_text()).items() if key != "expressions"})
    )
    assert start(words=["game.py"], home=home).ok("eval PACE") == 9
    assert start(game("pygame", SETTINGS.replace("5", "4")), home=home).ok("eval PACE") == 4


@both_kinds
def test_a_name_that_a_reload_has_passed_on_is_replayed_for_each_of_its_numbers(start, write, tmp_path, kind):
    rig = start(game(kind, BEFORE), sets=["Hero.waves.0 4"])
    rig.ok("step; set waves.1 9")
    write(game(kind, LONGER))
    rig.ok("reload; set waves.1 7; set waves.0 2; step")
    assert rig.ok("reload restart; eval hero.waves") == [2, 7, 9]
    assert rig.ok("seek 0; eval hero.waves") == [1, 4, 5]
    saved = rig.ok("saveRecording run")
    assert read_recording(Path(saved)).edits[1] == rig.engine.journal.edits[1]
