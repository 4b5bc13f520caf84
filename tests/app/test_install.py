"""Installs outside the checkout. The dependencies are borrowed from this environment, so no network is needed."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from site import getsitepackages

import pytest
from marks import wine_lacks
from support import EXE, ROOT, hosted, make_venv, native, results, run

from framescope.engine.core.spec import VERSION


def call(*words, cwd=None):
    done = subprocess.run([str(word) for word in words], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source") / "framescope"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests"))
    return copy


def committed(folder):
    """Make FOLDER a git repository, and return its URL for pip."""
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        call("git", *words, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def wheel(repository):
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", repository.parent, cwd=repository)
    return next(repository.parent.glob("*.whl"))


def test_the_wheel_holds_every_source_file_under_one_namespace(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
        metadata = archive.read(next(name for name in archive.namelist() if name.endswith("/METADATA"))).decode()
    files = [path for folder in ("app", "widgets", "engine", "resources") for path in (ROOT / folder).rglob("*.*")]
    assert names == {f"framescope/{path.relative_to(ROOT).as_posix()}" for path in files if path.suffix != ".pyc"}
    assert [line for line in metadata.splitlines() if line.startswith("Requires-Dist: pygame")] == [
        'Requires-Dist: pygame-ce>=2.5; extra == "pygame"'
    ]


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=wine_lacks("git"))])
def test_it_installs_and_runs_beside_a_games_own_modules(source, wheel, repository, tmp_path, write):
    python, site = make_venv(tmp_path / "env")
    (site / "dependencies.pth").write_text("\n".join(getsitepackages()))
    requirement = wheel if source == "wheel" else committed(repository)
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    call(python, "-m", "pip", "install", *options, requirement)
    program = python.with_name(f"framescope{EXE}")
    folder = tmp_path / "mine"
    names = ["engine", "app", "widgets", "resources"]
    for name in names:
        write(f"NAME = {name!r}", f"mine/{name}.py")
    for make in (native, hosted):
        game = write(make(header=f"import {', '.join(names)}"), "mine/game.py")
        query = f"+eval [module.NAME for module in ({', '.join(names)})]"
        assert results(game, "+step", query, "+hash", program=program, cwd=folder)[1] == names
    done = run("+wait 5", "+eval __file__", "+quit", program=program, cwd=folder)
    assert done.returncode == 0
    assert done.stdout.startswith(str(site))
    assert done.stderr == ""


def test_the_version_in_recordings_is_the_packages():
    assert tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"] == VERSION
