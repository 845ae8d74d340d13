"""Any policy is scored as it was trained. Most tests compare with a plain Gymnasium loop on the same seeds."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from distributed import Client, LocalCluster
from gymnasium import wrappers
from helpers import Fixed, make
from stable_baselines3 import PPO
from torch import nn

from delayed_bandit_env import CannotPlay, InputError, Result, Suite, Task, TrainedPolicy, evaluate, play
from delayed_bandit_env.agents.learned import Learned
from delayed_bandit_env.evaluation import lockstep, scheduling
from delayed_bandit_env.leaderboard import leaderboard, load_entry, verify
from delayed_bandit_env.players import as_player, export
from delayed_bandit_env.processes import noise

BANDIT = {"means": [0.2, 0.5, 0.8], "delay": 3, "horizon": 40, "shuffle": True}
ENV = make(**BANDIT)
TASKS = [Task("two", "bernoulli([0.2, 0.8])", 30, 2), Task("four", "bernoulli([0.2, 0.4, 0.6, 0.8])", 40, 3)]
SUITE = Suite("s", TASKS, runs=6, reference=[])


def assert_plays_as(result, env, new_player):
    """`new_player()` is a function from one observation to an action, or to chances that the run's luck picks from."""
    for run, seed in enumerate(result.seeds):
        choose, key = new_player(), int(noise.agent_states(np.array([seed], np.uint64))[0, 0])
        observation, over, decision = env.reset(seed=seed)[0], False, 0
        while not over:
            action = np.asarray(choose(observation))
            if action.ndim:
                action = np.searchsorted(action.cumsum() / action.sum(), noise.uniform(key, decision))
            observation, _, over, _, info = env.step(int(action))
            decision += 1
        assert (result.pseudo_regret[run], result.regret[run]) == (info["pseudo_regret"], info["regret"])
    assert result.repeatable


def network(inputs, outputs, seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(inputs, 16), nn.ReLU(), nn.Dropout(), nn.Linear(16, outputs))


def logits(module, observation):
    with torch.no_grad():
        return module.eval()(torch.as_tensor(observation, dtype=torch.float32)[None]).flatten()


def chances_of(module):
    return lambda: lambda observation: logits(module, observation).softmax(0)


class Head(nn.Module):
    def __init__(self, finish):
        super().__init__()
        self.body, self.finish = network(24, 1), finish

    def forward(self, rows):
        assert rows.dtype == torch.float32
        assert not self.training
        assert not torch.is_grad_enabled()
        return self.finish(self.body(rows)[..., 0])

    def act(self, rows):
        raise AssertionError


def categorical(scores):
    return torch.distributions.Categorical(logits=scores)


@pytest.mark.parametrize("hold", [0, 0.3])
def test_logits_chances_and_distributions_are_sampled_for_each_run(hold):
    env, module = make(**BANDIT, observation="arms", hold=hold), Head(lambda scores: scores)
    module.latest = module.body(torch.ones(24))  # tied to a graph, as in training
    for policy, scored_on in [
        (TrainedPolicy(module, hold=hold), ENV),
        (TrainedPolicy(Head(lambda scores: scores.softmax(1)), hold=hold, returns="chances"), ENV),
        (TrainedPolicy(Head(categorical), hold=hold), ENV),
        (TrainedPolicy(lambda rows: module.body.eval()(torch.from_numpy(rows)), hold=hold), ENV),
        (Head(categorical), env),
    ]:
        assert_plays_as(evaluate(policy, scored_on, 3), env, chances_of(network(24, 1)))
    assert all(part.training for part in module.modules())


def test_a_module_is_scored_as_it_is_at_the_call():
    module = network(19, 3)
    policy = TrainedPolicy(module, observation="flat", deterministic=True)
    before = evaluate(policy, ENV, 2).agent
    module.load_state_dict(network(19, 3, seed=1).state_dict())
    result = evaluate(policy, ENV, 3)
    assert_plays_as(result, make(**BANDIT, observation="flat"), lambda: lambda one: logits(module, one).argmax())
    assert result.agent != before


