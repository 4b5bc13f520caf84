#!/usr/bin/env python3
"""Runs, tests and checks Framescope from a checkout. Each verb sets up whatever it needs first.

python3 dev.py run [ARGUMENTS]     open the demo, or pass ARGUMENTS to `framescope`
python3 dev.py run --windows ...   the same with a Windows Python, under Wine
python3 dev.py test [ARGUMENTS]    run the tests, passing ARGUMENTS to pytest
python3 dev.py test --quick        run only those that start no other process and no window
python3 dev.py test --python PATH  run the tests of hosted games, with the games under that interpreter
python3 dev.py test --windows      run the tests with a Windows Python, under Wine
python3 dev.py check               run ruff, strict mypy and import-linter
python3 dev.py fuzz [ARGUMENTS]    run the property tests for much longer, with new random input
python3 dev.py bench [NAME...]     run the benchmarks
python3 dev.py vsix                build the VS Code extension, as dist/framescope.vsix
"""

import sys

if sys.version_info[:2] < (3, 11):  # noqa: UP036 (whatever `python3` is will run this file)
    sys.exit("Framescope needs Python 3.11 or later; this is " + sys.version.split()[0] + ".")

import argparse
import contextlib
import hashlib
import importlib.util
import os
import platform
import runpy
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
EXE = ".exe" if sys.platform == "win32" else ""
PYTHON = PROGRAMS / f"python{EXE}"
TOOLKIT_PINS = ROOT / "tests" / "toolkits.txt"
DAP_CLIENT = "@vscode/debugadapter-testsupport@1.68.0"
VSIX_PACKER = "@vscode/vsce@2.32.0"  # The last that runs on Node.js 18, which Debian 12 has.
SOURCE_FOLDERS = ("app", "widgets", "engine", "resources")


def call(*command: str | Path, environment: dict[str, str] | None = None) -> int:
    return subprocess.call(command, cwd=ROOT, env={**os.environ, **(environment or {})})


def install_as_root(command: list[str]) -> bool:
    """Only where that needs no password: asking for one is the user's decision."""
    prefix = [] if sys.platform != "win32" and os.geteuid() == 0 else ["sudo", "-n"]
    if prefix and (not shutil.which("sudo") or subprocess.call([*prefix, "true"], stderr=subprocess.DEVNULL)):
        return False
    print("Installing system packages:", " ".join(command), file=sys.stderr, flush=True)
    prefix += ["env", "DEBIAN_FRONTEND=noninteractive"]
    if command[0] == "apt-get":
        subprocess.call([*prefix, "apt-get", "update", "-qq"], stdout=sys.stderr)
    return subprocess.call([*prefix, *command], stdout=sys.stderr) == 0


def prepare_system(programs: Sequence[str], required: bool) -> None:
    libraries = runpy.run_path(str(ROOT / "app" / "system_libraries.py"))
    if absent := libraries["missing"](programs):
        command = libraries["install_command"](absent.values())
        if not (command and install_as_root(command)):
            print(libraries["advice"](absent), file=sys.stderr)
            if required:
                sys.exit(1)


def prepare_environment() -> None:
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted, stamp = hashlib.sha256(recipe + os.fsencode(ROOT)).hexdigest(), VENV / "installed"
    if stamp.is_file() and stamp.read_text() == wanted and shutil.which(PYTHON):
        return
    if not shutil.which(PROGRAMS / f"pip{EXE}") or not shutil.which(PYTHON):
        # Debian and Ubuntu ship this part of Python separately.
        command = ["apt-get", "install", "-y", "python{}.{}-venv".format(*sys.version_info)]
        if not importlib.util.find_spec("ensurepip") and not (shutil.which("apt-get") and install_as_root(command)):
            sys.exit(f"This Python cannot make a virtual environment. Run: sudo {' '.join(command)}")
        if call(sys.executable, "-m", "venv", "--clear", VENV):
            sys.exit(f"Could not make a virtual environment in {VENV}.")
    print(f"Installing Framescope and its tools into {VENV} ...", file=sys.stderr, flush=True)
    if call(PYTHON, "-m", "pip", "install", "--quiet", "-c", "constraints.txt", "-e", ".[dev,pygame]"):
        sys.exit("pip could not install the dependencies; its messages are above.")
    stamp.write_text(wanted)


