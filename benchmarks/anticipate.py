"""Prints the tables of docs/anticipate.md. The random tasks here were never used for tuning."""

import argparse
import dataclasses

import numpy as np
from simulation import ns_a_step
from timing import at_most, one_core, show

from delayed_bandit_env import Suite, evaluate, random_task
from delayed_bandit_env.agents import Anticipate
from delayed_bandit_env.envs.presets import bernoulli
from delayed_bandit_env.leaderboard import Board, leaderboard, reference_entries
from delayed_bandit_env.suites import CORE_V1, CORE_V2

OUR_OWN = ("anticipate", "learned")


def geometric_mean(ratios):
    return float(np.exp(np.log(ratios).mean()))


def tuned(**changes):
    agent = Anticipate()
    agent.tuning = agent.tuning._replace(**changes)
    return agent


def best_rivals(board):
    """For each task, the best published online agent and its mean regret."""
    names = [row.agent for row in board.standings() if row.group == "online" and row.agent not in OUR_OWN]
    return {task: min((board.regrets(name, task).mean(), name) for name in names) for task in board.tasks}


def core():
    board, rows = Board(reference_entries(CORE_V2), all_settings=True), []
    for task, (least, rival) in best_rivals(board).items():
        ours = board.regrets("anticipate", task).mean()
        rows.append([task, ours, rival.partition("(")[0], least, ours / least])
    show("core-v2", ["task", "regret", "best published agent", "its regret", "ratio"], rows)
    for family, tasks in board.families.items():
        print(f"{family}: {geometric_mean([row[4] for row in rows if row[0] in tasks]):.2f}")


def fresh():
    agents = [row.agent for row in Board(reference_entries(CORE_V2)).standings() if row.agent != "learned"][:4]
    tasks = [random_task(number) for number in range(6000, 6090)]
    print(leaderboard(Suite("fresh", tasks, 10, agents, scoring="geometric", own_seeds=True)))


def parts():
    variants = {
        "nothing": tuned(),
        "silence": tuned(threshold=1e9),
        "pulls in flight": tuned(in_flight=0.0),
        "writing off overdue pulls": tuned(overdue=1.0),
        "the learned prior's spread": tuned(spread_weight=1e9),
        "the allowance for many arms": tuned(crowding=0.0),
        "the horizon (a thousand times as many steps left)": tuned(outlook=1000.0),
        "the skew of the variance": tuned(skew=0.0),
    }
    rivals, rows = best_rivals(Board(reference_entries(CORE_V1))), []
    for name, agent in variants.items():
        ratios = [
            evaluate(agent, task, CORE_V1.runs).pseudo_regret.mean() / rivals[task.name][0]
            for task in CORE_V1.tasks[:12]
        ]
        rows.append([name, geometric_mean(ratios[:8]), geometric_mean(ratios[8:]), geometric_mean(ratios)])
    show("With a part removed", ["removed", "stochastic", "biased", "all twelve"], rows)


def growth():
    horizons, rows = (10**4, 10**5, 10**6), []
    for name in ("two-arms", "ten-arms", "lossy", "ad-conversions", "slow-winner"):
        for agent in ("anticipate", "delayed-thompson"):
            tasks = [dataclasses.replace(CORE_V1.task(name), horizon=horizon) for horizon in horizons]
            regrets = [evaluate(agent, task, 200).pseudo_regret.mean() for task in tasks]
            rows.append([name, agent, *regrets, float(np.log10(regrets[2] / regrets[1]))])
    show(
        "Growth", ["arms and delay of", "agent", *(f"{horizon:,} steps" for horizon in horizons), "last exponent"], rows
    )


@one_core()
def speed():
    bandits = {task.name: task.bandit() for task in CORE_V1.tasks}
    bandits["2 arms, failures never reported"] = bernoulli([0.1, 0.05], delay="by_reward(geometric(50), never)")
    bandits["1,000 arms"] = bernoulli(n_arms=1000, horizon=10_000)
    rows = []
    for name, bandit in bandits.items():
        runs = max(1, 5_000_000 // (bandit.horizon * bandit.n_arms))
        ours, thompson = (ns_a_step([agent], bandit, runs, 3) for agent in ("anticipate", "delayed-thompson"))
        rows.append([name, ours, thompson, ours / thompson, at_most(ours / thompson, 3)])
    show("Time for a decision", ["task", "ns", "Thompson's", "ratio", "target"], rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (core, fresh, parts, growth, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; default: all")
    for name in parser.parse_args().tables or tables:
        tables[name]()
