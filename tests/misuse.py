"""Misuses every public method of the agents that it is given. Run in a process of its own, in case one crashes.

A misused call must raise the same error plain and compiled, and leave no trace: both go on to choose what a third
agent chooses, which is never misused.
"""

import copy
import math
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from delayed_bandit_env import InputError, Problem, compiled
from delayed_bandit_env.players.makers import prototype
from delayed_bandit_env.players.texts import parse_agent

PROBLEM = Problem(3, 100, delay_cdf=np.array([0.5, 1.0]))
BAD_ARMS = [-1, 3, 2**31, 10**30, 1.7, 1.0, None, "1", np.array([0, 1]), np.int64(-1)]
BAD_STEPS = [-1, 2**31, 2**63, 0.5, None, "0"]
BAD_REWARDS = [math.nan, 59.9, -0.1, math.inf, None, "1", [1.0], np.float32("nan"), 10**400]
BAD_PROBLEMS = [Problem(0, 10), Problem(-1, 10), Problem(2, 0), Problem(2.5, 10), Problem(2, 10, (1, 0)), None]


def refusal(agent, method, *args):
    try:
        getattr(agent, method)(*args)
    except InputError as error:
        return str(error)
    raise AssertionError(f"{method}{args} was accepted")


def misuses(agent, step, waiting, answered, luck):
    bad = []
    if hasattr(agent, "update"):
        bad += [("update", luck.choice(BAD_ARMS), 1.0), ("update", 0, luck.choice(BAD_REWARDS))]
        bad += [("update", 0, 1.0)] * agent.remembers_pulls  # without an act
    else:
        bad += [("act", luck.choice(BAD_STEPS)), ("observe", luck.choice(BAD_STEPS), 0, 1.0)]
        bad += [("act", step - 2), *(("observe", *pull, 1.0) for pull in answered[-2:])]
        bad += [("observe", step + 5, 0, 1.0), ("act", step - 1)] * agent.remembers_pulls
        for pulled, arm in waiting[:2]:
            bad += [("observe", pulled, luck.choice(BAD_ARMS), 1.0), ("observe", pulled, arm, luck.choice(BAD_REWARDS))]
            bad += [("observe", pulled, (arm + 1) % 3, 1.0)] * agent.remembers_pulls
    if hasattr(agent, "redirected"):
        bad += [("redirected", step + 1, 0, 1), ("redirected", step - 1, 0, luck.choice(BAD_ARMS))]
    if hasattr(agent, "tally"):
        bad += [("tally", luck.choice(BAD_ARMS), 1.0), ("tally", 0, luck.choice(BAD_REWARDS))]
    return bad if step else []


def new_agents(name):
    return [prototype(parse_agent(name)), prototype(parse_agent(name)), compiled(name)]


def misuse(name, seed):
    luck, agents = random.Random(seed), new_agents(name)
    is_policy = hasattr(agents[0], "update")
    assert len({refusal(agent, "act", *[0][is_policy:]) for agent in agents}) == 1
    for problem, rng in [(luck.choice(BAD_PROBLEMS), np.random.default_rng()), (PROBLEM, None)]:
        assert len({refusal(agent, "reset", problem, rng) for agent in agents}) == 1
    for agent in agents:
        agent.reset(PROBLEM, np.random.default_rng(seed))
    waiting, answered = [], []
    for step in range(150):  # past the horizon too
        for call in misuses(agents[0], step, waiting, answered, luck):
            assert refusal(agents[1], *call) == refusal(agents[2], *call), call
        if luck.random() < 0.05:
            duplicate = luck.choice([copy.copy, copy.deepcopy, lambda agent: pickle.loads(pickle.dumps(agent))])
            originals, agents[1:] = agents[1:], map(duplicate, agents[1:])
            for original in originals:
                original.act(*[step][is_policy:])
        (arm,) = {agent.act(*[step][is_policy:]) for agent in agents}
        waiting.append((step, arm))
        while waiting and (is_policy or luck.random() < 0.5):
            answered.append(waiting.pop(luck.randrange(len(waiting))))
            reward = luck.choice([0, 1.0, True, np.True_, np.float32(0.25), luck.random()])
            for agent in agents:
                (agent.update if is_policy else agent.observe)(*answered[-1][is_policy:], reward)


def share_among_threads(agent):
    is_policy = hasattr(agent, "update")

    def work(seed):
        luck = random.Random(seed)
        for step in range(300):
            try:
                if luck.random() < 0.01:
                    agent.reset(PROBLEM._replace(n_arms=luck.choice([1, 3, 40])), np.random.default_rng(seed))
                arm = agent.act(*[step][is_policy:])
                assert 0 <= arm < 40
                (agent.update if is_policy else agent.observe)(*[step, arm][is_policy:], 1.0)
            except InputError:
                pass

    agent.reset(PROBLEM, np.random.default_rng(0))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for seed in range(3):
            misuse(name, seed)
        sys.setswitchinterval(1e-6)
        for agent in new_agents(name)[1:]:
            share_among_threads(agent)
        sys.setswitchinterval(5e-3)
        print(name)
