"""Other libraries' policies as a `Policy`. None of those libraries is imported unless you pass its object.

Each reset builds a new, untrained policy with a seed from the run's generator. Copies of one seeded
object would all draw the same numbers.
"""

from typing import Any

import numpy as np

from delayed_bandit_env.agents.base import weighted_arm
from delayed_bandit_env.agents.models import TrainedModel, is_model
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.episode import UndelayedSummary
from delayed_bandit_env.envs.observations import shaper
from delayed_bandit_env.protocols import Problem


class Adapter:
    library: str

    def __init__(self, template: Any) -> None:
        self.template = template

    @property
    def name(self) -> str:
        return f"{self.library} {type(self.template).__name__}"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Adapter":
        """The template is never changed, so copies can share it."""
        return type(self)(self.template)


def _own_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


class RiverPolicy(Adapter):
    """A policy from `river.bandit`."""

    library = "river"

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.arms = list(range(problem.n_arms))
        self.policy = self.template.clone({"seed": _own_seed(rng)} if hasattr(self.template, "seed") else {})

    def act(self) -> Any:
        return self.policy.pull(self.arms)

    def update(self, arm: int, reward: float) -> None:
        self.policy.update(arm, reward)


class PymabPolicy(Adapter):
    """A policy from `pymab.policies`."""

    library = "pymab"

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        if self.template.n_arms != problem.n_arms:
            raise InputError(f"the pymab policy has {self.template.n_arms} arms, not {problem.n_arms}")
        self.policy, self.rng = self.template.clone(), rng

    def act(self) -> Any:
        return self.policy.select_action(rng=self.rng)

    def update(self, arm: int, reward: float) -> None:
        self.policy.update(action=arm, reward=reward)


class MABWiserPolicy(Adapter):
    """A context-free `mabwiser.mab.MAB`. Each arm is played once first: MABWiser scores an unseen arm 0."""

    library = "mabwiser"

    @property
    def name(self) -> str:
        return f"mabwiser {self.template.learning_policy}"

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        if len(self.template.arms) != problem.n_arms or self.template.is_contextual:
            raise InputError(f"the MABWiser bandit must have {problem.n_arms} arms and use no contexts")
        arms = list(range(problem.n_arms))
        self.policy = type(self.template)(arms, self.template.learning_policy, seed=_own_seed(rng))
        self.untried = rng.permutation(problem.n_arms).tolist()

    def act(self) -> Any:
        return self.untried.pop() if self.untried else self.policy.predict()

    def update(self, arm: int, reward: float) -> None:
        self.policy.partial_fit([arm], [reward])


class ModelPolicy(Adapter):
    """A Stable-Baselines3 model that was trained on this package's observations without delay."""

    informed = trained = True

    @property
    def name(self) -> str:
        return str(self.template.name)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.shape = shaper(self.template.observation_form(problem.n_arms), problem.n_arms, batched=True)
        self.view = UndelayedSummary(problem.n_arms, problem.horizon)
        self.rng, self.memory = rng, None

    def act(self) -> int:
        chances, self.memory = self.template.predict(self.shape(self.view.summary[None]), self.memory)
        return weighted_arm(chances[0], 1.0, self.rng)

    def update(self, arm: int, reward: float) -> None:
        self.view.record(arm, reward)


_ADAPTERS = {"river": RiverPolicy, "pymab": PymabPolicy, "mabwiser": MABWiserPolicy}


def adapt(policy: Any) -> Any:
    """The adapter for a known library's policy; anything else as it is."""
    if is_model(policy):
        return ModelPolicy(policy if isinstance(policy, TrainedModel) else TrainedModel(policy))
    for base in type(policy).__mro__:
        if adapter := _ADAPTERS.get(base.__module__.partition(".")[0]):
            return adapter(policy)
    return policy
