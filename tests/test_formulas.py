"""Each rule against numbers worked out on paper, or against a slow and literal form of it."""

import math

import numpy as np
import pytest
from helpers import assert_near, delay_lists, make, seeds, started, steps_of, traced
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

from delayed_bandit_env import Task, agents, evaluate, evaluate_many
from delayed_bandit_env.agents.base import any_arm, best_arm
from delayed_bandit_env.agents.conversion import poisson_upper
from delayed_bandit_env.agents.klucb import exploration_level, kl_upper
from delayed_bandit_env.experiments import bounds
from delayed_bandit_env.experiments.future_work import feedback_gaps


def literal_kl_upper(mean, budget):
    def excess(q):
        return special.rel_entr(mean, q) + special.rel_entr(1 - mean, 1 - q) - budget

    top = 1 - 1e-15
    return 1.0 if mean >= top or excess(top) < 0 else optimize.brentq(excess, mean, top, xtol=1e-15)


def fed(agent, rewards_by_arm, pending=(), **problem):
    started(agent, len(rewards_by_arm), **problem)
    for arm, rewards in enumerate(rewards_by_arm):
        if hasattr(agent, "pulls"):
            agent.pulls[arm] = len(rewards) + (pending[arm] if pending else 0)
        for reward in rewards:
            agent.tally(arm, reward)
    return agent


def shares(agent, draws=6000):
    return np.bincount([agent.choose(10) for _ in range(draws)], minlength=2) / draws


@settings(max_examples=500)
@given(st.floats(0, 1) | st.floats(1e-11, 1e-3) | st.floats(0.999, 1), st.floats(1e-9, 1e-3) | st.floats(1e-3, 4000))
def test_kl_upper(mean, budget):
    assert kl_upper(mean, budget) == pytest.approx(literal_kl_upper(mean, budget), abs=1e-8)


def test_the_level_is_0_while_undefined_or_negative():
    assert [exploration_level(t, 3) for t in (1, 2, 100)] == pytest.approx([0, 0, 9.18671], abs=1e-5)


@pytest.mark.parametrize(
    ("agent", "index"),
    [
        (agents.DelayedUCB1(), lambda mean, count, t: mean + math.sqrt(2 * math.log(t) / count)),
        (agents.DelayedUCB1(0.01), lambda mean, count, t: mean + 0.01 * math.sqrt(2 * math.log(t) / count)),
        (agents.DelayedKLUCB(), lambda mean, count, t: literal_kl_upper(mean, exploration_level(t, 3) / count)),
        (agents.DelayedMOSS(), lambda mean, count, t: mean + math.sqrt(max(0, math.log(300 / 3 / count)) / count)),
    ],
)
@settings(max_examples=15)
@given(delays=delay_lists, seed=seeds)
def test_an_index_agent_always_plays_a_highest_index(agent, index, delays, seed):
    seen = [[], [], []]
    for step, arm, feedback in steps_of(agent, traced(delays, 300), seed):
        indices = [index(np.mean(own), len(own), step + 1) if own else math.inf for own in seen]
        assert indices[arm] >= max(indices) - 1e-8
        for arrival in feedback:
            seen[arrival.arm].append(arrival.reward)


class EveryIndex:
    """Works out each arm's index at each step."""

    def __init__(self, indices):
        self.indices = indices

    def reset(self, problem, rng):
        self.rng, (self.counts, self.sums) = rng, np.zeros((2, problem.n_arms))

    def act(self, step):
        seen, scores = self.counts > 0, np.full(len(self.counts), math.inf)
        if not seen.any():
            return any_arm(len(scores), self.rng)
        scores[seen] = self.indices(self.sums[seen] / self.counts[seen], self.counts[seen], step + 1)
        return best_arm(scores.tolist(), self.rng)

    def observe(self, step, arm, reward):
        self.counts[arm] += 1
        self.sums[arm] += reward


