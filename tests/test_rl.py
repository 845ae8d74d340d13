import json
import pickle
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import FlattenObservation, FrameStackObservation, NormalizeObservation
from helpers import Fixed, make
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

from delayed_bandit_env import CannotPlay, InputError, evaluate, evaluate_many
from delayed_bandit_env.agents import TrainedModel
from delayed_bandit_env.envs.presets import PRESETS
from delayed_bandit_env.envs.registration import ENVIRONMENTS
from delayed_bandit_env.players import as_player, export
from delayed_bandit_env.players.snapshots import snapshot
from delayed_bandit_env.rl import BanditVecEnv, TaskPolicy, train, train_on_tasks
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
@pytest.mark.parametrize("name", [name for name in ENVIRONMENTS if name != "DelayedTasks-v0"])  # it has only "arms"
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
            assert [info.pop("episode")["l"] for info in infos] == [40] * 3  # as a Monitor would add it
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


BANDIT = {"means": [0.2, 0.5, 0.8], "shuffle": True, **SHORT}


def briefly_trained(envs, policy=None, algorithm=PPO, **learning):
    """With a sharp last layer, so that its choices depend on what it sees."""
    policy = policy or ("MultiInputPolicy" if isinstance(envs.observation_space, gym.spaces.Dict) else "MlpPolicy")
    model = algorithm(policy, envs, n_steps=16, batch_size=16, n_epochs=1, seed=0)
    for weights in model.policy.action_net.parameters():
        weights.data *= 300
    return model.learn(16, **learning)


def assert_scored_as_it_plays(model, envs, *sources):
    """`envs` is the one environment that it was trained on, in all its wrappers."""
    results = [evaluate(source, make(**BANDIT), runs=3) for source in (model, *sources)]
    assert all(np.array_equal(result.regret_curves, results[0].regret_curves) for result in results)
    greedy = evaluate(TrainedModel(model, deterministic=True), make(**BANDIT), runs=3)
    if normalize := model.get_vec_normalize_env():
        normalize.training = False
    masks = {"action_masks": np.array(envs.env_method("action_masks"))} if isinstance(model, MaskablePPO) else {}
    for seed, regret in zip(greedy.seeds, greedy.regret, strict=True):
        envs.unwrapped._seeds = [seed]
        observations, over = envs.reset(), [False]
        while not over[0]:
            if "critic" in getattr(envs.observation_space, "spaces", ()):
                observations["critic"] *= 0
            observations, _, over, infos = envs.step(model.predict(observations, deterministic=True, **masks)[0])
        assert infos[0]["regret"] == regret


def one(env):
    return DummyVecEnv([lambda: env])


ROUTES = {
    "plain": one,
    "stacked": lambda env: VecFrameStack(one(env), 3),
    "stacked, normalised": lambda env: VecNormalize(VecFrameStack(one(env), 3)),
    "normalised, stacked": lambda env: VecFrameStack(VecNormalize(one(env)), 3),
    "Gymnasium's stack": lambda env: VecNormalize(one(FrameStackObservation(env, 3))),
    "flattened": lambda env: one(FlattenObservation(env)),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "settings", [{}, {"observation": "flat"}, {"hold": 0.2}, {"observation": "arms", "hold": 0.2, "max_arms": 5}]
)
def test_a_model_shows_how_it_was_trained(settings, route, tmp_path):
    model = briefly_trained(envs := ROUTES[route](make(**BANDIT, **settings)))
    model.save(tmp_path / "model")
    text = f"sb3:ppo:{tmp_path}/model.zip"
    if normalize := model.get_vec_normalize_env():
        with pytest.raises(InputError, match="trained under VecNormalize"):
            as_player(text)
        normalize.save(tmp_path / "model.vecnormalize.pkl")
    assert_scored_as_it_plays(model, envs, pickle.loads(snapshot(as_player(text))))


