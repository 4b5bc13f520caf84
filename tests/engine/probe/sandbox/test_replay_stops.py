"""The frames after one that a replay must stop at can still be reached, and the live game is not lost."""

import contextlib
import os
import signal
from pathlib import Path

import pytest
from support import launched, wait_until
from timed_games import each_kind, look, walk, walker

# A replay can neither repeat nor fake a program that is started inside an event loop.
HEADER = """
    import asyncio, socket, threading
    async def run():
        await (await asyncio.create_subprocess_shell('echo ran >> ran.txt')).wait()
    """
UNREPEATABLE = (
    "if n == 10: asyncio.run(run()); [each.join() for each in threading.enumerate() if 'waitpid' in each.name]"
)
TIED = "import socket\ndoor = socket.create_server(('127.0.0.1', 0)); token = os.getpid()\ndef is_late(): return n > 7"


@each_kind
@pytest.mark.parametrize("attempt", ["verify", "when n < 0", "seek 8; step 5", "loop 5 15; step 20"])
def test_the_frames_after_it_stay_reachable(start, kind, attempt):
    rig = start(walker(kind, UNREPEATABLE, HEADER))
    seen = walk(rig, 20)
    assert "cannot go through frame 10: game.py:" in rig.fails(attempt)
    assert [rig.ok(f"seek {frame}") or look(rig) for frame in (15, 3, 10, 20)] == [
        seen[15],
        seen[3],
        seen[10],
        seen[20],
    ]
    assert (rig.ok("step"), rig.ok("history")["futures"], Path("ran.txt").read_text()) == (None, [], "ran\n")


def test_the_live_game_is_kept_when_no_checkpoint_could_follow_that_frame(start):
    thread = "if n == 9: threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
    rig = start(walker("pygame", thread + UNREPEATABLE, HEADER))
    seen = walk(rig, 20)
    assert [rig.ok(f"seek {frame}") or look(rig) for frame in (6, 20)] == [seen[6], seen[20]]


@pytest.mark.parametrize(
    "script",
    [
        "when is_late(); lastChange is_late()",
        "seek 4; when is_late(); seek 10",
        "seek 4; eval is_late(); seek 10",
        "eval is_late(); seek 4; step 6",
        "seek 10; draws; profile; traceFrame; seek 10",
        "loop 2 6; step 9; loop; seek 10",
        "loop 6 10; step 9; loop; seek 10",
    ],
)
def test_the_live_process_comes_back_after_a_look(start, script):
    rig = start(walker("pygame", "", TIED))
    live = rig.ok("step 10; eval token")
    assert (rig.ok(f"{script}; step; eval token"), rig.engine.frame) == (live, 11)


def test_the_live_process_comes_back_after_a_search_is_cancelled(start):
    rig = start(walker("pygame", "", TIED))
    live = rig.ok("step 200; eval token")
    replies = rig.submit("when n < 0")
    rig.until(lambda: 0 < rig.engine.frame < 200)
    rig.target.send("cancel")
    rig.until(lambda: replies)
    assert (rig.ok("step; eval token"), rig.engine.frame) == (live, 201)


def test_neither_process_outlives_a_kill(write, tmp_path):
    game = write(walker("pygame", "", TIED + "\nprint(token)"))
    words = ["--headless", "+step 10", "+eval token", "+seek 4", "+eval token", "+echo ready", "+seek 3", "+loop 1 3"]
    with launched(tmp_path, game, *words, "+step 99999999") as process:
        wait_until(lambda: "ready" in process.lines(), "the seek")
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(process.pid, signal.SIGKILL)

    def is_running(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"

    assert len(children) >= 4  # Each of the two has a process that watches over it.
    wait_until(lambda: not any(map(is_running, children)), "them to go")
