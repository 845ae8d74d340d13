import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from delayed_bandit_env import InputError, Task
from delayed_bandit_env.envs import copies, vector


def plain(info, copies=9):
    """For each copy, the entries that its mask lets through."""
    return [
        {
            key: plain(value)[copy] if isinstance(value, dict) else comparable(value[copy])
            for key, value in info.items()
            if not key.startswith("_") and info[f"_{key}"][copy]
        }
        for copy in range(copies)
    ]


def comparable(value):
    if isinstance(value, dict):
        return {key: comparable(own) for key, own in value.items()}
    return value if isinstance(value, tuple) else value.tolist()


def short_task(rng):
    return Task("short", f"jumping(between(0, 1), {rng.integers(2, 5)}, 20)", rng.integers(20, 90), "uniform(0, 9)")


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("DelayedBernoulli-v0", {"n_arms": 4, "delay": "markov(0, lossy(9, 0.3), stay=5)"}),
        ("DelayedBernoulli-v0", {"delay": "batch(40)", "observation": "sets", "shuffle": True}),
        ("DelayedBernoulli-v0", {"delay": "uniform(0, 9)", "hold": 0.4, "reward": "regret"}),
        ("DelayedBernoulli-v0", {"delay": "uniform(0, 9)", "max_episode_steps": 20}),
        ("DelayedBeta-v0", {"delay": "uniform(0, 9)", "observation": "flat", "reward": "immediate"}),
        ("DelayedGaussian-v0", {"delay": "geometric(3)", "observation": "arms", "critic": True, "n_arms": 3}),
        ("DelayedAdversarial-v0", {"rewards": "blocks", "delay": 3, "shuffle": True}),
        ("DelayedConversion-v0", {"delay": "geometric(3)", "window": 7}),
        ("DelayedTasks-v0", {"tasks": short_task, "max_arms": 4, "hold": 0.3, "reward": "regret", "critic": True}),
        ("DelayedTasks-v0", {"hold": 3, "max_arms": 4, "reward": "regret", "max_episode_steps": 12}),
    ],
)
def test_step_for_step_equal_to_sync_vector_env(name, settings, mode, monkeypatch):
    monkeypatch.setattr(copies, "BLOCK_CELLS", 700)
    monkeypatch.setattr(copies, "LONE_BLOCK_CELLS", 70)
    settings = settings if name == "DelayedTasks-v0" else {"horizon": 45, **settings}
    native = gym.make_vec(name, 9, autoreset_mode=mode, **settings)
    sync = gym.make_vec(name, 9, "sync", {"autoreset_mode": mode}, **settings)
    assert isinstance(native, vector.DelayedBanditVectorEnv)
    assert native.observation_space == sync.observation_space

    def reset_both(mask=None, **seed):
        ours, theirs = (
            envs.reset(options=mask if mask is None else {"reset_mask": mask}, **seed) for envs in (native, sync)
        )
        assert data_equivalence(ours[0], theirs[0], exact=True)
        assert plain(ours[1]) == plain(theirs[1])

    reset_both(seed=5)
    native.action_space.seed(0)
    for step in range(150):
        if step == 60:
            native = pickle.loads(pickle.dumps(native))
        if step in (70, 80, 130):
            reset_both(None if step == 130 else np.arange(9) % 3 == step % 3, seed=4 if step == 80 else None)
        actions = native.action_space.sample()
        (*ours, info), (*theirs, expected) = native.step(actions), sync.step(actions)
        assert data_equivalence(ours[0], theirs[0], exact=True)
        assert np.array_equal(ours[1:], theirs[1:])
        assert plain(info) == plain(expected)
        if mode is AutoresetMode.DISABLED and (ended := ours[2] | ours[3]).any():
            reset_both(ended)
    assert native.call("horizon") == sync.call("horizon")
    assert np.array_equal(native.call("action_masks"), sync.call("action_masks"))


def test_feedback_is_a_real_array():
    envs = gym.make_vec("DelayedBernoulli-v0", 3, means=[0, 1], delay="per_arm(0, 1)")
    envs.reset(seed=0)
    envs.step([1, 0, 1])
    info = envs.step([0, 1, 1])[4]
    batch, nothing = info["feedback"], [-1, -1, -1]
    assert np.asarray(batch).tolist() == [[[0, 1, 1], [1, 0, 0]], [nothing, nothing], [[0, 1, 1], nothing]]
    assert list(batch[info["_feedback"]]) == list(batch) == [((0, 1, 1), (1, 0, 0)), (), ((0, 1, 1),)]
    assert list(batch[np.array([False, True, True])]) == list(batch[1:]) == [(), ((0, 1, 1),)]
    assert type(batch[:, :, 0]) is type(batch > 0) is np.ndarray
    assert np.array(batch[0], dtype=float).tolist() == [[0, 1, 1], [1, 0, 0]]


def test_it_converts_to_torch():
    import torch

    envs = gym.wrappers.vector.NumpyToTorch(gym.make_vec("DelayedBernoulli-v0", 2, means=[0, 1], delay=0))
    envs.reset(seed=0)
    assert envs.step(torch.tensor([0, 1]))[4]["feedback"].tolist() == [[[0, 0, 0]], [[0, 1, 1]]]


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
