"""What a hosted game's process needs from Windows."""
