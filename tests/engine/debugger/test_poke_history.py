"""Undoing, listing and removing pokes, and pokes in a loop."""

import pytest
from support import hosted, native

from framescope.engine.history.recording.reader import read_recording

WALKER = """
    class Walker:
        def __init__(self):
            self.x = 0
            self.speed = 1
            self.trail = []
        def move(self):
            self.x += self.speed
            self.seconds_per_step = 1 / self.speed
            self.trail.insert(0, [self.x])
    walker = Walker()
"""
GAMES = {
    "hosted": hosted(
        "pygame.event.get()\nwalker.move()\nscreen.fill((walker.x % 256, 0, 0))\npygame.display.flip()\nclock.tick(50)",
        WALKER + "    PACE = 1\n",
    ),
    "native": native(
        """
        def frame(self, engine):
            walker.move()
        """,
        WALKER + "    PACE = Cvar('PACE', 1)\n",
    ),
}


@pytest.fixture(params=GAMES)
def rig(request, start):
    return start(GAMES[request.param])


def poked(rig):
    return [(row["frame"], row["path"], row["value"]) for row in rig.ok("pokes")]


def test_a_poke_in_a_loop_applies_from_its_start_and_merges_with_the_next(rig):
    rig.ok("step 10; loop 2 10; seek 8; poke walker.speed 5")
    assert (rig.engine.frame, rig.ok("eval walker.x")) == (8, 2 + 6 * 5)
    rig.ok("poke walker.speed 10; poke walker.speed 2")
    assert rig.ok("eval walker.x") == 2 + 6 * 2
    assert poked(rig) == [(2, "walker.speed", "2")]
    assert len(rig.engine.journal.edits[2]) == 1
    assert rig.ok("undo") == "walker.speed is not poked at frame 2"
    assert (rig.engine.frame, rig.ok("eval walker.x"), poked(rig)) == (8, 8, [])
    assert "nothing to undo" in rig.fails("undo")
    assert rig.ok("redo; eval walker.x") == 2 + 6 * 2
    rig.ok("verify")
    assert rig.logged("warning") == []


def test_a_poke_that_leads_nowhere_at_the_loops_start_is_refused_and_a_selected_object_is_followed(rig):
    rig.ok("step 10; loop 2 10; seek 8")
    assert "at frame 2, where the loop starts" in rig.fails("poke walker.trail[5][0] 99")
    assert (poked(rig), rig.ok("eval walker.trail[5]")) == ([], [3])
    assert "nothing to undo" in rig.fails("undo")
    rig.ok("seek 2; select walker.trail[0]; step 6; poke walker.trail[6][0] 99")
    assert poked(rig) == [(2, "walker.trail[0][0]", "99")]
    assert rig.ok("eval walker.trail[6]") == [99]


def test_pokes_and_cvar_changes_share_one_stack(rig):
    rig.ok("step 2; poke walker.speed 2; step 2; set PACE 7; poke walker.x 100; poke walker.x 200")
    assert rig.ok("undo; eval walker.x") == 6
    assert rig.ok("get PACE") == 7
    assert rig.ok("undo; get PACE") == 1
    assert rig.ok("undo; eval walker.x") == 4
    assert rig.ok("redo; redo; redo; step; eval walker.x") == 202
    assert rig.ok("get PACE") == 7
    rig.ok("verify")


def test_unpoke_recomputes_the_history_and_a_recording_has_the_result(start, tmp_path):
    path = tmp_path / "run.fsrec"
    rig = start(GAMES["hosted"], record_to=path)
    rig.ok("step 2; poke walker.speed 2; step 2; poke walker.speed 5; poke walker.x 50; step 2")
    assert rig.ok("unpoke 4 walker.speed; eval walker.x") == 54
    assert poked(rig) == [(2, "walker.speed", "2"), (4, "walker.x", "50")]
    assert rig.ok("undo; eval walker.x") == 60
    assert rig.ok("seek 1; unpoke walker.speed; seek 6; eval walker.x") == 52
    assert "not poked at frame 3" in rig.fails("unpoke 3 walker.x")
    assert "not poked" in rig.fails("unpoke walker.speed")
    rig.ok("step 2; verify")
    hashes = rig.engine.journal.hashes
    rig.session.close()
    recorded = read_recording(path)
    assert [(frame, edit.name) for frame, edits in recorded.edits.items() for edit in edits] == [(4, "walker.x")]
    assert recorded.hashes == hashes


def test_undo_brings_back_the_later_pokes_that_a_poke_in_the_past_dropped(rig):
    rig.ok("step 4; poke walker.speed 5; step 2; seek 2; poke walker.speed 2")
    assert poked(rig) == [(2, "walker.speed", "2")]
    assert rig.ok("undo; seek 6; eval walker.x") == 14
    assert poked(rig) == [(4, "walker.speed", "5")]


def test_undo_mends_a_crash_that_the_poke_caused(rig):
    rig.ok("step 3; poke walker.speed 0")
    assert "ZeroDivisionError" in rig.fails("step")
    assert rig.ok("undo; step 2; eval walker.x") == 5


def test_undo_passes_over_a_poke_that_a_restart_or_a_new_future_dropped(rig):
    rig.ok("set PACE 7; step 4; poke walker.speed 5; step; seek 2; key a down; step 5")
    assert rig.ok("undo; get PACE") == 1
    rig.ok("poke walker.speed 2; restart")
    assert not rig.target.status().can_undo
    assert "nothing to undo" in rig.fails("undo")
