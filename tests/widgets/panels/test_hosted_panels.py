import json

import desktop
import pytest
from marks import IS_WINE
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget
from support import hosted

from framescope.app.arguments import parse_arguments
from framescope.app.locate import locate

GRABS = hosted(
    """
    pygame.event.get()
    moved += pygame.Vector2(pygame.mouse.get_rel())
    1 / (not pygame.key.get_pressed()[pygame.K_x])
    pygame.display.flip()
    clock.tick(60)
    """,
    "moved = pygame.Vector2()\npygame.event.set_grab(True)\npygame.mouse.set_visible(False)",
)


@pytest.mark.parametrize("key", ["F5", "x", "F3"], ids=["pause", "crash", "focus"])
def test_a_game_takes_the_pointer_and_always_gives_it_back(inspect, key):
    app = inspect(GRABS)
    assert QWidget.mouseGrabber() is None
    middle = app.view.mapToGlobal(app.view.rect().center())
    desktop.move_pointer(middle.x(), middle.y())
    app.ok("resume")
    app.wait(lambda: QWidget.mouseGrabber() is app.view)
    assert app.view.cursor().shape() == Qt.CursorShape.BlankCursor
    desktop.move_pointer_by(1, 0)  # Movements count from the first event, which Windows would merge with the next.
    app.wait(lambda: app.window.viewport.input.pointer._last_position is not None)
    app.settle()
    before = app.ok("eval", "moved.x")
    for count in range(1, 31):
        desktop.move_pointer_by(70, 0)
        app.wait(lambda count=count: app.ok("eval", "moved.x") - before >= 70 * count - 1)
    assert app.ok("eval", "moved.x") - before <= 2101
    desktop.key_down(key)
    try:
        app.wait(lambda: QWidget.mouseGrabber() is None and app.view.cursor().shape() == Qt.CursorShape.ArrowCursor)
    finally:
        desktop.key_up(key)


@pytest.mark.parametrize("answer", ["Ada", ""])
def test_input_brings_the_console_forward_and_takes_its_line(inspect, answer):
    app = inspect(hosted("pygame.event.get()\nname = input('Name: ')\npygame.display.flip()"))
    app.panel("watches")
    console = app.window.docks.by_name["console"]
    app.target.send("step")
    app.wait(lambda: console.on_screen and console.panel.field.hasFocus())
    app.wait(lambda: console.panel.field.placeholderText() == "Type the game's input")

    app.type(answer)
    app.press(Qt.Key.Key_Return)

    app.wait(lambda: app.engine.frame == 1)
    assert app.ok("eval", "name") == answer


def test_an_edit_that_was_used_up_offers_a_replay(inspect):
    app = inspect(hosted(header="TILE = 4\nWIDTH = TILE * 10"))
    bar = app.panel("cvars").restart_bar
    assert not bar.isVisible()
    app.ok("set", "TILE", 5)
    app.wait(bar.isVisible)
    assert bar.note.text().startswith("TILE needs a replay: game.py:6 read it once")
    app.click(bar.restart)
    app.wait(lambda: not bar.isVisible())
    assert app.ok("get", "WIDTH") == 50


def test_write_to_source_shows_its_diff_before_it_writes(inspect, tmp_path):
    app = inspect(hosted(header="TILE = 4  # <b>"))
    bar = app.panel("cvars").presets_bar
    app.ok("set", "TILE", 5)
    app.click(bar.write)
    assert "-TILE = 4  # <b>\n+TILE = 5  # <b>" in bar.dialog.findChild(QPlainTextEdit).toPlainText()
    assert "TILE = 4" in (tmp_path / "game.py").read_text()
    bar.dialog.accept()
    app.wait(lambda: "TILE = 5" in (tmp_path / "game.py").read_text())


def test_presets_are_listed_as_text_and_flipped_by_their_button(inspect):
    app = inspect(hosted(header="TILE = 4"))
    bar = app.panel("cvars").presets_bar
    for name, size in (("R&D", 5), ("plain", 6)):
        app.ok("set", "TILE", size)
        app.ok("savePreset", name)
    app.settle()
    app.click(bar.flip)
    bar.menu.aboutToShow.emit()
    app.settle()
    assert app.ok("get", "TILE") == 5
    assert [action.text() for action in bar.menu.actions() if action.isChecked()] == ["R&&D"]


def test_the_events_subsystems_and_traceback_panels_show_what_happened_in_a_hosted_game(inspect):
    app = inspect(hosted("keys = pygame.event.get(pygame.KEYDOWN)\n1 / (len(keys) < 2)\nclock.tick(60)"))
    for words in (("key", "a", "down"), ("key", "a", "up"), ("step",)):
        app.ok(*words)
    assert [row.cell(3) for row in app.panel("events").model.rows] == ["read it", "never read it"]
    assert app.panel("subsystems").rows["display mode"].text(4) == "64x48"
    for words in (("key", "a", "down"), ("key", "b", "down"), ("resume",)):
        app.ok(*words)
    app.wait(lambda: app.engine.failure)
    shown = app.panel("traceback").locals
    assert "keys" in [shown.topLevelItem(row).text(0) for row in range(shown.topLevelItemCount())]


def test_dropping_a_game_chooses_it_and_dropping_a_folder_with_no_game_shows_an_error(inspect, write, tmp_path, home):
    def drop(path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        entry = QPoint(9, 9) if IS_WINE else QPointF(9, 9)  # Wine's older Qt takes only whole pixels.
        for event in (QDragEnterEvent(entry, *rest), QDropEvent(QPointF(9, 9), *rest)):
            QApplication.sendEvent(app.window, event)

    app = inspect(hosted())
    app.window.opener.enable(locate(parse_arguments(["game.py", "--", "-x"])))
    other = write(hosted(), "other/play.py")
    drop(other.parent)
    assert "has no __main__.py" in app.window.statusBar().currentMessage()
    assert app.window.isVisible()
    drop(other)
    assert app.window.opener.chosen == [str(other), "--cwd", str(other.parent)]
    assert not app.window.isVisible()
    recent = json.loads((home / "window.json").read_text())["recent"]
    assert recent == [["game", str(tmp_path / "game.py"), "--cwd", str(tmp_path), "--", "-x"]]
