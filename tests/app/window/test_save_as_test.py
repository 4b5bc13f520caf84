"""File > Save as Test, from the bug in the window to a test that fails until the bug is fixed."""

from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox
from support import ROOT

from framescope.app.window.save_test_dialog import SaveTestDialog

BUG = "self.y <= after <= self.y + self.height"
FIX = "before <= self.y <= after"


def retype(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)


def test_a_saved_test_fails_on_the_tunnelling_bug_and_passes_once_it_is_fixed(inspect, write, tmp_path):
    source = (ROOT / "resources" / "games" / "bounce.py").read_text("utf-8")
    app = inspect(source)
    for expression in ("game.lost", "game.ball.vy", "game.ball", "'<b>\\\\\"' + str(game.paddle.width)"):
        app.ok("watchValue", expression)
    app.ok("step", 520)
    app.ok("seek", 490)

    app.window.action["save_test"].trigger()
    app.wait(lambda: app.window.findChild(SaveTestDialog))
    dialog = app.window.findChild(SaveTestDialog)
    save = dialog.buttons.button(QDialogButtonBox.StandardButton.Save)
    lost, speed, ball, text = dialog.rows
    assert [row.is_included.isChecked() for row in dialog.rows] == [True, True, False, True]
    assert (lost.expected.text(), text.now.text()) == ("1", "'<b>\\\\\"120'")
    assert "not plain data" in ball.now.text()
    speed.is_included.click()
    app.click(dialog.add_button)
    added = dialog.rows[-1]
    retype(added.expression, "game.ball.y")
    QTest.keyClick(added.expression, Qt.Key.Key_Return)
    app.wait(added.expected.text)
    assert float(added.expected.text()) == app.ok("eval", "game.ball.y")
    assert (dialog.focusWidget(), dialog.error.text()) == (added.expected, "")
    added.comparison.setCurrentText("<")
    retype(added.expected, "420")
    retype(lost.expected, "nought")
    app.click(save)
    assert "'game.lost': expected a value" in dialog.error.text()
    retype(lost.expected, "0")
    QTest.keyClick(lost.expected, Qt.Key.Key_Return)
    app.wait(lambda: "Saved" in app.window.status_bar.currentMessage())

    test = tmp_path / "test_game_490.py"
    assert test.read_text("utf-8").count("assert ") == 3
    names = {"__file__": str(test)}
    exec(Path(test).read_text("utf-8"), names)
    with pytest.raises(AssertionError) as failure:
        names["test_game_490"]()
    assert "at frame 490" in failure.value.__notes__[0]
    write(source.replace(BUG, FIX))
    names["test_game_490"]()
