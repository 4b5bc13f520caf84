import os
import shutil

from PySide6.QtCore import Qt
from support import ROOT, native, pack
from window_driver import area_of

GAME = native("def frame(self, engine): engine.decl('entityDef', 'orc')")


def rows(tree, parent=None):
    parent = parent or tree.invisibleRootItem()
    return [[parent.child(row).text(column) for column in range(3)] for row in range(parent.childCount())]


def test_the_files_panel_shows_the_copy_in_use_and_the_copies_that_it_hides(inspect, write, tmp_path):
    write("loose", "base/&lt;a.txt")
    write("", "base/alone.txt")
    pack(tmp_path / "base/pak0.pk4", {"&LT;A.TXT": "packed"})
    app = inspect(GAME)
    panel = app.panel("files")
    panel.search.setText(".txt")
    assert [row[0] for row in rows(panel.tree)] == ["&lt;a.txt", "alone.txt"]
    app.click(panel.hiding_only)
    assert rows(panel.tree) == [["&lt;a.txt", "5 ", f"{tmp_path.name}/base"]]
    assert rows(panel.tree, panel.tree.topLevelItem(0)) == [["hides the copy in", "", "base/pak0.pk4"]]


def test_the_decls_panel_follows_states_and_saved_files_and_keeps_the_choice(inspect, write):
    write("elf { }\norc { hp 1 }", "base/def/a.def")
    app = inspect(GAME)
    panel = app.panel("decls")
    assert rows(panel.tree) == [["elf", "entityDef", "unparsed"], ["orc", "entityDef", "unparsed"]]
    app.click(panel.tree.viewport(), panel.tree.visualItemRect(panel.tree.topLevelItem(1)).center())
    app.press(Qt.Key.Key_F6)
    assert rows(panel.tree)[1][2] == "parsed"
    assert panel.location.text() == os.path.join("base", "def", "a.def:2")
    write("elf { }\norc { <i>hp }", "base/def/a.def")
    app.wait(lambda: rows(panel.tree)[0] == ["orc", "entityDef", "defaulted"])
    assert panel.source.toPlainText() == "orc { <i>hp }"
    assert panel.source.first_line == 2
    assert "'<i>hp' needs 1 value" in panel.location.text()


def test_a_tool_command_brings_its_panel_forward(inspect):
    app = inspect()
    app.ok("guiEditor")
    dock = app.window.docks.by_name["decls"]
    app.wait(lambda: dock.on_screen and dock.is_built and dock.panel.tree.topLevelItemCount() == 4)
    assert {row[1] for row in rows(dock.panel.tree)} == {"gui"}


def test_gamma_and_brightness_reach_the_screen_through_the_ramp(inspect):
    app = inspect(native("def render(self, draw): draw.clear((64, 100, 200))"))
    for gamma, brightness, shown in ((2, 1, (128, 160, 226)), (1, 2, (128, 200, 255)), (1, 1, (64, 100, 200))):
        app.ok("r_gamma", gamma)
        app.ok("r_brightness", brightness)
        app.wait(lambda shown=shown: area_of(app.on_screen(app.view), shown))
    app.ok("vid_restart")
    app.ok("com_showFPS", 1)
    app.wait(lambda: area_of(app.on_screen(app.view), (14, 16, 22)))
    assert area_of(app.on_screen(app.view), (64, 100, 200))


def test_panels_that_a_stored_layout_lacks_join_its_tabs(inspect, home):
    shutil.copytree(ROOT / "tests" / "stored" / "v1", home)
    app = inspect(GAME)
    docks = app.window.docks.by_name
    for name in ("files", "decls"):
        docks[name].show()
    assert {docks["files"], docks["decls"]} <= set(app.window.tabifiedDockWidgets(docks["subsystems"]))
