"""Starts Qt, and runs the inspector until its window closes."""

import builtins
import contextlib
import gc
import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from framescope.engine.core.spec import GameSpec

from .. import system_libraries
from ..arguments import Arguments
from ..recordings import recording_settings
from ..relaunch import start_again
from .script_runner import ScriptRunner, Terminal

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_NO_DISPLAY = "Run Framescope in a desktop session, under `xvfb-run`, or with --headless."


def run_in_window(arguments: Arguments, spec: GameSpec, seed: int, start_folder: Path) -> int:
    """Run the game in the inspector, and return the exit status."""
    gc.disable()  # Start-up creates many objects and almost no garbage.
    from framescope.engine.session.session import Session
    from framescope.engine.session.settings import Settings
    from framescope.engine.systems.storage.stored_files import home_folder

    recordings = recording_settings(arguments, spec, start_folder)
    with contextlib.suppress(Exception):  # If GL is missing, its boot step says so.
        import_module("framescope.engine.render.renderer")
    if why := why_qt_cannot_start("--headless"):
        return refuse(why)
    application = start_qt()

    from framescope.widgets.viewport.qt_context import QtContext

    from ..window.preferences import Preferences
    from .inspector import Inspector

    terminal = Terminal(arguments.json, show_results=False)
    runner = ScriptRunner(arguments.commands, terminal)
    home = home_folder()
    settings = Settings(
        spec,
        seed,
        start_folder,
        QtContext,
        headless=False,
        paused=arguments.paused,
        home=home if arguments.replay is None else None,
        **recordings,
        log_sinks=[terminal.log],
        boot_sets=runner.boot_sets,
        command_names=runner.names,
    )
    inspector = Inspector(Session(settings), Preferences(home), runner)
    runner.run_before_frames(inspector.session.engine)
    opener = inspector.window.opener
    opener.enable(spec)
    terminal.follow(inspector.session, has_window=True)
    inspector.finished.connect(application.quit)
    for number in quit_signals():
        # A command, because the handler may run in the middle of a frame.
        signal.signal(number, lambda *_: inspector.session.target.send("quit"))
    inspector.open()
    gc.freeze()  # Later collections then skip the objects from start-up.
    gc.enable()
    application.exec()
    engine = inspector.session.engine
    runner.abandon(engine.frame)
    if opener.chosen is not None:  # The next game gets a new process, with none of this game's modules.
        terminal.restore()
        os.chdir(start_folder)
        start_again(opener.chosen)
    return int(runner.any_failed or engine.failure is not None)


def quit_signals() -> list[signal.Signals]:
    """Return the signals that mean quit. SIGHUP is one, unless it is ignored, as under `nohup`."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    return signals


def why_qt_cannot_start(alternative_option: str) -> str:
    """Return why Qt cannot start, suggesting the option ALTERNATIVE_OPTION, or "" if it can."""
    if not has_display():
        advice = _NO_DISPLAY.replace("--headless", alternative_option)
        return f"there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. {advice}"
    plain_import = builtins.__import__
    try:
        import_module("PySide6.QtWidgets")
        # PySide's own import hook reads the source of every later module, for feature flags that we do not use.
        builtins.__import__ = plain_import
    except ImportError as error:
        return f"Qt cannot be loaded ({error}). {system_libraries.advice() or 'Try `framescope doctor`.'}"
    return ""


def has_display() -> bool:
    """Return whether there is a display, or the platform needs none to be named."""
    needs_one = sys.platform not in ("win32", "darwin") and not os.environ.get("QT_QPA_PLATFORM")
    return not needs_one or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def start_qt() -> "QApplication":
    """Create the application. If Qt would abort for lack of a display or a library, print advice and exit."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    from framescope.widgets.viewport.qt_context import prepare_for_gl

    messages: list[str] = []

    def collect_message(kind: QtMsgType, _: object, message: str) -> None:
        messages.append(message.strip())
        if kind == QtMsgType.QtFatalMsg:
            os._exit(refuse(_why_qt_stopped(messages)))

    os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
    qInstallMessageHandler(collect_message)
    prepare_for_gl()
    application = QApplication(["framescope"])
    application.setStyle("Fusion")
    qInstallMessageHandler(None)
    return application


def _why_qt_stopped(messages: list[str]) -> str:
    if advice := system_libraries.advice():
        return f"Qt cannot start. {advice}"
    if any("could not connect to display" in message or "wl_display" in message for message in messages):
        name = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") or "(none is set)"
        return f"cannot connect to the display {name}. {_NO_DISPLAY}"
    return f"Qt cannot start: {messages[0].splitlines()[0]} Run `framescope doctor` to see why, or use --headless."


def refuse(message: str) -> int:
    """Print MESSAGE as an error, and return the exit status 1."""
    print(f"framescope: {message}", file=sys.stderr, flush=True)
    return 1
