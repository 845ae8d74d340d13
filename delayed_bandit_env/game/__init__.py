"""The game itself: a bandit's settings, its tapes, the feedback in flight and the score."""
