"""The debugger's latest word to the user, perhaps with a command that it offers."""

from ..core.engine import Engine
from .views import Notice

_SHOWN_FRAMES = 400


class Notices:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._latest: Notice | None = None
        self._since = (0, 0)
        self._serial = 0

    @property
    def current(self) -> Notice | None:
        """It lapses with a restart, or once the game has run on for a while."""
        run, frames = self._since
        return self._latest if run == self._engine.run and self._engine.frames_seen < frames + _SHOWN_FRAMES else None

    def tell(
        self,
        text: str,
        tone: str,
        offer: str = "",
        command: tuple[str, ...] = (),
        place: tuple[str, int] = ("", 0),
        is_logged: bool = True,
    ) -> None:
        engine, self._serial = self._engine, self._serial + 1
        self._latest = Notice(self._serial, text, tone, offer, command, place)
        self._since = engine.run, engine.frames_seen
        engine.views_changed()
        if is_logged:
            engine.log.write("notice", text)
