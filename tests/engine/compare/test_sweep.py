"""`sweep` plays a loop once for each value of a cvar, and changes nothing."""

from pathlib import Path

import pytest
from attached import Attached
from numbered_games import HERO, game, literal
from support import free_port, hosted, native, results
from timed_games import each_kind, each_path, look, walker

from framescope.engine.compare.queries import ComparisonQuery
from framescope.engine.core.commands.registry import Source

HOW_IT_GOES_BACK = ("checkpoints", "megabytes", "restarts", "why_restarted", "replays")


def all_that_must_stay(rig):
    status = rig.target.status()
    history = {key: value for key, value in rig.ok("history").items() if key not in HOW_IT_GOES_BACK}
    overrides = {name: override.text for name, override in rig.engine.cvars.overrides.in_force.items()}
    return look(rig), list(rig.engine.journal.rows()), history, overrides, status.state, status.can_redo


def series_by_hand(rig, name, value, expression):
    """Set the cvar, and step through the loop."""
    first, last = rig.engine.replay.loop
    rig.ok(f"set {name} {value}; seek {first}")
    return [rig.ok(f"step; eval {expression}") for _ in range(first, last)]


def begin_sweep(rig, text):
    """Start a sweep, and return the list for its reply once one of its values is being played."""
    replies = rig.submit(text)
    rig.until(lambda: rig.engine.replay.is_what_if and rig.engine.frame > rig.engine.replay.loop[0] + 2)
    return replies


@each_kind
@each_path
def test_a_sweep_gives_what_each_set_would_and_changes_nothing(start, kind, path):
    rig = start(walker(kind), sets=[f"com_rewind {path}"])
    rig.ok("step 7; set pace 4; step 5; key right down; step 3; set pace 6; step 15; loop 10 20; step 4")
    before = all_that_must_stay(rig)
    swept = rig.ok("sweep pace 2 8 3 x - 2 * n")
    assert all_that_must_stay(rig) == before
    assert [row["value"] for row in swept] == [2, 5, 8]
    assert rig.logged("warning") == []
    rig.ok("verify; loop 10 20")
    assert swept == [{"value": pace, "series": series_by_hand(rig, "pace", pace, "x - 2 * n")} for pace in (2, 5, 8)]


@each_kind
@each_path
def test_any_number_can_be_swept_and_a_whole_one_takes_fractions(start, kind, path):
    rig = start(game(kind, HERO), sets=[f"com_rewind {path}"])
    rig.ok("step 5; loop 2 5; step")
    names = ["Hero.jump", "stats.speed", "DRAG", literal(rig, "self.y +=", 0.25), literal(rig, "Hero(3)", 3)]
    for name in names:
        before = rig.ok(f"get {name}"), rig.ok("eval vars(hero)"), list(rig.engine.journal.rows())
        swept = rig.ok(f"sweep {name} 1 2 3 hero.x + hero.y")
        assert (rig.ok(f"get {name}"), rig.ok("eval vars(hero)"), list(rig.engine.journal.rows())) == before
        assert [row["value"] for row in swept] == [1, 1.5, 2]
        assert swept[1]["series"] == series_by_hand(rig, name, 1.5, "hero.x + hero.y") != swept[2]["series"]
    assert rig.logged("warning") == []


@each_kind
def test_a_value_that_the_game_refuses_has_no_series(start, kind):
    rig = start(game(kind, "x = 0\ndef update():\n    global x\n    x += 12 / 4"))
    rig.ok("step 2; loop 0 2")
    refused, taken = rig.ok(f"sweep {literal(rig, '12 / 4', 4)} 0 2 2 x")
    assert refused["series"] == [None, None]
    assert "the game refused this value" in refused["problem"]
    assert taken == {"value": 2, "series": [6, 12]}


@each_kind
def test_a_running_loop_runs_on_after_a_sweep(start, kind):
    rig = start(walker(kind), live=True)
    rig.ok("step 20; loop 0 20")
    rows = list(rig.engine.journal.rows())
    swept = rig.ok("sweep pace 1 2 2 x")
    assert [two - one for one, two in zip(*(row["series"] for row in swept), strict=True)] == list(range(1, 21))
    assert rig.target.status().state == "running"
    frames = {rig.tick_at(now) and rig.engine.frame for now in range(0, 3000, 20)}
    assert 15 < max(frames) <= 20
    assert list(rig.engine.journal.rows()) == rows


