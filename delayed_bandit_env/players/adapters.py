"""Other libraries' policies as a `Policy`. None of those libraries is imported unless you pass its object.

Each reset builds a new, untrained policy with a seed from the run's generator. Copies of one seeded
object would all draw the same numbers.
"""

import copy
import inspect
from typing import Any, Self

import numpy as np

from delayed_bandit_env.agents.base import weighted_arm
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.observations import shaper
from delayed_bandit_env.envs.summary import UndelayedSummary
from delayed_bandit_env.needs import Needs, require, require_0_or_1
from delayed_bandit_env.players.descriptions import Description, SelfDescribing, plain_values, tag
from delayed_bandit_env.players.model_sessions import copy_of_policy
from delayed_bandit_env.players.models import TrainedModel, as_trained_model, is_model
from delayed_bandit_env.protocols import Problem
from delayed_bandit_env.text import spell_call


class Adapter(SelfDescribing):
    """`template` is a private copy that never plays, so that the adapter's copies can share it."""

    library: str
    template: Any
    needs = Needs()
    binary = False
    """Whether the policy would take any reward but 0 for a success."""

    def describe(self) -> Description:
        cls, parameters = self.parameters()
        defaults = {name: own.default for name, own in inspect.signature(cls).parameters.items()}
        changed = {name: own for name, own in parameters.items() if repr(own) != repr(defaults.get(name))}
        settings = plain_values(changed)
        name = spell_call(f"{self.library} {cls.__name__}", [], settings)
        return Description(
            name + tag({key: changed[key] for key in changed if key not in settings}), settings, needs=self.needs
        )

    def parameters(self) -> tuple[type, dict[str, Any]]:
        """The policy's class, and those of its arguments that can change how it plays."""
        raise NotImplementedError

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        require(self.needs, problem)

    def update(self, arm: int, reward: float) -> None:
        if self.binary:
            require_0_or_1(reward)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)


def _own_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


class RiverPolicy(Adapter):
    """A policy from `river.bandit`."""

    library = "river"

    def __init__(self, policy: Any) -> None:
        from river import bandit, proba

        self.template = policy.clone()
        counter = getattr(policy.reward_obj, "obj", policy.reward_obj)  # inside a rolling window, if any
        self.binary = isinstance(counter, proba.Beta) or isinstance(policy, bandit.BayesUCB)

    def parameters(self) -> tuple[type, dict[str, Any]]:
        parameters = {name: own for name, own in self.template._get_params().items() if name != "seed"}
        usual = self.template.clone({"reward_obj": None})._get_params() if "reward_obj" in parameters else {}
        if usual.get("reward_obj") == parameters.get("reward_obj"):
            parameters.pop("reward_obj", None)
        return type(self.template), parameters

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.arms = list(range(problem.n_arms))
        self.policy = self.template.clone({"seed": _own_seed(rng)} if hasattr(self.template, "seed") else {})

    def act(self) -> Any:
        return self.policy.pull(self.arms)

    def update(self, arm: int, reward: float) -> None:
        super().update(arm, reward)
        self.policy.update(arm, reward)


class PymabPolicy(Adapter):
    """A policy from `pymab.policies`."""

    library = "pymab"

    def __init__(self, policy: Any) -> None:
        self.template = policy.clone()
        domains = {domain.value for domain in policy.capabilities.reward_domains}
        self.needs, self.binary = Needs("real" not in domains, policy.n_arms), domains == {"binary"}

    def parameters(self) -> tuple[type, dict[str, Any]]:
        parameters = getattr(self.template, "configuration", None) or vars(self.template)
        return type(self.template), {name: own for name, own in parameters.items() if name != "n_arms"}

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.policy, self.rng = self.template.clone(), rng

    def act(self) -> Any:
        return self.policy.select_action(rng=self.rng)

    def update(self, arm: int, reward: float) -> None:
        super().update(arm, reward)
        self.policy.update(action=arm, reward=reward)


class MABWiserPolicy(Adapter):
    """A context-free `mabwiser.mab.MAB`. Each arm is played once first: MABWiser scores an unseen arm 0."""

    library = "mabwiser"

    def __init__(self, bandit: Any) -> None:
        if bandit.is_contextual:
            raise InputError("the MABWiser bandit must use no contexts")
        self.template, self.bandit_class, self.labels = bandit.learning_policy, type(bandit), list(bandit.arms)
        self.numbers = {label: arm for arm, label in enumerate(self.labels)}
        self.needs, self.binary = Needs(n_arms=len(self.labels)), getattr(self.template, "binarizer", True) is None

    def parameters(self) -> tuple[type, dict[str, Any]]:
        return type(self.template), self.template._asdict()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.policy = self.bandit_class(self.labels, self.template, seed=_own_seed(rng))
        self.untried = rng.permutation(problem.n_arms).tolist()

    def act(self) -> Any:
        return self.untried.pop() if self.untried else self.numbers[self.policy.predict()]

    def update(self, arm: int, reward: float) -> None:
        super().update(arm, reward)
        self.policy.partial_fit([self.labels[arm]], [reward])


class ModelPolicy(Adapter):
    """A Stable-Baselines3 model that was trained on this package's observations without delay."""

    def __init__(self, model: TrainedModel) -> None:
        if model.setup.observation == "arms" or model.setup.hold or model.wrap:
            raise InputError(
                'a model inside a wrapper must have been trained on observation="summary" or "flat", without hold or'
                " Gymnasium wrappers. Score this one by itself"
            )
        self.template, self.needs = model.frozen(), model.describe().needs

    def describe(self) -> Description:
        return self.template.describe()  # type: ignore[no-any-return]

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.shape = shaper(self.template.setup.observation, problem.n_arms, batched=True)
        self.view = UndelayedSummary(problem.n_arms, problem.horizon)
        self.rng = rng
        self.session = self.template.session(problem.n_arms, copy_of_policy(self.template.policy, share_weights=True))

    def act(self) -> int:
        chances = self.session.decide(self.shape(self.view.summary[None]))
        return weighted_arm(chances[0], 1.0, self.rng)

    def update(self, arm: int, reward: float) -> None:
        self.view.record(arm, reward)


_ADAPTERS = {"river": RiverPolicy, "pymab": PymabPolicy, "mabwiser": MABWiserPolicy}


def adapt(policy: object) -> Any:
    """The adapter for a known library's policy; anything else as it is."""
    if is_model(policy):
        return ModelPolicy(as_trained_model(policy))
    for base in type(policy).__mro__:
        if adapter := _ADAPTERS.get(base.__module__.partition(".")[0]):
            return adapter(policy)
    return policy
