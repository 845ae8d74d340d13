import contextlib
import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import Cycle, Fixed, make, steps_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from delayed_bandit_env import InputError, delays, evaluate, play
from delayed_bandit_env.compilation.interpreted import with_memoryviews
from delayed_bandit_env.delays import Delay, as_delay
from delayed_bandit_env.game.bandit import SimulatedBandit
from delayed_bandit_env.players.texts import parse_agent
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.process import built_in
from delayed_bandit_env.rewards import Rewards, as_rewards

EXAMPLES = [
    "constant(7)", "never", "uniform(0, 150)", "exponential(75)", "normal(75, 15)", "inverse_gamma(75, 50)",
    "geometric(5)", "poisson(9)", "lognormal(20, 1.5)", "pareto(0.7, 20)", "empirical([1, inf], weights=[3, 1])",
    "batch(10)", "trace([3, 0, inf])", "markov(constant(5), uniform(50, 60), constant(0), stay=7)",
    "lossy(geometric(3), between(0, 0.9))", "censored(exponential(9), 9)", "capped(pareto(1, 5), 30)",
    "batched(poisson(4), 8)", "per_arm(constant(1), geometric(4))", "by_reward(uniform(0, 3), never)",
    "mixture(constant(1), uniform(5, 9), weights=[1, 2])",
]  # fmt: skip


class Walk(Delay):
    """A user's process with memory."""

    position = 0

    def sample(self, rng, steps):
        path = self.position + np.cumsum(rng.integers(-1, 2, len(steps)))
        self.position = path[-1]
        return np.abs(path)


class Waves(Rewards):
    n_arms = 2

    def sample(self, rng, steps):
        return rng.random((len(steps), 2)) < self.expected(steps)

    def expected(self, steps):
        return np.stack([0.5 + 0.4 * np.sin(steps / 50), np.full(len(steps), 0.4)], axis=1)


def reel(delay=0, rewards="bernoulli([0.3, 0.6])", horizon=100_000, runs=(0,)):
    keys = noise.episode_keys(np.array(runs, np.uint64))
    return SimulatedBandit(rewards, delay, horizon).reel(keys)


def drawn(delay, horizon=100_000):
    return reel(delay, horizon=horizon).advance(horizon).tape.delays[1, 0, 0]


def test_every_delay_has_an_example_and_its_text_parses_back():
    assert {text.partition("(")[0] for text in EXAMPLES} == set(built_in(Delay))
    assert [repr(as_delay(text)) for text in EXAMPLES] == EXAMPLES
    assert delays.per_arm is delays.PerArm


@pytest.mark.parametrize(
    ("delay", "law"),
    [
        ("uniform(3, 8)", stats.randint(3, 9)),
        ("exponential(4)", stats.expon(scale=4)),
        ("normal(3, 5)", stats.truncnorm(-3 / 5, math.inf, loc=3, scale=5)),
        ("inverse_gamma(20, 10)", stats.invgamma(6, scale=100)),  # mean 100 / 5, variance 400 / 4
        ("geometric(4)", stats.geom(1 / 5, loc=-1)),
        ("poisson(700)", stats.poisson(700)),
        ("lognormal(20, 1.5)", stats.lognorm(1.5, scale=20)),
        ("pareto(0.7, 20)", stats.lomax(0.7, scale=20)),
        ("empirical([0, 4], weights=[1, 3])", stats.rv_discrete(values=([0, 4], [0.25, 0.75]))),
        ("mixture(0, 4, weights=[1, 3])", stats.rv_discrete(values=([0, 4], [0.25, 0.75]))),
        (stats.gamma(2, scale=5), stats.gamma(2, scale=5)),
    ],
)
def test_a_law_is_scipys_rounded_to_the_nearest_step(delay, law):
    steps = np.arange(1000)
    measured = np.searchsorted(np.sort(drawn(delay)), steps, side="right") / 100_000
    assert np.abs(measured - law.cdf(steps + 0.5)).max() < 0.006  # Kolmogorov's bound at 0.1%


@pytest.mark.parametrize(
    ("delay", "expected"),
    [
        ("batch(3)", [2, 1, 0, 2, 1, 0]),
        ("batched(trace([0, 2, inf]), 3)", [2, 4, math.inf, 2, 4, math.inf]),
        ("censored(trace([1, 2, 3]), 2)", [1, 2, math.inf] * 2),
        ("capped(trace([1, 3, inf]), 2)", [1, 2, 2] * 2),
        ("markov(1, 9, stay=1)", [1, 9] * 3),
    ],
)
def test_delays_worked_out_on_paper(delay, expected):
    assert drawn(delay, 6).tolist() == expected


def test_markov_stays_and_lossy_loses_at_the_stated_rates():
    assert np.count_nonzero(np.diff(drawn("markov(5, 800, stay=50)"))) == pytest.approx(2000, abs=180)
    both = reel("lossy(lossy(0, 0.5), [0, 0.4])").advance(100_000).tape.delays[0, :, 0]
    assert np.isinf(both).mean(axis=1) == pytest.approx([0.5, 0.7], abs=0.007)


@pytest.mark.parametrize("delay", [*EXAMPLES, Walk()], ids=str)
def test_neither_block_length_nor_other_runs_change_a_tape(delay):
    whole = reel(delay, horizon=2500).advance(2500).tape.delays[:, :, 0]
    pieces = reel(delay, horizon=2500, runs=(5, 0))
    parts = [pieces.advance(length).tape.delays[:, :, 1] for length in (1, 700, 1024, 9999)]
    assert np.array_equal(whole, np.concatenate(parts, axis=2))


