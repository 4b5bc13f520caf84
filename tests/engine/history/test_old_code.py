"""Going back uses the code of that time. `verify`, `restart` and `reload restart` try the files as they are."""

from pathlib import Path

import pytest
from timed_games import each_kind, each_path, walker

from framescope.engine.history.recording.reader import read_recording

LATE = "if n >= 10:\n    import late\n    total[0] += late.gain()"


def source(kind, gain):
    """Return a game that adds GAIN to `total` in each frame. That is never drawn, so no hash shows a wrong replay."""
    return walker(kind, "total[0] += gain()", f"total = [0]\ndef gain(): return {gain}")


@each_kind
@each_path
def test_an_edit_that_was_not_reloaded_is_not_in_the_past(start, write, kind, path):
    rig = start(source(kind, 1), sets=[f"com_rewind {path}"])
    rig.ok("step 20")
    write(source(kind, 100))
    rig.ok("back 1")
    assert rig.ok("eval total[0]") == 19
    write("def broken(")
    rig.ok("seek 0; step 25")
    assert rig.ok("eval total[0]") == 25
    assert rig.logged("warning") == []


@each_kind
@pytest.mark.parametrize("command", ["verify", "reload restart", "restart; step 20"])
def test_the_new_code_is_tried_on_request(start, write, kind, command):
    rig = start(source(kind, 1), sets=["com_rewind restart"])
    rig.ok("step 20")
    write(source(kind, 100))
    rig.ok(f"{command}")
    assert rig.ok("eval total[0]") == 2000
    write(source(kind, 5))
    rig.ok("back 1")
    assert rig.ok("eval total[0]") == 1900


@each_kind
def test_verify_tries_an_edit_that_puts_an_earlier_version_back(start, write, kind):
    rig = start(source(kind, 1))
    for gain in (2, 3):
        write(source(kind, gain))
        rig.ok("step 5; reload")
    rig.ok("step 5; verify")
    assert rig.ok("eval total[0]") == 5 + 10 + 15
    write(source(kind, 2))
    rig.ok("verify")
    assert rig.ok("eval total[0]") == 30
    rig.ok("back 5")
    assert rig.ok("eval total[0]") == 20


@each_kind
def test_verify_of_a_recording_tries_an_edit_that_came_after_it_was_opened(start, write, kind):
    start(source(kind, 1)).ok("step 5; saveRecording run.fsrec")
    rig = start(source(kind, 1), recording=read_recording(Path("run.fsrec")))
    write(source(kind, 7))
    rig.ok("verify")
    assert rig.ok("eval total[0]") == 35


@each_kind
def test_new_code_that_does_not_load_leaves_the_history_on_the_old_code(start, write, kind):
    rig = start(source(kind, 1))
    rig.ok("step 20")
    write(source(kind, 100).replace("total = [0]", "total = [typo]"))
    assert "NameError" in rig.fails("verify")
    rig.ok("seek 15")
    assert rig.ok("eval total[0]") == 15
    write(source(kind, 100))
    rig.ok("verify")
    assert rig.ok("eval total[0]") == 2000


@each_kind
@each_path
def test_a_module_that_is_imported_late_has_the_code_of_that_time(start, write, kind, path):
    write("def gain(): return 1", "late.py")
    rig = start(walker(kind, LATE, "total = [0]"), sets=[f"com_rewind {path}"])
    rig.ok("step 19")
    assert rig.ok("eval total[0]") == 10
    write("def gain(): return 100", "late.py")
    rig.ok("seek 2; seek 18")
    assert rig.ok("eval total[0]") == 9
    reloaded = rig.ok("seek 2; reload")
    assert reloaded["files"] == [str(Path("late.py").absolute())]
    rig.ok("seek 19")
    assert rig.ok("eval total[0]") == 1000
    rig.ok("seek 0; seek 18")
    assert rig.ok("eval total[0]") == 900
    rig.ok("verify")
    assert rig.ok("eval total[0]") == 1000


@each_kind
def test_a_module_that_the_game_generates_is_not_replaced_by_an_earlier_version(start, kind):
    generate = """
        if n == 5:
            with open("made.py", "w") as file: file.write(f"PACE = {pace}")
            import made
            total[0] = made.PACE
        """
    Path("made.py").touch()
    rig = start(walker(kind, generate, "total = [0]"))
    rig.ok("step 6")
    assert rig.ok("eval total[0]") == 10
    assert [Path(file).name for file in rig.engine.replay.versions.originals] == ["game.py"]


def test_an_edit_that_has_been_verified_does_not_excuse_a_later_divergence(start, write):
    rig = start(source("pygame", 1))
    rig.ok("step 5")
    write(source("pygame", 2))
    rig.ok("verify; eval random.random(); step 5")
    assert "differs from what was recorded" in rig.fails("verify")