def test_padding_is_masked_or_wraps_round_as_in_training():
    module, env = nn.Sequential(nn.Flatten(), network(5 * 24, 5)), make(**BANDIT, observation="arms", max_arms=5)
    assert_plays_as(evaluate(TrainedPolicy(module, max_arms=5, masked=False), ENV, 3), env, chances_of(module))
    masked = evaluate(TrainedPolicy(module, max_arms=5, masked=True), ENV, 3)
    assert_plays_as(masked, env, lambda: lambda rows: logits(module, rows)[:3].softmax(0))
    masking = TrainedPolicy(lambda rows: np.where(rows[..., 0] > 0, 0.0, -np.inf), max_arms=5)
    assert_plays_as(evaluate(masking, ENV, 3), env, lambda: lambda rows: np.ones(3))
    with pytest.raises(InputError, match="masked=True"):
        evaluate(TrainedPolicy(module, max_arms=5), ENV, 2)
    with pytest.raises(CannotPlay, match="at most 5 arms, and this environment has 6"):
        evaluate(masking, make(n_arms=6), 2)


def test_a_run_that_has_ended_is_not_shown_to_the_policy():
    def hurried(observations):
        assert (observations["time"] < 1).all()
        return observations["mean"]

    assert (evaluate(TrainedPolicy(hurried, observation="summary", hold=0.5), ENV, 8).steps == 40).all()


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.cell, self.head = nn.GRUCell(19, 8), nn.Linear(8, 3)

    def forward(self, flat, state):
        state = self.cell(flat, state)
        return 10 * self.head(state), state


def test_a_recurrent_policy_carries_its_state():
    module = Recurrent()

    def new_player(state=None):
        def choose(flat):
            nonlocal state
            scores, state = module(torch.from_numpy(flat), state)
            return scores.detach().softmax(0)

        return choose

    policy = TrainedPolicy(module, observation="flat", hold=0.2, initial_state=lambda runs: torch.zeros(runs, 8))
    assert_plays_as(evaluate(policy, ENV, 4), make(**BANDIT, observation="flat", hold=0.2), new_player)


JAX = """
import gymnasium as gym, jax, jax.numpy as jnp, loky, numpy as np
from delayed_bandit_env import TrainedPolicy, evaluate
from delayed_bandit_env.players import as_player

env, weights = gym.make("DelayedBernoulli-v0", n_arms=3, horizon=40, delay=3), jnp.linspace(-1, 1, 24)
expected = evaluate(TrainedPolicy(lambda rows: rows @ np.asarray(weights)), env, 5).regret

def scores(rows):
    return jnp.dot(rows, weights)

with loky.ProcessPoolExecutor(1) as pool:
    for function in (jax.jit(scores), jax.vmap(scores), jax.jit(jax.vmap(scores))):
        identity = as_player(TrainedPolicy(function)).identity()
        for executor in (None, pool):
            result = evaluate(TrainedPolicy(function), env, 5, executor=executor)
            assert result.repeatable and np.array_equal(result.regret, expected)
        assert as_player(TrainedPolicy(function)).identity() == identity
        weights = -weights
        assert as_player(TrainedPolicy(function)).identity() != identity
        weights = -weights

def sample(rows, key):
    key, own = jax.random.split(key)
    return jax.random.categorical(own, scores(rows)), key

keyed = TrainedPolicy(jax.jit(sample), returns="actions", initial_state=lambda runs: jax.random.key(0))
assert not evaluate(keyed, env, 5).repeatable
"""


def test_jax(python):
    python("-c", JAX)


class LastReward(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.base = env.unwrapped

    def step(self, action):
        observation, reward, *rest, info = self.env.step(action)
        return observation + reward + len(info["feedback"]) + info["steps"] / self.base.horizon, 0.0, *rest, info


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: wrappers.FlattenObservation(wrappers.FrameStackObservation(env, 3)),
        lambda env: wrappers.TimeAwareObservation(wrappers.RecordEpisodeStatistics(env), normalize_time=True),
        lambda env: wrappers.FlattenObservation(LastReward(env)),
    ],
)
def test_a_policy_plays_behind_its_wrappers(wrap):
    env = wrap(make(**BANDIT, observation="arms", hold=0.2))
    module = network(env.observation_space.shape[0], 3)
    for given in (wrap, env):
        assert_plays_as(evaluate(TrainedPolicy(module, hold=0.2, wrap=given), ENV, 3), env, chances_of(module))
    with pytest.raises(InputError, match=r"has observation='arms', hold=0\.2, max_arms=3"):
        TrainedPolicy(module, wrap=env)


