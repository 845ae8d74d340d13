"""The `VecNormalize` that a Stable-Baselines3 model was trained under."""

import copy
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from delayed_bandit_env.checks import InputError

_NEEDS_STATISTICS = (
    "would see other numbers without its statistics. Save them beside model.zip as model.vecnormalize.pkl, or use"
    " TrainedModel(model, normalize=...)"
)


class MissingStatistics(InputError):
    pass


class Statistics(NamedTuple):
    """What normalises observations. Unlike a `VecNormalize` that was loaded, it can be sent to workers."""

    moments: Any
    """A `RunningMeanStd`, or a dict of them."""
    epsilon: float
    clip: float
    size: int
    """Of an observation, which tells whether frames were stacked before it or after."""

    @classmethod
    def of(cls, normalize: Any) -> "Statistics | None":
        if normalize and not hasattr(normalize, "norm_obs"):
            raise InputError(f"normalize must be a VecNormalize or False, not {normalize!r:.80}")
        if not (normalize and normalize.norm_obs):
            return None
        if not _has_seen_observations(normalize):
            raise InputError("this VecNormalize is new, and the model needs the statistics of its training")
        size = spaces.flatdim(actors_part(normalize.observation_space))
        return cls(copy.deepcopy(normalize.obs_rms), normalize.epsilon, normalize.clip_obs, size)

    def applied(self, observations: Any) -> Any:
        if not isinstance(observations, dict):
            return self._scaled(observations, actors_part(self.moments))
        return {name: self._scaled(rows, self.moments.get(name)) for name, rows in observations.items()}

    def _scaled(self, rows: Any, moments: Any) -> Any:
        if moments is None or isinstance(moments, dict):  # norm_obs_keys left it out
            return rows
        return (
            ((rows - moments.mean) / np.sqrt(moments.var + self.epsilon)).clip(-self.clip, self.clip).astype(np.float32)
        )


def actors_part(whole: Any) -> Any:
    """Of a space, an observation or its statistics: without what `critic=True` adds."""
    return whole["actor"] if isinstance(whole, dict | spaces.Dict) and "actor" in whole.keys() else whole  # noqa: SIM118


def vec_normalize_of(model: Any) -> Any:
    """The model's `VecNormalize`, or None if it surely needs none."""
    normalize = model.get_vec_normalize_env()
    if normalize is not None and _has_seen_observations(normalize):
        return normalize
    if model._last_obs is not None and normalize is None:
        if _last_saw_normalised(model):
            raise MissingStatistics(f"this model was trained under VecNormalize, and {_NEEDS_STATISTICS}")
    elif model._last_original_obs is not None:  # loading with an environment drops the last observations
        raise MissingStatistics(
            f"this model may have been trained under VecNormalize, and then {_NEEDS_STATISTICS}."
            " If it was not, load it without env=, or use TrainedModel(model, normalize=False)"
        )
    return None


def _last_saw_normalised(model: Any) -> bool:
    """Normalised summaries lie outside their space. Normalised rows do not, but their mask is no longer 1."""
    space, seen = actors_part(model.observation_space), actors_part(model._last_obs)
    pairs = [(space[key], seen[key]) for key in seen] if isinstance(seen, dict) else [(space, seen)]
    if any(isinstance(box, spaces.Box) and ((rows < box.low) | (rows > box.high)).any() for box, rows in pairs):
        return True
    if getattr(model.action_space, "observation", None) != "arms" or model._last_original_obs is None:
        return False
    return not any((rows == 1).any() for _, rows in pairs)


def _has_seen_observations(normalize: Any) -> bool:
    if not normalize.norm_obs:
        return True
    statistics = normalize.obs_rms.values() if isinstance(normalize.obs_rms, dict) else [normalize.obs_rms]
    return all(own.count >= 1 for own in statistics)
