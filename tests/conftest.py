"""The fixtures that every test folder shares."""

import contextlib
import gc
import os
import sys
import textwrap

import other_python
import pytest
import quick
from hypothesis import settings
from support import Rig, own_screen

from framescope.app.arguments import parse_arguments
from framescope.app.locate import locate
from framescope.app.runners.qt_start import start_qt
from framescope.engine.session.session import Session
from framescope.engine.session.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.register_profile("fuzz", deadline=None, database=None, max_examples=30_000)  # `dev.py fuzz`
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


def pytest_report_header():
    return f"hosted games run under {other_python.GAME_PYTHON}"


def uses_the_screen(item):
    """Whether the test may open a window, and so needs the keyboard and the screen to itself."""
    folders = item.path.relative_to(item.config.rootpath).parts[1:-1]
    return "qapp" in item.fixturenames or not {"app", "widgets"}.isdisjoint(folders)


@pytest.hookimpl(tryfirst=True)  # pytest-xdist reads the groups in a hook of its own.
def pytest_collection_modifyitems(config, items):
    for item in filter(uses_the_screen, items):
        item.add_marker(pytest.mark.xdist_group("screen"))  # It counts only where the workers share one screen.
    if quick.IS_QUICK:
        slow = [item for item in items if quick.is_always_slow(item)]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not quick.is_always_slow(item)]
    if other_python.CHOSEN:
        others = [item for item in items if not other_python.may_start_a_game(item)]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if item not in others]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    other_python.begin_test(item)
    # As Framescope does once it has started. Otherwise each collection, and each reload, would scan all of pytest.
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def display(request):
    """Run all the tests on a private X display, where the system has those."""
    if not quick.IS_QUICK:
        cleanup = contextlib.ExitStack()
        cleanup.enter_context(own_screen())
        request.config.add_cleanup(cleanup.close)


@pytest.fixture(scope="session")
def qapp(display):
    quick.skip_if_quick()
    from PySide6.QtCore import Qt

    application = start_qt()
    # A test in this process cannot type into the system's own file dialog. Those that use real keys get that one.
    application.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    yield application
    if sys.platform == "linux":  # Elsewhere, headless runs in this process still need it for their GL.
        application.shutdown()  # While its display is still there.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Give each test its own working directory and stored files, and return the folder of those files."""
    monkeypatch.setenv("FRAMESCOPE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    # No test may play a sound, or depend on whether the machine has a sound card.
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-server")
    monkeypatch.setenv("ALSA_CONFIG_PATH", os.devnull)
    monkeypatch.setenv("JACK_DEFAULT_SERVER", "none-for-tests")
    return tmp_path / "home"


@pytest.fixture
def write(tmp_path):
    """Return a function that writes a file in the test's folder, and returns its path."""

    def write(source, name="game.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        return path

    return write


@pytest.fixture
def start(write):
    """Start a game from its source, or from command-line words. One that was started before is closed first."""
    rigs = []

    def close():
        while rigs:
            rigs.pop().session.close()

    def start(source=None, words=(), **options):
        close()
        if source:
            words = [write(source), *words]
        rigs.append(Rig(*words, **options))
        return rigs[-1]

    yield start
    close()


@pytest.fixture
def inspect(qapp, qtbot, write, home):
    """Open the real window on a game, paused. A widget that outlives its window fails the test."""
    from PySide6.QtCore import QEvent
    from window_driver import Driver

    from framescope.widgets.viewport.qt_context import QtContext

    drivers = []

    def close():
        while drivers:
            drivers.pop().close()
        qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def inspect(source=None, words=(), new_context=QtContext):
        close()
        if source:
            words = [write(source), *words]
        spec = locate(parse_arguments(other_python.with_game_python(words)))
        session = Session(
            Settings(spec, 0, home.parent, new_context, headless=False, paused=True, home=home, command_names=["step"])
        )
        drivers.append(Driver(session, home, qtbot))
        return drivers[-1]

    yield inspect
    close()
    assert [widget for widget in qapp.topLevelWidgets() if widget.isVisible()] == []
