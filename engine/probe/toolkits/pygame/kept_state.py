"""What a snapshot keeps of pygame itself: the state of our hooks, the screen, and the few settings that SDL holds."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pygame

from ...gl.window import WHY_NO_SNAPSHOTS, GLWindow
from ...host.voices import Playback
from ...patching.hooks import install_hook
from ...snapshots.keeper import Roots
from ...snapshots.layouts import Surroundings
from .copying import Copier
from .kept_types import pygame_parts
from .origins import Origins

_PACKAGE = __name__.rpartition(".")[0] + "."
_CACHES = (Copier, Origins)  # These hold for any moment.
_SYSTEM_EVENTS = sorted(
    {
        value
        for name, value in vars(pygame.constants).items()
        if name.isupper() and type(value) is int and 0x100 <= value <= pygame.USEREVENT
    }
)
_UNUSED_EVENT = pygame.NUMEVENTS - 1  # It is blocked only if all are.


class _SdlSettings(NamedTuple):
    caption: tuple[str, ...]
    key_repeat: tuple[int, int]
    blocked: list[bool]  # for `_UNUSED_EVENT`, and then for each event type that the game may use
    custom_types_given: int


class PygameState:
    """Is the `ToolkitState` for pygame."""

    surroundings = Surroundings(
        types=pygame_parts,
        packages=("pygame",),
        is_ours_kept=lambda kind: (
            (kind is Playback or kind.__module__.startswith(_PACKAGE)) and kind not in (*_CACHES, PygameState)
        ),
        may_be_weakly_held=lambda value: type(value).__name__ == "_Track" or _is_sound(value),
    )

    def __init__(self, hooks: list[object], gl_window: GLWindow) -> None:
        """HOOKS are the objects that stand in for pygame's modules."""
        self._hooks = hooks
        self._gl_window = gl_window
        self._custom_types: list[int] = []  # pygame cannot take one back, so a replay is given the same ones again.
        self._custom_types_given = 0
        self._sdl_custom_type = pygame.event.custom_type
        self._sdl_set_blocked = pygame.event.set_blocked.__dict__["_replaced"]
        self._sdl_set_caption = pygame.display.set_caption.__dict__["_replaced"]
        install_hook(pygame.event, "custom_type", self._custom_type)

    def why_no_snapshots(self) -> str:
        return WHY_NO_SNAPSHOTS if self._gl_window.is_used else ""

    def roots(self) -> Roots:
        return [("pygame.display.get_surface()", self.screen()), *(("pygame", hook) for hook in self._hooks)]

    def screen(self) -> object:
        return pygame.display.get_surface()

    def set_up(self) -> Hashable:
        screen = pygame.display.get_surface()
        mode = screen and (screen.get_size(), screen.get_bitsize(), screen._pixels_address, id(screen))
        modules = (pygame.display, pygame.font, pygame.mixer, pygame.joystick)
        return mode, *(module and module.get_init() for module in modules)

    def save(self) -> _SdlSettings | None:
        if not pygame.display.get_init():
            return None
        blocked = list(map(pygame.event.get_blocked, self._event_types()))
        return _SdlSettings(pygame.display.get_caption(), pygame.key.get_repeat(), blocked, self._custom_types_given)

    def restore(self, saved: Any) -> None:
        now = self.save()
        if saved is None or now is None:
            return
        self._custom_types_given = saved.custom_types_given
        if saved.caption != now.caption:
            self._sdl_set_caption(*saved.caption or ("",))
        if saved.key_repeat != now.key_repeat:
            pygame.key.set_repeat(*saved.key_repeat)
        if saved.blocked != now.blocked:
            (self._sdl_set_blocked if saved.blocked[0] else pygame.event.set_allowed)(None)
            for kind, is_blocked in zip(self._event_types(), saved.blocked, strict=False):
                (self._sdl_set_blocked if is_blocked else pygame.event.set_allowed)(kind)

    @contextmanager
    def keeping_settings(self) -> Iterator[None]:
        """Put back what pygame forgets when its display module is started again behind the game's back."""
        saved = self.save()
        yield
        if self._custom_types:
            while self._sdl_custom_type() < self._custom_types[-1]:
                pass
        self.restore(saved)

    def forget_custom_types(self) -> None:
        """Begin again, as pygame does when it quits."""
        self._custom_types = []
        self._custom_types_given = 0

    def _event_types(self) -> list[int]:
        return [
            _UNUSED_EVENT,
            *_SYSTEM_EVENTS,
            *range(pygame.USEREVENT + 1, pygame.USEREVENT + 64),
            *self._custom_types,
        ]

    def _custom_type(self) -> int:
        if self._custom_types_given == len(self._custom_types):
            self._custom_types.append(self._sdl_custom_type())
        self._custom_types_given += 1
        return self._custom_types[self._custom_types_given - 1]


def _is_sound(value: object) -> bool:
    return any(base.__name__ == "Sound" and base.__module__ == "pygame.mixer" for base in type(value).__mro__)
