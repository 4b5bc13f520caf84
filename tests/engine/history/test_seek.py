import os
import signal

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import hosted, native, wait_until
from timed_games import each_kind, each_path, look, walk, walker

from framescope.engine.core.commands.registry import Source
from framescope.engine.core.journal.cursor import InputState
from framescope.engine.core.journal.journal import Journal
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
    rig, held, sets, cursor = start(walker(kind), sets=[f"com_rewind {path}"]), [False], {}, 0
    for move, amount in [("step", 30), *moves]:
        if move == "set":
            rig.ok(f"set pace {amount}")
            sets = {frame: pace for frame, pace in sets.items() if frame < cursor} | {cursor: amount}
        elif move == "seek":
            rig.ok(f"seek {(cursor := round(amount * (len(held) - 1)))}")
        else:
            if move == "key":
                rig.ok(f"key right {'up' if held[cursor] else 'down'}")
                held[cursor + 1 :] = [not held[cursor]]
                sets = {frame: pace for frame, pace in sets.items() if frame <= cursor}
            rig.ok(f"step {amount}")
            cursor += amount
            held += held[-1:] * (cursor + 1 - len(held))
        assert (rig.engine.frame, rig.engine.journal.newest) == (cursor, len(held) - 1)
    seen = [look(rig), rig.ok(f"seek {len(held) - 1}") or look(rig)]
    assert rig.ok("history")["method"] == path
    hashes = list(rig.engine.journal.hashes)

    straight, expected = start(walker(kind), sets=["com_rewind restart"]), {}
    for frame in range(len(held)):
        if frame:
            straight.ok(f"key right {'down' if held[frame] else 'up'}; step")
        if frame in sets:
            straight.ok(f"set pace {sets[frame]}")
        if frame in (cursor, len(held) - 1):
            expected[frame] = look(straight)
    assert seen == [expected[cursor], expected[len(held) - 1]]
    assert hashes == list(straight.engine.journal.hashes)


@each_kind
@each_path
def test_cvars_events_and_the_log_go_back_with_the_game(start, kind, path):
    rig = start(walker(kind, "print('frame', n)"), sets=[f"com_rewind {path}", "pace 7"])
    rig.ok("step 5; key right down; step 5; set pace 20; step 5")
    newest = look(rig)
    rig.ok("seek 9")
    assert (rig.ok("get pace"), [event["frame"] for event in rig.ok("events")]) == (7, [6])
    assert rig.target.status().held_keys == ("right",)
    assert rig.ok("step; get pace") == 20
    rig.ok("back 6")
    assert (rig.engine.frame, rig.ok("events"), rig.target.status().held_keys) == (4, [], ())
    assert (rig.ok("back 99"), rig.engine.frame) == (None, 0)
    assert rig.fails("seek 16") == "there is no frame 16: the history goes from 0 to 15"
    assert "there is no frame -1" in rig.fails("seek -1")
    rig.ok("step 15")
    assert look(rig) == newest
    assert rig.logged("stdout") == [f"frame {n}" for n in range(1, 16)]

    rig.ok("seek 13; set pace 1; step 2")
    lines = [line for line in rig.lines if line.channel == "stdout"]
    assert [line.text for line in lines if line.is_outdated(rig.target.status().outdated)] == ["frame 14", "frame 15"]
    assert [line.text for line in lines[15:]] == ["frame 14", "frame 15"]
    assert rig.ok("restart; get pace") == 1


@each_kind
def test_later_edits_stay_except_those_to_the_same_name(start, kind):
    header = "other = Cvar('other', 1)" if kind == "native" else "other = 1"
    rig = start(walker(kind, header=header))
    rig.ok("step 10; set pace 20; set other 2; step 10; seek 5; set pace 30; seek 20")
    assert (rig.ok("get pace"), rig.ok("get other")) == (30, 2)
    assert [rig.ok(f"seek {frame}; get pace") for frame in (4, 5)] == [10, 30]


