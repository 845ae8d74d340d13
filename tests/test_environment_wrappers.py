import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import delay_lists, make, seeds, started, traced
from hypothesis import given

from delayed_bandit_env import InputError, agent_rng, play
from delayed_bandit_env.agents import Thompson
from delayed_bandit_env.wrappers import CentreReward, DelayReward, Undelay


@pytest.mark.filterwarnings("ignore:.*is different from the unwrapped version")
@pytest.mark.parametrize("wrap", [Undelay, CentreReward, lambda env: DelayReward(env, "uniform(0, 3)")])
def test_gymnasiums_checker(wrap):
    env = wrap(make())
    check_env(env)
    assert type(gym.make(env.spec)) is type(env)


@given(delay_lists, seeds)
def test_a_policy_on_undelay_is_sbbd(delays, seed):
    env, policy = Undelay(traced(delays)), started(Thompson(), 3, 150)
    env.reset(seed=seed)
    policy.rng, over = agent_rng(seed), False
    while not over:
        arm = policy.act()
        _, reward, over, _, info = env.step(arm)
        policy.update(arm, reward)
    assert (info["pseudo_regret"], info["regret"]) == play("sbbd(thompson)", traced(delays), seed)[2:4]
    assert info["pulls"] == 150


@pytest.mark.parametrize("form", ["summary", "flat", "sets"])
def test_undelay_changes_nothing_without_delay(form):
    bare, wrapped = (make(delay=0, horizon=30, observation=form) for _ in range(2))
    wrapped = Undelay(wrapped)
    assert data_equivalence(bare.reset(seed=0), wrapped.reset(seed=0))
    for step in range(30):
        assert data_equivalence(bare.step(step % 2)[:4], wrapped.step(step % 2)[:4], exact=True)
    with pytest.raises(gym.error.ResetNeeded):
        wrapped.step(0)
    with pytest.raises(InputError, match="needs a delayed bandit"):
        Undelay(gym.make("CartPole-v1"))


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
@pytest.mark.parametrize("delay", [3, "lossy(pareto(1, 5), 0.3)", "never"])
def test_delay_reward_keeps_the_return(name, delay):
    bare, late = gym.make(name), DelayReward(gym.make(name), delay)
    for env in (bare, late):
        env.reset(seed=0)
    bare.action_space.seed(0)
    earned, paid, over = [], [], False
    while not over:
        action = bare.action_space.sample()
        (seen, reward, *ends, _), (also_seen, payment, *_) = bare.step(action), late.step(action)
        assert np.array_equal(seen, also_seen)
        earned.append(reward)
        paid.append(payment)
        over = any(ends)
    assert sum(paid) == pytest.approx(sum(earned))
    assert paid != earned
    if delay == 3:
        assert paid[:-1] == pytest.approx([0, 0, 0, *earned[:-4]])


def test_centring_worked_out_on_paper():
    env = CentreReward(gym.make("DelayedAdversarial-v0", rewards=[[1], [0], [1], [1]], delay="trace([0, 0, inf, 0])"))
    env.reset(seed=0)
    assert [env.step(0)[1] for _ in range(4)] == [1 - 1, 0 - 1 / 2, 0, 2 - 2 * 3 / 4]
