"""What a player needs of a bandit. Every refusal is raised here."""

from typing import NamedTuple

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.protocols import Problem, within_unit


class CannotPlay(InputError):
    """The agent is sound, but not made for this environment. A leaderboard shows that apart from a crash."""


class Needs(NamedTuple):
    """Set `needs = Needs(...)` on an agent's class, and other environments are refused before it plays.

    Attributes:
        unit_rewards: rewards in [0, 1].
        n_arms: exactly this many arms; 0 for any number.
    """

    unit_rewards: bool = False
    n_arms: int = 0

    def joined(self, other: "Needs") -> "Needs":
        """What an agent needs that has both parts."""
        if self.n_arms and other.n_arms and self.n_arms != other.n_arms:
            raise InputError(f"one part of the agent needs {self.n_arms} arms, and another {other.n_arms}")
        return Needs(self.unit_rewards or other.unit_rewards, self.n_arms or other.n_arms)


UNIT_REWARDS = Needs(unit_rewards=True)

MOST_CELLS = 2**25
"""Of an agent's copies by their size in arms. A cell takes up to 50 bytes."""


def require(needs: Needs, problem: Problem) -> None:
    if needs.unit_rewards and not within_unit(problem.reward_range):
        raise CannotPlay("this agent needs rewards in [0, 1], and this environment's can lie outside")
    if needs.n_arms and needs.n_arms != problem.n_arms:
        raise CannotPlay(
            "this agent is made for {} arms, and this environment has {} arms", needs.n_arms, problem.n_arms
        )


def require_padding(max_arms: int | None, n_arms: int) -> None:
    if max_arms and n_arms > max_arms:
        raise CannotPlay("this policy takes at most {} arms, and this environment has {} arms", max_arms, n_arms)


def require_delay_law(problem: Problem) -> None:
    if len(problem.delay_cdf) == 0:
        raise CannotPlay("this agent must be told the delay law, in Problem.delay_cdf")


def require_0_or_1(reward: float) -> None:
    """Only the rewards themselves can tell: a user's process or a log may pay 0 or 1 without saying so."""
    if reward not in (0, 1):
        raise CannotPlay("this policy needs rewards of 0 or 1, and this environment pays others")


def require_room(copies: int, problem: Problem) -> None:
    """A copy takes as much room as 32 arms do, before its own arms."""
    if copies * (problem.n_arms + 32) > MOST_CELLS:
        raise CannotPlay(
            "ABBD keeps a copy of its base for each reward outstanding, and {:,} copies of {:,} arms are too many"
            " for memory. Use SBBD, or an agent that is made for delay",
            copies,
            problem.n_arms,
        )
