import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from support import hosted, native
from window_driver import area_of

Key = Qt.Key
LEFT = Qt.MouseButton.LeftButton
CONTROL = Qt.KeyboardModifier.ControlModifier
GAME = native(
    """
    def frame(self, engine): count.value += 1
    def render(self, draw): draw.clear(tint.value)
    """,
    """
    Cvar("g_gravity", 900.0, min=0, max=3000, help="<b>Downward</b> pull.", group="Physics", archive=True)
    count = Cvar("g_count", 0)
    Cvar("g_god", False)
    Cvar("g_sky", "dusk", choices=["dusk", "noon"])
    tint = Cvar("g_tint", (255, 0, 0))
    Cvar("g_name", "Ember")
    Cvar("g_build", 7, readonly=True)
    """,
)


@pytest.fixture
def app(inspect):
    app = inspect(GAME)
    app.cvars = app.panel("cvars")
    return app


def shown(panel):
    headings = map(panel.tree.topLevelItem, range(panel.tree.topLevelItemCount()))
    rows = [
        heading.child(index) for heading in headings if heading.isExpanded() for index in range(heading.childCount())
    ]
    return [row.data(0, Qt.ItemDataRole.UserRole) for row in rows]


def type_into(app, name, text):
    field = app.cvars.editors[name].field
    field.setFocus()
    field.selectAll()
    app.type(text)
    return field


def test_a_slider_changes_the_game_as_it_is_dragged_and_one_undo_takes_it_back(app):
    slider = app.cvars.editors["g_gravity"].slider
    QTest.mousePress(slider, LEFT, pos=slider.rect().center())
    QTest.mouseMove(slider, QPoint(slider.width() + 20, 5))
    app.settle()
    assert app.ok("get", "g_gravity") == 3000
    QTest.mouseMove(slider, QPoint(-20, 5))
    QTest.mouseRelease(slider, LEFT, pos=QPoint(-20, 5))
    app.settle()
    assert app.ok("get", "g_gravity") == 0
    assert app.cvars.editors["g_gravity"].field.text() == "0"
    app.press(Key.Key_Z, CONTROL)
    assert app.ok("get", "g_gravity") == 900
    assert not app.cvars.undo.isEnabled()
    slider.setFocus()
    app.press(Key.Key_Right)
    assert app.ok("get", "g_gravity") == 910


def test_undo_after_a_typed_entry_changes_the_cvar_and_not_just_its_field(app):
    field = type_into(app, "g_gravity", "2000")
    app.press(Key.Key_Return)
    app.press(Key.Key_Z, CONTROL)
    assert app.ok("get", "g_gravity") == 900
    assert field.text() == "900"


def test_a_huge_value_is_shown_whole_and_reverting_it_restores_the_sliders_range(app):
    editor = app.cvars.editors["g_count"]
    app.ok("set", "g_count", 10**12)
    app.settle()
    assert editor.field.width() > editor.field.fontMetrics().horizontalAdvance(str(10**12))
    app.click(editor.revert)
    app.click(editor.slider)
    assert app.ok("get", "g_count") == 5


