"""Going to a line that has already run."""

import pytest
from timed_games import each_kind, each_path, look, walk, walker

HELPER = "def twice(value):\n    doubled = value * 2\n    return doubled"
FRAME = "for i in range(3):\n    x += twice(n + i)\nassert n < 9"


@pytest.fixture
def at(tmp_path):
    def at(text):
        """Return the FILE:LINE of the game's first line that contains TEXT."""
        lines = (tmp_path / "game.py").read_text().splitlines()
        return "game.py:" + str(next(number for number, line in enumerate(lines, 1) if text in line))

    return at


@each_kind
@each_path
def test_seek_line_works_between_frames_at_a_line_and_after_a_crash(start, kind, path, at):
    rig = start(walker(kind, FRAME, HELPER), sets=[f"com_rewind {path}"])
    expected = walk(rig, 8)
    assert rig.ok(f"breakAt {at('n += 1')}; seekLine 8 {at('doubled =')}")["function"] == "twice"
    assert rig.ok("eval n, value") == [8, 8]
    assert rig.ok(f"seekLine 3 {at('return doubled')} 3; eval n, doubled") == [3, 10]
    assert rig.ok(f"seekLine 3 {at('return doubled')} 2; eval n, doubled") == [3, 8]
    rig.ok("unbreak; step")
    assert look(rig) == expected[3]
    assert "did not run 4 times in frame 2" in rig.fails(f"seekLine 2 {at('doubled =')} 4")
    assert "no frame 9" in rig.fails(f"seekLine 9 {at('doubled =')}")
    assert "1 or more" in rig.fails(f"seekLine 2 {at('doubled =')} 0")
    assert "AssertionError" in rig.fails("step 20")
    assert rig.ok(f"seekLine 9 {at('assert n')}; eval n") == 9
    assert rig.ok(f"seekLine 1 {at('assert n')}; eval n") == 1
    rig.ok("seek 8")
    assert look(rig) == expected[8]
