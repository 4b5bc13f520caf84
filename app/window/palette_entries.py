"""What the command palette finds, and what choosing each does."""

from functools import partial
from typing import TYPE_CHECKING

from shiboken6 import isValid

from framescope.engine.target.protocol import Reply
from framescope.widgets.common.palette import Entry, Palette

from .actions import ACTIONS

if TYPE_CHECKING:
    from .main_window import MainWindow


def open_palette(window: "MainWindow") -> None:
    palette = Palette(window, window.theme)
    actions = []
    for spec in ACTIONS:
        action, about = window.action[spec.id], spec.tip or f"{spec.menu} menu"
        actions.append(Entry(spec.title, spec.shortcut or "action", about, action.trigger, action.isEnabled()))
    actions += [
        Entry(dock.windowTitle(), "panel", "Show this panel", partial(window.go_to, name))
        for name, dock in window.docks.by_name.items()
    ]

    def take(reply: Reply) -> None:
        if not isValid(palette):
            return
        commands = [
            Entry(name, "command", about, partial(_type if " " in usage else _run, window, name))
            for name, usage, about in (reply.result or {}).get("commands", ())
        ]
        cvars = [
            Entry(name, "cvar", about, partial(_show_cvar, window, name))
            for name, about in (reply.result or {}).get("cvars", ())
        ]
        palette.offer([*actions, *commands, *cvars])

    palette.offer(actions)
    window.target.ask("names", {}, take)


def _run(window: "MainWindow", name: str) -> None:
    window.docks.by_name["console"].bring_forward()
    window.target.enter(name)


def _type(window: "MainWindow", name: str) -> None:
    """It takes arguments, so it waits for them in the console."""
    window.go_to("console")
    window.docks.by_name["console"].panel.field.setText(f"{name} ")  # type: ignore[attr-defined]


def _show_cvar(window: "MainWindow", name: str) -> None:
    window.go_to("cvars")
    window.docks.by_name["cvars"].panel.search.setText(name)  # type: ignore[attr-defined]
