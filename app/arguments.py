"""Reads the command line: `framescope [GAME] [options] [+command args ...] [-- the game's own arguments]`."""

import argparse
from collections.abc import Sequence
from typing import Literal, NamedTuple, NoReturn

from framescope.engine.probe.toolkit_table import TOOLKITS

LARGEST_SEED = 2**32 - 1  # As PYTHONHASHSEED and numpy allow.

_MODES: dict[str, Literal["inspect", "play", "attach"]] = {"play": "play", "attach": "attach"}
_PLAY_OPTIONS = dict.fromkeys(("listen", "dedicated"), "play GAME")
# For each mode, the options that it does not take, and the usage that each one belongs to.
_INVALID_OPTIONS = {
    "inspect": {**_PLAY_OPTIONS, "token_file": "attach"},
    "play": {"token_file": "attach", "replay": "GAME", "breaks": "GAME"},
    "attach": {
        **_PLAY_OPTIONS,
        **dict.fromkeys(("module", "python", "toolkit", "cwd", "seed", "replay", "record", "breaks"), "GAME"),
    },
}
_USAGE = """framescope [GAME] [options] [+command args ...] [-- the game's own arguments]
       framescope play GAME [options] [+command args ...] [-- the game's own arguments]
       framescope attach [PORT] [options] [+command args ...]
       framescope mcp
       framescope dap
       framescope doctor"""
_EPILOG = """examples:
  framescope                                      open the demo
  framescope -m pygame.examples.aliens            open a pygame game
  framescope game.py --headless +step 60 +hash    run it with no window
  framescope --headless +help                     list the commands
  framescope play game.py --listen                run it in a window of its own
  framescope game.py --replay crash.fsrec         open it just before a recorded crash
  framescope attach                               inspect that game as it runs"""


class UsageError(Exception):
    """A mistake on the command line. It is reported in one message, with exit status 2."""


class PlusCommand(NamedTuple):
    """One `+command` of the command line."""

    head: str  # its first argument without the `+`, which may hold the whole command
    words: tuple[str, ...]  # the arguments after it, which are never split or unquoted

    def __str__(self) -> str:
        return " ".join((self.head, *self.words))


class Arguments(NamedTuple):
    """The parsed command line."""

    mode: Literal["inspect", "play", "attach"]
    port: int | None  # to attach to
    listen: int | None  # 0 means the default port, or any free one if that is taken
    dedicated: bool
    token_file: str | None
    game: str | None
    module: str | None
    python: str | None
    toolkit: str | None
    cwd: str | None
    seed: int | None
    paused: bool
    headless: bool
    json: bool
    replay: str | None
    record: str | None
    breaks: list[str]
    commands: tuple[PlusCommand, ...]
    game_arguments: tuple[str, ...]


class _Parser(argparse.ArgumentParser):
    """An argument parser that raises `UsageError` in place of exiting."""

    def long_options(self) -> set[str]:
        """Return the `--` options that set a value, which leaves out --help and --version."""
        actions = [action for action in self._actions if action.default is not argparse.SUPPRESS]
        return {flag for action in actions for flag in action.option_strings if flag.startswith("--")}

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. `framescope --help` shows how to call it.")


