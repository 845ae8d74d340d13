"""Works out how observations reached a Stable-Baselines3 model: their form, wrappers and stacking."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import FlattenObservation, FrameStackObservation

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.observations import observation_space
from delayed_bandit_env.envs.summary import places, summary_size
from delayed_bandit_env.players.model_statistics import Statistics, actors_part
from delayed_bandit_env.players.predictors import Setup, Stage, Wrap
from delayed_bandit_env.players.relays import Relay, Wrapped
from delayed_bandit_env.players.training_wrappers import Chain, Rebuilt

_SAY = (
    "Say how it was trained: TrainedModel(model, observation=..., wrap=..., stack=...), where wrap is the Gymnasium"
    " environment in its wrappers, or a function that adds them, and stack is the n_stack of its VecFrameStack"
)
_FLATTEN = Rebuilt(FlattenObservation, {}, {})


class Route(NamedTuple):
    setup: Setup
    wrap: Wrap | None
    stack: int
    """The frames of a `VecFrameStack`, which comes after the wrappers."""
    axis: int = -1
    """Of an observation, along which they lie."""

    def space(self, n_actions: int, bounded: bool) -> spaces.Space[Any]:
        from stable_baselines3.common.vec_env import StackedObservations

        stage = Stage(self.setup, n_actions, 1, bounded)
        space: Any = (Wrapped(self.wrap, stage).env if self.wrap else Relay(stage)).observation_space
        if self.stack == 1:
            return space  # type: ignore[no-any-return]
        return StackedObservations(1, self.stack, space, "last" if self.axis else "first").stacked_observation_space


def find_route(
    model: Any, setups: list[Setup], wrap: Wrap | None, stack: int | None, statistics: Statistics | None
) -> Route:
    """The one way, of those that the arguments leave open, that ends in the model's observation space."""
    space, n_actions = actors_part(model.observation_space), int(model.action_space.n)
    if wrap:
        routes = _fitting([own for setup in setups for own in _stacks(setup, wrap, stack or 1)], space, n_actions)
    else:
        routes = [
            route
            for setup in setups
            for route in _usual_routes(setup, space, n_actions)
            if stack in (None, route.stack) and any(_equal(route.space(n_actions, own), space) for own in (True, False))
        ]
    if statistics:
        size = spaces.flatdim(space)
        if routes and not (routes := [own for own in routes if statistics.size in (size, size // own.stack)]):
            raise InputError("the VecNormalize is not this model's: it is for observations of another size")
    if len(routes) > 1 and not wrap and setups[0].observation != "arms":
        routes = _told_apart(routes, n_actions, _raw_sample(model, statistics))
    if len(routes) > 1:
        raise InputError(f"the model's observations could have been wrapped or stacked in more than one way. {_SAY}")
    if not routes:
        raise InputError(
            "the model was not trained on this package's observations, or was behind wrappers:"
            f" it takes {space!s:.200}. {_SAY}"
        )
    return routes[0]


def _stacks(setup: Setup, wrap: Wrap | None, stack: int) -> list[Route]:
    return [Route(setup, wrap, stack, axis) for axis in ([-1, 0] if stack > 1 else [-1])]


def _usual_routes(setup: Setup, space: spaces.Space[Any], n_actions: int) -> Iterator[Route]:
    """Frame stacking and flattening leave their mark on the space."""
    plain = observation_space(setup.observation, n_actions, unit=True)
    frames, rest = divmod(spaces.flatdim(space), spaces.flatdim(plain))
    if rest:
        return
    stacking = Rebuilt(FrameStackObservation, {"stack_size": frames}, {})
    if setup.observation == "arms":
        yield from _stacks(setup, None, frames)
        yield Route(setup, _FLATTEN, frames)
        yield Route(setup, Chain((_FLATTEN, stacking)), 1)
    else:
        yield Route(setup, None, frames)
    yield Route(setup, stacking, 1)
    if frames > 1:
        yield Route(setup, Chain((stacking, _FLATTEN)), 1)


def _fitting(routes: list[Route], space: spaces.Space[Any], n_actions: int) -> list[Route]:
    """By shape alone, since a wrapper's bounds may depend on the horizon. A wrapper may suit only one form."""
    found: dict[Setup, Route] = {}
    errors = []
    for route in routes:
        try:
            if _shapes(route.space(n_actions, bounded=True)) == _shapes(space):
                found.setdefault(route.setup, route)
        except Exception as error:
            errors.append(error)
    if len(errors) == len(routes):
        raise errors[-1]
    return list(found.values())


def _shapes(space: Any) -> Any:
    return {name: _shapes(part) for name, part in space.items()} if isinstance(space, spaces.Dict) else space.shape


def _equal(one: spaces.Space[Any], other: spaces.Space[Any]) -> bool:
    return bool(_shapes(one) == _shapes(other) and one == other)


def _raw_sample(model: Any, statistics: Statistics | None) -> Any:
    """Observations that were not normalised, or their mean; None if the model has kept neither."""
    return getattr(actors_part(statistics.moments), "mean", None) if statistics else actors_part(model._last_obs)


def _told_apart(routes: list[Route], n_arms: int, sample: Any) -> list[Route]:
    """Stacked flat observations and a flattened stack of summaries have one space, but their numbers lie differently.

    In each frame, the observed and the pending pulls add up to the time.
    """
    if sample is None:
        return routes
    size, place = summary_size(n_arms), places(n_arms)
    sample = sample.reshape(-1, sample.shape[-1])
    count = sample.shape[1] // size

    def adds_up(route: Route) -> bool:
        if route.setup.observation == "flat":
            frames = sample.reshape(-1, size)
        else:
            parts = [sample[:, count * own.start : count * own.stop] for own in place.values()]
            frames = np.hstack([part.reshape(len(sample) * count, -1) for part in parts])
        pulls = (frames[:, place["observed"]] + frames[:, place["pending"]]).sum(axis=1)
        return np.allclose(pulls, frames[:, -1], rtol=1e-4, atol=1e-9)

    return [route for route in routes if adds_up(route)] or routes
