"""Opens a file in the user's editor, at a line."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

# The arguments that open a file at a line, for each graphical editor. They are looked for in this order.
_ARGUMENTS = {
    **dict.fromkeys(("code", "codium", "cursor"), "--goto {file}:{line}"),
    **dict.fromkeys(("subl", "zed"), "{file}:{line}"),
    **dict.fromkeys(("pycharm", "pycharm64", "charm", "kate"), "--line {line} {file}"),
    "notepad++": "-n{line} {file}",
    **dict.fromkeys(("gedit", "gnome-text-editor", "geany", "gvim", "mvim", "emacsclient", "emacs"), "+{line} {file}"),
}
# On these systems, opening a Python file as the desktop would may run it.
_TEXT_EDITORS = {"win32": ["notepad"], "darwin": ["open", "-t"]}


def editor_command(file: str, line: int) -> list[str]:
    """Return the command that opens the file at the line, or nothing if no editor is known.

    Raise `ValueError` if FRAMESCOPE_EDITOR cannot be split into words.
    """
    words = _split(os.environ.get("FRAMESCOPE_EDITOR", ""))
    if len(words) == 1 or (words and not any("{file}" in word for word in words)):
        words += _ARGUMENTS.get(_editor_name(words[0]), "{file}").split()
    words = words or _installed_editor()
    return [word.replace("{line}", str(line)).replace("{file}", file) for word in words]


def open_in_editor(file: str, line: int) -> str:
    """Open FILE at LINE in the user's editor. Return an error message, or "" on success."""
    advice = "Set FRAMESCOPE_EDITOR to a command such as `code --goto {file}:{line}`."
    try:
        words = editor_command(file, line)
    except ValueError as error:
        return f"FRAMESCOPE_EDITOR: {error}. {advice}"
    if words:
        return "" if _start(words) else f"{words[0]} could not be started. {advice}"
    if sys.platform in _TEXT_EDITORS:
        _start([*_TEXT_EDITORS[sys.platform], file])
    else:
        QDesktopServices.openUrl(QUrl.fromLocalFile(file))
    return f"No editor is known that can go to line {line}. {advice}"


def _split(command: str) -> list[str]:
    """Split COMMAND into words as a shell would. On Windows, only double quotes are special."""
    if os.path.isfile(command):  # A path with spaces needs no quotes.
        return [command]
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""
        lexer.quotes = '"'
    return list(lexer)


def _editor_name(program: str) -> str:
    name = os.path.basename(program)
    return os.path.splitext(name)[0].lower() if sys.platform == "win32" else name


def _installed_editor() -> list[str]:
    """Return the command of the first known editor that is installed, trying VISUAL and EDITOR first."""
    preferred = []
    for variable in ("VISUAL", "EDITOR"):
        with contextlib.suppress(ValueError):
            preferred += _split(os.environ.get(variable, ""))[:1]
    for program in (*preferred, *_ARGUMENTS):
        name = _editor_name(program)
        if name in _ARGUMENTS and shutil.which(program):
            return [program, *_ARGUMENTS[name].split()]
    return []


def _start(words: list[str]) -> bool:
    """Start a program that may outlive us, and return whether it has started."""
    program = shutil.which(words[0]) or words[0]
    if sys.platform == "win32" and program.lower().endswith((".cmd", ".bat")):  # `code` is one.
        # cmd.exe reads this line, and would take the & of a folder such as R&D for the start of another command.
        line = " ".join(f'"{word}"' for word in (program, *words[1:]))
        nothing = subprocess.DEVNULL
        try:
            subprocess.Popen(
                line, stdin=nothing, stdout=nothing, stderr=nothing, creationflags=subprocess.CREATE_NO_WINDOW
            )
        except OSError:
            return False
        return True
    has_started, _ = QProcess.startDetached(program, words[1:])
    return has_started
