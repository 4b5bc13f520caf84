"""A hosted frame that counts as hung, and then reaches a line breakpoint after all."""

from pathlib import Path

import pytest
from timed_games import walker

STALLS_IN_FRAME_3 = """
    if n == 3:
        print("stalling", flush=True)
        while not os.path.exists("gate"): pass
        x += 1000
    """


@pytest.fixture
def hung(start):
    """Return a rig whose frame 3 is hung, and has a breakpoint on its next line."""
    rig = start(walker("pygame", STALLS_IN_FRAME_3))
    line = Path("game.py").read_text().splitlines().index("        x += 1000") + 1
    rig.ok(f"breakAt game.py:{line}")
    replies = rig.submit("step 9")
    rig.until(lambda: "stalling" in rig.logged("stdout"))
    rig.now += 5001
    rig.until(lambda: replies)
    assert rig.engine.state == "hung"
    return rig


def test_the_frame_is_paused_at_the_line_and_can_go_on(hung):
    Path("gate").write_text("")
    hung.until(lambda: hung.engine.stop is not None)
    assert hung.engine.state == "paused"
    assert hung.ok("eval n") == 3

    hung.ok("step")
    assert hung.engine.frame == 3
    assert hung.engine.journal.ending is None
    assert hung.ok("eval x > 1000")


def test_a_value_that_was_set_during_the_hang_reaches_the_game(hung):
    hung.ok("set pace 3")
    Path("gate").write_text("")
    hung.until(lambda: hung.engine.stop is not None)
    hung.ok("step")
    assert hung.ok("eval pace") == 3
