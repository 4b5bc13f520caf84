"""Reads and writes pyxel's resource banks, such as `pyxel.images`, and the fields of the objects in them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

import pyxel

from ...patching.hooks import HOOK_TYPE
from .handles import BANKS, CURSOR, FONT_IMAGE, memory_of

# All that can be read of each of the sound types.
FIELDS = {
    pyxel.Sound: ("notes", "tones", "volumes", "effects", "speed"),
    pyxel.Music: ("seqs",),
    pyxel.Tone: ("mode", "sample_bits", "wavetable", "gain"),
    pyxel.Channel: ("gain", "detune"),
}

Banks = dict[str, list[Any]]


def read_banks() -> Banks:
    """Return which objects each bank holds."""
    return {name: list(BANKS[name]) for name in BANKS}


def write_banks(banks: Banks) -> None:
    for name, items in banks.items():
        BANKS[name][:] = items


def empty_resource_banks() -> Banks:
    """Return new objects for the banks that a resource file fills."""
    side, tiles = pyxel.IMAGE_SIZE, pyxel.TILEMAP_SIZE
    return {
        "images": [pyxel.Image(side, side) for _ in range(pyxel.NUM_IMAGES)],
        "tilemaps": [pyxel.Tilemap(tiles, tiles, 0) for _ in range(pyxel.NUM_TILEMAPS)],
        "sounds": [pyxel.Sound() for _ in range(pyxel.NUM_SOUNDS)],
        "musics": [pyxel.Music() for _ in range(pyxel.NUM_MUSICS)],
    }


@contextmanager
def keeping_banks() -> Iterator[None]:
    """Undo a load, which puts new objects in the banks and leaves the old ones as they were."""
    banks = read_banks()
    try:
        yield
    finally:
        write_banks(banks)


def plain(value: Any) -> Any:
    """Return a number as it is, and one of pyxel's lists as a tuple."""
    if type(value) in (int, float):
        return value
    return tuple(map(plain, value)) if type(value) is pyxel.Seqs else tuple(value)


def read_fields(value: Any) -> tuple[Any, ...]:
    """Return the `FIELDS` of VALUE as plain data."""
    return tuple(plain(getattr(value, name)) for name in FIELDS[type(value)])


def write_field(value: Any, name: str, data: Any) -> None:
    if plain(getattr(value, name)) == data:
        return
    if type(data) is tuple:
        getattr(value, name)[:] = data
    else:
        with suppress(ValueError):  # The noise tone begins with 0 sample bits, which it ignores and cannot be given.
            setattr(value, name, data)


def write_fields(value: Any, fields: tuple[Any, ...]) -> None:
    for name, data in zip(FIELDS[type(value)], fields, strict=True):
        write_field(value, name, data)


class FirstBanks:
    """Remembers the banks and the module as a new process has them. Make it once the hooks are installed."""

    def __init__(self) -> None:
        self._colors = list(BANKS["colors"])
        self._tones = [(tone, read_fields(tone)) for tone in BANKS["tones"]]
        self._pictures = [(image, bytes(memory_of(image))) for image in (CURSOR, FONT_IMAGE)]
        self._attributes = dict(vars(pyxel))

    def games_attributes(self) -> dict[str, Any]:
        """Return the variables that the game has stored in the pyxel module."""
        return {
            name: value
            for name, value in vars(pyxel).items()
            if value is not self._attributes.get(name, self) and type(value) not in (ModuleType, HOOK_TYPE)
        }

    def set_games_attributes(self, attributes: dict[str, Any]) -> None:
        for name in self.games_attributes():
            if name in self._attributes:
                setattr(pyxel, name, self._attributes[name])
            else:
                delattr(pyxel, name)
        vars(pyxel).update(attributes)

    def restore(self) -> None:
        channels = [pyxel.Channel() for _ in range(pyxel.NUM_CHANNELS)]
        tones = [tone for tone, _ in self._tones]
        write_banks({"colors": self._colors, "channels": channels, "tones": tones, **empty_resource_banks()})
        for tone, fields in self._tones:
            write_fields(tone, fields)
        for image, pixels in self._pictures:
            memory_of(image)[:] = pixels
        self.set_games_attributes({})
