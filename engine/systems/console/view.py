"""The drop-down console as it is to be drawn."""

from dataclasses import dataclass

COLUMNS = 78
ROWS = 14


@dataclass(frozen=True)
class ConsoleView:
    """The visible rows of the log, and the typed line with its cursor."""

    rows: tuple[tuple[str, str], ...]  # each one's channel and text, oldest first
    typed: str
    cursor: int
