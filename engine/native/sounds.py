"""Plays a native game's sounds. A replay is silent, and music and loops resume from the right place after it."""

from ..core.engine import Engine
from ..systems.content.decl_syntax import decl_name
from ..systems.sound.mixer import RATE
from ..systems.sound.sound import Sound


class NativeSounds:
    """Starts and stops sound decls, and remembers those that last."""

    def __init__(self, engine: Engine, sound: Sound) -> None:
        self.lasting: dict[str, tuple[float, int, bool]] = {}  # music and loops: volume, when it began, if it is music
        self._engine = engine
        self._sound = sound
        self._is_silenced = False

    def play(self, name: str, volume: float) -> None:
        if (voice := self._sound.voice(name, volume)) is None:
            return
        if voice.is_music:
            self.lasting = {name: each for name, each in self.lasting.items() if not each[2] or name == voice.name}
        if voice.is_music or voice.repeats:
            self.lasting.setdefault(voice.name, (volume, self._now_ms(), voice.is_music))
        if self._engine.replay.mode != "live":
            self._is_silenced = True
        else:
            self._sound.mixer.play(voice)

    def stop(self, name: str | None) -> None:
        self.lasting = {known: each for known, each in self.lasting.items() if name and known != decl_name(name)}
        self._sound.stop(name)

    def silence(self) -> None:
        self._sound.stop()
        self._is_silenced = True

    def resume(self) -> None:
        """Start the music and loops again after a replay, because a live frame is about to run."""
        if not self._is_silenced:
            return
        self._sound.stop()
        self._is_silenced = False
        for name, (volume, began_ms, _) in self.lasting.items():
            if (voice := self._sound.voice(name, volume)) is not None and (length := len(voice.samples)):  # type: ignore[arg-type]
                rounds, voice.position = divmod((self._now_ms() - began_ms) * RATE // 1000, length)
                if voice.repeats or not rounds:
                    self._sound.mixer.play(voice)

    def _now_ms(self) -> int:
        return round(self._engine.journal.time_ms(self._engine.frame))
