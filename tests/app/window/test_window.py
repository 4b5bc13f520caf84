import itertools
import re
import shutil
import sys
import textwrap
import types
from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit, QTabBar, QToolButton
from support import ROOT, native
from window_driver import area_of

from framescope.app.window import docks as docks_module
from framescope.app.window import layouts as layouts_module
from framescope.app.window.actions import ACTIONS
from framescope.app.window.layouts import LAYOUTS
from framescope.widgets import panels
from framescope.widgets.common.theme import DARK, LIGHT

Key = Qt.Key
CONTROL = Qt.KeyboardModifier.ControlModifier


def test_the_transport_steps_pauses_and_restarts_and_shows_the_state_frame_and_time(inspect):
    app = inspect(native("fps = 50"))
    bar = app.window.transport

    def readout():
        return [label.text() for label in (bar.state, bar.frame, bar.time)]

    app.click(bar.widgetForAction(app.window.action["step"]))
    app.press(Key.Key_F7)
    assert readout() == ["Paused", "11", "0:00.220"]
    assert app.view.hasFocus()
    app.press(Key.Key_F5)
    app.wait(lambda: int(bar.frame.text()) > 15)
    assert bar.state.text() == "Running"
    assert app.window.action["pause"].text() == "Pause"
    app.press(Key.Key_F5, Qt.KeyboardModifier.ShiftModifier)
    app.press(Key.Key_F9)
    assert readout() == ["Paused", "0", "0:00.000"]


def test_the_speed_control_and_its_cvar_follow_each_other(inspect):
    app = inspect(native())
    app.window.transport.speed.activated.emit(0)
    assert app.ok("get", "timescale") == 0.1
    app.ok("set", "timescale", 3)
    app.window.action["faster"].trigger()
    app.settle()
    assert app.window.transport.speed.currentText() == "4x"


def test_pause_interrupts_a_long_step(inspect):
    app = inspect(native())
    app.window.transport.count.setValue(1_000_000)
    app.window.action["step_many"].trigger()
    app.wait(lambda: app.window.transport.state.text() == "Stepping")
    app.press(Key.Key_F5)
    assert app.window.transport.state.text() == "Paused"
    assert app.engine.frame < 1_000_000


def test_a_screenshot_is_of_the_frame_at_which_it_was_asked_for(inspect, tmp_path):
    app = inspect(native("def render(self, draw): draw.clear((self.count % 256, 0, 0))"))
    app.ok("resume")
    app.wait(lambda: app.engine.frame > 2)
    app.window.action["screenshot"].trigger()
    app.wait(lambda: app.window.findChild(QFileDialog))
    dialog = app.window.findChild(QFileDialog)
    name = Path(dialog.selectedFiles()[0]).name
    dialog.setDirectory(str(tmp_path))  # Qt starts in the folder of the last dialog, which may be that of another test.
    dialog.findChild(QLineEdit).setText(name)
    dialog.accept()
    app.settle()
    (saved,) = tmp_path.glob("frame-*.png")
    assert saved.stem == f"frame-{app.engine.frame}"
    assert Image.open(saved).getpixel((0, 0)) == (app.engine.frame % 256, 0, 0)


def test_the_game_runs_though_its_window_is_inactive(inspect):
    app = inspect(native())
    dock = app.window.docks.by_name["console"]
    dock.setFloating(True)
    dock.activateWindow()
    app.ok("resume")
    app.wait(lambda: app.engine.frame > 3)
    assert app.target.status().focused


def test_the_layout_theme_and_history_are_remembered_and_the_layout_can_be_reset(inspect):
    app = inspect(native())
    app.press(Key.Key_F2)
    app.type("status")
    app.press(Key.Key_Return)
    app.press(Key.Key_T, CONTROL)
    app.window.action["integer"].trigger()
    app.window.docks.by_name["fps"].close()
    app.window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, app.window.docks.by_name["cvars"])
    app.window.resize(1200, 700)

    app = inspect(native())
    window = app.window
    docks = app.window.docks.by_name
    assert window.theme == LIGHT
    assert window.size() == QSize(1200, 700)
    assert window.action["integer"].isChecked()
    assert not docks["fps"].isVisible()
    assert docks["cvars"].x() == 0
    app.press(Key.Key_F2)
    app.press(Key.Key_Up)
    assert app.panel("console").field.text() == "status"
    window.action["layout_tune"].trigger()
    app.wait(lambda: not docks["fps"].isHidden() and docks["cvars"].x() > 600)


def test_version_1_of_the_layout_opens(inspect, home):
    shutil.copytree(ROOT / "tests" / "stored" / "v1", home)
    window = inspect(native()).window
    assert window.theme == LIGHT
    assert window.size() == QSize(1200, 700)
    assert window.dockWidgetArea(window.docks.by_name["cvars"]) == Qt.DockWidgetArea.LeftDockWidgetArea
    assert window.docks.by_name["objects"] in window.tabifiedDockWidgets(window.docks.by_name["cvars"])


@pytest.mark.parametrize(
    "contents", ["{", '{"version": 1, "history": [1]}', '{"version": 1, "docks": "é", "theme": "x"}']
)
def test_a_damaged_layout_gives_the_default(inspect, write, contents):
    write(contents, "home/window.json")
    window = inspect(native()).window
    assert window.theme == DARK
    assert window.docks.by_name["cvars"].on_screen


