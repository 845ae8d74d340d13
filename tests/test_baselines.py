"""The later baselines, every agent's scale and normal rewards, against numbers on paper or literal forms."""

import math
import re

import gymnasium as gym
import numpy as np
import pytest
from helpers import delay_lists, make, seeds, started, steps_of, traced
from hypothesis import given, settings
from scipy import special
from test_formulas import fed, literal_kl_upper

from delayed_bandit_env import InputError, agents, evaluate, play
from delayed_bandit_env.baselines import BASELINES
from delayed_bandit_env.players import as_agent, as_player
from delayed_bandit_env.suites import CORE_V1

UNBOUNDED = (-math.inf, math.inf)
NORMAL_KIN = ["delayed-ucb1", "delayed-klucb", "delayed-moss", "imed", "successive-elimination"]


def scores(agent, rewards_by_arm, t=1, **problem):
    fed(agent, rewards_by_arm, **problem).choose(t)
    return agent.scores


def test_greedy():
    assert scores(agents.Greedy(2), [[1, 1, 0], [], [0]]) == pytest.approx([4 / 7, 1 / 2, 2 / 5])


def test_imed():
    # kl(1/4, 1/2) = 0.130812, and kl(0, 1/2) = ln 2.
    indices = -scores(agents.IMED(scale=2), [[1, 0], [1, 0, 0, 0], [0], []])
    assert indices == pytest.approx([1.386294, 0.523248 + 2.772589, 0.693147, -math.inf], abs=1e-5)


@pytest.mark.parametrize(("t", "least"), [(1, 55.0800), (901, 8.76036), (1000, 1 / 7)])
def test_gittins(t, least):
    # Beta(4, 2) has variance 2/63. With 1,000 steps left the minimum is 1000 / ln^1.5 1000 = 55.08, and with 100 it is
    # u / sqrt(ln u) = 8.760, for u = 100/7.
    bonus = math.sqrt(4 / 63 * math.log(max(1, least / 4)))
    assert scores(agents.Gittins(0.5), [[1, 1, 1, 0]], t)[0] == pytest.approx(2 / 3 + bonus / 2, abs=1e-5)


def test_knowledge_gradient():
    # The means are 3/5, 1/2 and 1/4. A failure takes the first to 1/2, which loses nothing. A success takes the second
    # to 2/3, a rise of 1/15 with chance 1/2, and the third only to 2/5. Ten steps are left.
    assert scores(agents.KnowledgeGradient(), [[1, 1, 0], [], [0, 0]], 991) == pytest.approx([0.6, 0.5 + 1 / 3, 0.25])
    # Of two tied arms, either gains 1/6 with chance 1/2.
    assert scores(agents.KnowledgeGradient(0.1), [[], []], 991) == pytest.approx([0.5 + 1 / 12] * 2)


@pytest.mark.parametrize(
    ("agent", "weight", "level"),
    [
        (agents.SlidingKLUCB(20), lambda age: age < 20, lambda t, total: math.log(min(t, 20))),
        (agents.SlidingKLUCB(9, scale=0.1), lambda age: age < 9, lambda t, total: 0.1 * math.log(min(t, 9))),
        (agents.DiscountedKLUCB(0.95, scale=0.5), lambda age: 0.95**age, lambda t, total: math.log(max(total, 1)) / 2),
    ],
)
@settings(max_examples=10)
@given(delays=delay_lists, seed=seeds)
def test_a_forgetting_agent_ages_rewards_from_their_pulls(agent, weight, level, delays, seed):
    seen = []
    for step, arm, feedback in steps_of(agent, traced(delays), seed):
        counts, sums = np.zeros((2, 3))
        for old in seen:
            counts[old.arm] += weight(step - 1 - old.step)
            sums[old.arm] += weight(step - 1 - old.step) * old.reward
        budget = level(step + 1, counts.sum())
        indices = [literal_kl_upper(s / n, budget / n) if n else math.inf for s, n in zip(sums, counts, strict=True)]
        assert indices[arm] >= max(indices) - 1e-7
        seen += feedback


