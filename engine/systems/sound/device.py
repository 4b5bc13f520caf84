"""Opens the sound device and decodes sound files, both through miniaudio."""

import contextlib
import ctypes
import io
import os
import sys
import threading
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from ...core.errors import CommandError
from ..machine.simd import Samples
from .mixer import RATE

DRIVERS = ("best", "pulseaudio", "alsa", "jack", "oss", "coreaudio", "wasapi", "null")
LONGEST_SECONDS = 600

_FRAME_BYTES = 4
_PERIOD_MS = 16
_COM_APARTMENT_THREADED = 2


def decode(data: bytes) -> Samples:
    """Decode WAV, Ogg Vorbis, MP3 or FLAC to samples at the mixer's rate."""
    import miniaudio

    decoded = bytearray()
    try:
        for chunk in miniaudio.stream_memory(data, sample_rate=RATE, frames_to_read=16384):
            decoded += chunk
            if len(decoded) > LONGEST_SECONDS * RATE * _FRAME_BYTES:
                raise CommandError(f"it is longer than the limit of {LONGEST_SECONDS // 60} minutes")
    except miniaudio.MiniaudioError:
        raise CommandError("it is not WAV, Ogg Vorbis, MP3 or FLAC, or it is damaged") from None
    if not decoded:
        raise CommandError("it has no samples")
    return np.frombuffer(decoded, np.int16).reshape(-1, 2)


def length_in_seconds(data: bytes) -> float | None:
    """Return the length of a sound file, or None if `Stream` cannot read its format."""
    import miniaudio

    is_mp3 = data.startswith(b"ID3") or (len(data) > 1 and data[0] == 0xFF and data[1] >= 0xE0)
    kind = "mp3" if is_mp3 else {b"RIFF": "wav", b"OggS": "vorbis", b"fLaC": "flac"}.get(data[:4])
    try:
        return float(getattr(miniaudio, f"{kind}_get_info")(data).duration) if kind else None
    except (miniaudio.MiniaudioError, ZeroDivisionError):
        return None


class Stream:
    """Decodes music as it plays, so that starting a long piece causes no hitch."""

    def __init__(self, data: bytes, start_seconds: float) -> None:
        self._data = data
        self._first_frame = round(start_seconds * RATE)
        self._chunks: Iterator[Any] | None = None
        self._decoded = bytearray()

    def read(self, count: int) -> Samples:
        """Return the next COUNT sample frames, or fewer at the end. The read after that starts again."""
        import miniaudio

        with contextlib.suppress(miniaudio.MiniaudioError):  # Where it is damaged, it ends.
            if self._chunks is None:
                first_frame = self._first_frame
                self._first_frame = 0
                self._chunks = miniaudio.stream_any(_in_memory(self._data), sample_rate=RATE, seek_frame=first_frame)
            while len(self._decoded) < count * _FRAME_BYTES and (chunk := next(self._chunks, None)) is not None:
                self._decoded += chunk
        samples = np.frombuffer(self._decoded[: count * _FRAME_BYTES], np.int16).reshape(-1, 2)
        del self._decoded[: count * _FRAME_BYTES]
        if len(samples) != count:
            self._chunks = None
        return samples


def _in_memory(data: bytes) -> Any:
    """Wrap DATA as a `StreamableSource`, the only kind of source in which miniaudio can seek."""
    import miniaudio

    file = io.BytesIO(data)

    class Source(miniaudio.StreamableSource):  # type: ignore[misc]
        def read(self, count: int) -> bytes:
            return file.read(count)

        def seek(self, offset: int, origin: Any) -> bool:
            file.seek(offset, origin.value)
            return True

    return Source()


class Speakers:
    """Plays queued samples on the sound device. Creating it raises `CommandError` if there is no device."""

    def __init__(self, driver: str) -> None:
        import miniaudio

        if sys.platform == "win32":
            # miniaudio would put this thread in COM's other mode. Qt, if it starts later, would then have no clipboard.
            ctypes.windll.ole32.CoInitializeEx(None, _COM_APARTMENT_THREADED)
        real = [backend for backend in miniaudio.Backend if backend.name not in ("NULL", "CUSTOM")]
        backends = real if driver == "best" else [miniaudio.Backend[driver.upper()]]
        try:
            with _without_stderr():
                self._device = miniaudio.PlaybackDevice(
                    sample_rate=RATE, buffersize_msec=_PERIOD_MS, backends=backends, app_name="Framescope"
                )
        except miniaudio.MiniaudioError:
            which = "" if driver == "best" else f" with s_driver {driver}"
            raise CommandError(f"no sound device{which}") from None
        self.driver: str = self._device.backend
        self.played = self.starved = 0  # in sample frames
        self._queue = bytearray()
        self._lock = threading.Lock()

    @property
    def queued(self) -> int:
        return len(self._queue) // _FRAME_BYTES

    def write(self, samples: Samples) -> None:
        """Queue SAMPLES to be played."""
        with self._lock:
            self._queue += samples.tobytes()

    def run(self, running: bool) -> None:
        """Start or stop the device. Raise `CommandError` if it has gone."""
        import miniaudio

        try:
            if running and not self._device.running:
                feed = self._feed()
                next(feed)  # miniaudio needs a generator that has started.
                self._device.start(feed)
            elif self._device.running and not running:
                self._device.stop()
        except miniaudio.MiniaudioError as error:
            raise CommandError(f"the sound device failed ({error.args[0]})") from None

    def discard(self) -> None:
        """Drop the samples that are queued."""
        with self._lock:
            self._queue.clear()

    def close(self) -> None:
        self._device.close()

    def _feed(self) -> Generator[bytes, int, None]:
        """Yield queued samples, padded with silence. It runs on the device's own thread."""
        requested = yield b""
        while True:
            with self._lock:
                data = bytes(self._queue[: requested * _FRAME_BYTES])
                del self._queue[: len(data)]
            self.played += len(data) // _FRAME_BYTES
            self.starved += requested - len(data) // _FRAME_BYTES
            requested = yield data.ljust(requested * _FRAME_BYTES, b"\0")


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """Silence standard error meanwhile. ALSA prints some thirty lines where there is no sound card."""
    with open(os.devnull, "wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
