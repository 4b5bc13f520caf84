"""How the window shares a small screen between the game, the timeline and the panels."""

import shutil
from typing import get_args

import pytest
from PySide6.QtCore import QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton
from support import ROOT, hosted, native
from window_driver import area_of

from framescope.app.window.layouts import LAYOUTS
from framescope.app.window.status_bar import summarise_subsystems
from framescope.engine.target.protocol import LayoutId, PanelId
from framescope.widgets.panels import PANELS
from framescope.widgets.timeline.painter import LANE

Key = Qt.Key
RED = (255, 0, 0)
CONSTANTS = "".join(f"VALUE_{number} = {number}\n" for number in range(10, 30))
GAME = hosted(
    "pygame.event.get()\nn += 1\nscreen.fill('red')\npygame.display.flip()\nclock.tick(60)", f"n = 0\n{CONSTANTS}"
).replace("(64, 48)", "(640, 480)")


def tap(app, *keys):
    for key in keys:
        for words in (("key", key, "down"), ("step", 2), ("key", key, "up"), ("step", 2)):
            app.ok(*words)
    app.settle()


def wait_for_full_size(app):
    app.wait(lambda: (area_of(app.on_screen(app.view), RED) or ())[2:] == (640, 480))


def on_screen(app):
    return {name for name, dock in app.window.docks.by_name.items() if dock.on_screen}


def test_a_640_by_480_game_is_at_full_size_beside_ten_cvars_with_a_loop_and_a_watch(inspect):
    app = inspect(GAME)
    timeline = app.window.timeline
    app.ok("step")
    wait_for_full_size(app)
    before = app.view.placement
    height = app.view.height()
    tap(app, "a")
    app.wait(lambda: app.view.surface.height() < height and app.view.placement == before)
    app.ok("watch", "n")
    app.ok("loop", 0, 4)
    app.wait(lambda: timeline.plots.plots and timeline.note.text().startswith("Looping"))
    wait_for_full_size(app)
    assert app.window.size() == QSize(1366, 768)
    assert timeline.plots.areas()[0][1].height() >= 70

    assert "cvars" in on_screen(app)
    tree = app.panel("cvars").tree
    heading = tree.topLevelItem(0)
    assert tree.viewport().rect().contains(tree.visualItemRect(heading.child(9)).bottomLeft())

    app.click(app.window.stage.strip.buttons["compare"])
    app.wait(lambda: on_screen(app) >= {"compare", "cvars"} and app.view.width() < 700)
    wait_for_full_size(app)

    app.ok("loop")
    app.ok("seek", 4)  # A pause might come at frame 0, which has no picture yet.
    app.window.resize(1366, 704)  # what a title bar and a task bar leave
    app.wait(lambda: app.view.height() < 490)
    wait_for_full_size(app)

    app.window.resize(1366, 768)
    tap(app, *"bcde")
    app.wait(lambda: len(timeline.track.view.lanes) == 4)
    wait_for_full_size(app)


def test_the_track_is_as_tall_as_its_lanes_and_does_not_shrink_while_zoomed(inspect):
    app = inspect(native())
    track = app.window.timeline.track
    empty = track.height()
    tap(app, "a", "b")
    app.wait(lambda: track.height() == empty + 2 * LANE)
    app.ok("step", 100)
    track.zoom = 80, 100
    app.settle()
    app.wait(lambda: not track.view.lanes)
    assert track.height() == empty + 2 * LANE
    app.click(app.window.timeline.fit)
    app.ok("restart")
    app.wait(lambda: track.height() == empty)


def test_no_caption_is_over_a_curve(inspect):
    app = inspect(native())
    plots = app.window.timeline.plots
    app.ok("step", 30)
    for expression in ("-game.count", "game.count % 2"):  # Both begin in the top left corner.
        app.ok("watch", expression)
    app.wait(lambda: len(plots.plots) == 2)
    curve_color = tuple(bytes.fromhex(app.window.theme.update[1:]))

    def is_laid_out():  # The screen may still show the first watch alone, which then had all the room.
        screen = app.on_screen(plots)
        found = [
            [area_of(screen[int(area.top()) : int(area.bottom())], curve_color) for area in pair]
            for pair in plots.areas()
        ]
        return all(in_caption is None and curve is not None and curve[-1] >= 60 for in_caption, curve in found)

    app.wait(is_laid_out)


def test_the_hints_share_one_row_and_never_move_its_buttons(inspect):
    app = inspect(native())
    window = app.window
    keyboard = window.viewport.keyboard
    note = window.timeline.note
    buttons = [button for button in window.stage.strip.findChildren(QToolButton) if button.isVisible()]
    places = [button.geometry() for button in buttons]
    assert keyboard.isVisible()
    assert note.isVisible()
    assert keyboard.y() == note.y()
    assert "Shift+drag" in note.text()

    app.ok("key", "space", "down")
    app.ok("step", 20)
    app.ok("back", 10)
    app.wait(lambda: note.text().startswith("10 frames back") and note.width() >= note.sizeHint().width())
    assert note.isVisible()
    assert window.viewport.chips["space"].isVisible()
    assert [button.geometry() for button in buttons] == places
    app.ok("seek", 0)
    app.wait(lambda: note.text() == "20 frames back. Set a cvar, or press a key to start a new future.")
    window.resize(1100, 768)
    app.wait(lambda: note.text() == "20 frames back.")