def test_what_a_saved_model_does_not_show_must_be_said(tmp_path):
    def saved(model):
        model.save(tmp_path / "model")
        return PPO.load(tmp_path / "model")

    def flat_stack(env):
        return FlattenObservation(FrameStackObservation(env, 2))

    model = briefly_trained(envs := one(flat_stack(make(**BANDIT))))
    assert_scored_as_it_plays(model, envs, saved(model))
    model = briefly_trained(envs := one(flat_stack(make(**BANDIT, observation="arms"))))
    with pytest.raises(InputError, match="more than one way"):
        as_player(saved(model))
    assert_scored_as_it_plays(model, envs, TrainedModel(saved(model), wrap=flat_stack))

    env = NormalizeObservation(make(**BANDIT, observation="flat"))
    model = briefly_trained(envs := VecFrameStack(one(env), 2))
    with pytest.raises(InputError, match="was behind wrappers"):
        as_player(saved(model))
    env.update_running_mean = False
    assert_scored_as_it_plays(model, envs, TrainedModel(saved(model), wrap=env, stack=2))


def test_a_checkpoint_finds_its_own_statistics(tmp_path):
    saving = CheckpointCallback(8, tmp_path, save_vecnormalize=True)
    briefly_trained(VecNormalize(one(make(**BANDIT))), callback=saving)
    model, statistics = tmp_path / "rl_model_8_steps.zip", tmp_path / "rl_model_vecnormalize_8_steps.pkl"
    expected = as_player(TrainedModel(PPO.load(model), pickle.loads(statistics.read_bytes()))).name[-7:]
    assert as_player(f"sb3:ppo:{model}").name.endswith(expected)
    statistics = statistics.rename(tmp_path / "vecnormalize.pkl")
    with pytest.raises(InputError, match="trained under VecNormalize"):  # it could be the other checkpoint's
        as_player(f"sb3:ppo:{model}")
    (tmp_path / "rl_model_16_steps.zip").unlink()
    assert as_player(f"sb3:ppo:{model}").name.endswith(expected)
    model.with_suffix("").mkdir()
    statistics.rename(model.with_suffix("") / "vecnormalize.pkl")
    assert as_player(f"sb3:ppo:{model}").name.endswith(expected)


def test_a_critic_is_given_zeros_and_masks_are_applied():
    padded = {**BANDIT, "observation": "arms", "max_arms": 5}
    envs = VecNormalize(BanditVecEnv(gym.make_vec("DelayedBernoulli-v0", 1, critic=True, **padded)))
    assert_scored_as_it_plays(briefly_trained(envs), envs)
    model = briefly_trained(envs := one(make(**padded)), algorithm=MaskablePPO)
    assert_scored_as_it_plays(model, envs)
    assert as_player(model).informed
    with pytest.raises(CannotPlay, match="at most 5 arms"):
        evaluate(model, make(n_arms=6))
    with pytest.raises(InputError, match="only a TaskPolicy"):
        export(model)
    with pytest.raises(InputError, match="Score this one by itself"):
        DelayWrapper(model)


def test_a_task_policy_has_one_score_however_it_is_handed_in(tmp_path):
    envs = BanditVecEnv(gym.make_vec("DelayedTasks-v0", 1, max_arms=4, hold=0.2, critic=True, reward="regret"))
    model, env = briefly_trained(envs, TaskPolicy), make(n_arms=7, **SHORT)
    model.save(tmp_path / "model")
    agent = export(model, tmp_path / "policy.json")
    assert (agent.hold, agent.informed) == (0.2, False)
    sources = [agent, model, lambda: model, f"sb3:ppo:{tmp_path}/model.zip", f"learned:{tmp_path}/policy.json"]
    first, *others = evaluate_many(sources, env, runs=5)
    for result in others:
        assert (result.agent, result.compiled, result.memorised) == (first.agent, True, False)
        assert np.array_equal(result.regret_curves, first.regret_curves)
    assert (agent.temperature, as_player(TrainedModel(model, deterministic=True)).prototype.temperature) == (1, 0)
    for part in (model.policy, model.predict):
        with pytest.raises(InputError, match="the Stable-Baselines3 model itself"):
            evaluate(part, env)
    with pytest.raises(InputError, match="normalised"):
        export(briefly_trained(VecNormalize(envs), TaskPolicy))


