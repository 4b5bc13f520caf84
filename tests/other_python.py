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
    """A test that mentions a hosted game may start one after a native one, so it is never skipped."""
    global _may_skip
    code = item.function.__code__
    _may_skip = "hosted" not in code.co_names and "pygame" not in code.co_consts


def may_start_a_game(item):
    """Whether the test, its fixtures or the test helpers that they name lead to `with_game_python`."""
    fixtures = item._fixtureinfo.name2fixturedefs.values()
    todo = [item.function, *(definitions[-1].func for definitions in fixtures)]
    seen = set()
    while todo:
        function = todo.pop()
        if function is with_game_python:
            return True
        if function not in seen:
            seen.add(function)
            todo += _helpers_named_by(function)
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
        helpers += [each for each in candidates if isinstance(each, FunctionType)]
    return helpers


def _names_in(code):
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
