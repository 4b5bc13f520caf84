import json

import numpy as np
import pytest
from support import hosted, native, pack

from framescope import resources

SAVES = native(
    """
    def start(self, engine): self.state, self.random = {"a": [1, 2.5, float("inf")]}, engine.random
    def save_state(self): return self.state
    def load_state(self, engine, state): self.state = None; self.state = {"a": state["a"]}
    """
)


def tap(rig, *keys):
    for key in keys:
        rig.ok(f"key {key} down; key {key} up; step")


def facts(rig):
    return rig.step("scene").live_facts()


@pytest.fixture
def demo(start):
    return start(command_names=["set"])


def test_the_demo_goes_from_its_menu_through_a_level_to_a_save_and_a_load(demo):
    assert (facts(demo)["menus"], demo.ok("step 5; eval game.time")) == ("main", 0)
    tap(demo, "escape", "down", "enter")
    assert demo.engine.game.scenes.menus.notice.startswith("there is no saved game named quick")
    tap(demo, "up", "enter")
    demo.ok("key right down; step 30; key space down; step 30; key right up; key space up; step 20")
    assert (facts(demo), demo.ok("eval len(game.gems)")) == ({"map": "meadow", "menus": "none"}, 9)
    assert np.abs(demo.session.parts.sound.mixer.recent()).max() > 10_000
    tap(demo, "escape", "down", "enter")
    later = "key left down; key space down; step 80; key left up; key space up; step; hash"
    expected = demo.ok(later)
    demo.ok("eval vars(game.player).update(x=1535, y=250); step 20")
    assert facts(demo)["map"] == "ridge"
    tap(demo, "f11")
    demo.ok("loadGame")
    assert (facts(demo)["map"], demo.ok("eval len(game.gems)"), demo.ok(later)) == ("meadow", 9, expected)
    assert demo.logged("warning") == []


def test_any_command_but_a_set_keeps_the_main_menu_shut(start):
    assert facts(start(command_names=["seta", "step"])) == {"map": "meadow", "menus": "none"}


def test_a_menu_takes_the_mouse_and_its_choices_change_cvars_and_the_language(demo):
    english = demo.ok("hash")
    demo.ok("mouse 320 205 left down; mouse 320 205 left up; step")
    assert facts(demo)["menus"] == "main > options"
    tap(demo, "right", "down", "left", "l", "escape", "up", "up")
    assert [demo.ok("get sys_lang"), demo.ok("get s_effectsVolume")] == ["spanish", 0.75]
    assert "Nueva partida" in [getattr(mark.source, "text", "") for mark in demo.engine.game.drawn.marks]
    assert demo.ok("hash") != english == demo.ok("sys_lang english; hash")


def test_the_demo_has_every_text_in_both_languages(start):
    rig = start(sets=["sys_lang spanish"])
    assert "fall back" not in rig.step("language").detail
    assert rig.ok("translate #str_201") == "La montaña"


def test_an_archive_changes_the_demo_and_so_does_its_own_mod(start, tmp_path):
    entities = (resources.FOLDER / "games/platformer/base/def/entities.def").read_text()
    pack(
        tmp_path / "mods/tame/a.pk4", {"def/entities.def": entities.replace('"hurt"\n    "mat', '"collect"\n    "mat')}
    )
    assert start(sets=["fs_devpath mods", "fs_game tame"]).ok("eval len(game.gems)") == 15
    rig = start(sets=["fs_game winter"])
    assert (rig.ok("step; get g_sky"), rig.logged("warning")) == ("night", [])


def test_a_recoverable_error_leads_to_the_main_menu_with_its_message(start):
    rig = start()
    rig.fails("error the floor is gone")
    assert (facts(rig)["menus"], rig.engine.game.scenes.menus.notice) == ("main", "the floor is gone")
    assert "nothing to save" in rig.fails("saveGame")
    assert rig.ok("map meadow; step; eval game.time") > 0


def test_maps_and_menus_that_are_not_there_are_named(start):
    assert start().fails("map medow") == "no mapDef named medow; did you mean meadow?"
    assert "no method start_map" in start(native()).fails("map a")
    assert "no method save_state" in start(native()).fails("saveGame")
    assert start(native()).fails("menu") == "no gui named main"
    assert "a pygame game" in start(hosted()).fails("map a")