class _ShowVersion(argparse.Action):
    """Prints the version, which is looked up only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("framescope", version("framescope"))
        parser.exit()


def _seed(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= LARGEST_SEED):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to {LARGEST_SEED}, got {text!r}")
    return int(text)


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 6 and int(text) < 65536):
        raise argparse.ArgumentTypeError(f"expected a port from 1 to 65535, got {text!r}")
    return int(text)


def _parser() -> _Parser:
    parser = _Parser(
        "framescope",
        _USAGE,
        "Inspect, step and tune a running Python game.",
        _EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "game",
        nargs="?",
        metavar="GAME",
        help="a script, a folder with __main__.py or main.py, a .pyxapp, or module:function",
    )
    add("-m", dest="module", metavar="MODULE", help="run a module, in place of GAME")
    add("--python", metavar="PATH", help="a hosted game's interpreter (default: a .venv or venv beside it, else ours)")
    add("--toolkit", choices=TOOLKITS, help="a hosted game's library, if its imports do not show it")
    add("--cwd", metavar="DIR", help="the game's working directory")
    add("--seed", type=_seed, metavar="N", help="for random numbers and string hashes (default: random; 0 if headless)")
    add("--paused", action="store_true", help="open paused at frame 0")
    add("--headless", action="store_true", help="run the commands with no window, then exit")
    add("--json", action="store_true", help="print one line of JSON for each +command")
    add("--replay", metavar="FILE", help="load a recording (.fsrec) as the history")
    add("--record", metavar="FILE", help="write a recording as the game runs, which survives a crash")
    add("--break", dest="breaks", action="append", metavar="FILE:LINE", help="stop at that line, even while loading")
    add("--listen", type=_port, nargs="?", const=0, metavar="PORT", help="play: let an inspector attach, on loopback")
    add("--dedicated", action="store_true", help="play: with no window, GL or sound")
    add("--token-file", metavar="FILE", help="attach: the game's token, if it is on another machine")
    add("--version", action=_ShowVersion, nargs=0, default=argparse.SUPPRESS, help="show the version and exit")
    return parser


def parse_arguments(argv: Sequence[str]) -> Arguments:
    """Parse the command line. Raise `UsageError` if it is wrong."""
    own_words = list(argv[: argv.index("--")] if "--" in argv else argv)
    starts = [index for index, word in enumerate(own_words) if word[:1] == "+" and word[1:2].isalpha()]
    parser = _parser()
    mode, options = _read_options(parser, own_words[: starts[0]] if starts else own_words)
    if options.game is not None and options.module is not None:
        raise UsageError("give either GAME or -m MODULE. The game's own arguments go after `--`.")
    commands = []
    for start, end in zip(starts, [*starts[1:], len(own_words)], strict=False):
        words = own_words[start + 1 : end]
        late = next((word for word in words if word in parser.long_options()), None)
        if late:
            raise UsageError(f"{late} comes after a +command, but options must come before the first one.")
        commands.append(
            PlusCommand(own_words[start][1:], tuple(word[1:] if word.startswith("++") else word for word in words))
        )
    if mode == "attach" and len(own_words) < len(argv):
        raise UsageError("a game that is running already takes no arguments.")
    return Arguments(mode, **vars(options), commands=tuple(commands), game_arguments=tuple(argv[len(own_words) + 1 :]))


def _read_options(parser: _Parser, words: list[str]) -> tuple[Literal["inspect", "play", "attach"], argparse.Namespace]:
    mode = _MODES.get(words[0], "inspect") if words else "inspect"
    if mode != "inspect":
        words = words[1:]
    # In `--listen game.py`, the word after the option is the game, not a port.
    words = [
        "--listen=0" if word == "--listen" and not following.isdigit() else word
        for word, following in zip(words, [*words[1:], ""], strict=False)
    ]
    options = parser.parse_args(words)
    given = {name for name, value in vars(options).items() if value is not None and value is not False}
    wrong = sorted(given & set(_INVALID_OPTIONS[mode]))
    if wrong:
        flag = {"module": "-m", "breaks": "--break"}.get(wrong[0], "--" + wrong[0].replace("_", "-"))
        raise UsageError(f"{flag} is for `framescope {_INVALID_OPTIONS[mode][wrong[0]]}`.")
    options.port = None
    options.breaks = options.breaks or []
    if mode == "attach" and options.game is not None:
        try:
            options.port = _port(options.game)
            options.game = None
        except argparse.ArgumentTypeError as error:
            raise UsageError(f"attach: {error}. For another machine, use an SSH tunnel.") from None
    if options.listen is not None and options.headless:  # A headless run would exit, so it becomes a dedicated one.
        options.headless = False
        options.dedicated = True
    return mode, options
