import sys

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QTreeWidgetItemIterator
from support import native, wait_until
from timed_games import each_kind, walker
from window_driver import area_of

from framescope.app.window.actions import ACTIONS
from framescope.widgets.common.external_editor import editor_command
from framescope.widgets.common.palette import Palette
from framescope.widgets.viewport.outlines import SELECTED, TRAIL

Key = Qt.Key
Modifier = Qt.KeyboardModifier

DOT = native(
    """
    def start(self, engine): self.dot, self.many, self.name = Dot(), list(range(90)), "<b>x</b>"
    def frame(self, engine): self.dot.x += 1
    def render(self, draw): draw.rect(self.dot.x, self.dot.y, 10, 10, "#123456")
    """,
    """
    class Dot:
        def __init__(self): self.x, self.y = 20, 20
        @property
        def double(self): return 2 * self.x
    """,
)


def rows(tree):
    found = {}
    iterator = QTreeWidgetItemIterator(tree)
    while iterator.value() is not None:
        found.setdefault(iterator.value().row.path, iterator.value())
        iterator += 1
    return found


def expand(app, tree, path):
    app.wait(lambda: path in rows(tree))
    item = rows(tree)[path]
    item.setExpanded(True)
    app.wait(item.childCount)
    return item


def test_a_refresh_keeps_expansion_scroll_and_half_typed_text_and_enter_pokes(inspect):
    app = inspect(DOT)
    tree = app.panel("objects").tree
    for path in ("game.dot", "game.many"):
        expand(app, tree, path)
    app.wait(lambda: tree.verticalScrollBar().maximum() > 1)
    tree.verticalScrollBar().setValue(1)
    x = rows(tree)["game.dot.x"]
    tree.itemActivated.emit(x, 1)
    app.type("4")
    app.ok("step", 3)
    app.wait(lambda: x.text(1) == "23")
    assert x.row.changed
    assert not rows(tree)["game.dot.y"].row.changed
    assert tree.findChild(QLineEdit).text() == "4"
    assert tree.verticalScrollBar().value() == 1
    app.type("5")
    app.press(Key.Key_Return)
    app.wait(lambda: x.text(1) == "45")
    assert [edit.name for edit in app.engine.journal.edits[3]] == ["game.dot.x"]
    assert "&lt;b&gt;" in rows(tree)["game.name"].toolTip(1)
    double = rows(tree)["game.dot.double"]
    tree.itemActivated.emit(double, 1)
    app.wait(lambda: double.text(1) == "90")


def test_the_search_lists_paths_and_clearing_it_restores_the_tree(inspect):
    app = inspect(DOT)
    panel = app.panel("objects")
    expand(app, panel.tree, "game.dot")
    panel.search.setText("NAME")
    app.wait(lambda: list(rows(panel.tree)) == ["game.name"])
    panel.search.clear()
    app.wait(lambda: "game.dot.x" in rows(panel.tree))


