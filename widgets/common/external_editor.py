"""Opens a file in the user's editor, at a line."""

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
    **dict.fromkeys(("pycharm", "charm", "kate"), "--line {line} {file}"),
    **dict.fromkeys(("gedit", "gnome-text-editor", "geany", "gvim", "mvim", "emacsclient", "emacs"), "+{line} {file}"),
    "pycharm64": "--line {line} {file}",
    "notepad++": "-n{line} {file}",
}


def editor_command(file: str, line: int) -> list[str]:
    """Return the command that opens the file at the line, or nothing if no editor is known.

    Raise `ValueError` if FRAMESCOPE_EDITOR cannot be split into words.
    """
    words = _split(os.environ.get("FRAMESCOPE_EDITOR", ""))
    if len(words) == 1 or (words and not any("{file}" in word for word in words)):
        words += _ARGUMENTS.get(_editor_name(words[0]), "{file}").split()
    words = words or _installed_editor()
    return [word.replace("{line}", str(line)).replace("{file}", file) for word in words]


def _split(command: str) -> list[str]:
    """Split COMMAND into words as a shell would. On Windows a backslash is part of a path, and escapes nothing."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""
        lexer.quotes = '"'
    return list(lexer)


def _editor_name(program: str) -> str:
    """Return the name in `_ARGUMENTS` that PROGRAM would have."""
    name = os.path.basename(program)
    return os.path.splitext(name)[0].lower() if sys.platform == "win32" else name


def _installed_editor() -> list[str]:
    """Return the command of the first known editor that is installed, trying VISUAL and EDITOR first."""
    preferred = [os.environ.get(name, "").partition(" ")[0] for name in ("VISUAL", "EDITOR")]
    for program in (*preferred, *_ARGUMENTS):
        name = _editor_name(program)
        if name in _ARGUMENTS and shutil.which(program):
            return [program, *_ARGUMENTS[name].split()]
    return []


def open_in_editor(file: str, line: int) -> str:
    """Open FILE at LINE in the user's editor. Return an error message, or "" on success."""
    advice = "Set FRAMESCOPE_EDITOR to a command such as `code --goto {file}:{line}`."
    try:
        words = editor_command(file, line)
    except ValueError as error:
        return f"FRAMESCOPE_EDITOR: {error}. {advice}"
    if not words:
        QDesktopServices.openUrl(QUrl.fromLocalFile(file))
        return f"No editor is known that can go to line {line}. {advice}"
    return "" if _start(words) else f"{words[0]} could not be started. {advice}"


def _start(words: list[str]) -> bool:
    """Start a program that outlives us, and return whether that worked."""
    program = shutil.which(words[0]) or words[0]
    if sys.platform == "win32" and program.lower().endswith((".cmd", ".bat")):
        # VS Code's command is such a script. The shell that runs it would act on an `&` that is not in quotes.
        line = " ".join(f'"{word}"' for word in (program, *words[1:]))
        try:
            subprocess.Popen(line, shell=True, stdin=subprocess.DEVNULL, creationflags=subprocess.CREATE_NO_WINDOW)
        except OSError:
            return False
        return True
    has_started, _ = QProcess.startDetached(program, words[1:])
    return has_started
