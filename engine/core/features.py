"""Collects what each feature's `install` function adds to an engine."""

from collections.abc import Callable, Iterable, Mapping

from .cvars.variable import CvarGroup
from .service import Service, Services

Completions = Callable[[], Iterable[str]]


class Features:
    """The commands and cvars wait here until their boot steps register them."""

    def __init__(self) -> None:
        self.command_providers: list[object] = []
        self.cvar_groups: list[CvarGroup] = []
        self.services = Services()
        self.completions: dict[str, Completions] = {}

    def add(
        self,
        *,
        commands: Iterable[object] = (),
        cvars: Iterable[CvarGroup] = (),
        services: Iterable[Service] = (),
        completions: Mapping[str, Completions] | None = None,
    ) -> None:
        """Add a feature. COMMANDS are objects with `@command` methods; COMPLETIONS are by an argument's role."""
        self.command_providers += commands
        self.cvar_groups += cvars
        self.services.add(*services)
        self.completions |= completions or {}
