import pytest
from PySide6.QtGui import QWindow
from PySide6.QtWidgets import QWidget
from support import hosted


@pytest.mark.parametrize(
    ("is_granted", "message"),
    [(True, "The game has the pointer (F5 frees it)"), (False, "This desktop does not let the game hold the pointer")],
)
def test_the_window_says_whether_the_desktop_let_the_game_hold_the_pointer(inspect, monkeypatch, is_granted, message):
    if not is_granted:
        monkeypatch.setattr(QWindow, "setMouseGrabEnabled", lambda window, grab: False)  # as Qt's Wayland plugin
    app = inspect(hosted(header="pygame.event.set_grab(True)\npygame.mouse.set_visible(False)"))
    label = app.window.viewport.keyboard
    app.ok("resume")
    app.wait(lambda: label.text() == message)
    assert (QWidget.mouseGrabber() is app.view) == is_granted
    app.ok("pause")
    app.wait(lambda: label.text() == "Keys go to the game")
