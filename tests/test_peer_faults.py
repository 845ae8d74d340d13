"""Each kind of fault that other bandit libraries have under delay."""

import numpy as np
import pytest
from helpers import Fixed, make, started, steps_of

from delayed_bandit_env import InputError, agents, evaluate, play

INDEX_AGENTS = ["delayed-ucb1", "delayed-klucb", "delayed-moss", "delayed-epsilon-greedy(0)"]


@pytest.mark.parametrize("agent", [agents.DelayedExp3(), agents.HybridFTRL()])
def test_a_loss_is_weighed_by_its_chance_at_the_pull(agent):
    arm = started(agent).act(0)  # with chance 1/2
    agent.losses[1 - arm] = 50
    agent.act(1)
    assert agent.weights[arm] / agent.weights.sum() > 0.9
    agent.observe(0, arm, 0.0)
    assert agent.losses[arm] == pytest.approx(2)


@pytest.mark.parametrize("name", ["sbbd(exp3)", "delayed-exp3", "sbbd(inf)", "hybrid-ftrl"])
def test_weights_do_not_overflow(name):
    result = evaluate(name, make(means=[0.01, 0.5], delay=5, horizon=3_000_000), runs=1)
    assert result.regret_curves[0, -1] - result.regret_curves[0, 49] < 100


@pytest.mark.parametrize("name", INDEX_AGENTS)
def test_arms_are_spread_before_the_first_feedback(name):
    arms = play(name, make(n_arms=4, delay=999)).arms
    assert np.bincount(arms).min() > 190


@pytest.mark.parametrize("name", INDEX_AGENTS)
def test_an_unseen_arm_is_tried_however_good_the_others_are(name):
    assert sorted(play(name, make(means=[1] * 6, delay=0, horizon=6)).arms) == list(range(6))


@pytest.mark.parametrize("agent", [agents.DelayedUCB1(), agents.DelayedKLUCB()])
def test_the_index_of_an_arm_without_new_feedback_keeps_growing(agent):
    started(agent)
    for step in range(403):
        agent.observe(step, *((1, float(step % 20 != 0)) if step < 400 else (0, 0.0)))
    assert (agent.act(2), agent.act(1_000_000)) == (1, 0)


def test_an_unknown_delay_is_not_taken_for_none():
    with pytest.raises(InputError, match="unknown delay"):
        make(delay="gaussian(75, 15)")


@pytest.mark.parametrize("form", ["summary", "flat", "sets"])
def test_observations_give_nothing_away_before_feedback(form):
    seen = []
    for means in ([0, 1], [1, 0]):
        env = make(means=means, observation=form)
        seen.append(repr([env.reset(seed=0), *(env.step(step % 2) for step in range(75))]))
    assert seen[0] == seen[1]


def test_a_seed_repeats_an_episode_and_the_episodes_after_it():
    env = make(n_arms=3, delay="geometric(3)", horizon=50)

    def episodes(seed):
        first = list(steps_of(Fixed(), env, seed))
        env.reset()
        return first, [env.step(0)[4] for _ in range(50)]

    assert episodes(np.int64(4)) == episodes(4) != episodes(5)
    assert [feedback for *_, feedback in episodes(4)[0]] != [info["feedback"] for info in episodes(4)[1]]


def test_an_agent_has_a_seed_of_its_own():
    assert play("uniform", make(), 1) == play("uniform", make(), 1) != play("uniform", make(), 2)
    # If its draws were the tape's, playing arm 0 below 0.5 would always or never pay.
    assert evaluate("uniform", make(means=[0.5, 0.5]), runs=100).reward.mean() == pytest.approx(500, abs=7)
