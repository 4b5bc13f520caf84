"""What the frame drew, call by call, with its images and hints, and why the selected object cannot be seen."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QPainter, QPixmap
from PySide6.QtWidgets import QLabel, QSizePolicy, QSlider, QTabBar

from framescope.engine.draws.queries import BatchView, CallPreviewsQuery, CallView, PixelCalls, PixelCallsQuery
from framescope.engine.target.protocol import Bitmap, Status, Target, counted

from ...common.controls import label, restyle, row, stack, tool_button
from ...common.panel import Panel
from ...common.query_client import CommandSender, QueryClient
from ...common.theme import Theme
from ...viewport.pointer import as_pixmap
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
    """Lists the captured calls, and shows the picture up to the selected one in the viewport."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.capturer = AutoCapture(self, target, self._show)
        self._remark = ""  # why the calls at that pixel are not the whole story
        self._pixel_client = QueryClient(self, target, self._narrow)
        self._icon_client = QueryClient(self, target, self._take_icons)
        self._preview_client = QueryClient(self, target, self._take_preview, lambda error: self.preview.clear())
        self._builder = CommandSender(target)
        self._serial = 0
        self._selected = ""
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
        self.tabs = QTabBar()
        self.table = DrawsTable()
        for name in PAGES:
            self.tabs.addTab(name.capitalize())
        self.tabs.setExpanding(False)
        self.summary = _wrapped("dim")
        self.verdict = _wrapped("warning")
        self.about = _wrapped("dim")
        self.verdict.setContentsMargins(8, 0, 6, 4)
        self.about.setFixedHeight(max(_PREVIEW, 5 * self.fontMetrics().lineSpacing()))
        self.preview = label()
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(_PREVIEW, _PREVIEW)
        self.capture = tool_button("", "Replay this frame to capture its draw calls", "Capture")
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
        self._selected = status.selected
        self.tabs.setTabVisible([*PAGES].index("batches"), status.capabilities.has_draw_lists)
        if status.picked_pixel != self._picked:
            self._picked = self._pixel = status.picked_pixel
            self.tabs.setCurrentIndex(0)
        self.capturer.refresh(status)

    def hideEvent(self, event: QHideEvent) -> None:
        self.left_screen()

    def left_screen(self) -> None:
        self.capturer.suspend()
        self.overdraw.setChecked(False)
        self._show_whole()

    def _show(self) -> None:
        capturer = self.capturer
        capture = self.capturer.capture
        serial = capture.serial if capturer.is_current else 0
        calls = capturer.lists.calls
        if serial != self._serial:
            self._serial = serial
            self._at_pixel = None
            if serial:
                self.table.icons = {}
                self.slider.blockSignals(True)
                self.slider.setRange(0, len(calls))
                self.slider.blockSignals(False)
            self._show_whole()
        if serial and self._pixel is not None:
            self._pixel_client.ask(PixelCallsQuery(*self._pixel), serial)
        for widget in (self.table, self.slider, self.overdraw):
            widget.setEnabled(bool(serial))
        self.capture.setVisible(capturer.is_wanted)
        self.widen.setVisible(self._at_pixel is not None)
        count = len(calls if self._at_pixel is None else self._at_pixel)
        where = "" if self._at_pixel is None or self._pixel is None else " at {}, {}".format(*self._pixel)
        if where and self._remark:
            where += f"; {self._remark}"
        self.summary.setText(capturer.note or counted(count, "call") + where)
        hints = capture.hints or ()
        self.tabs.setTabText([*PAGES].index("hints"), f"Hints ({len(hints)})" if hints else "Hints")
        name = [*PAGES][self.tabs.currentIndex()]
        rows_by_page: dict[str, Sequence[Row]] = {
            "calls": calls,
            "textures": capturer.lists.textures,
            "hints": hints,
            "batches": capturer.lists.batches,
        }
        rows = rows_by_page[name]
        listed = name, capture.serial, len(rows), self._at_pixel
        if listed != self._listed:
            self._listed = listed
            if name == "calls" and self._at_pixel is not None:
                rows = [calls[number - 1] for number in self._at_pixel]
            self.table.list_rows(PAGES[name], rows)
            self.table.point_at(self._count)
            self._describe()
        self._show_verdict()

    def _show_verdict(self) -> None:
        capture = self.capturer.capture
        verdict = None
        text = ""
        if self._serial and self._selected and capture.path == self._selected:
            verdict = capture.verdict
            text = f"{self._selected}: {verdict.verdict}. {verdict.detail}" if verdict else capture.problem
        self.verdict.setText(text[:600])
        self.verdict.setVisible(bool(text))
        restyle(self.verdict, "tone", "good" if verdict and verdict.verdict == "visible" else "warning")
        marked = set(verdict.calls) if verdict else set()
        if marked != self.table.marked:
            self.table.mark(marked)

    def _narrow(self, result: PixelCalls) -> None:
        if self._serial and self._pixel is not None:
            self._at_pixel = [number for number in result.calls if number <= self.slider.maximum()]
            self._remark = result.remark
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
        if self._serial and (self._count is not None or self.overdraw.isChecked()):
            count = self.slider.maximum() if self._count is None else self._count
            self._builder.send("showDraws", str(count), str(self.overdraw.isChecked()), revision=self._serial)
        else:
            self._builder.send("showDraws", revision=None)

    def _chosen(self) -> tuple[Row | None, CallView | None]:
        """Return the selected row, and the call that stands for it."""
        call = self.capturer.lists.calls[self._count - 1] if self._count and self._serial else None
        return self.table.chosen_row, call

    def _describe(self) -> None:
        chosen, call = self._chosen()
        lines = [_HINT]
        if chosen is not None:
            lines = self.table.page.about(chosen)
        elif call is not None:
            lines = PAGES["calls"].about(call)
        self.about.setText("\n".join(lines))
        self.preview.setVisible(call is not None)
        if call is not None:
            self._preview_client.ask(CallPreviewsQuery((call.number,), _PREVIEW), self._serial)

    def _take_preview(self, pictures: dict[int, Bitmap | None]) -> None:
        (picture,) = pictures.values()
        self.preview.setPixmap(_fitted(picture, _PREVIEW))

    def _ask_for_icons(self) -> None:
        if self._serial and (calls := self.table.calls_without_icons()):
            self._icon_client.ask(CallPreviewsQuery(tuple(calls), ICON_SIDE), self._serial)

    def _take_icons(self, pictures: dict[int, Bitmap | None]) -> None:
        self.table.icons |= {number: _fitted(picture, ICON_SIDE) for number, picture in pictures.items()}
        self.table.viewport().update()

    def _open_source(self) -> None:
        for candidate in self._chosen():
            if candidate is not None and not isinstance(candidate, BatchView):
                self.source_requested.emit(candidate.file, candidate.line)
                return


def _fitted(picture: Bitmap | None, side: int) -> QPixmap:
    """Return PICTURE centred in a square, and enlarged by a whole number if it is small."""
    square = QPixmap(side, side)
    image = as_pixmap(picture) if picture else QPixmap()
    square.fill(Qt.GlobalColor.transparent)
    if not image.isNull():
        image = image.scaled(image.size() * max(1, side // max(image.width(), image.height())))
        with QPainter(square) as painter:
            painter.drawPixmap((side - image.width()) // 2, (side - image.height()) // 2, image)
    return square