def test_trained_statistics_are_used_frozen_and_new_ones_are_refused():
    env, module = wrappers.NormalizeObservation(make(**BANDIT, observation="flat")), network(19, 3)
    env.reset(seed=0)
    for step in range(30):
        env.step(step % 3)

    def with_statistics(inner):
        inner = wrappers.NormalizeObservation(inner)
        inner.obs_rms = env.obs_rms
        return inner

    results = [evaluate(TrainedPolicy(module, observation="flat", wrap=own), ENV, 3) for own in (env, with_statistics)]
    assert env.update_running_mean
    assert round(env.obs_rms.count) == 31
    env.update_running_mean = False
    for result in results:
        assert_plays_as(result, env, chances_of(module))
    with pytest.raises(InputError, match="NormalizeObservation is new"):
        evaluate(TrainedPolicy(module, observation="flat", wrap=wrappers.NormalizeObservation), ENV, 2)


def test_wrappers_neither_see_the_arms_nor_change_the_score():
    def first_arm(wrap):
        return evaluate(TrainedPolicy(lambda rows: np.zeros(len(rows), int), returns="actions", wrap=wrap), ENV, 3)

    expected = evaluate(Fixed(0), ENV, 3)

    class Nosy(gym.Wrapper):
        def reset(self, *, seed=None, options=None):
            assert not hasattr(self.unwrapped, "bandit")
            assert seed not in expected.seeds
            return self.env.reset(seed=seed)

        def step(self, action):
            observation, *_, info = self.env.step(action)
            assert list(info) == ["feedback"]
            return observation, 100.0, True, True, {"regret": 0}

    assert np.array_equal(first_arm(Nosy).regret_curves, expected.regret_curves)
    with pytest.raises(InputError, match="changes, repeats or skips"):
        first_arm(lambda env: wrappers.TransformAction(env, lambda arm: arm + 1, None))
    with pytest.raises(InputError, match="the environment that it is given"):
        first_arm(lambda env: ENV)


@pytest.mark.parametrize("runs", [1, 2, 3])
@pytest.mark.parametrize(
    "function",
    [
        lambda o: 0 if o["mean"][0] > o["mean"][1] else 1,
        lambda o: (o["mean"] - o["observed"] - o["pending"]).argmax(axis=0),
        lambda o: (o["mean"] - o["pending"] * 20 * o["observed"].sum()).argmax(axis=-1),  # a batch would run, wrongly
        lambda o: (o["mean"] + 0.1).astype(float) / (o["mean"] + 0.1).sum(),
        lambda o: (o["mean"] - o["pending"]).argmax(axis=-1) if o["time"].max() < 0.5 else int(o["mean"][1] > 0.5),
    ],
)
def test_a_function_of_one_observation(function, runs):
    env = make(**BANDIT | {"means": [0.3, 0.7]})
    assert_plays_as(evaluate(function, env, runs), env, lambda: function)


@pytest.mark.parametrize("runs", [1, 3])
def test_a_function_of_a_batch(runs):
    result = evaluate(lambda o: (o["mean"] - o["pending"]).argmax(axis=1), ENV, runs)
    assert_plays_as(result, ENV, lambda: lambda o: (o["mean"] - o["pending"]).argmax())


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (network(24, 1), "Say what it returns"),
        (Head(lambda scores: (scores, scores)), "returned a tuple"),
        (TrainedPolicy(Head(lambda scores: scores.softmax(1))), "pass returns='chances'"),
        (TrainedPolicy(Head(lambda scores: scores.argmax(1))), "must return 3 logits"),
        (TrainedPolicy(Head(lambda scores: scores), returns="actions"), "must return a whole number"),
        (TrainedPolicy(Head(lambda scores: scores * np.nan)), "NaN"),
        (TrainedPolicy(lambda rows: None), "must return numbers"),
        (TrainedPolicy(lambda rows, state: rows[..., 0], initial_state=np.zeros), r"must return \(answer, state\)"),
    ],
)
def test_an_unclear_answer_is_refused(policy, words):
    with pytest.raises(InputError, match=words):
        evaluate(policy, make(**BANDIT, observation="arms"), 3)


