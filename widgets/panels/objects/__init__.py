"""The Objects panel, which shows the game's variables as a tree."""
