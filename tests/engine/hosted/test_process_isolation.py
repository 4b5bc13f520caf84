"""A hosted game's crashes, hangs, output and child processes are reported, and do not harm the engine."""

import ast
import gc
import itertools
import os
import signal
import subprocess
import sys

import psutil
import pytest
from marks import HAS_FORKS, IS_WINDOWS, needs_posix, needs_windows
from support import ROOT, hosted, wait_until

from framescope.engine.core.commands.registry import Source
from framescope.engine.target.queries import LogQuery


def at_frame_3(statement, header=""):
    """Return the source of a game that prints each frame's number, and runs STATEMENT in frame 3."""
    loop = (
        f"pygame.event.get()\nn += 1\nprint('frame', n)\nif n == 3: {statement}\npygame.display.flip()\nclock.tick(60)"
    )
    return hosted(loop, f"import os, sys\nn = 0\n{header}")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_exception_shows_the_games_frames_and_its_locals_stay_readable(start):
    rig = start(at_frame_3("fail(41)", "def fail(clue): raise KeyError('boom')"))
    assert "crashed in frame 3: KeyError: 'boom'" in rig.fails("step 9")
    assert [frame.function for frame in rig.engine.failure.frames] == ["<module>", "fail"]
    assert rig.engine.frame == 2
    assert rig.ok("eval clue") == 41
    assert rig.ok("restart; step 2; eval n") == 2


def test_output_is_stamped_with_its_frame(start):
    rig = start(at_frame_3("print('é' * 100_000, file=sys.stderr)"))
    rig.ok("step 4")
    assert [(line.frame, line.text) for line in rig.lines if line.channel == "stdout"] == [
        (n, f"frame {n}") for n in (1, 2, 3, 4)
    ]
    assert "".join(rig.logged("stderr")) == "é" * 100_000


@pytest.mark.parametrize("statement", ["print('x' * 10**7)", "sys.stdout.buffer.write(bytearray(b'x') * 10**7)"])
def test_the_profilers_signals_cut_no_output_short(start, statement):
    rig = start(at_frame_3(statement))
    rig.ok("step 4")
    assert "".join(rig.logged("stdout")).count("x") == 10**7


@pytest.mark.parametrize("statement", ["break", "sys.exit(3)", "os._exit(0)"])
def test_a_normal_end_does_not_fail_the_step(start, statement):
    rig = start(at_frame_3(statement))
    assert rig.ok("step 9; step; status")["state"] == "ended"
    assert rig.engine.frame == 3


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("os._exit(7)", "exited with status 7"),
        ("os.abort()", "it aborted" if IS_WINDOWS else "signal 6"),
        pytest.param("os.kill(os.getpid(), 9)", "signal 9", marks=needs_posix("SIGKILL")),
        pytest.param("os._exit(-1)", "exited with status -1", marks=needs_windows("32-bit exit codes")),
    ],
)
def test_a_dead_process_is_a_crash_that_restart_recovers_from(start, statement, message):
    rig = start(at_frame_3(statement))
    assert message in rig.fails("step 9")
    assert "process is gone" in rig.fails("eval n")
    assert rig.ok("hash; restart; step; eval n") == 1


def test_a_hang_is_reported_and_the_game_may_still_recover(start, tmp_path):
    header = "def wait():\n    while not os.path.exists('gate'): sum(range(10**4))"
    rig = start(at_frame_3("wait()", header))
    replies = rig.submit("step 9")
    rig.until(lambda: "frame 3" in rig.logged("stdout"))
    rig.now += 5001
    rig.until(lambda: replies)
    assert "hung in frame 3" in replies[0].error
    assert rig.ok("status")["state"] == "hung"
    assert "it hangs" in rig.fails("eval n")
    (tmp_path / "gate").write_text("")
    rig.until(lambda: rig.engine.state == "paused")
    assert rig.ok("step; eval n") == rig.engine.frame == 4


