"""The centre of the window: the viewport, the strip of hints and buttons, and the timeline."""

from collections.abc import Mapping

from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QWidget

from framescope.engine.target.queries import MAX_LANES
from framescope.widgets.common.controls import stack
from framescope.widgets.timeline.painter import track_height
from framescope.widgets.timeline.timeline import Timeline
from framescope.widgets.viewport.viewport import Viewport

from .strip import Strip

_PLOTS_SHARE = 0.18  # of the height, when the game cannot be at full size


class Stage(QWidget):
    """Stacks its three parts, and shares the height between the game and the watches' plots."""

    def __init__(self, viewport: Viewport, timeline: Timeline, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._viewport = viewport
        self._timeline = timeline
        self.strip = Strip(viewport, timeline, actions)
        stack(self, viewport, self.strip, timeline, grows=viewport)
        timeline.track.height_changed.connect(self._share_height)
        if viewport.view is not None:
            viewport.view.placed.connect(self._share_height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def _share_height(self) -> None:
        """Give the plots what the game leaves at full size, unless it could not be at full size anyway."""
        if self._viewport.view is not None:  # The first press of a key adds a lane, which must not move the picture.
            self._viewport.view.reserved_height = track_height(MAX_LANES) - self._timeline.track.height()
        full_size = self._viewport.full_size()
        spare = self.height() - self.strip.sizeHint().height() - self._timeline.track.height() - full_size.height()
        can_be_full_size = spare >= 0 and full_size.width() <= self.width()
        self._timeline.plots.set_room(spare if can_be_full_size else int(self.height() * _PLOTS_SHARE))
