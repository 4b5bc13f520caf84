"""A replay starts no program. It gets the live program's results, or else it stops."""

import os
import socket
import sys
from pathlib import Path

import pytest
from marks import needs_linux
from support import results
from timed_games import each_kind, look, walk, walker

from framescope.engine.history.recording.reader import read_recording

SCRIPT = "import sys; print('ran', file=open('ran.txt', 'a')); print(len(open('ran.txt').read()))"
PROGRAMS = {
    "run": "x += int(subprocess.run(WORDS, capture_output=True, text=True).stdout)",
    "call": "x += subprocess.call(WORDS, stdout=subprocess.DEVNULL)",
    "a pipe": "with subprocess.Popen(WORDS, stdout=subprocess.PIPE, text=True) as p: x += int(p.stdout.readline())",
    "popen": "x += int(os.popen(LINE).read())",
    "system": "x += os.system(LINE + ' && exit 3')",
    "spawn": "x += os.spawnv(os.P_WAIT, WORDS[0], WORDS)",
    "a file of the game's": "x += through_a_file()",
    "a browser": "x += webbrowser.open('page.html')",
}


@each_kind
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_is_started_once(start, write, monkeypatch, kind, name):
    write(SCRIPT, "tool.py")
    header = f"""
        import shlex, subprocess, tempfile, webbrowser
        WORDS = [{sys.executable!r}, '-IS', 'tool.py']
        LINE = (subprocess.list2cmdline if os.name == 'nt' else shlex.join)(WORDS)
        webbrowser.register('test', None, webbrowser.GenericBrowser(WORDS), preferred=True)
        def through_a_file():
            with tempfile.NamedTemporaryFile() as file:
                if os.name == 'nt': subprocess.run(WORDS, stdout=file); file.seek(0)  # No program can open it by name.
                else: subprocess.run(f'{{LINE}} > {{file.name}}', shell=True)
                return int(file.read())
        """
    rig = start(walker(kind, f"if n in (5, 8):\n    {PROGRAMS[name]}", header))
    live = walk(rig, 12)
    rig.ok("verify; seek 6; step 3")
    assert look(rig) == live[9]
    rig.ok("step 5; saveRecording run.fsrec")
    assert Path("ran.txt").read_text() == "ran\nran\n"
    monkeypatch.setenv("FRAMESCOPE_HOME", "elsewhere")
    rig = start(Path("game.py").read_text(), recording=read_recording(Path("run.fsrec")))
    error = rig.fails("verify")
    assert "frame 5: game.py:" in error
    assert Path("ran.txt").read_text() == "ran\nran\n"


def test_a_program_that_the_game_talks_to_outlasts_a_look_at_the_past(start):
    script = (
        "import sys\nfor count, line in enumerate(sys.stdin): print(count, file=open('ran.txt', 'a')); print(count)"
    )
    header = f"""
        import subprocess
        child = subprocess.Popen([{sys.executable!r}, '-uc', {script!r}], stdin=-1, stdout=-1, text=True, bufsize=1)
        """
    rig = start(
        walker("pygame", "print(n, file=child.stdin); x += int(child.stdout.readline()) + (child.poll() or 0)", header)
    )
    rig.ok("step 10; back 4; step 8; when n < 0; step; verify")
    assert Path("ran.txt").read_text().split() == [str(count) for count in range(15)]


@each_kind
def test_a_failure_to_start_or_to_connect_comes_back_as_it_was(start, kind):
    each_frame = """
        try: subprocess.run(['./no-such-program'])
        except FileNotFoundError as error: x += len(str(error))
        try: socket.create_connection(closed)
        except ConnectionRefusedError as error: x += error.errno
        """
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        rig = start(walker(kind, each_frame, f"import socket, subprocess\nclosed = {unused.getsockname()}"))
        rig.ok("step 3; verify")
        assert rig.ok("eval x") > 3 * (len("./no-such-program") + 100)


@needs_linux("fc-list")
def test_a_librarys_helper_still_runs_in_a_replay_that_has_no_replies(write):
    tool = write("#!/bin/sh\necho ran >> ran.txt\n", "bin/fc-list")
    tool.chmod(0o755)
    path = f"{tool.parent}{os.pathsep}{os.environ['PATH']}"
    game = write(
        walker(
            "pygame",
            "if n == 3: pygame.font.SysFont('nothing', 9); ctypes.util.find_library('m')",
            "import ctypes.util",
        )
    )
    results(game, "+step 5", "+saveRecording run.fsrec", PATH=path)
    results(game, "--replay", "run.fsrec", "+verify", PATH=path, FRAMESCOPE_HOME="elsewhere")
    assert Path("ran.txt").read_text() == "ran\nran\n"
