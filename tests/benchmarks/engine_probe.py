"""What `run.py` measures of the engine with no window of its own."""

import contextlib
import os
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from support import FRAMESCOPE, Rig, descendants_of, free_port, hosted, native

USUAL_LINES = 2000
USUAL_CVARS = 300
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


def _time_to_set(count, is_hosted, at_boot):
    """Return the seconds that `exec`, or the whole boot, takes with a config that sets COUNT of the game's cvars."""
    if is_hosted:
        source = hosted(header="\n".join(f"VALUE_{number} = 0" for number in range(count)))
    else:
        source = native(header="\n".join(f"v{number} = Cvar('VALUE_{number}', 0)" for number in range(count)))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("game.py").write_text(source)
        config = Path("base", "default.cfg") if at_boot else Path("a.cfg")
        config.parent.mkdir(exist_ok=True)
        config.write_text("\n".join(f"set VALUE_{number} 1" for number in range(count)))
        began = time.perf_counter()
        rig = Rig("game.py", home=Path(folder, "home"))
        if not at_boot:
            began = time.perf_counter()
            rig.ok("exec a.cfg")
        seconds = time.perf_counter() - began
        assert rig.ok(f"get VALUE_{count - 1}") == 1
        rig.session.close()
    return seconds


def config_times():
    return {
        f"setting a {kind} game's cvars {when}": [
            statistics.median(_time_to_set(count, kind == "pygame", when == "at boot") for _ in range(5))
            for count in (USUAL_CVARS, 10 * USUAL_CVARS)
        ]
        for kind in ("native", "pygame")
        for when in ("by exec", "at boot")
    }


@contextlib.contextmanager
def _running(*words):
    with subprocess.Popen(
        [FRAMESCOPE, *map(str, words), "+echo ready"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        try:
            process.stdout.readline()
            yield [psutil.Process(process.pid), *descendants_of(process)][-1]  # On Windows the others are launchers.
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
                inspector.suspend()
                for _ in range(8):
                    strangers.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(b"\1\1\0\0junk")
                costs["a stalled inspector and 8 strangers"] = _cpu_ms_a_frame(game)
            costs["an inspector with the default panels"] = attached
    return costs
