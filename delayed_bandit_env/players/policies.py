"""Functions and torch modules as players."""

import copy
from collections.abc import Callable
from typing import Any, Self

import gymnasium as gym

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.rules import checked_setup
from delayed_bandit_env.players.answers import RETURNS, Meaning
from delayed_bandit_env.players.calls import Callee
from delayed_bandit_env.players.descriptions import Description, is_informed, name_of_callable, tag
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.players.predictors import Opener, Predictor, Setup, Stage, Wrap
from delayed_bandit_env.players.tensors import is_module
from delayed_bandit_env.players.training_wrappers import frozen_wrap, setup_of


class BarePolicy(Predictor):
    """A function or a module that came with nothing said of it. It returns actions, chances or a distribution."""

    def __init__(self, policy: Callable[..., Any]) -> None:
        self.callee, self.informed = Callee(policy), is_informed(policy)

    def describe(self) -> Description:
        policy = self.callee.function
        name = type(policy).__name__ + tag([policy]) if is_module(policy) else name_of_callable(policy)
        return Description(name, informed=self.informed, trained=is_module(policy))

    def frozen(self) -> Self:
        twin = copy.copy(self)
        twin.callee, twin.wrap = self.callee.frozen(), frozen_wrap(self.wrap)
        return twin

    def opener(self, stage: Stage, example: Any) -> Opener:
        return self.callee.opener(stage, example)


class TrainedPolicy(BarePolicy):
    """A policy from any library, with what it was trained with, so that it is scored in the same way on any task.

    Args:
        policy: a torch module, which gets float32 tensors, or a function, which gets NumPy arrays; both with a row
            for each run. A copy of it is scored, as it is at the call of `evaluate`.
        observation, hold, max_arms: the training environment's. Without `max_arms` nothing is padded.
        returns: "logits" or "chances", which are sampled with a seed for each run, or "actions". A torch
            `Categorical` needs neither.
        deterministic: play the most likely action instead.
        initial_state: for a recurrent policy, a function from the number of runs to their first state. The policy is
            then called as `policy(observations, state)`, and returns `(answer, state)`.
        wrap: the wrapped environment that it was trained on, or a function that puts such wrappers round another.
        informed: True if it was trained on anything but the random family.
        name: by default the policy's own, with a tag of its weights.
        masked: for a policy that gives the padding a chance. True if training masked the padding, and False if it
            played such actions, which wrap round to an arm.

    >>> from delayed_bandit_env import evaluate
    >>> fewest = TrainedPolicy(lambda o: -(o["observed"] + o["pending"]), observation="summary", deterministic=True)
    >>> evaluate(fewest, "DelayedBernoulli-v0", runs=2).pulls.tolist()
    [[500, 500], [500, 500]]
    """

    setup: Setup

    def __init__(
        self,
        policy: Callable[..., Any],
        *,
        observation: str = "arms",
        hold: float = 0.0,
        max_arms: int | None = None,
        returns: str = "logits",
        deterministic: bool = False,
        initial_state: Callable[[int], Any] | None = None,
        wrap: Wrap | gym.Env[Any, Any] | None = None,
        informed: bool = False,
        name: str | None = None,
        masked: bool | None = None,
    ) -> None:
        if not callable(policy) or isinstance(policy, type):
            raise InputError(
                f"policy must be a torch module or a function, not {policy!r:.80}. A Stable-Baselines3 model goes"
                " to evaluate as it is, or in a TrainedModel"
            )
        if initial_state is not None and not callable(initial_state):
            raise InputError(f"initial_state must be a function of the number of runs, not {initial_state!r:.80}")
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise InputError(f"name must be some text, not {name!r:.80}")
        self.setup = Setup(*checked_setup(observation, hold, max_arms))
        if isinstance(wrap, gym.Env):
            _require_same_setup(self.setup, setup_of(wrap))
        frozen_wrap(wrap)  # to refuse it now
        meaning = Meaning(
            checks.one_of("returns", returns, RETURNS),
            checks.flag("deterministic", deterministic),
            None if masked is None else checks.flag("masked", masked),
        )
        self.callee, self.wrap, self.name = Callee(policy, meaning, initial_state), wrap, name
        self.informed = checks.flag("informed", informed) or is_informed(policy)

    def describe(self) -> Description:
        policy, meaning = self.callee.function, self.callee.meaning
        settings = {key: own for key, own in (self.setup._asdict() | meaning._asdict()).items() if own is not None}
        # A function's weights may be globals, which only its code leads to.
        digest = state_digest([self.callee, self.setup, self.wrap], with_code=not is_module(policy))
        own_name = getattr(getattr(policy, "func", policy), "__name__", type(policy).__name__)
        return Description(self.name or own_name + tag(digest), settings, informed=self.informed, trained=True)


def _require_same_setup(said: Setup, trained: Setup) -> None:
    if said._replace(max_arms=said.max_arms or trained.max_arms) != trained:
        arguments = ", ".join(f"{key}={own!r}" for key, own in trained._asdict().items() if own is not None)
        raise InputError(f"the environment given as wrap has {arguments}: give TrainedPolicy the same")
