"""A config with many `set` lines syncs with a hosted game in batches, and gives the same results as single commands."""

import json

from support import hosted

COUNT = 450  # more than two slices of a script
GAME = hosted(header="".join(f"v{number} = 0\n" for number in range(COUNT)))
CONFIG = "".join(f"set v{number} {number + 1}\n" for number in range(COUNT))
COUNT_CORRECT_VALUES = f"eval sum(globals()[f'v{{number}}'] == number + 1 for number in range({COUNT}))"


def test_exec_sets_stores_and_can_undo_every_line(start, write, home):
    write(CONFIG + "set v0 $v7\n", "long.cfg")
    rig = start(GAME, home=home)
    rig.ok("exec long.cfg")
    assert rig.ok("eval v0") == 8
    rig.ok("undo")
    assert rig.ok(COUNT_CORRECT_VALUES) == COUNT
    (path,) = home.glob("games/*/cvars.json")
    assert sorted(map(int, json.loads(path.read_text())["cvars"].values())) == list(range(1, COUNT + 1))


def test_a_boot_config_sets_every_line(start, write):
    write(CONFIG, "base/autoexec.cfg")
    rig = start(GAME)
    assert rig.ok(COUNT_CORRECT_VALUES) == COUNT


def test_a_set_after_a_step_in_a_config_sees_what_the_game_changed(start, write):
    write("set other 1\nstep 3\nset count 100\n", "mixed.cfg")
    rig = start(hosted("count += 1\npygame.display.flip()\nclock.tick(50)", "count = 0\nother = 0"))
    rig.ok("step 3")
    before = rig.ok("eval count")
    rig.ok("exec mixed.cfg; undo")
    assert rig.ok("eval count") == before + 3


def test_seta_in_a_config_marks_a_hosted_cvar_as_archive(start, write):
    write("seta v1 5\nset v2 6\n", "short.cfg")
    rig = start(hosted(header="v1 = 0\nv2 = 0"))
    rig.ok("exec short.cfg")
    assert [row["flags"] for row in rig.ok("listCvars -flags game.v")] == [["archive"], []]
