"""Runs the inspector until its window closes."""

import contextlib
import gc
import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from framescope.engine.core.spec import GameSpec

from ..arguments import Arguments
from ..quit_requests import on_quit_request
from ..recordings import recording_settings
from ..relaunch import start_again
from .qt_start import refuse, start_qt, why_qt_cannot_start
from .script_runner import ScriptRunner, Terminal

if TYPE_CHECKING:
    from framescope.engine.session.settings import Owner


def run_in_window(
    arguments: Arguments, spec: GameSpec, seed: int, start_folder: Path, owner: "Owner | None" = None
) -> int:
    """Run the game in the inspector, and return the exit status. The window closes when its OWNER leaves."""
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
        log_sinks=[] if owner else [terminal.log],
        boot_sets=runner.boot_sets,
        command_names=runner.names,
        breaks=arguments.breaks,
        owner=owner,
    )
    inspector = Inspector(Session(settings), Preferences(home), runner)
    runner.run_before_frames(inspector.session.engine)
    opener = inspector.window.opener
    if owner is None:  # Another game would get a new process, which no client could end.
        opener.enable(spec)
    elif inspector.session.server is None:
        return refuse(inspector.session.engine.boot.failure)
    terminal.follow(inspector.session, has_window=True)
    inspector.finished.connect(application.quit)
    on_quit_request(lambda: inspector.session.target.send("quit"))  # A command, because a frame may be running.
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
