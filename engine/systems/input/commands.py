"""The commands through which all input reaches the game, the viewport's included."""

from typing import Any, Literal

from ...core.commands.registry import Call, KeyName, Source, command
from ...core.cvars.value_types import Choice, Integer, Number
from ...core.engine import Engine
from ...core.errors import CommandError
from ...core.events import Event
from ...core.keys import MOUSE_BUTTONS, SCANCODES, WHEEL_KEYS, canonical_key, typed_text
from ...core.listings import last_events
from ...core.window_requests import LARGEST_SIDE
from .key_router import KeyRouter

MAX_PADS = 16

_ACTIONS = ("down", "up", "repeat", "cancel")
_BUTTON_KEYS = {button: key for key, button in MOUSE_BUTTONS.items()}


def _listing(events: list[dict[str, Any]]) -> str:
    return "\n".join(" ".join(f"{name}={value!r}" for name, value in event.items()) for event in events) or "no events"


class InputCommands:
    """Provides the commands that send keys, mouse, gamepad and window events."""

    def __init__(self, engine: Engine, router: KeyRouter) -> None:
        self._engine = engine
        self._router = router

    @command("key", any_time=True)
    def key(
        self,
        call: Call,
        name: KeyName,
        action: str,
        text: str | None = None,
        scancode: int = 0,
        locks: Literal["none", "caps", "num", "both"] | None = None,
    ) -> None:
        """Give the next frame a key's down, up or repeat, or cancel a press that is waiting. TEXT is what it types."""
        if not 0 <= scancode < SCANCODES:
            raise CommandError(f"key SCANCODE: expected a number from 0 to {SCANCODES - 1}, got {scancode}")
        if action.lower() not in _ACTIONS and text is not None and text.lower() in _ACTIONS:
            name = f"{name} {action}"  # The name has two words, as in `key left shift down`.
            action = text
            text = None
        action = action.lower()
        if action not in _ACTIONS:
            raise CommandError(f"key ACTION: expected one of {', '.join(_ACTIONS)}, got {action!r}")
        try:
            key = canonical_key(name)
        except ValueError as error:
            raise CommandError(str(error)) from None
        if action == "cancel":
            self._engine.replay.take_back(key)
            action = "up"
        events = self._engine.events
        if key in MOUSE_BUTTONS:
            self._click(call, MOUSE_BUTTONS[key], action != "up")
        elif key in WHEEL_KEYS:
            self.wheel(call, WHEEL_KEYS[key] if action != "up" else 0)
        elif action == "up":
            self._router.post(Event("keyup", key), call)
        else:
            text = typed_text(key, "lshift" in events.down or "rshift" in events.down) if text is None else text
            event = Event("keydown", key, text, repeat=action == "repeat", scancode=scancode, locks=locks or "")
            self._router.post(event, call)

    @command("mouse", any_time=True)
    def mouse(
        self,
        call: Call,
        x: float,
        y: float,
        button: Literal["left", "middle", "right", "back", "forward"] | None = None,
        action: Literal["down", "up"] | None = None,
    ) -> None:
        """Move the pointer to a game pixel for the next frame, and perhaps press or release a button there."""
        engine = self._engine
        if button is not None and action is None:
            raise CommandError(f"say whether the {button} button goes down or up")
        width, height = engine.game.size if engine.game is not None else (0, 0)
        column = _clamp(x, width)
        row = _clamp(y, height)
        is_from_viewport = call.source is Source.VIEWPORT
        if not is_from_viewport:
            engine.mouse_over = True
        if (column, row) != engine.events.pointer:
            self._post(call, Event("mousemove", x=column, y=row))
        if button is not None:
            self._click(call, button, action == "down")

    @command("wheel", any_time=True)
    def wheel(self, call: Call, notches: int, right: int = 0) -> None:
        """Turn the mouse wheel for the next frame. Away from you is positive. RIGHT is notches sideways."""
        if notches or right:
            x, y = self._engine.events.pointer
            self._router.post(Event("wheel", x=x, y=y, wheel=_clamp_step(notches), wheel_x=_clamp_step(right)), call)

    @command("mouseBy", any_time=True)
    def mouse_by(self, call: Call, right: int, down: int) -> None:
        """Move the mouse by so much for the next frame, for a game that takes relative motion."""
        self._post(call, Event("mousedelta", x=_clamp_step(right), y=_clamp_step(down)))

    @command("text", any_time=True)
    def text(self, call: Call, *words: str) -> None:
        """Type WORDS for the next frame, as an input method would: with no key."""
        if words:
            self._router.post(Event("text", text=" ".join(words)), call)

    @command("resize", any_time=True)
    def resize(self, width: int, height: int) -> None:
        """Resize the window of a hosted game that allows it, for the next frame."""
        if self._engine.game is None or not self._engine.game.window_requests.is_resizable:
            raise CommandError("this game's window is not resizable")
        if not (0 < width <= LARGEST_SIDE and 0 < height <= LARGEST_SIDE):
            raise CommandError(f"a window's sides are from 1 to {LARGEST_SIDE} pixels, got {width}x{height}")
        self._engine.events.post(Event("resize", x=width, y=height))

    @command("pad", any_time=True)
    def pad(self, number: int, what: Literal["connect", "disconnect", "button", "axis", "hat"], *words: str) -> None:
        """Work a gamepad for the next frame: `button 0 down`, `axis 1 -0.5` or `hat 0 X Y`. See also in_gamepads."""
        counts = {"connect": 0, "disconnect": 0, "button": 2, "axis": 2, "hat": 3}
        try:
            if len(words) != counts[what] or not 0 <= number < MAX_PADS:
                raise ValueError(f"expected a pad from 0 to {MAX_PADS - 1}, and {counts[what]} words after {what}")
            event = _pad_event(what, words)
        except ValueError as error:
            raise CommandError(f"pad: {error}") from None
        self._engine.events.post(event._replace(pad=number))

    @command("hover", any_time=True)
    def hover(self, over: bool) -> None:
        """Say whether the pointer is over the game."""
        self._engine.mouse_over = over

    @command("focus")
    def focus(self, active: bool) -> None:
        """Tell the game that its window has gained or lost the focus. Only a standalone game is suspended."""
        self._engine.set_active(active)

    @command("close")
    def close(self) -> None:
        """Ask the game to end, as its window's close button would. It may refuse."""
        self._engine.request_exit()

    @command("events", at_line=True, show=_listing)
    def events(self, count: int = 100, which: Literal["all"] | None = None) -> list[dict[str, Any]]:
        """List the last COUNT events, with the frame that took each or will. `all` adds a hosted game's own."""
        if count < 0:
            raise CommandError(f"events COUNT: expected 0 or more, got {count}")
        engine = self._engine
        listed = []
        for frame, event, disposition in last_events(engine, count, which is not None):
            row = {"frame": frame, **event.plain()}
            if disposition:
                row |= {"read": disposition == "read", "fate": disposition}
            listed.append(row)
        listed += [{"frame": engine.frame + 1, **event.plain(), "pending": True} for event in engine.events.pending]
        return listed[max(0, len(listed) - count) :]

    def _post(self, call: Call, event: Event) -> None:
        if call.source is Source.VIEWPORT:
            self._engine.replay.post_user_input(event)
        else:
            self._engine.events.post(event)

    def _click(self, call: Call, button: str, down: bool) -> None:
        x, y = self._engine.events.pointer
        event = Event("mousedown" if down else "mouseup", _BUTTON_KEYS[button], button=button, x=x, y=y)
        self._router.post(event, call)


def _pad_event(what: str, words: tuple[str, ...]) -> Event:
    if not words:
        return Event("padadded" if what == "connect" else "padremoved")
    control = Integer().parse(words[0])
    if not 0 <= control < 256:
        raise ValueError(f"expected a {what} from 0 to 255, got {control}")
    if what == "button":
        return Event("padbutton", control=control, value=float(Choice(("down", "up")).parse(words[1]) == "down"))
    if what == "axis":
        return Event("padaxis", control=control, value=min(max(Number().parse(words[1]), -1.0), 1.0))
    x, y = map(Choice((-1, 0, 1)).parse, words[1:])
    return Event("padhat", control=control, x=x, y=y)


def _clamp_step(pixels: int) -> int:
    return min(max(pixels, -(1 << 15)), 1 << 15)


def _clamp(position: float, side: int) -> int:
    """Return POSITION as a pixel inside SIDE. A SIDE of 0 means that the size is not known yet."""
    return int(max(0, min(position, side - 1 if side else 1 << 15)))