@each_kind
@each_path
def test_new_input_starts_a_future_and_the_one_it_replaced_comes_back(start, kind, path):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    assert rig.fails("future") == "no future has been replaced"
    old = rig.ok("step 50") or look(rig)
    new = rig.ok("seek 20; key right down; step 10") or look(rig)
    assert (rig.ok("history")["newest"], rig.ok("history")["futures"]) == (30, [{"from": 20, "to": 50}])
    assert (rig.ok("future"), rig.engine.frame) == (None, 20)
    assert (rig.ok("seek 50") or look(rig)) == old
    assert rig.target.status().held_keys == ()
    assert (rig.ok("future 1; step 10") or look(rig)) == new
    assert rig.target.status().held_keys == ("right",)
    rig.ok("verify")


@each_kind
def test_a_hand_takes_over_only_by_pressing_something(start, kind):
    rig = start(walker(kind))

    def hand(text):
        rig.ok(text, Source.VIEWPORT)

    hand("key right down")
    rig.ok("step 20; seek 5")
    hand("mouse 9 9; key lalt down; key lalt up; key right up")
    rig.ok("step 17")
    assert rig.ok("history")["futures"] == []
    assert [(event["frame"], event["kind"]) for event in rig.ok("events")] == [(1, "keydown"), (21, "keyup")]
    rig.ok("seek 5")
    hand("key space down")
    rig.ok("step")
    assert (rig.engine.journal.newest, rig.target.status().held_keys) == (6, ("space",))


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
    frames = [rig.tick_at(now) and rig.engine.frame for now in (1000, 1039, 1040, 1057, 1087)]
    assert frames == [2, 2, 3, 4, 5]
    assert [rig.engine.journal.input_of(frame).dt_ms for frame in range(1, 6)] == [*recorded, 30]


@each_kind
@each_path
def test_a_crash_can_be_left_behind_and_its_frame_tried_with_another_value(start, kind, path):
    rig = start(walker(kind, "if n == 30: 1 / (pace - 10)"), sets=[f"com_rewind {path}"])
    seen = walk(rig, 29)
    assert "frame 30: ZeroDivisionError" in rig.fails("step")
    assert (rig.ok("seek 29") or look(rig), rig.engine.state) == (seen[29], "paused")
    assert "frame 30: ZeroDivisionError" in rig.fails("step")
    rig.ok("back 2; set pace 11; step 10")
    assert (rig.engine.frame, rig.engine.journal.ending) == (37, None)
    assert "frame 30: ZeroDivisionError" in rig.fails("seek 10; set pace 10; seek 37")
    rig.ok("seek 10; set pace 12; seek 37")


@each_kind
def test_a_game_that_has_ended_can_be_gone_back_into(start, kind):
    rig = start(walker(kind, "if x > 300: raise SystemExit"))
    rig.ok("step 99")
    ended = rig.engine.frame
    assert (rig.ok("back 5; status")["state"], rig.ok("step 99; status")["state"]) == ("paused", "ended")
    assert rig.engine.frame == ended
    assert "the game now ends at frame" in rig.fails(f"seek 0; set pace 99; seek {ended}")


@each_kind
@each_path
def test_a_loop_plays_round_and_a_set_in_it_applies_from_its_start(start, kind, path):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    rig.ok("step 12; key right down; step 28")
    before = rig.ok("loop 10 20; step 5; eval x")
    assert (rig.ok("step 20; eval x"), rig.engine.frame) == (before, 15)
    for pace in (11, 12, 13):
        assert rig.ok(f"slide pace {pace}; eval x") == before + (pace - 10) * (2 + 3 * 3)
    assert (rig.engine.frame, [edit.value for edit in rig.engine.journal.edits[10]]) == (15, [11, 13])
    rig.ok("key right up; step 3; loop; seek 40; verify")
    assert rig.ok("history")["futures"] == []
    assert "must end after it begins" in rig.fails("loop 9 9")


@each_kind
def test_a_long_seek_shows_its_progress_and_can_be_cancelled(start, kind):
    rig = start(walker(kind), sets=["com_rewind restart"])
    seen = walk(rig, 60)
    rig.ok("step 3000")
    replies = rig.submit("seek 3000")
    rig.until(lambda: 10 < rig.engine.frame < 50)
    assert rig.target.status().seeking == (0, 3000)
    rig.ok("cancel")
    assert (replies[0].error, rig.target.status().seeking) == ("cancelled", None)
    assert rig.ok("eval x") == seen[rig.engine.frame][1]


