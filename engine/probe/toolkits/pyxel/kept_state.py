"""What a snapshot keeps of pyxel: its banks, its objects' contents, and the state of our hooks."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol

import pyxel

from ...host.voices import Playback, Voices
from ...snapshots.keeper import Roots
from ...snapshots.layouts import Surroundings
from ...snapshots.parts import Memory, Part, Plain, Reference
from ..pygame.kept_types import pygame_parts
from .banks import FIELDS, Banks, FirstBanks, plain, read_banks, write_banks, write_field
from .channels import Channels, Player, Track
from .display import Display
from .handles import BANKS, CURSOR, FONT_IMAGE, SCREEN, ByObject, address_of, memory_of
from .input import Input
from .loop import Loop
from .randomness import Randomness
from .screencast import Screencast

_KEPT_CLASSES = (Loop, Display, Input, Screencast, Channels, Player, Track, ByObject, Playback, Voices)
_FONT_TYPE = pyxel.Font  # The real one, from before it is hooked.
_BANK_TYPES = {type(BANKS[name]) for name in BANKS}


class Saver(Protocol):
    """A hook that has a note of what it has told pyxel, and can tell it that again."""

    def save(self) -> Any: ...

    def restore(self, saved: Any) -> None: ...


def _list_types() -> set[type]:
    """Return the types of the lists that are part of a sound, a tone or a music."""
    sound, music = pyxel.Sound(), pyxel.Music()
    music.set([])
    lists = (sound.notes, sound.tones, sound.volumes, sound.effects, pyxel.Tone().wavetable, music.seqs, music.seqs[0])
    return set(map(type, lists))


_LIST_TYPES = _list_types()


class PyxelState:
    """Is the `ToolkitState` for pyxel."""

    def __init__(
        self, loop: Loop, hooks: list[object], randomness: Randomness, savers: list[Saver], first_banks: FirstBanks
    ) -> None:
        """A snapshot keeps HOOKS as it does the game's objects. It asks SAVERS for their state."""
        self.surroundings = Surroundings(
            types=self._parts,
            packages=("pyxel", "pygame"),
            is_ours_kept=lambda kind: kind in _KEPT_CLASSES or self._guests_rules.is_ours_kept(kind),
            may_be_weakly_held=lambda value: type(value) is Track or self._guests_rules.may_be_weakly_held(value),
        )
        self._guests_rules = Surroundings()
        self._guests_set_up: Callable[[], Hashable] = lambda: "no guest"
        self._loop = loop
        self._hooks = hooks
        self._randomness = randomness
        self._savers = [randomness, *savers]
        self._first_banks = first_banks
        self._handles: dict[int, Any] = {}  # by address
        self._earlier_handles: dict[int, Any] = {}  # those of the last snapshot

    def keep_guest(self, hook: object, rules: Surroundings, set_up: Callable[[], Hashable]) -> None:
        """Also keep HOOK, which stands in for pygame's mixer, by RULES. SET_UP returns what cannot be put back."""
        self._hooks.append(hook)
        self._guests_rules = rules
        self._guests_set_up = set_up

    def why_no_snapshots(self) -> str:
        return self._randomness.why_no_snapshots()

    def roots(self) -> Roots:
        self._earlier_handles, self._handles = self._handles, {}
        roots: Roots = [("pyxel.screen", SCREEN), ("pyxel.cursor", CURSOR), ("pyxel.font", FONT_IMAGE)]
        for name, items in self._banks().items():
            roots += [(f"pyxel.{name}[{index}]", item) for index, item in enumerate(items) if name != "colors"]
        roots += [(f"pyxel.{name}", value) for name, value in self._first_banks.games_attributes().items()]
        return [*roots, *(("pyxel", hook) for hook in (self._loop, *self._hooks))]

    def screen(self) -> object:
        return self  # The picture is in colour, so it shares nothing with the screen, only with the last picture.

    def set_up(self) -> Hashable:
        return SCREEN.width, SCREEN.height, self._loop.resets, self._guests_set_up()

    def save(self) -> object:
        return self._banks(), self._first_banks.games_attributes(), [saver.save() for saver in self._savers]

    def restore(self, saved: Any) -> None:
        banks, attributes, states = saved
        write_banks(banks)
        self._first_banks.set_games_attributes(attributes)
        for saver, state in zip(self._savers, states, strict=True):
            saver.restore(state)

    def _lasting(self, handle: Any) -> Any:
        """Return the same handle of an object each time, so that snapshots can share what has not changed in it."""
        address = address_of(handle)
        return self._handles.setdefault(address, self._earlier_handles.get(address, handle))

    def _banks(self) -> Banks:
        banks = read_banks()
        return {name: items if name == "colors" else list(map(self._lasting, items)) for name, items in banks.items()}

    def _parts(self, base: type) -> Sequence[Part] | None:
        if base is pyxel.Image:
            return [Memory(memory_of, is_hashed=False)]
        if base is pyxel.Tilemap:
            return [Memory(memory_of, is_hashed=False), Reference("imgsrc", _ImageSource(self._lasting))]
        if base in FIELDS:
            return [_field(name) for name in FIELDS[base]]
        if base in _LIST_TYPES:
            return [Plain("", plain, lambda items, data: items.__setitem__(slice(None), data))]
        return [] if base is _FONT_TYPE or base in _BANK_TYPES else pygame_parts(base)


class _ImageSource:
    """Reads and writes a tilemap's `imgsrc`, which is a number or an image."""

    def __init__(self, lasting: Callable[[Any], Any]) -> None:
        self._lasting = lasting

    def __get__(self, tilemap: Any) -> Any:
        source = tilemap.imgsrc
        return source if type(source) is int else self._lasting(source)

    def __set__(self, tilemap: Any, source: Any) -> None:
        tilemap.imgsrc = source


def _field(name: str) -> Part:
    return Plain(name, lambda value: plain(getattr(value, name)), lambda value, data: write_field(value, name, data))
