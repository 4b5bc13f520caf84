import itertools

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from support import hosted, native
from window_driver import area_of

from framescope.engine.core.errors import FatalError
from framescope.engine.core.game import Outcome
from framescope.engine.core.timings import FrameTiming
from framescope.engine.target.queries import TimingsQuery
from framescope.widgets.common.theme import DARK
from framescope.widgets.panels.fps import FpsPanel
from framescope.widgets.panels.subsystems import DETAIL, STATE

Key = Qt.Key


def rgb(color):
    return tuple(bytes.fromhex(color[1:]))


def test_alternating_8_and_25_ms_frames_are_drawn_as_alternating_bars(qtbot, start, monkeypatch):
    # The frames must take none of the time that the test hands out, however busy the machine is.
    monkeypatch.setattr(Outcome, "timing", lambda outcome, frame: FrameTiming(frame, update_ms=0.0, render_ms=0.0))
    monkeypatch.setattr("time.thread_time", lambda: 0.0)  # Nor must our own work, such as a garbage collection.
    rig = start(native("fps = 0"), live=True)
    rig.ok("resume")
    for now in itertools.accumulate([8, 25] * 100):
        rig.tick_at(now)
    panel = FpsPanel(rig.target)
    qtbot.addWidget(panel)
    panel.set_theme(DARK)
    panel.resize(900, 300)
    panel.show()
    qtbot.waitExposed(panel)
    panel.refresh(rig.target.status())
    assert [panel.figures[name].text() for name in ("FPS", "p99", "max")] == ["60.6", "25.0 ms", "25.0 ms"]
    assert np.count_nonzero(panel.histogram.opts["width"]) == 2
    image = panel.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
    heights = (pixels == rgb(DARK.idle)).all(axis=2).sum(axis=0)
    bars = [height for height, _ in itertools.groupby(np.round(heights[heights > 20] / heights.max() * 3))]
    assert bars in ([1, 3] * 75, [3, 1] * 75)


def test_the_graph_splits_a_frame_and_marks_its_budget(inspect):
    app = inspect(hosted())
    app.ok("step", 3)
    panel = app.panel("fps")
    newest = app.query(TimingsQuery())[-1]
    assert panel.budget.value() == 20
    assert min(newest.update_ms, newest.present_ms) > 0
    drawn = [panel.bars[part].opts["height"][-1] for part in ("update", "present", "idle")]
    assert drawn == [newest.update_ms, newest.present_ms, 0]


def test_the_console_runs_completes_and_recalls_commands(inspect):
    app = inspect(native("def frame(self, engine): print('<i>hello</i>')", "Cvar('g_one', 1); Cvar('g_only', 2)"))
    console = app.panel("console")
    app.press(Key.Key_F2)
    app.type("ste")
    app.press(Key.Key_Tab)
    app.type(" 2")
    app.press(Key.Key_Return)
    assert console.output.toPlainText().splitlines()[-3:] == [
        "     0  ] step 2",
        "     1  <i>hello</i>",
        "     2  <i>hello</i>",
    ]
    app.type("get g_")
    app.press(Key.Key_Tab)
    popup = console.field.suggestions.popup()
    assert console.field.text() == "get g_on"
    assert popup.isVisible()
    assert popup.model().rowCount() == 2
    for key in (Key.Key_Down, Key.Key_Down, Key.Key_Return):
        QTest.keyClick(popup, key)
    assert console.field.text() == "get g_only "
    app.press(Key.Key_Up)
    assert console.field.text() == "step 2"
    app.press(Key.Key_Down)
    assert console.field.text() == "get g_only "
    app.press(Key.Key_L, Qt.KeyboardModifier.ControlModifier)
    assert console.output.toPlainText() == ""


def test_the_narrow_console_shows_the_whole_of_its_last_line(inspect):
    app = inspect(native())
    output = app.panel("console").output

    def is_end_in_view():
        cursor = output.textCursor()
        cursor.movePosition(cursor.MoveOperation.End)
        return output.viewport().rect().contains(output.cursorRect(cursor))

    app.wait(is_end_in_view)
    for number, words in enumerate((30, 1, 12, 1, 1, 1, 1, 1, 1)):
        text = "word " * words + str(number)
        app.engine.log.info(text)
        app.settle()
        app.wait(lambda text=text: output.toPlainText().endswith(text) and is_end_in_view())


