"""The tree that both kinds of profile come as. Calls of one function from one place in it are merged."""

from __future__ import annotations

from types import CodeType
from typing import Any

from ..observations import CallTree
from .stacks import function_key

COLLECTOR = "garbage collector"

DEEPEST = 80

_MAX_CHILDREN = 60


class Node:
    """One function, zone or wait in the tree, with its time and its callees."""

    __slots__ = ("calls", "children", "file", "line", "lines", "name", "seconds")

    def __init__(self, name: str, file: str = "", line: int = 0) -> None:
        self.name = name
        self.file = file
        self.line = line
        self.seconds = 0.0
        self.calls = 0
        self.children: dict[Any, Node] = {}
        self.lines: dict[int, float] = {}  # how long it was seen at each

    def of_code(self, code: CodeType) -> Node:
        """Return the child for a function, adding it if it is new."""
        if (key := id(code)) not in self.children:
            self.children[key] = Node(*function_key(code))
        return self.children[key]

    def named(self, name: str) -> Node:
        """Return the child for a zone, a wait or the collector, adding it if it is new."""
        if name not in self.children:
            self.children[name] = Node(name)
        return self.children[name]

    def plain(self, depth: int = 0) -> CallTree:
        """Return the tree as JSON data, longest child first. A function's line is the one where it spent longest."""
        children = sorted(self.children.values(), key=lambda each: (-each.seconds, -each.calls))
        children = children[:_MAX_CHILDREN] if depth < DEEPEST else []
        line = max(self.lines, key=self.lines.__getitem__, default=self.line)
        tree: CallTree = {
            "name": self.name,
            "file": self.file,
            "line": line,
            "ms": round(self.seconds * 1000, 4),
            "children": [child.plain(depth + 1) for child in children],
        }
        if self.calls:
            tree["calls"] = self.calls
        return tree
