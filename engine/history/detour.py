"""What the seeker needs to know of a background replay."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Detour:
    """A series of seeks that ends where it began, so that the user's cursor does not move."""

    return_frame: int
    has_side_effects: bool  # If so, no checkpoint is taken on the way, and the game is restored afterwards.
    is_returning: bool = False
    why_what_if_blocked: str = ""  # if the latest what-if has stopped before a side effect
    problems: list[str] = field(default_factory=list)  # The first one cuts it short.

    def cut_short(self, why: str) -> None:
        """Note WHY it must turn back, unless it has done so already."""
        if not self.is_returning:
            self.problems.append(why)
