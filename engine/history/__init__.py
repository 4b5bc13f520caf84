"""Three uses of the journal: going back in time, recordings, and crash files."""
