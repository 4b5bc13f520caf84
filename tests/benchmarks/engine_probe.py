"""What `run.py` measures of the engine with no window of its own."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from support import FRAMESCOPE, Rig, free_port, native

USUAL_LINES = 2000
SAMPLE_SECONDS = 5

# Each one's file, its line, and the command that reads it.
TEXTS = {
    "a config of unknown names": ("a.cfg", 'seta cg_thing{0} "{0}" // a; b', "exec a.cfg"),
    "a config of faults": ("a.cfg", 'nope{0} 1; set timescale x; echo "open', "exec a.cfg"),
    "decls": ("base/def/a.def", 'thing{0} {{ "hp" "{0}" /* a */ }}', "reloadDecls all"),
    "decls with no closing braces": ("base/def/a.def", "thing{0} {{ hp 1", "reloadDecls all"),
    "a dictionary": ("base/strings/english.lang", '"#str_{0}" "a\\n" \\ "b"', "reloadLanguage"),
    "a dictionary of open quotes": ("base/strings/english.lang", '"#str_{0}" "a\\" \\" /', "reloadLanguage"),
}


def _time_to_read(name, line, command, count):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("game.py").write_text(native())
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("\n".join(map(line.format, range(count))))
        rig = Rig("game.py", home=Path(folder, "home"))
        began = time.process_time()
        rig.do(command)
        seconds = time.process_time() - began
        rig.session.close()
    return seconds


def parser_times():
    return {
        what: [min(_time_to_read(*how, USUAL_LINES * times) for _ in range(3)) for times in (1, 10)]
        for what, how in TEXTS.items()
    }


@contextlib.contextmanager
def _running(*words):
    with subprocess.Popen(
        [FRAMESCOPE, *map(str, words), "+echo ready"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            process.stdout.readline()
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def _cpu_ms_a_frame(game):
    before = sum(game.cpu_times()[:2])
    time.sleep(SAMPLE_SECONDS)
    return (sum(game.cpu_times()[:2]) - before) * 1000 / (SAMPLE_SECONDS * 62.5)


def attach_costs():
    """The dedicated demo's own CPU time, whoever is at its port."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["FRAMESCOPE_HOME"], port = home, free_port()
        with _running("play", "--dedicated") as game:
            costs = {"not listening": _cpu_ms_a_frame(game)}
        with _running("play", "--dedicated", "--listen", port) as game:
            costs["listening"] = _cpu_ms_a_frame(game)
            with _running("attach") as inspector, contextlib.ExitStack() as strangers:
                time.sleep(2)
                attached = _cpu_ms_a_frame(game)
                inspector.send_signal(signal.SIGSTOP)
                for _ in range(8):
                    strangers.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(b"\1\1\0\0junk")
                costs["a stalled inspector and 8 strangers"] = _cpu_ms_a_frame(game)
            costs["an inspector with the default panels"] = attached
    return costs
