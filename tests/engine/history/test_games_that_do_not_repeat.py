"""However a replay goes wrong, the game's newest frame is still there to go back to."""

import pytest
from marks import needs_fork
from timed_games import NOISE, each_kind, look, walker

each_method = pytest.mark.parametrize("path", ["checkpoints", "snapshot"])


@each_kind
@each_method
@pytest.mark.parametrize("looking", ["seek 37; back 1; back 1", "verify", "seek 0; verify"])
def test_the_newest_frame_outlasts_a_replay_that_differs(start, kind, path, looking):
    rig = start(walker(kind, f"x += {NOISE}"), sets=[f"com_rewind {path}"])
    rig.ok("step 60")
    newest = look(rig)
    errors = [rig.do(command).error or "" for command in looking.split("; ")]
    assert any("the replay differs" in error for error in errors)
    rig.ok("seek 60")
    assert look(rig) == newest
    rig.ok("step 2")
    assert rig.ok("history")["method"] != "restart"


def test_a_native_games_edits_are_still_in_force_after_it_has_been_loaded_again(start, write):
    source = walker("native", f"x += {NOISE}; seen.append((1000 + 7, word()))", "seen = []\ndef word(): return 'old'")
    rig = start(source)
    rig.ok("step 5")
    write(source.replace("'old'", "'new'"))
    number = next(row["name"] for row in rig.ok("reload; literals game.py") if row["value"] == 7)
    rig.ok(f"set {number} 9; set pace 3; step 5")
    newest = look(rig)
    write(source)  # So that the file on disk is no edit to try.
    assert "the replay differs" in rig.fails("seek 8; seek 6; seek 3")
    rig.ok("seek 10")
    assert look(rig) == newest
    assert rig.ok("step; eval seen[4:6] + seen[-1:]") == [[1007, "old"], [1009, "new"], [1009, "new"]]
    assert rig.ok("history")["restarts"] == 1


@each_method
def test_a_game_that_came_back_by_a_replay_saves_for_real_after_a_verify(start, path, tmp_path):
    rig = start(
        walker("pygame", "if n == 12:\n    with open('save.txt', 'w') as f: f.write('saved')"),
        sets=[f"com_rewind {path}"],
    )
    rig.ok("step 10; seek 5; seek 10; verify; step 2")
    assert (tmp_path / "save.txt").read_text() == "saved"


@each_kind
def test_a_short_seek_to_the_newest_frame_restores_it_and_does_not_replay(start, kind):
    rig = start(walker(kind, f"if n == 12: x += {NOISE}"))
    rig.ok("step 12")
    newest = look(rig)
    rig.ok("seek 11; seek 12")
    assert look(rig) == newest


@pytest.mark.parametrize("kind", ["native", pytest.param("pygame", marks=needs_fork)])
def test_checkpoints_outlast_a_verify_after_a_crash(start, kind):
    rig = start(walker(kind, f"x += {NOISE}; 1 / (41 - n)"))
    rig.ok("step 30")
    kept = look(rig)
    rig.do("back 1")  # Leaving the newest frame takes a checkpoint of it.
    assert "ZeroDivisionError" in rig.fails("seek 30; step 20")
    assert "the replay differs" in rig.fails("verify")
    rig.ok("seek 30")
    assert look(rig) == kept
