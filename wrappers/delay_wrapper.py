"""Turns a non-delayed policy into an agent for the delayed game."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents import DelayedThompson
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.protocols import Floats, Ints, Problem
from delayed_bandit_env.wrappers.abbd import ABBD
from delayed_bandit_env.wrappers.adapters import adapt
from delayed_bandit_env.wrappers.sbbd import SBBD
from delayed_bandit_env.wrappers.sdb import SDB, BoundedSurplus
from delayed_bandit_env.wrappers.sources import AGENT_METHODS, POLICY_METHODS, prototype, require_methods

MODES = ("sbbd", "abbd", "sdb")


@compilable
class DelayWrapper:
    """`base` is a `Policy`, its class, or a function that makes one.

    - `mode="sbbd"`, for stochastic rewards: one base, fed from a queue for each arm.
    - `mode="abbd"`, for adversarial rewards: as many copies of the base as there are rewards outstanding.
    - `mode="sdb"`: SBBD's queues, while a `heuristic` agent (by default `DelayedThompson`) steers what is
      played. `rule` replaces the sampling rule, and `update_every` freezes it for a batch of steps.

    `prior` is earlier data for SBBD and SDB, as (arm, reward) pairs.
    """

    mode: str
    method: Any

    def __init__(
        self,
        base: Any,
        mode: str = "sbbd",
        *,
        heuristic: Any = None,
        rule: Any = None,
        update_every: int = 1,
        prior: Iterable[tuple[int, float]] | None = None,
    ) -> None:
        self.mode = checks.one_of("mode", mode, MODES)
        if mode != "sdb" and (heuristic is not None or rule is not None or update_every != 1):
            raise InputError("heuristic, rule and update_every belong to mode='sdb'")
        if mode == "abbd" and prior is not None:
            raise InputError("ABBD has no queues for prior data: use mode='sbbd' or 'sdb'")
        policy = as_policy(base)
        self.method = ABBD(policy) if mode == "abbd" else SBBD(policy, *_columns(prior))
        if mode == "sdb":
            self.method = SDB(self.method, _as_heuristic(heuristic), _as_rule(rule), update_every)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.method.reset(problem, rng)

    @hot
    def act(self, step: int) -> Any:
        return self.method.act(step)

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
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
        parts = [self.base, getattr(self.method, "heuristic", None)]
        return any(getattr(part, "informed", False) for part in parts)

    @property
    def base(self) -> Any:
        return self.method.queues.base if self.mode == "sdb" else self.method.base


def as_policy(base: Any) -> Any:
    policy = adapt(prototype(adapt(base)))  # twice, because a factory may make another library's policy
    if hasattr(policy, "observe") and not hasattr(policy, "update"):
        raise InputError(f"{type(policy).__name__} already plays the delayed game, and needs no wrapper")
    require_methods(policy, "a base", POLICY_METHODS)
    return policy


def _as_heuristic(source: Any) -> Any:
    heuristic = prototype(DelayedThompson if source is None else source)
    require_methods(heuristic, "a heuristic (use a delayed agent, such as DelayedThompson)", AGENT_METHODS)
    if getattr(heuristic, "importance_weighted", False) or getattr(heuristic, "mode", "") in ("abbd", "sdb"):
        raise InputError(
            "SDB does not always play its heuristic's choice, so the heuristic cannot be an"
            " importance-weighted agent, ABBD or SDB"
        )
    return heuristic


class _FunctionRule:
    def __init__(self, choose: Any) -> None:
        self.choose = choose


def _as_rule(rule: Any) -> Any:
    if rule is None:
        return BoundedSurplus()
    if callable(rule) and not hasattr(rule, "choose"):
        return _FunctionRule(rule)
    require_methods(rule, "a sampling rule", {"choose": "request, advice, unshown, longest, rng"})
    return prototype(rule)


def _columns(prior: Any) -> tuple[Ints, Floats]:
    pairs = [] if prior is None else prior if hasattr(prior, "__len__") else list(prior)
    table = checks.numbers("prior", pairs, ndim=2) if len(pairs) else np.empty((0, 2))
    if table.shape[1] != 2 or (table[:, 0] != table[:, 0].clip(0, checks.MAX_ARMS).round()).any():
        raise InputError("prior must be (arm, reward) pairs, with arms counted from 0")
    return table[:, 0].astype(np.int64), table[:, 1].copy()