def test_restart_interrupts_a_frame_that_never_ends(start):
    rig = start(at_frame_3("[0 for _ in iter(int, 1) if False]"))
    stuck = psutil.Process(int(rig.engine.game.facts()["process"]))
    rig.submit("step 9")
    rig.until(lambda: "frame 3" in rig.logged("stdout"))
    assert rig.do("restart").frame == 0
    assert is_gone(stuck)


def test_files_left_open_are_flushed_and_exit_handlers_run(start, tmp_path):
    header = "import atexit\nsave = open('save.txt', 'w')\natexit.register(save.write, ' and exit')"
    start(at_frame_3("save.write('score'); break", header)).ok("step 9")
    assert (tmp_path / "save.txt").read_text() == "score and exit"


def test_closing_leaves_no_process_and_no_descriptor(start):
    def held():
        gc.collect()  # On Windows, a process's handle is closed only with its `Popen`.
        ours = psutil.Process()
        return ours.children(), ours.num_handles() if IS_WINDOWS else ours.num_fds()

    start(hosted()).session.close()  # Libraries open some handles once, for good.
    before = held()
    rig = start(hosted())
    rig.ok("step; restart; step")
    rig.session.close()
    assert held() == before


STARTS_DESCENDANTS = """
import subprocess
def start_descendants():
    sleeper = 'import os, time; print(os.getpid(), flush=True); time.sleep(600)'
    starter = f'import subprocess, sys; subprocess.Popen([sys.executable, "-c", {sleeper!r}])'
    parent = subprocess.Popen([sys.executable, '-c', starter], stdout=subprocess.PIPE)
    print('orphan', int(parent.stdout.readline()))
    parent.wait()
    print('child', subprocess.Popen([sys.executable, '-c', sleeper], stdout=subprocess.DEVNULL).pid)
    print('game', os.getpid())
    print('stuck')
"""


@pytest.mark.parametrize("how", ["killed", pytest.param("interrupted", marks=needs_posix("SIGINT to send"))])
def test_nothing_outlives_the_inspector_even_with_the_game_stuck_in_c(write, tmp_path, how):
    game = write(at_frame_3("start_descendants(); sum(iter(int, 1))", STARTS_DESCENDANTS))
    # Not through the `framescope` program, which on Windows is a launcher that ends its descendants by itself.
    words = [sys.executable, "-m", "framescope.app", game, "--headless", "+set com_hangSeconds 600", "+step 9"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as inspector:
        lines = list(itertools.takewhile(lambda line: line != "stuck\n", inspector.stdout))
        named = {name: psutil.Process(int(pid)) for name, pid in map(str.split, lines) if name != "frame"}
        engine = next(each for each in named["game"].parents() if "framescope.app" in each.cmdline())
        descendants = engine.children(recursive=True)
        engine.kill() if how == "killed" else engine.send_signal(signal.SIGINT)
    assert list(named) == ["orphan", "child", "game"]
    assert len(descendants) >= 2 + (not IS_WINDOWS) + HAS_FORKS  # with the group's leader, and a checkpoint
    wait_until(lambda: all(map(is_gone, [*descendants, *named.values()])), "the game's processes to end")
    wait_until(lambda: not list(tmp_path.glob("framescope-pixels*")), "the shared pictures to be gone")


def test_the_probe_imports_only_the_standard_library_itself_and_in_its_own_folder_a_toolkit():
    probe = ROOT / "engine" / "probe"
    for file in probe.rglob("*.py"):
        toolkit = file.relative_to(probe).parts[1:2] if file.is_relative_to(probe / "toolkits") else ()
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 10))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                assert node.level <= len(file.relative_to(probe).parts), file
                names = [] if node.level else [node.module]
            assert {name.partition(".")[0] for name in names} <= {*sys.stdlib_module_names, *toolkit}, file


def test_an_exceptions_locals_are_shown_without_running_the_games_code(start):
    header = "class Orc:\n    def __init__(self): self.hp = 3\n    def __repr__(self): os._exit(1)\n"
    header += "def fail(orc, many, box): 1 / 0"
    rig = start(at_frame_3("fail(Orc(), [*range(10**6)], pygame.Rect(1, 2, 3, 4))", header))
    rig.fails("step 9")
    outer, inner = (dict(frame.locals) for frame in rig.engine.failure.frames)
    assert outer["n"] == "3"
    assert "pygame" not in outer
    assert inner == {"orc": "<Orc hp=3>", "many": "[0, 1, 2, 3, 4, 5, ... 1,000,000 in all]", "box": "Rect(1, 2, 3, 4)"}


