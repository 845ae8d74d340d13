"""Looks for what would make a log mislead. Each finding is a `Doubt`, with its cause and its remedy."""