def test_each_type_has_its_editor(app):
    editors = app.cvars.editors
    app.click(editors["g_god"].box, QPoint(6, editors["g_god"].box.height() // 2))
    editors["g_sky"].list.setFocus()
    app.press(Key.Key_Down)
    type_into(app, "g_name", 'a "b"; quit')
    app.press(Key.Key_Return)
    assert app.ok("get", "g_god") is True
    assert app.ok("get", "g_sky") == "noon"
    assert app.ok("get", "g_name") == 'a "b"; quit'
    assert not editors["g_build"].field.isEnabled()


def test_the_colour_picker_previews_a_colour_and_cancel_restores_the_old_one(app):
    editor = app.cvars.editors["g_tint"]
    app.click(editor.swatch)
    editor.dialog.setCurrentColor(QColor("blue"))
    assert app.ok("get", "g_tint") == (0, 0, 255)
    editor.dialog.reject()
    assert app.ok("get", "g_tint") == (255, 0, 0)
    assert not app.target.status().can_undo
    app.click(editor.swatch)
    editor.dialog.setCurrentColor(QColor("lime"))
    editor.dialog.accept()
    app.ok("step")
    app.wait(lambda: area_of(app.on_screen(app.view), (0, 255, 0)))


def test_a_refused_entry_says_why_and_a_clamped_one_shows_its_value(app):
    field = type_into(app, "g_gravity", "heavy")
    app.press(Key.Key_Return)
    assert app.cvars.help.text() == "g_gravity: expected a number, got 'heavy'"
    assert field.text() == "heavy"
    app.press(Key.Key_Escape)
    assert field.text() == "900"
    for _ in range(2):
        type_into(app, "g_gravity", "99999")
        app.press(Key.Key_Return)
        assert field.text() == "3000"


def test_the_search_and_the_changed_filter_narrow_the_list_and_revert_resets_a_cvar(app):
    app.press(Key.Key_F3)
    app.type("PULL physics")
    assert shown(app.cvars) == ["g_gravity"]
    app.cvars.search.clear()
    app.ok("set", "g_sky", "noon")
    app.ok("step")
    app.click(app.cvars.changed_only)
    assert shown(app.cvars) == ["g_sky"]
    app.click(app.cvars.editors["g_sky"].revert)
    assert app.ok("get", "g_sky") == "dusk"
    assert shown(app.cvars) == []


def test_help_and_flags_are_shown_as_text(app):
    app.cvars.tree.setCurrentItem(app.cvars.rows["g_gravity"])
    assert app.cvars.help.text().splitlines()[1:] == [
        "float · default 900 · 0 to 3000 · archive",
        "<b>Downward</b> pull.",
    ]
    assert app.cvars.help.textFormat() == Qt.TextFormat.PlainText
    assert "&lt;b&gt;Downward" in app.cvars.rows["g_gravity"].toolTip(0)


def test_a_refresh_leaves_typing_the_caret_and_the_scroll_position_alone(inspect):
    header = "\n".join(f"V{index} = {index}" for index in range(2000))
    app = inspect(hosted("pygame.event.get()\nV401 += 1\nV402 += 1\npygame.display.flip()", header))
    panel = app.panel("cvars")
    app.cvars = panel
    panel.tree.scrollToItem(panel.rows["game.V400"], panel.tree.ScrollHint.PositionAtTop)
    position = panel.tree.verticalScrollBar().value()
    field = type_into(app, "game.V401", "1234")
    field.setCursorPosition(2)
    for words, neighbour in ((["step", 5], "407"), (["restart"], "402")):
        app.ok(*words)
        app.settle()
        assert panel.editors["game.V402"].field.text() == neighbour
        assert field.text() == "1234"
        assert field.cursorPosition() == 2
        assert field.hasFocus()
        assert panel.tree.verticalScrollBar().value() == position > 0
    assert len(panel.editors) < 100


WALKER = hosted(
    "pygame.event.get()\nhero.move()\nscreen.fill('black')\nscreen.blit(hero.image, hero.rect)\npygame.display.flip()",
    """
    ART = "art/hero.png"
    class Cloud:
        def drift(self): self.x += 0.125
    class Hero:
        def __init__(self):
            self.image = pygame.Surface((20, 20))
            self.image.fill("white")
            self.rect = self.image.get_rect(center=(32, 24))
            self.y = 0
            self.jump_speed = 9.0
        def move(self):
            self.y += self.jump_speed * 0.25
    hero = Hero()
    """,
)


def test_clicking_an_object_puts_its_numbers_first_and_a_slider_changes_the_next_frame(inspect):
    app = inspect(WALKER)
    panel = app.panel("cvars")
    app.ok("step", 2)
    app.wait(lambda: "Click an object" in panel.help.text())
    assert panel.tree.topLevelItem(0).text(0) == "Likely settings"
    assert "game.ART" not in shown(panel)
    app.ok("pick", 32, 24)
    app.wait(lambda: panel.tree.topLevelItem(0).text(0) == "Hero")
    first, second = shown(panel)[:2]
    assert [panel.rows[name].text(0) for name in (first, second)] == ["jump_speed", "move: jump_speed * 0.25"]
    assert not any("Cloud" in name for name in shown(panel))
    editor = panel.editors[first]
    panel.tree.setCurrentItem(panel.rows[first])
    app.click(editor.slider)
    app.wait(lambda: "reached 1 live object" in panel.help.text())
    assert panel.editors[first] is editor
    app.ok("step")
    assert app.ok("eval", "hero.y") == 4.5 + app.ok("get", first) * 0.25 != 6.75


def test_the_search_finds_a_bare_number_by_its_line_and_it_stays_listed_once_changed(inspect):
    app = inspect(WALKER + "\n# " + "\nTABLE = [" + "7, " * 3000 + "]")
    app.cvars = panel = app.panel("cvars")
    panel.search.setText("table")
    app.wait(lambda: "2,900 more match" in panel.help.text())
    panel.search.setText("self.x += 0.1")
    app.wait(lambda: len(shown(panel)) == 1)
    (name,) = shown(panel)
    type_into(app, name, "2")
    app.press(Key.Key_Return)
    panel.search.clear()
    app.wait(lambda: name in shown(panel) and len(shown(panel)) > 1)
    assert panel.views[name].changed


def test_a_whole_numbers_slider_takes_fractions_once_one_is_typed(inspect):
    app = inspect(hosted(header="GRAVITY = 1"))
    app.cvars = panel = app.panel("cvars")
    for typed, expected in (("2", 3), ("1.5", 1.51)):
        type_into(app, "game.GRAVITY", typed)
        app.press(Key.Key_Return)
        app.wait(lambda typed=typed: panel.views["game.GRAVITY"].text == typed)
        panel.editors["game.GRAVITY"].slider.setFocus()
        app.press(Key.Key_Right)
        assert app.ok("get", "GRAVITY") == expected