@pytest.mark.parametrize(
    ("rewards", "law"),
    [
        ("beta([0.3])", stats.beta(1.2, 2.8)),
        ("beta([0.05], concentration=2)", stats.beta(0.1, 1.9)),
        ("beta([0.9], concentration=300)", stats.beta(270, 30)),
        ("gaussian([2], sd=3)", stats.norm(2, 3)),
    ],
)
def test_continuous_rewards_follow_their_law(rewards, law):
    tape = with_memoryviews(reel(rewards=rewards, horizon=20_000).advance(20_000).tape)
    assert stats.kstest([tape.payout(0, step, 0)[1] for step in range(20_000)], law.cdf).pvalue > 0.001


def test_rewards_are_independent_across_arms_steps_and_delays():
    block = reel("uniform(0, 1)", "bernoulli([0.5, 0.5])", 20_000).advance(20_000).tape
    tape = with_memoryviews(block)
    first, second = np.array([[tape.payout(0, step, arm)[1] for step in range(20_000)] for arm in (0, 1)])
    series = [first, second, np.roll(first, 1), np.roll(second, 1), block.delays[0, 0, 0]]
    assert np.abs(np.corrcoef(series) - np.eye(5)).max() < 0.03


def test_the_adversarial_sequences():
    def tape(name):
        return reel(rewards=name, horizon=1000).advance(1000).tape

    assert tape("switching").means[0, 199:201, 3:].tolist() == [[0.9, 0.1], [0.3, 0.7]]
    assert tape("late_start").means[0, 249:251, :2].tolist() == [[0, 0], [0.9, 0.6]]
    assert tape("drifting").means[0, :11, 0].tolist() == [1, 0.125, 0.125, 1, 1, 1, *[0.125] * 4, 1]
    changes = np.flatnonzero(np.diff(tape("blocks").table[0], axis=0).any(axis=1)) + 1
    assert len(changes) > 5
    assert not (changes % 101).any()


def test_a_users_processes_give_the_same_run_in_gymnasium_and_in_evaluate():
    env = gym.make("DelayedBandit-v0", rewards=Waves(), delay=Walk(), horizon=3000, shuffle=True)
    result = evaluate("delayed-ucb1", env, runs=3)
    assert play("delayed-ucb1", env, result.seeds[2])[2:4] == (result.pseudo_regret[2], result.regret[2])


def test_a_golden_trajectory():
    """Stored results depend on these draws. If this fails, the suites need a new version."""
    env = make(n_arms=3, delay="exponential(2)", horizon=12, shuffle=True)
    arrivals = [new for *_, feedback in steps_of(Cycle(), env, 7) for new in feedback]
    assert [new.step for new in arrivals] == [1, 0, 2, 3, 7, 4, 5, 8, 6, 9]
    assert [new.reward for new in arrivals] == [0, 1, 0, 1, 0, 1, 1, 1, 1, 0]
    assert evaluate(Fixed(), env, runs=2).seeds == [7667676760734406517, 4635879678023765015]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("exponentail(75)", "Did you mean 'exponential'"),
        ("constant(-1)", "at least 0"),
        ("constant(1.5)", "whole number"),
        ("uniform(9, 3)", "high"),
        ("uniform(3)", r"uniform\(low, high\)"),
        ("exponential(nan)", "finite"),
        ("uniform(0, 150", "expected a comma"),
        ("__import__('os').getcwd()", "unknown delay"),
        ("lossy(" * 30 + "1" + ", 0.1)" * 30, "nests at most"),
        ("1" * 2_000_000, "characters"),
        ("per_arm(1, 2, 3)", "3 delays for 2 arms"),
        ("", "expected a name"),
        (stats.norm(5, 5), "negative"),
        (None, "a delay is"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_delay_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        make(delay=text)


def test_a_users_delay_is_checked():
    class Negative(Delay):
        def sample(self, rng, steps):
            return -steps

    with pytest.raises(InputError, match="Negative must be at least 0"):
        make(delay=Negative()).reset(seed=0)


atoms = st.sampled_from(
    [
        "0",
        "1",
        "2",
        "0.5",
        "-1",
        "1e9",
        "1e200",
        "1e999",
        "1e-320",
        "inf",
        "nan",
        "true",
        "none",
        "'a'",
        "[]",
        "[0.5, 1]",
    ]
)
NAMES = [*built_in(Delay), *built_in(Rewards), "between", "around", "sbbd", "sdb", "klucb", "anticipate", "exp3"]
calls = st.recursive(
    atoms | st.sampled_from(NAMES),
    lambda inner: st.builds(
        lambda name, args, last: f"{name}({', '.join([*args[:-1], last + args[-1]])})",
        st.sampled_from(NAMES),
        st.lists(inner, min_size=1, max_size=3),
        st.sampled_from(["", "", "", "stay=", "weights=", "c=", "prior="]),
    ),
    max_leaves=6,
)


@settings(max_examples=1500)
@given(calls | st.text("()[],=.'-e19 abc", max_size=12) | st.text(max_size=6))
def test_any_text_parses_to_something_sound_or_is_refused(text):
    with contextlib.suppress(InputError):
        steps = drawn(text, 50)
        assert (steps >= 0).all()
        assert (steps == np.rint(steps)).all()
    for read in (as_rewards, lambda text: parse_agent(text, imports=False)):
        with contextlib.suppress(InputError):
            read(text)


def test_a_law_that_is_cut_at_0_may_start_a_rounding_error_below_it():
    law = stats.truncnorm((0 - 50) / 11, np.inf, loc=50, scale=11)
    assert law.support()[0] < 0
    assert as_delay(law).quantile(np.array([0.5])) == pytest.approx([50], abs=0.01)
