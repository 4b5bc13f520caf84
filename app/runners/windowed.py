"""Runs the inspector until its window closes."""

import contextlib
import gc
import os
import signal
from importlib import import_module
from pathlib import Path

from framescope.engine.core.spec import GameSpec

from ..arguments import Arguments
from ..recordings import recording_settings
from ..relaunch import start_again
from .qt_start import refuse, start_qt, why_qt_cannot_start
from .script_runner import ScriptRunner, Terminal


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
