"""The fields that complete an expression on Tab."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from support import hosted

Key = Qt.Key


def test_a_panels_field_completes_at_the_cursor_and_lets_the_focus_go(inspect):
    app = inspect(hosted(header="player = pygame.Rect(1, 2, 3, 4)"))
    panel = app.panel("watches")
    field = panel.field
    popup = field.suggestions.popup()
    field.setFocus()
    app.type("pla")
    app.press(Key.Key_Tab)
    app.wait(lambda: field.text() == "player")
    app.type(".cen")
    app.press(Key.Key_Tab)
    app.wait(popup.isVisible)
    assert field.text() == "player.center"
    assert field.suggestions.model().stringList() == ["centerx", "centery", "center"]
    QTest.keyClick(popup, Key.Key_Y)
    app.wait(lambda: field.suggestions.model().stringList() == ["centery"])
    for key in (Key.Key_Down, Key.Key_Return):
        QTest.keyClick(popup, key)
    assert field.text() == "player.centery"
    assert not popup.isVisible()
    assert app.ok("watches") == []

    field.setText("len('😀') + player.wi > 400")
    field.setCursorPosition(field.cursorPosition() - len(" > 400"))
    app.press(Key.Key_Tab)
    app.wait(lambda: field.text() == "len('😀') + player.width > 400")
    app.press(Key.Key_End)
    app.press(Key.Key_Tab)
    app.wait(panel.buttons["watch"].hasFocus)

    field = app.panel("compare").form.expression.lineEdit()
    field.setFocus()
    field.setText("player.heig")
    app.press(Key.Key_Tab)
    app.wait(lambda: field.text() == "player.height")
    app.type(" * 2")
    app.press(Key.Key_Tab)
    app.wait(lambda: not field.hasFocus())
