"""Says which line changed a value, and which values that line read, so that a cause can be followed back."""
