"""Runs in a process of its own, and prints what `run.py` measures.

empty:    an empty PySide6 GL window.
startup:  the real command line, watched from the side.
running:  the same, with eight panels on screen; then paused.
hosted:   the same, on a pygame game with the default panels.
debugging: the same, by turns with the default panels and with the debugger's in use as well.
numbers:  the same, paused, while the Cvars panel is built and searched.
"""

import json
import os
import sys
import time

WARM_UP_MS, SAMPLE_MS = 2000, 10_000


def finish(**figures):
    print(json.dumps(figures), flush=True)
    os._exit(0)


def empty():
    from PySide6.QtOpenGLWidgets import QOpenGLWidget
    from PySide6.QtWidgets import QApplication

    application, window = QApplication([]), QOpenGLWidget()
    window.resize(1366, 768)
    window.frameSwapped.connect(lambda: finish(first_frame=time.monotonic()))
    window.show()
    application.exec()


def watch(on_open):
    """Run `framescope` as its script does, and call ON_OPEN with the inspector."""
    import gc

    from framescope.app import cli

    if "PYTHONHASHSEED" not in os.environ:  # Have the real restart for the hash seed come back through this file.
        execute = os.execve
        os.execve = lambda path, words, environment: execute(path, [*sys.orig_argv[:4], *words[4:]], environment)
    enable = gc.enable

    def opened():  # Collection is turned back on once the window is open, and nothing is imported any earlier for us.
        enable()
        if inspector := sys._getframe(1).f_locals.get("inspector"):
            on_open(inspector)

    gc.enable = opened
    cli.main(sys.argv[2:])


def startup(inspector):
    shown = []
    inspector.window.viewport.view.picture_shown.connect(lambda: shown.append(time.monotonic()))
    inspector.ticker.ticked.connect(
        lambda _: inspector.window.docks.started and shown and finish(first_frame=shown[0], ready=time.monotonic())
    )


def run_for(milliseconds, engine, shown):
    """The CPU time, the frames run and the pictures shown, for each second."""
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    began = time.monotonic(), time.process_time(), engine.frame, len(shown)
    loop.exec()
    seconds = time.monotonic() - began[0]
    ended = time.process_time(), engine.frame, len(shown)
    return [(now - then) / seconds for now, then in zip(ended, began[1:], strict=True)]


def hosted(inspector):
    from PySide6.QtCore import QTimer

    engine, shown = inspector.session.engine, []

    def measure():
        inspector.window.viewport.view.picture_shown.connect(lambda: shown.append(None))
        run_for(2 * WARM_UP_MS, engine, shown)
        _, fps, shown_fps = run_for(SAMPLE_MS, engine, shown)
        finish(fps=fps, shown_fps=shown_fps)

    QTimer.singleShot(0, measure)


def running(inspector):
    from PySide6.QtCore import Qt, QTimer

    window, engine, shown = inspector.window, inspector.session.engine, []

    def play():
        words = ["key", ("right", "space")[engine.frame % 2], ("down", "up")[engine.frame // 40 % 2]]
        window.target.send(*words)

    def measure():
        window.resize(1920, 1080)
        docks = window.docks.by_name
        for name, area in (
            ("fps", "Bottom"),
            ("events", "Left"),
            ("subsystems", "Left"),
            ("traceback", "Right"),
            ("files", "Left"),
            ("decls", "Right"),
        ):
            window.addDockWidget(getattr(Qt.DockWidgetArea, f"{area}DockWidgetArea"), docks[name])
            docks[name].show()
        window.viewport.view.picture_shown.connect(lambda: shown.append(None))
        window.target.send("map", "meadow")
        player = QTimer(interval=150)
        player.timeout.connect(play)
        player.start()
        run_for(WARM_UP_MS, engine, shown)
        assert sum(dock.on_screen and dock.is_built for dock in docks.values()) == 8
        cpu, fps, shown_fps = run_for(SAMPLE_MS, engine, shown)
        player.stop()
        window.target.send("pause")
        run_for(WARM_UP_MS, engine, shown)
        picture = "{2}x{3}".format(*window.viewport.view.placement)
        finish(fps=fps, shown_fps=shown_fps, cpu=cpu, paused_cpu=run_for(SAMPLE_MS, engine, shown)[0], picture=picture)

    QTimer.singleShot(0, measure)


def debugging(inspector):
    import numpy as np
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtWidgets import QTreeWidgetItemIterator

    window, engine = inspector.window, inspector.session.engine
    is_native, docks = window.target.status().kind == "native", inspector.window.docks.by_name
    thing = "game.player" if is_native else "[*balls][0]"
    place = f"{thing}.x" if is_native else f"{thing}.rect.x"

    def turn_on(is_on):
        uses = [f"watch {place}", f"watch {place} * 2", f"watch {thing}", f"break {place} > 1e9", f"select {thing}"]
        window.target.enter("; ".join(uses if is_on else ["unwatch", "unbreak", "select"]))
        for name in ("objects", "watches", "source"):
            docks[name].bring_forward() if is_on else docks[name].hide()
        run_for(WARM_UP_MS, engine, [])
        if is_on:
            rows = QTreeWidgetItemIterator(docks["objects"].panel.tree)
            while rows.value() is not None and len(rows.value().key) < 3:
                rows.value().setExpanded(rows.value().row.path != "balls")
                rows += 1
        while engine.control.seek_target is not None or engine.buffer.busy:
            run_for(200, engine, [])
        run_for(WARM_UP_MS // 4, engine, [])

    def measure():
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, docks["objects"])  # Under the cvars.
        window.target.enter("map meadow" if is_native else "")
        lengths = {False: [], True: []}
        for is_on in (False, True) * 3:
            turn_on(is_on)
            first = engine.frame
            run_for(SAMPLE_MS // 2, engine, [])
            lengths[is_on] += [each.total_ms for each in engine.timings.recent if each.frame > first and each.paced]
        finish(without=np.percentile(lengths[False], 99), used=np.percentile(lengths[True], 99))

    QTimer.singleShot(0, measure)


def numbers(inspector):
    from PySide6.QtCore import QTimer

    from framescope.widgets.panels.cvars.panel import CvarsPanel

    window, engine = inspector.window, inspector.session.engine

    def timed(action):
        began = time.perf_counter()
        action()
        return (time.perf_counter() - began) * 1000

    def measure():
        window.docks.by_name["cvars"].hide()  # So that the panel which is timed finds nothing prepared.
        while engine.boot.busy:
            run_for(200, engine, [])
        run_for(WARM_UP_MS, engine, [])
        panels = []

        def open_panel():
            panels.append(CvarsPanel(window.target))
            panels[0].resize(380, 500)
            panels[0].refresh(window.target.status())
            panels[0].grab()

        def search(text):
            panels[0].search.setText(text)
            panels[0].grab()
            assert panels[0].editors

        opening = timed(open_panel)
        typed = "speed7 thing3"
        keys = [timed(lambda length=length: search(typed[:length])) for length in range(1, len(typed) + 1)]
        finish(count=len(list(engine.cvars.numbers.entries())), opening=opening, searching=max(keys))

    QTimer.singleShot(0, measure)


if __name__ == "__main__":
    empty() if sys.argv[1] == "empty" else watch(
        {"startup": startup, "running": running, "hosted": hosted, "debugging": debugging, "numbers": numbers}[
            sys.argv[1]
        ]
    )
