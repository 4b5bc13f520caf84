"""`framescope attach`: the inspector, or only the +commands, on a game that is already running."""

import sys
from pathlib import Path

from framescope.engine.core.errors import CommandError
from framescope.engine.remote.client import RemoteTarget, connect
from framescope.engine.remote.pictures import PictureReceiver
from framescope.engine.systems.storage.stored_files import home_folder
from framescope.engine.target.protocol import Output, TargetEvent
from framescope.engine.target.queries import SubsystemsQuery

from ..arguments import Arguments
from ..quit_requests import on_quit_request
from .qt_start import refuse, start_qt, why_qt_cannot_start
from .script_runner import ScriptRunner, Terminal


def run_attached(arguments: Arguments) -> int:
    """Attach to a running game, and return the exit status."""
    why = "" if arguments.headless else why_qt_cannot_start("--headless")
    if why:
        return refuse(why)
    home = home_folder()
    try:
        token_file = Path(arguments.token_file) if arguments.token_file else None
        target = RemoteTarget(*connect(home, arguments.port, token_file), Path.cwd(), arguments.headless)
        target.greet()
    except CommandError as error:
        return refuse(str(error))
    terminal = Terminal(arguments.json, show_results=False, show_errors=True)
    runner = ScriptRunner(arguments.commands, terminal, at_boot=False)

    def show_warning(event: TargetEvent) -> None:
        if isinstance(event, Output) and event.line.channel == "warning":
            terminal.log(event.line)

    target.subscribe(show_warning)
    if arguments.paused:
        target.send("pause")
    try:
        if arguments.headless:
            _run_commands(target, runner)
        else:
            _run_window(target, runner, home)
        runner.abandon(target.status().frame)
    finally:
        target.close()
    failure = target.status().failure
    if failure is not None and arguments.headless:
        print(failure.text or failure.summary, file=sys.stderr)
    return int(runner.any_failed or failure is not None)


def _run_commands(target: RemoteTarget, runner: ScriptRunner) -> None:
    while not runner.finished and not target.has_quit:
        if not runner.advance_remotely(target):
            target.wait(0.25)
    # Wait for a view that was requested after the last command, because it carries that command's warnings.
    for _ in range(2):
        views_before = target.views
        target.query(SubsystemsQuery(), lambda steps: None)  # Any request makes the server send its view sooner.
        while target.is_open and not target.is_silent and target.views == views_before:
            target.wait(0.25)


def _run_window(target: RemoteTarget, runner: ScriptRunner, home: Path) -> None:
    application = start_qt()
    from framescope.widgets.viewport.qt_context import QtContext

    from ..window.preferences import Preferences
    from .attached_inspector import AttachedInspector

    target.pictures = PictureReceiver(QtContext)
    if target.pictures.failure:
        print(f"framescope: {target.pictures.failure}", file=sys.stderr)
    inspector = AttachedInspector(target, Preferences(home), runner)
    inspector.finished.connect(application.quit)
    on_quit_request(inspector.request_close)
    inspector.open()
    application.exec()