OWN_GENERATOR = torch.Generator()
SAMPLERS = {
    "torch": TrainedPolicy(Head(lambda scores: categorical(0 * scores).sample()), returns="actions"),
    "numpy": lambda batch: np.random.randint(3, size=len(batch["mean"][:, 0])),  # noqa: NPY002
    "python": lambda one: random.randrange(3),
    "own": lambda one: torch.randint(3, (), generator=OWN_GENERATOR),
    "late": lambda one: random.randrange(3) if one["time"][0] > 0.3 else 0,
}


def global_draws():
    return random.random(), np.random.random(), torch.rand(()).item()  # noqa: NPY002


def seed_globals(seed):
    random.seed(seed), np.random.seed(seed), torch.manual_seed(seed)  # noqa: NPY002


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_policy_that_samples_is_seeded_for_each_run_and_leaves_the_generators_alone(name, monkeypatch):
    monkeypatch.setattr(lockstep, "TRIAL_DECISIONS", 5)
    seed_globals(1)
    untouched, ticks = global_draws(), []
    seed_globals(1)
    result = evaluate(SAMPLERS[name], make(**BANDIT | {"shuffle": False}), 34, jobs=1, progress=ticks.append)
    assert global_draws() == untouched
    assert sum(ticks) == 34 * 40
    assert result.repeatable
    assert len({tuple(pulls) for pulls in result.pulls}) > 20
    assert result.pulls[:, 2].mean() == pytest.approx(9 if name == "late" else 40 / 3, abs=1.5)
    with ThreadPoolExecutor(2) as pool:
        some = evaluate(SAMPLERS[name], make(**BANDIT | {"shuffle": False}), [33, 2], executor=pool)
    assert np.array_equal(some.regret_curves, result.regret_curves[[33, 2]])


def unseeded(observation):
    return np.random.default_rng().integers(2)


def test_what_cannot_be_seeded_is_marked_everywhere(tmp_path):
    evaluate(unseeded, ENV, 2).save(tmp_path / "result.npz")
    result = Result.load(tmp_path / "result.npz")
    assert result.repeatable is result.to_dict()["repeatable"] is False
    assert "NOT REPEATABLE" in str(result)
    board = leaderboard(SUITE, [unseeded], out=tmp_path)
    assert "unseeded (not repeatable)" in board.table()
    entry = load_entry(next(tmp_path.glob("s/*.json")))
    assert entry.agent.name == "unseeded (not repeatable)"
    unmarked = entry.model_copy(update={"agent": entry.agent.model_copy(update={"name": "unseeded"})})
    for own in (entry, unmarked):
        assert "not repeatable" in verify(own, unseeded, suite=SUITE).differences[0]


def test_a_policy_whose_answer_depends_on_the_batch_plays_each_run_alone():
    def mixing(rows):
        return (rows[..., 1:] / (1 + rows[..., 1:].std(axis=0))).sum(axis=2).argmin(axis=1)

    result = evaluate(TrainedPolicy(mixing, returns="actions"), ENV, 3)
    assert_plays_as(result, make(**BANDIT, observation="arms"), lambda: lambda rows: mixing(rows[None])[0])


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_scripted_module_is_known_by_its_weights():
    players = [as_player(TrainedPolicy(torch.jit.script(network(24, 1, seed)))) for seed in (0, 0, 1)]
    assert players[0].identity() == players[1].identity() != players[2].identity()
    assert_plays_as(evaluate(players[0], ENV, 2), make(**BANDIT, observation="arms"), chances_of(network(24, 1)))


