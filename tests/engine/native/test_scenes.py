"""A native game's menus, maps and saved games."""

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


def scene_facts(rig):
    return rig.step("scene").live_facts()


@pytest.fixture
def demo(start):
    return start(command_names=["set", "layout"])  # Neither command skips the main menu.


def test_the_demo_goes_from_its_menu_through_a_level_to_a_save_and_a_load(demo):
    assert scene_facts(demo)["menus"] == "main"
    demo.ok("step 5")
    assert demo.ok("eval game.time") == 0
    tap(demo, "escape", "down", "enter")
    assert demo.engine.game.scenes.menus.notice.startswith("there is no saved game named quick")
    tap(demo, "up", "enter")
    demo.ok("key right down; step 30; key space down; step 30; key right up; key space up; step 20")
    assert scene_facts(demo) == {"map": "meadow", "menus": "none"}
    assert demo.ok("eval len(game.gems)") == 9
    assert np.abs(demo.session.parts.sound.mixer.recent()).max() > 10_000
    tap(demo, "escape", "down", "enter")
    later = "key left down; key space down; step 80; key left up; key space up; step; hash"
    expected = demo.ok(later)
    demo.ok("eval vars(game.player).update(x=1535, y=250); step 20")
    assert scene_facts(demo)["map"] == "ridge"
    tap(demo, "f11")
    demo.ok("loadGame")
    assert scene_facts(demo)["map"] == "meadow"
    assert demo.ok("eval len(game.gems)") == 9
    after_loading = demo.ok(later)
    assert after_loading == expected
    assert demo.logged("warning") == []


def test_any_command_but_a_set_keeps_the_main_menu_shut(start):
    rig = start(command_names=["seta", "step"])
    assert scene_facts(rig) == {"map": "meadow", "menus": "none"}


def test_a_menu_takes_the_mouse_and_its_choices_change_cvars_and_the_language(demo):
    english = demo.ok("hash")
    demo.ok("mouse 320 205 left down; mouse 320 205 left up; step")
    assert scene_facts(demo)["menus"] == "main > options"
    tap(demo, "right", "down", "left", "l", "escape", "up", "up")
    assert demo.ok("get sys_lang") == "spanish"
    assert demo.ok("get s_effectsVolume") == 0.75
    assert "Nueva partida" in [getattr(mark.source, "text", "") for mark in demo.engine.game.drawn.marks]
    assert demo.ok("hash") != english
    demo.ok("sys_lang english")
    assert demo.ok("hash") == english


def test_the_demo_has_every_text_in_both_languages(start):
    rig = start(sets=["sys_lang spanish"])
    assert "fall back" not in rig.step("language").detail
    assert rig.ok("translate #str_201") == "La montaña"


def test_an_archive_changes_the_demo_and_so_does_its_own_mod(start, tmp_path):
    entities = (resources.FOLDER / "games/platformer/base/def/entities.def").read_text()
    pack(
        tmp_path / "mods/tame/a.pk4", {"def/entities.def": entities.replace('"hurt"\n    "mat', '"collect"\n    "mat')}
    )
    rig = start(sets=["fs_devpath mods", "fs_game tame"])
    assert rig.ok("eval len(game.gems)") == 15
    rig = start(sets=["fs_game winter"])
    rig.ok("step")
    assert rig.ok("get g_sky") == "night"
    assert rig.logged("warning") == []


def test_a_recoverable_error_leads_to_the_main_menu_with_its_message(start):
    rig = start()
    rig.fails("error the floor is gone")
    assert scene_facts(rig)["menus"] == "main"
    assert rig.engine.game.scenes.menus.notice == "the floor is gone"
    assert "nothing to save" in rig.fails("saveGame")
    rig.ok("map meadow; step")
    assert rig.ok("eval game.time") > 0


def test_maps_and_menus_that_are_not_there_are_named(start):
    rig = start()
    assert rig.fails("map medow") == "no mapDef named medow; did you mean meadow?"
    rig = start(native())
    assert "no method start_map" in rig.fails("map a")
    assert "no method save_state" in rig.fails("saveGame")
    assert rig.fails("menu") == "no gui named main"
    rig = start(hosted())
    assert "a hosted game" in rig.fails("map a")


