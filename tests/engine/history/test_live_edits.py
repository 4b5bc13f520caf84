"""Edits to a game that runs in real time are journalled at the frame where they took effect."""

import random

import pytest
from timed_games import each_kind, look, walker


def source(kind, gain):
    return walker(kind, "x += gain()", f"def gain(): return {gain}")


def run_frames(rig, count):
    """Let real time pass until COUNT more frames have run. The next one is always overdue."""
    until = rig.engine.frames_seen + count
    run_until(rig, lambda: rig.engine.frames_seen >= until)


def run_until(rig, condition):
    """Tick until CONDITION holds. The clock moves on by a frame before each tick that finds the game idle."""

    def pass_time_and_check():
        if not rig.engine.control.is_busy:
            rig.now += 17
        return condition()

    rig.until(pass_time_and_check)


def do_while_running(rig, text):
    replies = rig.submit(text)
    run_until(rig, lambda: replies)
    assert replies[0].ok, replies[0].error


def start_running(start, kind):
    rig = start(source(kind, 1), live=True, sets=["com_hotReload 0", "com_hangSeconds 3600"])
    rig.ok("resume")
    run_frames(rig, 3)
    return rig


@each_kind
@pytest.mark.parametrize("seed", range(3))
def test_random_edits_to_a_running_game_replay_as_they_happened(start, write, kind, seed):
    chance = random.Random(seed)
    rig = start_running(start, kind)
    rig.ok("set pace 4; savePreset slow")
    looks = {}
    for _ in range(25):
        run_frames(rig, chance.randrange(3))
        if chance.random() < 0.5:  # A hosted game is then in the middle of a frame.
            rig.now += 17
            rig.engine.tick()
        number = chance.randrange(2, 99)
        command = chance.choice([f"set pace {number}", f"poke x {number}", "reload", "loadPreset slow", "undo; redo"])
        if command == "reload":
            write(source(kind, number))
        do_while_running(rig, command)
        if chance.random() < 0.3:
            run_frames(rig, 1)
            rig.ok("pause; step")
            looks[rig.engine.frame] = look(rig)
            rig.ok("step; resume")
            if chance.random() < 0.3:  # The next edits fall in the past, while recorded frames are running.
                rig.ok(f"seek {max(0, rig.engine.frame - 6)}; resume")
                looks = {frame: facts for frame, facts in looks.items() if frame < rig.engine.frame}
    rig.ok("pause; step 8")
    last = looks[rig.engine.frame] = look(rig)
    for frame in chance.sample(list(looks), len(looks)):
        rig.ok(f"seek {frame}")
        assert look(rig) == looks[frame]
    rig.ok("verify")
    assert look(rig) == last
    assert rig.logged("warning") == rig.logged("error") == []


@each_kind
def test_a_poke_is_journalled_before_the_frame_that_was_due(start, kind):
    rig = start_running(start, kind)
    do_while_running(rig, "poke n 1000")
    run_frames(rig, 3)
    rig.ok("pause")
    (frame,) = rig.engine.journal.edits
    assert rig.ok("eval n") == 1000 + rig.engine.frame - frame


@each_kind
@pytest.mark.parametrize("live", [False, True])
def test_a_loop_that_ends_at_the_newest_frame_runs_nothing_live(start, kind, live):
    rig = start(walker(kind), live=live, sets=["com_hangSeconds 3600"])
    rig.ok("step 6; loop 2 6")
    replay = rig.engine.replay
    writes = set()
    replies = rig.submit("wait 5; poke x 3; wait 7; key right down; set pace 2; wait 12")

    def note_writes_and_check():
        writes.add(replay.may_write)
        return replies

    run_until(rig, note_writes_and_check)
    assert replies[0].ok
    assert writes == {False}
    assert len(rig.engine.journal) == 6
    rig.ok("pause; seek 6")
    assert not replay.may_write
    rig.ok("loop; step")
    assert replay.may_write