def test_the_status_bar_shows_the_subsystems_and_the_event_queue_and_opens_their_panels(inspect, write):
    app = inspect(native())
    bar = app.window.status_bar
    assert (bar.subsystems.text(), bar.events.text()) == ("● sound degraded", "0 events queued")  # There is no device.
    app.press(Key.Key_Left)
    app.wait(lambda: bar.events.text() == "2 events queued")
    app.press(Key.Key_F6)
    assert bar.events.text() == "0 events queued"

    bar.showMessage("A long reply. " * 50)
    for button, name in ((bar.events, "events"), (bar.subsystems, "subsystems")):
        assert button.isVisible()
        app.click(button)
        app.wait(lambda name=name: name in on_screen(app) and app.window.docks.by_name[name].height() > 200)
    assert app.view.hasFocus()

    write("import nothing_of_the_kind")
    app.target.send("restart")
    app.wait(lambda: bar.subsystems.text() == "● game failed")


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ("ok skipped ok", ("Subsystems ok", "good")),
        ("degraded ok degraded", ("2 subsystems degraded", "warning")),
        ("degraded pending pending", ("Starting sound", "accent")),
        ("degraded failed pending", ("sound failed", "bad")),
    ],
)
def test_the_status_bar_names_the_worst_state(states, expected):
    assert summarise_subsystems(tuple(zip(("file", "sound", "gl"), states.split(), strict=True))) == expected


def test_commands_choose_a_layout_and_open_panels(inspect):
    app = inspect(native())
    app.press(Key.Key_F2)
    app.type("layout profile")
    app.press(Key.Key_Return)
    app.wait(lambda: on_screen(app) == {"fps", "profiler"})
    app.press(Key.Key_F2)
    app.type("layout tune")
    app.press(Key.Key_Return)
    app.wait(lambda: on_screen(app) == {"cvars", "console"})
    assert app.panel("console").field.hasFocus()

    app.press(Key.Key_F4)
    app.ok("layout", "engine")
    app.wait(lambda: on_screen(app) == {"fps", "cvars", "subsystems", "events"})
    app.target.enter("showPanel files; layout tune; showPanel source; showPanel Objects")
    app.wait(lambda: on_screen(app) == {"source", "objects", "console"})
    assert app.view.hasFocus()


def test_the_commands_know_every_panel_and_layout_and_need_a_window(start):
    assert set(get_args(PanelId)) == {spec.id for spec in PANELS}
    assert get_args(LayoutId) == tuple(LAYOUTS)
    rig = start(native())
    assert "expected one of cvars, objects" in rig.fails("showPanel cvar")
    assert "expected one of tune, debug" in rig.fails("layout big")
    assert "needs a window" in rig.fails("layout engine")


def test_a_crash_borrows_room_for_its_traceback_and_shows_an_indented_line_whole(inspect):
    failing = "n = " + " + ".join(["len('some text')"] * 8) + " + 1 / 0"
    nested = "".join("\t" * depth + "if True:\n" for depth in range(1, 7)) + "\t" * 7 + failing
    app = inspect(
        hosted("pygame.event.get()\nn += 1\nif n == 3: fail()\nclock.tick(60)", f"n = 0\ndef fail():\n{nested}")
    )
    traceback = app.window.docks.by_name["traceback"]
    height = app.view.height()

    def crash():
        app.target.send("step", "5")
        app.wait(lambda: traceback.on_screen and traceback.is_built and traceback.panel.source.marked)

    crash()
    source = traceback.panel.source
    cursor = source.textCursor()
    cursor.movePosition(cursor.MoveOperation.EndOfBlock)
    assert cursor.block().text().endswith(failing)
    app.wait(lambda: source.viewport().rect().contains(source.cursorRect(cursor)))
    assert source.viewport().rect().contains(source.cursorRect())

    track = app.window.timeline.track
    QTest.mousePress(track, Qt.MouseButton.LeftButton, pos=QPoint(round(track.scale.x(1)), 30))
    app.wait(lambda: app.engine.failure is None)
    app.settle()
    assert traceback.on_screen
    QTest.mouseRelease(track, Qt.MouseButton.LeftButton, pos=QPoint(round(track.scale.x(1)), 30))
    app.wait(lambda: traceback.isHidden() and app.view.height() == height)

    crash()
    assert inspect(native()).window.docks.by_name["traceback"].isHidden()


@pytest.mark.parametrize("count", [3, 80])
def test_the_presets_menu_stays_on_the_screen(inspect, count):
    app = inspect(native())
    screen = app.window.screen().availableGeometry()
    app.window.move(screen.right() - app.window.width() + 250, screen.bottom() - 560)
    for number in range(count):
        app.ok("savePreset", f"a_preset_with_a_long_name_{number}")
    bar = app.panel("cvars").presets_bar
    seen = []

    def look():
        if len(bar.menu.actions()) > count:
            seen.append(QRect(bar.menu.geometry()))
            bar.menu.close()

    timer = QTimer(interval=20, timeout=look)
    timer.start()
    bar.presets.showMenu()  # It returns once the menu has closed.
    timer.stop()
    assert screen.contains(seen[0])
    assert seen[0].height() >= min(count * 20, screen.height() * 0.9)


def test_a_layout_that_the_last_release_stored_opens_whole(inspect, home):
    home.mkdir()
    shutil.copy(ROOT / "tests" / "stored" / "tune-layout" / "window.json", home)
    app = inspect(native())
    docks = app.window.docks.by_name
    assert on_screen(app) == {"cvars", "fps", "console"}
    tabs = {dock.objectName() for dock in app.window.tabifiedDockWidgets(docks["console"]) if not dock.isHidden()}
    assert tabs == {"watches", "events", "subsystems", "traceback"}
    assert docks["fps"].x() == 0
    assert docks["fps"].y() == docks["console"].y() > app.window.stage.geometry().bottom()
    assert app.window.action["fit"].isChecked()
    app.ok("showPanel", "compare")  # It is newer than the stored layout.
    app.wait(lambda: docks["compare"].on_screen and docks["compare"].x() == 0 and not docks["compare"].isFloating())