def test_the_console_catches_up_with_a_flood_and_says_what_it_missed(inspect):
    app = inspect(native("def frame(self, engine): print(*range(6000), sep='\\n')"))
    console = app.panel("console")
    app.ok("step")
    app.window.docks.refresh_all()
    assert "(1,000 older lines were dropped)" in console.output.toPlainText()
    app.wait(lambda: console.output.toPlainText().endswith(" 5999"))


def test_events_show_what_is_pending_consumed_and_dropped(inspect):
    def table():
        return [[row.cell(column) for column in range(3)] for row in panel.model.rows]

    app = inspect(native())
    for words in (["key", "f1", "down"], ["step", 2], ["mouse", 3, 4], ["step"], ["key", "f1", "up"]):
        app.ok(*words)
    panel = app.panel("events")
    assert table() == [["1", "keydown", "f1"], ["3", "mousemove", "at 3, 4"], ["pending", "keyup", "f1"]]
    app.click(panel.families["Motion"])
    app.ok("step")
    app.settle()
    assert table() == [["1", "keydown", "f1"], ["4", "keyup", "f1"]]
    panel.search.setText("UP")
    assert table() == [["4", "keyup", "f1"]]
    app.target.enter("wheel 1;" * 4100)
    app.settle()
    assert panel.pending.text() == "4096 pending"
    assert panel.dropped.text() == "4 dropped"


def test_subsystems_show_their_order_waterfall_and_gl_config(inspect):
    app = inspect(native())
    panel = app.panel("subsystems")
    assert list(panel.rows) == [step["name"] for step in app.ok("subsystems")]
    facts = [panel.rows["gl"].child(index).text(0) for index in range(panel.rows["gl"].childCount())]
    assert f"renderer: {app.ok('glConfig')['renderer']}" in facts
    app.wait(lambda: area_of(app.on_screen(panel.tree), rgb(DARK.accent)))


def test_a_failed_boot_leaves_the_window_up_to_show_it(inspect):
    def no_context():
        raise FatalError("no driver")

    app = inspect(native(), new_context=no_context)
    assert app.window.docks.by_name["traceback"].on_screen
    assert "needs OpenGL 3.3" in app.panel("traceback").summary.text()
    rows = app.panel("subsystems").rows
    assert [rows[name].text(STATE) for name in ("input", "gl", "game")] == ["● ok", "● failed", "● pending"]
    assert rows["gl"].text(DETAIL).startswith("no driver")


@pytest.mark.parametrize(
    "source",
    [
        native("def frame(self, engine): check()", "def check(): LINE"),
        hosted("clock.tick(60)\ncheck()", "def check(): LINE"),
    ],
    ids=["native", "pygame"],
)
def test_an_exception_shows_its_source_and_restart_runs_the_fixed_game(inspect, write, source):
    app = inspect(source.replace("LINE", "raise ValueError('<b>boom')"))
    app.press(Key.Key_F5)
    dock = app.window.docks.by_name["traceback"]
    app.wait(lambda: dock.on_screen and dock.panel.summary.text() == "ValueError: <b>boom")
    assert "def check(): raise ValueError" in dock.panel.source.textCursor().block().text()
    assert app.window.transport.state.text() == "Crashed"
    assert not app.window.action["step"].isEnabled()
    app.click(dock.panel.copy)
    assert QApplication.clipboard().text().startswith("Traceback (most recent call last):")
    write(source.replace("LINE", "pass"))
    app.click(dock.panel.restart)
    app.wait(lambda: app.engine.frame > 3)
    assert app.target.status().failure is None
    app.wait(lambda: app.window.docks.by_name["console"].on_screen)


def test_a_hidden_panel_is_never_asked_to_refresh(inspect, monkeypatch):
    app = inspect(native())
    refreshes = []
    watches = app.panel("watches")
    app.panel("console")
    monkeypatch.setattr(watches, "refresh", refreshes.append)
    app.ok("step", 5)
    app.settle()
    assert refreshes == []
    assert not app.window.docks.by_name["subsystems"].is_built
    app.panel("watches")
    assert refreshes
