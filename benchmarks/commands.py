"""Whole programs, start-up included: time and peak memory."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import at_least, at_most, best_seconds, child, one_core, show

CLI = ("-m", "delayed_bandit_env")


def start_up():
    def seconds(*args, **environment):
        return best_seconds(lambda: child(*args, **environment), repeats=7, budget=10)

    first_step = (
        "import gymnasium as gym, delayed_bandit_env; e = gym.make('DelayedBernoulli-v0'); e.reset(); e.step(0)"
    )
    with tempfile.TemporaryDirectory() as folder:
        board = (*CLI, "leaderboard", "--suite", "thesis-v1", "--out", folder)
        with one_core():
            times = [
                (
                    "import, make and a first step, beyond Gymnasium's import",
                    seconds("-c", first_step) - seconds("-c", "import gymnasium"),
                    0.15,
                ),
                ("--help", seconds(*CLI, "--help"), 0.5),
                ("evaluate --agent delayed-ucb1", seconds(*CLI, "evaluate", "--agent", "delayed-ucb1"), None),
                ("leaderboard --suite thesis-v1, cold cache", child(*board, DELAYED_BANDIT_CACHE=folder)[0], 14),
                ("leaderboard --suite thesis-v1, warm cache", seconds(*board), 5),
            ]
        times.append(("reproduce, all cores", seconds(*CLI, "reproduce", "--out", folder), 60))
    show(
        "Start-up and commands",
        ["", "seconds", "target"],
        [[name, took, most and at_most(took, most)] for name, took, most in times],
    )


EDITED = """
import numpy as np
from delayed_bandit_env import compilable, evaluate

@compilable
class Mine:
    def reset(self, problem, rng):
        self.counts, self.sums = np.full(problem.n_arms, {prior}), np.zeros(problem.n_arms)
    def act(self, step):
        return np.argmax(self.sums / self.counts + np.sqrt({scale} * np.log(step + 1) / self.counts))
    def observe(self, step, arm, reward):
        self.counts[arm] += 1 + {prior}
        self.sums[arm] += reward

