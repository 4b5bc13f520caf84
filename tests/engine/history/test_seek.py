"""Seeking puts the game, its cvars, its input and its log back to any frame."""

import os
import signal

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from marks import needs_fork
from support import hosted, native, wait_until
from timed_games import each_kind, each_path, look, method_of, results_after, results_at, walk, walker

from framescope.engine.core.commands.registry import Source
from framescope.engine.core.game import Checkpoint
from framescope.engine.core.journal.journal import Journal
from framescope.engine.core.journal.replay import InputState
from framescope.engine.history.checkpoint_store import MAX_FORKS, CheckpointEntry, CheckpointStore

MOVES = st.lists(
    st.tuples(st.just("step"), st.integers(1, 45))
    | st.tuples(st.just("seek"), st.floats(0, 1))
    | st.tuples(st.just("key"), st.integers(1, 9))
    | st.tuples(st.just("set"), st.integers(1, 99)),
    min_size=6,
    max_size=14,
)


@each_kind
@each_path
@settings(max_examples=settings().max_examples // 40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(moves=MOVES)
def test_any_mix_of_steps_seeks_keys_and_sets_agrees_with_a_straight_run(start, kind, path, moves):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    held = [False]  # for each frame, whether the right key is down
    sets = {}  # the pace that was set after a frame
    cursor = 0
    for move, amount in [("step", 30), *moves]:
        if move == "set":
            rig.ok(f"set pace {amount}")
            sets = {frame: pace for frame, pace in sets.items() if frame < cursor} | {cursor: amount}
        elif move == "seek":
            cursor = round(amount * (len(held) - 1))
            rig.ok(f"seek {cursor}")
        else:
            if move == "key":
                rig.ok(f"key right {'up' if held[cursor] else 'down'}")
                held[cursor + 1 :] = [not held[cursor]]
                sets = {frame: pace for frame, pace in sets.items() if frame <= cursor}
            rig.ok(f"step {amount}")
            cursor += amount
            held += held[-1:] * (cursor + 1 - len(held))
        assert rig.engine.frame == cursor
        assert rig.engine.journal.newest == len(held) - 1
    at_cursor = look(rig)
    rig.ok(f"seek {len(held) - 1}")
    at_newest = look(rig)
    assert rig.ok("history")["method"] == method_of(kind, path)
    hashes = list(rig.engine.journal.hashes)

    straight = start(walker(kind), sets=["com_rewind restart"])
    expected = {}
    for frame in range(len(held)):
        if frame:
            straight.ok(f"key right {'down' if held[frame] else 'up'}; step")
        if frame in sets:
            straight.ok(f"set pace {sets[frame]}")
        if frame in (cursor, len(held) - 1):
            expected[frame] = look(straight)
    assert at_cursor == expected[cursor]
    assert at_newest == expected[len(held) - 1]
    assert hashes == list(straight.engine.journal.hashes)


@each_kind
@each_path
def test_cvars_events_and_the_log_go_back_with_the_game(start, kind, path):
    rig = start(walker(kind, "print('frame', n)"), sets=[f"com_rewind {path}", "pace 7"])
    rig.ok("step 5; key right down; step 5; set pace 20; step 5")
    newest = look(rig)
    rig.ok("seek 9")
    assert rig.ok("get pace") == 7
    assert [event["frame"] for event in rig.ok("events")] == [6]
    assert rig.target.status().held_keys == ("right",)
    rig.ok("step")
    assert rig.ok("get pace") == 20
    rig.ok("back 6")
    assert rig.engine.frame == 4
    assert rig.ok("events") == []
    assert rig.target.status().held_keys == ()
    rig.ok("back 99")
    assert rig.engine.frame == 0
    assert rig.fails("seek 16") == "there is no frame 16: the history goes from 0 to 15"
    assert "there is no frame -1" in rig.fails("seek -1")
    rig.ok("step 15")
    assert look(rig) == newest
    assert rig.logged("stdout") == [f"frame {n}" for n in range(1, 16)]

    rig.ok("seek 13; set pace 1; step 2")
    lines = [line for line in rig.lines if line.channel == "stdout"]
    assert [line.text for line in lines if line.is_outdated(rig.target.status().outdated)] == ["frame 14", "frame 15"]
    assert [line.text for line in lines[15:]] == ["frame 14", "frame 15"]
    rig.ok("restart")
    assert rig.ok("get pace") == 1


@each_kind
def test_later_edits_stay_except_those_to_the_same_name(start, kind):
    header = "other = Cvar('other', 1)" if kind == "native" else "other = 1"
    rig = start(walker(kind, header=header))
    rig.ok("step 10; set pace 20; set other 2; step 10; seek 5; set pace 30; seek 20")
    assert rig.ok("get pace") == 30
    assert rig.ok("get other") == 2
    assert results_at(rig, (4, 5), "get pace") == [10, 30]


@each_kind
@each_path
def test_new_input_starts_a_future_and_the_one_it_replaced_comes_back(start, kind, path):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    assert rig.fails("future") == "no future has been replaced"
    rig.ok("step 50")
    old = look(rig)
    rig.ok("seek 20; key right down; step 10")
    new = look(rig)
    assert rig.ok("history")["newest"] == 30
    assert rig.ok("history")["futures"] == [{"from": 20, "to": 50}]
    rig.ok("future")
    assert rig.engine.frame == 20
    rig.ok("seek 50")
    assert look(rig) == old
    assert rig.target.status().held_keys == ()
    rig.ok("future 1; step 10")
    assert look(rig) == new
    assert rig.target.status().held_keys == ("right",)
    rig.ok("verify")


@each_kind
def test_in_the_past_only_a_press_by_the_user_starts_a_new_future(start, kind):
    rig = start(walker(kind))

    def user_input(text):
        rig.ok(text, Source.VIEWPORT)

    user_input("key right down")
    rig.ok("step 20; seek 5")
    user_input("mouse 9 9; key lalt down; key lalt up; key right up")
    rig.ok("step 17")
    assert rig.ok("history")["futures"] == []
    assert [(event["frame"], event["kind"]) for event in rig.ok("events")] == [(1, "keydown"), (21, "keyup")]
    rig.ok("seek 5")
    user_input("key space down")
    rig.ok("step")
    assert rig.engine.journal.newest == 6
    assert rig.target.status().held_keys == ("space",)


@each_kind
def test_resuming_replays_at_the_recorded_pace_and_then_goes_live(start, kind):
    rig = start(walker(kind), live=True)
    rig.ok("resume")
    for now in (0, 20, 60, 77):
        rig.tick_at(now)
    rig.ok("pause")
    recorded = [rig.engine.journal.input_of(frame).dt_ms for frame in range(1, 5)]
    rig.now = 1000
    rig.ok("seek 1; resume")
    frames = []
    for now in (1000, 1039, 1040, 1057, 1087):
        rig.tick_at(now)
        frames.append(rig.engine.frame)
    assert frames == [2, 2, 3, 4, 5]
    assert [rig.engine.journal.input_of(frame).dt_ms for frame in range(1, 6)] == [*recorded, 30]


@each_kind
@each_path
def test_a_crash_can_be_left_behind_and_its_frame_tried_with_another_value(start, kind, path):
    rig = start(walker(kind, "if n == 30: 1 / (pace - 10)"), sets=[f"com_rewind {path}"])
    looks = walk(rig, 29)
    assert "frame 30: ZeroDivisionError" in rig.fails("step")
    rig.ok("seek 29")
    assert look(rig) == looks[29]
    assert rig.engine.state == "paused"
    assert "frame 30: ZeroDivisionError" in rig.fails("step")
    rig.ok("back 2; set pace 11; step 10")
    assert rig.engine.frame == 37
    assert rig.engine.journal.ending is None
    assert "frame 30: ZeroDivisionError" in rig.fails("seek 10; set pace 10; seek 37")
    rig.ok("seek 10; set pace 12; seek 37")


@each_kind
def test_going_back_works_after_the_game_has_ended(start, kind):
    rig = start(walker(kind, "if x > 300: raise SystemExit"))
    rig.ok("step 99")
    ended = rig.engine.frame
    rig.ok("back 5")
    assert rig.ok("status")["state"] == "paused"
    rig.ok("step 99")
    assert rig.ok("status")["state"] == "ended"
    assert rig.engine.frame == ended
    assert "the game now ends at frame" in rig.fails(f"seek 0; set pace 99; seek {ended}")


@each_kind
def test_a_long_seek_shows_its_progress_and_can_be_cancelled(start, kind, monkeypatch):
    monkeypatch.setattr("framescope.engine.history.batch_planner._MAX_FRAMES", 8)
    rig = start(walker(kind), sets=["com_rewind restart"])
    looks = walk(rig, 60)
    rig.ok("step 3000")
    replies = rig.submit("seek 3000")
    rig.until(lambda: 10 < rig.engine.frame < 50)
    assert rig.target.status().seeking == (0, 3000)
    rig.ok("cancel")
    assert replies[0].error == "cancelled"
    assert rig.target.status().seeking is None
    assert rig.ok("eval x") == looks[rig.engine.frame][1]


def test_the_demos_menus_maps_saves_and_language_all_replay(start, home):
    rig = start(command_names=[])
    rig.ok("step 2; set s_volume 0.5; menu options; step 2; closeMenu; key return down; step 3; key return up")
    rig.ok("key right down; step 40; saveGame; set sys_lang spanish; step 30; loadGame; step 5; set s_volume 1")
    (save,) = home.rglob("*.save")
    picture = rig.ok("hash")
    save.unlink()
    assert results_after(rig, ("seek 3; seek 82", "verify"), "hash") == [picture] * 2
    assert rig.ok("history")["why"] == ""
    assert rig.logged("warning") == []
    assert rig.ok("get s_volume") == 1


def test_the_games_own_commands_follow_a_changed_past_and_saves_are_not_repeated(start, home):
    body = """
        def frame(self, engine):
            self.count += pace.value
            if self.count == 20: engine.command("set level 2; saveGame")
        def render(self, draw): draw.rect(self.count, level.value, 2, 2)
        def save_state(self): return self.count
        """
    rig = start(native(body, "pace, level = Cvar('pace', 1), Cvar('level', 1)"))
    rig.ok("step 30")
    (save,) = home.rglob("*.save")
    save.unlink()
    assert results_at(rig, (19, 20), "get level") == [1, 2]
    rig.ok("seek 0; set pace 2")
    assert results_at(rig, (30, 9, 10), "get level") == [2, 1, 2]
    rig.ok("verify")
    assert not save.exists()


def checkpoint_processes(rig):
    live = int(rig.engine.game.facts()["process"])
    children = psutil.Process().children(recursive=True)
    return [child for child in children if child.pid != live and "launch.py" in " ".join(command_line(child))]


def command_line(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


@needs_fork
def test_checkpoints_keep_within_the_budget_and_end_on_a_restart(start):
    rig = start(walker("pygame", "ballast[::4096] = bytes([n % 256]) * 1024", "ballast = bytearray(4 << 20)"))
    rig.ok("set com_historyMB 60")
    for _ in range(30):
        rig.ok("step 30")
    frames = rig.ok("history")["checkpoints"]
    wait_until(
        lambda: len(checkpoint_processes(rig)) == len(rig.ok("history")["checkpoints"]),
        "the dropped checkpoints to exit",
    )
    processes = checkpoint_processes(rig)
    assert len(frames) > 2
    assert frames[-1] >= 870
    assert sum(process.memory_full_info().pss for process in processes) <= 60e6
    rig.ok("seek 100; restart")
    assert not any(process.is_running() for process in processes)


@needs_fork
def test_a_seek_skips_killed_checkpoints_and_the_death_of_a_restored_game_is_reported(start):
    rig = start(walker("pygame"))
    looks = walk(rig, 70)
    for process in checkpoint_processes(rig):
        process.kill()
    rig.ok("seek 65")
    assert look(rig) == looks[65]
    rig.ok("seek 40")
    assert look(rig) == looks[40]
    assert rig.logged("error") == []
    os.kill(int(rig.engine.game.facts()["process"]), signal.SIGKILL)
    rig.until(lambda: rig.engine.state == "crashed")
    assert "signal 9" in rig.engine.failure.summary
    rig.ok("seek 70")
    assert look(rig) == looks[70]


class EmptyCheckpoint(Checkpoint):
    def weigh(self):
        return 0


@pytest.mark.parametrize("cursor", [36_000, 9_000])
def test_checkpoints_are_dense_near_the_cursor_and_thin_out_away_from_it(cursor):
    checkpoints = CheckpointStore()
    checkpoints.frame_ms = 0.5
    for frame in range(0, 36_001, 100):
        checkpoints.add(CheckpointEntry(frame, (), InputState(), EmptyCheckpoint()))
    for frame in range(cursor - 90, cursor, 10):
        checkpoints.add(CheckpointEntry(frame, (), InputState(), EmptyCheckpoint()))
    checkpoints.thin_out(cursor, pinned=17_100, budget=1)

    def frames_to_replay(frame):
        return frame - checkpoints.best_for(frame, Journal(0, 0)).frame

    assert len(checkpoints.entries) < MAX_FORKS
    assert frames_to_replay(17_100) == 0
    assert max(map(frames_to_replay, range(cursor - 30, cursor))) < 20
    assert 150 < max(map(frames_to_replay, range(0, 36_000, 7))) <= 300


def test_one_slow_frame_does_not_bring_checkpoints_closer_together(start):
    rig = start(hosted())
    rig.ok("step 50")
    rig.engine.journal.busy_ms[-1] = 1e6
    rig.ok("step 5")
    scheduler = rig.session.parts.history.seeker.scheduler
    assert scheduler.checkpoints.frame_ms < 1000
