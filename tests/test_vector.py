import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from delayed_bandit_env import InputError
from delayed_bandit_env.envs import copies, vector


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("DelayedBernoulli-v0", {"n_arms": 4, "delay": "markov(0, lossy(9, 0.3), stay=5)"}),
        ("DelayedBernoulli-v0", {"delay": "batch(40)", "observation": "sets", "shuffle": True}),
        ("DelayedBeta-v0", {"delay": "uniform(0, 9)", "observation": "flat", "reward": "immediate"}),
        ("DelayedGaussian-v0", {"delay": "geometric(3)"}),
        ("DelayedAdversarial-v0", {"rewards": "blocks", "delay": 3, "shuffle": True}),
        ("DelayedConversion-v0", {"delay": "geometric(3)", "window": 7}),
    ],
)
def test_step_for_step_equal_to_sync_vector_env(name, settings, monkeypatch):
    monkeypatch.setattr(copies, "BLOCK_CELLS", 700)
    native, sync = (gym.make_vec(name, 9, mode, horizon=45, **settings) for mode in (None, "sync"))
    assert isinstance(native, vector.DelayedBanditVectorEnv)
    assert native.observation_space == sync.observation_space
    assert data_equivalence(native.reset(seed=5)[0], sync.reset(seed=5)[0], exact=True)
    native.action_space.seed(0)
    for step in range(140):
        if step == 60:
            native = pickle.loads(pickle.dumps(native))
        actions = native.action_space.sample()
        (*ours, info), (*theirs, expected) = native.step(actions), sync.step(actions)
        assert data_equivalence(ours[0], theirs[0], exact=True)
        assert np.array_equal(ours[1:], theirs[1:])
        assert {key: list(value) for key, value in info.items()} == {
            key: list(value) for key, value in expected.items()
        }


def test_feedback_comes_as_arrays_and_works_with_gymnasiums_wrappers():
    envs = gym.make_vec("DelayedBernoulli-v0", 3, means=[0, 1], delay="batch(2)")
    listed = gym.wrappers.vector.DictInfoToList(gym.wrappers.vector.RecordEpisodeStatistics(envs))
    listed.reset(seed=0)
    listed.step([0, 0, 1])
    feedback = envs.step([1, 0, 1])[4]["feedback"]
    assert [feedback.env.tolist(), feedback.step.tolist()] == [[0, 0, 1, 1, 2, 2], [0, 1] * 3]
    assert feedback.arm.tolist() == feedback.reward.tolist() == [0, 1, 0, 0, 1, 1]
    assert list(pickle.loads(pickle.dumps(feedback))) == list(feedback)
    listed.step([0, 0, 0])
    assert listed.step([1, 1, 1])[4][2] == {"feedback": ((2, 0, 0.0), (3, 1, 1.0))}


@pytest.mark.parametrize(("actions", "cause"), [([0, -1], "action -1"), ([0.0, 1.0], "integers"), ([0], "2 integers")])
def test_bad_actions_leave_every_copy_as_it_was(actions, cause):
    envs = gym.make_vec("DelayedBernoulli-v0", 2, horizon=10)
    envs.reset(seed=0)
    with pytest.raises(InputError, match=cause):
        envs.step(actions)
    assert envs.step([0, 0])[0]["time"].ravel() == pytest.approx(0.1)
