"""`framescope play`: a game in a window of its own, or dedicated, with none."""

from pathlib import Path
from typing import TYPE_CHECKING

from framescope.engine.core.spec import GameSpec
from framescope.engine.render.graphics import GLContext
from framescope.engine.session.session import Session
from framescope.engine.session.settings import Settings
from framescope.engine.systems.storage.stored_files import home_folder

from ..arguments import Arguments
from ..quit_requests import on_quit_request
from ..recordings import recording_settings
from .headless import wait_for
from .qt_start import refuse, start_qt, why_qt_cannot_start
from .script_runner import ScriptRunner, Terminal

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


class _LazyQt:
    """Starts Qt on first use. Only the configs say whether the game is dedicated, and so needs no Qt."""

    def __init__(self) -> None:
        self.application: QApplication | None = None

    def start(self) -> "QApplication":
        """Start Qt, if it has not been started."""
        if self.application is None:
            if why := why_qt_cannot_start("--dedicated"):
                raise SystemExit(refuse(why))
            self.application = start_qt()
        return self.application

    def new_context(self) -> GLContext:
        self.start()
        from framescope.widgets.viewport.qt_context import QtContext

        return QtContext()

    def desktop_size(self) -> tuple[int, int]:
        size = self.start().primaryScreen().virtualSize()
        return size.width(), size.height()


def run_standalone(arguments: Arguments, spec: GameSpec, seed: int, start_folder: Path) -> int:
    """Run the game without the inspector, and return the exit status."""
    terminal = Terminal(arguments.json, show_results=False)
    qt = _LazyQt()
    runner = ScriptRunner(arguments.commands, terminal)
    home = home_folder()
    settings = Settings(
        spec,
        seed,
        start_folder,
        qt.new_context,
        headless=False,
        paused=arguments.paused,
        home=home,
        log_sinks=[terminal.log],
        boot_sets=runner.boot_sets,
        command_names=runner.names,
        standalone=True,
        dedicated=arguments.dedicated,
        listen=arguments.listen,
        desktop_size=qt.desktop_size,
        reads_standard_input=True,
        **recording_settings(arguments, spec, start_folder),
    )
    session = Session(settings)
    engine = session.engine
    runner.run_before_frames(engine)
    terminal.follow(session)
    on_quit_request(lambda: session.target.send("quit"))
    try:
        if session.graphics.is_off or engine.boot.failure:
            _run_without_window(session, runner)
        else:
            application = qt.start()
            from .player import Player

            player = Player(session, runner, home)
            player.finished.connect(application.quit)
            player.open()
            application.exec()
        runner.abandon(engine.frame)
    finally:
        session.close()
    return int(runner.any_failed or engine.failure is not None)


def _run_without_window(session: Session, runner: ScriptRunner) -> None:
    engine = session.engine
    while not engine.quit_requested:
        tick = engine.tick()
        if runner.advance(engine):
            continue
        if session.is_over and (runner.finished or not engine.buffer.busy):
            return
        wait_for(tick)
