"""TorchRL tries keywords of its own on `gym.make`, and holds every step to the declared spaces."""

import gymnasium as gym
import pytest
import torch
from torchrl.envs import GymEnv, GymWrapper, check_env_specs

import delayed_bandit_env  # noqa: F401  # registers the ids

SETTINGS = {
    "DelayedCore/two-arms-v1": {},
    "DelayedBernoulli-v0": {"delay": "exponential(5)", "horizon": 40, "observation": "flat"},
    "DelayedReplay-v0": {"horizon": 40},
    "DelayedTasks-v0": {"hold": 0.5, "reward": "regret"},
}


@pytest.mark.parametrize("name", SETTINGS)
def test_an_id_alone_is_enough(name):
    check_env_specs(GymEnv(name))


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize("name", SETTINGS)
def test_a_whole_episode_keeps_to_the_specs_and_pays_as_in_gymnasium(name, categorical):
    env = GymEnv(name, categorical_action_encoding=categorical, **SETTINGS[name])
    episode = env.rollout(100_000, tensordict=env.reset(seed=0), auto_reset=False)
    assert episode["next", "terminated"][-1]
    assert not episode["next", "truncated"].any()
    assert all(env.observation_spec.is_in(step.select(*env.observation_keys)) for step in episode["next"])

    plain = gym.make(name, **SETTINGS[name])
    plain.reset(seed=0)
    actions = episode["action"] if categorical else episode["action"].argmax(-1)
    rewards = [plain.step(action)[1] for action in actions.tolist()]
    assert episode["next", "reward"].flatten().tolist() == pytest.approx(rewards)


def test_the_native_vector_form_plays_on_past_an_episodes_end():
    copies = gym.make_vec("DelayedTasks-v0", 3, autoreset_mode="Disabled", **SETTINGS["DelayedTasks-v0"])
    env = GymWrapper(copies, categorical_action_encoding=True)
    check_env_specs(env)
    env.set_seed(0)
    steps = env.rollout(400, break_when_any_done=False)
    assert steps["next", "terminated"].any(1).all()
    assert torch.isfinite(steps["observation"]).all()
    assert torch.isfinite(steps["next", "observation"]).all()
