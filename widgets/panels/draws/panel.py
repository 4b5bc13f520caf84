"""The Draws panel, which lists a frame's draw calls, textures and hints, and says why an object cannot be seen."""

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
from .stack_list import StackList
from .table import ICON_SIDE, PAGES, DrawsTable, Row

_PREVIEW_SIDE = 80
_HINT = "Select a call for the picture up to it and its stack. Double-click for its source. Pick narrows it to a pixel."
_OVERDRAW_TIP = "Show how many calls drew each pixel: blue 1, green 2, yellow 3, orange 4, red 5, white more"


def _wrapping_label(tone: str) -> QLabel:
    widget = label(tone=tone)
    widget.setWordWrap(True)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


class DrawsPanel(Panel):
    """Lists the captured calls, and shows the picture up to the selected one in the viewport."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.capturer = AutoCapture(self, target, self._show)
        self._pixel_remark = ""  # why the list of the calls at that pixel may be incomplete
        self._pixel_client = QueryClient(self, target, self._pixel_calls_arrived)
        self._icon_client = QueryClient(self, target, self._icons_arrived)
        self._preview_client = QueryClient(self, target, self._preview_arrived, lambda error: self.preview.clear())
        self._picture_sender = CommandSender(target)
        self._capture_serial = 0
        self._selected = ""
        self._selected_name = ""  # its label, if its path does not name it
        self._shown_call_count: int | None = None  # None while the viewport shows the whole picture
        self._picked_pixel: tuple[int, int] | None = None
        self._filter_pixel: tuple[int, int] | None = None
        self._calls_at_pixel: list[int] | None = None
        self._listed_key: object = None
        self._make_widgets()
        self.tabs.currentChanged.connect(self._show)
        self.table.chosen.connect(self._row_selected)
        self.table.scrolled.connect(self._ask_for_icons)
        self.table.doubleClicked.connect(self._open_source)
        self.call_stack.source_requested.connect(self.source_requested)
        self.slider.valueChanged.connect(self._slider_moved)
        self.show_whole_picture.clicked.connect(self._show_whole)
        self.overdraw.toggled.connect(self._rebuild_picture)
        self.capture.clicked.connect(self.capturer.request)
        self.show_all_calls.clicked.connect(self._clear_pixel_filter)

    def _make_widgets(self) -> None:
        self.tabs = QTabBar()
        self.table = DrawsTable()
        self.call_stack = StackList()
        for name in PAGES:
            self.tabs.addTab(name.capitalize())
        self.tabs.setExpanding(False)
        self.summary = _wrapping_label("dim")
        self.verdict = _wrapping_label("warning")
        self.about = _wrapping_label("dim")
        self.verdict.setContentsMargins(8, 0, 6, 4)
        self.about.setFixedHeight(max(_PREVIEW_SIDE, 5 * self.fontMetrics().lineSpacing()))
        self.preview = label()
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(_PREVIEW_SIDE, _PREVIEW_SIDE)
        self.capture = tool_button("", "Replay this frame to capture its draw calls", "Capture")
        self.show_all_calls = tool_button("close", "List all the calls again")
        self.overdraw = tool_button("overdraw", _OVERDRAW_TIP, "Overdraw", checkable=True)
        self.show_whole_picture = tool_button("", "Show the frame's whole picture again", "Whole")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Calls drawn")
        head = row(self.summary, self.show_all_calls, self.capture, self.overdraw, margins=(8, 4, 6, 4))
        foot = row(self.preview, self.about, margins=(8, 0, 6, 2))
        head.setStretch(0, 1)
        foot.setStretch(1, 1)
        scrubber = row(self.slider, self.show_whole_picture, margins=(8, 2, 6, 0))
        stack(self, head, self.verdict, self.tabs, self.table, scrubber, foot, self.call_stack, grows=self.table)
        self.setFocusProxy(self.table)
        for widget in (self.preview, self.verdict, self.capture, self.show_all_calls):
            widget.hide()

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.table.theme = theme

    def refresh(self, status: Status) -> None:
        self._selected = status.selected
        self._selected_name = status.selected_label if status.selected.startswith("_") else ""
        self.tabs.setTabVisible([*PAGES].index("batches"), status.capabilities.has_draw_lists)
        if status.picked_pixel != self._picked_pixel:
            self._picked_pixel = status.picked_pixel
            self._filter_pixel = status.picked_pixel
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
        capture = capturer.capture
        serial = capture.serial if capturer.is_current else 0
        calls = capturer.lists.calls
        if serial != self._capture_serial:
            self._capture_serial = serial
            self._calls_at_pixel = None
            if serial:
                self.table.icons = {}
                self.slider.blockSignals(True)
                self.slider.setRange(0, len(calls))
                self.slider.blockSignals(False)
            self._show_whole()
        if serial and self._filter_pixel is not None:
            self._pixel_client.ask(PixelCallsQuery(*self._filter_pixel), serial)
        for widget in (self.table, self.slider, self.overdraw):
            widget.setEnabled(bool(serial))
        self.capture.setVisible(capturer.offers_manual_capture)
        self.show_all_calls.setVisible(self._calls_at_pixel is not None)
        self.summary.setText(capturer.note or self._call_count_text())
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
        key = name, capture.serial, len(rows), self._calls_at_pixel
        if key != self._listed_key:
            self._listed_key = key
            if name == "calls" and self._calls_at_pixel is not None:
                rows = [calls[number - 1] for number in self._calls_at_pixel]
            self.table.list_rows(PAGES[name], rows)
            self.table.select_call(self._shown_call_count)
            self._describe()
        self._show_verdict()

    def _call_count_text(self) -> str:
        if self._calls_at_pixel is None or self._filter_pixel is None:
            return counted(len(self.capturer.lists.calls), "call")
        x, y = self._filter_pixel
        text = f"{counted(len(self._calls_at_pixel), 'call')} at {x}, {y}"
        return f"{text}; {self._pixel_remark}" if self._pixel_remark else text

    def _show_verdict(self) -> None:
        capture = self.capturer.capture
        verdict = None
        text = ""
        if self._capture_serial and self._selected and capture.path == self._selected:
            verdict = capture.verdict
            name = self._selected_name or self._selected
            text = f"{name}: {verdict.verdict}. {verdict.detail}" if verdict else capture.problem
        self.verdict.setText(text[:600])
        self.verdict.setVisible(bool(text))
        restyle(self.verdict, "tone", "good" if verdict and verdict.verdict == "visible" else "warning")
        marked = set(verdict.calls) if verdict else set()
        if marked != self.table.marked:
            self.table.mark(marked)

    def _pixel_calls_arrived(self, result: PixelCalls) -> None:
        if self._capture_serial and self._filter_pixel is not None:
            self._calls_at_pixel = [number for number in result.calls if number <= self.slider.maximum()]
            self._pixel_remark = result.remark
            self._show()

    def _clear_pixel_filter(self) -> None:
        self._filter_pixel = None
        self._calls_at_pixel = None
        self._show()

    def _row_selected(self) -> None:
        chosen = self.table.selected_row
        self._show_calls_up_to(None if chosen is None else self.table.page.call(chosen))

    def _slider_moved(self, count: int) -> None:
        self.table.select_call(count)
        self._show_calls_up_to(count)

    def _show_whole(self) -> None:
        self.table.select_call(None)
        self._show_calls_up_to(None)

    def _show_calls_up_to(self, count: int | None) -> None:
        self._shown_call_count = count
        self.slider.blockSignals(True)
        self.slider.setValue(self.slider.maximum() if count is None else count)
        self.slider.blockSignals(False)
        self.show_whole_picture.setEnabled(count is not None)
        self._describe()
        self._rebuild_picture()

    def _rebuild_picture(self) -> None:
        if self._capture_serial and (self._shown_call_count is not None or self.overdraw.isChecked()):
            count = self.slider.maximum() if self._shown_call_count is None else self._shown_call_count
            self._picture_sender.send(
                "showDraws", str(count), str(self.overdraw.isChecked()), revision=self._capture_serial
            )
        else:
            self._picture_sender.send("showDraws", revision=None)

    def _selection(self) -> tuple[Row | None, CallView | None]:
        """Return the selected row, and the call that stands for it."""
        call = (
            self.capturer.lists.calls[self._shown_call_count - 1]
            if self._shown_call_count and self._capture_serial
            else None
        )
        return self.table.selected_row, call

    def _describe(self) -> None:
        chosen, call = self._selection()
        lines = [_HINT]
        if chosen is not None:
            lines = self.table.page.about(chosen)
        elif call is not None:
            lines = PAGES["calls"].about(call)
        self.about.setText("\n".join(lines))
        self.call_stack.show_stack(() if call is None else self.capturer.lists.stacks[call.stack])
        self.preview.setVisible(call is not None)
        if call is not None:
            self._preview_client.ask(CallPreviewsQuery((call.number,), _PREVIEW_SIDE), self._capture_serial)

    def _preview_arrived(self, pictures: dict[int, Bitmap | None]) -> None:
        (picture,) = pictures.values()
        self.preview.setPixmap(_fitted(picture, _PREVIEW_SIDE))

    def _ask_for_icons(self) -> None:
        if self._capture_serial and (calls := self.table.calls_without_icons()):
            self._icon_client.ask(CallPreviewsQuery(tuple(calls), ICON_SIDE), self._capture_serial)

    def _icons_arrived(self, pictures: dict[int, Bitmap | None]) -> None:
        self.table.icons |= {number: _fitted(picture, ICON_SIDE) for number, picture in pictures.items()}
        self.table.viewport().update()

    def _open_source(self) -> None:
        for candidate in self._selection():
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
