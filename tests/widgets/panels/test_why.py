"""The Why panel: from a right-click on a value to the line that changed it, and on to what that line read."""

from cause_games import PLATFORMER, line_of
from PySide6.QtCore import Qt

from framescope.engine.causes.queries import InquiryQuery


def click(app, why, text, role):
    """Click the last row that begins with TEXT, and return the clues afterwards."""
    clue = [each for each in app.query(InquiryQuery()).clues if each.text.startswith(text) and each.role == role][-1]
    item = why.item_of(clue)
    why.tree.scrollToItem(item)
    app.click(why.tree.viewport(), why.tree.visualItemRect(item).center())
    app.settle()
    return app.query(InquiryQuery()).clues


def test_a_watch_leads_to_a_line_its_reads_a_key_press_and_a_cvar(inspect):
    app = inspect(PLATFORMER)
    for words in ("step 2", "key right down", "step 4", "watch world.hero.pos[0]"):
        app.ok(*words.split())
    watches = app.panel("watches")
    watches.list.setCurrentItem(watches.list.topLevelItem(0))
    watches.who_changed.trigger()
    app.settle()
    assert app.window.docks.by_name["why"].on_screen
    why = app.panel("why")
    change = why.tree.topLevelItem(0).child(0)
    assert [change.text(column) for column in range(4)] == [
        "self.pos[0] += step[0]  # move",
        "6 → 8",
        "changed it",
        f"frame 6  game.py:{line_of(PLATFORMER, 'move')}",
    ]
    assert change.isExpanded()
    assert not why.reads.isEnabled()

    click(app, why, "self.pos[0] +=", "change")
    assert (app.engine.stop.stack[-1].line, app.ok("eval", "step[0]")) == (line_of(PLATFORMER, "move"), 2)
    assert app.window.docks.by_name["source"].on_screen
    assert why.reads.isEnabled()

    clues = click(app, why, "step[0]", "read")
    assert [clue.moment.line for clue in clues if clue.role == "change"][-1] == line_of(PLATFORMER, "step")
    assert app.engine.stop.stack[-1].line == line_of(PLATFORMER, "move")
    click(app, why, "", "number")
    assert app.panel("cvars").search.text() == "game.Hero.speed"

    why.field.setFocus()
    why.field.setText("<b>nobody")
    app.press(Qt.Key.Key_Return)
    assert "SyntaxError" in why.note.text()
    why.search_for("world.is_right")
    app.settle()
    app.settle()
    click(app, why, "event.key", "input")
    assert (app.engine.frame, app.engine.stop) == (3, None)

    app.ok("seek", 1)
    app.ok("poke", "world.hero.speed", 3)
    app.settle()
    assert "history has been changed" in why.note.text()


def test_a_field_in_the_object_tree_can_be_asked_about(inspect):
    app = inspect(PLATFORMER)
    app.ok("step", 2)
    objects = app.panel("objects")
    objects.tree.pin(["world.hero.vy"])
    app.settle()
    app.wait(lambda: objects.tree.topLevelItem(0).row.path == "world.hero.vy")
    objects.tree.setCurrentItem(objects.tree.topLevelItem(0))
    app.click(objects.buttons["whoChanged"])
    assert app.panel("why").tree.topLevelItem(0).child(0).text(1) == "0.5 → 1.0"
