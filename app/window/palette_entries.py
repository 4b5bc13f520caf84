"""What the command palette finds, and what choosing each does."""

from functools import partial

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from framescope.engine.target.queries import Names, NamesQuery
from framescope.widgets.common.palette import Entry, Palette
from framescope.widgets.common.theme import Theme

from .actions import ACTIONS, ActionHost


def open_palette(window: ActionHost, parent: QWidget, theme: Theme) -> None:
    """Open the palette with the actions and panels. The commands and cvars are added when they arrive."""
    palette = Palette(parent, theme)
    actions = []
    for spec in ACTIONS:
        action = window.action[spec.id]
        about = spec.tip or f"{spec.menu} menu"
        actions.append(Entry(spec.title, spec.shortcut or "action", about, action.trigger, action.isEnabled()))
    actions += [
        Entry(dock.windowTitle(), "panel", "Show this panel", partial(window.go_to, name))
        for name, dock in window.docks.by_name.items()
    ]

    def take(names: Names) -> None:
        if not isValid(palette):
            return
        commands = [
            Entry(view.name, "command", view.help, partial(_type if view.takes_arguments else _run, window, view.name))
            for view in names.commands
        ]
        cvars = [Entry(view.name, "cvar", view.help, partial(_show_cvar, window, view.name)) for view in names.cvars]
        palette.offer([*actions, *commands, *cvars])

    palette.offer(actions)
    window.target.query(NamesQuery(), take)


def _run(window: ActionHost, name: str) -> None:
    window.docks.by_name["console"].bring_forward()
    window.target.enter(name)


def _type(window: ActionHost, name: str) -> None:
    """Start a line in the console with NAME, a command that takes arguments."""
    window.go_to("console")
    window.docks.by_name["console"].panel.field.setText(f"{name} ")  # type: ignore[attr-defined]


def _show_cvar(window: ActionHost, name: str) -> None:
    window.go_to("cvars")
    window.docks.by_name["cvars"].panel.search.setText(name)  # type: ignore[attr-defined]
