import csv
import json
import shutil

import pytest
from support import ROOT, hosted, native
from timed_games import each_kind, each_path, look, walk, walker

from framescope.engine.core.commands.registry import Source

ENDLESS = "any(False for _ in iter(int, 1))"


def exported(rig):
    with open(rig.ok("exportWatches out.csv"), newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@each_kind
@each_path
def test_a_watch_is_filled_in_for_the_past_and_follows_edits(start, kind, path):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    seen = walk(rig, 40)
    assert rig.ok("seek 25; watch x")["value"] == seen[25][1]
    assert look(rig) == seen[25]
    watch = rig.session.parts.debugger.watches[0]
    assert [watch.at(frame) for frame in range(41)] == [0, *(each[1] for each in seen.values())]
    rig.ok("poke x 0")
    column = [int(row[2]) for row in exported(rig)[1:]]
    assert column[24:] == [seen[24][1], *(seen[frame][1] - seen[25][1] for frame in range(25, 41))]
    assert (rig.engine.frame, rig.ok("restart; watches")[0]["value"]) == (25, 0)


def test_in_csv_numbers_get_a_column_each_and_text_stays_text(start):
    rig = start(native(header="texts = ['=1+1', 'a,\"b\"\\n', '-é', \"'x\"]"))
    rig.ok("step 3; watch texts[game.count]; watch -game.count, 0.5; watch 1 // game.count")
    assert exported(rig) == [
        ["frame", "time_ms", "texts[game.count]", "'-game.count, 0.5[0]", "'-game.count, 0.5[1]", "1 // game.count"],
        ["0", "0", "'=1+1", "0", "0.5", ""],
        ["1", "16", 'a,"b"\n', "-1", "0.5", "1"],
        ["2", "32", "'-é", "-2", "0.5", "0"],
        ["3", "48", "''x", "-3", "0.5", "0"],
    ]


def test_a_trail_has_an_objects_last_places(start):
    rig = start(native("x = y = 0\ndef frame(self, engine): self.x, self.y = self.x + 1, 7"))
    rig.ok("step 200; trail game; back 10")
    (trail,) = rig.target.display().outlines.trails
    assert (trail[0], trail[-1], len(trail)) == ((10, 7), (190, 7), 181)


@each_kind
def test_break_pauses_after_the_frame_that_turns_it_true_but_not_in_a_seek(start, kind):
    rig = start(walker(kind))
    rig.ok("break n % 10 >= 7")
    assert [rig.do("step 100").frame for _ in range(3)] == [7, 17, 27]
    assert [rig.do(text).frame for text in ("seek 8", "step 100", "seek 2", "seek 27", "unbreak; step 20")] == [
        8, 17, 2, 27, 47,
    ]  # fmt: skip


@each_kind
def test_break_pauses_a_running_game(start, kind):
    rig = start(walker(kind), live=True)
    rig.ok("break n == 5; resume")
    for _ in range(30):
        rig.tick_at(rig.now + 20)
    assert (rig.engine.frame, rig.engine.state, rig.target.status().notice.command) == (5, "paused", ("traceFrame",))


@each_kind
def test_break_on_an_event(start, kind):
    rig = start(walker(kind))
    rig.ok("step 3; key left down; step 3; key enter down; step 9; seek 0; breakOn keydown return")
    assert rig.do("step 50").frame == 7
    assert "key" in rig.fails("breakOn keydown nokey")


def test_break_on_a_pygame_games_own_event(start):
    rig = start(hosted(header="pygame.time.set_timer(pygame.USEREVENT, 90)"))
    rig.ok("step 9")
    frame, _, event = rig.engine.game.own_events()[0]
    assert rig.do(f"seek 0; breakOn {event.key} {event.text}; step 50").frame == frame


@each_kind
@each_path
def test_when_and_last_change_search_without_moving_the_cursor(start, kind, path):
    rig = start(
        walker(kind, "bag[-1][0][0]['k'] = n >= 9", "bag = [*range(1500), [[{'k': False}]]]"),
        sets=[f"com_rewind {path}"],
    )
    seen = walk(rig, 60)
    rig.ok("seek 55")
    for text, frame in (
        (f"when x >= {seen[33][1]}", 33), ("when n == 60", 60), ("when n >= 0", 0), ("when n > 60", None),
        ("when 1 // (n > 20)", 21), ("lastChange bag", 9), ("lastChange n // 50", 50), ("lastChange n", 55),
        ("lastChange update", None),
    ):  # fmt: skip
        assert (text, rig.ok(text), look(rig)) == (text, frame, seen[55])
    assert rig.ok("poke x -1; seek 3; when x < 0") == 55


@each_kind
@pytest.mark.parametrize("command", ["when", "lastChange", "break", "watch"])
def test_a_faulty_or_endless_expression_is_reported_and_harms_nothing(start, kind, command):
    seen = walk(start(walker(kind)), 8)
    rig = start(walker(kind), sets=["com_hangSeconds 1"])
    rig.ok("step 5")
    assert "SyntaxError" in rig.fails(f"{command} x >")
    assert "no answer in" in rig.fails(f"{command} {ENDLESS}")
    reply = rig.do(f"{command} nope")
    assert "NameError" in reply.error + reply.text + str(rig.logged("warning"))
    rig.ok(f"{command} random.random() > 2")
    assert walk(rig, 3) == {frame: seen[frame] for frame in (6, 7, 8)}


def test_a_watch_that_becomes_endless_is_dropped_and_the_game_runs_on(start):
    rig = start(walker("pygame"), sets=["com_hangSeconds 1"])
    assert "no answer" in rig.ok(f"watch n == 3 and {ENDLESS}; step 9; watches")[0]["error"]
    assert rig.engine.frame == 9


def test_a_pygame_game_is_put_back_after_an_expression_that_is_stuck_in_c(start):
    rig = start(walker("pygame", header="import itertools"))
    seen = walk(rig, 5)
    replies = rig.submit("break sum(itertools.count())")
    rig.until(
        lambda: (
            setattr(rig, "now", rig.now + 100 * rig.engine.game.is_held * (rig.engine.control.seek_target is None))
            or replies
        )
    )
    assert "never came to an end" in replies[0].error
    assert (look(rig), rig.ok("breakpoints")) == (seen[5], [])


@each_kind
def test_a_search_that_changes_the_game_says_so_and_is_undone(start, kind):
    rig = start(walker(kind, "x += len(bag)", "bag = list(range(50))"))
    seen = walk(rig, 10)
    assert "may have changed the game" in rig.fails("when bag.pop() < 0")
    assert (look(rig), rig.ok("eval len(bag)"), rig.ok("verify")) == (seen[10], 50, None)


@each_kind
def test_a_frame_that_does_not_repeat_blames_no_expression_when_there_is_none(start, kind):
    rig = start(walker(kind, "x += len(bag)", "bag = list(range(50))"))
    rig.ok("step 10; eval bag.pop(); step 1")
    error = rig.fails("profile 11 traced")
    assert "the `eval` at frame 10" in error
    assert "The expression" not in error


@each_kind
@pytest.mark.parametrize("looking", ["profile 11 traced", "draws", "when x < 0"])
def test_a_replay_that_an_eval_has_spoilt_does_not_undo_that_eval(start, kind, looking):
    rig = start(walker(kind, "x += len(bag)", "bag = list(range(50))"))
    rig.ok("step 10; eval bag.pop(); step 1")
    before = look(rig)
    assert "the `eval` at frame 10" in rig.fails(looking)
    assert (look(rig), rig.ok("eval len(bag)")) == (before, 49)


@each_kind
@pytest.mark.parametrize("command", ["cancel", "pause"])
def test_a_search_shows_progress_and_can_be_given_up(start, kind, command):
    rig = start(walker(kind))
    before = rig.ok("step 300; seek 290") or look(rig)
    replies = rig.submit("when x < 0")
    rig.until(lambda: 10 < rig.engine.frame < 280)
    status = rig.target.status()
    assert (status.frame, status.search[0], 0 < status.search[1] < 1) == (290, "Searching for x < 0", True)
    rig.ok(command, Source.TRANSPORT)
    assert (rig.ok("eval n"), look(rig), replies[0].ok) == (290, before, False)


@each_kind
def test_other_commands_wait_for_a_search_and_a_seek_takes_its_place(start, kind):
    rig = start(walker(kind))
    rig.ok("step 200")
    searched, evaluated = rig.submit("lastChange update"), rig.submit("eval n", Source.PANELS)
    rig.until(lambda: searched and evaluated)
    assert evaluated[0].result == 200
    searched = rig.submit("when x < 0")
    rig.until(lambda: rig.engine.frame < 150)
    assert (rig.ok("seek 7; eval n", Source.TRANSPORT), searched[0].ok) == (7, False)


@each_kind
@pytest.mark.parametrize("frame", [5, 20])
def test_input_that_is_waiting_outlasts_a_search(start, kind, frame):
    rig = start(walker(kind, "global was_held; was_held = held"))
    assert rig.ok(f"step 20; seek {frame}; key right down; when x < 0; lastChange update; step; eval was_held")


@each_kind
def test_a_search_after_a_crash_comes_back_to_the_crash(start, kind):
    rig = start(walker(kind, "assert n < 12"))
    rig.fails("step 20")
    assert (rig.ok("when n == 4"), rig.engine.state, rig.engine.frame) == (4, "crashed", 11)


@each_kind
def test_a_search_leaves_a_game_that_does_not_repeat_as_it_was(start, kind):
    rig = start(walker(kind, "x += os.urandom(1)[0]"))
    before = rig.ok("step 50; eval abs(x)")
    assert "differs" in rig.fails("when x < 0")
    assert (rig.ok("watch x")["value"], rig.ok("eval x"), rig.engine.frame) == (before, before, 50)


@each_kind
def test_expressions_that_only_ask_leave_the_history_true(start, kind):
    header = "import collections, numpy.random\ncounts = collections.defaultdict(int)"
    rig = start(walker(kind, "x += len(counts) + numpy.random.randint(99)", header))
    rig.ok("step 5; break counts['k'] > 3; watch numpy.random.rand(); step 5; unbreak; unwatch; verify")
    assert rig.ok("eval len(counts)") == 0


@each_kind
def test_a_search_has_the_code_in_force_and_tells_of_a_crash_on_its_way(start, kind, write):
    rig = start(walker(kind, "assert x >= 0"), sets=["com_rewind restart"])
    rig.ok("step 20")
    write("this is ( broken")
    assert (rig.ok("when n == 9"), rig.ok("eval n")) == (9, 20)
    rig.ok("seek 3; poke x -99")
    assert "crashed in frame 4" in rig.fails("when n == 9")


def test_last_change_sees_a_surface_and_refuses_what_is_too_large(start):
    loop = "pygame.event.get()\nn += 1\nimage.fill((n // 7, 0, 0))\npygame.display.flip()\nclock.tick(50)"
    rig = start(hosted(loop, "n, image, many = 0, pygame.Surface((4, 4)), list(range(30_000))"))
    assert rig.ok("step 10; lastChange image") == 7
    assert "name a part of it" in rig.fails("lastChange many")


def test_watches_and_breakpoints_are_kept_for_each_game_but_not_headless(start, home, write):
    def listed(rig):
        return [each["expression"] for each in rig.ok("watches")], [each["text"] for each in rig.ok("breakpoints")]

    rig = start(native(), live=True, home=home)
    rig.ok("watch 'é;' * 2; break game.count == 3; breakOn keydown a; breakAt game.py:7 if self.count > 9")
    rig.ok("watch 1; break 2", Source.COMMAND_LINE)
    kept = ["'é;' * 2"], ["game.count == 3", "keydown a", "game.py:7 if self.count > 9"]
    assert listed(start(native(), home=home)) == ([], [])
    assert listed(start(words=[write(native(), "other.py")], live=True, home=home)) == ([], [])
    assert listed(start(native(), live=True, home=home, standalone=True)) == ([], [])
    rig = start(native(), live=True, home=home)
    assert (listed(rig), rig.do("step 9").frame) == (kept, 3)


def test_version_1_of_the_kept_file_opens_and_a_damaged_one_is_set_aside(start, home):
    shutil.copytree(ROOT / "tests" / "stored" / "v1" / "games", home / "games")
    rig = start(live=True, home=home)
    assert [(each["expression"], each["style"]) for each in rig.ok("watches")] == [
        ("game.player.vy", "plot"), ("game.player", "trail"),
    ]  # fmt: skip
    assert [each["kind"] for each in rig.ok("breakpoints")] == ["expression", "event", "line"]
    (file,) = home.glob("games/*/debugger.json")
    file.write_text(json.dumps({"version": 1, "watches": [3]}))
    assert start(live=True, home=home).ok("watches") == []
    assert list(file.parent.glob("debugger.json.damaged*"))
