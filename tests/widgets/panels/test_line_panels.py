"""The Source panel's counts, values and steps back, and the Logs panel."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip
from shiboken6 import isValid
from support import native
from timed_games import each_kind, walker

from framescope.widgets.panels.source.breakpoint_dialog import BreakpointDialog
from framescope.widgets.timeline.painter import LANE, track_height

GAME = "for step in range(3):\n    x += step\nif n == 2:\n    x += 100"


def line_of(code, text):
    return next(number for number, line in enumerate(code.toPlainText().splitlines(), 1) if text in line)


def point_at(code, text):
    """Return the point of the viewport that is on the first letter of TEXT."""
    cursor = code.textCursor()
    cursor.setPosition(code.toPlainText().index(text))
    code.reveal(cursor)
    return code.cursorRect(cursor).center() + QPoint(3, 0)


@each_kind
def test_source_counts_lines_finds_a_last_run_gives_values_and_steps_back(inspect, kind):
    app = inspect(walker(kind, GAME))
    app.ok("step", 5)
    panel = app.panel("source")
    code = panel.code
    app.wait(lambda: code.dimmed)
    column, pixels = code.gutter.columns["counts"]
    rare = line_of(code, "x += 100")
    assert (column.texts[line_of(code, "x += step")], column.texts[rare]) == ("3", "0")
    assert rare in code.dimmed
    assert line_of(code, "n += 1") not in code.dimmed

    app.click(code.gutter, QPoint(pixels.start + 2, point_at(code, "x += 100").y()))
    notice = app.target.status().notice
    assert notice.text == f"game.py:{rare} last ran in frame 2"
    app.ok(*notice.command)
    app.wait(lambda: code.marked == rare)

    app.click(panel.buttons["stepBack"])
    app.press(Qt.Key.Key_F11, Qt.KeyboardModifier.ControlModifier)
    app.wait(lambda: code.marked == line_of(code, "for step"))
    point = point_at(code, "step\n")
    QTest.mouseMove(code.viewport(), point)
    app.wait(code.underMouse)
    QApplication.sendEvent(code.viewport(), QHelpEvent(QHelpEvent.Type.ToolTip, point, code.mapToGlobal(point)))
    app.wait(lambda: "step = 2" in QToolTip.text())
    QToolTip.hideText()


@each_kind
def test_a_log_is_listed_and_on_the_timeline_and_a_click_goes_to_its_moment(inspect, kind):
    app = inspect(walker(kind, GAME))
    app.ok("step", 60)
    code = app.panel("source").code
    panel = app.panel("logs")
    panel.field.setText(f"game.py:{line_of(code, 'x += step')} n * 10 + step")
    app.click(panel.add)
    app.wait(lambda: panel.values.rowCount() == 180)
    index = panel.values.index(4, 1)
    panel.table.scrollTo(index)
    app.wait(lambda: index.data() == "21")
    app.click(panel.table.viewport(), panel.table.visualRect(index).center())
    assert app.ok("eval", "n, step") == [2, 1]

    track = app.window.timeline.track
    app.wait(lambda: track.height() == track_height(1))
    app.click(track, QPoint(round(track.scale.x(40)), track_height(0) + LANE // 2 - 2))
    assert app.ok("eval", "n, step") == [40, 0]

    app.click(panel.remove)
    app.wait(lambda: panel.values.rowCount() == 0 and track.height() == track_height(0))


def test_the_breakpoint_dialog_sets_a_hit_count_which_the_watches_panel_shows(inspect):
    app = inspect(native())
    source = app.panel("source")
    app.wait(lambda: source.file)
    line = 1 + native().splitlines().index("        self.count += 1")
    source._edit_breakpoint(line)
    dialog = source.findChild(BreakpointDialog)
    dialog.hit.setText("often")
    dialog._send()
    app.wait(lambda: "expected a hit count" in dialog.problem.text())
    app.wait(lambda: dialog.problem.height() >= dialog.problem.heightForWidth(dialog.problem.width()))
    dialog.hit.setText("% 3")
    dialog.condition.setText("self.count > 0")
    dialog._send()
    app.wait(lambda: not isValid(dialog) or not dialog.isVisible())
    app.ok("step", 9)
    assert app.ok("eval", "self.count") == 3
    watches = app.panel("watches").list
    app.wait(lambda: watches.topLevelItemCount() and watches.topLevelItem(0).text(1) == "line breakpoint, 3 hits")
    assert watches.topLevelItem(0).text(0) == f"game.py:{line} hit %3 if self.count > 0"