def test_values_are_evenly_spaced_without_rounding_errors(start):
    rig = start(native(header="speed = Cvar('speed', 1.5)"))
    rig.ok("step 3; loop 1 3")
    swept = rig.ok("sweep speed 0.4 -0.2 7 speed.value")
    assert swept == [{"value": v, "series": [v, v]} for v in (0.4, 0.3, 0.2, 0.1, 0.0, -0.1, -0.2)]
    assert rig.ok("sweep speed 2 9 1 'a;b'") == [{"value": 2, "series": ["a;b", "a;b"]}]


def test_bad_arguments_are_refused_with_the_reason(start):
    header = "speed = Cvar('speed', 1.5, min=0, max=9)\nword = Cvar('word', 'a')\nis_on = Cvar('is_on', True)"
    rig = start(native(header=header))
    assert "there is no loop" in rig.fails("step 5; sweep speed 1 2 2 game.count")
    rig.ok("loop 1 5; step 2")
    for arguments, reason in {
        "sped 1 2 2 1": "no cvar named sped; did you mean speed?",
        "word 1 2 2 1": "a sweep needs a number",
        "is_on 0 1 2 1": "a sweep needs a number",
        "timescale 1 2 2 1": "not one of the game's cvars",
        "speed 1 2 0 1": "COUNT: expected from 1 to 50, got 0",
        "speed 1 2 51 1": "COUNT: expected from 1 to 50, got 51",
        "speed 1 2 2.5 1": "COUNT",
        "speed nan 2 2 1": "FROM",
        "speed 1 10 2 1": "the greatest that speed takes is 9",
        "speed 1 2 2": "EXPRESSION is missing",
        "speed 1 2 2 1 +": "SyntaxError",
        "speed 1 2 2 nothing": "NameError",
    }.items():
        assert reason in rig.fails(f"sweep {arguments}")
    assert (rig.engine.frame, rig.ok("get speed"), rig.ok("eval game.count")) == (3, 1.5, 3)


@each_kind
def test_a_value_that_stops_the_game_ends_only_its_own_series(start, kind):
    each_frame = """
        if n == 4 and pace == 1: raise ValueError("too slow")
        if n == 4 and pace == 2: raise SystemExit
        if n == 4 and pace == 3: os.system("echo > started.txt")
        if pace == 4: print("from a sweep", file=open("saved.txt", "w")); print("from a sweep")
        """
    rig = start(walker(kind, each_frame))
    rig.ok("step 6; loop 1 6; step")
    before = all_that_must_stay(rig)
    crashed, ended, blocked, whole = rig.ok("sweep pace 1 4 4 n")
    assert crashed["series"] == blocked["series"] == [2, 3, None, None, None]
    assert "crashed in frame 4: ValueError: too slow" in crashed["problem"]
    assert ended["series"][:2] == [2, 3]
    assert ended["series"][3:] == [None, None]
    assert "ended" in ended["problem"]
    assert "cannot go through frame 4" in blocked["problem"]
    assert whole == {"value": 4, "series": [2, 3, 4, 5, 6]}
    assert all_that_must_stay(rig) == before
    assert not Path("started.txt").exists()
    assert not Path("saved.txt").exists()
    assert not [line for line in rig.lines if "from a sweep" in line.text or line.channel == "error"]
    assert not rig.engine.ever_failed
    rig.ok("verify")


@pytest.mark.parametrize("trouble", ["os.abort()", "while True: pass"])
def test_a_value_that_kills_or_hangs_a_hosted_game_is_survived(start, trouble):
    rig = start(walker("pygame", f"if n == 3 and pace == 1:\n    {trouble}"))
    rig.ok("step 5; loop 1 5; step")
    before = all_that_must_stay(rig)
    replies = rig.submit("sweep pace 1 2 2 n")

    def is_done():
        is_stuck = rig.engine.replay.is_what_if and rig.engine.frame == 2 and rig.engine.journal.edits[1][-1].value == 1
        rig.now += 200 * is_stuck
        return replies

    rig.until(is_done)
    stopped, whole = replies[0].result
    assert stopped["series"] == [2, None, None, None]
    assert "in frame 3" in stopped["problem"]
    assert whole["series"] == [2, 3, 4, 5]
    assert all_that_must_stay(rig) == before


