import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from helpers import Fixed, make
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from delayed_bandit_env import InputError, evaluate, evaluate_many
from delayed_bandit_env.agents import TrainedModel
from delayed_bandit_env.envs.presets import PRESETS
from delayed_bandit_env.envs.registration import ENVIRONMENTS
from delayed_bandit_env.rl import BanditVecEnv, train
from delayed_bandit_env.wrappers import CentreReward, DelayWrapper

SHORT = {"horizon": 40, "delay": 3}
ALGORITHMS = {
    "ppo": lambda env: PPO("MultiInputPolicy", env, n_steps=32, batch_size=32, n_epochs=1, seed=0),
    "a2c": lambda env: A2C("MultiInputPolicy", env, seed=0),
    "dqn": lambda env: DQN("MultiInputPolicy", env, buffer_size=200, learning_starts=20, seed=0),
    "recurrent-ppo": lambda env: RecurrentPPO(
        "MultiInputLstmPolicy",
        env,
        n_steps=32,
        batch_size=32,
        n_epochs=1,
        seed=0,
        policy_kwargs={"lstm_hidden_size": 8},
    ),
}


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().clone()


@pytest.mark.parametrize("form", ["summary", "flat"])
@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_stable_baselines_checker(name, form):
    check_env(gym.make(name, observation=form))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", PRESETS)
def test_every_environment_trains(name, algorithm):
    model = ALGORITHMS[algorithm](make_vec_env(name, 2, env_kwargs=SHORT))
    before = weights(model)
    model.learn(128)
    assert torch.isfinite(weights(model)).all()
    assert not torch.equal(before, weights(model))
    assert [episode["l"] for episode in model.ep_info_buffer] == [40, 40]


def test_worker_processes():
    envs = make_vec_env("delayed_bandit_env:DelayedBernoulli-v0", 2, env_kwargs=SHORT, vec_env_cls=SubprocVecEnv)
    assert len(ALGORITHMS["ppo"](envs).learn(128).ep_info_buffer) == 2
    envs.close()