print(evaluate(Mine, "DelayedBernoulli-v0", 1000))
"""


@one_core()
def compiling(python):
    from delayed_bandit_env.agents import AGENTS

    with tempfile.TemporaryDirectory() as folder:

        def edited(scale, prior):
            Path(folder, "mine.py").write_text(EDITED.format(scale=scale, prior=prior))
            return child(Path(folder, "mine.py"), DELAYED_BANDIT_CACHE=folder)[0]

        times = {
            "an empty cache": edited(2.0, 1e-9),
            "an edit of act": min(edited(scale, 1e-9) for scale in (1.1, 1.2, 1.3)),
            "an edit of every method": min(edited(scale, scale * 1e-9) for scale in (1.4, 1.5, 1.6)),
        }
    command = [python, Path(__file__).with_name("jax_ucb1.py")]
    jax = best_seconds(lambda: subprocess.run(command, check=True, capture_output=True), budget=10)
    rows = [[after, took, jax, at_most(took, round(jax, 2)) * ("edit" in after)] for after, took in times.items()]
    show("A ten-line agent's score, as a whole process", ["after", "seconds", "JAX's", "target"], rows)
    rows = []
    for agent in [*AGENTS, "sbbd(klucb)", "abbd(inf)", "sdb(thompson)"]:
        with tempfile.TemporaryDirectory() as folder:
            took = child(*CLI, "evaluate", "--agent", agent, DELAYED_BANDIT_CACHE=folder)[0]
        rows.append([agent, took, at_most(took, 5)])
    show("evaluate from an empty cache", ["agent", "seconds", "target"], rows)


def ctrl_c():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mine.py").write_text(
            "from delayed_bandit_env.agents import DelayedUCB1\nclass Slow(DelayedUCB1): pass"
        )
        rows = []
        for command, cache in [
            ("evaluate --agent hybrid-ftrl --set n_arms=1000 --horizon 1e7", {}),
            ("evaluate --agent mine:Slow --runs 100000", {}),
            ("leaderboard --rerun", {}),
            ("leaderboard --suite thesis-v1", {"DELAYED_BANDIT_CACHE": folder}),
            ("reproduce", {}),
            ("train", {}),
        ]:
            options = {"cwd": folder, "env": os.environ | cache, "start_new_session": True, "preexec_fn": _hear_ctrl_c}
            with subprocess.Popen(
                [sys.executable, *CLI, *command.split()], stderr=subprocess.PIPE, **options
            ) as process:
                time.sleep(5)
                os.killpg(process.pid, signal.SIGINT)
                started = time.perf_counter()
                assert b"interrupted" in process.communicate()[1]
            took = time.perf_counter() - started
            rows.append([command + ", cold cache" * bool(cache), took, at_most(took, 2)])
    show("From Ctrl-C to exit", ["command", "seconds", "target"], rows)


def _hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored


def scale():
    from delayed_bandit_env.agents import AGENTS

    agents = [*AGENTS, "sbbd(ucb1)", "abbd(exp3)", "abbd(inf)", "sdb(thompson)"]
    child(*CLI, "evaluate", "--runs=1", *(f"--agent={agent}" for agent in agents))  # fills the cache
    code = (
        "import sys, numpy as np; from delayed_bandit_env import evaluate\n"
        "from delayed_bandit_env.envs.presets import bernoulli\n"
        "agent, delay, horizon, runs = sys.argv[1:]\n"
        "result = evaluate(agent, bernoulli(np.linspace(.1, .9, 10), delay=delay, horizon=int(horizon)), int(runs))\n"
        "assert np.isfinite(result.quantiles()).all() and result.summary()\n"
        "assert agent == 'uniform' or 'never' in delay or result.pseudo_regret.mean() < result.uniform_regret[0]"
    )
    cases = [(agent, "exponential(75)", 10**7, 1) for agent in agents]
    cases += [
        (agent, "lossy(pareto(0.7, 20), 0.5)", 10**7, 1) for agent in ("delayed-ucb1", "delayed-exp3", "anticipate")
    ]
    cases += [
        ("anticipate", "by_reward(geometric(500), never)", 10**7, 1),
        ("delayed-ucb1", "exponential(75)", 1000, 10**5),
    ]
    rows = [[*case[:2], f"{case[2]:,}", f"{case[3]:,}", *child("-c", code, *case)] for case in cases]
    rows = [[*row, at_most(row[-1], 500)] for row in rows]
    show("Ten arms at scale", ["agent", "delay", "steps", "runs", "seconds", "peak MB", "target"], rows)


def core_suite():
    from delayed_bandit_env import evaluate_many
    from delayed_bandit_env.leaderboard import leaderboard
    from delayed_bandit_env.suites import CORE_V2

    def seconds(agent, jobs):
        started = time.perf_counter()
        leaderboard(CORE_V2, [agent], jobs=jobs)
        return time.perf_counter() - started

    agents = ["delayed-ucb1", "anticipate", "delayed-klucb", "delayed-thompson", "hybrid-ftrl", "sbbd(ucb1)"]
    for task in CORE_V2.tasks[:2]:
        evaluate_many(agents, task, 1)
    rows = [[agent, took := seconds(agent, 2), at_most(took, 10), seconds(agent, 1) / took] for agent in agents]
    show("An agent's place on core-v2", ["agent", "seconds on two cores", "target", "gain over one core"], rows)


def _write_log(path, rows):
    """Besides the columns that are read, an id and five of few values, which are only checked."""
    import polars as pl

    rng = np.random.default_rng(0)
    arms, shown = rng.integers(10, size=rows), np.sort(rng.integers(0, 86_400 * 100, rows)) + 1_700_000_000
    wait, won = rng.integers(0, 86_400, rows), rng.random(rows) < 0.1 + 0.05 * arms
    times = {"shown": pl.from_epoch(pl.Series(shown)), "heard": pl.from_epoch(pl.Series(shown + wait))}
    table = pl.DataFrame({"arm": "banner " + pl.Series(arms).cast(pl.String), "won": won, "wait": wait, **times})
    sizes = {"device": 3, "browser": 8, "country": 60, "channel": 5, "plan": 2}
    extras = {name: name[:2] + pl.Series(rng.integers(size, size=rows)).cast(pl.String) for name, size in sizes.items()}
    table = table.with_columns(**extras).with_row_index("id")
    table.write_csv(path.with_suffix(".csv"), datetime_format="%Y-%m-%d %H:%M:%S")
    table.write_parquet(path.with_suffix(".parquet"))


def replay():
    from simulation import ns_a_step

    from delayed_bandit_env import evaluate
    from delayed_bandit_env.delays import Empirical
    from delayed_bandit_env.envs.presets import bernoulli
    from delayed_bandit_env.logs import EXAMPLE, ReplayBandit, as_log, read_log

    loads, speeds = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log"
        # In a child, because a later child's peak memory would start from this process's.
        child(
            "-c",
            f"import pathlib, commands; commands._write_log(pathlib.Path({str(path)!r}), 10**7)",
            PYTHONPATH=str(Path(__file__).parent),
        )
        for suffix in (".csv", ".parquet"):
            for name, delays in (
                ("a column", "delay_column='wait'"),
                ("time stamps", "pull_time='shown', outcome_time='heard'"),
            ):
                call = f"read_log({str(path) + suffix!r}, 'arm', 'won', per_unit=1, {delays})"
                seconds, peak = child("-c", f"from delayed_bandit_env.logs import read_log; assert not {call}.doubts")
                loads.append([suffix, name, seconds, at_most(seconds, 10), peak, at_most(peak, 2000)])
        large = read_log(path.with_suffix(".parquet"), "arm", "won", delay_column="wait", per_unit=0.01)
    show(
        "Loading and checking 10 million rows of 11 columns",
        ["file", "delays from", "seconds", "target", "peak MB", "target"],
        loads,
    )
    with one_core():
        for name, log, runs in ((EXAMPLE.name, as_log(None), 400), ("10 million rows", large, 2)):
            for agent in ("delayed-ucb1", "delayed-thompson"):
                replayed = ReplayBandit(log)
                steps = evaluate(agent, replayed, runs).steps.mean()
                ours = float(ns_a_step([agent], replayed, runs, 5) * replayed.horizon / steps)
                same_game = bernoulli(
                    log.means, delay=Empirical(log.delays[:: 997 if runs == 2 else 1]), horizon=round(steps)
                )
                simulated = ns_a_step([agent], same_game, runs, 5)
                speeds.append([name, agent, ours, simulated, simulated / ours, at_least(simulated / ours, 0.5)])
    show(
        "Replay against a simulation of the same arms and delays",
        ["log", "agent", "replay, ns", "simulation, ns", "speed", "target"],
        speeds,
    )
