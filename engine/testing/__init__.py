"""What a game's own tests need of the engine: exact values, comparing pictures, and saving a moment as a test."""
