"""The inspector stores changed cvars for the next run."""

import json
import shutil

import pytest
from support import ROOT, hosted, native

from framescope.engine.core.commands.parser import quote
from framescope.engine.core.commands.registry import Source

NATIVE = native(header="speed = Cvar('speed', 1)\nname = Cvar('name', 'a')")
HOSTED = hosted(header="speed = 1\nname = 'a'")
BOTH_KINDS = pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])


def stored_file(home):
    (path,) = home.glob("games/*/cvars.json")
    return path


@BOTH_KINDS
def test_overrides_are_kept_until_they_are_reverted(start, home, source):
    odd = 'say "hi";\n// é\\'
    start(source, home=home).ok(f"set speed 5; set name {quote(odd)}; set timescale 2; set mine 3")
    rig = start(source, home=home)
    assert [rig.ok(f"get {name}") for name in ("speed", "name", "timescale", "mine")] == [5, odd, 1, "3"]
    rig.ok("reset speed")
    assert start(source, home=home).ok("get speed") == 1


@BOTH_KINDS
def test_the_command_line_wins_and_is_never_stored(start, home, source):
    start(source, home=home).ok("set speed 5")
    rig = start(source, home=home, sets=["speed 9"])
    assert rig.ok("get speed") == 9
    assert start(source, home=home, sets=["speed fast"]).ok("get speed") == 5
    rig = start(source, home=home)
    rig.ok("set name b", Source.COMMAND_LINE)
    rig = start(source, home=home)
    assert rig.ok("get speed") == 5
    assert rig.ok("get name") == "a"


def test_a_stored_value_goes_to_its_own_name_and_not_to_a_longer_one(start, home):
    source = native(header="a = Cvar('enemy.speed', 1)\nb = Cvar('speed', 2)")
    start(source, home=home).ok("set speed 9")
    assert start(source, home=home).ok("eval a.value, b.value") == [1, 9]


def test_a_held_short_name_is_stored_in_full_once_it_appears(start, home):
    source = native("def frame(self, engine): self.late = Cvar('boss.health', 1)")
    start(source, home=home).ok("set health 9; step")
    assert json.loads(stored_file(home).read_text())["cvars"] == {"boss.health": "9"}
    rig = start(source, home=home)
    rig.ok("step")
    assert rig.ok("get health") == 9


def test_each_game_has_its_own(start, write, home):
    start(NATIVE, home=home).ok("set speed 5")
    assert start(words=[write(NATIVE, "other/game.py")], home=home).ok("get speed") == 1


def test_a_value_that_the_game_no_longer_takes_is_reported_and_not_lost(start, home):
    start(NATIVE, home=home).ok("set name b")
    rig = start(NATIVE.replace("'a'", "0"), home=home)
    rig.ok("set speed 2")
    assert rig.ok("get name") == 0
    assert "the value kept for name" in rig.logged("warning")[0]
    assert json.loads(stored_file(home).read_text())["cvars"] == {"name": "b", "speed": "2"}


@pytest.mark.parametrize("damage", ['{"version": 1, "cva', "[]", '{"version": 1, "cvars": {"a": 1}}'])
def test_a_damaged_file_is_set_aside(start, home, damage):
    start(NATIVE, home=home).ok("set speed 5")
    path = stored_file(home)
    path.write_text(damage)
    rig = start(NATIVE, home=home)
    assert rig.ok("set speed 6") == 6
    assert rig.engine.boot.steps["config"].state == "degraded"
    assert path.with_name("cvars.json.damaged-1").read_text() == damage


def test_a_newer_file_is_left_alone(start, home):
    start(NATIVE, home=home).ok("set speed 5")
    stored_file(home).write_text('{"version": 99}')
    rig = start(NATIVE, home=home)
    rig.ok("set speed 6")
    assert stored_file(home).read_text() == '{"version": 99}'
    assert "newer Framescope" in rig.logged("warning")[0]


def test_a_home_that_cannot_be_written_costs_only_a_warning(start, write):
    rig = start(NATIVE, home=write("", "a-file"))
    rig.ok("set speed 5")
    assert rig.ok("set speed 6") == 6
    assert ["will not be kept" in text for text in rig.logged("warning")] == [True]


def test_version_1_opens_from_where_it_was_stored(start, home):
    shutil.copytree(ROOT / "tests" / "stored" / "v1", home)
    rig = start(home=home)
    assert [rig.ok(f"get {name}") for name in ("g_gravity", "g_sky", "g_sparkColor")] == [700, "night", (1, 2, 3)]
