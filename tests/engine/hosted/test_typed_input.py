"""`input()` is asked in the console or read from standard input, and a replay takes it from the journal."""

import json
import subprocess
from pathlib import Path

from support import FRAMESCOPE, headless, results, with_game_python
from timed_games import each_path, look, walker

ASKS = walker("pygame", "if n == 3: x += len(input('Again: '))", "name = input('Name: ')")


def with_stdin(text, *words):
    """Run the real program with TEXT as its standard input, and return its commands' results and its stderr."""
    command = [FRAMESCOPE, *with_game_python([*map(str, words)])]
    done = subprocess.run(
        [*command[:2], "--headless", "--json", *command[2:]], input=text, capture_output=True, encoding="utf-8"
    )
    return [json.loads(line).get("result") for line in done.stdout.splitlines()], done.stderr


def test_headless_input_is_read_from_standard_input_once_and_recorded(write):
    game = write(ASKS)
    commands = ["+step 5", "+verify", "+eval name", "+eval x", "+saveRecording a"]
    replies, stderr = with_stdin("Zoë; $x\nfour\n", game, *commands)
    *_, name, x, _ = replies
    assert name == "Zoë; $x"
    assert stderr.count("Name: ") == 1
    assert results(game, "--replay", "a.fsrec", "+verify", "+eval name", "+eval x")[1:] == [name, x]


def test_with_no_input_left_the_game_gets_the_error_that_it_would_bare(write):
    assert "EOFError" in headless(write(ASKS), "+step")[1][0]["error"]


@each_path
def test_input_is_asked_for_in_the_console_and_waiting_for_it_is_not_a_hang(start, path):
    rig = start(walker("pygame", "if n in (3, 6): x += len(input('Name: '))"), sets=[f"com_rewind {path}"])

    def type_in(text, script):
        replies = rig.submit(script)
        rig.until(lambda: rig.engine.game.is_waiting_for_line)
        rig.now += 3_600_000
        rig.engine.tick()
        rig.target.enter(text)
        rig.until(lambda: replies)
        assert replies[0].ok, replies[0].error

    type_in("quit; $pace ", "step 4")
    assert rig.logged("stdout") == ["Name: "]
    assert "waiting for a line" in rig.logged("notice")[0]
    type_in("", "step 4")
    expected = look(rig)
    rig.ok("seek 1; seek 8")
    assert look(rig) == expected
    rig.ok("verify")
    assert look(rig) == expected
    type_in("another", "seek 4; key right down; step 3")
    rig.ok("verify; saveRecording run.fsrec")
    assert "quit; $pace " in Path("run.fsrec").read_text()
    assert "another" in Path("run.fsrec").read_text()


def test_a_thread_that_reads_does_not_hold_the_game_up(start):
    header = """
        import queue, threading
        heard = queue.Queue()
        threading.Thread(target=lambda: heard.put(input()), daemon=True).start()
        """
    rig = start(walker("pygame", "if n == 9: x += len(heard.get())", header))
    rig.until(lambda: rig.ok("eval __import__('sys').stdin.buffer.raw._is_thread_waiting"))
    rig.ok("step 3; answer god mode; step 9")
    after_the_line = rig.ok("eval x")
    before_the_line = rig.ok("seek 8; eval x")
    assert after_the_line - before_the_line >= 48
    rig.ok("verify")
