"""The Problems panel, and its count in the status bar."""

from support import native

GAME = native(
    """
    def render(self, draw):
        items = ["<b>", [2], [3]] if self.count == 4 else []
        for item in items:
            items.remove(item)
    """
)


def test_a_problem_leads_to_its_line_and_frame_and_can_be_dismissed(inspect):
    app = inspect(GAME)
    line = GAME.splitlines().index("            items.remove(item)") + 1
    count = app.window.status_bar.problems
    app.ok("step", 9)
    app.click(count)
    assert app.window.docks.by_name["problems"].on_screen
    panel = app.panel("problems")
    assert (count.text(), panel.summary.text()) == ("Problems", "Not checked yet.")

    app.click(panel.check)
    app.wait(lambda: panel.tree.topLevelItemCount())
    app.settle()
    item = panel.tree.topLevelItem(0)
    assert [item.text(column) for column in range(3)] == ["List changed in its loop", f"game.py:{line}", "4"]
    assert (count.text(), panel.summary.text(), app.engine.frame) == ("1 problem", "1 problem in 9 frames.", 9)
    assert "Fix: Loop over a copy" in panel.details.toPlainText()

    app.click(panel.tree.viewport(), panel.tree.visualItemRect(item).center())
    assert app.window.docks.by_name["source"].on_screen
    assert app.engine.frame == 9
    app.click(panel.go)
    app.wait(lambda: app.engine.stop is not None)
    assert (app.engine.frame + 1, app.ok("where")[-1]["line"]) == (4, line)

    app.click(app.panel("problems").dismiss)
    assert (count.text(), panel.tree.topLevelItemCount()) == ("No problems", 0)
    app.click(panel.shows_dismissed)
    app.click(panel.dismiss)
    assert count.text() == "1 problem"
