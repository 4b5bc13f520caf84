"""What is particular to a game's process on Windows."""

import socket
import subprocess
import sys

import psutil
import pytest
from marks import needs_windows
from support import hosted

from framescope.engine.core.errors import FatalError
from framescope.engine.hosted.process.windows.exit_codes import describe_exit_code

HANDLED = 'Windows fatal exception: code 0x8001010d\n\nThread 0x1:\n  File "old.py", line 1 in f\n'
CRASH = 'Windows fatal exception: stack overflow\n\nCurrent thread 0x1:\n  File "game.py", line 2 in g\n'
ABORT = 'Fatal Python error: Aborted\n\nCurrent thread 0x1:\n  File "game.py", line 2 in g\n'


@pytest.mark.parametrize(
    ("code", "dumps", "expected"),
    [
        (0xC00000FD, HANDLED + CRASH, ("crashed with status 0xC00000FD (a stack overflow)", CRASH)),
        (0xC0000999, "", ("crashed with status 0xC0000999", "")),
        (3, HANDLED + ABORT, ("crashed with status 3 (it aborted)", ABORT)),
        (3, HANDLED, ("exited with status 3", "")),
        (0xFFFFFFFE, "", ("exited with status -2", "")),
    ],
)
def test_an_exit_code_is_put_into_words_with_the_dump_of_the_crash_alone(code, dumps, expected):
    assert describe_exit_code(code, dumps) == expected


@needs_windows("a python.exe that starts the real one")
def test_a_games_own_virtual_environment_runs_it_and_ends_with_it(start, write, tmp_path):
    folder = tmp_path / "my game é"
    game = write(hosted(header="import os, sys"), "my game é/game.py")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    (folder / ".venv/Lib/site-packages/ours.pth").write_text("\n".join(filter(str.isascii, sys.path[1:])))
    rig = start(words=[game])
    assert rig.ok("step 3; eval sys.prefix") == str(folder / ".venv")
    real = psutil.Process(rig.engine.game.pid)
    launcher = real.parent()
    assert rig.ok("eval os.getpid()") == real.pid
    assert launcher.ppid() == psutil.Process().pid
    rig.session.close()
    assert psutil.wait_procs([real, launcher], 60)[1] == []


@needs_windows("socket pairs that go through a port")
def test_a_socket_that_leads_to_another_program_is_not_used(monkeypatch):
    from framescope.engine.hosted.process.windows.process import _private_socket_pair

    accepted, other_program = socket.socketpair()
    unaccepted, for_the_game = socket.socketpair()
    monkeypatch.setattr(socket, "socketpair", lambda: (accepted, for_the_game))
    with other_program, unaccepted, pytest.raises(FatalError, match="another program connected"):
        _private_socket_pair()
