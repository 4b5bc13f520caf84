import sys

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from support import hosted, native
from window_driver import area_of

from framescope.widgets.viewport import game_view
from framescope.widgets.viewport.placement import place
from framescope.widgets.viewport.surfaces import WidgetSurface

Key = Qt.Key
RED = (255, 0, 0)
GREEN = (0, 255, 0)
NATIVE = native("def render(self, draw): draw.clear('red'); draw.rect(self.count, 0, 8, 8, 'lime')")
HOSTED = hosted(
    "pygame.event.get()\nn += 1\npaint()\nclock.tick(60)",
    "n = 0\ndef paint(): screen.fill('red'); screen.fill('lime', (n, 0, 8, 8)); pygame.display.flip()\npaint()",
)
BOTH_KINDS = pytest.mark.parametrize("source", [NATIVE, HOSTED], ids=["native", "pygame"])


@pytest.fixture(params=["child window", "widget"] if sys.platform == "linux" else ["widget"])
def each_surface(request, monkeypatch):
    """On Linux, run the test with the surface of the other systems too."""
    if request.param == "widget":
        monkeypatch.setattr(game_view, "new_surface", WidgetSurface)


@pytest.mark.parametrize(
    ("area", "scaling", "placed"),
    [
        ((1000, 480), "fit", (180, 0, 640, 480)),
        ((800, 900), "fit", (0, 150, 800, 600)),
        ((1000, 600), "auto", (180, 60, 640, 480)),
        ((1000, 720), "auto", (20, 0, 960, 720)),
        ((1500, 1200), "auto", (110, 120, 1280, 960)),
        ((1000, 360), "auto", (260, 0, 480, 360)),
        ((1500, 1200), "integer", (110, 120, 1280, 960)),
        ((500, 400), "integer", (90, 80, 320, 240)),
        ((1500, 1200), "actual", (430, 360, 640, 480)),
    ],
)
def test_the_picture_is_scaled_and_centred(area, scaling, placed):
    assert place((640, 480), area, scaling) == placed


@pytest.mark.parametrize("height", [520, 600, 640])
def test_the_picture_stays_still_while_the_reserved_rows_are_taken_away(height):
    assert len({place((640, 480), (1000, height - taken), "auto", 36 - taken) for taken in range(37)}) == 1


@BOTH_KINDS
@pytest.mark.usefixtures("each_surface")
def test_the_game_is_on_screen_the_right_way_up_at_each_scaling(inspect, source):
    app = inspect(source)
    app.window.action["actual"].trigger()
    app.wait(lambda: (area_of(app.on_screen(app.view), RED) or ())[2:] == (64, 48))
    app.window.action["integer"].trigger()
    app.ok("step", 3)
    scale = app.view.height() // 48
    left, top, *_ = app.view.placement
    app.wait(lambda: area_of(app.on_screen(app.view), GREEN) == (left + 3 * scale, top, 8 * scale, 8 * scale))
    app.window.action["fit"].trigger()
    app.wait(lambda: area_of(app.on_screen(app.view), RED)[3] == app.view.height())


def test_a_game_larger_than_the_viewport_scrolls_at_one_to_one(inspect):
    app = inspect(native("size = (1600, 900)\ndef render(self, draw): draw.rect(1590, 890, 10, 10, 'red')"))
    app.window.action["actual"].trigger()
    app.settle()
    for bar in app.view.scroll_bars:
        assert bar.isVisible()
        bar.setValue(bar.maximum())
    corner = QPoint(app.view.width() - 1, app.view.height() - 1)
    app.wait(lambda: area_of(app.on_screen(app.view), RED) == (corner.x() - 9, corner.y() - 9, 10, 10))
    app.click(app.view, corner)
    assert app.engine.events.pointer == (1599, 899)


@BOTH_KINDS
@pytest.mark.usefixtures("each_surface")
def test_the_picture_survives_a_resize_a_lost_context_and_a_restart_without_running_the_game(inspect, source):
    app = inspect(source)
    app.ok("step", 2)
    before = app.ok("hash")
    app.view.surface.release_gl()
    app.window.resize(1000, 900)
    app.window.docks.by_name["cvars"].setFloating(True)
    for dock in app.window.docks.by_name.values():
        dock.close()
    app.wait(lambda: app.view.width() > 900 and area_of(app.on_screen(app.view), GREEN))
    assert app.engine.frame == 2
    assert app.ok("hash") == before
    app.ok("restart")
    app.wait(lambda: (area_of(app.on_screen(app.view), GREEN) or ())[:2] == app.view.placement[:2])


def test_the_border_and_the_label_show_who_has_the_keyboard(inspect):
    app = inspect(NATIVE)
    viewport = app.window.viewport
    accent = tuple(bytes.fromhex(app.window.theme.accent[1:]))
    app.wait(lambda: tuple(app.on_screen(viewport)[100, 0]) == accent)
    assert viewport.keyboard.text() == "Keys go to the game"
    app.press(Key.Key_F2)
    app.wait(lambda: tuple(app.on_screen(viewport)[100, 0]) != accent)
    assert viewport.keyboard.text().startswith("Click the game")
    app.press(Key.Key_F4)
    assert app.view.hasFocus()