@pytest.mark.parametrize(
    ("agent", "indices"),
    [
        ("delayed-ucb1", lambda mean, n, t: mean + np.sqrt(2 * math.log(t) / n)),
        ("delayed-ucb1(bonus=0.05)", lambda mean, n, t: mean + 0.05 * np.sqrt(2 * math.log(t) / n)),
        ("delayed-ucb1(bonus=0)", lambda mean, n, t: mean),
        ("delayed-klucb", lambda mean, n, t: [*map(kl_upper, mean.tolist(), (exploration_level(t, 3) / n).tolist())]),
    ],
)
@pytest.mark.parametrize(
    ("rewards", "horizon", "delay"),
    [
        ("bernoulli(between(0, 1), 60)", 4000, "pareto(0.7, 20)"),
        ("bernoulli([0, 0, 0.01, 1, 1, 0.99])", 3000, "batch(50)"),
        ("beta([0.5, 0.5, 0.49])", 30_000, 0),
    ],
)
def test_the_shortcuts_change_no_choice(agent, indices, rewards, horizon, delay):
    quick, literal = evaluate_many([agent, EveryIndex(indices)], Task("t", rewards, horizon, delay), 1, jobs=1)
    assert np.array_equal(quick.pulls, literal.pulls)
    assert np.array_equal(quick.reward_curves, literal.reward_curves)


@pytest.mark.parametrize(
    "agent", [agents.DelayedUCB1(), agents.DelayedUCB1(0), agents.DelayedKLUCB(), agents.DelayedMOSS()]
)
def test_ties_are_broken_evenly_at_every_step(agent):
    assert shares(fed(agent, [[1, 0, 0], [0, 0, 0], [0, 1, 0], [0, 0, 1]])) == pytest.approx(
        [1 / 3, 0, 1 / 3, 1 / 3], abs=0.025
    )


def test_thompson_plays_each_arm_with_its_chance_of_being_best():
    # Beta(2, 1) beats Beta(1, 2) with chance 5/6, and Beta(1, 1) with chance 2/3.
    assert shares(fed(agents.DelayedThompson(), [[1], [0]]))[0] == pytest.approx(5 / 6, abs=0.02)
    assert shares(fed(agents.DelayedThompson(), [[1], []]))[0] == pytest.approx(2 / 3, abs=0.025)
    assert shares(fed(agents.EagerThompson(), [[1], []], pending=[0, 1]))[0] == pytest.approx(5 / 6, abs=0.02)


def test_thompson_x_scales_the_variance():
    agent = fed(agents.DelayedThompson(variance=0.01), [[1]])
    draws = [agent.scores[agent.choose(2)] for _ in range(6000)]
    assert (np.mean(draws), np.var(draws)) == pytest.approx((2 / 3, 0.01 / 18), rel=0.06)


def test_gaussian_thompson_pools_the_variance():
    agent = fed(agents.DelayedThompson(), [[0, 4], [-2, 2]], reward_range=(-math.inf, math.inf))
    assert shares(agent)[0] == pytest.approx(special.ndtr(2 / math.sqrt(8 / 2 + 8 / 2)), abs=0.025)


def test_epsilon_greedy():
    assert shares(fed(agents.DelayedEpsilonGreedy(0.3), [[0], [1], [0]])) == pytest.approx([0.1, 0.8, 0.1], abs=0.02)


def chances(agent, losses, t, backlog=0.0):
    agent.losses[:] = losses
    total = agent.weigh(t, backlog)
    return agent.weights / total


def test_exp3():
    # With η = sqrt(ln 2 / (2 * 2 + 12)) = 0.20814, a loss of 5 leaves a weight of 0.35321.
    assert chances(started(agents.DelayedExp3()), [0, 5], 2, 12) == pytest.approx([0.73898, 0.26102], abs=1e-5)


def test_inf():
    # With t = 144 and x = -15, p = 144 / 15² and 144 / 20².
    assert chances(started(agents.INF()), [0, 5], 144) == pytest.approx([0.64, 0.36], abs=1e-6)


@pytest.mark.parametrize("policy", [agents.Exp3, agents.INF])
def test_a_fixed_horizon_sets_the_rate(policy):
    # For T = 1000, Exp3 has η = sqrt(2 ln 2 / 2000), and INF η = sqrt(2 / 1000).
    agent = started(policy(fixed_horizon=True))
    agent.losses[:] = [0, 5]
    agent.act()
    if policy is agents.Exp3:
        first_arm = 1 / (1 + math.exp(-5 * math.sqrt(2 * math.log(2) / 2000)))
    else:
        x = optimize.brentq(lambda x: 500 / x**2 + 500 / (5 + x) ** 2 - 1, 1, 100)
        first_arm = 500 / x**2
    assert agent.weights[0] / agent.weights.sum() == pytest.approx(first_arm, abs=1e-5)