def test_a_segfault_says_where_it_happened(start, write):
    game = write(at_frame_3("boom()", "import faulthandler\ndef boom(): faulthandler._read_null()"), "x86/é/game.py")
    rig = start(words=[game])
    assert ("0xC0000005 (an access violation)" if IS_WINDOWS else "signal 11") in rig.fails("step 9")
    assert [(frame.file, frame.function) for frame in rig.engine.failure.frames[:2]] == [
        (str(game), "<module>"),
        (str(game), "boom"),
    ]


@pytest.mark.parametrize("stuck", ["while True: pass", "sum(iter(int, 1))", "threading.Event().wait()"])
def test_a_hang_says_where_the_game_is_stuck(start, stuck):
    rig = start(at_frame_3("stall()", f"import threading\ndef stall():\n    print('stuck')\n    {stuck}"))
    replies = rig.submit("step 9")
    rig.until(lambda: "stuck" in rig.logged("stdout"))
    rig.now += 5001
    rig.until(lambda: replies)
    assert [frame.function for frame in rig.engine.failure.frames[:2]] == ["<module>", "stall"]


@pytest.mark.parametrize("call", ["breakpoint()", "__import__('pdb').set_trace()"])
def test_a_breakpoint_pauses_after_its_frame_and_keeps_its_locals(start, call):
    rig = start(at_frame_3("look(41)", f"def look(clue): {call}"))
    assert rig.do("step 9").frame == 3
    assert rig.ok("eval clue") == 41
    assert rig.do("step 2").frame == 5
    assert rig.logged("notice")[0].startswith("Paused by breakpoint() at ")


@needs_posix("fork")
def test_threads_and_subprocesses_keep_working(start):
    header = """
import multiprocessing, subprocess, threading
def square(number):
    until = time.time() + 0.01
    while time.time() < until: time.sleep(0.002)
    return number * number
def work():
    with multiprocessing.get_context("fork").Pool(1) as pool: squares = pool.map(square, [2, 3])
    event = pygame.event.Event(pygame.USEREVENT)
    threading.Thread(target=lambda: [pygame.event.post(event) for _ in range(500)]).start()
    posted = 0
    while posted < 500: posted += len(pygame.event.get(pygame.USEREVENT))
    return squares, subprocess.check_output(["echo", "hi"], text=True), posted
"""
    assert start(hosted(header=header)).ok("step; eval work()") == [[4, 9], "hi\n", 500]


def test_a_flood_of_output_leaves_room_for_commands(start):
    rig = start(at_frame_3("[print('x' * 50) for _ in iter(int, 1)]"))
    rig.submit("step 9")
    rig.until(lambda: len(rig.lines) > 20_000)
    assert rig.ok("status", Source.PANELS)["state"] == "paused"
    assert len(rig.query(LogQuery())) == 5000


def test_a_thread_that_is_saving_as_the_game_ends_gets_to_finish(start, tmp_path):
    header = "import concurrent.futures as futures\ndef save(): time.sleep(0.1); open('saved', 'w').write('x')"
    start(at_frame_3("futures.ThreadPoolExecutor().submit(save); sys.exit()", header)).ok("step 9")
    assert (tmp_path / "saved").read_text() == "x"


@pytest.mark.parametrize("error", ["SyntaxError('odd', ('level.txt', '3', 1, 'x'))", "Odd('odd')"])
def test_an_exception_too_odd_to_format_still_has_its_stack(start, error):
    rig = start(
        at_frame_3(f"raise {error}", "class Odd(Exception):\n    def __getattr__(self, name): raise KeyError(name)")
    )
    assert ": odd (" in rig.fails("step 9")
    assert rig.ok("eval n") == 3
    assert rig.logged("stderr") == []
