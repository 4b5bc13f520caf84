"""For `dev.py test --quick`: skips a test at the point where it would start another process or open a window."""

import os

import pytest

IS_QUICK = bool(os.environ.get("FRAMESCOPE_TEST_QUICK"))


def skip_if_quick():
    if IS_QUICK:
        pytest.skip("it starts a process or opens a window")


def is_always_slow(item):
    """Whether the test's folder or name shows that already. Such tests may start their processes by other ways."""
    folders = item.path.relative_to(item.config.rootpath).parts[1:-1]
    is_in_slow_folder = not {"app", "widgets", "hosted", "remote"}.isdisjoint(folders)
    has_hosted_parameter = "pygame" in item.name.partition("[")[2]
    return is_in_slow_folder or has_hosted_parameter or "FRAMESCOPE" in item.function.__code__.co_names