def test_discounted_thompson_draws_from_the_discounted_posterior():
    agent = started(agents.DiscountedThompson(0.5), 1)
    for step, reward in [(0, 1.0), (2, 0.0), (1, 1.0)]:
        agent.observe(step, 0, reward)
    draws = [agent.scores[agent.act(3)] for _ in range(6000)]  # from Beta(1 + 1/4 + 1/2, 1 + 1)
    assert (np.mean(draws), np.var(draws)) == pytest.approx((7 / 15, 56 / 225 / 4.75), rel=0.04)


def test_the_changes_expected_set_the_window_and_the_discount():
    assert started(agents.SlidingKLUCB(), horizon=5000).span == 207
    assert started(agents.DiscountedKLUCB(changes=16), horizon=10_000).factor == pytest.approx(0.99)
    with pytest.raises(InputError, match="window or changes, not both"):
        agents.SlidingKLUCB(100, changes=2)


def test_a_window_keeps_nothing_older():
    agent = agents.SlidingKLUCB(50)
    play(agent, make(delay="uniform(0, 100)", horizon=2000))
    assert agent.kept.size == 128


@pytest.mark.parametrize("cls", [agents.DelayedExp3, agents.HybridFTRL])
@settings(max_examples=15)
@given(delays=delay_lists, seed=seeds)
def test_skipping(cls, delays, seed):
    agent, awaited, backlog, chances, losses = cls(2, skipping=True), set(), 0, [], np.zeros(3)
    for step, _, feedback in steps_of(agent, traced(delays), seed):
        backlog += len(awaited)
        awaited = {own for own in awaited | {step} if step - own <= math.sqrt(backlog / math.log(3))}
        chances.append(agent.chance)
        for arrival in feedback:
            awaited.discard(arrival.step)
            losses[arrival.arm] += 2 * (1 - arrival.reward) / chances[arrival.step]
        assert agent.backlog == backlog
    assert agent.losses == pytest.approx(losses)


def test_the_scales():
    rewards, log_t = [[1, 1, 1, 0]], math.log(1000)
    assert scores(agents.DelayedKLUCB(0, 0.1), rewards, 1000)[0] == pytest.approx(literal_kl_upper(0.75, log_t / 40))
    assert scores(agents.DelayedMOSS(0.1), rewards)[0] == pytest.approx(0.75 + 0.05 * math.sqrt(math.log(250)))
    patient = 0.75 + 0.1 * (math.sqrt(math.log(2e9) / 2) + 1)
    assert scores(agents.PatientBandits(scale=0.1), rewards)[0] == pytest.approx(patient)
    for agent in (agents.SuccessiveElimination(0.1), agents.OPSE(0.1)):
        assert fed(agent, rewards).bounds(0)[1] == pytest.approx(0.75 + 0.1 * math.sqrt(log_t / 2))


def test_a_small_radius_drops_no_arm_before_its_first_reward():
    env = make(means=[0.5, 1], delay="per_arm(0, 50)")
    assert evaluate("successive-elimination(scale=0.05)", env, runs=10).pseudo_regret.max() < 30


@pytest.mark.parametrize(
    ("agent", "reward", "index"),
    [
        (agents.ConversionUCB(0.1), 1.0, 1 + 0.1 * math.sqrt(math.log(2) / 2)),
        (agents.ConversionKLUCB(0.1), 0.0, 0.1 * math.log(2)),
        (agents.ConversionKLUCB(), 1.0, 1),
    ],
)
def test_the_conversion_agents_scale_and_cap(agent, reward, index):
    started(agent, 1, delay_cdf=np.array([1.0]))
    agent.observe(0, agent.act(0), reward)
    agent.act(1)
    assert agent.scores[0] == pytest.approx(index)


