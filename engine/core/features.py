"""Collects what each feature's `install` function adds to an engine."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from .cvars.variable import CvarGroup
from .query import QueryRegistry
from .service import Service, Services

T = TypeVar("T")
Completions = Callable[[], Iterable[str]]


class Features:
    """The commands and cvars wait here until their boot steps register them."""

    def __init__(self) -> None:
        self._command_providers: list[object] | None = []  # This and the next are None once they have been taken.
        self._cvar_groups: list[CvarGroup] | None = []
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
        are keyed by an argument's role. Commands and cvars must be added before boot, or this raises `RuntimeError`.
        """
        _extend(self._command_providers, commands, "commands")
        _extend(self._cvar_groups, cvars, "cvars")
        self.services.add(*services)
        for provider in queries:
            self.queries.add(provider)
        self.completions |= completions or {}

    def take_command_providers(self) -> list[object]:
        """Return the objects whose commands are to be registered. No more can be added."""
        providers = self._command_providers or []
        self._command_providers = None
        return providers

    def take_cvar_groups(self) -> list[CvarGroup]:
        """Return the cvars that are to be declared. No more can be added."""
        groups = self._cvar_groups or []
        self._cvar_groups = None
        return groups


def _extend(waiting: list[T] | None, items: Iterable[T], noun: str) -> None:
    added = list(items)
    if waiting is not None:
        waiting += added
    elif added:
        raise RuntimeError(f"boot has already registered the {noun}; add them from a feature's `install` function")
