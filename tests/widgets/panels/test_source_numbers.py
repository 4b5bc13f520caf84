"""Numbers are dragged and typed over in the Source panel, with real events on the real window."""

import pytest
from numbered_games import HERO, both_kinds, game
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip
from window_driver import area_of

from framescope.engine.tuning.queries import NumberView
from framescope.widgets.panels.source.drag import COARSE, FINE, Drag, is_in_color

Key = Qt.Key
Modifier = Qt.KeyboardModifier
LEFT = Qt.MouseButton.LeftButton


class Hand:
    """Uses the pointer in the Source panel. It finds text by Qt's own search, and not by the panel's columns."""

    def __init__(self, app):
        self.app = app
        app.window.action["layout_debug"].trigger()
        self.panel = app.panel("source")
        self.code = self.panel.code
        self.point = QPoint()
        app.wait(lambda: self.code.marked)

    def find(self, before, number):
        """Scroll to the NUMBER that follows the text BEFORE, and return the point on its first character."""
        cursor = self.code.document().find(before + number)
        assert not cursor.isNull()
        cursor.setPosition(cursor.selectionEnd() - len(number))
        self.code.reveal(cursor)
        self.code.horizontalScrollBar().setValue(
            self.code.horizontalScrollBar().value() + self.code.cursorRect(cursor).left() - 100
        )
        self.app.settle()
        return self.code.cursorRect(cursor).center() + QPoint(3, 0)

    def send(self, act, *arguments):
        """Go through the native window, which keeps track of the buttons and makes double clicks."""
        window = self.code.window()
        act(window.windowHandle(), *arguments, self.code.viewport().mapTo(window, self.point))

    def move(self, point):
        self.point = point
        self.send(QTest.mouseMove)

    def press(self, before, number):
        self.move(self.find(before, number))
        self.send(QTest.mousePress, LEFT, Modifier.NoModifier)

    def slide(self, *pixels):
        for each in pixels:
            self.move(self.point + QPoint(each, 0))

    def release(self):
        self.send(QTest.mouseRelease, LEFT, Modifier.NoModifier)
        self.settle()

    def drag(self, before, number, *pixels):
        self.press(before, number)
        self.slide(*pixels)
        self.release()

    def type_over(self, before, number, text):
        self.move(self.find(before, number))
        self.send(QTest.mouseDClick, LEFT, Modifier.NoModifier)
        self.app.type(text)
        self.app.press(Key.Key_Return)
        self.settle()

    def choose(self, before, number, title):
        point = self.find(before, number)
        viewport = self.code.viewport()
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
        QApplication.sendEvent(viewport, event)
        menu = QApplication.activePopupWidget()
        (action,) = (action for action in menu.actions() if action.text() == title)
        assert action.isEnabled()
        self.app.click(menu, menu.actionGeometry(action).center())
        self.settle()

    def settle(self):
        self.app.wait(lambda: not self.code.edits.is_busy)
        self.app.settle()

    def expect_shown(self, *texts):
        self.app.wait(lambda: list(self.code.marks.values().values()) == list(texts))


@both_kinds
def test_a_drag_is_one_undo_step_and_its_value_follows_undo_seeks_and_other_editors(inspect, kind):
    app = inspect(game(kind, HERO))
    app.ok("step", 3)
    hand = Hand(app)
    point = hand.find("jump = ", "9.0")
    hand.move(point)
    viewport = hand.code.viewport()
    assert viewport.cursor().shape() == Qt.CursorShape.SizeHorCursor
    QApplication.sendEvent(viewport, QHelpEvent(QHelpEvent.Type.ToolTip, point, viewport.mapToGlobal(point)))
    assert "game.Hero.jump" in QToolTip.text()
    assert "Default 9.0" in QToolTip.text()
    QToolTip.hideText()
    hand.move(hand.find("self.", "jump"))
    assert viewport.cursor().shape() == Qt.CursorShape.IBeamCursor

    hand.press("jump = ", "9.0")
    hand.slide(10, 10)
    app.wait(lambda: app.ok("eval", "hero.jump") == 10)
    hand.slide(*[1] * 10)
    hand.release()
    assert app.ok("eval", "hero.jump") == 10.5
    hand.expect_shown("10.5")
    assert not hand.code.textCursor().hasSelection()
    accent = QColor(hand.code.theme.accent).getRgb()[:3]
    hand.move(QPoint(1, 1))
    app.wait(lambda: area_of(app.on_screen(viewport), accent))

    app.press(Key.Key_Z, Modifier.ControlModifier)
    hand.expect_shown()
    assert not app.target.status().can_undo
    app.ok("redo")
    hand.expect_shown("10.5")
    app.ok("step", 2)
    app.ok("seek", 1)
    hand.expect_shown()
    app.ok("seek", 5)
    hand.expect_shown("10.5")

    app.ok("resume")
    app.ok("set", "WALK", 6)
    hand.expect_shown("6", "10.5")
    hand.drag("WALK = ", "5", -12, -12)
    assert app.ok("get", "WALK") == 4
    hand.expect_shown("4", "10.5")


