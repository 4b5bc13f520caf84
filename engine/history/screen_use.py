"""Reads a pygame game's source, to show that its drawing on the screen has no effect on anything but the picture.

It follows the screen from `set_mode` through assignments and calls, by name, and allows only uses that write to it
and ignore the result. Names are not resolved, so it errs on the side of refusing, which costs only time. Trails are
not its concern: they show in the picture, which is checked.
"""

import ast
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from .window_use import why_window_matters

_SCREEN_GIVERS = ("set_mode", "get_surface")
_WRITERS = ("blit", "blits", "fblits", "fill", "set_at")  # Most return a rectangle, which clipping changes.
_FACTS = ("get_size", "get_width", "get_height", "get_rect", "get_frect", "get_flags", "size", "width", "height")
_SHAPES = ("rect", "polygon", "circle", "ellipse", "arc", "line", "lines", "aaline", "aalines", "aacircle")
# pygame's functions that read a surface, and whose names a game may give to functions of its own.
_PYGAME_READERS = ("blit", "save", "scale", "rotate", "flip", "copy", "convert", "clear", "from_surface", "invert")
_LIBRARIES = {*sys.stdlib_module_names, "pygame", "numpy"}  # Another may fetch the screen for itself.
# These reach a value without naming it, show something other than the whole screen, or rely on dirty rectangles.
_REFUSED_NAMES = {
    "globals", "locals", "vars", "eval", "exec", "__dict__", "f_globals", "f_locals", "attrgetter", "__import__",
    "import_module", "Window", "Renderer", "RenderUpdates", "OrderedUpdates", "LayeredDirty",
}  # fmt: skip

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Place = tuple[_Function | None, str]  # A function's variable, or with None, any global or attribute of that name.


class ScreenUse:
    """Caches the verdict on the game's sources."""

    def __init__(self) -> None:
        self._sources: Sequence[tuple[str, bytes]] | None = None
        self._uses_opengl = False
        self._why = ""

    def why_drawing_matters(self, sources: Sequence[tuple[str, bytes]], uses_opengl: bool = False) -> str:
        """Return why the game may depend on its own drawing, or "" if it cannot. SOURCES are files and their texts."""
        if (sources, uses_opengl) != (self._sources, self._uses_opengl):
            self._sources, self._uses_opengl = sources, uses_opengl
            try:
                self._why = why_window_matters(sources) if uses_opengl else _Program(sources).first_objection()
            except (SyntaxError, ValueError, RecursionError):  # The game's Python may be newer than ours.
                self._why = "the game's source cannot be parsed"
        return self._why


