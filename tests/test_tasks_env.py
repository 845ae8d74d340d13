"""`DelayedTasks-v0`, `hold`, the regret reward and what the critic sees."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from delayed_bandit_env import InputError, Task, evaluate, play, random_task
from delayed_bandit_env.envs import stepper
from delayed_bandit_env.envs.stakes import COST, GAP
from delayed_bandit_env.evidence.rows import MASK
from delayed_bandit_env.suites import CORE_V2
from delayed_bandit_env.wrappers import CentreReward, Undelay


def episode(env, seed=0, choose=None):
    """Each action with its outcome."""
    rng, outcomes = np.random.default_rng(seed), []
    env.reset(seed=seed)
    while not (outcomes and outcomes[-1][3]):
        action = choose() if choose else int(rng.integers(env.action_space.n))
        outcomes.append((action, *env.step(action)))
    return outcomes


@pytest.mark.parametrize("reward", ["delayed", "immediate", "regret"])
@pytest.mark.parametrize("form", ["flat", "arms"])
def test_a_held_action_is_so_many_plain_steps(form, reward, monkeypatch):
    monkeypatch.setattr(stepper, "BLOCK_STEPS", 37)
    settings = {"n_arms": 3, "delay": "lossy(uniform(0, 30), 0.2)", "horizon": 700, "observation": form}
    held, plain = (gym.make("DelayedBernoulli-v0", hold=hold, reward=reward, **settings) for hold in (0.29, 0))
    plain.reset(seed=0)
    pulls = np.zeros(3, int)
    for arm, observation, paid, terminated, _, info in episode(held):
        assert info["steps"] == min(1 + 29 * pulls[arm] // 100, 700 - pulls.sum())
        pulls[arm] += info["steps"]
        steps = [plain.step(arm) for _ in range(info["steps"])]
        assert info["feedback"] == tuple(arrival for step in steps for arrival in step[4]["feedback"])
        assert (paid, terminated) == (pytest.approx(sum(step[1] for step in steps)), steps[-1][2])
        if form == "flat":
            assert observation[:6] == pytest.approx(sum(step[0][:6] for step in steps))
            assert np.array_equal(observation[6:], steps[-1][0][6:])
    assert info["dynamic_regret"] == steps[-1][4]["dynamic_regret"]


def test_the_regret_reward_is_the_expected_loss_on_one_scale():
    outcomes = episode(gym.make("DelayedBernoulli-v0", means=[0.2, 0.5, 0.6], reward="regret", hold=0.1))
    scale = -outcomes[-1][5]["dynamic_regret"] / sum(outcome[2] for outcome in outcomes)
    for arm, _, paid, _, _, info in outcomes:
        assert -paid * scale == pytest.approx([0.4, 0.1, 0][arm] * info["steps"])


def test_the_regret_reward_makes_tasks_weigh_alike():
    regrets, scales = [], []
    for task in [task for number in range(60) if (task := random_task(number)).horizon < 20_000]:
        env = gym.make("DelayedBandit-v0", **task.settings, observation="arms", reward="regret", hold=10)
        result = evaluate("delayed-thompson", task, runs=5)
        runs = [episode(env, seed) for seed in result.seeds]
        scales.append(-sum(run[-1][5]["dynamic_regret"] for run in runs) / sum(own[2] for run in runs for own in run))
        regrets.append(result.dynamic_regret.mean())
    assert np.log(np.divide(regrets, scales)).std() < np.log(regrets).std() / 2


def test_each_episode_is_another_task_with_its_padding_masked():
    env, shapes = gym.make("DelayedTasks-v0", max_arms=6, hold=1), set()
    for seed in range(30):
        observation, _ = env.reset(seed=seed)
        n_arms = env.unwrapped.n_arms
        assert (
            observation[:, MASK].tolist() == env.unwrapped.action_masks().tolist() == [arm < n_arms for arm in range(6)]
        )
        assert not observation[n_arms:].any()
        shapes.add((n_arms, env.unwrapped.horizon))
    assert len(shapes) == 30
    assert {n_arms for n_arms, _ in shapes} == {2, 3, 4, 5, 6}
    assert data_equivalence(episode(env, 5), episode(pickle.loads(pickle.dumps(env)), 5), exact=True)


def test_an_action_in_the_padding_wraps_round():
    env = gym.make("DelayedBernoulli-v0", means=[0, 1, 0], delay=0, observation="arms", max_arms=8)
    env.reset(seed=0)
    assert env.step(7)[4]["feedback"] == ((0, 1, 1.0),)
    with pytest.raises(InputError, match="from 0 to 7"):
        env.step(8)


def test_tasks_come_from_a_suite_a_list_or_a_function():
    def shapes(**settings):
        env = gym.make("DelayedTasks-v0", **settings).unwrapped
        return env.max_arms, {(env.reset(seed=seed), env.n_arms, env.horizon)[1:] for seed in range(40)}

    assert shapes(tasks="core-v2") == (50, {(3, 2000), (10, 10_000), (50, 10_000)})
    assert shapes(tasks=CORE_V2, max_arms=4) == (4, {(3, 2000)})
    assert shapes(tasks=[Task("one", "gaussian([0, 50])", 9, 1)]) == (2, {(2, 9)})
    assert shapes(tasks=lambda rng: Task("own", "bernoulli([0, 0, 1])", rng.integers(5, 7), 1)) == (
        16,
        {(3, 5), (3, 6)},
    )


def test_a_suites_scored_runs_are_never_met():
    task = CORE_V2.task("short")
    seed = evaluate("uniform", task, 2, CORE_V2.seed_of("short")).seeds[0]
    scored, trained = (
        episode(env, seed, lambda: 0)[-1][5]["regret"] + episode(env, seed, lambda: 1)[-1][5]["pseudo_regret"]
        for env in (gym.make("DelayedCore/short-v2", hold=1), gym.make("DelayedTasks-v0", tasks=[task], hold=1))
    )
    assert scored != trained


def test_only_a_critic_is_shown_the_gaps():
    settings = {"rewards": "piecewise([[0.9, 0.4], [0.1, 0.5]])", "horizon": 100, "observation": "arms", "max_arms": 3}
    told, plain = (episode(gym.make("DelayedBandit-v0", critic=critic, **settings)) for critic in (True, False))
    assert data_equivalence([own[:5] for own in told], [own[:5] for own in plain], exact=True)
    assert set(plain[0][5]) == {"feedback"}
    early, late = told[9][5]["critic"], told[89][5]["critic"]
    assert (early[:, GAP] > 0).tolist() == [False, True, False]
    assert (late[:, GAP] > 0).tolist() == [True, False, False]
    assert np.expm1(early[1, COST]) / np.expm1(late[0, COST]) == pytest.approx(0.5 * 90 / (0.4 * 10), rel=1e-5)


def test_a_held_reward_is_centred_for_each_of_its_pulls():
    env = CentreReward(gym.make("DelayedBernoulli-v0", means=[1, 1], delay=7, hold=0.5, reward="immediate"))
    assert {outcome[2] for outcome in episode(env)} == {0}


def test_a_log_can_be_held_and_seen_as_rows():
    outcomes = episode(gym.make("DelayedReplay-v0", observation="arms", hold=0.3))
    assert 10 < len(outcomes) < sum(outcome[5]["steps"] for outcome in outcomes) / 10


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: gym.make("DelayedTasks-v0", observation="flat"), 'needs observation="arms"'),
        (lambda: gym.make("DelayedBernoulli-v0", max_arms=4), 'needs observation="arms"'),
        (lambda: gym.make("DelayedBernoulli-v0", observation="arms", max_arms=1), "there are 2 arms"),
        (lambda: gym.make("DelayedBernoulli-v0", hold=-0.1), "hold must be"),
        (lambda: gym.make("DelayedReplay-v0", reward="regret"), "true means"),
        (lambda: gym.make("DelayedTasks-v0", delay=5), "unexpected keyword argument 'delay'"),
        (lambda: gym.make("DelayedTasks-v0", max_arms=1), "at least 2"),
        (lambda: gym.make("DelayedTasks-v0", tasks="core-v2", max_arms=2), "more arms than max_arms"),
        (lambda: gym.make("DelayedTasks-v0", tasks=[1]), "a list of Tasks"),
        (lambda: gym.make("DelayedTasks-v0", tasks=lambda rng: 3).reset(), "must return a Task"),
        (lambda: gym.make("DelayedTasks-v0", tasks=lambda rng: CORE_V2.tasks[7]).reset(), "raise max_arms"),
        (lambda: gym.make_vec("DelayedTasks-v0", 100_000), "over all copies"),
        (lambda: evaluate("uniform", "DelayedTasks-v0"), "another task in each episode"),
        (lambda: play("uniform", gym.make("DelayedBernoulli-v0", hold=0.1)), "without hold"),
        (lambda: Undelay(gym.make("DelayedBernoulli-v0", hold=0.1)), "neither hold"),
    ],
)
def test_misuse_names_its_cause(misuse, cause):
    with pytest.raises(InputError, match=cause):
        misuse()


def test_time_aware_observation_knows_the_horizon():
    env = gym.wrappers.TimeAwareObservation(
        gym.make("DelayedBernoulli-v0", horizon=40), flatten=False, normalize_time=True, dict_time_key="clock"
    )
    assert [outcome[1]["clock"][0] for outcome in episode(env)] == pytest.approx(np.arange(1, 41) / 40)


def test_an_unknown_keyword_is_a_type_error_too():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gym.make("DelayedCore/two-arms-v1", frameskip=1)
