"""Inserts hooks in a module's syntax tree, which show the checks its loops, its changes to objects and its files.

No hook changes what the game computes, and every node keeps its line.
"""

from __future__ import annotations

import ast
import builtins
import copy
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, Literal, NamedTuple

from ..source.instrument import FUNCTIONS
from .observer import Observer
from .statements import ITEM, Chain, chain_of, chains_in

Action = Literal["add", "remove", "insert", "store", "update", "make"]

_LOOP = "__framescope_loop__"
_TOUCH = "__framescope_touch__"
_STORE_ITEM = "__framescope_store_item__"
_BEFORE = "__framescope_before__"
_AFTER = "__framescope_after__"
_READ = "__framescope_read__"
_METHODS: dict[str, Action] = {
    **dict.fromkeys(("append", "appendleft", "extend", "add", "setdefault"), "add"),
    **dict.fromkeys(("remove", "pop", "popleft", "clear", "discard"), "remove"),
    **dict.fromkeys(("update", "scale_to_length", "from_polar"), "store"),
    "insert": "insert",
}
_READERS = ("open", "read_text", "read_bytes")
# These compile a function from its bytecode, and would not know our hooks.
_COMPILERS = frozenset(("numba", "taichi", "jax", "torch", "cython", "warp"))


class Site(NamedTuple):
    """A place in the source that changes an object."""

    action: Action
    chain: Chain  # of the object, or () if it has none
    file: str
    line: int
    is_scaling: bool = False  # whether it is an update by `*=` or `/=`


Listener = Callable[[Any, Site, FrameType], None]


class SourceHooks:
    """Rewrites each module as it is compiled, and passes on what the inserted calls see."""

    def __init__(self, observer: Observer) -> None:
        self.sites: list[Site] = []
        self.have_run: set[int] = set()  # by their indexes
        self.listeners: dict[int, tuple[Listener, ...]] = {}  # by the id of an object, which the listener keeps alive
        self.on_loop: Callable[[Any], Any] = lambda items: items  # It returns what the loop is to go over.
        self.on_item_store: Callable[[Any], Any] = lambda value: value  # It returns what the item is to be stored in.
        self.on_update: Callable[[int, Any, Any, bool], None] = lambda site, value, root, is_done: None
        self.on_read: Callable[[FrameType, Any], None] = lambda caller, file: None
        self._observer = observer
        hooks = {_LOOP: self._loop, _TOUCH: self._touch, _BEFORE: self._before, _AFTER: self._after, _READ: self._read}
        vars(builtins).update({**hooks, _STORE_ITEM: self._store_item})
        observer.codebase.numbers.rewrite = self._rewrite

    def listen(self, value: Any, listener: Listener) -> None:
        """Call LISTENER whenever the game is about to change VALUE, or makes an instance of the class VALUE."""
        self.listeners[id(value)] = (*self.listeners.get(id(value), ()), listener)

    def stop_listening(self, value: Any, listener: Listener) -> None:
        key = id(value)
        if rest := tuple(other for other in self.listeners.pop(key, ()) if other != listener):
            self.listeners[key] = rest

    def _rewrite(self, root: ast.Module, file: str) -> ast.Module:
        try:
            rewritten: ast.Module = _Rewriter(self.sites, file, _uses_compiler(root)).visit(_cloned(root))
        except RecursionError:
            return root
        return ast.fix_missing_locations(rewritten)

    def _loop(self, items: Any) -> Any:
        return self.on_loop(items)

    def _touch(self, value: Any, index: int, depth: int = 1) -> Any:
        self.have_run.add(index)
        for listener in self.listeners.get(id(value), ()):
            try:
                listener(value, self.sites[index], sys._getframe(depth))
            except Exception:
                self._observer.failed()
        return value

    def _store_item(self, value: Any) -> Any:
        return self.on_item_store(value)

    def _before(self, index: int, value: Any, root: Any, may_be_in_place: bool) -> None:
        if may_be_in_place and type(value) is not int and type(value) is not float:
            self._touch(value, index, 2)
        self._update(index, value, root, False)

    def _after(self, index: int, value: Any, root: Any) -> None:
        self._update(index, value, root, True)

    def _update(self, index: int, value: Any, root: Any, is_done: bool) -> None:
        try:
            self.on_update(index, value, root, is_done)
        except Exception:
            self._observer.failed()

    def _read(self, file: Any) -> Any:
        try:
            self.on_read(sys._getframe(1), file)
        except Exception:
            self._observer.failed()
        return file


