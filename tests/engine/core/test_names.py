"""What a name means when a command, an engine cvar and a game's cvar share it."""

import pytest
from support import hosted, native

GAMES = {
    "pygame": hosted(header="trail, timescale, com_hangSeconds = 3, 7, 9"),
    "native": native(header="cvars = Cvar('trail', 3), Cvar('timescale', 7), Cvar('com_hangSeconds', 9)"),
}
both_kinds = pytest.mark.parametrize("source", GAMES.values(), ids=GAMES)


@both_kinds
def test_a_command_wins_over_a_cvar_and_set_reaches_the_cvar(start, source):
    rig = start(source)
    watch = rig.ok("step; trail (1, 2)")
    rig.ok("set trail 5")
    assert watch["style"] == "trail"
    assert rig.ok("get trail") == 5


@both_kinds
def test_a_games_cvar_wins_over_the_engines_which_has_a_longer_name(start, source):
    rig = start(source, sets=["com_hangSeconds 20"])
    rig.ok("step; set timescale 4; set framescope.timescale 2")
    for script in ("step", "restart", "undo; redo"):
        rig.ok(script)
        assert rig.ok("get timescale") == 4
        assert rig.ok("get com_hangSeconds") == 20
        assert rig.engine.time.speed == 2.0
        assert rig.ok("get framescope.com_hangSeconds") == 5.0


def test_the_longer_name_works_when_nothing_hides_the_engines_cvar(start):
    rig = start(native())
    rig.ok("set framescope.timescale 2")
    assert rig.ok("get timescale") == 2.0
