import pytest
from PySide6.QtCore import Qt
from support import hosted, native
from timed_games import each_kind, walker

Key = Qt.Key
Modifier = Qt.KeyboardModifier
PADDING = "pass\n" * 200


def visible_lines(code):
    return [block.text().strip() for block, area in code.visible_blocks() if area.bottom() <= code.viewport().height()]


def wait_for_marked_line(app, code, text):
    app.wait(lambda: text in code.document().findBlockByNumber(code.marked - 1).text())
    app.wait(lambda: any(text in line for line in visible_lines(code)))


@each_kind
@pytest.mark.parametrize("command", ["step", "resume"])
def test_source_opens_at_the_current_line_each_time_and_then_stays_where_the_user_is(inspect, kind, command):
    current = {"native": "def frame(self, engine): update", "pygame": "clock.tick(60)"}[kind]
    app = inspect(walker(kind, header=PADDING))
    app.ok("step", 2)
    app.ok(command)
    code = app.panel("source").code
    wait_for_marked_line(app, code, current)

    code.verticalScrollBar().setValue(0)
    app.ok("step", 2)
    app.window.resize(1300, 700)
    app.settle()
    assert code.verticalScrollBar().value() == 0

    app.window.docks.by_name["source"].close()
    app.panel("source")
    wait_for_marked_line(app, code, current)


def test_source_opens_in_the_file_that_crashed(inspect, write):
    write(PADDING + "def fail(): 1 / 0\n" + PADDING, "helper.py")
    app = inspect(hosted("pygame.event.get()\nhelper.fail()", "import helper"))
    app.target.send("step")
    app.wait(lambda: app.engine.failure)
    app.window.action["layout_debug"].trigger()
    wait_for_marked_line(app, app.panel("source").code, "1 / 0")


def test_find_steps_through_the_matches_in_both_directions_and_follows_a_reload(inspect, write):
    source = native(header=f"a = '\N{ROCKET} Jump(1)'\n{PADDING}b = 'jump(2)'\n{PADDING}c = 'JUMP(3)'")
    app = inspect(source)
    app.press(Key.Key_F, Modifier.ControlModifier)
    panel = app.panel("source")
    wait_for_marked_line(app, panel.code, "def frame")

    def found():
        cursor = panel.code.textCursor()
        assert cursor.block().text() in visible_lines(panel.code)
        return cursor.selectedText(), panel.find_bar.count.text()

    app.type("jump(")
    seen = [found()]
    for modifier in (Modifier.NoModifier, Modifier.ShiftModifier, Modifier.ShiftModifier):
        app.press(Key.Key_Return, modifier)
        seen.append(found())
    assert seen == [("Jump(", "1 of 3"), ("jump(", "2 of 3"), ("Jump(", "1 of 3"), ("JUMP(", "3 of 3")]

    write(source.replace("JUMP", "FALL"))
    app.ok("reload")
    app.wait(lambda: panel.find_bar.count.text() == "1 of 2")
    app.type("x")
    assert panel.find_bar.count.text() == "No matches"
    app.press(Key.Key_Escape)
    assert not panel.find_bar.isVisible()
    assert panel.code.hasFocus()