class _Rewriter(ast.NodeTransformer):
    """Inserts the hooks, and adds to SITES."""

    def __init__(self, sites: list[Site], file: str, spares_functions: bool) -> None:
        self._sites = sites
        self._file = file
        self._spares_functions = spares_functions
        self._passing_names: set[str] | None = None  # In a function with no main loop: those that outlive its call.

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        # A class body looks names up in a namespace of its own, which may answer for any name.
        if not (self._spares_functions and node.decorator_list):
            for statement in node.body:
                if isinstance(statement, ast.ClassDef):
                    self.visit_ClassDef(statement)
                elif isinstance(statement, FUNCTIONS) and not (self._spares_functions and statement.decorator_list):
                    self._rewrite_function(statement)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        if not self._spares_functions:
            self._rewrite_function(node)
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        node.iter = _call(_LOOP, node.iter, node.iter)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        chain = chain_of(node.value)
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = self._touched(node.value, "store", chain)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        chain = chain_of(node.value)
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            is_removal = isinstance(node.ctx, ast.Del) or isinstance(node.slice, ast.Slice)
            node.value = self._touched(node.value, "remove" if is_removal else "store", chain)
        if isinstance(node.ctx, ast.Store):
            node.value = _call(_STORE_ITEM, node.value, node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = node.func
        self.generic_visit(node)
        name = function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")
        if name in _READERS and not _may_write(node):
            if node.args and not isinstance(node.args[0], ast.Starred):
                node.args[0] = _call(_READ, node, node.args[0])
            elif isinstance(function, ast.Attribute):
                function.value = _call(_READ, node, function.value)
        elif isinstance(function, ast.Attribute) and (name in _METHODS or name.endswith("_ip")):
            function.value = self._touched(function.value, _METHODS.get(name, "store"), chain_of(function.value))
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        return self._around_update(node, node.target)

    def visit_Assign(self, node: ast.Assign) -> Any:
        chain = chain_of(node.targets[0])
        # A value with a condition may not read its target, which then need not exist.
        is_plain = not any(isinstance(part, _CONDITIONAL) for part in ast.walk(node.value))
        reads_itself = any(read[: len(chain)] == chain for read in chains_in(node.value))
        is_update = len(node.targets) == 1 and chain and ITEM not in chain and is_plain and reads_itself
        return self._around_update(node, node.targets[0]) if is_update else self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> Any:
        function = node.value.func if isinstance(node.value, ast.Call) else None
        if isinstance(function, ast.Attribute) and function.attr in ("move_ip", "move_towards_ip"):
            return self._around_update(node, function.value, is_own_object=True)
        return self.generic_visit(node)

    def _rewrite_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        outer = self._passing_names
        parts = list(ast.walk(node))
        declared = {name for part in parts if isinstance(part, (ast.Global, ast.Nonlocal)) for name in part.names}
        has_loop = any(isinstance(part, ast.While) for part in parts)
        self._passing_names = None if has_loop else declared
        node.body = self.generic_visit(ast.Module(node.body, [])).body  # type: ignore[attr-defined]
        self._passing_names = outer
        if node.name == "__init__" and node.args.args:
            kind = ast.Attribute(ast.Name(node.args.args[0].arg, ast.Load()), "__class__", ast.Load())
            first = 0 if ast.get_docstring(node, clean=False) is None else 1
            hook = ast.Expr(self._touched(ast.copy_location(kind, node.body[0]), "make", ()))
            node.body.insert(first, ast.copy_location(hook, node.body[0]))

    def _around_update(self, node: ast.stmt, target: ast.expr, is_own_object: bool = False) -> Any:
        """Put hooks before and after NODE, which gives TARGET a value that is computed from its old one."""
        chain = chain_of(target)
        if not chain or not all(isinstance(part, _HARMLESS) for part in ast.walk(target)):
            return self.generic_visit(node)
        value = _cloned(target)
        value.ctx = ast.Load()
        is_augmented = isinstance(node, ast.AugAssign)
        is_scaling = isinstance(getattr(node, "op", None), (ast.Mult, ast.Div))
        index = self._add(Site("update", chain, self._file, node.lineno, is_scaling))
        self.generic_visit(node)
        is_passing = len(chain) == 1 and self._passing_names is not None and chain[0] not in self._passing_names
        if is_passing and not is_own_object:
            touch = ast.Expr(_call(_TOUCH, node, value, index))
            return [ast.copy_location(touch, node), node] if is_augmented else node
        root = ast.Name(chain[0], ast.Load()) if len(chain) > 1 or is_own_object else ast.Constant(None)
        before = ast.Expr(_call(_BEFORE, node, index, value, root, ast.Constant(is_augmented)))
        after = ast.Expr(_call(_AFTER, node, index, value, root))
        return [ast.copy_location(before, node), node, ast.copy_location(after, node)]

    def _touched(self, value: ast.expr, action: Action, chain: Chain) -> ast.expr:
        return _call(_TOUCH, value, value, self._add(Site(action, chain, self._file, value.lineno)))

    def _add(self, site: Site) -> ast.expr:
        self._sites.append(site)
        return ast.Constant(len(self._sites) - 1)


_CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.comprehension)
_HARMLESS = (ast.Name, ast.Attribute, ast.Subscript, ast.Constant, ast.expr_context)  # to evaluate a second time


def _call(hook: str, like: ast.AST, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), list(arguments), []), like)


def _cloned(node: Any) -> Any:
    """Return a copy of the tree NODE. Unlike `deepcopy`, it leaves constants and other attributes alone."""
    if isinstance(node, list):
        return list(map(_cloned, node))
    if not isinstance(node, ast.AST):
        return node
    twin = copy.copy(node)
    for name, field in ast.iter_fields(node):
        setattr(twin, name, _cloned(field))
    return twin


def _uses_compiler(root: ast.Module) -> bool:
    imports = [node for node in ast.walk(root) if isinstance(node, (ast.Import, ast.ImportFrom))]
    names = [getattr(node, "module", None) or alias.name for node in imports for alias in node.names]
    return any(name.partition(".")[0] in _COMPILERS for name in names)


def _may_write(call: ast.Call) -> bool:
    modes = [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    return any(getattr(mode, "value", None) not in ("r", "rb", "rt") for mode in modes)
