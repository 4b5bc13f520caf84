"""Reports on a game that a fixture has launched, when a test fails.

pytest does not raise a test's exception inside its fixtures, so `launch` cannot see it there. pytest loads this file in
every project of the environment, so it imports nothing of ours.
"""

import sys

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(call: "pytest.CallInfo[None]") -> None:
    """Add a note for each game that is still running to the exception, before pytest formats that."""
    failures = sys.modules.get("framescope.app.testing.failures")
    if failures is not None and call.excinfo is not None and failures.is_failure(call.excinfo.value):
        for report in failures.open_reports:
            report.add_to(call.excinfo.value)