@pytest.mark.parametrize(
    ("sd", "reward_range", "noise"), [(None, UNBOUNDED, math.sqrt(5)), (3, UNBOUNDED, 3), (None, (-10, 10), 10)]
)
def test_the_normal_indices(sd, reward_range, noise):
    # The squared deviations are 4 + 4 and 1 + 1, with two degrees of freedom.
    rewards, problem = [[0, 4], [-3, -1]], {"horizon": 7, "reward_range": reward_range}
    for agent, score in [
        (agents.DelayedUCB1(sd=sd), -2 + 2 * noise * math.sqrt(math.log(5))),
        (agents.DelayedKLUCB(0, sd=sd), -2 + noise * math.sqrt(math.log(5))),
        (agents.DelayedMOSS(sd=sd), -2 + 2 * noise * math.sqrt(math.log(7 / 4) / 2)),
        (agents.IMED(sd=sd), -16 / noise**2 - math.log(2)),
    ]:
        assert scores(agent, rewards, 5, **problem)[1] == pytest.approx(score)
    radius = 2 * noise * math.sqrt(math.log(7))
    assert fed(agents.SuccessiveElimination(sd=sd), rewards, **problem).bounds(0) == pytest.approx(
        (2 - radius, 2 + radius)
    )


def test_an_estimated_noise_is_not_trusted_on_a_few_rewards():
    indices = scores(agents.DelayedUCB1(), [[5] * 7, [0] * 6], reward_range=UNBOUNDED)  # ln 1000 is 6.9
    assert indices.tolist() == [5, math.inf]


@pytest.mark.parametrize("name", NORMAL_KIN)
@pytest.mark.parametrize(("shift", "unit"), [(1e9, 1), (0, 1e-12), (-1e15, 1e12)])
def test_choices_do_not_depend_on_the_units_of_normal_rewards(name, shift, unit):
    def env(shift, unit):
        return gym.make("DelayedGaussian-v0", means=[shift, shift + unit, shift - unit], sd=unit, delay=5)

    pulls = evaluate(name, env(0, 1), 3).pulls
    assert np.array_equal(evaluate(name, env(shift, unit), 3).pulls, pulls)
    assert np.array_equal(evaluate(name, env(shift, unit), 3, compile=False).pulls, pulls)


@pytest.mark.parametrize("name", NORMAL_KIN)
def test_normal_rewards_without_noise(name):
    env = gym.make("DelayedGaussian-v0", means=[2, 3], sd=0, delay=0)
    assert evaluate(name, env, 2).pseudo_regret.tolist() == [7, 7]
    assert evaluate(f"{name}(sd=0)", env, 2).pseudo_regret.tolist() == [1, 1]


def test_kl():
    for p, q in [(0, 0), (0, 0.3), (1, 0.3), (0.2, 0.7), (0.2, 1), (0.2, 0), (1, 1)]:
        assert agents.klucb.kl(p, q) == pytest.approx(special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q))


@pytest.mark.parametrize("name", BASELINES)
@pytest.mark.parametrize("end", [0, 1], ids=["low", "high"])
def test_a_baseline_plays_at_the_ends_of_its_ranges(name, end):
    row = BASELINES[name]
    text = row.template.format(**{key: re.findall(r"[\d.]+", span)[end] for key, span in row.ranges.items()})
    player = as_player(text)
    assert player.built_in
    assert as_player(player.name).name == player.name != as_player(row.published).name
    assert len(play(as_agent(text), traced([0, 40, 3, math.inf])).arms) == 150


def test_every_published_algorithm_is_a_baseline():
    def algorithms(texts):
        return {tuple(re.findall(r"(?<![=\w.-])[a-z][\w-]*(?![=\w-])", text)) for text in texts}

    wanted = algorithms([*CORE_V1.reference, *agents.AGENTS]) - {("anticipate",), ("learned",), ("uniform",)}
    assert wanted <= algorithms(row.published for row in BASELINES.values())
