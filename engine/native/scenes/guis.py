"""Parses a gui decl into a menu's title and items, and the texts and images of a menu or a HUD."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...core.cvars.value_types import Choice, Number
from ...render.draw import LARGEST_TEXT
from ...systems.content.decl_syntax import DeclError
from ...systems.content.decls import Record

MAX_PARTS = 256

_ALIGNMENTS = Choice(("left", "center", "right"))


class Item(NamedTuple):
    """A row of a menu."""

    label: str
    commands: str = ""
    cvar: str = ""  # for a choice, which steps it through `values`
    values: tuple[str, ...] = ()


class Label(NamedTuple):
    text: str
    x: float
    y: float
    size: float
    align: Literal["left", "center", "right"]


class Icon(NamedTuple):
    material: str
    x: float
    y: float
    scale: float


@dataclass
class Gui:
    """A menu or a HUD."""

    title: str = ""
    items: list[Item] = field(default_factory=list)
    parts: list[Label | Icon] = field(default_factory=list)


def build_gui(record: Record) -> None:
    """Set RECORD's product to its `Gui`. Raise `DeclError` for a line that is wrong."""
    gui = Gui()
    for count, (key, values, line) in enumerate(record.fields, 1):
        try:
            if count > MAX_PARTS:
                raise ValueError(f"a gui has at most {MAX_PARTS} lines")
            if key == "title":
                gui.title = values[0]
            elif key == "item":
                gui.items.append(Item(values[0], values[1]))
            elif key == "choice":
                if not values[2].split():
                    raise ValueError('expected values in quotes, such as "0 1"')
                gui.items.append(Item(values[0], "", values[1], tuple(values[2].split())))
            elif key == "text":
                size = _number(values[3], 1, LARGEST_TEXT)
                gui.parts.append(
                    Label(values[0], _number(values[1]), _number(values[2]), size, _ALIGNMENTS.parse(values[4]))
                )
            else:
                gui.parts.append(Icon(values[0], *map(_number, values[1:])))
        except ValueError as error:
            raise DeclError(line, f"{key}: {error}") from None
    record.product = gui


def _number(text: str, least: float = -100_000, most: float = 100_000) -> float:
    if not least <= (number := Number().parse(text)) <= most:
        raise ValueError(f"expected a number from {least:,} to {most:,}, got {text}")
    return number
