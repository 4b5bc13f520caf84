"""`framescope doctor`: checks what Framescope needs from the machine, and says how to fix each fault."""

import os
import subprocess
import sys
from typing import Literal, NamedTuple

from . import system_libraries
from .runners.headless_gl import headless_context
from .runners.qt_start import has_display, start_qt

_TIMEOUT_SECONDS = 60
_PYGAME_CHECK = (
    "import pygame; print('pygame-ce' if getattr(pygame, 'IS_CE', 0) else 'pygame', pygame.version.ver, "
    "'with SDL %d.%d.%d' % pygame.get_sdl_version())"
)


class Finding(NamedTuple):
    """The result of one check."""

    verdict: Literal["ok", "note", "FAIL"]
    subject: str
    detail: str


def run_doctor() -> int:
    """Run the checks, print their results, and return the exit status."""
    failed = False
    for check in (_python, _libraries, _window_gl, _headless_gl, _pygame, _sound):
        finding = check()
        failed |= finding.verdict == "FAIL"
        print(f"{finding.verdict:<6}{finding.subject:<18}{finding.detail}", flush=True)
    return int(failed)


def _python() -> Finding:
    return Finding("ok", "Python", f"{sys.version.split()[0]} at {sys.executable}")


def _libraries() -> Finding:
    advice = system_libraries.advice()
    return Finding("FAIL" if advice else "ok", "Qt's libraries", advice or "none is missing")


def _window_gl() -> Finding:
    if not has_display():
        return Finding(
            "note", "GL in a window", "there is no display. Use a desktop session, `xvfb-run` or --headless."
        )
    worked, output = _in_new_process("-m", __name__, "window")
    return Finding("ok" if worked else "FAIL", "GL in a window", output)


def _headless_gl() -> Finding:
    worked, output = _in_new_process("-m", __name__, "headless")
    if worked:
        return Finding("ok", "GL, headless", output)
    # With a display, the window still works.
    return Finding("note" if has_display() else "FAIL", "GL, headless", output)


def _pygame() -> Finding:
    worked, output = _in_new_process("-c", _PYGAME_CHECK)
    advice = (
        "Only a pygame game needs it, and not one that has a .venv of its own or is given --python. "
        f"To get it, run `{sys.executable} -m pip install pygame-ce`."
    )
    return Finding("ok", "pygame", output) if worked else Finding("note", "pygame", f"{output}. {advice}")


def _sound() -> Finding:
    worked, output = _in_new_process("-m", __name__, "sound")
    if worked:
        return Finding("ok", "sound", output)
    remedy = "start PipeWire or PulseAudio" if sys.platform == "linux" else "enable one in the system's sound settings"
    return Finding("note", "sound", f"{output}, so games are silent. Connect one, or {remedy}.")


def _in_new_process(*arguments: str) -> tuple[bool, str]:
    """Run a check in a new process, which a broken driver may abort. Return its success and its last line."""
    environment = {**os.environ, "PYGAME_HIDE_SUPPORT_PROMPT": "1", "PYTHONIOENCODING": "utf-8"}
    try:
        done = subprocess.run(
            [sys.executable, "-P", *arguments],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False, f"no answer in {_TIMEOUT_SECONDS} s"
    lines = (done.stdout.strip() or done.stderr.strip()).splitlines() or [f"exit status {done.returncode}"]
    return done.returncode == 0, lines[-1].removeprefix("framescope: ")


def _try_gl(where: str) -> int:
    from framescope.engine.core.boot import Subsystem
    from framescope.engine.core.engine import Engine
    from framescope.engine.render.graphics import Graphics

    engine = Engine()
    if where == "window":
        start_qt()
        from framescope.widgets.viewport.qt_context import QtContext

    graphics = Graphics(engine, QtContext if where == "window" else headless_context)
    engine.declare([Subsystem("gl", graphics.start)])
    engine.advance_boot()
    failure = engine.boot.failure
    print(failure or engine.boot.steps["gl"].detail)
    engine.boot.shut_down()
    return int(bool(failure))


def _try_sound() -> int:
    from framescope.engine.core.errors import CommandError
    from framescope.engine.systems.sound.device import Speakers

    try:
        speakers = Speakers("best")
    except CommandError as error:
        print(error)
        return 1
    print(f"a device opened with {speakers.driver}")
    speakers.close()
    return 0


if __name__ == "__main__":
    sys.exit(_try_sound() if sys.argv[1] == "sound" else _try_gl(sys.argv[1]))
