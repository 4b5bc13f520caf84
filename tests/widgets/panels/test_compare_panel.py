"""The Compare panel, and the trails that it puts over the game."""

from jumping_game import jumper
from numbered_games import HERO, game
from PySide6.QtCore import QPoint, Qt
from timed_games import each_kind
from window_driver import area_of

from framescope.widgets.panels.compare.panel import PIN, VALUE


def rows(panel):
    items = map(panel.list.topLevelItem, range(panel.list.topLevelItemCount()))
    return [tuple(item.text(column) for column in range(PIN)) for item in items]


def click_row(app, panel, index, column=VALUE):
    app.click(panel.list.viewport(), panel.list.visualRect(panel.list.model().index(index, column)).center())


@each_kind
def test_a_sweep_needs_no_typing_and_a_click_takes_a_value(inspect, kind):
    app = inspect(jumper(kind))
    panel = app.panel("compare")
    assert "Shift+drag" in panel.note.text()
    assert not panel.form.button.isEnabled()
    for command in ("step 12", "loop 2 12", "seek 8", "select hero", "set rise 1.2"):
        app.ok(*command.split())
    app.settle()
    app.wait(lambda: panel.form.arguments()[1:] == ("0.6", "1.8", 7, "hero.y"))
    app.click(panel.form.button)
    app.wait(lambda: len(panel.plot.curves) == 7)
    assert rows(panel)[::3] == [("0.6", "32", "37.4"), ("1.2", "26", "36.8"), ("1.8", "20", "36.2")]
    for trail in app.target.display().trails:
        app.wait(lambda trail=trail: area_of(app.on_screen(app.view), trail.color))

    click_row(app, panel, 0)
    assert (app.ok("get", "rise"), app.engine.frame) == (0.6, 8)
    app.wait(lambda: panel.list.topLevelItem(0).font(VALUE).bold())
    graph = panel.plot.childAt(panel.plot.rect().center())
    app.click(graph, panel.plot.point_of(11.5, 38 - 9.5 * 1.8) + QPoint(0, 2))
    assert app.ok("get", "rise") == 1.8
    app.click(graph, panel.plot.point_of(4, 22))
    assert app.ok("get", "rise") == 1.8

    click_row(app, panel, 1, PIN)
    app.click(panel.clear)
    app.wait(lambda: len(panel.plot.curves) == 1)
    assert [trail.label for trail in app.target.display().trails] == ["0.8"]


def test_another_panel_opens_the_form_and_a_console_sweep_brings_the_panel_forward(inspect):
    app = inspect(jumper("native"))
    for command in ("step 4", "loop 1 4", "pause"):
        app.ok(*command.split())
    dock = app.window.docks.by_name["compare"]
    app.panel("cvars").panel_requested.emit("compare", "run")
    app.wait(lambda: dock.on_screen and dock.panel.form.arguments()[:4] == ("run", "0.7", "1.3", 7))
    panel = app.panel("compare")
    app.click(panel.form.button)
    assert "Select an object" in panel.note.text()
    panel.form.expression.setEditText("<b>")
    app.click(panel.form.button)
    assert "SyntaxError" in panel.note.text()

    dock.close()
    app.ok("sweep", "rise", 0, 1, 2, "1 / rise.value")
    app.wait(lambda: dock.on_screen and len(panel.plot.curves) == 1)
    assert "ZeroDivisionError" in rows(panel)[0][VALUE]
    app.wait(lambda: panel.form.arguments() == ("rise", "0", "1", 2, "1 / rise.value"))


def test_a_bare_number_is_chosen_by_its_line_of_code(inspect):
    app = inspect(game("native", HERO))
    for command in ("step 4", "loop 1 4", "pause", "select hero"):
        app.ok(*command.split())
    panel = app.panel("compare")
    chooser = panel.form.name
    app.wait(lambda: chooser.findText("0.25", Qt.MatchFlag.MatchContains) >= 0)
    title = chooser.itemText(chooser.findText("0.25", Qt.MatchFlag.MatchContains))
    chooser.textActivated.emit(title)
    app.wait(lambda: panel.form.arguments()[1:3] == ("0.19", "0.31"))
    app.click(panel.form.button)
    app.wait(lambda: len(panel.plot.curves) == 7)
    assert panel.list.headerItem().text(VALUE) == chooser.currentText() == title
    click_row(app, panel, 0)
    assert app.ok("get", panel.form.arguments().name) == 0.19
