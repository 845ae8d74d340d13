"""Scores agents on a suite, ranks them, and checks others' results."""

from delayed_bandit_env.leaderboard.board import Board
from delayed_bandit_env.leaderboard.entries import Entry, load_entry
from delayed_bandit_env.leaderboard.scoring import leaderboard, reference_entries
from delayed_bandit_env.leaderboard.sweeps import sweep
from delayed_bandit_env.leaderboard.verification import verify

__all__ = ["Board", "Entry", "leaderboard", "load_entry", "reference_entries", "sweep", "verify"]
