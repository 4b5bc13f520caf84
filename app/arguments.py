"""Reads the command line: `framescope [GAME] [options] [+command args ...] [-- the game's own arguments]`."""

import argparse
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

LARGEST_SEED = 2**32 - 1  # As PYTHONHASHSEED and numpy allow.

_OPTIONS = ("--python", "--cwd", "--seed", "--paused", "--headless", "--json")
_USAGE = """framescope [GAME] [options] [+command args ...] [-- the game's own arguments]
       framescope doctor"""
_EPILOG = """examples:
  framescope                                      open the demo
  framescope -m pygame.examples.aliens            open a pygame game
  framescope game.py --headless +step 60 +hash    run it with no window
  framescope --headless +help                     list the commands"""


class UsageError(Exception):
    """A wrong call: one message, and exit status 2."""


class PlusCommand(NamedTuple):
    head: str  # the argument that opened it, less its `+`; it may hold the whole command
    words: tuple[str, ...]  # the arguments after it, which are never split or unquoted

    def __str__(self) -> str:
        return " ".join((self.head, *self.words))


class Arguments(NamedTuple):
    game: str | None
    module: str | None
    python: str | None
    cwd: str | None
    seed: int | None
    paused: bool
    headless: bool
    json: bool
    commands: tuple[PlusCommand, ...]
    game_arguments: tuple[str, ...]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. `framescope --help` shows how to call it.")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("framescope", version("framescope"))
        parser.exit()


def _seed(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= LARGEST_SEED):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to {LARGEST_SEED}, got {text!r}")
    return int(text)


def _parser() -> _Parser:
    parser = _Parser(
        "framescope", _USAGE, "Inspect, step and tune a running Python game.", _EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False,
    )  # fmt: skip
    add = parser.add_argument
    add("game", nargs="?", metavar="GAME", help="a script, a folder with __main__.py or main.py, or module:function")
    add("-m", dest="module", metavar="MODULE", help="run a module, in place of GAME")
    add("--python", metavar="PATH", help="a pygame game's interpreter (default: a .venv or venv beside it, else ours)")
    add("--cwd", metavar="DIR", help="the game's working directory")
    add("--seed", type=_seed, metavar="N", help="for random numbers and string hashes (default: random; 0 if headless)")
    add("--paused", action="store_true", help="open paused at frame 0")
    add("--headless", action="store_true", help="run the commands with no window, then exit")
    add("--json", action="store_true", help="print one line of JSON for each +command")
    add("--version", action=_ShowVersion, nargs=0, default=argparse.SUPPRESS, help="show the version and exit")
    return parser


def parse_arguments(argv: Sequence[str]) -> Arguments:
    ours = list(argv[: argv.index("--")] if "--" in argv else argv)
    starts = [index for index, word in enumerate(ours) if word[:1] == "+" and word[1:2].isalpha()]
    options = _parser().parse_args(ours[: starts[0]] if starts else ours)
    if options.game is not None and options.module is not None:
        raise UsageError("give either GAME or -m MODULE. The game's own arguments go after `--`.")
    commands = []
    for start, end in zip(starts, [*starts[1:], len(ours)], strict=False):
        words = ours[start + 1 : end]
        if late := next((word for word in words if word in _OPTIONS), None):
            raise UsageError(f"{late} comes after a +command, but options must come before the first one.")
        commands.append(PlusCommand(ours[start][1:], tuple(word[word.startswith("++") :] for word in words)))
    return Arguments(**vars(options), commands=tuple(commands), game_arguments=tuple(argv[len(ours) + 1 :]))