def test_scoring_leaves_a_model_and_its_identity_alone(tmp_path):
    model = briefly_trained(one(make(**BANDIT)))
    model.save(tmp_path / "model")
    player, state = as_player(model), torch.get_rng_state()
    identity = player.identity()
    evaluate_many([player, model, f"sb3:ppo:{tmp_path}/model.zip"], make(**BANDIT), runs=2)
    assert model.policy.training
    assert torch.equal(state, torch.get_rng_state())
    assert player.identity() == as_player(model).identity() == identity


def test_a_function_meets_the_same_tapes():
    env = make(n_arms=3, horizon=100)
    expected = evaluate(Fixed(2), env, runs=3)
    for function in (lambda batch: np.full(len(batch["mean"]), 2), lambda one: 2, lambda one: np.eye(3)[2]):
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


def test_the_train_command_ranks_one_policy_for_all_tasks(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from delayed_bandit_env import Suite, Task\n"
        "TASK = Task('wide', 'bernoulli(between(0, 1), 60)', 3000, 20)\n"
        "SUITE = Suite('mine', [TASK], 20, ['uniform', 'delayed-ucb1'])"
    )
    command = ("train", "--suite", "mine:SUITE", "--steps", "1e5", "--seed", 4)
    status, printed, _ = cli(*command)
    assert status == 0
    assert re.search(r"\n1 +learned #", printed)
    assert (tmp_path / "results/ppo.png").read_bytes().startswith(b"\x89PNG")
    weights = json.loads((tmp_path / "results/ppo.json").read_text())
    assert weights["made_by"] == "delayed-bandit train --suite mine:SUITE --steps 100000 --seed 4"
    assert not weights["informed"]
    (entry,) = (tmp_path / "results/mine").glob("learned*.json")
    assert cli("verify", entry, "--suite", "mine:SUITE", "--agent", "sb3:ppo:results/ppo.zip", "--no-fresh")[0] == 0
    assert "exists" in cli(*command)[2]
    (tmp_path / "notes.json").write_text("mine")
    assert "notes.json exists" in cli(*command, "--out", "notes")[2]


def test_a_seed_gives_the_same_policy():
    first, again, other = (weights(train_on_tasks(1, seed, max_arms=3).model) for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_the_vec_env_reports_episode_statistics():
    envs = BanditVecEnv(gym.make_vec("DelayedBernoulli-v0", 2, means=[1, 1], horizon=15, hold=1, observation="flat"))
    model = PPO("MlpPolicy", envs, n_steps=32, batch_size=64, n_epochs=1, seed=0).learn(64)
    assert {episode["r"] for episode in model.ep_info_buffer} == {15}
    assert all(4 <= episode["l"] <= 7 for episode in model.ep_info_buffer)


def test_a_released_task_policy_and_its_weights_still_play_as_they_did():
    data = Path(__file__).with_name("data")
    for source in (f"sb3:ppo:{data}/task-policy-1.zip", f"learned:{data}/weights-format-1.json"):
        assert evaluate(source, "DelayedCore/short-v2", runs=20).pseudo_regret.mean() == pytest.approx(
            26.0013, abs=1e-3
        )


def test_a_model_trained_without_delay_is_a_base():
    model = train(make(means=[0.2, 0.8], delay=0, horizon=100, shuffle=True), steps=200_000)
    env = make(means=[0.2, 0.8], delay=4, horizon=100, shuffle=True)
    assert evaluate(DelayWrapper(model, "sbbd"), env, runs=15).pseudo_regret.mean() < 15  # uniform play has 30