def test_a_click_picks_and_outlines_and_the_wheel_zooms(inspect):
    app = inspect(DOT)
    app.panel("objects")
    app.press(Key.Key_I, Modifier.AltModifier)
    point = app.view.point_of(25, 25)
    app.click(app.view, point)
    app.wait(lambda: app.window.viewport.readout.text() == "25, 25  #123456")
    app.wait(lambda: next(iter(rows(app.window.docks.by_name["objects"].panel.tree)), "") == "game.dot")
    assert "mousedown" not in [event.kind for event in app.engine.events.pending]

    def outline():
        return area_of(app.on_screen(app.view), SELECTED[:3])

    app.wait(outline)
    left, top, width, height = outline()
    assert left < point.x() < left + width
    assert top < point.y() < top + height
    wheel = QWheelEvent(
        QPointF(point),
        QPointF(),
        QPoint(),
        QPoint(0, 240),
        Qt.MouseButton.NoButton,
        Modifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(app.view, wheel)
    app.wait(lambda: outline()[2] > 1.7 * width)
    assert app.view.pixel_at(QPointF(point))[0] == (25, 25)
    app.window.action["fit"].trigger()
    app.ok("step", 500)
    app.wait(lambda: outline()[2] < 40)  # The dot has left the picture, so an arrow points to it.
    assert outline()[0] > app.view.placement.left + app.view.placement.width - 50
    app.ok("seek", 20)
    app.ok("trail", "game.dot")
    app.wait(lambda: area_of(app.on_screen(app.view), TRAIL[:3]))


@each_kind
def test_the_watches_panel_plots_searches_and_offers_to_go_there(inspect, kind):
    app = inspect(walker(kind))
    app.ok("step", 50)
    panel = app.panel("watches")
    plots = app.window.timeline.plots
    panel.field.setFocus()
    app.type("n * 2")
    app.press(Key.Key_Return)
    app.wait(lambda: plots.plots and panel.list.topLevelItemCount() and panel.list.topLevelItem(0).text(1) == "100")
    app.wait(lambda: plots.plots[0].ranges[0][0][:3] == [0, 2, 4])
    app.type("n == 17")
    app.click(panel.buttons["when"])
    assert app.engine.frame == 50
    assert panel.note.text() == "Frame 17: n == 17"
    app.click(panel.go)
    assert app.engine.frame == 17
    app.click(plots, QPoint(round(app.window.timeline.track.scale.x(30)), 5))
    app.wait(lambda: app.engine.frame == 30)
    app.click(panel.list.viewport(), QPoint(panel.list.viewport().width() - 8, 5))
    app.wait(lambda: not plots.height())


@each_kind
def test_the_gutter_sets_a_breakpoint_and_the_window_works_while_the_game_is_stopped(inspect, kind, tmp_path):
    app = inspect(walker(kind))
    app.window.navigator.go_to("source")
    panel = app.panel("source")
    app.wait(lambda: "def update" in panel.code.toPlainText())
    line = panel.code.toPlainText().splitlines().index("    n += 1") + 1
    area = next(area for block, area in panel.code.visible_blocks() if block.blockNumber() == line - 1)
    app.click(panel.code.gutter, QPoint(8, round(area.center().y())))
    app.wait(lambda: panel.code.breakpoints == {line})
    app.press(Key.Key_F5)
    app.wait(lambda: panel.code.marked == line and "pace" in [item.row.name for item in rows(panel.variables).values()])
    assert app.window.transport.state.text() == "At a line"
    app.press(Key.Key_F10)
    app.wait(lambda: panel.code.marked == line + 1)
    (tmp_path / "game.py").write_text((tmp_path / "game.py").read_text().replace("n += 1", "n += 10"))
    app.wait(lambda: "n += 10" in panel.code.toPlainText() and "Reloaded" in app.window.status_bar.notice.text.text())
    app.ok("unbreak")
    app.press(Key.Key_F6)
    assert app.engine.frame == 1
    assert app.ok("eval", "n") == 10
    app.press(Key.Key_T, Modifier.AltModifier)
    app.wait(lambda: app.engine.stop)  # The window is closed in the middle of a frame.


def test_open_in_editor_goes_to_the_line(inspect, monkeypatch, tmp_path):
    script = "import sys, pathlib; pathlib.Path('opened').write_text(sys.argv[1])"
    monkeypatch.setenv("FRAMESCOPE_EDITOR", f'{sys.executable} -c "{script}" {{file}}:{{line}}')
    app = inspect(native())
    app.ok("stepInto")
    panel = app.panel("source")
    app.wait(lambda: panel.code.marked == 7)
    app.click(panel.edit)
    wait_until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text(), "the editor")
    assert (tmp_path / "opened").read_text() == f"{tmp_path / 'game.py'}:7"


@pytest.mark.parametrize(
    ("chosen", "words"), [("code", ["code", "--goto", "a b.py:3"]), ("my -w", ["my", "-w", "a b.py"])]
)
def test_an_editor_needs_only_its_name(monkeypatch, chosen, words):
    monkeypatch.setenv("FRAMESCOPE_EDITOR", chosen)
    assert editor_command("a b.py", 3) == words


