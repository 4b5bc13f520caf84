"""Plays sound decls. They reach the speakers while the game runs, and are mixed silently while it is stepped."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.boot import Step
from ...core.cvars.value_types import Number
from ...core.cvars.variable import CvarFlag, CvarGroup
from ...core.engine import Engine
from ...core.errors import CommandError
from ...core.service import Service
from ..content.decl_syntax import DeclError, decl_name
from ..content.decls import Decls, Record, version
from ..content.search_path import SearchPath
from ..machine.simd import Samples, Simd
from .device import DRIVERS, Speakers, decode
from .mixer import BLOCK, RATE, Mixer, Voice

LOUDEST = 4.0

_BLOCKS_AHEAD = 4  # 64 ms, to ride out a late tic
_STALLED_WAKES = 250  # A sleeping device, such as a wireless one, may take a second or two to start.
_QUIET_WAKES = 125  # The device rests after two seconds with nothing to play.


@dataclass
class Shader:
    """The samples and settings that are built from a sound decl."""

    takes: list[Samples]  # played in turn
    gain: float = 1.0
    looping: bool = False
    is_music: bool = False
    plays: int = 0


def _beep() -> Samples:
    wave = np.sin(np.arange(RATE // 10) * (2 * np.pi * 880 / RATE)) * 6000
    return np.repeat(wave.astype(np.int16)[:, None], 2, axis=1)


class Sound(Service):
    """Builds sound decls, starts their voices, and feeds the mix to the device."""

    def __init__(self, engine: Engine, files: SearchPath, decls: Decls, simd: Simd) -> None:
        self.mixer = Mixer(simd)
        self.speakers: Speakers | None = None
        self._engine = engine
        self._files = files
        self._decls = decls
        self._decoded: dict[str, tuple[object, Samples]] = {}
        self._device_lock = threading.Lock()
        self._device_failure = ""
        self._quiet_wakes = _QUIET_WAKES
        self._taken = self._stalled_wakes = 0
        self._step = Step("")
        decls.builders["sound"] = self._build
        self.cvars = cvars = CvarGroup("Sound")
        volume: dict[str, Any] = {"limits": (0.0, 1.0), "flags": CvarFlag.ARCHIVE, "on_change": self._apply_volumes}
        self._master = cvars.add("s_volume", 1.0, "The volume of all sound.", **volume)
        self._effects = cvars.add("s_effectsVolume", 1.0, "The volume of all but music.", **volume)
        self._music = cvars.add("s_musicVolume", 1.0, "The volume of music.", **volume)
        self._driver = cvars.add(
            "s_driver",
            DRIVERS[0],
            "How sound is played, from the next s_restart. null plays into nothing.",
            choices=DRIVERS,
            flags=CvarFlag.ARCHIVE,
        )
        self.disabled = cvars.add("s_noSound", False, "Neither open a device nor load sounds.", flags=CvarFlag.INIT)

    def start(self, step: Step) -> None:
        """Open the sound device, for the boot step. Without one the step is degraded, and the game is silent."""
        self._step = step
        if self.disabled.value:
            step.skip("s_noSound is on")
            return
        step.live_facts = self._facts
        if not self._engine.real_time:
            step.degrade("no device is opened when headless; `writeSound` saves the mix", warn=False)
            return
        try:
            self.speakers = Speakers(self._driver.value)
        except CommandError as error:
            step.degrade(f"{error}, so the game is silent. `s_restart` looks again", warn=False)
            self._engine.log.info(f"Sound: {step.detail}.")
            return
        step.cleanup.callback(self._close_speakers)
        step.detail = f"{self.speakers.driver}, {RATE // 1000} kHz stereo"

    def play(self, name: str, volume: float = 1.0) -> None:
        """Start the sound decl NAME."""
        if (voice := self.voice(name, volume)) is not None:
            self.mixer.play(voice)

    def voice(self, name: str, volume: float) -> Voice | None:
        """Return a new voice for the sound decl NAME without starting it, or None if sound is off."""
        if self.disabled.value:
            return None
        record = self._decls.find("sound", name)
        shader: Shader = record.product
        samples = shader.takes[shader.plays % len(shader.takes)]
        shader.plays += 1
        gain = shader.gain * min(max(0.0, volume), LOUDEST)
        repeats = -1 if shader.looping else 0
        return Voice(record.name, samples, min(gain, LOUDEST), repeats, shader.is_music)

    def stop(self, name: str | None = None) -> None:
        """Stop the sound decl NAME, or every sound."""
        self.mixer.stop(None if name is None else decl_name(name))

    def pace(self, playing: bool) -> None:
        """Keep the device's queue filled. The tic's thread calls this at each wake, and once as it pauses."""
        with self._device_lock:
            speakers = self.speakers
            if speakers is None or self._device_failure:
                if playing:
                    self.mixer.mix()
                return
            self._quiet_wakes = 0 if self.mixer.voices else self._quiet_wakes + 1
            audible = playing and self._quiet_wakes < _QUIET_WAKES
            while audible and speakers.queued < _BLOCKS_AHEAD * BLOCK:
                speakers.write(self.mixer.mix())
            taken = speakers.played + speakers.starved
            is_stalled = audible and taken == self._taken
            self._stalled_wakes = self._stalled_wakes + 1 if is_stalled else 0
            self._taken = taken
            try:
                if self._stalled_wakes > _STALLED_WAKES:
                    raise CommandError("the sound device has stopped taking samples")
                speakers.run(audible)
            except CommandError as error:
                self._device_failure = str(error)

    def pass_over_a_tic(self) -> None:
        """Mix one tic without playing it, as a stepped frame does."""
        self.mixer.mix()
        if self.speakers is not None:
            self.speakers.discard()

    def tick_ended(self) -> None:
        if self._device_failure and self._step.state == "ok":  # Only this thread may log.
            self._step.degrade(f"{self._device_failure}. `s_restart` looks again")
            self._engine.log.warning(self._step.detail)

    def _close_speakers(self) -> None:
        with self._device_lock:
            if self.speakers is not None:
                self.speakers.close()
            self.speakers = None
            self._device_failure = ""
            self._stalled_wakes = 0

    def _apply_volumes(self, _: float) -> None:
        self.mixer.effects_gain = self._master.value * self._effects.value
        self.mixer.music_gain = self._master.value * self._music.value

    def _facts(self) -> dict[str, str]:
        facts = {"playing": ", ".join(voice.name for voice in self.mixer.voices) or "nothing"}
        if (speakers := self.speakers) is not None:
            facts["played"] = f"{speakers.played / RATE:.0f} s, with {speakers.starved * 1000 // RATE} ms of gaps"
        return facts

    def _build(self, record: Record) -> None:
        shader = Shader([_beep()] if record.state == "defaulted" else [])
        for key, values, line in record.fields:
            if key == "file":
                shader.takes.append(self._samples(record, values[0], line))
            elif key == "volume":
                shader.gain = _gain(values[0], line)
            elif key == "looping":
                shader.looping = True
            elif key == "music":
                shader.is_music = True
        if not shader.takes:
            raise DeclError(record.block.line if record.block else 0, "it names no sound file")
        earlier: Shader | None = record.product
        record.product = shader
        if earlier is not None and record.state != "defaulted" and shader.looping and earlier.gain:
            self.mixer.retune(record.name, shader.takes[0], shader.gain / earlier.gain)

    def _samples(self, record: Record, name: str, line: int) -> Samples:
        copy = self._decls.read_asset(record, name, line)
        cached = self._decoded.get(copy.name)
        if cached is None or cached[0] != version(copy):
            try:
                self._decoded[copy.name] = version(copy), decode(self._files.read(copy))
            except CommandError as error:
                raise DeclError(line, f"{name}: {error}") from None
        return self._decoded[copy.name][1]


def _gain(text: str, line: int) -> float:
    try:
        gain = Number().parse(text)
    except ValueError as error:
        raise DeclError(line, f"volume: {error}") from None
    if not 0 <= gain <= LOUDEST:
        raise DeclError(line, f"volume is a factor from 0 to {LOUDEST:g}, not decibels; got {text}")
    return gain