def test_the_vec_env_face_equals_dummy_vec_env():
    ours, theirs = (
        BanditVecEnv(gym.make_vec("DelayedBernoulli-v0", 3, **SHORT)),
        DummyVecEnv([lambda: make(**SHORT)] * 3),
    )
    for envs in (ours, theirs):
        envs.seed(4)
        envs.reset()
    for actions in np.random.default_rng(0).integers(2, size=(100, 3)):
        (*outcome, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        assert data_equivalence([outcome[0], *outcome[1:]], [dict(expected[0]), *expected[1:]], exact=True)
        assert list(ours.feedback) == [info.pop("feedback") for info in their_infos]
        if outcome[2][0]:
            assert data_equivalence(infos, their_infos, exact=True)


@pytest.mark.parametrize("reward", ["delayed", "immediate"])
def test_the_vec_env_centres_as_the_wrapper_does(reward):
    envs = BanditVecEnv(gym.make_vec("DelayedBernoulli-v0", 1, reward=reward, **SHORT), centre=True)
    env = CentreReward(make(reward=reward, **SHORT))
    envs.seed(1)
    envs.reset()
    env.reset(seed=1)
    assert [envs.step([0])[1][0] for _ in range(40)] == pytest.approx([env.step(0)[1] for _ in range(40)], abs=1e-6)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_saved_model_plays_as_its_own_predict_does(algorithm, tmp_path):
    envs = VecNormalize(make_vec_env("DelayedBernoulli-v0", 2, env_kwargs=SHORT, seed=0))
    model, env = ALGORITHMS[algorithm](envs).learn(128), make(shuffle=True, **SHORT)
    greedy = evaluate(TrainedModel(model, deterministic=True), env, runs=4)
    observation, _ = env.reset(seed=greedy.seeds[3])
    state = None
    for _ in range(40):
        action, state = model.predict(envs.normalize_obs(observation), state, deterministic=True)
        observation, *_, info = env.step(action)
    assert info["regret"] == greedy.regret[3]
    assert info["pseudo_regret"] == greedy.pseudo_regret[3]

    model.save(tmp_path / "my model")
    text = f"sb3:{algorithm}:{tmp_path / 'my model.zip'}"
    with pytest.raises(InputError, match="trained under VecNormalize"):
        evaluate(text, env)
    envs.save(tmp_path / "my model.vecnormalize.pkl")
    sampled = evaluate(model, env, runs=30)
    assert np.array_equal(evaluate(text, env, runs=5).regret, sampled.regret[:5])
    assert not sampled.memorised


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_model_whose_observations_were_not_normalised_needs_no_statistics(algorithm, tmp_path):
    for env in (make(**SHORT), VecNormalize(DummyVecEnv([lambda: make(**SHORT)]), norm_obs=False)):
        model = ALGORITHMS[algorithm](env).learn(64)
        model.save(tmp_path / "model")
        loaded, given = evaluate_many([f"sb3:{algorithm}:{tmp_path}/model.zip", model], make(**SHORT), runs=3)
        assert np.array_equal(loaded.regret, given.regret)


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_model_loaded_with_an_environment_is_never_scored_on_raw_observations(algorithm, tmp_path):
    envs = VecNormalize(make_vec_env("DelayedBernoulli-v0", 2, env_kwargs=SHORT, seed=0))
    model = ALGORITHMS[algorithm](envs).learn(128)
    model.save(tmp_path / "model")
    for env in (make(**SHORT), VecNormalize(DummyVecEnv([lambda: make(**SHORT)]))):
        with pytest.raises(InputError, match="trained under VecNormalize"):
            evaluate(type(model).load(tmp_path / "model", env=env), make(**SHORT))
    loaded, given = evaluate_many([type(model).load(tmp_path / "model", env=envs), model], make(**SHORT), runs=5)
    assert np.array_equal(loaded.regret, given.regret)
    assert loaded.agent == given.agent != evaluate(model.learn(128), make(**SHORT), runs=1).agent


def test_a_model_of_the_first_release_plays_as_it_did():
    model = Path(__file__).parent / "data" / "arm-policy-0.1.0.zip"
    result = evaluate(f"sb3:ppo:{model}", "DelayedCore/two-arms-v1", runs=20)
    assert result.pseudo_regret[:7] == pytest.approx([8.2, 10.5, 8.5, 10.8, 14.0, 9.2, 28.3])


def test_a_model_on_arms_that_never_move_is_marked_and_other_arms_are_refused():
    model = ALGORITHMS["a2c"](make(**SHORT)).learn(10)
    assert "MEMORISED" in evaluate(model, make(**SHORT), runs=2).summary()
    assert evaluate(DelayWrapper(model), make(**SHORT), runs=1).memorised
    with pytest.raises(InputError, match="3 arms"):
        evaluate(model, make(n_arms=3), runs=2)


def test_a_function_meets_the_same_tapes():
    env = make(n_arms=3, horizon=100)
    expected = evaluate(Fixed(2), env, runs=3)
    for function in (lambda batch: np.full(len(batch["mean"]), 2), lambda one: 2, lambda _: np.eye(3)[[2, 2, 2]]):
        result = evaluate(function, env, runs=3)
        assert np.array_equal(result.regret, expected.regret)
        assert np.array_equal(result.regret_curves, expected.regret_curves)
    one_at_a_time = evaluate(lambda one: int(np.argmin(one["pending"])), env, runs=3)
    batched = evaluate(lambda batch: batch["pending"].argmin(axis=1), env, runs=3)
    assert np.array_equal(one_at_a_time.regret, batched.regret)


def test_chances_are_sampled_for_each_run():
    result = evaluate(lambda batch: np.tile([0.3, 0.7], (len(batch), 1)), make(observation="flat"), runs=200)
    assert (result.pseudo_regret.mean(), result.pseudo_regret.std()) == pytest.approx((30, 0.1 * 210**0.5), abs=0.4)
    with pytest.raises(InputError, match="sum to 1"):
        evaluate(lambda batch: batch["mean"], make(), runs=2)


def test_the_train_command_learns(cli, tmp_path):
    status, printed, _ = cli("train", "--task", "two-arms", "--steps", "8e5", "--json")
    regrets = json.loads(printed)["pseudo_regret"]
    assert status == 0
    (ppo,) = [regret["mean"] for name, regret in regrets.items() if name.startswith("sb3 PPO #")]
    assert ppo < regrets["delayed-klucb(c=3)"]["mean"]
    again = evaluate(f"sb3:ppo:{tmp_path}/results/ppo-two-arms.zip", "DelayedCore/two-arms-v1", runs=200)
    assert again.pseudo_regret.mean() == pytest.approx(ppo)
    assert "exists" in cli("train", "--task", "two-arms")[2]


def test_a_model_trained_without_delay_is_a_base():
    model = train(make(means=[0.2, 0.8], delay=0, horizon=100, shuffle=True), steps=200_000)
    env = make(means=[0.2, 0.8], delay=4, horizon=100, shuffle=True)
    assert evaluate(DelayWrapper(model, "sbbd"), env, runs=15).pseudo_regret.mean() < 15  # uniform play has 30