def test_the_palette_finds_every_action_command_and_cvar(inspect):
    app = inspect(native(header="Cvar('g_lift', 1)"))

    def find(text):
        QTest.keyClick(QApplication.focusWidget(), Key.Key_P, Modifier.ControlModifier | Modifier.ShiftModifier)
        palette = QApplication.activePopupWidget()
        assert isinstance(palette, Palette)
        palette.search.setText("g_lift")
        app.wait(lambda: palette.shown)
        palette.search.setText(text)
        return palette

    palette = find("")
    for name in (*(spec.title for spec in ACTIONS), *app.engine.buffer.names()):
        palette.search.setText(name)
        assert name in [entry.name for entry in palette.shown]
    palette.close()
    QTest.keyClick(find("step n").search, Key.Key_Return)
    app.wait(lambda: app.engine.frame == 10)
    QTest.keyClick(find("lastch").search, Key.Key_Return)
    assert app.panel("console").field.text() == "lastChange "
    QTest.keyClick(find("lift").search, Key.Key_Return)
    assert app.panel("cvars").search.text() == "g_lift"


def test_the_profiler_reports_a_lasting_slowdown(inspect):
    header = """
        import time
        def crawl():
            until = time.thread_time() + 0.04  # On Windows this clock's step is nearly a frame's budget.
            while time.thread_time() < until: 7**3000
        """
    app = inspect(walker("pygame", "if n > 5: crawl()", header))
    app.ok("step", 25)
    (first,) = (row["frame"] for row in app.ok("spikes") if "last_frame" in row)
    assert first <= 6  # A busy machine may have slowed the frames before it too.
    app.ok("seek", first - 1)
    app.press(Key.Key_N, Modifier.AltModifier)
    app.wait(lambda: f"over budget since frame {first}" in app.panel("profiler").summary.text())
    app.wait(lambda: app.engine.frame == first)


def test_next_spike_opens_the_profiler_on_its_flame_graph_which_leads_to_the_source(inspect):
    header = """
        import time
        def autosave():
            until = time.thread_time() + 0.2
            while time.thread_time() < until: 7**3000
        """
    app = inspect(walker("pygame", "if n == 9: autosave()", header))
    app.ok("step", 30)
    app.ok("seek", 8)
    app.press(Key.Key_N, Modifier.AltModifier)
    panel = app.panel("profiler")
    app.wait(lambda: panel.graphs[1].tree)
    assert app.engine.frame == 9
    assert panel.captions[0].text() == "Frame 9: sampled as it ran"
    graph = panel.graphs[0]
    box = next(box for box, path in graph.boxes() if path[-1].name == "autosave")
    app.click(graph, box.center().toPoint())
    QTest.mouseDClick(graph, Qt.MouseButton.LeftButton, pos=box.center().toPoint())
    source = app.window.docks.by_name["source"].panel
    app.wait(lambda: "thread_time() < until" in source.code.textCursor().block().text())
    app.click(panel.buttons["trace"])
    app.wait(lambda: "traced" in panel.captions[0].text())
    app.click(panel.buttons["series"])
    app.wait(lambda: "memory MB" in panel.series.chooser.currentText() and panel.series.latest.text())


def test_the_objects_panel_lists_a_poke_and_its_cross_removes_it(inspect):
    app = inspect(DOT)
    pokes = app.panel("objects").pokes
    assert not pokes.isVisible()
    app.ok("poke", "game.dot.x", 4)
    app.wait(pokes.isVisible)
    assert pokes.topLevelItem(0).text(0) == "game.dot.x = 4"
    app.click(pokes.viewport(), pokes.visualRect(pokes.model().index(0, 2)).center())
    app.wait(pokes.isHidden)
    assert app.ok("eval", "game.dot.x") == 20
    app.press(Key.Key_Z, Modifier.ControlModifier)
    app.wait(pokes.isVisible)
    assert app.ok("eval", "game.dot.x") == 4
