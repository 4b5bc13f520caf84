"""Makes random numbers and hashes repeat in a replay."""
