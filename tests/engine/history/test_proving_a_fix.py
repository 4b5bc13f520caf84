"""A replay proves a fix only if it reaches the frame that crashed by the recorded frames."""

from pathlib import Path

import pytest
from support import headless
from timed_games import each_kind, walker

from framescope.app.testing import assert_replays
from framescope.engine.history.recording.reader import read_recording

BUG = "if x >= 200: [][0]"
FIX = "x = min(x, 200)"
DODGE = f"x -= 5 * (n >= 4)\n{BUG}"  # The bug is still there, and is no longer reached in time.


def crash(start, kind):
    """Run a game into BUG, and save the recording."""
    rig = start(walker(kind, BUG))
    assert "IndexError" in rig.fails("step 45")
    rig.ok("saveRecording crash.fsrec")
    return rig


def reopen(start, kind, each_frame):
    """Open the recording of that crash, with EACH_FRAME in place of BUG."""
    crash(start, kind)
    return start(walker(kind, each_frame), recording=read_recording(Path("crash.fsrec")))


@each_kind
def test_assert_replays_fails_if_the_replay_parts_before_the_crash(start, write, kind):
    crash(start, kind)
    game = write(walker(kind, DODGE))
    with pytest.raises(AssertionError, match="parts from the recording at frame 4, before frame"):
        assert_replays(game, "crash.fsrec")
    assert_replays(game, "crash.fsrec", accept=True)


@each_kind
@pytest.mark.parametrize("first", ["status", "seek 12", "seek 12; reload restart"])
def test_verify_fails_each_time_until_the_changed_picture_is_accepted(start, kind, first):
    rig = reopen(start, kind, DODGE)
    rig.ok(first)
    for _ in range(2):
        assert "at frame 4," in rig.fails("verify")
        assert rig.engine.frame == 3
    assert not any("no longer fails" in text for text in rig.logged("notice"))
    rig.ok("verify accept; verify")


@each_kind
@pytest.mark.parametrize("is_reopened", [False, True])
def test_a_true_fix_passes_after_a_false_one(start, write, kind, is_reopened):
    rig = reopen(start, kind, BUG) if is_reopened else crash(start, kind)
    write(walker(kind, DODGE))
    assert "at frame 4," in rig.fails("verify")
    write(walker(kind, FIX))
    rig.ok("verify")
    assert "no longer fails with IndexError" in rig.logged("notice")[-1]


def test_a_cvar_or_an_early_end_that_avoids_the_crash_proves_nothing(start, write):
    rig = reopen(start, "pygame", BUG)
    assert "at frame 6," in rig.fails("seek 5; set pace 1; verify")
    write(walker("pygame", "if n == 3: raise SystemExit"))
    assert "at frame 3," in rig.fails("verify")


def test_accept_does_not_excuse_a_crash(start):
    rig = reopen(start, "native", f"x += n == 2\n{BUG}")
    assert "IndexError" in rig.fails("verify accept")


def test_a_native_segfault_counts_as_a_crash(write):
    game = write(walker("native", "if x >= 200: ctypes.string_at(1)", "import ctypes"))
    headless(game, "--record", "crash.fsrec", "+step 45")
    write(walker("native", "x -= 5 * (n >= 4)"))
    _, replies = headless(game, "--replay", "crash.fsrec", "+verify")
    assert "at frame 4," in replies[0]["error"]
