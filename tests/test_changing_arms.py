import gymnasium as gym
import numpy as np
import pytest
from helpers import Fixed
from scipy import stats

from delayed_bandit_env import InputError, evaluate, play
from delayed_bandit_env.game.bandit import SimulatedBandit

TEXTS = [
    "jumping(between(0, 1), 4, 30)",
    "jumping(beta_law(4, 4), 4, 30, together=false)",
    "jumping(between(0, 1), 2, 1)",
    "piecewise([[0.1, 0.2], [0.9, 0.3], [0, 1]])",
    "seasonal(3)",
    "tide(3)",
]


def means(text, horizon, runs=range(3), block=10**9):
    reel, parts = SimulatedBandit(text, 0, horizon).reel(np.array(runs, np.uint64) * np.uint64(2**40 + 977)), []
    while sum(part.shape[1] for part in parts) < horizon:
        parts.append(reel.advance(block).tape.means_by_step())
    return np.concatenate(parts, axis=1)


@pytest.mark.parametrize("text", TEXTS)
def test_a_run_depends_on_no_block_length_and_no_other_run(text):
    assert np.array_equal(means(text, 1500)[2:], means(text, 1500, [2], block=37))
    assert repr(SimulatedBandit(repr(SimulatedBandit(text, 0).rewards), 0)) == repr(SimulatedBandit(text, 0))


@pytest.mark.parametrize("text", TEXTS)
def test_the_regrets_follow_from_the_means(text):
    env = gym.make("DelayedBandit-v0", rewards=text, horizon=1500, delay=3, reward="immediate")
    result = evaluate(Fixed(1), env, runs=2)
    assert play(Fixed(1), env, result.seeds[1]).regret == result.regret[1]
    env.reset(seed=result.seeds[1])
    table = env.unwrapped._stepper._stretch.tape.means_by_step()[0]
    assert result.dynamic_regret[1] == pytest.approx((table.max(axis=1) - table[:, 1]).sum())
    assert result.pseudo_regret[1] == pytest.approx(table.sum(axis=0).max() - table[:, 1].sum(), abs=1e-9)
    assert result.uniform_dynamic_regret[1] == pytest.approx((table.max(axis=1) - table.mean(axis=1)).sum())
    assert result.reward[1] == pytest.approx(table[:, 1].sum(), abs=80)


@pytest.mark.parametrize("together", [True, False])
def test_means_jump_with_their_chance_to_new_draws(together):
    table = means(f"jumping(beta_law(2, 5), 2, 4, together={together})", 4000, range(5))
    jumped = np.diff(table, axis=1) != 0
    assert jumped.mean() == pytest.approx(1 / 4, abs=0.01)
    assert jumped.all(axis=2).mean() == pytest.approx(1 / 4 if together else 1 / 16, abs=0.01)
    assert (jumped[:, 1:] & jumped[:, :-1]).mean() == pytest.approx(1 / 16, abs=0.01)
    assert stats.kstest(table[:, 1:][jumped], stats.beta(2, 5).cdf).pvalue > 0.001


def test_piecewise_has_equal_parts():
    assert means("piecewise([[0], [0.5], [1]])", 9, [0])[0, :, 0].tolist() == [0] * 3 + [0.5] * 3 + [1] * 3


def test_seasons_have_their_range_and_periods():
    table = means("seasonal(40)", 17_000, [1])[0]
    assert [table.min(), table.max()] == pytest.approx([0.2, 0.8])
    periods = [np.diff(np.flatnonzero(np.diff((arm > 0.5) * 1) == 1))[0] for arm in table.T]
    assert stats.kstest(periods, stats.uniform(3000, 5000).cdf).pvalue > 0.001


def test_a_tide_lifts_all_arms_alike():
    table = means("tide(5)", 20_000, range(20))
    assert np.ptp(table - table[:, :, :1], axis=1).max() < 1e-12
    assert (np.diff(table[:, :, 0]) != 0).mean() == pytest.approx(0.001, rel=0.15)
    assert [table.min(), table.max(), np.ptp(table, axis=2).max()] == pytest.approx([0.11, 0.89, 0.19], abs=0.02)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("jumping([0.1, 0.2], 2, 5)", "a law such as"),
        ("piecewise([0.1, 0.2])", "parts by arms"),
        ("jumping(between(0, 1), 2, 0)", "every"),
    ],
)
def test_bad_input(text, complaint):
    with pytest.raises(InputError, match=complaint):
        SimulatedBandit(text, 0)
