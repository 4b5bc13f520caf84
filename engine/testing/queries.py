"""What the Save as Test dialog needs to know of `saveTest`."""

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
NO_CHECKS = "none"  # In place of the checks: the test asserts only that the game gets to the frame.
