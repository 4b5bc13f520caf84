"""Replaces a built-in function with a hook that looks like it to the game."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Callable
from types import BuiltinFunctionType, ModuleType
from typing import Any


class _Hook(staticmethod):  # type: ignore[type-arg]
    """A callable that acts like a built-in: it does not bind on a class, and is copied and pickled by its name."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self

    def __reduce__(self) -> str:
        return str(vars(self)["__name__"])

    def __repr__(self) -> str:
        return repr(_replaced(self))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Report the class of a built-in, if it replaced one, so that `inspect` and `isinstance` take it for one."""
        return BuiltinFunctionType if type(_replaced(self)) is BuiltinFunctionType else _Hook

    @property
    def __signature__(self) -> inspect.Signature:
        try:
            return inspect.signature(_replaced(self))
        except ValueError:  # Many built-ins have none.
            raise AttributeError("__signature__") from None


HOOK_TYPE: type = _Hook

_installed: weakref.WeakValueDictionary[tuple[int, int], _Hook] = weakref.WeakValueDictionary()


def _replaced(hook: _Hook) -> Any:
    return vars(hook)["_replaced"]


def install_hook(module: ModuleType, name: str, function: Callable[..., Any]) -> None:
    """Set MODULE's NAME to FUNCTION, under the name, documentation and signature of what it replaces."""
    replaced = getattr(module, name, function)
    if type(replaced) is _Hook:
        replaced = _replaced(replaced)
    key = id(function), id(replaced)
    if (hook := _installed.get(key)) is not None:  # One built-in under two names, as `open` and `io.open` are.
        setattr(module, name, hook)
        return
    hook = _installed[key] = _Hook(function)
    vars(hook).update(
        _replaced=replaced,
        __module__=module.__name__,
        __name__=name,
        __qualname__=name,
        __doc__=replaced.__doc__,
        __self__=getattr(replaced, "__self__", module),
        __text_signature__=getattr(replaced, "__text_signature__", None),
    )
    setattr(module, name, hook)
