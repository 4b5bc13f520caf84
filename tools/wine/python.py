"""Builds the Windows Python: one with the dependencies for all checkouts, and a virtual environment for each."""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from .prefix import MISSING_DLLS, MISSING_FONTS, Wine, make_template, windows_path

_VERSION = "3.11"
# Later releases of Qt need the ICU library that comes with Windows, and Wine 8 has none.
_PINS_FOR_WINE = {"PySide6-Essentials": "6.9.3", "shiboken6": "6.9.3"}
_NO_MICROMAMBA = (
    "--windows needs micromamba, to fetch the Windows build of Python from conda-forge. Install it, and put it on PATH."
)


def cache_folder() -> Path:
    """Return the folder of what checkouts share. It is safe to delete."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framescope-dev" / "wine"


def prepare_shared(root: Path, host_python: Path) -> tuple[Path, Path]:
    """Return Wine's template prefix and the folder of the Windows Python, building each that is out of date."""
    template = cache_folder() / "prefix"
    base = cache_folder() / "python"
    pins = dict(line.split("==") for line in (root / "constraints.txt").read_text().split()) | _PINS_FOR_WINE
    requirements = [f"{name}=={version}" for name, version in pins.items()]
    wine_version = subprocess.run(["wine", "--version"], capture_output=True, text=True).stdout
    with _lock(cache_folder() / "lock"):
        with _rebuilding(template, wine_version, MISSING_FONTS, MISSING_DLLS) as is_stale:
            if is_stale and not make_template(template):
                sys.exit(f"Wine could not make a prefix in {template}. Run `wineboot` to see why.")
        with _rebuilding(base, _VERSION, requirements) as is_stale:
            if is_stale:
                _build_base(base, requirements, host_python)
    return template, base


def prepare_checkout(root: Path, base: Path, folder: Path, wine: Wine) -> Path:
    """Install the checkout ROOT into a virtual environment in FOLDER, as on Windows, and return its python.exe."""
    project = tomllib.loads((root / "pyproject.toml").read_text())
    recipe = (root, base, project["project"]["scripts"], project["tool"]["setuptools"]["package-dir"])
    python = folder / "Scripts" / "python.exe"
    with _lock(folder.with_suffix(".lock")), _rebuilding(folder, recipe) as is_stale:
        create = ["-m", "venv", "--system-site-packages", "--without-pip", windows_path(folder)]
        # With one `-q`, pip passes on pages of warnings from setuptools about the folders of data files.
        install = ["-m", "pip", "install", "-qq", "--no-deps", "--no-index", "--no-build-isolation", "-e", "."]
        if is_stale and (wine.call([base / "python.exe", *create]) or wine.call([python, "-I", *install], root)):
            sys.exit(f"Could not install Framescope into {folder}; the messages are above.")
    shutil.copyfile(Path(__file__).with_name("sitecustomize.py"), folder / "Lib" / "site-packages" / "sitecustomize.py")
    return python


def prepare_windows_toolkits(pins: Path, base: Path, folder: Path, wine: Wine, host_python: Path) -> None:
    """Make a virtual environment in FOLDER that has only the packages in the file PINS."""
    with _lock(folder.with_suffix(".lock")), _rebuilding(folder, base, pins.read_text()) as is_stale:
        if is_stale:
            if wine.call([base / "python.exe", "-m", "venv", "--without-pip", windows_path(folder)]):
                sys.exit(f"Could not make a virtual environment in {folder}; the messages are above.")
            _install(["-r", str(pins)], folder, base, host_python)


def _build_base(base: Path, requirements: list[str], host_python: Path) -> None:
    if not shutil.which("micromamba"):
        sys.exit(_NO_MICROMAMBA)
    source = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    create = ["micromamba", "create", "--quiet", "--yes", "--prefix", str(base), *source, f"python={_VERSION}"]
    if subprocess.call(create, stdout=sys.stderr):
        sys.exit("micromamba could not fetch Python for Windows; its messages are above.")
    for name in ("lib", "bin"):  # micromamba lays pure packages out for Linux, and to Wine `lib` is `Lib`.
        shutil.rmtree(base / name, ignore_errors=True)
    # constraints.txt names every package, those that only Windows needs too, so pip has nothing to resolve.
    _install(["pip", *requirements], base, base, host_python)


def _install(requirements: list[str], folder: Path, base: Path, host_python: Path) -> None:
    """Install the Windows builds of REQUIREMENTS for the Python BASE into the environment FOLDER."""
    version = next(base.glob("conda-meta/python-3*.json")).name.split("-")[1]
    target = ["--target", str(folder / "Lib" / "site-packages"), "--platform", "win_amd64", "--python-version", version]
    options = ["--quiet", "--no-deps", "--no-compile", "--use-pep517"]
    if subprocess.call([host_python, "-m", "pip", "install", *options, *target, *requirements]):
        sys.exit("pip could not install the dependencies for Windows; its messages are above.")


@contextlib.contextmanager
def _rebuilding(folder: Path, *recipe: object) -> Iterator[bool]:
    """Yield whether FOLDER has to be built from RECIPE. If so, it is removed first and stamped afterwards."""
    wanted = hashlib.sha256(repr(recipe).encode()).hexdigest()
    stamp = folder / "built"
    if stamp.is_file() and stamp.read_text() == wanted:
        yield False
        return
    print(f"Building {folder} ...", file=sys.stderr, flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    yield True
    stamp.write_text(wanted)


@contextlib.contextmanager
def _lock(path: Path) -> Iterator[None]:
    import fcntl

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