def prepare_toolkits() -> None:
    """Make the environment that the tests' games run in if they need more than pygame."""
    folder = VENV / "games" / "toolkits"
    python, stamp = folder / PYTHON.relative_to(VENV), folder / "installed"
    wanted = TOOLKIT_PINS.read_text()
    if stamp.is_file() and stamp.read_text() == wanted and shutil.which(python):
        return
    print(f"Installing the game libraries that the tests use into {folder} ...", file=sys.stderr, flush=True)
    install = ["--python", str(python), "install", "--quiet", "--no-deps", "-r", str(TOOLKIT_PINS)]
    if call(PYTHON, "-m", "venv", "--clear", "--without-pip", folder) or call(PYTHON, "-m", "pip", *install):
        sys.exit("pip could not install the game libraries; its messages are above.")
    stamp.write_text(wanted)


def prepare_node_package(package: str, folder: Path) -> bool:
    """Install PACKAGE from npm into FOLDER. Return False if this machine has no npm."""
    prepare_system(("node", "npm"), required=True)
    stamp = folder / "installed"
    if (npm := shutil.which("npm")) is None:
        return False
    if not (stamp.is_file() and stamp.read_text() == package):
        print(f"Installing {package} into {folder} ...", file=sys.stderr, flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        options = ["--no-save", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"]
        if call(npm, "install", "--prefix", folder, *options, package):
            sys.exit(f"npm could not install {package}; its messages are above.")
        stamp.write_text(package)
    return True


def prepare_game_python(wanted: str) -> Path:
    """Return WANTED if it has pygame and numpy, or else the interpreter of an environment made from it that has."""
    if (found := shutil.which(os.path.expanduser(wanted))) is None:
        sys.exit(f"--python {wanted}: there is no such program. Give the path of a Python interpreter.")
    python = Path(found).absolute()
    if not can_run(python, "import sys; assert sys.version_info >= (3, 10)"):
        sys.exit(f"--python {wanted}: a hosted game needs Python 3.10 or later.")
    if can_run(python, "import pygame, numpy"):
        return python
    pins = [line for line in (ROOT / "constraints.txt").read_text().split() if line.startswith("pygame-ce==")]
    folder = VENV / "games" / hashlib.sha256(os.fsencode(f"{python.resolve()} {pins}")).hexdigest()[:12]
    made = folder / PYTHON.relative_to(VENV)
    if not (shutil.which(made) and can_run(made, "import pygame, numpy")):
        print(f"Installing pygame-ce and numpy for {python} into {folder} ...", file=sys.stderr, flush=True)
        if call(python, "-m", "venv", "--clear", folder):
            sys.exit(f"Could not make a virtual environment in {folder}.")
        # numpy is not pinned, since no one release of it supports all these Pythons.
        if call(made, "-m", "pip", "install", "--quiet", *pins, "numpy"):
            sys.exit("pip could not install pygame-ce and numpy; its messages are above.")
    return made


def can_run(python: Path, code: str) -> bool:
    return subprocess.run([python, "-c", code], capture_output=True, stdin=subprocess.DEVNULL).returncode == 0


def compile_source() -> None:
    """Cache bytecode, as pip does when it installs us. Under PYTHONDONTWRITEBYTECODE, each start would compile anew."""
    call(PYTHON, "-m", "compileall", "-q", *SOURCE_FOLDERS)


def call_under_wine(arguments: list[str], is_test: bool, environment: dict[str, str] | None = None) -> int:
    """Run the Windows Python with ARGUMENTS. Tests get a display of their own."""
    if sys.platform != "linux" or platform.machine() != "x86_64":
        sys.exit("--windows runs Wine, and needs Linux on x86-64. On Windows itself, leave it out.")
    from tools.wine.prefix import running_copy
    from tools.wine.python import prepare_checkout, prepare_shared, prepare_windows_toolkits
    from tools.xvfb import private_display

    desktop = None if is_test else os.environ.get("DISPLAY")
    prepare_system(("wine",) if desktop else ("wine", "Xvfb"), required=True)
    prepare_environment()
    template, base = prepare_shared(ROOT, PYTHON)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that Wine and the display are ended then too.
    with contextlib.ExitStack() as cleanup:
        display = desktop or cleanup.enter_context(private_display())  # Wine has no GL without one.
        wine = cleanup.enter_context(running_copy(template, display, is_test))
        python = prepare_checkout(ROOT, base, VENV / "windows", wine)
        if is_test:
            prepare_windows_toolkits(TOOLKIT_PINS, base, VENV / "windows-toolkits", wine, PYTHON)
        variables = {"FRAMESCOPE_WINE_STARTS_DESKTOP": "1", **(environment or {})}
        return wine.call([python, *arguments], ROOT if is_test else None, **variables)


def run(arguments: list[str]) -> int:
    if arguments[:1] == ["--windows"]:
        return call_under_wine(["-P", "-m", "framescope.app", *arguments[1:]], is_test=False)
    prepare_system((), required=False)  # A driver that we do not know of may do; if not, Framescope says so.
    prepare_environment()
    return subprocess.call([PROGRAMS / f"framescope{EXE}", *arguments])


def test(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("dev.py test", add_help=False, allow_abbrev=False)
    parser.add_argument("--python", metavar="PATH")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--windows", action="store_true")
    options, for_pytest = parser.parse_known_args(arguments)
    environment = {"FRAMESCOPE_TEST_QUICK": "1"} if options.quick else {}
    # On Linux each worker has a display of its own. Elsewhere, the tests that need the screen share one worker.
    has_one_screen = options.windows or sys.platform != "linux"
    # A later `-n 0` runs the tests in one process.
    in_parallel = ["-n", "auto", "--maxprocesses", "8", "--dist", "loadgroup" if has_one_screen else "worksteal"]
    pytest = ["-P", "-m", "pytest", *in_parallel, *for_pytest]
    if options.windows:
        if options.python:
            sys.exit("--python cannot be used with --windows, which has one Python.")
        # Wine 8 cannot resolve a path of over 260 characters, and a replay's copy has the test's folder in it twice.
        pytest.insert(3, "--basetemp=C:\\tmp")
        return call_under_wine(pytest, is_test=True, environment=environment)
    prepare_system(("Xvfb", "xdotool", "git"), required=True)
    prepare_environment()
    if not options.quick:
        prepare_toolkits()
        prepare_node_package(DAP_CLIENT, VENV / "node")  # With no npm, the tests use a client of their own.
    if options.python:
        python = prepare_game_python(options.python)
        environment["FRAMESCOPE_TEST_PYTHON"] = str(python)
        call(python, "-m", "compileall", "-q", "engine/probe")
    compile_source()
    return call(PYTHON, *pytest, environment=environment)


def fuzz(arguments: list[str]) -> int:
    os.environ["HYPOTHESIS_PROFILE"] = "fuzz"
    return test(["-m", "hypothesis", "-o", "faulthandler_timeout=0", *arguments])


def bench(arguments: list[str]) -> int:
    prepare_system(("Xvfb",), required=True)
    prepare_environment()
    prepare_toolkits()
    compile_source()
    path = os.pathsep.join([str(ROOT / "tests"), str(ROOT / "tests" / "benchmarks")])
    return call(PYTHON, "-P", "tests/benchmarks/run.py", *arguments, environment={"PYTHONPATH": path})


def vsix(_: list[str]) -> int:
    folder = ROOT / "build" / "vsce"
    if not prepare_node_package(VSIX_PACKER, folder):
        sys.exit("Building the extension needs Node.js, with npm.")
    (ROOT / "dist").mkdir(exist_ok=True)
    packer = ["node", str(folder / "node_modules" / "@vscode" / "vsce" / "vsce"), "package"]
    options = ["--no-dependencies", "--allow-missing-repository", "--skip-license"]
    output = str(ROOT / "dist" / "framescope.vsix")
    return subprocess.call([*packer, *options, "--out", output], cwd=ROOT / "editors" / "vscode")


def mirror(folder: Path, path: Path) -> None:
    """Make FOLDER's files appear under PATH. On Windows they are copied, because a link needs Developer Mode."""
    if sys.platform == "win32":
        shutil.copytree(folder, path, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        path.symlink_to(folder, target_is_directory=True)


def check(_: list[str]) -> int:
    prepare_environment()
    failures = [call(PROGRAMS / "ruff", "check"), call(PROGRAMS / "ruff", "format", "--check")]
    with tempfile.TemporaryDirectory() as scratch:
        # mypy cannot see through the editable install, so it is shown the folders as they are once installed.
        Path(scratch, "framescope").mkdir()
        for folder in SOURCE_FOLDERS:
            mirror(ROOT / folder, Path(scratch, "framescope", folder))
        failures.append(
            call(PROGRAMS / "mypy", "-p", "framescope", "-p", "tools", "-m", "dev", environment={"MYPYPATH": scratch})
        )
    failures.append(call(PROGRAMS / "lint-imports", "--no-logo"))
    return int(any(failures))


def main() -> int:
    verbs = {"run": run, "test": test, "fuzz": fuzz, "check": check, "bench": bench, "vsix": vsix}
    verb = sys.argv[1] if len(sys.argv) > 1 else ""
    if verb not in verbs:
        print(__doc__)
        return 0 if verb in ("-h", "--help") else 2
    try:
        return verbs[verb](sys.argv[2:])
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
