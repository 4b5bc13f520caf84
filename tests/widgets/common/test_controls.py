from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

from framescope.widgets.common.controls import label


def test_a_label_that_is_cut_ends_in_an_ellipsis_and_has_its_text_as_a_tooltip(qtbot):
    cut = label("<b>640x480</b> & at 76%")
    expected = label()
    width = cut.fontMetrics().horizontalAdvance("<b>640x480…") + 1
    expected.setText("<b>640x480…")
    for widget in (cut, expected):
        qtbot.addWidget(widget)
        widget.setFixedSize(width, 20)
    assert cut.grab().toImage() == expected.grab().toImage()
    QApplication.sendEvent(cut, QHelpEvent(QEvent.Type.ToolTip, QPoint(), QPoint()))
    assert "&lt;b&gt;640x480&lt;/b&gt; &amp; at 76%" in QToolTip.text()
    QToolTip.hideText()
    qtbot.waitUntil(lambda: not QToolTip.isVisible())