def test_escape_cancels_a_drag_and_text_is_still_selected(inspect, home):
    app = inspect(game("pygame", HERO))
    app.ok("step")
    hand = Hand(app)
    hand.press("jump + ", "0.25")
    hand.slide(30)
    hand.settle()
    hand.expect_shown("0.3")
    app.press(Key.Key_Escape)
    hand.slide(30)
    hand.release()
    hand.expect_shown()
    assert not app.target.status().can_undo
    assert not app.engine.cvars.tuned()
    assert not hand.code.textCursor().hasSelection()

    hand.press("DRAG = ", "2")
    hand.move(hand.point + QPoint(0, hand.code.fontMetrics().height()))
    hand.release()
    assert hand.code.textCursor().selectedText().startswith("2\N{PARAGRAPH SEPARATOR}")
    hand.drag("    ", "DRAG = 2", 200)
    assert hand.code.textCursor().selectedText() == "DRAG = 2"
    assert not app.engine.cvars.tuned()


@both_kinds
def test_typing_over_a_number_shows_a_refusal_and_the_menu_writes_it_to_the_source(inspect, kind, tmp_path):
    app = inspect(game(kind, HERO))
    app.ok("step")
    hand = Hand(app)
    field = hand.code.field
    hand.type_over("gravity=", "0.5", "1,5")
    assert field.isVisible()
    assert field.property("refused")
    assert hand.panel.note.text().startswith("expected a number")
    app.type("1.5")
    app.press(Key.Key_Return)
    hand.expect_shown("1.5")
    assert not field.isVisible()
    assert hand.panel.note.property("tone") == "dim"

    app.press(Key.Key_Return)
    assert field.text() == "1.5"
    app.type("77")
    app.press(Key.Key_Escape)
    assert hand.code.hasFocus()
    assert app.ok("eval", "hero.gravity") == 1.5

    hand.choose("gravity=", "0.5", "Copy Name")
    assert app.ok("get", QApplication.clipboard().text()) == 1.5
    hand.type_over("jump = ", "9.0", "-12")
    hand.expect_shown("1.5", "-12.0")
    hand.choose("gravity=", "0.5", "Reset")
    hand.expect_shown("-12.0")
    hand.choose("jump = ", "9.0", "Write to Source")
    assert "jump = -12.0" in (tmp_path / "game.py").read_text()
    app.ok("reload")
    app.wait(lambda: "jump = -12.0" in hand.code.toPlainText())
    hand.expect_shown()
    hand.drag("jump = ", "-12.0", 24)
    assert app.ok("eval", "hero.jump") == -10
    hand.choose("jump = ", "-12.0", "Show in Cvars")
    assert app.panel("cvars").search.text() == "game.Hero.jump"


def test_columns_are_right_with_odd_text_and_belong_to_the_version_that_runs(inspect, tmp_path):
    header = (
        "def update():\n\tglobal seen\n\tseen = ['é😀😀😀\u2028', -3, '\t', 40, 5]\nseen = []\nTINT = (250, 9, 0)\n"
    )
    source = game("pygame", header).replace("\n", "\r\n").encode("utf-8-sig")
    path = tmp_path / "game.py"
    path.write_bytes(source)
    app = inspect(words=[path])
    app.ok("set", "com_hotReload", 0)
    app.ok("step", 2)
    hand = Hand(app)
    path.write_bytes(source.replace(b"def update", b"\r\n\r\nlater = 1, 2, 3\r\ndef update"))
    app.ok("step")
    app.wait(hand.panel.reload.isVisible)
    hand.drag(", ", "-3", -24)
    hand.drag(", ", "40", 8)
    hand.type_over("40, ", "5", "0.5")
    app.ok("step")
    assert app.ok("eval", "seen[1], seen[3], seen[4]") == [-5, 42, 0.5]
    hand.expect_shown("-5", "42", "0.5")

    hand.drag("(", "250", 100)
    assert app.ok("eval", "TINT") == [255, 9, 0]
    app.ok("set", "TINT", 1, 9, 7)
    hand.expect_shown("-5", "42", "0.5", "1", "7")
    hand.drag("250, ", "9", 4)
    assert app.ok("eval", "TINT") == [1, 11, 7]


