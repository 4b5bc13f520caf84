"""The Hotspots panel, and the times that it puts in Source."""

from PySide6.QtCore import Qt
from timed_games import walker

from framescope.widgets.panels.profiler.hotspot_table import CHANGE, FUNCTION, TOTAL
from framescope.widgets.panels.source.line_times import COLUMN

SOURCE = walker(
    "pygame",
    "search(); wade()",
    """
    things = [0] * 100_000
    def search(): return -1 in things
    def wade():
        for _ in range(4): -1 in things
    """,
)


def names(table):
    return [table.topLevelItem(row).text(FUNCTION) for row in range(table.topLevelItemCount())]


def test_measuring_sorting_and_comparing(inspect, write, qtbot):
    app = inspect(SOURCE)
    panel = app.panel("hotspots")
    table = panel.table
    assert not panel.buttons["measure"].isEnabled()
    app.ok("step", 12)
    app.wait(lambda: panel.last.placeholderText() == "12")
    panel.first.setText("20")
    app.click(panel.buttons["measure"])
    assert "FIRST must be" in panel.summary.text()
    panel.first.setText("3")
    app.click(panel.buttons["measure"])
    app.wait(lambda: names(table)[:2] == ["wade", "search"])
    assert "frames 3 to 12" in panel.captions[0].text()
    assert table.isColumnHidden(CHANGE)
    table.sortByColumn(TOTAL, Qt.SortOrder.DescendingOrder)
    assert names(table).index("update") < names(table).index("wade")
    with qtbot.waitSignal(panel.source_requested) as opened:
        table.itemActivated.emit(table.topLevelItem(names(table).index("wade")), 0)
    assert "range(4)" in SOURCE.splitlines()[opened.args[1] - 1]
    columns = app.panel("source").code.gutter
    app.wait(lambda: COLUMN in columns.columns)
    column, _ = columns.columns[COLUMN]
    wading, searching = opened.args[1], opened.args[1] - 2
    assert float(column.texts[wading]) > 2 * float(column.texts[searching])
    assert "in frames 3 to 12" in column.tip(wading)

    write("# Faster\n" + SOURCE.replace("range(4)", "range(0)"))
    app.ok("reload")
    app.wait(lambda: COLUMN in columns.columns and searching + 1 in columns.columns[COLUMN][0].texts)
    assert wading + 1 not in columns.columns[COLUMN][0].texts
    panel = app.panel("hotspots")
    app.click(panel.buttons["code"])
    app.wait(lambda: "on edited code" in panel.summary.text())
    assert names(table)[0] == "wade"
    assert table.topLevelItem(0).text(CHANGE).startswith("-")
    assert panel.graphs[1].tree.ms > 2 * panel.graphs[0].tree.ms
    app.click(panel.buttons["clear"])
    app.wait(lambda: not names(table) and COLUMN not in columns.columns)