def players():
    stacked = wrappers.FrameStackObservation(make(**BANDIT, observation="arms", hold=0.2), 2)
    return [
        TrainedPolicy(nn.Sequential(nn.Flatten(), network(144, 3)), hold=0.2, wrap=stacked),
        TrainedPolicy(Recurrent(), observation="flat", initial_state=lambda runs: torch.zeros(runs, 8)),
        SAMPLERS["torch"],
        PPO("MlpPolicy", stacked, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(8),
    ]


def test_a_cluster_gives_the_same_runs():
    settings = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster, timeout=10) as client:
        for player in players():
            ticks = []
            there = evaluate(player, ENV, 36, executor=client.get_executor(pure=False), progress=ticks.append)
            assert np.array_equal(there.regret_curves, evaluate(player, ENV, 36, jobs=1).regret_curves)
            assert sum(ticks) == 36 * 40


def test_jobs_move_a_policy_to_processes(monkeypatch):
    monkeypatch.setattr(scheduling, "WORTH_PROCESSES", 0)
    policy, ticks = TrainedPolicy(lambda rows: rows[..., 1:].sum(axis=2), hold=0.2), []
    spread = evaluate(policy, ENV, 200, jobs=2, progress=ticks.append)
    assert ticks[-1] == 30 * 40  # a whole batch at once, as only a worker's is told
    assert sum(ticks) == 200 * 40
    assert np.array_equal(spread.regret_curves, evaluate(policy, ENV, 200, jobs=1).regret_curves)


def test_a_leaderboard_resumes_only_with_the_same_weights(tmp_path, capsys):
    module = network(24, 1)
    policy = TrainedPolicy(module, hold=0.2, name="mine")

    def interrupt(steps):
        if any(tmp_path.rglob("*.progress")):
            raise KeyboardInterrupt

    for change, words in [(0, "mine resumed, with these tasks finished: two"), (1e-6, "mine starts over: it, its")]:
        with pytest.raises(KeyboardInterrupt):
            leaderboard(SUITE, [policy], out=tmp_path, progress=interrupt)
        module[0].bias.data += change
        ticks = []
        board = leaderboard(SUITE, [policy], out=tmp_path, progress=ticks.append)
        assert words in capsys.readouterr().err
        assert sum(ticks) == 6 * 70
        assert board.entries["mine"] == leaderboard(SUITE, [policy]).entries["mine"]


POLICY = TrainedPolicy(network(24, 1), hold=0.2, max_arms=3, masked=True)


def test_the_command_line_scores_and_verifies_a_policy(cli, tmp_path):
    given = ["--agent", f"{__name__}:POLICY", "--suite", f"{__name__}:SUITE"]
    assert cli("leaderboard", *given)[0] == 0
    entry = load_entry(file := next(tmp_path.glob("results/s/*.json")))
    expected = evaluate(POLICY, TASKS[0], 6, SUITE.seed_of("two"))
    assert entry.results["two"].pseudo_regret == pytest.approx(expected.pseudo_regret)
    assert (entry.results["four"].status, entry.agent.informed) == ("cannot play", False)
    assert cli("verify", file, *given, "--seed", 0)[0] == 0


def test_export_keeps_other_files_and_refuses_hooks(tmp_path):
    module, path = network(24, 1), tmp_path / "model.zip"
    path.write_bytes(b"PK")
    with pytest.raises(InputError, match="does not hold exported weights"):
        export(module, path, hold=0)
    assert path.read_bytes() == b"PK"
    for hold in (0, 1):
        export(module, tmp_path / "again.json", hold=hold)
    assert json.loads((tmp_path / "again.json").read_text())["hold"] == 1
    module[0].register_forward_hook(lambda module, inputs, output: -output)
    with pytest.raises(InputError, match="forward hooks"):
        export(module, hold=0)


def test_the_most_likely_action_does_not_depend_on_the_logits_scale():
    large, small = (
        evaluate(TrainedPolicy(lambda o, scale=scale: o[..., 2] * scale, deterministic=True), ENV, runs=10).regret
        for scale in (1, 2**-24)
    )
    assert np.array_equal(large, small)


