"""The contract that every registered environment keeps."""

import pickle
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import make

from delayed_bandit_env import InputError
from delayed_bandit_env.envs.presets import PRESETS
from delayed_bandit_env.envs.registration import ENVIRONMENTS

FORMS = ["summary", "flat", "sets", "arms"]
ONE_TASK = [name for name in ENVIRONMENTS if name != "DelayedTasks-v0"]


@pytest.mark.parametrize(("name", "form"), [*product(ONE_TASK, FORMS), ("DelayedTasks-v0", "arms")])
def test_gymnasiums_checker(name, form):
    env = gym.make(name, observation=form)
    check_env(env.unwrapped)
    assert gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json())).action_space == env.action_space


@pytest.mark.parametrize(
    ("name", "form"),
    [*((name, "flat") for name in ONE_TASK), *product(PRESETS, ["summary", "sets", "arms"])],
)
def test_a_whole_episode_with_a_pickle_in_the_middle(name, form):
    env, twin = gym.make(name, observation=form), None
    env.reset(seed=1)
    arms = np.random.default_rng(0).integers(env.action_space.n, size=env.unwrapped.horizon)
    for step, arm in enumerate(arms):
        if step == 333:
            twin = pickle.loads(pickle.dumps(env))
        outcome = observation, reward, terminated, truncated, info = env.step(arm)
        assert (type(reward), type(terminated), truncated) == (float, bool, False)
        assert set(info) == ({"feedback", "regret", "pseudo_regret", "dynamic_regret"} if terminated else {"feedback"})
        copied = twin.step(arm) if twin else outcome
        assert copied[1:] == outcome[1:]
        if step % 20 == 0 or terminated:
            assert observation in env.observation_space
            assert data_equivalence(observation, copied[0], exact=True)
        if terminated:
            break
    assert terminated
    assert twin
    with pytest.raises(gym.error.ResetNeeded, match="has ended"):
        env.step(0)


def test_the_forms_hold_the_same_numbers_and_share_no_memory():
    envs = [make(observation=form, delay="uniform(0, 5)") for form in FORMS[:3]]
    earlier = [env.reset(seed=3)[0] for env in envs][1]
    for step in range(50):
        (summary, *_), (flat, *_), (sets, *_, info) = (env.step(step % 2) for env in envs)
        assert np.array_equal(gym.spaces.flatten(envs[0].observation_space, summary), flat)
        assert [tuple(map(float, entry)) for entry in sets] == list(info["feedback"])
        assert not np.shares_memory(flat, earlier)
        earlier = flat


def test_bounds_depend_on_neither_horizon_nor_delay():
    assert make().observation_space == make(horizon=77, delay="batch(9)").observation_space


@pytest.mark.parametrize("action", [-1, 2, 0.5, "0", None, np.array([0, 1]), np.float64(1)], ids=repr)
def test_a_bad_action_is_refused_and_costs_no_step(action):
    env = make(horizon=1)
    env.reset(seed=0)
    with pytest.raises(InputError, match="integers from 0 to 1"):
        env.step(action)
    assert env.step(np.array(1))[2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"means": [0.5, 1.2]}, "means must be from 0 to 1, not 1.2"),
        ({"means": [0.5, float("nan")]}, "means must be a finite number, not nan"),
        ({"means": []}, "non-empty"),
        ({"n_arms": 0}, "n_arms must be from 1"),
        ({"n_arms": 10**9}, "n_arms must be from 1 to 100,000"),
        ({"n_arms": 3, "means": [0.1, 0.2]}, "there are 2 means"),
        ({"delay": -1}, "delay must be at least 0"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": 10**12}, "horizon must be from 1 to 1,000,000,000"),
        ({"observation": "flatt"}, "Did you mean 'flat'"),
        ({"reward": "now"}, "unknown reward"),
        ({"shuffle": "no"}, "true or false"),
        ({"horzon": 5}, "horzon"),
    ],
    ids=str,
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        make(**settings)


def test_rendering_shows_pulls_flight_and_arrivals():
    text, picture = (make(means=[1, 0], delay=2, render_mode=mode) for mode in ("ansi", "rgb_array"))
    for env in (text, picture):
        env.reset(seed=0)
        for arm in (0, 0, 1):
            env.step(arm)
    assert text.render().splitlines()[2].split() == ["0", "2", "1", "1.000", "1", "(step", "0)"]
    frame = picture.render()
    assert (frame.shape, frame.dtype) == ((240, 720, 3), np.uint8)
    assert frame[60, 0:9:3, 0].tolist() == [0, 190, 250]  # arriving, in flight, not pulled


def test_starting_up_loads_nothing_heavy(python):
    code = (
        "import sys, gymnasium as gym; env = gym.make('delayed_bandit_env:DelayedBernoulli-v0'); env.reset();"
        "env.step(0); import delayed_bandit_env.cli;"
        "print([name for name in ('numba', 'torch', 'matplotlib', 'scipy', 'polars') if name in sys.modules])"
    )
    assert python("-c", code) == "[]"


FLATTEN_SETS = """
import resource
import gymnasium as gym
import delayed_bandit_env

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))  # one-hot, a step would take 8 GB
settings = {"id": "DelayedBernoulli-v0", "means": [0] * 99_999 + [1], "delay": "batch(2)", "observation": "sets"}
bare = gym.make(**settings)
env = gym.wrappers.FlattenObservation(bare)
env.reset(seed=0)
env.step(7)
flat = env.step(99_999)[0]
assert flat in env.observation_space
assert gym.spaces.unflatten(bare.observation_space, flat) == ((0, 7, 0), (1, 99_999, 1))
assert gym.spaces.flatdim(bare.observation_space.feature_space) == 3
envs = gym.make_vec(num_envs=2, vectorization_mode="sync", wrappers=[gym.wrappers.FlattenObservation], **settings)
envs.reset(seed=0)
envs.step([0, 7])
for rows in (flat, envs.step([0, 99_999])[0][1]):
    print([row.tolist() for row in rows])
"""


def test_sets_flatten_to_three_numbers_an_arrival_in_little_memory(python):
    assert python("-W", "error", "-c", FLATTEN_SETS).splitlines() == ["[[0.0, 7.0, 0.0], [1.0, 99999.0, 1.0]]"] * 2
    step, arm, _ = make(observation="sets").observation_space.feature_space
    assert (step, arm) == (gym.spaces.Discrete(10**9), gym.spaces.Discrete(2))
