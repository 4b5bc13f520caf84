"""Reading the stacks that `faulthandler` writes."""

import pytest

from framescope.engine.hosted.stack_dump import failure_with_stack


@pytest.mark.parametrize("folder", ["é", "日本", "build\\x86", "é\\x64\\Udeadbeef"])
def test_a_backslash_in_a_path_is_told_from_an_escape(write, folder):
    game = write("stall()", f"{folder}/game.py")
    written = str(game).encode("ascii", "backslashreplace").decode()
    dump = f'Thread 0x1 (most recent call first):\n  File "{written}", line 1 in <module>\n'
    assert [frame.file for frame in failure_with_stack("stuck", dump, is_fatal=False).frames] == [str(game)]
