"""Times one peer, in the peers' own environment: `peers.py PEER ALGORITHM MEANS_AS_JSON` prints ns a decision."""

import json
import random
import sys
from collections import deque

import numpy as np
from timing import best_seconds

HORIZON, DELAY = 1000, 75


def river_policy(algorithm, n_arms):
    from river import bandit

    policy = {
        "ucb1": lambda: bandit.UCB(delta=1, seed=0),
        "thompson": lambda: bandit.ThompsonSampling(seed=0),
        "exp3": lambda: bandit.Exp3(gamma=0.07, seed=0),
    }[algorithm]()
    arms = list(range(n_arms))
    return lambda step: policy.pull(arms), lambda step, arm, reward: policy.update(arm, reward)


def pymab_class(algorithm):
    from pymab import policies

    names = {"ucb1": "UCB", "klucb": "KLUCB", "thompson": "BernoulliThompsonSampling", "exp3": "EXP3"}
    return getattr(policies, f"{names[algorithm]}Policy")


def pymab_policy(algorithm, n_arms):
    policy, rng = pymab_class(algorithm)(n_arms=n_arms), np.random.default_rng(0)
    return lambda step: policy.select_action(rng=rng), lambda step, arm, reward: policy.update(
        action=arm, reward=reward
    )


def python_loop(new_agent, means, delay, runs=20):
    """Nanoseconds a step. `new_agent()` gives an act and an observe function. The same loop times our agents."""

    def work():
        for _ in range(runs):
            (act, observe), waiting = new_agent(), deque()
            for step in range(HORIZON):
                arm = act(step)
                waiting.append((step, arm, float(random.random() < means[arm])))
                if step >= delay:
                    observe(*waiting.popleft())

    return best_seconds(work) / (runs * HORIZON) * 1e9


def pymab_experiment(algorithm, means, runs=100):
    """Without delay, which pymab does not have."""
    import pymab

    def work():
        pymab.Experiment(
            environment=pymab.BanditEnvironment(means=np.array(means), reward_model=pymab.BernoulliReward()),
            policies={algorithm: pymab_class(algorithm)(n_arms=len(means))},
            config=pymab.ExperimentConfig(horizon=HORIZON, n_replicates=runs, seed=0),
        ).run()

    return best_seconds(work) / (runs * HORIZON) * 1e9


def jax_program(means, random_delay):
    """At the better of two batch sizes."""
    from jax_ucb1 import simulator

    def ns_a_step(runs):
        simulate = simulator(means, HORIZON, DELAY, runs, random_delay)
        return best_seconds(lambda: simulate(1), repeats=20) / (runs * HORIZON) * 1e9

    return min(map(ns_a_step, (250, 1000)))


PEERS = {
    "JAX": lambda algorithm, means: jax_program(means, random_delay=False),
    "JAX, random delay": lambda algorithm, means: jax_program(means, random_delay=True),
    "river": lambda algorithm, means: python_loop(lambda: river_policy(algorithm, len(means)), means, DELAY),
    "pymab Experiment": pymab_experiment,
    "river stepped": lambda algorithm, means: python_loop(lambda: river_policy(algorithm, len(means)), means, 0),
    "pymab stepped": lambda algorithm, means: python_loop(lambda: pymab_policy(algorithm, len(means)), means, 0),
}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](sys.argv[2], json.loads(sys.argv[3])))
