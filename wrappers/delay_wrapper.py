"""Turns a non-delayed policy into an agent for the delayed game."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents import DelayedThompson
from delayed_bandit_env.agents.interface import BuiltInAgent
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.players.descriptions import (
    BUILT_IN,
    Description,
    SelfDescribing,
    describe,
    describe_wrapper,
    name_of_callable,
    tag,
)
from delayed_bandit_env.players.makers import AGENT_METHODS, POLICY_METHODS, is_agent, prototype, require_methods
from delayed_bandit_env.protocols import Floats, Ints, Problem
from delayed_bandit_env.wrappers.abbd import ABBD
from delayed_bandit_env.wrappers.sbbd import SBBD
from delayed_bandit_env.wrappers.sdb import SDB, BoundedSurplus

MODES = ("sbbd", "abbd", "sdb")


@compilable
class DelayWrapper(BuiltInAgent, SelfDescribing):
    """Makes an agent for the delayed game of `base`: a `Policy`, its class, or a function that makes one.

    - `mode="sbbd"`, for stochastic rewards: one base, fed from a queue for each arm.
    - `mode="abbd"`, for adversarial rewards: as many copies of the base as there are rewards outstanding.
    - `mode="sdb"`: SBBD's queues, while a `heuristic` agent (by default `DelayedThompson`) steers what is
      played. `rule` replaces the sampling rule, and `update_every` freezes it for a batch of steps.

    `prior` is earlier data for SBBD and SDB, as (arm, reward) pairs.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.agents import UCB1
    >>> agent = DelayWrapper(UCB1(), mode="abbd")
    >>> len(play(agent, "DelayedBernoulli-v0").arms), agent.machine_count  # the delay is 75
    (1000, 76)
    """

    mode: str
    method: Any
    remembers_pulls: bool  # type: ignore[misc]

    def __init__(
        self,
        base: object,
        mode: str = "sbbd",
        *,
        heuristic: object = None,
        rule: object = None,
        update_every: int = 1,
        prior: Iterable[tuple[int, float]] | None = None,
    ) -> None:
        self.mode = checks.one_of("mode", mode, MODES)
        if mode != "sdb" and (heuristic is not None or rule is not None or update_every != 1):
            raise InputError("heuristic, rule and update_every belong to mode='sdb'")
        if mode == "abbd" and prior is not None:
            raise InputError("ABBD has no queues for prior data: use mode='sbbd' or 'sdb'")
        self.remembers_pulls = mode != "sbbd"
        policy = as_policy(base)
        self.method = ABBD(policy) if mode == "abbd" else SBBD(policy, *_columns(prior))
        if mode == "sdb":
            self.method = SDB(self.method, _as_heuristic(heuristic), _as_rule(rule), update_every)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.method.reset(problem, rng)

    @hot
    def _choose(self, step: int) -> Any:
        return self.method.act(step)

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        self.method.observe(step, arm, reward)

    @property
    def machine_count(self) -> Any:
        """How many copies of the base there are."""
        return self.method.machine_count

    @property
    def queue_sizes(self) -> Any:
        """For each arm, the rewards that have arrived and wait for the base. ABBD's are all 0."""
        return self.method.queue_sizes

    @property
    def informed(self) -> bool:
        """Whether any part is told the delay law, or was trained."""
        return self.describe().informed

    @property
    def base(self) -> Any:
        """The wrapper's own copy of the policy. ABBD's machines are copies of it."""
        return self.method.queues.base if self.mode == "sdb" else self.method.base

    def describe(self) -> Description:
        parts = [describe(self.base)]
        words, queues = [parts[0].name], self.method
        if self.mode == "sdb":
            heuristic, rule, queues = describe(self.method.heuristic), describe(self.method.rule), self.method.queues
            parts += [heuristic, rule]
            words += [heuristic.name] + [f"rule={rule.name}"] * (rule != describe(BoundedSurplus()))
            words += [f"update_every={self.method.update_every}"] * (self.method.update_every != 1)
        if rows := self.mode != "abbd" and len(queues.prior_arms):
            words.append(f"prior of {rows} rows" + tag([queues.prior_arms, queues.prior_rewards]))
        name = f"{self.mode}({', '.join(words)})"
        return describe_wrapper(self, DelayWrapper, name, {"mode": self.mode}, parts, steerable=self.mode == "sbbd")


def _sbbd(base: Any, prior: Any = None) -> DelayWrapper:
    """One base, fed from a queue for each arm."""
    return DelayWrapper(base, "sbbd", prior=prior)


def _abbd(base: object) -> DelayWrapper:
    """As many copies of the base as there are rewards outstanding."""
    return DelayWrapper(base, "abbd")


def _sdb(base: Any, heuristic: Any = None, rule: Any = None, update_every: int = 1, prior: Any = None) -> DelayWrapper:
    """SBBD's queues, with a heuristic agent steering what is played."""
    return DelayWrapper(base, "sdb", heuristic=heuristic, rule=rule, update_every=update_every, prior=prior)


WRAPPERS = {"sbbd": _sbbd, "abbd": _abbd, "sdb": _sdb}
BUILT_IN.update(WRAPPERS)


def as_policy(base: object) -> Any:
    policy = prototype(base)
    if is_agent(policy):
        raise InputError(f"{describe(policy).name} already plays the delayed game, and needs no wrapper")
    require_methods(policy, "a base", POLICY_METHODS)
    return policy


def _as_heuristic(source: object) -> Any:
    heuristic = prototype(DelayedThompson if source is None else source)
    require_methods(heuristic, "a heuristic (use a delayed agent, such as DelayedThompson)", AGENT_METHODS)
    if not describe(heuristic).steerable:
        raise InputError(
            "SDB does not always play its heuristic's choice, so the heuristic cannot be an"
            " importance-weighted agent, ABBD or SDB, nor a restarted one"
        )
    return heuristic


class _FunctionRule(SelfDescribing):
    def __init__(self, choose: object) -> None:
        self.choose = choose

    def describe(self) -> Description:
        return Description(name_of_callable(self.choose))


def _as_rule(source: object) -> Any:
    rule = prototype(BoundedSurplus if source is None else source)
    if callable(rule) and not hasattr(rule, "choose"):
        return _FunctionRule(rule)
    require_methods(rule, "a sampling rule", {"choose": "request, advice, unshown, longest, rng"})
    return rule


def _columns(prior: Any) -> tuple[Ints, Floats]:
    pairs = [] if prior is None else prior if hasattr(prior, "__len__") else list(prior)
    table = checks.numbers("prior", pairs, ndim=2) if len(pairs) else np.empty((0, 2))
    if table.shape[1] != 2 or (table[:, 0] != table[:, 0].clip(0, checks.MAX_ARMS).round()).any():
        raise InputError("prior must be (arm, reward) pairs, with arms counted from 0")
    return table[:, 0].astype(np.int64), table[:, 1].copy()