class _Program:
    """All the versions of all the game's files, and the places in them that may hold the screen."""

    def __init__(self, sources: Sequence[tuple[str, bytes]]) -> None:
        self._own_modules = {part.removesuffix(".py") for file, _ in sources for part in PurePath(file).parts}
        self._nodes: dict[ast.AST, str] = {}  # with the name of its file
        self._parents: dict[ast.AST, ast.AST] = {}
        self._functions: dict[str, list[_Function]] = defaultdict(list)
        self._classes: dict[str, list[ast.ClassDef]] = {}
        self._variables: set[str] = set()  # A call of one of these may go to any function.
        self._reads: dict[str, list[ast.expr]] = defaultdict(list)  # by the name or the attribute that is read
        self._holders: set[_Place] = set()
        self._to_check: list[ast.expr] = []  # expressions whose value may be the screen
        for file, source in sources:
            with warnings.catch_warnings(action="ignore"):
                self._index(ast.parse(source), PurePath(file).name)

    def first_objection(self) -> str:
        """Return where the screen may be read, or "" if it is only ever written to."""
        for node in self._nodes:
            if what := self._refusal_of(node):
                return f"{self._where(node)} {what}"
        for name in _SCREEN_GIVERS:
            for read in self._reads[name]:
                call = self._parents[read]
                if not (isinstance(call, ast.Call) and call.func is read):
                    return f"{self._where(read)} passes {name} on"
                self._to_check.append(call)
        if not self._reads["set_mode"]:
            return "the game's own code does not open the screen"
        while self._to_check:
            use = self._to_check.pop()
            if not self._is_harmless(use):
                return f"{self._where(use)} may read the screen, or the result of drawing on it"
        return ""

    def _index(self, tree: ast.Module, file: str) -> None:
        for node in ast.walk(tree):
            self._nodes[node] = file
            self._parents.update(dict.fromkeys(ast.iter_child_nodes(node), node))
            if isinstance(node, _Function):
                self._functions[node.name].append(node)
            elif isinstance(node, ast.ClassDef):
                self._classes.setdefault(node.name, []).append(node)
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                self._reads[_last_name(node)].append(node)
            elif isinstance(node, ast.Name | ast.Attribute):
                self._variables.add(_last_name(node))
            elif isinstance(node, ast.arg):
                self._variables.add(node.arg)
            elif isinstance(node, ast.alias) and node.asname:
                self._variables.add(node.asname)

    def _where(self, node: ast.AST) -> str:
        return f"{self._nodes[node]}:{getattr(node, 'lineno', 1)}"

    def _refusal_of(self, node: ast.AST) -> str:
        """Return what NODE does that puts the screen beyond this analysis, or ""."""
        match node:
            case ast.Name(id=name) if name in _REFUSED_NAMES and name not in self._classes:
                return f"uses {name}"
            case ast.Attribute(attr=name) if name in _REFUSED_NAMES:
                return f"uses {name}"
            case ast.alias(name=name, asname=str()) if name in _REFUSED_NAMES or name in _SCREEN_GIVERS:
                return f"renames {name}"
            case ast.ImportFrom(module="pygame.display") | ast.alias(name="display" | "pygame.display", asname=str()):
                return "renames pygame.display"
            case ast.Import(names=names):
                return self._foreign([alias.name for alias in names])
            case ast.ImportFrom(module=str(module), level=0):
                return self._foreign([module])
            case ast.Call(func=ast.Name("getattr"), args=[_, name, *_]) if not isinstance(name, ast.Constant):
                return "computes the name of an attribute"
            case ast.Call(func=ast.Attribute(owner, "update"), args=[_, *_]) if _last_name(owner) == "display":
                return "updates parts of the screen"
        return ""

    def _foreign(self, modules: list[str]) -> str:
        packages = {module.partition(".")[0] for module in modules} - _LIBRARIES - self._own_modules
        return f"imports {min(packages)}" if packages else ""

    def _is_harmless(self, use: ast.expr) -> bool:
        """Return whether USE only writes to the screen, or moves it to places that are then checked in turn."""
        parent = self._parents[use]
        match parent:
            case ast.Expr() | ast.Compare(ops=[ast.Is() | ast.IsNot()]) | ast.If() | ast.UnaryOp(op=ast.Not()):
                return True
            case ast.Attribute(attr=name):
                return name in _FACTS or (name in _WRITERS and self._is_statement_call(parent))
            case ast.Assign(targets=targets):
                return all(map(self._hold_in, targets))
            case ast.Tuple(elts=values):
                return self._hold_unpacked(self._parents[parent], values, values.index(use))
            case ast.AnnAssign(target=target):
                return self._hold_in(target)
            case ast.keyword(arg=str(name)):
                return self._pass_to(self._parents[parent], None, name)
            case ast.Call(args=arguments) if use in arguments:
                index = arguments.index(use)
                is_known = not any(isinstance(argument, ast.Starred) for argument in arguments[:index])
                return is_known and self._pass_to(parent, index, "")
        return False

    def _is_statement_call(self, function: ast.expr) -> bool:
        """Return whether FUNCTION is called, and its result is thrown away."""
        call = self._parents[function]
        return isinstance(call, ast.Call) and call.func is function and isinstance(self._parents[call], ast.Expr)

    def _pass_to(self, call: ast.AST, index: int | None, keyword: str) -> bool:
        """Follow the screen into CALL, as the argument at INDEX or else as KEYWORD."""
        if not isinstance(call, ast.Call):
            return False
        name = _last_name(call.func)
        owner = call.func.value if isinstance(call.func, ast.Attribute) else None
        if owner is not None and _last_name(owner) == "draw" and name in _SHAPES and not self._functions[name]:
            return index == 0 and self._is_statement_call(call.func)
        functions = self._functions[name]
        for definition in self._classes.get(name, ()):
            own = [each for each in self._functions["__init__"] if self._parents[each] is definition]
            if not own:
                return False
            functions = functions + own
        is_unknown = not functions or self._may_be_pygames(name, owner)
        if name in self._variables or (is_unknown and name != "draw"):  # A sprite group's `draw` only writes.
            return False
        for function in functions:
            if function.args.vararg or function.args.kwarg or any(map(_is_unknown_decorator, function.decorator_list)):
                return False
            positional = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
            for parameter in [keyword] if index is None else self._parameters(function, positional, index, owner):
                self._hold((function, parameter))
        return True

    def _may_be_pygames(self, name: str, owner: ast.expr | None) -> bool:
        """Return whether a call of NAME may go to pygame, though the game has a function of that name too."""
        while isinstance(owner, ast.Attribute):
            owner = owner.value
        return name in _PYGAME_READERS or (isinstance(owner, ast.Name) and owner.id in ("pygame", "pg"))

    def _parameters(self, function: _Function, names: list[str], index: int, owner: ast.expr | None) -> list[str]:
        """Return those of FUNCTION's parameter NAMES that the argument at INDEX may become."""
        is_static = any(_last_name(decorator) == "staticmethod" for decorator in function.decorator_list)
        if is_static or not isinstance(self._parents[function], ast.ClassDef):
            return names[index : index + 1]
        may_be_unbound = owner is not None and index > 0 and _last_name(owner) in self._classes
        return names[index + (not may_be_unbound) : index + 2]

    def _hold_unpacked(self, statement: ast.AST, values: list[ast.expr], index: int) -> bool:
        """Follow the one of VALUES at INDEX through a STATEMENT such as `screen, clock = ...`."""
        match statement:
            case ast.Assign(targets=[ast.Tuple(elts=targets)]) if len(targets) == len(values):
                is_starred = any(isinstance(each, ast.Starred) for each in (*targets, *values))
                return not is_starred and self._hold_in(targets[index])
        return False

    def _hold_in(self, target: ast.expr) -> bool:
        if isinstance(target, ast.Name):
            self._hold((self._scope_of(target), target.id))
        elif isinstance(target, ast.Attribute):
            self._hold((None, target.attr))
            # A property's setter would get it, and a group would draw a sprite's image.
            return not self._functions[target.attr] and target.attr != "image"
        return isinstance(target, ast.Name)

    def _hold(self, place: _Place) -> None:
        """Note that PLACE may hold the screen, and queue all that reads it."""
        if place in self._holders:
            return
        self._holders.add(place)
        function, name = place
        for read in self._reads[name]:
            if function is None:
                is_same = isinstance(read, ast.Attribute) or self._scope_of(read) is None
            else:
                is_same = isinstance(read, ast.Name) and function in self._functions_round(read)
            if is_same:
                self._to_check.append(read)
        if function is None:
            self._follow_other_names(name)

    def _follow_other_names(self, name: str) -> None:
        """Follow a global or an attribute NAME through `import ... as` and `getattr`."""
        for node in self._nodes:
            match node:
                case ast.alias(asname=other) if node.name == name:
                    self._hold((None, other or name))
                case ast.Call(func=ast.Name("getattr"), args=[_, ast.Constant(value), *_]) if value == name:
                    self._to_check.append(node)

    def _functions_round(self, node: ast.AST) -> Iterator[_Function]:
        while node in self._parents:
            node = self._parents[node]
            if isinstance(node, _Function):
                yield node

    def _scope_of(self, node: ast.expr) -> _Function | None:
        """Return the function whose parameter NODE names. Any other variable counts as global, which is safe."""
        name = _last_name(node)
        child: ast.AST = node
        while (parent := self._parents.get(child)) is not None and not isinstance(parent, ast.ClassDef):
            if isinstance(parent, _Function) and child in parent.body:
                arguments = parent.args
                is_parameter = any(each.arg == name for each in (*arguments.posonlyargs, *arguments.args))
                return parent if is_parameter else None
            child = parent
        return None


def _last_name(node: ast.AST) -> str:
    """Return the last part of a dotted name, or "" for any other expression."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _is_unknown_decorator(decorator: ast.expr) -> bool:
    return _last_name(decorator) not in ("staticmethod", "classmethod", "abstractmethod", "override")
