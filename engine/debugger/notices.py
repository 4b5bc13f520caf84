"""The debugger's latest message to the user, which may offer a command."""

from ..core.engine import Engine
from .views import Notice

_SHOWN_FRAMES = 400


class Notices:
    """Stores the notice that the window shows."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._latest: Notice | None = None
        self._since = (0, 0)
        self._serial = 0

    @property
    def current(self) -> Notice | None:
        """The latest notice, until the game restarts or has run on for a while."""
        run, frames = self._since
        return self._latest if run == self._engine.run and self._engine.frames_seen < frames + _SHOWN_FRAMES else None

    def post(
        self,
        text: str,
        tone: str,
        offer: str = "",
        command: tuple[str, ...] = (),
        place: tuple[str, int] = ("", 0),
        is_logged: bool = True,
    ) -> None:
        """Show TEXT. OFFER labels a button that runs COMMAND, and PLACE is a file and line to link to."""
        engine = self._engine
        self._serial += 1
        self._latest = Notice(self._serial, text, tone, offer, command, place)
        self._since = engine.run, engine.frames_seen
        engine.views_changed()
        if is_logged:
            engine.log.write("notice", text)
