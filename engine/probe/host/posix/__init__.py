"""What a hosted game's process needs from a POSIX system."""
