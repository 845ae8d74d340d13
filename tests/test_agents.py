"""The contract that every built-in agent keeps."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from helpers import delay_lists, make, seeds, traced
from hypothesis import given, settings

from delayed_bandit_env import InputError, Problem, evaluate, play
from delayed_bandit_env.agents import AGENTS, POLICIES
from delayed_bandit_env.players import as_agent, as_player

EVERY_AGENT = [
    *AGENTS,
    *(f"sbbd({policy})" for policy in POLICIES),
    *(f"abbd({policy})" for policy in ("ucb1", "exp3", "inf")),
    "sdb(thompson, delayed-thompson)",
    "sdb(ucb1, anticipate, update_every=7)",
    "restart(delayed-thompson)",
    "restart(hybrid-ftrl(skipping=true))",
]
UNBOUNDED = {"uniform", "delayed-thompson", "delayed-epsilon-greedy", "sbbd(thompson)", "sbbd(epsilon-greedy)"}
UNBOUNDED |= {"sdb(thompson, delayed-thompson)", "delayed-ucb1", "delayed-klucb", "delayed-moss", "imed"}
UNBOUNDED |= {"learned", "successive-elimination", "sbbd(ucb1)", "sbbd(klucb)", "sbbd(moss)", "abbd(ucb1)"}
pytestmark = pytest.mark.parametrize("name", EVERY_AGENT)


@settings(max_examples=12)
@given(delays=delay_lists, seed=seeds)
def test_compiled_interpreted_and_gymnasium_runs_choose_the_same_arms(name, delays, seed):
    env = traced(delays)
    fast, slow = (evaluate(name, env, 2, seed, checkpoints=range(1, 151), compile=mode) for mode in (True, False))
    assert (fast.compiled, slow.compiled) == (True, False)
    assert np.array_equal(fast.regret_curves, slow.regret_curves)
    gaps = 0.6 - np.array([0.3, 0.6, 0.5])  # all different, so the curve spells out the arms
    assert np.array_equal(np.cumsum(gaps[play(name, env, fast.seeds[1]).arms]), fast.regret_curves[1])


@pytest.mark.parametrize("env_id", ["DelayedBeta-v0", "DelayedConversion-v0", "DelayedAdversarial-v0"])
def test_whole_episodes_with_a_pickle_in_the_middle(name, env_id):
    env = gym.make(env_id, horizon=400, delay="geometric(20)")
    env.reset(seed=0)
    agents = [as_agent(name)]
    agents[0].reset(env.unwrapped.bandit.problem(agents[0]), np.random.default_rng(0))
    for step in range(400):
        if step == 200:
            agents.append(pickle.loads(pickle.dumps(agents[0])))
        arm, *others = [agent.act(step) for agent in agents]
        assert type(arm) is int
        assert others in ([], [arm])
        for arrival in env.step(arm)[4]["feedback"]:
            for agent in agents:
                agent.observe(*arrival)


def test_a_reset_forgets_everything(name):
    agent, env = as_agent(name), make(horizon=200, delay=5)
    first = play(agent, env, 1)
    play(agent, make(n_arms=5, horizon=90, delay="by_reward(1, 9)"), 2)
    assert play(agent, env, 1) == first


def test_it_learns_an_easy_problem(name):
    result = evaluate(name, make(means=[0.1, 0.9, 0.2], delay=3, horizon=5000, shuffle=True), runs=20)
    share = result.pseudo_regret.mean() / result.uniform_regret.mean()
    assert share == pytest.approx(1, abs=0.02) if name == "uniform" else share < 0.2


@pytest.mark.parametrize("settings", [{"means": [0.5]}, {"horizon": 1}, {"means": [0, 0]}, {"means": [1, 1]}], ids=str)
def test_degenerate_games(name, settings):
    env = make(**{"horizon": 60, "delay": 2, **settings})
    result = evaluate(name, env, runs=1)
    assert result.reward[0] == play(name, env, result.seeds[0]).reward


def test_unbounded_rewards_are_played_well_or_refused(name):
    env = gym.make("DelayedGaussian-v0", means=[-500, -100], sd=200, delay=3)
    if name not in UNBOUNDED:
        with pytest.raises(InputError, match=r"needs rewards in \[0, 1\]"):
            evaluate(name, env, runs=1)
    else:
        share = evaluate(name, env, runs=50).pseudo_regret.mean() / 200_000  # of uniform play's
        assert share == pytest.approx(1, abs=0.02) if name == "uniform" else share < 0.2


def test_its_name_parses_back(name):
    assert as_player(as_player(name).name).name == as_player(name).name


def test_only_an_informed_agent_is_told_the_delay_law(name):
    told = make(delay="uniform(0, 3)").unwrapped.bandit.problem(as_agent(name))
    assert told[:3] == Problem(2, 1000)[:3]
    assert told.delay_cdf == pytest.approx([0.25, 0.5, 0.75, 1] if "conversion" in name else [], abs=0.003)
