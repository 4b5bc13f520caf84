"""`diagnose` leaves the game alone, follows the history, can be cancelled, and runs by itself in a pause."""

import json
from pathlib import Path

import psutil
from support import hosted, native, wait_until

from framescope.engine.problems.queries import ProblemsQuery

TRUNCATING = hosted(
    "pygame.event.get()\nmove()\nscreen.fill('navy')\nscreen.fill('gold', cart)\npygame.display.flip()\nclock.tick(50)",
    "SPEED = 2\ncart = pygame.Rect(0, 0, 4, 4)\ndef move():\n    cart.x += SPEED",
)
SKIPPING = native(
    """
    def render(self, draw):
        items = [[1], [2]]
        for item in items:
            items.remove(item)
    """
)


def line_of(text):
    return [line.strip() for line in Path("game.py").read_text().splitlines()].index(text) + 1


def places(rows):
    return [(row["kind"], row["line"]) for row in rows]


def checkers():
    return [child for child in psutil.Process().children() if "framescope.app.runners.checker" in command_of(child)]


def command_of(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def test_it_follows_edits_and_reloads_and_leaves_the_game_as_it_is(start, write):
    rig = start(TRUNCATING, sets=["com_rewind snapshot"])
    assert rig.ok("diagnose") == []
    rig.ok("step 5; set SPEED 1.5; step 10; back 2")
    before = rig.engine.game.pid, list(rig.engine.journal.rows()), rig.pixels().tobytes()
    events = []
    rig.target.subscribe(events.append)

    reply = rig.do("diagnose")

    (row,) = reply.result
    assert (row["kind"], row["line"], row["frame"]) == ("fraction lost in a Rect", line_of("cart.x += SPEED"), 8)
    assert Path(row["file"]).samefile("game.py")
    assert row["text"] == f"{row['seen']} {row['why']} {row['fix']}"
    assert reply.text.startswith(f"game.py:{row['line']}  fraction lost in a Rect, in frame 8\n")
    assert (reply.frame, [event for event in events if not hasattr(event, "line")]) == (13, [])
    assert (rig.engine.game.pid, list(rig.engine.journal.rows()), rig.pixels().tobytes()) == before

    # The replay runs the old code up to the reload, and the line is given as it is now.
    write("# A new first line\n" + TRUNCATING.replace("def move():", "def move():\n    if cart.x > 19: return"))
    (row,) = rig.ok("seek 15; reload; step 5; diagnose")
    assert row["line"] == line_of("cart.x += SPEED")
    assert row["seen"].endswith("not been seen since the reload after frame 15.")
    assert rig.ok("seek 5; set SPEED 3; diagnose") == []
    assert rig.logged("warning") == []


def test_it_checks_a_game_that_has_crashed_and_its_replay_writes_no_file(start):
    loop = "pygame.event.get()\nn += 1\nif n == 3:\n    open('saves.txt', 'a').write('x')\nassert n < 9\n"
    rig = start(hosted(loop + "pygame.font.Font(None, 9)\npygame.display.flip()\nclock.tick(50)", "n = 0"))
    rig.fails("step 20")
    assert places(rig.ok("diagnose")) == [("loaded every frame", line_of("pygame.font.Font(None, 9)"))]
    assert (rig.engine.state, Path("saves.txt").read_text()) == ("crashed", "x")


def test_it_says_how_far_it_got_if_a_replay_cannot_go_on(start):
    header = (
        "import asyncio\nn = 0\nasync def run(): await (await asyncio.create_subprocess_shell('exit 0')).wait()\n"
        "cart = pygame.Rect(0, 0, 4, 4)"
    )
    loop = "pygame.event.get()\nn += 1\ncart.x += 0.5\nif n == 25: asyncio.run(run())\nclock.tick(50)"
    rig = start(hosted(loop, header))
    assert places(rig.ok("step 30; diagnose")) == [("fraction lost in a Rect", line_of("cart.x += 0.5"))]
    assert "Only the frames up to 20 were checked, as a replay cannot go through frame 25" in rig.logged("warning")[-1]


def test_a_check_shows_its_progress_and_can_be_cancelled(start):
    rig = start(SKIPPING)
    rig.ok("step 3")
    replies = rig.submit("diagnose")
    rig.until(lambda: rig.target.status().diagnosing is not None)
    rig.ok("cancel")
    assert (replies[0].error, rig.target.status().diagnosing) == ("cancelled", None)

    replies = rig.submit("diagnose")
    rig.until(lambda: rig.target.status().diagnosing is not None)
    rig.ok("stopDiagnosis")
    rig.until(lambda: replies)
    assert (replies[0].error, rig.target.status().problem_count) == ("the check was stopped", None)

    rig.ok("startDiagnosis; step 2; restart")
    assert rig.target.status().diagnosing is None
    wait_until(lambda: not checkers(), "the checks' processes to end")


def test_a_paused_game_is_checked_by_itself_and_a_dismissal_is_stored(start, write, home):
    rig = start(SKIPPING, live=True, home=home)
    rig.ok("step 40")

    def rest(milliseconds):
        rig.tick_at(rig.now)
        rig.tick_at(rig.now + milliseconds)
        return rig.target.status().diagnosing is not None

    assert not rest(1000)
    assert rest(1500)
    assert rig.do("step").frame == 41  # It waits for nothing.
    rig.ok("resume")
    assert not rest(10)
    rig.ok("pause")
    assert rest(2500)
    rig.until(lambda: rig.target.status().problem_count is not None)
    assert (rig.target.status().problem_count, rig.query(ProblemsQuery()).is_current) == (1, True)
    rig.ok("step")
    assert not rest(2500)  # One more frame is not worth a replay.

    line = line_of("items.remove(item)")
    assert "no such problem" in rig.fails(f"dismissProblem game.py:{line} timer")
    assert "expected FILE:LINE" in rig.fails("dismissProblem game.py")
    rig.ok(f"dismissProblem game.py:{line}")
    assert rig.target.status().problem_count == 0
    (stored,) = home.rglob("problems.json")
    dismissal = {"kind": "list changed in its loop", "file": "game.py", "anchor": "items.remove(item)"}
    assert json.loads(stored.read_text()) == {"version": 1, "dismissed": [dismissal]}

    rig = start("# A new first line\n" + SKIPPING, live=True, home=home, sets=["com_autoDiagnose 0"])
    rig.ok("step 40")
    assert not rest(5000)
    assert rig.ok("diagnose") == []
    assert places(rig.ok(f"restoreProblem game.py:{line + 1}; diagnose")) == [("list changed in its loop", line + 1)]


def test_a_headless_run_checks_nothing_by_itself(start):
    rig = start(SKIPPING)
    rig.ok("step 40")
    for now in (0, 5000, 10_000):
        rig.tick_at(now)
    assert (rig.target.status().diagnosing, rig.target.status().problem_count) == (None, None)
