"""Watches, breakpoints on expressions and events, and the searches `when` and `lastChange`."""

import csv
import json
import shutil

import pytest
from support import ROOT, hosted, native
from timed_games import NOISE, each_kind, each_path, look, walk, walker

from framescope.engine.core.commands.registry import Source
from framescope.engine.debugger.queries import PlotsQuery

ENDLESS = "any(False for _ in iter(int, 1))"


def exported(rig):
    """Export the watches, and return the rows of the CSV file."""
    with open(rig.ok("exportWatches out.csv"), newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@each_kind
@each_path
def test_a_watch_is_filled_in_for_the_past_and_follows_edits(start, kind, path):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    expected = walk(rig, 40)
    assert rig.ok("seek 25; watch x")["value"] == expected[25][1]
    assert look(rig) == expected[25]
    (plot,) = rig.query(PlotsQuery(first=0, last=40, columns=41))
    minima, maxima = plot.ranges[0]
    assert minima == maxima == [0, *(x for _, x, _, _ in expected.values())]
    rig.ok("poke x 0")
    column = [int(row[2]) for row in exported(rig)[1:]]
    assert column[24:] == [expected[24][1], *(expected[frame][1] - expected[25][1] for frame in range(25, 41))]
    assert rig.engine.frame == 25
    rig.ok("restart")
    assert rig.ok("watches")[0]["value"] == 0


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
    assert (trail[0], trail[-1]) == ((10, 7), (190, 7))
    assert len(trail) == 181


@each_kind
def test_break_pauses_after_the_frame_that_turns_it_true_but_not_in_a_seek(start, kind):
    rig = start(walker(kind))
    rig.ok("break n % 10 >= 7")
    for command, frame in (
        ("step 100", 7),
        ("step 100", 17),
        ("step 100", 27),
        ("seek 8", 8),
        ("step 100", 17),
        ("seek 2", 2),
        ("seek 27", 27),
        ("unbreak; step 20", 47),
    ):
        reply = rig.do(command)
        assert reply.frame == frame, command


@each_kind
def test_break_pauses_a_running_game(start, kind):
    rig = start(walker(kind), live=True)
    rig.ok("break n == 5; resume")
    for _ in range(30):
        rig.tick_at(rig.now + 20)
    assert rig.engine.frame == 5
    assert rig.engine.state == "paused"
    assert rig.target.status().notice.command == ("traceFrame",)


@each_kind
def test_break_on_pauses_at_the_frame_of_an_input_event(start, kind):
    rig = start(walker(kind))
    rig.ok("step 3; key left down; step 3; key enter down; step 9; seek 0; breakOn keydown return")
    assert rig.do("step 50").frame == 7
    assert "key" in rig.fails("breakOn keydown nokey")


def test_break_on_pauses_at_the_frame_of_a_pygame_games_own_event(start):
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
    expected = walk(rig, 60)
    rig.ok("seek 55")
    for text, frame in (
        (f"when x >= {expected[33][1]}", 33),
        ("when n == 60", 60),
        ("when n >= 0", 0),
        ("when n > 60", None),
        ("when 1 // (n > 20)", 21),
        ("lastChange bag", 9),
        ("lastChange n // 50", 50),
        ("lastChange n", 55),
        ("lastChange update", None),
    ):
        assert rig.ok(text) == frame, text
        assert look(rig) == expected[55], text
    assert rig.ok("poke x -1; seek 3; when x < 0") == 55


@each_kind
@pytest.mark.parametrize("command", ["when", "lastChange", "break", "watch"])
def test_a_faulty_or_endless_expression_is_reported_and_harms_nothing(start, kind, command):
    expected = walk(start(walker(kind)), 8)
    rig = start(walker(kind), sets=["com_hangSeconds 1"])
    rig.ok("step 5")
    assert "SyntaxError" in rig.fails(f"{command} x >")
    assert "no answer in" in rig.fails(f"{command} {ENDLESS}")
    reply = rig.do(f"{command} nope")
    assert "NameError" in reply.error + reply.text + str(rig.logged("warning"))
    rig.ok(f"{command} random.random() > 2")
    assert walk(rig, 3) == {frame: expected[frame] for frame in (6, 7, 8)}


def test_a_watch_that_becomes_endless_is_dropped_and_the_game_runs_on(start):
    rig = start(walker("pygame"), sets=["com_hangSeconds 1"])
    assert "no answer" in rig.ok(f"watch n == 3 and {ENDLESS}; step 9; watches")[0]["error"]
    assert rig.engine.frame == 9


def test_a_pygame_game_is_restored_after_an_expression_that_is_stuck_in_c(start):
    rig = start(walker("pygame", header="import itertools"))
    expected = walk(rig, 5)
    replies = rig.submit("break sum(itertools.count())")

    def time_passes_until_the_reply():
        # Only while the expression is stuck, or else the seek that restores the game would time out too.
        if rig.engine.game.is_awaiting_answer and rig.engine.control.seek_target is None:
            rig.now += 100
        return replies

    rig.until(time_passes_until_the_reply)
    assert "never came to an end" in replies[0].error
    assert look(rig) == expected[5]
    assert rig.ok("breakpoints") == []


@each_kind
def test_a_search_that_changes_the_game_says_so_and_is_undone(start, kind):
    rig = start(walker(kind, "x += len(bag)", "bag = list(range(50))"))
    expected = walk(rig, 10)
    assert "may have changed the game" in rig.fails("when bag.pop() < 0")
    assert look(rig) == expected[10]
    assert rig.ok("eval len(bag)") == 50
    assert rig.ok("verify") is None


@each_kind
def test_a_frame_that_does_not_repeat_blames_no_expression_when_there_is_none(start, kind):
    rig = start(walker(kind, "x += len(bag)", "bag = list(range(50))"))
    rig.ok("step 10; eval bag.pop(); step 1")
    error = rig.fails("profile 11 traced")
    assert "the `eval` at frame 10" in error
    assert "The expression" not in error


@each_kind
@pytest.mark.parametrize("command", ["profile 11 traced", "draws", "when x < 0"])
def test_a_replay_that_an_eval_has_spoilt_does_not_undo_that_eval(start, kind, command):
    rig = start(walker(kind, "x += len(bag)", "bag = list(range(50))"))
    rig.ok("step 10; eval bag.pop(); step 1")
    before = look(rig)
    assert "the `eval` at frame 10" in rig.fails(command)
    assert look(rig) == before
    assert rig.ok("eval len(bag)") == 49


@each_kind
@pytest.mark.parametrize("command", ["cancel", "pause"])
def test_a_search_shows_progress_and_can_be_cancelled(start, kind, command):
    rig = start(walker(kind))
    rig.ok("step 300; seek 290")
    before = look(rig)
    replies = rig.submit("when x < 0")
    rig.until(lambda: 10 < rig.engine.frame < 280)
    status = rig.target.status()
    assert status.frame == 290
    assert status.search[0] == "Searching for x < 0"
    assert 0 < status.search[1] < 1
    rig.ok(command, Source.TRANSPORT)
    assert rig.ok("eval n") == 290
    assert look(rig) == before
    assert not replies[0].ok


@each_kind
def test_other_commands_wait_for_a_search_and_a_seek_takes_its_place(start, kind):
    rig = start(walker(kind))
    rig.ok("step 200")
    searched = rig.submit("lastChange update")
    evaluated = rig.submit("eval n", Source.PANELS)
    rig.until(lambda: searched and evaluated)
    assert evaluated[0].result == 200
    searched = rig.submit("when x < 0")
    rig.until(lambda: rig.engine.frame < 150)
    assert rig.ok("seek 7; eval n", Source.TRANSPORT) == 7
    assert not searched[0].ok


@each_kind
@pytest.mark.parametrize("frame", [5, 20])
def test_pending_input_survives_a_search(start, kind, frame):
    rig = start(walker(kind, "global was_held; was_held = held"))
    rig.ok(f"step 20; seek {frame}; key right down; when x < 0; lastChange update; step")
    assert rig.ok("eval was_held")


@each_kind
def test_a_search_after_a_crash_comes_back_to_the_crash(start, kind):
    rig = start(walker(kind, "assert n < 12"))
    rig.fails("step 20")
    assert rig.ok("when n == 4") == 4
    assert rig.engine.state == "crashed"
    assert rig.engine.frame == 11


@each_kind
def test_a_search_leaves_a_game_that_does_not_repeat_as_it_was(start, kind):
    rig = start(walker(kind, f"x += {NOISE}"))
    before = rig.ok("step 50; eval abs(x)")
    assert "differs" in rig.fails("when x < 0")
    assert rig.ok("watch x")["value"] == before
    assert rig.ok("eval x") == before
    assert rig.engine.frame == 50


@each_kind
def test_hidden_side_effects_of_an_expression_do_not_change_the_history(start, kind):
    header = "import collections, numpy.random\ncounts = collections.defaultdict(int)"
    rig = start(walker(kind, "x += len(counts) + numpy.random.randint(99)", header))
    rig.ok("step 5; break counts['k'] > 3; watch numpy.random.rand(); step 5; unbreak; unwatch; verify")
    assert rig.ok("eval len(counts)") == 0


@each_kind
def test_a_search_uses_the_loaded_code_and_reports_a_crash_on_its_way(start, kind, write):
    rig = start(walker(kind, "assert x >= 0"), sets=["com_rewind restart"])
    rig.ok("step 20")
    write("this is ( broken")
    assert rig.ok("when n == 9") == 9
    assert rig.ok("eval n") == 20
    rig.ok("seek 3; poke x -99")
    assert "crashed in frame 4" in rig.fails("when n == 9")


def test_last_change_sees_a_surface_and_refuses_what_is_too_large(start):
    loop = "pygame.event.get()\nn += 1\nimage.fill((n // 7, 0, 0))\npygame.display.flip()\nclock.tick(50)"
    rig = start(hosted(loop, "n, image, many = 0, pygame.Surface((4, 4)), list(range(30_000))"))
    assert rig.ok("step 10; lastChange image") == 7
    assert "name a part of it" in rig.fails("lastChange many")


def test_watches_and_breakpoints_are_saved_for_each_game_but_not_headless(start, home, write):
    def listed(rig):
        watches = [watch["expression"] for watch in rig.ok("watches")]
        return watches, [row["text"] for row in rig.ok("breakpoints")]

    rig = start(native(), live=True, home=home)
    rig.ok("watch 'é;' * 2; break game.count == 3; breakOn keydown a; breakAt game.py:7 if self.count > 9")
    rig.ok("watch 1; break 2", Source.COMMAND_LINE)
    saved = ["'é;' * 2"], ["game.count == 3", "keydown a", "game.py:7 if self.count > 9"]
    assert listed(start(native(), home=home)) == ([], [])
    assert listed(start(words=[write(native(), "other.py")], live=True, home=home)) == ([], [])
    assert listed(start(native(), live=True, home=home, standalone=True)) == ([], [])
    rig = start(native(), live=True, home=home)
    assert listed(rig) == saved
    reply = rig.do("step 9")
    assert reply.frame == 3


def test_version_1_of_the_saved_file_opens_and_a_damaged_one_is_set_aside(start, home):
    shutil.copytree(ROOT / "tests" / "stored" / "v1" / "games", home / "games")
    rig = start(live=True, home=home)
    watches = [(watch["expression"], watch["style"]) for watch in rig.ok("watches")]
    assert watches == [("game.player.vy", "plot"), ("game.player", "trail")]
    assert [row["kind"] for row in rig.ok("breakpoints")] == ["expression", "event", "line"]
    (file,) = home.glob("games/*/debugger.json")
    file.write_text(json.dumps({"version": 1, "watches": [3]}))
    assert start(live=True, home=home).ok("watches") == []
    assert list(file.parent.glob("debugger.json.damaged*"))
