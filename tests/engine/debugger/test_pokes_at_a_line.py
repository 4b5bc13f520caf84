"""A poke at a line is journalled with its place, and every replay repeats it there."""

from support import results
from timed_games import each_kind, each_path, look, walk, walker

HELPER = "def twice(value):\n    doubled = value * 2\n    return doubled"
FRAME = "for i in range(3):\n    x += twice(i)"


@each_kind
@each_path
def test_a_local_that_is_poked_at_one_run_of_a_line_is_poked_in_each_replay(start, kind, path, at):
    rig = start(walker(kind, FRAME, HELPER), sets=[f"com_rewind {path}"])
    plain = walk(rig, 6)
    rig.ok(f"seekLine 3 {at('return doubled')} 2; poke doubled 1002; step")
    poked = {3: look(rig), **walk(rig, 3)}
    assert [poked[frame][1] - plain[frame][1] for frame in poked] == [1000] * 4
    rig.ok("seek 2")
    assert look(rig) == plain[2]
    assert rig.ok(f"seekLine 3 {at('return doubled')} 2; eval doubled") == 1002
    rig.ok("seek 6; undo")
    assert look(rig) == plain[6]
    rig.ok("redo")
    assert look(rig) == poked[6]
    assert rig.ok("verify") is None


@each_kind
def test_a_live_poke_at_a_line_is_in_recordings_searches_and_profiles(start, kind, at, tmp_path):
    rig = start(
        walker(kind, FRAME + "\nif n == 2:\n    kept = twice(50)", HELPER + "\nkept = seen = 0").replace(
            "global x, n", "global x, n, kept"
        )
    )
    rig.ok(f"breakAt {at('kept = twice')}; step 5; unbreak; stepInto; stepOver")  # This line has not been counted.
    assert "there is no attribute" in rig.fails("poke value.nothing 1")
    level = rig.ok("where")[-1]["variables"]
    rig.ok(f"poke {level}.doubled 7; poke seen 1; poke x 5000; step 3")
    after = look(rig)
    assert rig.ok("eval kept") == 7
    assert "in frame 2, at line" in rig.ok("pokes")[0]["place"]
    change = rig.ok("whoChanged seen")
    assert (change["frame"], change["edit"], change["new"]) == (2, "poke seen 1", 1)
    assert rig.ok("whoChanged kept")["new"] == 7
    rig.ok("profile 2; hotspots 1 3; saveRecording poked.fsrec")
    assert look(rig) == after
    assert rig.logged("warning") == []
    moved = tmp_path / "moved" / "game.py"
    moved.parent.mkdir()
    moved.write_text((tmp_path / "game.py").read_text())
    assert results(moved, "--replay", "poked.fsrec", "+verify", "+eval kept, x")[1] == [7, after[1]]


@each_kind
def test_a_poke_while_the_game_loads_is_repeated_and_can_be_removed(start, kind, at):
    rig = start(walker(kind, FRAME, HELPER + "\nx = twice(2)"))
    plain = walk(rig, 2)
    rig.ok(f"seekLine 0 {at('return doubled')}; poke doubled 104; seek 2")
    assert look(rig)[1] == plain[2][1] + 100
    assert rig.ok("verify; eval x") == plain[2][1] + 100
    rig.ok("unpoke doubled")
    assert look(rig) == plain[2]


def test_a_poke_whose_line_no_longer_runs_says_so_and_one_at_a_raise_is_refused(start, at):
    frame = "if pace == 10:\n    x += twice(1)\ntry:\n    {}[n]\nexcept KeyError:\n    pass"
    rig = start(walker("native", frame, HELPER))
    rig.ok(f"step 3; seekLine 2 {at('return doubled')}; poke doubled 9; seek 0; set pace 3; seek 3")
    assert rig.ok("pokes")[0]["error"] == "the frame did not come to its line"
    assert "has raised" in rig.fails("breakOnRaise; step; poke x 1")
