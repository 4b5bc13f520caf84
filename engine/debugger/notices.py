"""The debugger's latest message to the user, which may offer a command."""

from ..core.engine import Engine
from .views import Notice

_SHOWN_FRAMES = 400


class Notices:
    """Stores the notice that the window shows."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._latest: Notice | None = None
        self._until = (0, 0)  # a run, and a count of frames seen
        self._serial = 0

    @property
    def current(self) -> Notice | None:
        """The latest notice, until the game restarts or has run on for a while."""
        run, frames = self._until
        return self._latest if run == self._engine.run and self._engine.frames_seen < frames else None

    def post(
        self,
        text: str,
        tone: str,
        offer: str = "",
        command: tuple[str, ...] = (),
        place: tuple[str, int] = ("", 0),
        is_logged: bool = True,
        frames: int = _SHOWN_FRAMES,
    ) -> None:
        """Show TEXT for FRAMES frames. OFFER labels a button that runs COMMAND, and PLACE is a line to link to."""
        engine = self._engine
        self._serial += 1
        self._latest = Notice(self._serial, text, tone, offer, command, place)
        self._until = engine.run, engine.frames_seen + frames
        engine.views_changed()
        if is_logged:
            engine.log.write("notice", text)

    def withdraw(self, command: tuple[str, ...]) -> None:
        """Take the notice down if it offers COMMAND."""
        if self._latest is not None and self._latest.command == command:
            self._latest = None
            self._engine.views_changed()
