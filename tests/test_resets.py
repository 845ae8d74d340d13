"""Seeds, generators and options. Where CartPole is among the cases, it shows that the rule is Gymnasium's."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from helpers import make

from delayed_bandit_env import InputError, play
from delayed_bandit_env.wrappers import CentreReward, DelayReward, Undelay

NOISY = {"id": "DelayedGaussian-v0", "delay": "uniform(0, 2)"}
OURS = {
    "single": lambda: gym.make(**NOISY),
    "vector": lambda: gym.make_vec(num_envs=3, **NOISY),
    "DelayReward": lambda: DelayReward(gym.make(**NOISY), "uniform(0, 3)"),
    "Undelay": lambda: Undelay(gym.make(**NOISY)),
    "CentreReward": lambda: CentreReward(gym.make(**NOISY, reward="immediate")),
}
CARTS = {
    "CartPole": lambda: gym.make("CartPole-v1"),
    "vector CartPole": lambda: gym.make_vec("CartPole-v1", 3),
    "DelayReward on CartPole": lambda: DelayReward(gym.make("CartPole-v1"), "uniform(0, 3)"),
}
EVERY = {name: build for name, build in (OURS | CARTS).items() if name != "CentreReward"}  # its mean carries over


def steps(env):
    action = np.zeros(env.action_space.shape, int)
    outcomes = [env.step(action + step % 2) for step in range(12)]
    return repr([(*outcome[:4], list(outcome[4].get("feedback", ()))) for outcome in outcomes])


def episodes(env, count=3, seed=None):
    played = []
    for index in range(count):
        env.reset(seed=None if index else seed)
        played.append(steps(env))
    assert len(set(played)) == count
    return played


def with_generator(env, generator):
    env.np_random = generator
    return env


@pytest.mark.parametrize("name", EVERY)
def test_the_seed_of_unseeded_episodes_plays_them_again(name):
    env = EVERY[name]()
    unseeded = episodes(env)
    assert episodes(EVERY[name](), seed=env.unwrapped.np_random_seed) == unseeded
    assert episodes(EVERY[name]()) != unseeded


@pytest.mark.parametrize("name", EVERY)
def test_assigning_a_seeds_generator_is_seeding(name):
    env = EVERY[name]()
    seeded = episodes(env, seed=5)
    assert episodes(with_generator(env, np.random.default_rng(5))) == seeded
    assert env.np_random_seed == -1
    assert episodes(with_generator(env, np.random.default_rng(6))) != seeded


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937])
def test_any_generator_decides_the_episodes_by_its_state(name, bits):
    def after(jumps):
        return episodes(with_generator(EVERY[name](), np.random.Generator(bits(5).jumped(jumps))))

    assert after(1) == after(1) != after(2)


@pytest.mark.parametrize("name", [name for name in EVERY if name != "DelayReward on CartPole"])
def test_a_saved_generator_resumes_at_its_episode(name):
    env = EVERY[name]()
    episodes(env, seed=5)
    saved = copy.deepcopy(env.np_random)
    later = episodes(env)
    assert episodes(with_generator(env, saved)) == later


def test_what_a_wrapper_draws_changes_no_tape():
    env = gym.make(**NOISY)
    second = episodes(env, 2, seed=5)[1]
    env.reset(seed=5)
    env.np_random.random(3)
    assert episodes(env, 1) == [second]


def test_delay_reward_leaves_the_episodes_inside_as_they_are():
    bare, late = (with_generator(CARTS[name](), np.random.default_rng([1, 2])) for name in list(CARTS)[::2])
    assert [bare.reset()[0].tolist() for _ in range(3)] == [late.reset()[0].tolist() for _ in range(3)]


def test_long_seeds_and_lists_of_seeds_are_as_in_sync_vector_env():
    native, sync = (gym.make_vec(num_envs=3, vectorization_mode=mode, **NOISY) for mode in (None, "sync"))
    for seed in (2**100 + 7, [None, 2**70, 4], None, [9, None, None], 4):
        assert episodes(native, 2, seed) == episodes(sync, 2, seed)
    listed = episodes(native, seed=[8, 1, 8])
    assert native.np_random_seed == (8, 1, 8)
    assert episodes(with_generator(native, np.random.default_rng(3))) == episodes(sync, seed=3) != listed


def test_a_long_seed_is_not_its_last_64_bits():
    assert len({play("uniform", gym.make(**NOISY), seed).reward for seed in (5, 2**64 + 5, 2**128 + 5)}) == 3


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"seed": 1, "options": {"delay": 0, "nonsense": 1}}, "no option 'delay' or 'nonsense'"),
        ({"options": "delay"}, "must be a dict"),
        ({"options": {"reset_mask": np.zeros(3, bool)}}, "reset_mask"),
        ({"options": {"reset_mask": np.array([True])}}, "reset_mask"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"seed": [1, 2, -3]}, "seed must be"),
    ],
    ids=str,
)
def test_a_bad_reset_is_refused_and_changes_nothing(name, arguments, cause):
    env, twin = OURS[name](), OURS[name]()
    assert episodes(env, seed=0) == episodes(twin, seed=0)
    with pytest.raises(InputError, match=cause):
        env.reset(**arguments)
    assert (steps(env), episodes(env)) == (steps(twin), episodes(twin))


@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_gymnasiums_own_reset_mask_passes(mode):
    envs = gym.make_vec("DelayedBernoulli-v0", 2, mode)
    envs.reset(options={})
    envs.step([0, 1])
    assert not envs.reset(options={"reset_mask": np.ones(2, bool)})[0]["time"].any()
    envs.close()


def test_delay_reward_hands_options_to_the_environment_inside():
    assert CARTS["DelayReward on CartPole"]().reset(options={"low": 0.125, "high": 0.125})[0].tolist() == [0.125] * 4


def test_np_random_must_be_a_generator():
    with pytest.raises(InputError, match=r"must be a numpy\.random\.Generator, not 5"):
        with_generator(make(), 5).reset()