def test_libraries_from_another_environment_are_not_the_users_code(python, tmp_path):
    (folder := tmp_path / "other" / "site-packages").mkdir(parents=True)
    (folder / "library.py").write_text("import os\nPROCESS = os.getpid()\ndef lead(o): return o[..., 2] + 0 * PROCESS")
    code = "import library, delayed_bandit_env as d; print(d.TrainedPolicy(lambda o: library.lead(o)).describe().name)"
    assert python("-c", code, PYTHONPATH=str(folder)) == python("-c", code, PYTHONPATH=str(folder))


def test_an_exported_network_samples_as_in_training():
    """This one favours the arm that leads, so its regret depends on how sharply it does."""
    module = nn.Sequential(nn.Linear(24, 1))
    nn.init.zeros_(module[0].weight)
    module[0].weight.data[0, 1] = 0.5
    env = make(means=[0.2, 0.8], delay=5, horizon=200, shuffle=True)
    sampled, exported, sharper = (
        evaluate(player, env, runs=600).pseudo_regret.mean()
        for player in (
            TrainedPolicy(module, hold=0.1),
            export(module, hold=0.1),
            export(module, hold=0.1, temperature=0.5),
        )
    )
    assert exported == pytest.approx(sampled, rel=0.1)
    assert sharper < 0.7 * sampled


def test_an_exported_network_plays_as_the_network_does(tmp_path):
    module, path = network(24, 1), tmp_path / "my policy.json"
    agent = export(module, path, hold=0.2, temperature=0, made_by="a test")
    content = json.loads(path.read_text())
    assert (content["hold"], content["informed"], content["made_by"]) == (0.2, True, "a test")
    assert np.array_equal(np.float32(content["layers"][0]["weights"]), module[0].weight.detach())
    assert all(repr(bias) == str(np.float32(bias)) for bias in content["layers"][0]["biases"])
    assert as_player(agent).identity() == as_player(f"learned:{path}").identity()
    assert as_player(agent).name == as_player(f"learned:{path}").name != as_player(Learned).name

    arms, env = iter(play(agent, ENV, seed=0).arms), make(**BANDIT, observation="arms", hold=0.2)
    observation, _ = env.reset(seed=0)
    for arm in arms:  # of arms that tie, the agent picks one at random
        assert logits(module, observation)[arm] >= logits(module, observation).max() - 1e-6
        observation, *_, info = env.step(arm)
        assert all(next(arms) == arm for _ in range(info["steps"] - 1))
    assert "regret" in info


@pytest.mark.parametrize(
    ("module", "hold", "words"),
    [
        (network(24, 1), None, "pass hold="),
        (network(24, 2), 0, "one score, not 2"),
        (network(19, 1), 0, "a row of 24 weights"),
        (nn.Sequential(nn.Linear(24, 4), nn.Tanh(), nn.Linear(4, 1)), 0, "this has Linear, Tanh, Linear"),
        (nn.Sequential(nn.Linear(24, 1), nn.ReLU()), 0, "this has Linear, ReLU"),
        (Head(categorical), 0, "this has Head"),
    ],
)
def test_export_refuses_other_shapes(module, hold, words, tmp_path):
    with pytest.raises(InputError, match=words):
        export(module, tmp_path / "policy.json", hold=hold)
    assert not list(tmp_path.iterdir())


def test_verify_reads_no_weights_unasked(tmp_path):
    export(network(24, 1), path := tmp_path / "policy.json", hold=0.2)
    (entry,) = leaderboard(SUITE, [f"learned:{path}"]).entries.values()
    assert verify(entry, f"learned:{path}", suite=SUITE, fresh=False).matches
    for source in (entry.agent.source, f"Learned (weights='{path}')", f"sdb(ucb1, \"learned('{path}')\")"):
        with pytest.raises(InputError, match="unasked"):
            verify(entry.model_copy(update={"agent": entry.agent.model_copy(update={"source": source})}), suite=SUITE)
