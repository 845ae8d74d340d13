import math

import numpy as np
import pytest
from helpers import Cycle, make, started, steps_of

from delayed_bandit_env import evaluate, evaluate_many, play
from delayed_bandit_env.agents import Anticipate
from delayed_bandit_env.leaderboard import Board, reference_entries


def estimates(means, delay, horizon=4000):
    """What it makes of arms that are pulled in turn, whatever it would choose."""
    env, agent = make(means=means, delay=delay, horizon=horizon), started(Anticipate(), len(means), 10**6)
    for step, arm, feedback in steps_of(Cycle(), env, 0):
        agent.redirected(step, agent.act(step), arm)
        for arrival in feedback:
            agent.observe(*arrival)
    return agent.payoff / agent.evidence, agent.censored


@pytest.mark.parametrize(
    "delay",
    [
        "by_reward(geometric(300), never)",
        "by_reward(capped(geometric(500), 1000), 1000)",
        "by_reward(5000, lognormal(100, 1))",
        "by_reward(uniform(0, 100), uniform(0, 2000))",
        "per_arm(by_reward(5000, 0), by_reward(0, 5000))",
        "lossy(by_reward(0, 200), [0.1, 0.6])",
    ],
)
def test_it_corrects_for_what_is_still_censored(delay):
    means, censored = estimates([0.6, 0.3], delay)
    assert censored
    assert means == pytest.approx([0.6, 0.3], abs=0.04)


@pytest.mark.parametrize(
    "delay", ["lossy(geometric(50), [0.8, 0])", "batch(700)", "per_arm(0, 900)", "pareto(0.5, 20)"]
)
def test_it_reads_nothing_into_silence_that_says_nothing(delay):
    assert not estimates([0.6, 0.3], delay)[1]


def test_the_index_solves_its_equation():
    agent = Anticipate()
    play(agent, make(n_arms=3, horizon=300, delay=40))
    tuning, prior = agent.tuning, agent.prior_weight
    mean = (agent.sums + prior * agent.prior_mean) / (agent.counts + prior)
    expected = agent.counts + prior + tuning.in_flight * (agent.pulls - agent.counts)  # none is overdue
    room = np.log1p(agent.steps_left / expected)
    level = room * (tuning.level + tuning.patience * room) / (1 + tuning.patience * room)
    between = mean + tuning.skew * (agent.scores - mean)
    assert (agent.scores - mean) ** 2 == pytest.approx(2 * level * between * (1 - between) / (expected + 1))


def test_deterministic_arms_that_lose_most_feedback_cost_a_shrinking_share():
    """They look like arms with opposite delay laws, and get the benefit of that doubt for T ** 0.8 steps."""
    env = make(means=[1, 0], delay="lossy(0, 0.8)", horizon=10**5)
    assert evaluate("anticipate", env, 5).pseudo_regret.max() < 1.1 * 10**4


@pytest.mark.parametrize("delay", ["exponential(100)", "by_reward(geometric(100), never)"])
def test_regret_grows_slowly(delay):
    short, long = (
        evaluate("anticipate", make(means=[0.5, 0.4, 0.3], delay=delay, horizon=n), 60) for n in (10**4, 10**5)
    )
    assert long.pseudo_regret.mean() < math.sqrt(10) * short.pseudo_regret.mean()


def test_lost_feedback_does_not_pass_for_knowledge():
    env = make(means="between(0.1, 0.6)", n_arms=6, delay="lossy(20, 0.85)", horizon=100_000)
    ours, thompson = evaluate_many(["anticipate", "delayed-thompson"], env, 200, seed=99)
    assert ours.pseudo_regret.mean() < thompson.pseudo_regret.mean()


def test_it_beats_thompson_off_the_suite():
    env = make(means="between(0.1, 0.5)", n_arms=30, delay="batched(lognormal(30, 1), 50)", horizon=3000)
    ours, thompson = evaluate_many(["anticipate", "delayed-thompson"], env, 200, seed=99)
    assert ours.pseudo_regret.mean() < 0.7 * thompson.pseudo_regret.mean()


def test_its_standing_on_core_v1():
    board = Board(reference_entries("core-v1"))
    assert board.standings()[0][:3] == ("anticipate", "online", (1, 1))
    others = [row.agent for row in board.standings()[1:] if row.group == "online"]
    tasks = board.families["stochastic"] + board.families["biased"]
    ratios = [
        board.regrets("anticipate", task).mean() / min(board.regrets(name, task).mean() for name in others)
        for task in tasks
    ]
    assert np.exp(np.log(ratios).mean()) <= 0.7
    assert max(ratios) <= 1.15
