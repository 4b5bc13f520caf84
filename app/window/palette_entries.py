"""Fills the command palette with the actions, panels, commands and cvars."""

from functools import partial

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from framescope.engine.target.queries import Names, NamesQuery
from framescope.widgets.common.controls import with_system_keys
from framescope.widgets.common.palette import Entry, Palette
from framescope.widgets.common.theme import Theme

from .actions import ACTIONS, ActionHost


def open_palette(window: ActionHost, parent: QWidget, theme: Theme) -> None:
    """Open the palette with the actions and panels. The commands and cvars are added when they arrive."""
    palette = Palette(parent, theme)
    actions = []
    for spec in ACTIONS:
        action = window.action[spec.id]
        description = spec.tip or f"{spec.menu} menu"
        actions.append(
            Entry(
                spec.title, with_system_keys(spec.shortcut) or "action", description, action.trigger, action.isEnabled()
            )
        )
    actions += [
        Entry(dock.windowTitle(), "panel", "Show this panel", partial(window.navigator.go_to, name))
        for name, dock in window.docks.by_name.items()
    ]

    def add_names(names: Names) -> None:
        if not isValid(palette):
            return
        entries = list(actions)
        for command in names.commands:
            if command.takes_arguments:
                run = partial(window.navigator.type_in_console, f"{command.name} ")
            else:
                run = partial(_run_in_console, window, command.name)
            entries.append(Entry(command.name, "command", command.help, run))
        for cvar in names.cvars:
            show = partial(window.navigator.search_in, "cvars", cvar.name)
            entries.append(Entry(cvar.name, "cvar", cvar.help, show))
        palette.offer(entries)

    palette.offer(actions)
    window.target.query(NamesQuery(), add_names)


def _run_in_console(window: ActionHost, name: str) -> None:
    window.docks.by_name["console"].bring_forward()
    window.target.enter(name)
