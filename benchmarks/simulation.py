"""`evaluate` and `compiled`, on one core."""

import json
import subprocess
from pathlib import Path

import numpy as np
from peers import DELAY, HORIZON, python_loop
from timing import at_least, at_most, best_seconds, one_core, show

from delayed_bandit_env import Problem, compiled, evaluate_many
from delayed_bandit_env.agents import AGENTS
from delayed_bandit_env.envs.presets import bernoulli

ARMS = {2: [0.8, 0.9], 10: np.linspace(0.1, 0.9, 10).tolist()}


def ns_a_step(agents, bandit, runs, repeats=20):
    seconds = best_seconds(lambda: evaluate_many(agents, bandit, runs, jobs=1), repeats)
    return seconds / (len(agents) * runs * bandit.horizon) * 1e9


def time_peer(python, peer, algorithm, means):
    command = [python, Path(__file__).with_name("peers.py"), peer, algorithm, json.dumps(means)]
    return float(subprocess.run(command, check=True, capture_output=True).stdout)


@one_core()
def peers(python):
    contests = [
        ("delayed-ucb1", "ucb1", "JAX", 2),
        ("delayed-ucb1", "ucb1", "JAX, random delay", 2),
        ("delayed-ucb1", "ucb1", "river", 100),
        ("delayed-klucb", "klucb", "pymab Experiment", 50),
        ("sbbd(klucb)", "klucb", "pymab Experiment", 50),
        ("delayed-thompson", "thompson", "pymab Experiment", 15),
        ("sbbd(thompson)", "thompson", "pymab Experiment", 15),
        ("sbbd(exp3)", "exp3", "pymab Experiment", 15),
    ]
    rows, shared = [], []
    for n_arms, means in ARMS.items():
        for agent, algorithm, peer, target in contests:
            bandit = bernoulli(means, delay=f"exponential({DELAY})" if "random" in peer else DELAY, horizon=HORIZON)
            ours, theirs = ns_a_step([agent], bandit, 1000), time_peer(python, peer, algorithm, means)
            rows.append([agent, n_arms, ours, peer, theirs, theirs / ours, at_least(theirs / ours, target)])
        lineup = ["delayed-ucb1", "delayed-klucb", "sbbd(ucb1)", "sbbd(exp3)"]
        for delay in ("constant(75)", "normal(75, 15)"):
            bandit = bernoulli(means, delay=delay)
            alone = float(np.mean([ns_a_step([agent], bandit, 1000) for agent in lineup]))
            shared.append([n_arms, delay, alone, ns_a_step(lineup, bandit, 1000)])
    show(
        "evaluate beside the peers",
        ["agent", "arms", "ns a step", "peer", "peer's ns", "times as fast", "target"],
        rows,
    )
    show("Four agents, alone and sharing tapes", ["arms", "delay", "alone, ns a step", "sharing"], shared)

    rows = []
    for algorithm in ("ucb1", "klucb", "thompson", "exp3"):
        agent = compiled(f"delayed-{algorithm}")
        for n_arms, means in ARMS.items():

            def new_agent(agent=agent, n_arms=n_arms):
                agent.reset(Problem(n_arms, HORIZON), np.random.default_rng(0))
                return agent.act, agent.observe

            rivals = ["pymab stepped"] + ["river stepped"] * (algorithm != "klucb")
            theirs, peer = min((time_peer(python, peer, algorithm, means), peer) for peer in rivals)
            ours = python_loop(new_agent, means, delay=0)
            rows.append(
                [
                    f"delayed-{algorithm}",
                    n_arms,
                    ours,
                    peer.split()[0],
                    theirs,
                    theirs / ours,
                    at_least(theirs / ours, 2),
                ]
            )
    headers = ["agent", "arms", "ns a step", "faster peer", "peer's ns", "times as fast", "target"]
    show("compiled(agent) in a Python loop", headers, rows)


class Idle:
    def reset(self, problem, rng):
        pass

    def act(self, step):
        return 0

    def observe(self, step, arm, reward):
        pass


@one_core()
def overheads():
    rows = []
    for base in ("ucb1", "klucb", "thompson", "exp3"):
        for n_arms, delay, horizon, runs in [(2, 75, 1000, 1000), (10, 75, 100_000, 10), (10, 5000, 1_000_000, 1)]:
            # Without delay SBBD chooses as its base does, but would add its queues to the time.
            bare = ns_a_step([f"delayed-{base}"], bernoulli(ARMS[n_arms], delay=0, horizon=horizon), runs, 5)
            late = bernoulli(ARMS[n_arms], delay=delay, horizon=horizon)
            sbbd, abbd = (ns_a_step([f"{mode}({base})"], late, runs, 5) / bare for mode in ("sbbd", "abbd"))
            rows.append([base, n_arms, delay, horizon, bare, sbbd, at_most(sbbd, 2), abbd])
    headers = ["base", "arms", "delay", "steps", "without delay, ns", "SBBD, times that", "target", "ABBD"]
    show("The wrappers against their base", headers, rows)
    costs = {
        delay: ns_a_step([Idle()], bernoulli(n_arms=10, delay=delay), 500, 5) for delay in ("75", "pareto(0.7, 20)")
    }
    rows = [[delay, cost, at_most(cost, 500)] for delay, cost in costs.items()]
    show("An uncompiled agent that does nothing, its two calls included", ["delay", "ns a step", "target"], rows)


@one_core()
def matrix():
    cases = [
        (2, 100, "constant(10)"),
        (2, 10_000_000, "constant(75)"),
        (10, 10_000, "constant(75)"),
        (10, 10_000, "pareto(0.7, 20)"),
        (10, 10_000, "batch(512)"),
        (10, 10_000, "lossy(exponential(50), 0.5)"),
        (10, 10_000, "by_reward(geometric(500), never)"),
        (1000, 10_000, "pareto(0.7, 20)"),
    ]
    wrapped = ["sbbd(ucb1)", "sbbd(thompson)", "abbd(ucb1)", "abbd(exp3)", "abbd(inf)", "sdb(thompson)"]
    rows = []
    for agent in [*AGENTS, *wrapped]:
        rows.append([agent])
        for n_arms, horizon, delay in cases:
            runs = max(1, 4_000_000 // (horizon * (n_arms + 10)))
            rows[-1].append(ns_a_step([agent], bernoulli(n_arms=n_arms, delay=delay, horizon=horizon), runs, 2))
    headers = [f"{n_arms:,} arms, {horizon:,} steps, {delay.partition('(')[0]}" for n_arms, horizon, delay in cases]
    show("Every agent, ns a step", ["agent", *headers], rows)
