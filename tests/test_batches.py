"""Batches of feedback: `update_every`, and batches beside a conversion window."""

import gymnasium as gym
import pytest
from helpers import Cycle, assert_near, steps_of

from delayed_bandit_env import InputError, evaluate
from delayed_bandit_env.envs.registration import ENVIRONMENTS


def arrivals(env):
    """When each pull's feedback came, while the arms take turns."""
    return {new.step: step for step, _, feedback in steps_of(Cycle(), env, 0) for new in feedback}


@pytest.mark.parametrize(
    ("settings", "success", "failure"),
    [
        ({"delay": 1}, 1, 6),
        ({"delay": 9}, 5, 6),
        ({"delay": "never"}, 5, 6),
        ({"delay": "batch(4)"}, 3, 7),
        ({"delay": "batch(20)"}, 19, 19),
        ({"delay": "batched(1, 20)"}, 19, 19),
        ({"delay": "batched(30, 4)"}, 7, 7),
        ({"delay": "batched(batch(4), 7)"}, 6, 13),
        ({"delay": "per_arm(batch(20), batch(9))"}, 19, 8),
        ({"delay": "per_arm(30, batch(9))"}, 5, 8),
        ({"delay": "mixture(batch(20), 0, weights=[1, 0])"}, 19, 19),
        ({"delay": "markov(batch(20), 0, stay=1e9)"}, 19, 19),
        ({"delay": "lossy(batch(20), [0, 1])"}, 19, None),
        ({"delay": 1, "update_every": 4}, 3, 7),
        ({"delay": "batch(20)", "window": None}, 19, None),
    ],
    ids=str,
)
def test_a_window_of_five_steps_worked_out_on_paper(settings, success, failure):
    """Step 0 converts, and step 1 does not."""
    came = arrivals(gym.make("DelayedConversion-v0", **{"means": [1, 0], "window": 5, "horizon": 40, **settings}))
    assert (came.get(0), came.get(1)) == (success, failure)


def test_batches_longer_than_the_window_cost_what_they_should():
    def regrets(**settings):
        env = gym.make("DelayedConversion-v0", means=[0.04, 0.05, 0.07], window=1000, horizon=20_000, **settings)
        return evaluate("delayed-thompson", env, runs=100).pseudo_regret

    batched = regrets(delay="batched(exponential(200), 7000)")
    assert_near(batched, 7000 * (0.03 + 0.02) / 3, slack=3)  # the first batch is played blind, and settles it
    assert batched.tolist() == regrets(delay="exponential(200)", update_every=7000).tolist()


@pytest.mark.parametrize("name", [name for name in ENVIRONMENTS if name != "DelayedTasks-v0"])
def test_update_every_holds_each_arrival_until_its_batch_ends(name):
    prompt, held = (arrivals(gym.make(name, horizon=2100, update_every=every)) for every in (1, 300))
    assert prompt
    assert held == {pull: step // 300 * 300 + 299 for pull, step in prompt.items()}
    with pytest.raises(InputError, match="update_every must be from 1"):
        gym.make(name, update_every=0)


def test_update_every_in_the_vector_form():
    envs = gym.make_vec("DelayedThesis/no-delay-v1", 2, update_every=3)
    envs.reset(seed=0)
    assert [len(envs.step([0, 1])[4]["feedback"][1]) for _ in range(6)] == [0, 0, 3, 0, 0, 3]
