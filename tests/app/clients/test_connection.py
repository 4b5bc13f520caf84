"""A game that is launched for a client: its answers, its streams, and its end."""

import os
import subprocess
import sys

import psutil
import pytest
from other_python import with_game_python
from support import TIMEOUT_SECONDS, descendants_of, have_ended, hosted, native, wait_until

from framescope.app.clients.connection import launch
from framescope.engine.core.errors import CommandError
from framescope.engine.target.protocol import Output

LOADING = "import os, sys\nprint('loading')\nos.write(1, b'raw\\n')\nassert os.read(0, 9) == b''"


@pytest.mark.parametrize("source", [native(header=LOADING), hosted(header=LOADING)], ids=["native", "pygame"])
def test_a_launched_game_answers_and_ends_with_its_connection(write, home, capfd, source):
    with launch(with_game_python([write(source), "--headless"])) as game:
        events = []
        game.target.subscribe(events.append)
        assert game.run("step 3", TIMEOUT_SECONDS).ok
        assert game.target.status().frame == 3
        assert "loading" in [event.line.text for event in events if isinstance(event, Output)]
        assert "nonsense" in game.send("nonsense").error
        processes = [psutil.Process(game.child.pid), *descendants_of(game.child)]
        assert not (home / "attach").exists()
    wait_until(lambda: have_ended(processes), "the game to end")
    assert capfd.readouterr() == ("", "")


def test_nothing_outlives_a_killed_client(write):
    helper = "import subprocess, sys\nsubprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
    script = f"""
import sys, time
from framescope.app.clients.connection import launch
if sys.platform == "win32":  # A busy machine may let the child run first.
    from framescope.engine.hosted.process.windows.job import JobObject
    JobObject.add = lambda job, pid, add=JobObject.add: (time.sleep(1), add(job, pid))
game = launch([{str(write(native(header=helper)))!r}, "--headless"])
print(game.wait_until_loaded().state, flush=True)
input()
"""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as client:
        assert client.stdout.readline().strip() == b"paused"
        processes = descendants_of(client)
        assert len(processes) >= 2
        client.kill()
    wait_until(lambda: have_ended(processes), "the game to end")


def test_a_game_that_cannot_start_gives_the_reason(write):
    with pytest.raises(CommandError, match="cannot find the game"):
        launch(["missing.py", "--headless"])
    with pytest.raises(CommandError, match="cannot be launched"):
        launch(["play", str(write(native()))])


def test_a_native_game_that_holds_the_gil_ends_with_its_client_too(write, tmp_path):
    game = write(native("def frame(self, engine): open('stuck', 'w').close(); sum(__import__('itertools').count())"))
    script = f"from framescope.app.clients.connection import launch\nlaunch([{str(game)!r}, '--headless']).run('step')"
    with subprocess.Popen([sys.executable, "-P", "-c", script]) as client:
        wait_until((tmp_path / "stuck").exists, "the frame to begin")
        processes = descendants_of(client)
        client.kill()
    wait_until(lambda: have_ended(processes), "the game to end")


def test_variables_reach_only_the_game(write):
    write("", "lib/signal.py")
    variables = {"GOLD": "1", "PYTHONPATH": str(write("", "lib/helper.py").parent)}
    with launch([str(write(native(header="import os, helper"))), "--headless"], variables=variables) as game:
        assert game.run("eval os.environ['GOLD']", TIMEOUT_SECONDS).result == "1"
    assert "GOLD" not in os.environ


@pytest.mark.parametrize("is_stuck", [False, True], ids=["paused", "stuck"])
def test_a_killed_test_leaves_no_folder_behind(write, tmp_path, is_stuck):
    game = write(native("def frame(self, engine): open('stuck', 'w').close(); sum(__import__('itertools').count())"))
    script = f"""
from framescope.app.testing import launch
with launch({str(game)!r}) as game: print(flush=True); input() and game.step()
"""
    (temporary := tmp_path / "temporary").mkdir()
    words = [sys.executable, "-P", "-c", script]
    options = {"stdout": subprocess.PIPE, "env": {**os.environ, "TMPDIR": str(temporary)}}
    with subprocess.Popen(words, stdin=subprocess.PIPE, **options) as client:
        client.stdout.readline()
        assert list(temporary.glob("framescope-*"))
        if is_stuck:
            os.write(client.stdin.fileno(), b"step\n")
            wait_until((tmp_path / "stuck").exists, "the frame to begin")
        processes = descendants_of(client)
        client.kill()
    wait_until(lambda: have_ended(processes), "the game to end")
    if is_stuck or sys.platform == "win32":  # It was given no time to tidy up, so the next run does that.
        subprocess.run(words, input=b"\n", check=True, **options)
    assert list(temporary.glob("framescope-*")) == []