@each_kind
def test_a_sweep_works_after_the_present_value_has_crashed_the_game(start, kind):
    rig = start(walker(kind, "if n == 4: x //= pace"))
    rig.ok("step 6; loop 1 6; set pace 0")
    assert "ZeroDivisionError" in rig.fails("step 5")
    rows = list(rig.engine.journal.rows())
    assert [row["series"] for row in rig.ok("sweep pace 0 1 2 n")] == [[2, 3, None, None, None], [2, 3, 4, 5, 6]]
    assert rig.engine.frame == 3
    assert list(rig.engine.journal.rows()) == rows
    assert rig.ok("set pace 1; step; eval n") == 4


@each_kind
def test_an_expression_that_fails_in_some_frames_leaves_gaps(start, kind):
    rig = start(walker(kind))
    (row,) = rig.ok("step 4; loop 0 4; sweep pace 1 1 1 6 // (n - 2)")
    assert row["series"] == [-6, None, 6, 3]
    assert "no value in 1 of 4 frames: ZeroDivisionError" in row["problem"]


@each_kind
def test_a_sweep_that_is_interrupted_changes_nothing(start, kind):
    rig = start(walker(kind))
    rig.ok("step 40; loop 5 40; step 3")
    before = all_that_must_stay(rig)
    for command, reason in (("cancel", "cancelled"), ("seek 8", "gave way")):
        replies = begin_sweep(rig, "sweep pace 1 50 50 x")
        status = rig.target.status()
        assert (status.frame, status.newest, status.search[0]) == (8, 40, "Sweeping pace")
        rig.ok(command, Source.TRANSPORT)
        rig.until(lambda replies=replies: replies)
        assert reason in replies[0].error
        assert all_that_must_stay(rig) == before
    replies = begin_sweep(rig, "sweep pace 1 50 50 x")
    rig.ok("restart", Source.TRANSPORT)
    rig.until(lambda: replies)
    assert rig.ok("step 2; get pace") == 10
    assert not rig.engine.replay.is_what_if


@each_kind
def test_a_sweep_leaves_watches_and_breakpoints_alone(start, kind):
    rig = start(walker(kind))
    rig.ok("watch x; step 8; loop 2 8; step 6")
    rig.ok("break x < 30")
    before = rig.ok("watches")
    assert len(rig.ok("sweep pace 1 2 2 x")[0]["series"]) == 6
    assert rig.ok("watches") == before


def test_a_sweep_says_when_the_value_made_no_difference(start):
    rig = start(hosted(header="unused = 1.0\nprint(unused)"))
    rig.ok("step 3; loop 1 3; sweep unused 1 2 2 screen.get_width()")
    assert "unused" in rig.query(ComparisonQuery()).warning
    assert rig.logged("warning") == [rig.query(ComparisonQuery()).warning]


def test_an_attached_client_can_sweep(start, home):
    rig = start(walker("pygame"), home=home, live=True, standalone=True, listen=free_port())
    client = Attached(rig, home)
    client.ok("step", "4")
    client.ok("loop", "2", "4")
    assert client.ok("sweep", "pace", "1", "2", "2", "n * pace") == [
        {"value": 1, "series": [3, 4]},
        {"value": 2, "series": [6, 8]},
    ]
    assert client.query(ComparisonQuery()) == rig.query(ComparisonQuery())


def test_the_command_line_takes_the_expression_whole_or_in_words(write):
    game = write(walker("native"))
    *_, whole, in_words = results(
        game, "+step 2", "+loop 0 2", "+sweep pace 1 1 1 n * len('a b')", "+sweep", "pace", -1, -1, 1, "n", "*", "3"
    )
    assert whole[0]["series"] == in_words[0]["series"] == [3, 6]
