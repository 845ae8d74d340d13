"""Prints the tables of docs/training.md. The random tasks here were never used for training or tuning."""

import argparse
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import numpy as np
from timing import show

from delayed_bandit_env import Suite, random_task
from delayed_bandit_env.evidence.rows import WIDTH, ArmRows
from delayed_bandit_env.leaderboard import Board, leaderboard, reference_entries
from delayed_bandit_env.players import as_player, export
from delayed_bandit_env.suites import CORE_V2

THOMPSON = "delayed-thompson"
PART_STEPS = 3_000_000


def ratios(board, agent):
    """For each family, the geometric mean of its regret over Thompson's."""
    return [
        float(
            np.exp(
                np.mean(
                    [np.log(board.regrets(agent, task).mean() / board.regrets(THOMPSON, task).mean()) for task in tasks]
                )
            )
        )
        for tasks in board.families.values()
    ]


def compare(title, suite, agents):
    players = {agent if isinstance(agent, str) else "trained": as_player(agent) for agent in agents}
    board = leaderboard(suite, list(players.values()), all_settings=True)
    scores = {row.agent: row.score for row in board.standings()}
    rows = [[agent, f"{scores[player.name]:.3f}", *ratios(board, player.name)] for agent, player in players.items()]
    show(title, ["agent", "score", *(f"{family}, over Thompson's" for family in board.families)], rows)


def best_published():
    return next(
        row.agent for row in Board(reference_entries(CORE_V2)).standings() if row.agent not in ("anticipate", "learned")
    )


def core(agents):
    compare("core-v2", CORE_V2, [*agents, "anticipate", best_published(), THOMPSON])


def fresh(agents):
    tasks = [random_task(number) for number in range(7002, 7052)]
    largest = max(task.bandit().n_arms for task in tasks), max(task.horizon for task in tasks)
    suite = Suite("fresh", tasks, 20, [THOMPSON], scoring="geometric", own_seeds=True)
    compare(
        "50 tasks of up to {} arms and {:,} steps".format(*largest),
        suite,
        [*agents, "anticipate", best_published(), THOMPSON],
    )


def write_summary(self, cells, start):
    """In place of `ArmRows.write`: each arm's numbers from `observation="summary"`, but for the step's arrivals."""
    timeline = self.timeline
    for arm in range(len(timeline.pulls)):
        row, pulls, seen = start + arm * WIDTH, timeline.pulls[arm], timeline.seen[arm]
        cells[row] = 1.0
        cells[row + 1], cells[row + 2] = timeline.total[arm] / max(seen, 1.0), timeline.total[arm] / max(pulls, 1.0)
        cells[row + 3], cells[row + 4] = seen / self.horizon, (pulls - seen) / self.horizon
        cells[row + 5] = self.steps / self.horizon


def trained_without(part):
    from stable_baselines3.common.vec_env import VecNormalize

    from delayed_bandit_env.rl import BanditVecEnv
    from delayed_bandit_env.rl.task_training import COPIES, ENVIRONMENT, train_policy

    changes = {"hold": {"hold": 0}, "reward": {"reward": "immediate"}, "critic": {"critic": False}}
    settings = ENVIRONMENT | changes.get(part, {})
    if part == "observation":
        ArmRows.write = write_summary
    envs = BanditVecEnv(gym.make_vec("DelayedTasks-v0", COPIES, **settings), centre=part == "reward")
    if part == "reward":
        envs = VecNormalize(envs, norm_obs=False, gamma=1.0)
    policy = train_policy(envs, PART_STEPS, seed=0, progress=None).model.policy
    return export(policy.mlp_extractor.actor, hold=settings["hold"], temperature=policy.temperature, informed=False)


def without(part):
    suite = Suite("unscored", CORE_V2.tasks, 30, [THOMPSON], scoring="geometric", own_seeds=True)
    compare(f"Without: {part}", suite, [trained_without(part)])


def parts(removed):
    """Each in a new process, because one of them changes a compiled class."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        list(pool.map(without, removed or ["nothing", "hold", "observation", "reward", "critic"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["core", "fresh", "parts"])
    parser.add_argument("names", nargs="*", help="agents, such as learned:results/ppo.json; or the parts to remove")
    args = parser.parse_args()
    if args.table == "parts":
        parts(args.names)
    else:
        {"core": core, "fresh": fresh}[args.table](args.names or ["learned"])
