"""The timeline, and the buttons that play, pause and step."""
