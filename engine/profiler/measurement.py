"""The time that a range of frames took, by function, by line and as a call tree."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..probe.observations import CallTree, FunctionKey, StackStep
from ..probe.profiling.tree import COLLECTOR, Node
from ..probe.reload.versions import line_table
from ..probe.source.anchors import lines_in
from .line_times import Stack
from .queries import FunctionTime, LineTime

Sources = dict[str, bytes]  # by file

_DIGITS = 4  # of a millisecond


class Comparison(NamedTuple):
    """One function's time in two measurements. It is None in one where the function was never seen."""

    after: FunctionTime | None
    before: FunctionTime | None

    @property
    def change_ms(self) -> float:
        """By how much its own time has grown."""
        return (self.after.self_ms if self.after else 0.0) - (self.before.self_ms if self.before else 0.0)

    def row(self, latest: "Measurement", baseline: "Measurement") -> FunctionTime:
        """Return its time in LATEST, which is none if only BASELINE has it."""
        if self.after is not None:
            return self.after
        assert self.before is not None
        line = baseline.line_now(self.before.file, self.before.line, latest.sources)
        return FunctionTime(self.before.function, self.before.file, line, 0.0, 0.0, line)


@dataclass(eq=False)
class Measurement:
    """The mean time of the frames from FIRST to LAST, by stack."""

    first: int
    last: int
    seconds: dict[Stack, float]
    sources: Sources  # that its lines belong to
    note: str = ""  # why its figures are less exact than usual

    @property
    def ms(self) -> float:
        return _ms(sum(self.seconds.values()))

    @cached_property
    def functions(self) -> list[FunctionTime]:
        """Each function's time, dearest first. What it spent in built-ins counts as its own."""
        own: dict[FunctionKey, float] = defaultdict(float)
        total: dict[FunctionKey, float] = defaultdict(float)
        by_line: dict[FunctionKey, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for stack, seconds in self.seconds.items():
            steps = _functions_in(stack)
            for step in steps[-1:]:
                own[step[:3]] += seconds
            for step in set(steps):  # A recursive function is on the stack several times.
                by_line[step[:3]][step[3]] += seconds
            for key in {step[:3] for step in steps}:
                total[key] += seconds
        rows = [
            FunctionTime(*key, _ms(own[key]), _ms(total[key]), max(lines, key=lines.__getitem__))
            for key, lines in by_line.items()
        ]
        return sorted((row for row in rows if row.total_ms), key=lambda row: (-row.self_ms, -row.total_ms))

    @cached_property
    def lines(self) -> list[LineTime]:
        """Each line's time, dearest first."""
        own: dict[tuple[str, int], float] = defaultdict(float)
        total: dict[tuple[str, int], float] = defaultdict(float)
        for stack, seconds in self.seconds.items():
            places = [(file, line) for _, file, _, line in _functions_in(stack)]
            for place in places[-1:]:
                own[place] += seconds
            for place in set(places):
                total[place] += seconds
        rows = [LineTime(*place, _ms(own[place]), _ms(seconds)) for place, seconds in total.items() if place[0]]
        return sorted((row for row in rows if row.total_ms), key=lambda row: (-row.self_ms, -row.total_ms))

    @cached_property
    def tree(self) -> CallTree:
        root = Node("mean frame")
        for stack, seconds in self.seconds.items():
            root.seconds += seconds
            node = root
            for name, file, first_line, line in stack:
                node = node.children.setdefault((name, file, first_line), Node(name, file, first_line))
                node.seconds += seconds
                node.lines[line] = node.lines.get(line, 0.0) + seconds
        return root.plain()

    def lines_of(self, file: str, source: bytes) -> list[LineTime]:
        """Return the times in FILE, with the line numbers of SOURCE. A line that has been edited since has none."""
        measured = self.sources.get(file, source)
        old, new = lines_in(measured), lines_in(source)
        moved = ((row, moved_line(row.line, measured, source)) for row in self.lines if row.file == file)
        return [row._replace(line=to) for row, to in moved if old[row.line - 1 : row.line] == new[to - 1 : to]]

    def beside(self, baseline: "Measurement") -> list[Comparison]:
        """Pair each function with itself in BASELINE, where it may have been on another line."""
        earlier: dict[tuple[str, str], list[FunctionTime]] = defaultdict(list)
        for row in baseline.functions:
            earlier[row.file, row.function].append(row)
        pairs = []
        for row in self.functions:
            namesakes = earlier[row.file, row.function]
            before = next((each for each in namesakes if self._is_same(row, each, baseline)), None)
            if before is not None:
                namesakes.remove(before)
            pairs.append(Comparison(row, before))
        gone = sorted((row for rows in earlier.values() for row in rows), key=lambda row: -row.self_ms)
        return pairs + [Comparison(None, row) for row in gone]

    def has_code_of(self, other: "Measurement") -> bool:
        """Return whether no file was edited between the two measurements."""
        return all(other.sources.get(file, source) == source for file, source in self.sources.items())

    def line_now(self, file: str, line: int, sources: Sources) -> int:
        """Convert a LINE of this measurement to the one in SOURCES."""
        return moved_line(line, self.sources[file], sources[file]) if file in self.sources and file in sources else line

    def _is_same(self, row: FunctionTime, namesake: FunctionTime, baseline: "Measurement") -> bool:
        """Return whether two functions of one name are the same. Lambdas share a name, as methods do in Python 3.10."""
        if baseline.line_now(row.file, namesake.line, self.sources) == row.line:
            return True
        # It may have been moved in the file, which a comparison of the lines takes for two edits.
        definition = f"def {row.function.rpartition('.')[2]}("
        is_named_fully = "." in row.function and "<" not in row.function
        return is_named_fully or self.sources.get(row.file, b"").count(definition.encode()) == 1


def moved_line(line: int, before: bytes, after: bytes) -> int:
    """Convert a LINE of the source BEFORE to the source AFTER."""
    if before == after:
        return line
    table = _line_table(before, after)
    return table[line] if 0 < line < len(table) else line


_line_table = lru_cache(maxsize=32)(line_table)


def _functions_in(stack: Stack) -> list[StackStep]:
    """Leave out the zones, and Python's frozen modules, whose time is then their caller's."""
    return [step for step in stack if step[1] or step[0] == COLLECTOR]


def _ms(seconds: float) -> float:
    return round(seconds * 1000, _DIGITS)