def test_a_key_released_while_a_panel_has_focus_gives_exactly_one_key_up(inspect):
    app = inspect(NATIVE)
    QTest.keyPress(app.view, Key.Key_A)
    app.press(Key.Key_F6)
    app.press(Key.Key_F2)
    QTest.keyRelease(QApplication.focusWidget(), Key.Key_A)
    app.press(Key.Key_F4)
    QTest.keyRelease(app.view, Key.Key_A)
    app.press(Key.Key_F6)
    assert app.consumed() == [(1, "keydown", "a"), (2, "keyup", "a")]


def test_auto_repeat_does_not_release_a_key_and_tab_space_and_ctrl_z_go_to_the_game(inspect):
    app = inspect(NATIVE)
    QTest.keyPress(app.view, Key.Key_Space)
    for kind in (QEvent.Type.KeyRelease, QEvent.Type.KeyPress):
        QApplication.sendEvent(app.view, QKeyEvent(kind, Key.Key_Space, Qt.KeyboardModifier.NoModifier, " ", True))
    app.press(Key.Key_Tab)
    app.ok("set", "com_hangSeconds", 9)
    app.settle()
    app.press(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    app.press(Key.Key_F6)
    assert [key for _, kind, key in app.consumed() if kind == "keydown"] == ["space", "tab", "lctrl", "z"]
    assert app.target.status().held_keys == ("space",)
    assert app.ok("get", "com_hangSeconds") == 9


def test_a_latched_key_is_pressed_on_one_frame_and_held_after(inspect):
    body = "def frame(self, e): seen.append([e.input.pressed('right'), e.input.held('right')])"
    app = inspect(native(body, "seen = []"))
    for key in (Key.Key_F8, Key.Key_Right, Key.Key_F6, Key.Key_F2, Key.Key_F6):
        app.press(key)
    app.click(app.window.viewport.chips["right"])
    app.press(Key.Key_F6)
    assert app.ok("eval", "seen") == [[True, True], [False, True], [False, False]]
    for key in (Key.Key_F4, Key.Key_Left, Key.Key_F8):
        app.press(key)
    assert app.target.status().held_keys == ()


@pytest.mark.parametrize("latches", [False, True])
def test_the_modifier_of_a_shortcut_does_not_reach_the_game_but_a_tapped_modifier_does(inspect, latches):
    app = inspect(NATIVE)
    app.ok("step", 3)
    if latches:
        app.press(Key.Key_F8)
    for key in (Key.Key_Left, Key.Key_End, Key.Key_B):
        app.press(key, Qt.KeyboardModifier.AltModifier)
    app.press(Key.Key_F6)
    assert app.target.status().frame == 4
    assert app.consumed() == []
    app.press(Key.Key_Control)
    app.press(Key.Key_F6)
    assert app.consumed()[0] == (5, "keydown", "lctrl")


def test_a_press_that_a_frame_has_seen_is_released_and_not_forgotten(inspect):
    app = inspect(NATIVE)
    QTest.keyPress(app.view, Key.Key_Alt)
    app.press(Key.Key_F6)
    app.press(Key.Key_B, Qt.KeyboardModifier.AltModifier)
    app.press(Key.Key_F6)
    assert app.consumed() == [(1, "keydown", "lalt"), (2, "keyup", "lalt")]


def test_the_keys_follow_a_release_by_command_and_a_restart(inspect):
    app = inspect(NATIVE)
    QTest.keyPress(app.view, Key.Key_A)
    app.press(Key.Key_F9)
    assert app.target.status().held_keys == ("a",)
    app.press(Key.Key_F8)
    app.ok("key", "a", "up")
    app.settle()
    app.press(Key.Key_A)
    assert app.target.status().held_keys == ("a",)


def test_a_click_on_the_letterbox_is_ignored_but_a_drag_is_captured(inspect):
    app = inspect(NATIVE)
    app.click(app.view, QPoint(2, 100))
    assert app.engine.events.pending == ()
    assert not app.engine.mouse_over
    QTest.mousePress(app.view, Qt.MouseButton.LeftButton)
    QTest.mouseRelease(app.view, Qt.MouseButton.LeftButton, pos=QPoint(2, 0))
    app.settle()
    assert [(event.kind, event.x) for event in app.engine.events.pending][-1] == ("mouseup", 0)


def test_a_repeat_that_qt_takes_for_a_release_and_a_press_does_not_let_the_key_up(inspect):
    def send(kind, repeats):
        QApplication.sendEvent(app.view, QKeyEvent(kind, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a", repeats))

    app = inspect(native())
    press = QEvent.Type.KeyPress
    release = QEvent.Type.KeyRelease
    for kind, repeats in (
        (press, False),
        (release, True),
        (press, True),
        (release, False),
        (press, False),
        (release, False),
    ):
        send(kind, repeats)
    app.wait(lambda: len(app.engine.events.pending) > 1)
    assert [event.kind for event in app.engine.events.pending] == ["keydown", "keyup"]