def test_the_demos_menus_maps_saves_and_language_all_replay(start, home):
    rig = start(command_names=[])
    rig.ok("step 2; set s_volume 0.5; menu options; step 2; closeMenu; key return down; step 3; key return up")
    rig.ok("key right down; step 40; saveGame; set sys_lang spanish; step 30; loadGame; step 5; set s_volume 1")
    (save,) = home.rglob("*.save")
    picture, _ = rig.ok("hash"), save.unlink()
    assert [rig.ok(f"{route}; hash") for route in ("seek 3; seek 82", "verify")] == [picture] * 2
    assert (rig.ok("history")["why"], rig.logged("warning"), rig.ok("get s_volume")) == ("", [], 1)


def test_what_the_game_commanded_moves_with_a_changed_past_and_saves_are_not_repeated(start, home):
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
    assert [rig.ok(f"seek {frame}; get level") for frame in (19, 20)] == [1, 2]
    rig.ok("seek 0; set pace 2")
    assert [rig.ok(f"seek {frame}; get level") for frame in (30, 9, 10)] == [2, 1, 2]
    rig.ok("verify")
    assert not save.exists()


def copies(rig):
    live = int(rig.engine.game.facts()["process"])
    family = psutil.Process().children(recursive=True)
    return [each for each in family if each.pid != live and "launch.py" in " ".join(_words(each))]


def _words(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_checkpoints_keep_within_the_budget_and_go_with_the_game(start):
    rig = start(walker("pygame", "ballast[::4096] = bytes([n % 256]) * 1024", "ballast = bytearray(4 << 20)"))
    rig.ok("set com_historyMB 60")
    for _ in range(30):
        rig.ok("step 30")
    kept = rig.ok("history")["checkpoints"]
    wait_until(lambda: len(copies(rig)) == len(rig.ok("history")["checkpoints"]), "exits")
    family = copies(rig)
    assert len(kept) > 2
    assert kept[-1] >= 870
    assert sum(each.memory_full_info().pss for each in family) <= 60e6
    rig.ok("seek 100; restart")
    assert not any(each.is_running() for each in family)


def test_a_checkpoint_that_was_killed_is_done_without_and_a_woken_ones_death_is_told(start):
    rig = start(walker("pygame"))
    seen = walk(rig, 70)
    for copy in copies(rig):
        copy.kill()
    assert (rig.ok("seek 65") or look(rig), rig.ok("seek 40") or look(rig)) == (seen[65], seen[40])
    assert rig.logged("error") == []
    os.kill(int(rig.engine.game.facts()["process"]), signal.SIGKILL)
    rig.until(lambda: rig.engine.state == "crashed")
    assert "signal 9" in rig.engine.failure.summary
    assert (rig.ok("seek 70") or look(rig)) == seen[70]


class Weightless:
    is_lost = False

    def discard(self):
        pass


@pytest.mark.parametrize("cursor", [36_000, 9_000])
def test_checkpoints_are_dense_near_the_cursor_and_thin_out_away_from_it(cursor):
    checkpoints = CheckpointStore()
    checkpoints.frame_ms = 0.5
    for frame in range(0, 36_001, 100):
        checkpoints.add(CheckpointEntry(frame, (), InputState(), Weightless()))
    for frame in range(cursor - 90, cursor, 10):
        checkpoints.add(CheckpointEntry(frame, (), InputState(), Weightless()))
    checkpoints.thin_out(cursor, pinned=17_100, budget=1)

    def replayed(frame):
        return frame - checkpoints.best_for(frame, Journal(0, 0)).frame

    assert len(checkpoints.kept) < MAX_FORKS
    assert replayed(17_100) == 0
    assert max(map(replayed, range(cursor - 30, cursor))) < 20
    assert 150 < max(map(replayed, range(0, 36_000, 7))) <= 300


def test_one_slow_frame_does_not_bring_checkpoints_closer_together(start):
    rig = start(hosted())
    rig.ok("step 50")
    rig.engine.journal.busy_ms[-1] = 1e6
    rig.ok("step 5")
    scheduler = rig.session.parts.history.seeker.scheduler
    assert scheduler.checkpoints.frame_ms < 1000
