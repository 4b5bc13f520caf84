"""Helpers for the tests and benchmarks: an engine with a manual clock, the real program, and a private display."""

import contextlib
import json
import os
import runpy
import select
import socket
import subprocess
import sys
import sysconfig
import textwrap
import time
import venv
import wave
import zipfile
from pathlib import Path

import numpy as np
import psutil
from other_python import GAME_PYTHON as GAME_PYTHON
from other_python import with_game_python
from quick import skip_if_quick

from framescope.app.arguments import parse_arguments
from framescope.app.locate import locate, unpack
from framescope.app.runners.headless_gl import headless_context
from framescope.engine.core.commands.registry import Source
from framescope.engine.core.engine import Engine, TickStatus
from framescope.engine.session.session import Session
from framescope.engine.session.settings import Settings
from framescope.engine.systems.sound.mixer import RATE

ROOT = Path(__file__).resolve().parents[1]
EXE = ".exe" if sys.platform == "win32" else ""
FRAMESCOPE = str(Path(sys.executable).with_name(f"framescope{EXE}"))
TIMEOUT_SECONDS = 60  # Only so that a fault fails instead of hanging; no test measures time.


ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def native(body="", header=""):
    """Return the source of a 64x48 native game that has BODY in its class. By default it counts frames."""
    return (
        "from framescope.engine import Cvar, Game, Image\n"
        + textwrap.dedent(header)
        + "\nclass Test(Game):\n    size = (64, 48)\n    count = 0\n"
        + "    def frame(self, engine):\n        self.count += 1\n        self.dt = engine.dt\n"
        + textwrap.indent(textwrap.dedent(body), "    ")
    )


def hosted(loop="pygame.event.get()\npygame.display.flip()\nclock.tick(50)", header=""):
    """Return the source of a 64x48 pygame game that runs LOOP for ever."""
    return (
        "import pygame, time\npygame.init()\nscreen = pygame.display.set_mode((64, 48))\nclock = pygame.time.Clock()\n"
        + textwrap.dedent(header)
        + "\nwhile True:\n"
        + textwrap.indent(textwrap.dedent(loop), "    ")
    )


class Rig:
    """Runs a real session, whose clock moves only when the test moves it."""

    def __init__(self, *words, live=False, seed=0, home=None, sets=(), new_context=headless_context, **settings):
        settings.setdefault("command_names", ["step"])  # As for any script, the main menu stays shut.
        self.now = 0.0
        self.lines = []
        self.boot_replies = {}
        self.engine = Engine(lambda: self.now, real_time=live)
        boot_sets = [
            (
                self.engine.buffer.parse(f"set {text}")[0],
                lambda reply, text=text: self.boot_replies.update({text: reply}),
            )
            for text in sets
        ]
        spec = unpack(locate(parse_arguments(with_game_python(words))))
        if spec.kind != "native":
            skip_if_quick()
        settings = Settings(
            spec,
            seed,
            Path.cwd(),
            new_context,
            headless=not live,
            paused=True,
            home=home,
            log_sinks=[self.lines.append],
            boot_sets=boot_sets,
            **settings,
        )
        self.session = Session(settings, self.engine)
        self.target = self.session.target
        self.until(lambda: not self.engine.is_booting and len(self.boot_replies) == len(sets))

    def until(self, condition):
        """Tick the engine until CONDITION holds."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, "timed out waiting for the condition"
            tick = self.engine.tick()
            if tick.wake_on and tick.wait_ms and not condition():
                select.select(tick.wake_on, (), (), 0.02)

    def submit(self, text, source=Source.CONSOLE):
        """Queue the commands in TEXT, and return the list that their reply will be added to."""
        replies = []
        self.engine.buffer.submit(self.engine.buffer.parse(text), source, replies.append)
        return replies

    def do(self, text, source=Source.CONSOLE):
        """Run the commands in TEXT, and return their reply."""
        replies = self.submit(text, source)
        self.until(lambda: replies)
        return replies[0]

    def ok(self, text, source=Source.CONSOLE):
        """Run the commands in TEXT, which must succeed, and return their result."""
        reply = self.do(text, source)
        assert reply.ok, reply.error
        return reply.result

    def fails(self, text):
        """Run the commands in TEXT, which must fail, and return their error."""
        reply = self.do(text)
        assert not reply.ok
        assert "a bug in Framescope" not in reply.error
        return reply.error

    def query(self, query):
        return answer_to(query, self.target, self.until)

    def tick_at(self, now):
        """Tick at the time NOW. If that begins a frame, wait for the frame to end, and for any check of its state."""
        self.now = now
        tick = self.engine.tick()
        if tick.status is TickStatus.WAITING:
            self.until(lambda: not self.engine.control.is_busy and not self.engine.game.is_awaiting_answer)
        return tick

    def pixels(self):
        """Return the game's picture as an array of RGB rows."""
        width, height, data = self.engine.game.read_pixels()
        return np.frombuffer(data, np.uint8).reshape(height, width, 3)

    def step(self, name):
        """Return the boot step NAME."""
        return self.engine.boot.steps[name]

    def logged(self, channel):
        """Return the texts that have been logged on CHANNEL."""
        return [line.text for line in self.lines if line.channel == channel]