def test_a_cvar_is_found_far_along_a_line_of_a_large_file_and_only_what_is_in_view_is_asked_for(inspect, write):
    rows = "".join(f"    {list(range(20))},\n" for _ in range(200))
    write(f"ROWS = [\n{rows}]\nclass Level: wide = {[7] * 3000}; pace = 1300\n", "level.py")
    app = inspect(game("pygame", "import level\ndef update(): pass"))
    app.ok("step")
    hand = Hand(app)
    app.panel("cvars").panel_requested.emit("source", "level.Level.pace")
    app.wait(lambda: hand.code.textCursor().selectedText() == "1300")
    assert hand.code.viewport().rect().contains(hand.code.cursorRect().center())
    asked = []
    query = app.target.query
    app.target.query = lambda each, on_answer, on_error=None: (asked.append(each), query(each, on_answer, on_error))
    hand.drag("pace = ", "1300", 20)
    assert app.ok("get", "pace") == 1400
    hand.expect_shown("1400")
    last = [each for each in asked if type(each).__name__ == "NumbersQuery"][-1]
    assert 0 < len(app.query(last)) < 300

    hand.panel.search_for("timescale")
    app.wait(lambda: "not written" in hand.panel.note.text())


def test_a_refused_drag_says_why_and_the_games_own_change_is_not_marked_as_the_users(inspect):
    app = inspect(game("pygame", "score = 0\ndef update():\n    global score\n    score += 6 // 2"))
    app.ok("step", 3)
    hand = Hand(app)
    score = app.ok("eval", "score")
    hand.expect_shown(str(score))
    assert not hand.code.marks.at_point(hand.find("score = ", "0")).is_tuned

    hand.press("6 // ", "2")
    hand.slide(-12)
    hand.settle()
    hand.slide(-12)
    hand.release()
    assert "fails with 0" in hand.panel.note.text()
    hand.expect_shown(str(score), "1")
    app.ok("undo")
    hand.expect_shown(str(score))


def number(written, value=None, start=0):
    return NumberView("n", 1, start, start + 1, written, written if value is None else value, written, False)


@pytest.mark.parametrize(
    ("written", "pixels", "scale", "text"),
    [
        (0.1, 24, 0, "0.12"),
        (0.1, -24, FINE, "0.098"),
        (-3, 24, 0, "-1"),
        (-3, 24, FINE, "-2.8"),
        (-3, 120, FINE, "-2"),
        (-3, 12, COARSE, "7"),
        (1300, 10, 0, "1350"),
        (1300, 10, FINE, "1305"),
        (0, 12, 0, "1"),
        (0.0, -12, 0, "-0.1"),
        (1e-6, 12, 0, "1.1e-06"),
    ],
)
def test_the_step_suits_the_number(written, pixels, scale, text):
    drag = Drag(number(written), 100)
    drag.move_to(100 + pixels, scale)
    assert drag.text == text


@pytest.mark.parametrize(
    ("line", "expected"),
    [("fill((0, 99, 0))", True), ("Color(0, 99, 0, 255)", True), ("Orc(0, 99, 0)", False), ("(0, 99, 300)", False)],
)
def test_a_colour_is_told_from_other_numbers(line, expected):
    assert is_in_color(number(99, start=line.index("99")), line) == expected


def test_a_pokes_offer_sets_the_cvar_with_one_click_and_a_stopped_frame_refuses_a_drag(inspect):
    app = inspect(game("pygame", HERO))
    app.ok("step", 2)
    hand = Hand(app)
    app.ok("poke", "hero.jump 12")
    notice = app.window.status_bar.notice
    app.wait(notice.offer.isVisible)
    app.click(notice.offer)
    hand.find("jump = ", "9.0")
    hand.expect_shown("12.0")
    app.wait(app.engine.cvars.tuned)

    app.ok("step", 2)
    app.ok("traceFrame")
    app.settle()
    hand.drag("jump = ", "9.0", 20)
    assert "stopped at a line" in hand.panel.note.text()
    hand.expect_shown("12.0")


@both_kinds
def test_a_data_file_opens_and_its_numbers_are_dragged(inspect, write, kind):
    path = write('{"name": "é😀", "orc": {"hp": 30},\r\n\t"pace": -2.5}', "stats.json")
    app = inspect(game(kind, f"import json\nwith open({str(path)!r}) as f: STATS = json.load(f)\ndef update(): pass"))
    app.ok("step")
    hand = Hand(app)
    chooser = hand.panel.chooser
    app.wait(lambda: chooser.findText("stats.json") >= 0)
    chooser.activated.emit(chooser.findText("stats.json"))
    app.wait(lambda: '"pace"' in hand.code.toPlainText())
    hand.drag('"hp": ', "30", 10)
    hand.type_over('"pace": ', "-2.5", "4")
    assert app.ok("eval", "STATS['orc']['hp'], STATS['pace']") == [32, 4]
    hand.expect_shown("32", "4.0")
