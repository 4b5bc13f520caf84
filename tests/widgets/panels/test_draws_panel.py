from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from support import hosted, native
from timed_games import each_kind
from window_driver import area_of

GAMES = {
    "native": native(
        """
        def render(self, draw):
            draw.clear("#102030")
            draw.rect(box.x, box.y, 8, 8, "#123456")
            draw.rect(2, 2, 20, 20, "#654321")
        """,
        "class Box: pass\nbox = Box(); box.x, box.y = 5, 5",
    ),
    "pygame": hosted(
        """
        pygame.event.get()
        screen.fill("#102030")
        pygame.draw.rect(screen, "#123456", box)
        pygame.draw.rect(screen, "#654321", (2, 2, 20, 20))
        pygame.display.flip()
        """,
        "box = pygame.Rect(5, 5, 8, 8)",
    ),
}
BOX = (0x12, 0x34, 0x56)
LID = (0x65, 0x43, 0x21)


def captured(app):
    app.ok("step", 3)
    panel = app.panel("draws")
    app.wait(lambda: panel.summary.text() == "3 calls")
    return panel


def shows(app, color):
    return area_of(app.on_screen(app.view), color) is not None


@each_kind
def test_the_list_builds_the_picture_until_the_cursor_moves_or_the_panel_is_hidden(inspect, kind):
    app = inspect(GAMES[kind])
    panel = captured(app)
    digest = app.ok("hash")
    app.wait(lambda: len(panel.table.icons) == 3)
    panel.table.selectRow(1)
    app.wait(lambda: shows(app, BOX) and not shows(app, LID))
    assert panel.slider.value() == 2
    assert app.ok("hash") == digest
    assert "8x8 on screen" in panel.about.text()
    app.ok("step")
    app.wait(lambda: shows(app, LID) and panel.table.isEnabled() and panel.slider.value() == 3)
    panel.slider.setValue(2)
    app.wait(lambda: shows(app, BOX))
    assert panel.table.selected_row.number == 2
    app.click(panel.overdraw)
    app.wait(lambda: not shows(app, BOX))
    app.panel("cvars")
    app.wait(lambda: shows(app, LID) and app.target.screen.stand_in() is None)


@each_kind
def test_a_click_in_a_calls_stack_opens_that_line(inspect, kind):
    call = {"native": 'draw.rect(box.x, box.y, 8, 8, "#123456")', "pygame": 'pygame.draw.rect(screen, "#123456", box)'}
    source = GAMES[kind].replace(call[kind], f"(lambda:\n{call[kind]})()")
    app = inspect(source)
    panel = captured(app)
    assert not panel.call_stack.isVisible()
    panel.table.selectRow(1)
    stack = panel.call_stack
    line = source.splitlines().index(call[kind] + ")()")
    assert [stack.topLevelItem(row).text(1) for row in range(2)] == [f"game.py:{line + 1}", f"game.py:{line}"]
    opened = []
    panel.source_requested.connect(lambda file, line: opened.append(line))
    app.click(stack.viewport(), stack.visualItemRect(stack.topLevelItem(1)).center())
    assert opened == [line]
    assert app.window.docks.by_name["source"].on_screen


@each_kind
def test_a_pick_narrows_the_list_and_the_selection_gets_its_verdict(inspect, kind, qtbot):
    app = inspect(GAMES[kind])
    panel = captured(app)
    app.ok("pick", 20, 20)
    app.ok("select", "box")
    app.wait(lambda: "box: covered" in panel.verdict.text() and panel.summary.text() == "2 calls at 20, 20")
    assert [row.number for row in panel.table.rows] == [1, 3]
    assert panel.table.marked == {2}
    app.click(panel.show_all_calls)
    middle = panel.table.visualRect(panel.table.model().index(1, 0)).center()
    app.click(panel.table.viewport(), middle)
    with qtbot.waitSignal(panel.source_requested) as request:
        QTest.mouseDClick(panel.table.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    assert "#123456" in GAMES[kind].splitlines()[request.args[1] - 1]


def test_without_checkpoints_it_captures_only_when_asked(inspect):
    app = inspect(GAMES["native"])
    app.ok("set", "com_rewind", "restart")
    app.ok("step", 3)
    panel = app.panel("draws")
    app.wait(panel.capture.isVisible)
    assert len(panel.table.rows) == 0
    assert app.engine.frames_seen == 3
    app.click(panel.capture)
    app.wait(lambda: panel.summary.text() == "3 calls")
    app.ok("resume")
    app.wait(lambda: "Pause the game" in panel.summary.text())
