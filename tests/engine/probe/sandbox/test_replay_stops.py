"""The frames after one that a replay must stop at can still be reached, and the live game is not lost."""

import contextlib
from pathlib import Path

import psutil
import pytest
from marks import IS_WINDOWS
from support import launched, wait_until
from timed_games import NOISE, each_kind, look, walk, walker

# A replay can neither repeat nor fake a program that is started inside an event loop.
HEADER = """
    import asyncio, socket, threading
    async def run():
        await (await asyncio.create_subprocess_shell('echo ran>> ran.txt')).wait()
    """
UNREPEATABLE = (
    "if n == 10: asyncio.run(run()); [each.join() for each in threading.enumerate() if 'waitpid' in each.name]"
)
# A game with a socket gets no checkpoints, so its live process is kept during a replay.
HAS_SOCKET = "import socket\nlistener = socket.create_server(('127.0.0.1', 0))\ndef is_late(): return n > 7"


@each_kind
@pytest.mark.parametrize("attempt", ["verify", "when n < 0", "seek 8; step 5", "loop 5 15; step 20"])
def test_the_frames_after_a_replay_stop_stay_reachable(start, kind, attempt):
    rig = start(walker(kind, UNREPEATABLE, HEADER))
    live = walk(rig, 20)
    error = rig.fails(attempt)
    assert "cannot go through frame 10: game.py:" in error
    for frame in (15, 3, 10, 20):
        rig.ok(f"seek {frame}")
        assert look(rig) == live[frame]
    rig.ok("step")
    assert rig.ok("history")["futures"] == []
    assert Path("ran.txt").read_text() == "ran\n"


def test_the_live_game_is_kept_when_no_checkpoint_could_follow_that_frame(start):
    thread = "if n == 9: threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
    rig = start(walker("pygame", thread + UNREPEATABLE, HEADER))
    live = walk(rig, 20)
    for frame in (6, 20):
        rig.ok(f"seek {frame}")
        assert look(rig) == live[frame]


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
def test_the_live_process_comes_back_after_a_visit_to_the_past(start, script):
    rig = start(walker("pygame", "", HAS_SOCKET))
    live_pid = rig.ok("step 10; eval os.getpid()")
    rig.ok(f"{script}; step")
    assert rig.ok("eval os.getpid()") == live_pid
    assert rig.engine.frame == 11


def test_the_live_process_comes_back_after_a_search_is_cancelled(start):
    rig = start(walker("pygame", "", HAS_SOCKET))
    live_pid = rig.ok("step 200; eval os.getpid()")
    replies = rig.submit("when n < 0")
    rig.until(lambda: 0 < rig.engine.frame < 200)
    rig.target.send("cancel")
    rig.until(lambda: replies)
    rig.ok("step")
    assert rig.ok("eval os.getpid()") == live_pid
    assert rig.engine.frame == 201


def test_the_live_process_comes_back_after_a_search_whose_replay_differs(start):
    header = "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()"
    rig = start(walker("pygame", f"x += {NOISE}", header))
    live = walk(rig, 10)
    error = rig.fails("when n < 0")
    assert "the replay differs" in error
    assert look(rig) == live[10]
    rig.ok("step")
    assert rig.ok("history")["futures"] == []


def test_neither_process_outlives_a_kill(write, tmp_path):
    game = write(walker("pygame", "", HAS_SOCKET + "\nprint(os.getpid())"))
    words = [
        "--headless",
        "+step 10",
        "+eval os.getpid()",
        "+seek 4",
        "+eval os.getpid()",
        "+echo ready",
        "+seek 3",
        "+loop 1 3",
    ]
    with launched(tmp_path, game, *words, "+step 99999999") as process:
        wait_until(lambda: "ready" in process.lines(), "the seek")
        children = set()

        def has_seen_all_four():
            """The live process, the one that replays, and a warden or a launcher for each."""
            running = psutil.Process(process.pid).children(recursive=IS_WINDOWS)
            children.update(running)
            return len(running) >= (6 if IS_WINDOWS else 4)  # There, framescope.exe starts two more.

        wait_until(has_seen_all_four, "both processes")
        process.kill()

    def is_running(child):
        with contextlib.suppress(psutil.Error):
            return child.is_running() and child.status() != psutil.STATUS_ZOMBIE

    wait_until(lambda: not any(map(is_running, children)), "them to go")
