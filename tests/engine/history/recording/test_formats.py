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


@pytest.mark.parametrize(("version", "noted"), [(1, "1"), (2, "2"), (3, None)])
def test_only_an_older_files_journal_notes_its_format(version, noted):
    journal = read_recording(STORED / f"v{version}" / "recordings" / "pygame.fsrec")
    assert journal.tables["about"].get("format") == noted
