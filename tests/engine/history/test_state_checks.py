"""A replay is held to the game's variables, even those that are never drawn."""

import math

import pytest
from marks import wine_lacks
from timed_games import NOISE, each_kind, each_path, look, walk, walker
from toolkit_games import WITH_TOOLKITS

from framescope.engine.history import state_checks
from framescope.engine.history.recording.reader import read_recording
from framescope.engine.history.seek import Seeker

HIDDEN = "class Chest: gold = 0\nchests = [Chest(), Chest()]"


@pytest.fixture(autouse=True)
def quick_digests(monkeypatch):
    """Take digests at the same frames however busy the machine is."""
    monkeypatch.setattr(state_checks, "_HITCH_MS", math.inf)


def astray(kind, frame):
    return walker(kind, f"if n == {frame}: chests[1].gold = 1 + {NOISE}", HIDDEN)


@each_kind
@each_path
def test_verify_names_a_value_that_is_never_drawn(start, kind, path):
    rig = start(astray(kind, 37), sets=[f"com_rewind {path}"])
    rig.ok("step 38; step")
    error = rig.fails("step 2; verify")
    assert "`chests[1].gold` is " in error
    assert "(all was the same at frame 32)" in error
    assert rig.ok("history")["diverged"] == 41


@each_kind
def test_a_seek_reports_the_difference_once(start, kind):
    rig = start(astray(kind, 3), sets=["com_rewind restart"])
    rig.ok("step 20")
    assert "by frame 16: `chests[1].gold` is " in rig.fails("back 1")
    rig.ok("back 1")


@each_kind
def test_the_check_can_be_turned_off(start, kind):
    rig = start(astray(kind, 3))
    rig.ok("step 20; set com_checkState 0; verify")
    assert rig.engine.frame == 20


@each_kind
@pytest.mark.parametrize("hitch_ms", [math.inf, -1], ids=["quick to hash", "too slow to hash in play"])
def test_a_recording_is_held_to_its_state_too(start, kind, hitch_ms, tmp_path, monkeypatch):
    monkeypatch.setattr(state_checks, "_HITCH_MS", hitch_ms)
    source = astray(kind, 3)
    rig = start(source)
    rig.ok("step 20; saveRecording run.fsrec")
    assert "`chests[1].gold` is " in start(source, recording=read_recording(tmp_path / "run.fsrec")).fails("verify")


@pytest.fixture
def slow_digests(monkeypatch, quick_digests):
    """Make every game too slow to hash in play, once its first digests have shown that."""
    monkeypatch.setattr(state_checks, "_HITCH_MS", 0)


@each_kind
def test_a_large_game_is_held_to_its_state_with_the_cursor_in_the_past(start, kind, slow_digests):
    rig = start(astray(kind, 10))
    assert "by frame 30: `chests[1].gold` is " in rig.fails("step 30; seek 5; verify")


@each_kind
def test_a_large_game_takes_a_second_replay_only_in_its_first_verify(start, kind, slow_digests, monkeypatch):
    replays = []
    replay = Seeker.verify
    monkeypatch.setattr(Seeker, "verify", lambda seeker: replays.append(replay(seeker)))
    rig = start(walker(kind, "chests[0].gold += pace", HIDDEN))
    rig.ok("step 30; seek 5; verify")
    assert len(replays) == 2
    rig.ok("seek 5; verify")
    assert len(replays) == 3


@each_kind
@pytest.mark.parametrize("ending", ["", "\nif n == 25: raise SystemExit"], ids=["closed", "quit by itself"])
def test_a_large_games_own_recording_is_held_to_its_state(start, kind, ending, tmp_path, slow_digests):
    source = walker(kind, f"if n == 10: chests[1].gold = 1 + {NOISE}{ending}", HIDDEN)
    rig = start(source, record_to=tmp_path / "run.fsrec")
    rig.do("step 30")
    rig.session.close()
    assert "`chests[1].gold` is " in start(source, recording=read_recording(tmp_path / "run.fsrec")).fails("verify")


@each_kind
@pytest.mark.parametrize("path", ["snapshot", "restart"])
def test_edits_and_evals_are_no_false_alarm(start, kind, path):
    rig = start(walker(kind, "chests[0].gold += pace", HIDDEN), sets=[f"com_rewind {path}"])
    walk(rig, 10)
    rig.ok("poke chests[1].gold 5; step 20; seek 5; set pace 3; seek 30; verify")
    rig.ok("eval chests.append(0); step 10")
    expected = look(rig)
    rig.ok("seek 3; seek 40")
    assert look(rig) == expected


@wine_lacks("Windows' high addresses, by which an id() is told from a game's own numbers")
@each_kind
def test_a_stored_id_is_no_false_alarm(start, kind):
    header = "class Shot:\n    def __init__(self): self.id = id(self)\nshots, gone = {}, []"
    rig = start(walker(kind, "shot = Shot(); shots[shot.id] = shot; gone.append(Shot().id)", header))
    rig.ok("step 40; seek 17; verify")
    assert rig.ok("history")["diverged"] is None


def test_a_replay_ends_its_frames_where_it_did_though_the_file_has_been_edited(start, write):
    source = walker("pygame")
    rig = start(source, sets=["com_rewind restart"])
    parked_at = rig.ok("step 2; where")
    rig.ok("step 3")
    write("# One,\n# two.\n" + source)
    assert rig.ok("seek 2; where") == parked_at


def test_pyglms_values_are_kept_and_hashed(start):
    each_frame = f"place.x += 1; turn[1, 2] += 2; spin.w += 3\nif n == 30: place.y = {NOISE}"
    header = "import glm\nplace, turn, spin = glm.vec3(), glm.mat4(), glm.quat()"
    rig = start(walker("pygame", each_frame, header), WITH_TOOLKITS, sets=["com_rewind snapshot"])
    assert rig.ok("step 29; back 1; eval place.x, turn[1, 2], spin.w") == [28, 56, 85]
    assert rig.ok("history")["restarts"] == 0
    assert "`place` " in rig.fails("step 12; verify")
