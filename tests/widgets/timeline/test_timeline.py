import traceback
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QTextCursor, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog
from support import native
from timed_games import NOISE, each_kind, walker
from window_driver import area_of

from framescope.widgets.timeline.painter import FILM, RULER

ALT = Qt.KeyboardModifier.AltModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier
LEFT = Qt.MouseButton.LeftButton
RUNNER = native(
    """
    def frame(self, engine): self.count += pace.value
    def render(self, draw): draw.rect(self.count, 0, 4, 48, "lime")
    """,
    "pace = Cvar('pace', 1.0, min=0, max=2)",
)


def point_at(track, frame):
    return QPoint(round(track.scale.x(frame)), RULER + FILM // 2)


def drag(app, first, last, modifier=Qt.KeyboardModifier.NoModifier):
    track = app.window.timeline.track
    QTest.mousePress(track, LEFT, modifier, point_at(track, first))
    QTest.mouseMove(track, point_at(track, last))
    QTest.mouseRelease(track, LEFT, modifier, point_at(track, last))


def shows(app, widget, color):
    return area_of(app.on_screen(widget), color) is not None


@each_kind
def test_scrubbing_and_the_keys_move_the_live_game_and_leave_it_the_keyboard(inspect, kind):
    app = inspect(walker(kind))
    colors = {}
    for frame in (40, 100):
        app.ok("step", frame - app.engine.frame)
        colors[frame] = tuple(app.ok("eval", "x").to_bytes(3))
    app.settle()
    drag(app, 90, 40)
    assert app.window.timeline.track.view.pointed.frame == 46
    app.wait(lambda: app.engine.frame == 40 and shows(app, app.view, colors[40]))
    app.settle()
    assert app.view.hasFocus()
    assert app.window.timeline.note.text().startswith("60 frames back")
    for key, modifier, frame in [
        (Qt.Key.Key_Left, ALT, 39),
        (Qt.Key.Key_Left, ALT | SHIFT, 29),
        (Qt.Key.Key_End, ALT, 100),
    ]:
        app.press(key, modifier)
        assert app.engine.frame == frame
    app.wait(lambda: shows(app, app.view, colors[100]))


def test_the_track_shows_input_edits_bookmarks_and_crashes_and_zooms(inspect):
    app = inspect(walker("native", "assert n < 200"))
    for words in ("step 50", "key right down", "step 50", "key right up", "set pace 3", "step 20", "bookmark <b>x"):
        app.ok(*words.split())
    app.target.send("step", "999")
    app.wait(lambda: app.engine.failure)
    app.settle()
    track = app.window.timeline.track
    assert [mark[:2] for mark in track.view.marks if mark.kind != "spike"] == [
        (100, "edit"),
        (120, "bookmark"),
        (199, "crash"),
    ]
    left, _, width, _ = area_of(app.on_screen(track), QColor(app.window.theme.render).getRgb()[:3])
    assert [track.scale.frame(x) for x in (left, left + width)] == pytest.approx([50, 100], abs=1.5)
    QTest.mouseMove(track, point_at(track, 120))
    app.wait(lambda: track.popup.text.text() == "Frame 120\n<b>x")
    assert track.popup.text.textFormat() == Qt.TextFormat.PlainText

    at = QPointF(point_at(track, 120))
    turn = QWheelEvent(
        at,
        at,
        QPoint(),
        QPoint(0, 600),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(track, turn)
    assert (track.scale.last - track.scale.first) == pytest.approx(56, abs=1)
    assert round(track.scale.frame(at.x())) == 120
    app.click(app.window.timeline.fit)
    assert track.scale[:2] == (0, 300)


def test_a_marked_range_loops_with_a_ghost_of_the_attempt_before(inspect):
    app = inspect(RUNNER)
    app.ok("step", 40)
    app.settle()
    drag(app, 10, 30, SHIFT)
    app.wait(lambda: app.target.status().loop == (10, 30) and app.engine.state == "running")
    app.ok("seek", 30)
    app.wait(lambda: shows(app, app.view, (0, 255, 0)))
    app.target.picture()
    app.ok("set", "pace", 2)
    row = np.frombuffer(app.target.picture().pixels, np.uint8).reshape(48, 64, 4)[9, :, 1]
    assert row[31] == pytest.approx(89, abs=1)
    assert row[41] == 0
    assert row[51] == pytest.approx(166, abs=1)
    app.wait(lambda: shows(app, app.view, (0, row[31], 0)))
    app.press(Qt.Key.Key_L, ALT)
    app.wait(lambda: shows(app, app.view, (0, 255, 0)))


def test_a_click_on_a_log_line_or_an_event_goes_to_its_frame(inspect):
    app = inspect(walker("native", "if n % 10 == 0: print('at', n)"))
    for words in ("clear", "step 4", "key right down", "step 26"):
        app.ok(*words.split())
    output = app.panel("console").output
    app.click(output.viewport(), output.cursorRect(QTextCursor(output.document().findBlockByNumber(1))).center())
    assert app.engine.frame == 20
    assert [selection.cursor.selectedText()[-5:] for selection in output.extraSelections()] == ["at 30"]
    table = app.panel("events").table
    app.click(table.viewport(), table.visualRect(table.model().index(0, 1)).center())
    assert app.engine.frame == 5


def test_the_console_fades_what_it_scrolls_to_but_never_while_it_is_fading(inspect):
    app = inspect(walker("native", "print('at', n)"))
    app.ok("step", 60)
    app.ok("seek", 10)
    output = app.panel("console").output
    bar, fade, depths = output.verticalScrollBar(), output.setExtraSelections, []

    def scroll_while_fading(selections):  # as Qt does when a long line turns out to wrap
        depths.append(sum(frame.name == "scroll_while_fading" for frame in traceback.extract_stack()))
        fade(selections)
        bar.setValue(30)

    def faded():
        return [each.cursor.selectedText() for each in output.extraSelections()]

    output.setExtraSelections = scroll_while_fading
    bar.setValue(20)
    app.wait(lambda: len(depths) > 1 and bar.value() == 30 and output.firstVisibleBlock().text() in faded())
    del output.setExtraSelections
    assert set(depths) == {1}


def test_a_key_starts_a_new_future_and_the_menu_brings_the_old_one_back(inspect):
    app = inspect(walker("native"))
    app.ok("step", 30)
    app.ok("seek", 10)
    app.press(Qt.Key.Key_Right)
    app.press(Qt.Key.Key_F6)
    assert app.target.status().newest == 11
    menu = app.window.timeline.futures.menu()
    menu.aboutToShow.emit()
    assert [action.text() for action in menu.actions()] == ["Frames 10 to 30"]
    menu.actions()[0].trigger()
    app.wait(lambda: app.target.status().newest == 30)


def test_a_diverged_frame_is_marked_until_the_cursor_leaves_it(inspect):
    app = inspect(walker("native", f"x += {NOISE}"))
    app.ok("step", 3)
    app.target.send("seek", "1")
    app.settle()
    bad = QColor(app.window.theme.bad).getRgb()[:3]
    assert "Diverged" in app.window.timeline.note.text()
    app.wait(lambda: shows(app, app.window.viewport, bad))
    app.ok("seek", 0)
    app.wait(lambda: not shows(app, app.window.viewport, bad))


@pytest.mark.parametrize(("action", "name"), [("save_recording", "run.fsrec"), ("gif", "frames.gif")])
def test_the_file_menu_saves_the_history(inspect, action, name):
    app = inspect(RUNNER)
    app.ok("step", 5)
    app.settle()
    app.window.action[action].trigger()
    dialog = app.window.findChild(QFileDialog)
    dialog.setDirectory(str(Path.cwd()))
    dialog.accept()
    app.wait(Path(name).exists)
