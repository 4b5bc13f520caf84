"""A recording that was made with another OpenGL driver is checked by the game's state, since its pictures differ."""

import pytest
from marks import needs_linux
from toolkit_games import WITH_TOOLKITS, opengl_game

from framescope.engine.history.recording.reader import read_recording

pytestmark = needs_linux("a second driver, Mesa's softpipe")

# Drivers draw smoothed lines differently.
LINES = opengl_game(
    "glClear(GL_COLOR_BUFFER_BIT); glBegin(GL_LINES); glVertex2f(-1, -1); glVertex2f(1, n / 31); glEnd()\n"
    "if n == 7: gold = os.environ.get('GOLD')",
    "import os\nfrom OpenGL.GL import *\nglEnable(GL_LINE_SMOOTH); glLineWidth(3); glEnable(GL_BLEND)\n"
    "glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA); glColor3f(0.3, 0.7, 0.123)\n"
    "art = os.path.join(os.path.dirname(__file__), 'art', 'hero.png')",
)


@pytest.fixture
def elsewhere(start, write, monkeypatch, tmp_path):
    """Return a function that opens the recording run.fsrec in another folder, on another driver."""

    def elsewhere():
        monkeypatch.setenv("LIBGL_ALWAYS_SOFTWARE", "1")
        monkeypatch.setenv("GALLIUM_DRIVER", "softpipe")
        words = [write(LINES, "their own folder/game.py"), *WITH_TOOLKITS]
        return start(words=words, sets=["r_gameGL gpu"], recording=read_recording(tmp_path / "run.fsrec"))

    return elsewhere


def test_it_verifies_by_its_state_and_fails_by_it_too(start, elsewhere, monkeypatch):
    rig = start(LINES, WITH_TOOLKITS)
    picture = rig.ok("step 20; saveRecording run.fsrec; hash")
    rig = elsewhere()
    assert rig.ok("verify; hash") != picture
    assert rig.engine.frame == 20
    assert any("checked by the game's state" in line for line in rig.logged("info"))
    rig.ok("seek 5; seek 20; step; verify")
    assert rig.logged("warning") == []
    elsewhere().ok("seek 5; key a down; step 5; seek 6; seek 10; future 1; seek 20")
    monkeypatch.setenv("GOLD", "9")
    assert "the replay differs from what was recorded, by frame" in elsewhere().fails("verify")


def test_one_with_no_hashes_of_its_state_cannot_be_verified(start, elsewhere):
    start(LINES, WITH_TOOLKITS, sets=["com_checkState 0"]).ok("step 5; saveRecording run.fsrec")
    assert "no hash of its state could be compared" in elsewhere().fails("verify")


def test_a_fix_for_its_crash_has_to_be_accepted(start, elsewhere):
    rig = start(LINES.replace("n == 7", "n == 7 / (9 - n)"), WITH_TOOLKITS)
    assert "ZeroDivisionError" in rig.fails("step 10")
    rig.ok("saveRecording run.fsrec")
    rig = elsewhere()
    assert "it no longer fails with ZeroDivisionError" in rig.fails("verify")
    rig.ok("verify accept")