def test_both_themes_reach_the_panels_and_the_letterbox(inspect):
    app = inspect(native())
    for theme in (DARK, LIGHT):
        for widget, color in ((app.panel("fps"), theme.panel), (app.view, theme.backdrop)):
            app.wait(lambda w=widget, c=color: area_of(app.on_screen(w), tuple(bytes.fromhex(c[1:]))))
        app.window.action["theme"].trigger()


def test_on_a_small_screen_the_window_opens_with_all_of_its_frame_in_view(inspect, qapp, monkeypatch):
    room = qapp.primaryScreen().availableGeometry()
    monkeypatch.setattr("framescope.app.window.main_window._DEFAULT_SIZE", room.size())
    assert inspect(native()).window.frameGeometry() == room


def test_a_window_that_only_just_fits_opens_with_all_of_its_frame_in_view(inspect, qapp, monkeypatch):
    room = qapp.primaryScreen().availableGeometry()
    monkeypatch.setattr("framescope.app.window.main_window._DEFAULT_SIZE", room.size() - QSize(100, 100))
    frame = inspect(native()).window.frameGeometry()
    assert room.contains(frame)
    assert (frame.center() - room.center()).manhattanLength() <= 2


def test_everything_fits_a_1366_by_768_screen(inspect):
    app = inspect()
    for name in LAYOUTS["tune"].shown.split():
        app.panel(name)
    assert app.view.placement.width >= 640
    for name in app.window.docks.by_name.keys() - {"source"}:
        app.panel(name)
    assert app.window.size() == QSize(1366, 768)
    assert app.window.minimumSizeHint().boundedTo(QSize(1024, 600)) == app.window.minimumSizeHint()


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_shows_its_panels_and_leaves_the_game_room(inspect, name):
    app = inspect()
    docks = app.window.docks.by_name
    shown = LAYOUTS[name].shown.split()
    for layout in ("debug", name):
        app.window.action[f"layout_{layout}"].trigger()
        app.settle()
    app.wait(lambda: docks[shown[0]].on_screen and docks[shown[0]].is_built)
    assert {panel_id for panel_id, dock in docks.items() if not dock.isHidden()} == set(shown)
    assert app.window.size() == QSize(1366, 768)
    assert app.view.placement.width > 340


def squeezed_texts(parent):
    """Return the texts of the visible buttons and one-line labels under PARENT that have less room than they need."""
    squeezed = []
    for button in parent.findChildren(QToolButton):
        if button.isVisible() and button.text() and button.width() < button.sizeHint().width():
            squeezed.append(button.text())
    for label in parent.findChildren(QLabel):
        is_cut = label.fontMetrics().horizontalAdvance(label.text()) > label.width()
        if label.isVisible() and is_cut and not label.wordWrap():
            squeezed.append(label.text())
    return squeezed


def test_no_text_is_cut_off_or_runs_together_in_a_window_1100_pixels_wide(inspect):
    app = inspect()
    window = app.window
    window.resize(1100, 680)
    app.ok("step", 3)
    for layout in ("debug", "tune"):
        window.action[f"layout_{layout}"].trigger()
        app.settle()
        app.wait(lambda: squeezed_texts(window.centralWidget()) == [])
    assert window.transport.layouts.isVisible()
    for name in ("fps", "events", "watches", "files", "decls", "cvars", "objects"):
        panel = app.panel(name)
        assert squeezed_texts(panel) == []
    figures = app.panel("fps")
    texts = [label for label in figures.findChildren(QLabel) if label.isVisible() and label.y() < 10]
    texts.sort(key=QLabel.x)
    assert len(texts) >= 6
    for left, right in itertools.pairwise(texts):
        assert left.x() + left.fontMetrics().horizontalAdvance(left.text()) + 3 <= right.x()
    tab_bars = [bar for bar in window.findChildren(QTabBar) if bar.isVisible()]
    assert {bar.elideMode() for bar in tab_bars} == {Qt.TextElideMode.ElideNone}


def test_the_recipe_for_a_new_panel_works_with_a_layout_stored_before_it(inspect, monkeypatch):
    source, table_row = re.findall(r"(?m)^ {7}\S.*\n(?:(?: {7}.*)?\n)*", panels.__doc__)
    module = types.ModuleType(f"{panels.__name__}.counter")
    module.__package__ = panels.__name__
    exec(textwrap.dedent(source), vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    inspect(native())
    table = panels.PANELS + eval(table_row.strip(), vars(panels))
    monkeypatch.setattr(docks_module, "PANELS", table)
    monkeypatch.setattr(layouts_module, "PANELS", table)

    app = inspect(native())
    docks = app.window.docks.by_name
    assert docks["counter"].isHidden()
    app.ok("step", 2)
    panel = app.panel("counter")

    assert panel.text.text() == "Frame 2"
    assert docks["counter"] in app.window.tabifiedDockWidgets(docks["console"])


def test_each_tooltip_gives_its_shortcut_and_each_icon_loads(inspect):
    actions = inspect(native()).window.action
    for spec in ACTIONS:
        assert spec.shortcut in actions[spec.id].toolTip()
        assert actions[spec.id].icon().isNull() == (not spec.icon)


def test_a_paused_game_that_has_the_keyboard_leaves_the_layout_keys_to_the_window(inspect):
    app = inspect(native())
    app.press(Key.Key_3, CONTROL)
    assert not app.window.docks.by_name["profiler"].isHidden()
    assert "3" not in [event.key for event in app.engine.events.pending]
