"""Restarts an agent when an arm's mean changes (Besson, Kaufmann, Maillard and Seznec 2022)."""

import math
from typing import Any, Generic, TypeVar

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import checked_scale
from delayed_bandit_env.agents.change_test import ChangeTest
from delayed_bandit_env.agents.interface import BuiltInAgent
from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import checked_arm, clone, tell_redirected
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.players.descriptions import BUILT_IN, Description, SelfDescribing, describe, describe_wrapper
from delayed_bandit_env.players.makers import AGENT_METHODS, prototype, require_methods
from delayed_bandit_env.protocols import Agent, Problem
from delayed_bandit_env.text import spell

Inner = TypeVar("Inner", bound=Agent)


@compilable
class Restart(BuiltInAgent, SelfDescribing, Generic[Inner]):
    """Starts an agent afresh whenever a test sees that an arm's mean has changed.

    The test is the GLR test of `ChangeTest`, on each arm's rewards in the order of their arrival. The new agent counts
    its steps from 0, has the steps left for its horizon, and gets no reward of an earlier pull. After k - 1 restarts, a
    share `exploration sqrt(k K ln T / T)` of the steps is forced on the K arms in turn. It needs rewards in [0, 1].
    From Besson, Kaufmann, Maillard and Seznec (2022), whose GLR-klUCB is `restart(delayed-klucb(c=0))`.

    Args:
        agent: a delayed agent, its class, or a function that makes one.
        scale: scales the test's threshold. Small values restart sooner, and more often in vain.
        exploration: scales the share of forced steps.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.agents import DelayedThompson
    >>> import gymnasium as gym
    >>> agent = Restart(DelayedThompson())
    >>> env = gym.make("DelayedBandit-v0", rewards="piecewise([[0.9, 0.1], [0.1, 0.9]])", horizon=1000)
    >>> len(play(agent, env, seed=0).arms), agent.restarts
    (1000, 1)
    """

    needs = UNIT_REWARDS
    remembers_pulls = True

    agent: Inner
    """It never plays. A copy of it does, so that nothing outlives a restart."""
    playing: list[Inner]
    scale: float
    exploration: float
    steers: bool
    """Whether the agent can learn from a forced pull. If not, it sits that step out."""
    test: ChangeTest
    problem: Problem
    rng: np.random.Generator
    restarts: int
    start: int
    upcoming: int
    period: int
    """Each period opens with a forced pull of every arm. 0 for none."""

    def __init__(self, agent: object, scale: float = 1.0, exploration: float = 1.0) -> None:
        self.agent, self.playing = prototype(agent), []
        require_methods(self.agent, "restarted (use a delayed agent, or wrap a policy first)", AGENT_METHODS)
        self.scale = checks.positive("scale", scale)
        self.exploration = checked_scale(exploration, "exploration")
        self.steers = describe(self.agent).steerable
        self.test = ChangeTest()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.problem, self.rng = problem, rng
        self.restarts = self.upcoming = 0
        self.test.reset(problem, self.scale)
        self._begin()

    @hot
    def _choose(self, step: int) -> int:
        self.upcoming = step + 1
        own_step = step - self.start
        forced = self._forced_arm(own_step)
        if forced >= 0 and not self.steers:
            return forced
        chosen = checked_arm(self.playing[0].act(own_step), len(self.test.counts))
        if forced < 0 or forced == chosen:
            return chosen
        tell_redirected(self.playing[0], own_step, chosen, forced)
        return forced

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        own_step = step - self.start
        if own_step < 0:
            return
        if self.test.sees_change(arm, reward):
            self.restarts += 1
            self.test.forget()
            self._begin()
        elif self.steers or self._forced_arm(own_step) < 0:
            self.playing[0].observe(own_step, arm, reward)

    @hot
    def _forced_arm(self, own_step: int) -> int:
        """-1 if the agent chooses."""
        place = own_step % self.period if self.period else -1
        return place if place < len(self.test.counts) else -1

    @cold
    def _begin(self) -> None:
        n_arms, horizon, reward_range, delay_cdf = self.problem
        self.start = self.upcoming
        share = min(self.exploration * math.sqrt((self.restarts + 1) * n_arms * math.log(horizon) / horizon), 1.0)
        self.period = math.ceil(n_arms / max(share, 1e-12)) if share > 0 else 0
        agent = clone(self.agent)
        agent.reset(Problem(n_arms, max(horizon - self.start, 1), reward_range, delay_cdf), self.rng)
        self.playing.clear()
        self.playing.append(agent)

    @property
    def informed(self) -> bool:
        """Whether the agent is told the delay law, or was trained."""
        return self.describe().informed

    def describe(self) -> Description:
        part = describe(self.agent)
        settings: dict[str, Any] = {name: own for name in ("scale", "exploration") if (own := getattr(self, name)) != 1}
        words = [part.name, *(f"{name}={spell(own)}" for name, own in settings.items())]
        return describe_wrapper(self, Restart, f"restart({', '.join(words)})", settings, [part])


BUILT_IN["restart"] = Restart
