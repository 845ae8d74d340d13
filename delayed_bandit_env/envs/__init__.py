"""The game's Gymnasium faces."""
