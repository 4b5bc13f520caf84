"""`set` refuses a mistyped name, and still makes user cvars of others."""

import pytest
from support import hosted, native

HERO = "GRAVITY = 0.5\nclass Hero:\n    def __init__(self): self.jump = 9.0\n"
GAMES = {"pygame": hosted(header=HERO), "native": native(header=HERO + "pull = Cvar('gravity', 0.5)")}


@pytest.mark.parametrize("kind", GAMES)
def test_a_near_miss_fails_at_boot_at_frame_0_and_later(start, kind):
    rig = start(GAMES[kind], sets=["gravty 2"])
    errors = [rig.boot_replies["gravty 2"].error]
    errors += [rig.fails(text) for text in ("set gravty 2", "seta gravitty 2", "step; set Gravit 2", "set garvity 2")]
    assert all("gravity?" in error.lower().partition("did you mean")[2] for error in errors)
    assert rig.ok("listCvars *gravty*") == []
    assert rig.ok("get gravity") == 0.5
    assert rig.engine.cvars.overrides.waiting == {}


@pytest.mark.parametrize("kind", GAMES)
def test_a_near_miss_for_an_attribute_names_it(start, kind):
    rig = start(GAMES[kind])
    assert "did you mean game.Hero.jump?" in rig.fails("step; set jumpp 12")
    rig.ok("set jump 12; set mine 3; set timescal 2")
    assert rig.ok("get mine") == "3"


def test_a_dotted_near_miss_is_not_held_at_frame_0(start):
    assert "did you mean game.GRAVITY?" in start(GAMES["pygame"]).fails("set game.GRAVTY 2")


def test_a_file_may_set_a_near_miss(start, write):
    write("set gravty 2", "old.cfg")
    rig = start(GAMES["pygame"])
    rig.ok("step; exec old.cfg")
    assert rig.ok("get gravty") == "2"


@pytest.mark.parametrize("name", ["SPEED2", "levels.second.SPEED2"])
def test_a_name_in_a_module_that_is_yet_to_load_is_held(start, write, name):
    write("SPEED2 = 1", "levels/second.py")
    loop = "clock.tick(50)\nfrom levels import second"
    rig = start(hosted(loop, "SPEED1 = 1"), sets=[f"{name} 7"])
    assert rig.boot_replies[f"{name} 7"].ok is True
    rig.ok("step 2")
    assert rig.ok("eval second.SPEED2") == 7


def test_a_cvar_that_a_native_game_is_yet_to_declare_is_held(start):
    rig = start(native("def frame(self, engine): self.late = Cvar('speed2', 1)", "early = Cvar('speed1', 1)"))
    rig.ok("set speed2 7; step")
    assert rig.ok("eval game.late.value") == 7
