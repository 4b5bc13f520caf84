"""The one table from which the menus, the buttons and the shortcuts are made."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from framescope.engine.target.protocol import LayoutId, Status, Target, WindowRequests
from framescope.widgets.common.controls import tooltip, with_system_keys
from framescope.widgets.common.theme import Theme, icon
from framescope.widgets.viewport.placement import SCALINGS
from framescope.widgets.viewport.viewport import Viewport

from .docks import Docks
from .game_actions import GameActions
from .history_actions import HistoryActions
from .layouts import LAYOUTS
from .navigator import Navigator
from .open_game import Opener
from .status_bar import StatusBar

_SCALING_TIPS = {
    "auto": "Like Fit, but scale the game by a whole number when that is nearly as large",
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
    game: GameActions
    navigator: Navigator
    opener: Opener
    status_bar: StatusBar
    viewport: Viewport

    def set_scaling(self, scaling: str) -> None: ...
    def switch_theme(self) -> None: ...
    def open_palette(self) -> None: ...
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
    checked: Callable[[Status], bool] | None = None  # for an action whose tick follows the game
    auto_repeats: bool = False  # while its shortcut is held
    starts_section: bool = False


def _scaling(name: str) -> ActionSpec:
    return ActionSpec(
        name,
        "View",
        SCALINGS[name],
        lambda window: window.set_scaling(name),
        tip=_SCALING_TIPS[name],
        checkable=True,
        starts_section=name == "auto",
    )


def _command(*words: str) -> Callable[[ActionHost], None]:
    return lambda window: window.status_bar.command(*words)


def _transport(*words: str) -> Callable[[ActionHost], None]:
    return lambda window: window.status_bar.transport_command(*words)


def _go_to_newest_frame(window: ActionHost) -> None:
    window.status_bar.transport_command("seek", str(window.target.status().newest))


def _go_to_next_spike(window: ActionHost) -> None:
    window.navigator.show_profiler()
    window.status_bar.transport_command("nextSpike")


def _apply_latching(window: ActionHost) -> None:
    window.viewport.set_latching(window.action["latch"].isChecked())


def _apply_picking(window: ActionHost) -> None:
    window.viewport.set_picking(window.action["pick"].isChecked())


def _apply_lost_focus(window: ActionHost) -> None:
    window.status_bar.command("focus", str(not window.action["focus"].isChecked()))


def _layout(name: LayoutId, number: int) -> ActionSpec:
    return ActionSpec(
        f"layout_{name}",
        "Panels",
        f"{LAYOUTS[name].title} Layout",
        lambda window: window.docks.arrange(name),
        f"Ctrl+{number}",
        tip=LAYOUTS[name].tip,
    )


def _overlay(name: str, title: str, cvar: str, icon_name: str, index: int) -> ActionSpec:
    return ActionSpec(
        name,
        "Debug",
        title,
        lambda window: window.status_bar.command("set", cvar, str(window.action[name].isChecked())),
        icon=icon_name,
        checked=lambda status: status.overlays[index],
        checkable=True,
    )


# fmt: off
ACTIONS = (
    ActionSpec("open", "File", "Open Game...", lambda window: window.opener.ask(), "Ctrl+O"),
    ActionSpec("screenshot", "File", "Save Screenshot...", lambda window: window.game.save_screenshot(), "Ctrl+S",
               "camera", "Pause, and save the game's pixels at its own size"),
    ActionSpec("open_recording", "File", "Open Recording...", lambda window: window.opener.ask_for_recording(),
               starts_section=True),
    ActionSpec("save_recording", "File", "Save Recording...", lambda window: window.history.save_recording(),
               "Ctrl+Shift+S"),
    ActionSpec("save_test", "File", "Save as Test...", lambda window: window.history.save_test(),
               tip="Write a pytest test that replays the input up to this frame, and checks the watches"),
    ActionSpec("gif", "File", "Export GIF...", lambda window: window.history.export("gif"), enabled=_has_past),
    ActionSpec("png", "File", "Export PNG Frames...", lambda window: window.history.export("png"),
               enabled=_has_past),
    ActionSpec("quit", "File", "Quit", lambda window: window.close(), "Ctrl+Q", starts_section=True),

    ActionSpec("undo", "Edit", "Undo Change", _command("undo"), "Ctrl+Z", "undo",
               enabled=lambda status: status.can_undo, auto_repeats=True),
    ActionSpec("redo", "Edit", "Redo Change", _command("redo"), "Ctrl+Shift+Z", "redo",
               enabled=lambda status: status.can_redo, auto_repeats=True),
    ActionSpec("flip", "Edit", "Switch Between the Last Two Presets", _command("flipPresets"), "Ctrl+B",
               enabled=lambda status: len(status.presets) == 2),
    ActionSpec("clear", "Edit", "Clear Console", _command("clear"), "Ctrl+L", "clear",
               starts_section=True),

    ActionSpec("pause", "Game", "Pause", lambda window: window.game.toggle_pause(), "F5", "pause",
               "Pause or resume", enabled=_is_alive),
    ActionSpec("step", "Game", "Step", _transport("step"), "F6", "step",
               "Run one frame", enabled=_is_alive, auto_repeats=True),
    ActionSpec("step_many", "Game", "Step N", lambda window: window.game.move_by_count("step"), "F7", "step-many",
               "Run the number of frames beside this button", enabled=_is_alive),
    ActionSpec("restart", "Game", "Restart", _transport("restart"), "F9", "restart",
               "Load the game again from its files, keeping your cvars"),
    ActionSpec("slower", "Game", "Slower", lambda window: window.game.slow_down(), "Ctrl+-", starts_section=True),
    ActionSpec("faster", "Game", "Faster", lambda window: window.game.speed_up(), "Ctrl+="),
    ActionSpec("latch", "Game", "Latch Keys", _apply_latching, "F8", "latch",
               "A key stays down until you press it again", checkable=True, starts_section=True),
    ActionSpec("focus", "Game", "Simulate Lost Focus", _apply_lost_focus, checkable=True,
               checked=lambda status: not status.focused, enabled=_is_alive),
    ActionSpec("resize", "Game", "Resize the Game to the Viewport", lambda window: window.game.resize_to_viewport()),
    ActionSpec("close", "Game", "Ask the Game to Close", _command("close"), enabled=_is_alive),

    ActionSpec("back", "History", "Back", _transport("back"), "Alt+Left", "back",
               "Go back one frame", enabled=_has_past, auto_repeats=True),
    ActionSpec("back_many", "History", "Back N", lambda window: window.game.move_by_count("back"), "Alt+Shift+Left",
               "back-many", "Go back by the number of frames beside Step N", enabled=_has_past, auto_repeats=True),
    ActionSpec("first", "History", "Go to the Start", _transport("seek", "0"), "Alt+Home",
               enabled=_has_past),
    ActionSpec("newest", "History", "Go to the Newest Frame", _go_to_newest_frame, "Alt+End",
               enabled=_has_past),
    ActionSpec("loop", "History", "Loop", lambda window: window.history.toggle_loop(), "Alt+L", "loop",
               "Play 120 frames repeatedly while you tune. Shift+drag on the timeline loops any range",
               checkable=True, enabled=lambda status: status.newest > 0, checked=lambda status: status.loop is not None,
               starts_section=True),
    ActionSpec("compare", "History", "Compare", lambda window: window.navigator.go_to("compare"), icon="trail",
               tip="Play the loop once for each of several values, and compare the results"),
    ActionSpec("bookmark", "History", "Bookmark", _command("bookmark"), "Alt+B", "bookmark",
               "Add or remove a bookmark at this frame"),

    ActionSpec("trace", "Debug", "Run This Frame Line by Line", _transport("traceFrame"), "Alt+T", "trace",
               enabled=_has_past),
    ActionSpec("over", "Debug", "Step Over", _transport("stepOver"), "F10", "step-over",
               enabled=_is_alive, auto_repeats=True),
    ActionSpec("into", "Debug", "Step Into", _transport("stepInto"), "F11", "step-into",
               enabled=_is_alive, auto_repeats=True),
    ActionSpec("out", "Debug", "Step Out", _transport("stepOut"), "Shift+F11", "step-out", enabled=_is_alive),
    ActionSpec("lineBack", "Debug", "Step Back One Line", _transport("stepBack"), "Ctrl+F11", "step-back",
               auto_repeats=True, starts_section=True),
    ActionSpec("lineBackOver", "Debug", "Step Back in This Function", _transport("stepBackOver"), "Ctrl+F10",
               "step-back-over", auto_repeats=True),
    ActionSpec("reverse", "Debug", "Back to the Last Breakpoint", _transport("reverseContinue"), "Ctrl+F5", "reverse"),
    ActionSpec("raises", "Debug", "Break Where an Error Is Raised", _command("breakOnRaise"),
               tip="Stop there even if the game catches it. The Watches panel lists the breakpoint, and removes it"),
    ActionSpec("find", "Debug", "Find in Source...", lambda window: window.navigator.find_in_source(), "Ctrl+F",
               starts_section=True),
    ActionSpec("reload", "Debug", "Reload Code", _transport("reload"), "Ctrl+R",
               tip="Swap in the edited code at this frame, keeping the state"),
    ActionSpec("replay", "Debug", "Restart and Replay", _transport("reload", "restart"),
               tip="Restart with the edited code, and replay the same input up to this frame"),
    ActionSpec("pick", "Debug", "Pick", _apply_picking, "Alt+I", "pick",
               "Click an object to select it. The wheel zooms and a drag pans", checkable=True, starts_section=True),
    _overlay("rects", "Show Rects", "com_showRects", "rects", index=0),
    _overlay("velocities", "Show Velocities", "com_showVelocities", "velocity", index=1),
    ActionSpec("deselect", "Debug", "Clear the Selection", _command("select"),
               enabled=lambda status: bool(status.selected)),
    ActionSpec("spike", "Debug", "Next Spike", _go_to_next_spike, "Alt+N",
               tip="Go to the next slow frame, and show where its time went", enabled=_has_past, starts_section=True),

    ActionSpec("palette", "View", "Command Palette...", lambda window: window.open_palette(), "Ctrl+Shift+P"),
    ActionSpec("console", "View", "Go to Console", lambda window: window.navigator.go_to("console"), "F2"),
    ActionSpec("search", "View", "Search Cvars", lambda window: window.navigator.go_to("cvars"), "F3", "search"),
    ActionSpec("game", "View", "Give the Keyboard to the Game", lambda window: window.viewport.take_keyboard(),
               "F4", "keyboard"),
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
        action.setToolTip(tooltip(f"{tip} ({with_system_keys(spec.shortcut)})" if spec.shortcut else tip))
        action.setShortcuts(_key_sequences(spec.shortcut))
        action.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)  # It also works from a floating panel.
        action.setAutoRepeat(spec.auto_repeats)
        action.triggered.connect(partial(_run, spec, window))
        if spec.menu not in menus:
            menus[spec.menu] = menu_bar.addMenu("&" + spec.menu)
        if spec.starts_section:
            menus[spec.menu].addSeparator()
        menus[spec.menu].addAction(action)
    return actions, menus


def update_actions(actions: dict[str, QAction], status: Status, requests: WindowRequests, theme: Theme) -> None:
    """Enable, check and label the actions to match the game's status."""
    for spec in ACTIONS:
        if spec.enabled is not None:
            actions[spec.id].setEnabled(spec.enabled(status))
        if spec.checked is not None:
            actions[spec.id].setChecked(spec.checked(status))
    actions["resize"].setEnabled(requests.is_resizable)
    pause = actions["pause"]
    title, icon_name = ("Pause", "pause") if status.advancing else ("Resume", "play")
    if pause.text() != title:
        pause.setText(title)
        pause.setProperty("iconName", icon_name)
        pause.setIcon(icon(icon_name, theme.text))


def _key_sequences(shortcut: str) -> list[QKeySequence]:
    if not shortcut:
        return []
    if re.fullmatch("F[2-9]", shortcut):  # These must work while the user holds a modifier down for the game.
        return [QKeySequence(prefix + shortcut) for prefix in ("", "Shift+", "Ctrl+", "Ctrl+Shift+")]
    return [QKeySequence(shortcut)]


def _run(spec: ActionSpec, window: ActionHost, _checked: bool = False) -> None:
    spec.run(window)