@given(
    st.lists(st.lists(st.floats(0, 1e7), min_size=4, max_size=4), min_size=1, max_size=4),
    st.floats(1, 1e7),
    st.floats(0, 1e12),
)
def test_hybrid_ftrl_meets_the_conditions_of_its_minimum(histories, t, backlog):
    agent = started(agents.HybridFTRL(), 4)
    for losses in histories:
        p = chances(agent, losses, t, backlog)
        b = math.sqrt(2 * backlog / math.log(4))
        gradient = losses - np.sqrt(t / p) + b * np.log(p)
        assert np.ptp(gradient) <= 1e-4 * (np.sqrt(t / p).max() + b)


def test_the_backlog_sums_the_feedback_outstanding_at_each_decision():
    agent = agents.DelayedExp3()
    list(steps_of(agent, make(delay=2, horizon=5), 0))
    assert agent.backlog == 0 + 1 + 2 + 2 + 2


def test_elimination_bounds():
    radius = math.sqrt(2 * math.log(1000))
    plain, opse = (
        fed(agent, [[1, 1, 1, 0]], pending=[12]) for agent in (agents.SuccessiveElimination(), agents.OPSE())
    )
    assert plain.bounds(0) == pytest.approx((3 / 4 - radius / 2, 3 / 4 + radius / 2))
    assert opse.bounds(0) == pytest.approx((3 / 16 - radius / 4, 15 / 16 + radius / 4))


@pytest.mark.parametrize("name", ["successive-elimination", "opse"])
def test_elimination_drops_an_arm_when_the_intervals_part(name):
    # 2 sqrt(2 ln 1000 / n) < 1 from n = 56.
    assert set(evaluate(name, make(means=[0, 1], delay=0), runs=5).pseudo_regret) == {56}


@pytest.mark.parametrize(("alpha", "missing"), [(0.9, 0.5), (0.25, 1)])
def test_patient_bandits(alpha, missing):
    agent = fed(agents.PatientBandits(alpha), [[1, 1, 1, 0], [0]], pending=[12, 0])
    assert agent.scores[0] == pytest.approx(3 / 16 + math.sqrt(2 * math.log(4e9) / 16) + missing)


def test_the_conversion_indices():
    # Four pulls, of ages 3, 2, 1 and 0, have an exposure of 1 + 1 + 0.5 + 0.25.
    ucb, klucb = agents.ConversionUCB(), agents.ConversionKLUCB(scale=0.25)  # small enough to stay below the cap
    for agent in (ucb, klucb):
        started(agent, 1, delay_cdf=np.array([0.25, 0.5, 1]))
        for step in range(4):
            agent.act(step)
        agent.observe(0, 0, 1.0)
        agent.act(4)
    assert ucb.scores[0] == pytest.approx(1 / 2.75 + math.sqrt(4 / 2.75) * math.sqrt(math.log(5) / (2 * 2.75)))
    rate, q = 1 / 2.75, klucb.scores[0]
    assert q > rate
    assert 2.75 * (rate * math.log(rate / q) + q - rate) == pytest.approx(math.log(5) / 4)
    assert poisson_upper(0, 2.5) == 2.5


def test_uniform_play_meets_its_exact_mean():
    result = evaluate("uniform", make(n_arms=7), runs=500)
    assert_near(result.pseudo_regret - result.uniform_regret, 0)


def test_the_bounds():
    means = (0.8, 0.9)
    assert bounds.ucb1(means, 1000) == pytest.approx(553.05, abs=0.01)
    assert bounds.delayed_ucb1(means, 1000, 75) == pytest.approx(560.47, abs=0.01)
    assert bounds.sbbd(25, means, 75) == pytest.approx(32.5)
    assert bounds.abbd_inf(2, 1000, 79) == pytest.approx(4880)
    assert bounds.klucb_leading_term(means, 1000) == pytest.approx(0.690776 / 0.044403, abs=1e-3)


def test_feedback_gaps():
    assert feedback_gaps(np.array([[2, 1, 3, math.inf, 0, 9, 9]])).tolist() == [2, 1, 1]
