"""Recordings in each released format still open."""

import pytest
from support import ROOT, results

from framescope.engine.history.recording.reader import read_recording

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize(("kind", "x"), [("native", "game.x"), ("pygame", "x")])
def test_version_3_opens_with_its_scancode_locks_side_button_and_sideways_wheel(kind, x):
    folder = STORED / "v3" / "recordings"
    replies = results(folder / f"walker_{kind}.py", "--replay", folder / f"{kind}.fsrec", "+verify", f"+eval {x}")
    assert replies[-1] == 26 + 100 + 6 + 20


def test_version_4_opens_with_its_fractions_of_a_millisecond():
    journal = read_recording(STORED / "v4" / "recordings" / "pygame.fsrec")
    assert [journal.input_of(frame).dt_ms for frame in range(1, 5)] == [0, 16.667, 16.667, 16.667]
    assert journal.time_ms(4) == 50.001


@pytest.mark.parametrize(("version", "noted"), [(1, "1"), (2, "2"), (3, "3"), (4, None)])
def test_only_an_older_files_journal_notes_its_format(version, noted):
    journal = read_recording(STORED / f"v{version}" / "recordings" / "pygame.fsrec")
    assert journal.tables["about"].get("format") == noted


@pytest.mark.parametrize("system", ["linux", "windows"])
def test_a_recording_from_another_system_brings_its_save_and_its_tuned_number(start, write, system):
    """Each was made in another folder, from a save of 10. The one from Windows had CRLF in its source and its save."""
    folder = STORED / "v3" / "systems"
    save = write("999", "Saves é/best.txt")
    rig = start((folder / "saver.py").read_text("utf-8"), recording=read_recording(folder / f"{system}.fsrec"))
    assert rig.ok("verify; eval game.x") == 10 + 2 * 2 + 3 * 5
    assert [text for text in rig.logged("warning") if "differs" in text or "not as it was" in text] == []
    assert save.read_text() == "999"
