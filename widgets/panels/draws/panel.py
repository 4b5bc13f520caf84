"""What the frame drew, call by call, with its images and hints, and why the selected object cannot be seen."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QPainter, QPixmap
from PySide6.QtWidgets import QDockWidget, QLabel, QSizePolicy, QSlider, QTabBar

from framescope.engine.core.errors import counted
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.controls import Panel, label, restyle, row, stack, tool_button
from ...common.query_client import QueryClient
from ...common.theme import Theme
from ..objects.tree import picture_of
from .auto_capture import AutoCapture
from .table import ICON_SIDE, PAGES, DrawsTable, Row

_PREVIEW = 80
_HINT = "Choose a call to see the picture up to it. Double-click it for its source. Pick narrows the list to a pixel."
_OVERDRAW = "Show how many calls drew each pixel: blue 1, green 2, yellow 3, orange 4, red 5, white more"


def _wrapped(tone: str) -> QLabel:
    made = label(tone=tone)
    made.setWordWrap(True)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


class DrawsPanel(Panel):
    source_wanted = Signal(str, int)

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.capturer = AutoCapture(self, target, self._show)
        self._remark = ""  # why the calls at that pixel are not the whole story
        self._pixel_asker = QueryClient(self, target, "drawsAt", self._narrow)
        self._icon_asker = QueryClient(self, target, "drawPreviews", self._take_icons)
        self._preview_asker = QueryClient(self, target, "drawPreviews", self._take_preview)
        self._builder = QueryClient(self, target, "showDraws", lambda _: None)
        self._dock: QDockWidget | None = None
        self._serial, self._selected = 0, ""
        self._count: int | None = None  # of the calls that the viewport shows
        self._picked: tuple[int, int] | None = None
        self._pixel: tuple[int, int] | None = None
        self._at_pixel: list[int] | None = None
        self._listed: object = None
        self._make_widgets()
        self.tabs.currentChanged.connect(self._show)
        self.table.chosen.connect(self._chose)
        self.table.scrolled.connect(self._ask_for_icons)
        self.table.doubleClicked.connect(self._open_source)
        self.slider.valueChanged.connect(self._slid)
        self.whole.clicked.connect(self._show_whole)
        self.overdraw.toggled.connect(self._build)
        self.capture.clicked.connect(self.capturer.take)
        self.widen.clicked.connect(self._widen)

    def _make_widgets(self) -> None:
        self.tabs, self.table = QTabBar(), DrawsTable()
        for name in PAGES:
            self.tabs.addTab(name.capitalize())
        self.tabs.setExpanding(False)
        self.summary, self.verdict, self.about = _wrapped("dim"), _wrapped("warning"), _wrapped("dim")
        self.verdict.setContentsMargins(8, 0, 6, 4)
        self.about.setFixedHeight(max(_PREVIEW, 5 * self.fontMetrics().lineSpacing()))
        self.preview = label()
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(_PREVIEW, _PREVIEW)
        self.capture = tool_button("", "Replay this frame to note its draw calls", "Capture")
        self.widen = tool_button("close", "List all the calls again")
        self.overdraw = tool_button("overdraw", _OVERDRAW, "Overdraw", checkable=True)
        self.whole = tool_button("", "Show the game's own picture again", "Whole")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Calls drawn")
        head = row(self.summary, self.widen, self.capture, self.overdraw, margins=(8, 4, 6, 4))
        foot = row(self.preview, self.about, margins=(8, 0, 6, 2))
        head.setStretch(0, 1)
        foot.setStretch(1, 1)
        scrubber = row(self.slider, self.whole, margins=(8, 2, 6, 0))
        stack(self, head, self.verdict, self.tabs, self.table, scrubber, foot, grows=self.table)
        self.setFocusProxy(self.table)
        for widget in (self.preview, self.verdict, self.capture, self.widen):
            widget.hide()

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.table.theme = theme

    def refresh(self, status: Status) -> None:
        self._follow_dock()
        self._selected = status.selected
        self.tabs.setTabVisible([*PAGES].index("batches"), status.capabilities.has_draw_lists)
        if status.picked_pixel != self._picked:
            self._picked = self._pixel = status.picked_pixel
            self.tabs.setCurrentIndex(0)
        self.capturer.refresh(status)

    def hideEvent(self, event: QHideEvent) -> None:
        self._seen(False)

    def _follow_dock(self) -> None:
        """A dock behind another tab is moved away, and gets no hide event."""
        parent = self.parentWidget() if self._dock is None else None
        while parent is not None and not isinstance(parent, QDockWidget):
            parent = parent.parentWidget()
        if parent is not None:
            self._dock = parent
            parent.visibilityChanged.connect(self._seen)

    def _seen(self, is_visible: bool) -> None:
        if not is_visible:
            self.capturer.rest()
            self.overdraw.setChecked(False)
            self._show_whole()

    def _show(self) -> None:
        capturer, capture = self.capturer, self.capturer.capture
        serial, calls = capture["serial"] * capturer.is_current, capture.get("calls", [])
        if serial != self._serial:
            self._serial, self._at_pixel = serial, None
            if serial:
                self.table.icons = {}
                self.slider.blockSignals(True)
                self.slider.setRange(0, len(calls))
                self.slider.blockSignals(False)
            self._show_whole()
        if serial and self._pixel is not None:
            self._pixel_asker.ask(serial, x=self._pixel[0], y=self._pixel[1])
        for widget in (self.table, self.slider, self.overdraw):
            widget.setEnabled(bool(serial))
        self.capture.setVisible(capturer.is_wanted)
        self.widen.setVisible(self._at_pixel is not None)
        count = len(calls if self._at_pixel is None else self._at_pixel)
        where = "" if self._at_pixel is None or self._pixel is None else " at {}, {}".format(*self._pixel)
        if where and self._remark:
            where += f"; {self._remark}"
        self.summary.setText(capturer.note or counted(count, "call") + where)
        self.tabs.setTabText(
            [*PAGES].index("hints"), f"Hints ({n})" if (n := len(capture.get("hints") or ())) else "Hints"
        )
        name = [*PAGES][self.tabs.currentIndex()]
        rows = capture.get(name) or []
        if (listed := (name, capture["serial"], len(rows), self._at_pixel)) != self._listed:
            is_narrowed, self._listed = name == "calls" and self._at_pixel is not None, listed
            self.table.list_rows(PAGES[name], [calls[at - 1] for at in self._at_pixel or ()] if is_narrowed else rows)
            self.table.point_at(self._count)
            self._describe()
        self._show_verdict()

    def _show_verdict(self) -> None:
        capture = self.capturer.capture
        is_known = bool(self._serial and self._selected) and capture["path"] == self._selected
        said = capture["verdict"] if is_known else None
        text = f"{self._selected}: {said['verdict']}. {said['detail']}" if said else is_known and capture["problem"]
        self.verdict.setText((text or "")[:600])
        self.verdict.setVisible(bool(text))
        restyle(self.verdict, "tone", "good" if said and said["verdict"] == "visible" else "warning")
        if (marked := set(said["calls"] if said else ())) != self.table.marked:
            self.table.mark(marked)

    def _narrow(self, reply: Reply) -> None:
        if reply.ok and self._serial and self._pixel is not None:
            self._at_pixel = [number for number in reply.result["calls"] if number <= self.slider.maximum()]
            self._remark = reply.result["remark"]
            self._show()

    def _widen(self) -> None:
        self._pixel = self._at_pixel = None
        self._show()

    def _chose(self) -> None:
        chosen = self.table.chosen_row
        self._move_to(None if chosen is None else self.table.page.call(chosen))

    def _slid(self, count: int) -> None:
        self.table.point_at(count)
        self._move_to(count)

    def _show_whole(self) -> None:
        self.table.point_at(None)
        self._move_to(None)

    def _move_to(self, count: int | None) -> None:
        self._count = count
        self.slider.blockSignals(True)
        self.slider.setValue(self.slider.maximum() if count is None else count)
        self.slider.blockSignals(False)
        self.whole.setEnabled(count is not None)
        self._describe()
        self._build()

    def _build(self) -> None:
        self._builder.ask(self._serial, count=self._count, overdraw=self.overdraw.isChecked())

    def _chosen(self) -> tuple[Row | None, Row | None]:
        """The row, and the call that stands for it."""
        call = self.capturer.capture["calls"][self._count - 1] if self._count and self._serial else None
        return self.table.chosen_row, call

    def _describe(self) -> None:
        chosen, call = self._chosen()
        lines = self.table.page.about(chosen) if chosen else PAGES["calls"].about(call) if call else [_HINT]
        self.about.setText("\n".join(lines))
        self.preview.setVisible(call is not None)
        if call is not None:
            self._preview_asker.ask(self._serial, calls=[call["number"]], side=_PREVIEW)

    def _take_preview(self, reply: Reply) -> None:
        self.preview.setPixmap(_fitted(reply.result[0][1] if reply.ok else None, _PREVIEW))

    def _ask_for_icons(self) -> None:
        if self._serial and (calls := self.table.calls_without_icons()):
            self._icon_asker.ask(self._serial, calls=calls, side=ICON_SIDE)

    def _take_icons(self, reply: Reply) -> None:
        if reply.ok:
            self.table.icons |= {number: _fitted(picture, ICON_SIDE) for number, picture in reply.result}
            self.table.viewport().update()

    def _open_source(self) -> None:
        if source := next((each for each in self._chosen() if each and "file" in each), None):
            self.source_wanted.emit(source["file"], source["line"])


def _fitted(picture: list[object] | None, side: int) -> QPixmap:
    """In the middle of a square, and enlarged by a whole number if it is small."""
    square, image = QPixmap(side, side), picture_of({"picture": picture})
    square.fill(Qt.GlobalColor.transparent)
    if not image.isNull():
        image = image.scaled(image.size() * max(1, side // max(image.width(), image.height())))
        with QPainter(square) as painter:
            painter.drawPixmap((side - image.width()) // 2, (side - image.height()) // 2, image)
    return square
