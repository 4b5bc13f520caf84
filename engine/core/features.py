"""Collects what each feature's `install` function adds to an engine."""

from collections.abc import Callable, Iterable, Mapping

from .cvars.variable import CvarGroup
from .query import QueryRegistry
from .service import Service, Services

Completions = Callable[[], Iterable[str]]


class Features:
    """The commands and cvars wait here until their boot steps register them."""

    def __init__(self) -> None:
        self.command_providers: list[object] = []
        self.cvar_groups: list[CvarGroup] = []
        self.services = Services()
        self.queries = QueryRegistry()
        self.completions: dict[str, Completions] = {}

    def add(
        self,
        *,
        commands: Iterable[object] = (),
        cvars: Iterable[CvarGroup] = (),
        services: Iterable[Service] = (),
        queries: Iterable[object] = (),
        completions: Mapping[str, Completions] | None = None,
    ) -> None:
        """Add a feature.

        COMMANDS are objects with `@command` methods, and QUERIES are objects with `@answers` methods. COMPLETIONS
        are keyed by an argument's role.
        """
        self.command_providers += commands
        self.cvar_groups += cvars
        self.services.add(*services)
        for provider in queries:
            self.queries.add(provider)
        self.completions |= completions or {}
