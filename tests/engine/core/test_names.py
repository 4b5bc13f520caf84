"""Who gets a name that a command, the engine and the game all have."""

import pytest
from support import hosted, native

GAMES = {
    "pygame": hosted(header="trail, timescale, com_hangSeconds = 3, 7, 9"),
    "native": native(header="cvars = Cvar('trail', 3), Cvar('timescale', 7), Cvar('com_hangSeconds', 9)"),
}
each_game = pytest.mark.parametrize("source", GAMES.values(), ids=GAMES)


@each_game
def test_a_command_wins_over_a_cvar_and_set_reaches_the_cvar(start, source):
    rig = start(source)
    watch = rig.ok("step; trail (1, 2)")
    rig.ok("set trail 5")
    assert watch["style"] == "trail"
    assert rig.ok("get trail") == 5


@each_game
def test_a_games_cvar_wins_over_the_engines_which_has_a_longer_name(start, source):
    rig = start(source, sets=["com_hangSeconds 20"])
    rig.ok("step; set timescale 4; set framescope.timescale 2")
    for script in ("step", "restart", "undo; redo"):
        rig.ok(script)
        assert [rig.ok("get timescale"), rig.ok("get com_hangSeconds")] == [4, 20]
        assert [rig.engine.time.speed, rig.ok("get framescope.com_hangSeconds")] == [2.0, 5.0]


def test_the_longer_name_works_when_nothing_hides_the_engines_cvar(start):
    rig = start(native())
    rig.ok("set framescope.timescale 2")
    assert rig.ok("get timescale") == 2.0
