"""Runs plain Python classes under Numba. Importing this package does not import Numba."""

from delayed_bandit_env.compilation.marks import can_compile, cold, compilable, hot

__all__ = ["can_compile", "cold", "compilable", "hot"]
