"""The secret that an inspector must know to attach. It is in a file that only the user can read, one for each port."""

import os
import secrets
from pathlib import Path

from ..probe.sandbox.system import paths
from ..systems.storage.file_io import make_private_folder


def token_path(home: Path, port: int) -> Path:
    """Return the path of the token file for PORT."""
    return home / "attach" / f"{port}.token"


def new_token() -> str:
    """Return a new secret."""
    return secrets.token_hex(32)


def write_token(home: Path, port: int) -> str:
    """Create a new token for PORT, write it to its file, and return it."""
    path = token_path(home, port)
    token = new_token()
    make_private_folder(path.parent)  # On Windows the file's privacy is its folder's.
    paths.when_free(lambda: path.unlink(missing_ok=True))  # A killed game's, since the port is ours now.
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(token + "\n")
    return token


def ports_with_tokens(home: Path) -> list[int]:
    """Return the ports that have token files."""
    stems = (path.stem for path in token_path(home, 0).parent.glob("*.token"))
    return sorted(int(stem) for stem in stems if stem.isascii() and stem.isdigit() and 0 < int(stem) < 65536)