def answer_to(query, target, wait):
    """Return TARGET's answer to QUERY. WAIT takes a condition, and lets the engine run until it holds."""
    results = []
    errors = []
    target.query(query, results.append, errors.append)
    wait(lambda: results or errors)
    assert not errors, f"{query}: {errors[0]}"
    return results[0]


def pack(path, files):
    """Write a .pk4 of FILES, which maps names to contents."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return path


def write_wave(path, samples, rate=RATE):
    """Write SAMPLES as a 16-bit mono WAV file."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.asarray(samples, "<i2").tobytes())


def heard(rig, script, side=0):
    """Run SCRIPT, and return one stereo channel of all the sound that has been mixed."""
    with wave.open(rig.ok(f"{script}; writeSound out.wav")) as file:
        return np.frombuffer(file.readframes(10**9), "<i2")[side::2].astype(int)


def run(*words, program=FRAMESCOPE, cwd=None, **environment):
    """Run the real program. An environment value of None unsets it."""
    skip_if_quick()
    merged = {name: value for name, value in {**os.environ, **environment}.items() if value is not None}
    return subprocess.run(
        [program, *(with_game_python(words, cwd) if program == FRAMESCOPE else map(str, words))],
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=merged,
        stdin=subprocess.DEVNULL,
        timeout=TIMEOUT_SECONDS,
    )


def headless(*words, **options):
    """Run with no display at all, and return the finished process and its replies."""
    words = [str(word) for word in words]
    done = run("--headless", "--json", *words, DISPLAY=None, **options)
    return done, [json.loads(line) for line in done.stdout.splitlines()]


def results(*words, **options):
    """Run headless, which must succeed, and return each +command's result."""
    done, replies = headless(*words, **options)
    assert done.returncode == 0, done.stderr
    return [reply["result"] for reply in replies]


def make_venv(folder):
    """Make a bare virtual environment, and return its interpreter and its site-packages."""
    venv.create(folder, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    return Path(paths["scripts"], f"python{EXE}"), Path(paths["purelib"])


def xdotool(*words, check=True):
    return subprocess.run(["xdotool", *map(str, words)], check=check, stdout=subprocess.PIPE).stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what):
    """Poll CONDITION in real time, and return its first true value. This is for waiting on other processes."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def private_display(*options):
    """Return a context manager that starts an Xvfb, and gives its name."""
    return runpy.run_path(str(ROOT / "tools" / "xvfb.py"))["private_display"](*options)


@contextlib.contextmanager
def own_screen():
    """On Linux, put our windows and our children's on a private display. Elsewhere there is one screen."""
    if sys.platform != "linux":
        yield
        return
    with private_display() as name:
        for variable in [key for key in os.environ if key.startswith(("QT_", "WAYLAND_"))]:
            del os.environ[variable]
        os.environ.update(DISPLAY=name, QT_QPA_PLATFORM="xcb")
        yield


@contextlib.contextmanager
def launched(folder, *words, **environment):
    """Start the real program, and yield its process once its +commands have run. `lines()` gives later output."""
    skip_if_quick()
    output = folder / f"output-{len(list(folder.iterdir()))}.txt"
    command = [FRAMESCOPE, *with_game_python(words), "+echo ready"]
    # On Windows it gets a console of its own, in which a test can press Ctrl+C.
    options = {"creationflags": subprocess.CREATE_NO_WINDOW} if sys.platform == "win32" else {}
    with (
        output.open("w") as file,
        subprocess.Popen(command, stdout=file, env={**os.environ, **environment}, **options) as process,
    ):
        try:
            process.lines = lambda: output.read_text("utf-8").splitlines()[1:]
            wait_until(output.read_bytes, "it to start")
            yield process
        finally:
            _kill(process)


def _kill(process):
    """Kill PROCESS. On Windows that is only a launcher, so also wait for those that die with it."""
    is_launcher = sys.platform == "win32" and process.poll() is None
    descendants = descendants_of(process) if is_launcher else []
    process.kill()
    wait_until(lambda: not any(each.is_running() for each in descendants), "its descendants to end")


def descendants_of(process):
    """Return the processes under PROCESS, from `psutil`, the newest last."""
    try:
        return sorted(psutil.Process(process.pid).children(recursive=True), key=psutil.Process.create_time)
    except psutil.NoSuchProcess:
        return []


def have_ended(processes):
    """Return whether all PROCESSES, from `psutil`, have ended. In a container nobody may collect an orphan."""
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
