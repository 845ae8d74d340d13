import gymnasium as gym
import numpy as np
import pytest
from helpers import assert_near, make
from mabwiser.mab import MAB, LearningPolicy
from pymab.policies import BernoulliThompsonSamplingPolicy
from river import bandit, stats
from test_published_figures import DELAYS, THESIS

from delayed_bandit_env import CannotPlay, InputError, evaluate, play
from delayed_bandit_env.players import as_player
from delayed_bandit_env.wrappers import DelayWrapper

SEEDED = {
    "river": lambda: bandit.ThompsonSampling(seed=1),
    "pymab": lambda: BernoulliThompsonSamplingPolicy(n_arms=2),
    "mabwiser": lambda: MAB(["a", "b"], LearningPolicy.ThompsonSampling(), seed=1),
}


@pytest.mark.parametrize("library", SEEDED)
def test_each_machine_and_each_run_has_its_own_seed(library):
    agent, env = DelayWrapper(SEEDED[library](), "abbd"), make(delay="never", horizon=60)
    first, second = (play(agent, env, seed).arms for seed in (0, 1))
    assert 15 < sum(first) < 45
    assert play(agent, env, 0).arms == first != second


@pytest.mark.parametrize("library", SEEDED)
def test_it_learns_inside_sbbd_as_an_object_or_from_a_factory(library):
    env = make(means=[0.2, 0.8], delay=3, horizon=150, shuffle=True)
    direct, made = (evaluate(DelayWrapper(base), env, runs=8) for base in (SEEDED[library](), SEEDED[library]))
    assert direct.pseudo_regret.mean() < 12
    assert np.array_equal(direct.regret, made.regret)
    assert direct.agent.startswith(f"sbbd({library} ")


@pytest.mark.parametrize("delay", DELAYS)
def test_rivers_ucb_lands_on_the_thesis_figures(delay):
    result = evaluate(DelayWrapper(bandit.UCB(delta=1), "sbbd"), make(delay=delay), runs=300, jobs=1)
    assert_near(result.pseudo_regret, *THESIS["sbbd(ucb1)"][DELAYS.index(delay)])


@pytest.mark.parametrize("policy", [*SEEDED.values(), bandit.BayesUCB], ids=[*SEEDED, "river's BayesUCB"])
def test_a_bernoulli_policy_cannot_play_other_rewards(policy):
    with pytest.raises(CannotPlay, match="rewards of 0 or 1"):
        evaluate(DelayWrapper(policy()), gym.make("DelayedBeta-v0"), runs=1)


def test_mabwisers_arms_keep_their_names():
    bars = {"cheap": 0.5, "dear": 0.99}
    policy = MAB(list(bars), LearningPolicy.ThompsonSampling(lambda arm, reward: reward > bars[arm]))
    env = gym.make("DelayedBeta-v0", means=[0.7, 0.8], delay=0, horizon=100)
    assert sum(play(DelayWrapper(policy), env).arms) < 20


def test_policies_that_differ_have_different_names():
    policies = [
        bandit.EpsilonGreedy(0.1),
        bandit.EpsilonGreedy(0.2, seed=5),
        bandit.EpsilonGreedy(0.1, reward_obj=stats.EWMean(0.1)),
        bandit.EpsilonGreedy(0.1, reward_obj=stats.EWMean(0.2)),
        BernoulliThompsonSamplingPolicy(n_arms=2),
        BernoulliThompsonSamplingPolicy(n_arms=2, alpha_prior=3),
        MAB([0, 1], LearningPolicy.UCB1(1)),
        MAB([0, 1], LearningPolicy.UCB1(2)),
    ]
    names = [as_player(DelayWrapper(policy)).name for policy in policies]
    assert len(set(names)) == len(policies)
    assert names[1] == "sbbd(river EpsilonGreedy(epsilon=0.2))"


def test_misuse_names_its_cause():
    with pytest.raises(InputError, match="Wrap it"):
        evaluate(SEEDED["river"](), make())
    for library in ("pymab", "mabwiser"):
        with pytest.raises(CannotPlay, match="made for 2 arms"):
            evaluate(DelayWrapper(SEEDED[library]()), make(n_arms=3))