def test_an_exception_in_start_map_is_the_games_crash(start, write):
    write("mapDef a { }\nmapDef b { }", "base/def/a.def")
    rig = start(native("def start_map(self, engine, map): 1 / (map.name == 'a')"))
    assert "ZeroDivisionError" in rig.fails("map b")
    assert rig.engine.state == "crashed"
    assert "has crashed" in rig.fails("map a")


def test_a_save_holds_the_state_and_the_random_numbers(start):
    rig = start(SAVES)
    number = rig.ok("saveGame 'Slot 1'; eval game.random.random()")
    rig = start(SAVES, seed=9)
    rig.ok("eval game.state.clear(); loadGame 'slot 1'")
    assert rig.ok("eval game.random.random()") == number
    assert rig.ok("eval repr(game.state)") == "{'a': [1, 2.5, inf]}"
    assert rig.ok("listSaves") == ["slot 1"]
    assert [edit.kind for edit in rig.engine.journal.edits[0]] == ["load", "redraw"]


@pytest.mark.parametrize(
    ("damage", "why"),
    [
        (lambda text: text[:-40], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: "[" * 10**5, "is damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer Framescope"),
        (lambda text: json.dumps({**json.loads(text), "random": [3, [1], None]}), "is damaged"),
        (lambda text: text.replace('"a":', '"b":'), "could not load quick: KeyError"),
    ],
)
def test_a_save_that_cannot_be_loaded_leaves_the_game_as_it_was(start, home, damage, why):
    rig = start(SAVES)
    rig.ok("saveGame; eval game.state.update(a=7)")
    (path,) = home.glob("games/*/base/savegames/quick.save")
    path.write_text(damage(path.read_text()))
    assert why in rig.fails("loadGame")
    rig.ok("step")
    assert rig.ok("eval game.state") == {"a": 7}


@pytest.mark.parametrize(("state", "why"), [("{1: 2}", "key 1 is not a string"), ("{'a': {1}}", "JSON can hold")])
def test_a_state_that_would_not_come_back_is_refused_and_the_old_save_stays(start, state, why):
    rig = start(SAVES)
    assert why in rig.fails(f"saveGame; eval setattr(game, 'state', {state}); saveGame")
    rig.ok("eval setattr(game, 'state', {}); loadGame")
    assert rig.ok("eval game.state['a'][0]") == 1
    assert "a saved game's name" in rig.fails("saveGame ../out")


def test_a_games_text_stays_text_in_the_hud_and_a_faulty_gui_is_degraded(start, write):
    write('hud { text "$a and $none" 0 0 9 left }\nmain { text x 0 0 999 left }', "base/guis/a.gui")
    rig = start(native("def start(self, engine): engine.hud.update(a='$b {0} \\\\1', b='no')"))
    assert rig.engine.game.drawn.marks[0].source.text == "$b {0} \\1 and "
    assert rig.step("UI").state == "degraded"
    assert "a.gui:2: text: expected a number from 1" in rig.step("UI").detail


def test_a_maps_name_may_have_dots_and_a_save_any_letter_case(start, write, home):
    write("mapDef world1.1.map { x 10 }", "base/def/a.def")
    rig = start(SAVES + "    def start_map(self, engine, map): self.x = map.get('x', 0)\n")
    rig.ok("map world1.1.map; saveGame")
    (path,) = home.glob("games/*/base/savegames/quick.save")
    path.rename(path.with_name("Big.save"))
    rig.ok("loadGame big")
    assert rig.ok("eval game.x") == 10
    assert rig.logged("warning") == []


def test_maps_that_start_each_other_endlessly_are_the_games_crash(start, write):
    write("mapDef a { }", "base/def/a.def")
    rig = start(native("def start_map(self, engine, map): engine.command('map a')"))
    rig.until(lambda: rig.engine.failure)
    assert "set each other off" in rig.engine.failure.summary
