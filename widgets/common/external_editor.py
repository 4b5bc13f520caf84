"""Opens a file in the user's editor, at a line."""

import os
import shlex
import shutil

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices

# The arguments that open a file at a line, for each graphical editor. They are looked for in this order.
_ARGUMENTS = {
    **dict.fromkeys(("code", "codium", "cursor"), "--goto {file}:{line}"),
    **dict.fromkeys(("subl", "zed"), "{file}:{line}"),
    **dict.fromkeys(("pycharm", "charm", "kate"), "--line {line} {file}"),
    **dict.fromkeys(("gedit", "gnome-text-editor", "geany", "gvim", "mvim", "emacsclient", "emacs"), "+{line} {file}"),
}


def editor_command(file: str, line: int) -> list[str]:
    """Return the command that opens the file at the line, or nothing if no editor is known.

    Raise `ValueError` if FRAMESCOPE_EDITOR cannot be split into words.
    """
    words = shlex.split(os.environ.get("FRAMESCOPE_EDITOR", ""))
    if len(words) == 1 or (words and not any("{file}" in word for word in words)):
        words += _ARGUMENTS.get(os.path.basename(words[0]), "{file}").split()
    words = words or _installed_editor()
    return [word.replace("{line}", str(line)).replace("{file}", file) for word in words]


def _installed_editor() -> list[str]:
    """Return the command of the first known editor that is installed, trying VISUAL and EDITOR first."""
    preferred = [os.environ.get(name, "").partition(" ")[0] for name in ("VISUAL", "EDITOR")]
    for program in (*preferred, *_ARGUMENTS):
        name = os.path.basename(program)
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
    has_started, _ = QProcess.startDetached(words[0], words[1:])
    return "" if has_started else f"{words[0]} could not be started. {advice}"
