"""A hosted frame that counts as hung may still be working."""

from pathlib import Path

from timed_games import walker

GATED = """
    if n == 3:
        print("at the gate")
        while not os.path.exists("gate"): pass
    """


def start_and_hang(start):
    """Return a rig whose game counts as hung in frame 3, where it waits until the file `gate` is written."""
    rig = start(walker("pygame", GATED))
    replies = rig.submit("step 9")
    rig.until(lambda: rig.logged("stdout"))
    rig.now += 5001
    rig.until(lambda: replies)
    assert "hung in frame 3" in replies[0].error
    return rig


def test_a_second_step_waits_for_a_slow_frame_and_the_game_goes_on(start):
    rig = start_and_hang(start)
    replies = rig.submit("step 10")
    rig.tick_at(rig.now + 1)
    rig.tick_at(rig.now + 20_000)
    assert replies == []
    Path("gate").write_text("")
    rig.until(lambda: replies)
    assert replies[0].ok is True
    assert rig.engine.frame == 12
    assert rig.ok("eval n") == 12
    assert rig.engine.journal.ending is None


def test_the_wait_for_a_slow_frame_times_out_and_pause_ends_it_sooner(start):
    rig = start_and_hang(start)
    for end_the_wait in (lambda: rig.tick_at(rig.now + 30_001), lambda: rig.ok("pause")):
        replies = rig.submit("step 10")
        rig.engine.tick()
        end_the_wait()
        rig.until(lambda replies=replies: replies)
        assert "hung in frame 3" in replies[0].error
    Path("gate").write_text("")
    rig.until(lambda: rig.engine.state == "paused")
    assert rig.ok("eval n") == rig.engine.frame == 3


def test_a_cvar_that_is_set_meanwhile_applies_after_that_frame(start):
    rig = start_and_hang(start)
    rig.ok("set pace 1000")
    Path("gate").write_text("")
    rig.until(lambda: rig.engine.state == "paused")
    assert 1000 < rig.ok("step; eval x") < 1100
    assert list(rig.engine.journal.edits) == [3]


def test_a_replay_gives_a_slow_frame_the_time_that_it_took(start):
    slow = "if n == 2: threading.Event().wait(0.6)"
    rig = start(walker("pygame", slow, "import threading"), sets=["com_hangSeconds 0.05"])
    rig.ok("step 4")
    replies = rig.submit("verify")
    rig.until(lambda: rig.engine.frame == 1 and rig.engine.control.is_busy)
    rig.now += 60
    rig.until(lambda: replies)
    assert replies[0].error == ""
    assert rig.engine.frame == 4