def test_an_exception_in_start_map_is_the_games_crash(start, write):
    write("mapDef a { }\nmapDef b { }", "base/def/a.def")
    rig = start(native("def start_map(self, engine, map): 1 / (map.name == 'a')"))
    assert ("ZeroDivisionError" in rig.fails("map b"), rig.engine.state) == (True, "crashed")
    assert "has crashed" in rig.fails("map a")


def test_a_save_holds_the_state_and_the_random_numbers(start):
    rig = start(SAVES)
    number = rig.ok("saveGame 'Slot 1'; eval game.random.random()")
    rig = start(SAVES, seed=9)
    assert rig.ok("eval game.state.clear(); loadGame 'slot 1'; eval game.random.random()") == number
    assert (rig.ok("eval repr(game.state)"), rig.ok("listSaves")) == ("{'a': [1, 2.5, inf]}", ["slot 1"])
    assert [edit.kind for edit in rig.engine.journal.edits[0]] == ["load", "redraw"]


@pytest.mark.parametrize(
    ("damage", "why"),
    [(lambda text: text[:-40], "is damaged"), (lambda text: "[]", "is damaged"),
     (lambda text: "[" * 10**5, "is damaged"),
     (lambda text: text.replace('"version": 1', '"version": 2'), "newer Framescope"),
     (lambda text: json.dumps({**json.loads(text), "random": [3, [1], None]}), "is damaged"),
     (lambda text: text.replace('"a":', '"b":'), "could not load quick: KeyError")],
)  # fmt: skip
def test_a_save_that_cannot_be_loaded_leaves_the_game_as_it_was(start, home, damage, why):
    rig = start(SAVES)
    rig.ok("saveGame; eval game.state.update(a=7)")
    (path,) = home.glob("games/*/base/savegames/quick.save")
    path.write_text(damage(path.read_text()))
    assert why in rig.fails("loadGame")
    assert rig.ok("step; eval game.state") == {"a": 7}


@pytest.mark.parametrize(("state", "why"), [("{1: 2}", "key 1 is not a string"), ("{'a': {1}}", "JSON can hold")])
def test_a_state_that_would_not_come_back_is_refused_and_the_old_save_stays(start, state, why):
    rig = start(SAVES)
    assert why in rig.fails(f"saveGame; eval setattr(game, 'state', {state}); saveGame")
    assert rig.ok("eval setattr(game, 'state', {}); loadGame; eval game.state['a'][0]") == 1
    assert "a saved game's name" in rig.fails("saveGame ../out")


def test_a_games_text_stays_text_in_the_hud_and_a_faulty_gui_is_degraded(start, write):
    write('hud { text "$a and $none" 0 0 9 left }\nmain { text x 0 0 999 left }', "base/guis/a.gui")
    rig = start(native("def start(self, engine): engine.hud.update(a='$b {0} \\\\1', b='no')"))
    assert rig.engine.game.drawn.marks[0].source.text == "$b {0} \\1 and "
    assert (rig.step("UI").state, "a.gui:2: text: expected a number from 1" in rig.step("UI").detail) == (
        "degraded",
        True,
    )


def test_a_maps_name_may_have_dots_and_a_save_any_letter_case(start, write, home):
    write("mapDef world1.1.map { x 10 }", "base/def/a.def")
    rig = start(SAVES + "    def start_map(self, engine, map): self.x = map.get('x', 0)\n")
    rig.ok("map world1.1.map; saveGame")
    (path,) = home.glob("games/*/base/savegames/quick.save")
    path.rename(path.with_name("Big.save"))
    assert (rig.ok("loadGame big; eval game.x"), rig.logged("warning")) == (10, [])


def test_maps_that_start_each_other_for_ever_are_the_games_crash(start, write):
    write("mapDef a { }", "base/def/a.def")
    rig = start(native("def start_map(self, engine, map): engine.command('map a')"))
    rig.until(lambda: rig.engine.failure)
    assert "set each other off" in rig.engine.failure.summary
