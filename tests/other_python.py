"""Runs the hosted games of the tests under another interpreter, for `dev.py test --python PATH`.

Tests that cannot start a game are deselected, and one that starts a native game is skipped at that point.
"""

import os
import sys
from pathlib import Path
from types import CodeType, FunctionType

import pytest

from framescope.app.arguments import UsageError, parse_arguments
from framescope.app.locate import locate

CHOSEN = os.environ.get("FRAMESCOPE_TEST_PYTHON")
GAME_PYTHON = CHOSEN or sys.executable  # A test that runs a game bare, to compare, must use this too.

_TESTS = str(Path(__file__).parent)
_may_skip = False


def with_game_python(words, cwd=None):
    """Return the command-line WORDS, with the chosen interpreter added if they start a hosted game."""
    global _may_skip
    words = [str(word) for word in words]
    if not CHOSEN:
        return words
    here = Path.cwd()
    try:
        os.chdir(cwd or here)
        arguments = parse_arguments(words)
        spec = locate(arguments)
    except (UsageError, SystemExit):  # The test is about this mistake, or about `--help`.
        return words
    finally:
        os.chdir(here)
    if spec.kind == "native":
        if _may_skip:
            pytest.skip("a native game runs in Framescope's own interpreter")
        return words
    _may_skip = False
    if arguments.python or spec.python != Path(sys.executable):  # The test has chosen one itself.
        return words
    end = next((index for index, word in enumerate(words) if word == "--" or word.startswith("+")), len(words))
    return [*words[:end], "--python", CHOSEN, *words[end:]]


def begin_test(item):
    """Decide whether the test may be skipped when it starts a native game.

    One that mentions a hosted game is never skipped, because it may start that after the native one.
    """
    global _may_skip
    code = item.function.__code__
    _may_skip = "hosted" not in code.co_names and "pygame" not in code.co_consts


def may_start_a_game(item):
    """Return whether the test, its fixtures or the test helpers that they name lead to `with_game_python`."""
    fixtures = item._fixtureinfo.name2fixturedefs.values()
    pending = [item.function, *(definitions[-1].func for definitions in fixtures)]
    visited = set()
    while pending:
        function = pending.pop()
        if function is with_game_python:
            return True
        if function not in visited:
            visited.add(function)
            pending += _helpers_named_by(function)
    return False


def _helpers_named_by(function):
    while hasattr(function, "__wrapped__") or hasattr(function, "hypothesis"):
        function = function.hypothesis.inner_test if hasattr(function, "hypothesis") else function.__wrapped__
    if not isinstance(function, FunctionType) or not function.__code__.co_filename.startswith(_TESTS):
        return []
    helpers = []
    for name in _names_in(function.__code__):
        value = function.__globals__.get(name)
        candidates = vars(value).values() if isinstance(value, type) else [value]
        helpers += [candidate for candidate in candidates if isinstance(candidate, FunctionType)]
    return helpers


def _names_in(code):
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
