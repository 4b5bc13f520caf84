"""The one table from which the menus, the buttons and the shortcuts are made."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from framescope.engine.target.protocol import Status, Target
from framescope.widgets.common.controls import tooltip
from framescope.widgets.viewport.placement import SCALINGS
from framescope.widgets.viewport.viewport import Viewport

from .docks import Docks
from .history_actions import HistoryActions
from .layouts import LAYOUTS
from .open_game import Opener

_SCALING_TIPS = {
    "fit": "Scale the game to fill the viewport",
    "integer": "Scale the game by a whole number",
    "actual": "One game pixel to one screen pixel",
}


def _is_alive(status: Status) -> bool:
    return status.state in ("running", "paused")


def _has_past(status: Status) -> bool:
    return status.newest > 0 or status.failure is not None


class ActionHost(Protocol):
    """The parts of `MainWindow` that the actions use."""

    target: Target
    action: dict[str, QAction]
    docks: Docks
    history: HistoryActions
    opener: Opener
    viewport: Viewport

    def command(self, *words: str) -> None: ...
    def transport_command(self, *words: str) -> None: ...
    def toggle_pause(self) -> None: ...
    def go_many(self, command: str) -> None: ...
    def shift_speed(self, direction: int) -> None: ...
    def apply_latching(self) -> None: ...
    def apply_picking(self) -> None: ...
    def apply_focus(self) -> None: ...
    def resize_game(self) -> None: ...
    def set_scaling(self, scaling: str) -> None: ...
    def switch_theme(self) -> None: ...
    def go_to(self, name: str) -> None: ...
    def go_to_next_spike(self) -> None: ...
    def open_palette(self) -> None: ...
    def ask_for_screenshot(self) -> None: ...
    def close(self) -> bool: ...


@dataclass(frozen=True)
class ActionSpec:
    """Describes one menu item, with its shortcut and what it does."""

    id: str
    menu: str
    title: str
    run: Callable[[ActionHost], object]
    shortcut: str = ""
    icon: str = ""
    tip: str = ""
    checkable: bool = False
    enabled: Callable[[Status], bool] | None = None
    starts_section: bool = False


def _scaling(name: str) -> ActionSpec:
    return ActionSpec(
        name,
        "View",
        SCALINGS[name],
        lambda window: window.set_scaling(name),
        tip=_SCALING_TIPS[name],
        checkable=True,
        starts_section=name == "fit",
    )


def _line_step(command: str) -> Callable[[ActionHost], None]:
    return lambda window: window.transport_command(command)


def _layout(name: str, number: int) -> ActionSpec:
    return ActionSpec(
        f"layout_{name}",
        "Panels",
        f"{LAYOUTS[name].title} Layout",
        lambda window: window.docks.arrange(name),
        f"Ctrl+{number}",
        tip=LAYOUTS[name].tip,
    )


def _overlay(name: str, title: str, cvar: str, icon: str) -> ActionSpec:
    return ActionSpec(
        name,
        "Debug",
        title,
        lambda window: window.command("set", cvar, str(window.action[name].isChecked())),
        icon=icon,
        checkable=True,
    )


# fmt: off
ACTIONS = (
    ActionSpec("open", "File", "Open Game...", lambda window: window.opener.ask(), "Ctrl+O"),
    ActionSpec("screenshot", "File", "Save Screenshot...", lambda window: window.ask_for_screenshot(), "Ctrl+S",
               "camera", "Pause, and save the game's pixels at its own size"),
    ActionSpec("open_recording", "File", "Open Recording...", lambda window: window.opener.ask_for_recording(),
               starts_section=True),
    ActionSpec("save_recording", "File", "Save Recording...", lambda window: window.history.save_recording(),
               "Ctrl+Shift+S"),
    ActionSpec("gif", "File", "Export GIF...", lambda window: window.history.export("gif"), enabled=_has_past),
    ActionSpec("png", "File", "Export PNG Frames...", lambda window: window.history.export("png"),
               enabled=_has_past),
    ActionSpec("quit", "File", "Quit", lambda window: window.close(), "Ctrl+Q", starts_section=True),

    ActionSpec("undo", "Edit", "Undo Cvar Change", lambda window: window.command("undo"), "Ctrl+Z", "undo",
               enabled=lambda status: status.can_undo),
    ActionSpec("redo", "Edit", "Redo Cvar Change", lambda window: window.command("redo"), "Ctrl+Shift+Z", "redo",
               enabled=lambda status: status.can_redo),
    ActionSpec("flip", "Edit", "Flip Presets", lambda window: window.command("flipPresets"), "Ctrl+B",
               enabled=lambda status: len(status.presets) == 2),
    ActionSpec("clear", "Edit", "Clear Console", lambda window: window.command("clear"), "Ctrl+L", "clear",
               starts_section=True),

    ActionSpec("pause", "Game", "Pause", lambda window: window.toggle_pause(), "F5", "pause", "Pause or resume",
               enabled=_is_alive),
    ActionSpec("step", "Game", "Step", lambda window: window.transport_command("step"), "F6", "step",
               "Run one frame", enabled=_is_alive),
    ActionSpec("step_many", "Game", "Step N", lambda window: window.go_many("step"), "F7", "step-many",
               "Run the number of frames beside this button", enabled=_is_alive),
    ActionSpec("restart", "Game", "Restart", lambda window: window.transport_command("restart"), "F9", "restart",
               "Load the game again from its files, keeping your cvars"),
    ActionSpec("slower", "Game", "Slower", lambda window: window.shift_speed(-1), "Ctrl+-", starts_section=True),
    ActionSpec("faster", "Game", "Faster", lambda window: window.shift_speed(1), "Ctrl+="),
    ActionSpec("latch", "Game", "Latch Keys", lambda window: window.apply_latching(), "F8", "latch",
               "A key stays down until you press it again", checkable=True, starts_section=True),
    ActionSpec("focus", "Game", "Simulate Lost Focus", lambda window: window.apply_focus(), checkable=True,
               enabled=_is_alive),
    ActionSpec("resize", "Game", "Resize the Game to the Viewport", lambda window: window.resize_game()),
    ActionSpec("close", "Game", "Ask the Game to Close", lambda window: window.command("close"), enabled=_is_alive),

    ActionSpec("back", "History", "Back", lambda window: window.transport_command("back"), "Alt+Left", "back",
               "Go back one frame", enabled=_has_past),
    ActionSpec("back_many", "History", "Back N", lambda window: window.go_many("back"), "Alt+Shift+Left", "back-many",
               "Go back by the number of frames beside Step N", enabled=_has_past),
    ActionSpec("first", "History", "Go to the Start", lambda window: window.transport_command("seek", "0"), "Alt+Home",
               enabled=_has_past),
    ActionSpec("newest", "History", "Go to the Newest Frame",
               lambda window: window.transport_command("seek", str(window.target.status().newest)), "Alt+End",
               enabled=_has_past),
    ActionSpec("loop", "History", "Loop", lambda window: window.history.toggle_loop(), "Alt+L", "loop",
               "Play 120 frames repeatedly while you tune. Shift+drag on the timeline marks any range",
               checkable=True, enabled=lambda status: status.newest > 0, starts_section=True),
    ActionSpec("bookmark", "History", "Bookmark", lambda window: window.command("bookmark"), "Alt+B", "bookmark",
               "Add or remove a bookmark at this frame"),

    ActionSpec("trace", "Debug", "Run This Frame Line by Line", _line_step("traceFrame"), "Alt+T", "trace",
               enabled=_has_past),
    ActionSpec("over", "Debug", "Step Over", _line_step("stepOver"), "F10", "step-over", enabled=_is_alive),
    ActionSpec("into", "Debug", "Step Into", _line_step("stepInto"), "F11", "step-into", enabled=_is_alive),
    ActionSpec("out", "Debug", "Step Out", _line_step("stepOut"), "Shift+F11", "step-out", enabled=_is_alive),
    ActionSpec("reload", "Debug", "Reload Code", lambda window: window.transport_command("reload"), "Ctrl+R",
               tip="Swap in the edited code at this frame, keeping the state", starts_section=True),
    ActionSpec("replay", "Debug", "Restart and Replay", lambda window: window.transport_command("reload", "restart"),
               tip="Restart with the edited code, and replay the same input up to this frame"),
    ActionSpec("pick", "Debug", "Pick", lambda window: window.apply_picking(), "Alt+I", "pick",
               "Click an object to select it. The wheel zooms and a drag pans", checkable=True, starts_section=True),
    _overlay("rects", "Show Rects", "com_showRects", "rects"),
    _overlay("velocities", "Show Velocities", "com_showVelocities", "velocity"),
    ActionSpec("deselect", "Debug", "Select Nothing", lambda window: window.command("select"),
               enabled=lambda status: bool(status.selected)),
    ActionSpec("spike", "Debug", "Next Spike", lambda window: window.go_to_next_spike(), "Alt+N",
               tip="Go to the next slow frame, and show where its time went", enabled=_has_past, starts_section=True),

    ActionSpec("palette", "View", "Command Palette...", lambda window: window.open_palette(), "Ctrl+Shift+P"),
    ActionSpec("console", "View", "Go to Console", lambda window: window.go_to("console"), "F2"),
    ActionSpec("search", "View", "Search Cvars", lambda window: window.go_to("cvars"), "F3", "search"),
    ActionSpec("game", "View", "Give Keys to the Game", lambda window: window.viewport.take_keyboard(), "F4",
               "keyboard"),
    *map(_scaling, SCALINGS),
    ActionSpec("theme", "View", "Switch Theme", lambda window: window.switch_theme(), "Ctrl+T", "theme",
               "Switch between the dark and the light theme", starts_section=True),

    *(_layout(name, number) for number, name in enumerate(LAYOUTS, 1)),
)
# fmt: on


def build_actions(window: ActionHost, menu_bar: QMenuBar) -> tuple[dict[str, QAction], dict[str, QMenu]]:
    """Create the actions and their menus. Return the actions by id, and the menus by title."""
    actions: dict[str, QAction] = {}
    menus: dict[str, QMenu] = {}
    for spec in ACTIONS:
        action = actions[spec.id] = QAction(spec.title, menu_bar.parent())
        action.setCheckable(spec.checkable)
        action.setProperty("iconName", spec.icon)
        tip = spec.tip or spec.title
        action.setToolTip(tooltip(f"{tip} ({spec.shortcut})" if spec.shortcut else tip))
        # A function key must work while the other hand holds a modifier down for the game.
        prefixes = ("", "Shift+", "Ctrl+", "Ctrl+Shift+") if re.fullmatch("F[2-9]", spec.shortcut) else ("",)
        action.setShortcuts([QKeySequence(prefix + spec.shortcut) for prefix in prefixes if spec.shortcut])
        action.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)  # Also from a floating panel.
        action.setAutoRepeat(spec.id in ("step", "back", "back_many", "undo", "redo", "over", "into"))
        action.triggered.connect(partial(_run, spec, window))
        if spec.menu not in menus:
            menus[spec.menu] = menu_bar.addMenu("&" + spec.menu)
        if spec.starts_section:
            menus[spec.menu].addSeparator()
        menus[spec.menu].addAction(action)
    return actions, menus


def _run(spec: ActionSpec, window: ActionHost, _checked: bool = False) -> None:
    spec.run(window)
