"""Runs plain Python classes under Numba. Importing this package does not import Numba."""

from delayed_bandit_env.compilation.errors import CompileError
from delayed_bandit_env.compilation.marks import can_compile, cold, compilable, hot
from delayed_bandit_env.compilation.primitives import CHECKING

__all__ = ["CHECKING", "CompileError", "can_compile", "cold", "compilable", "hot"]
