"""Chooses the picture that a client shows, and gathers what is drawn over it."""

from dataclasses import dataclass

from ..compare.trails import Trails
from ..core.engine import Engine
from ..core.errors import FatalError
from ..core.game import Picture
from ..core.window_requests import WindowRequests
from ..debugger.debugger import Debugger
from ..history.history import History
from ..native.runtime import NativeRuntime
from ..render.draw import DrawList
from ..render.graphics import Graphics
from ..systems.console.drop_down import DropDown
from .protocol import Display


@dataclass
class ScreenReader:
    """Holds the sources of the picture and of the `Display`."""

    engine: Engine
    history: History
    debugger: Debugger
    graphics: Graphics
    console: DropDown
    native: NativeRuntime
    trails: Trails
    _logged_error: str = ""

    def stand_in(self) -> Picture | None:
        """Return the picture that replaces the game's own, such as a preview during a seek, if there is one."""
        return self.history.previews.stand_in()

    def draw_list(self) -> DrawList | None:
        """Return a native game's last draw list, if that alone makes its picture."""
        return self.native.draw_list

    def picture(self) -> Picture | None:
        """Return the stand-in, or else the game's picture. A failure to draw it is logged once."""
        game = self.engine.game
        try:
            return self.stand_in() or (game.picture() if game else None)
        except FatalError as error:
            if str(error) != self._logged_error:
                self._logged_error = str(error)
                self.engine.log.error(f"the game cannot be shown: {error}")
            return None

    def display(self) -> Display:
        """Return what is applied to the picture or drawn over it."""
        game = self.engine.game
        return Display(
            gamma=self.graphics.cvars.gamma.value,
            brightness=self.graphics.cvars.brightness.value,
            console=self.console.view(),
            corner_text=self.history.previews.caption() or self.console.fps_text(),
            window_requests=game.window_requests if game else WindowRequests(),
            outlines=self.debugger.selection.outlines(self.history.seeker.destination),
            trails=self.trails.read(),
        )
