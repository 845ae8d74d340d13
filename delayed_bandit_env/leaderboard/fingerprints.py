"""Says whether two results met the same tapes."""

import hashlib

import numpy as np

from delayed_bandit_env.game.bandit import SimulatedBandit
from delayed_bandit_env.game.tape import for_python
from delayed_bandit_env.leaderboard.entries import SuiteRecord, TaskRecord
from delayed_bandit_env.processes import noise
from delayed_bandit_env.suites import Suite

_RUNS, _CELLS, _PULLS = 2, 2**18, 100


def describe_suite(suite: Suite) -> SuiteRecord:
    tasks = []
    for task in suite.tasks:
        bandit = task.bandit()
        tasks.append(
            TaskRecord(
                name=task.name,
                family=task.family,
                rewards=repr(bandit.rewards),
                delay=repr(bandit.delay),
                horizon=bandit.horizon,
                tapes=fingerprint(bandit, suite.seed),
            )
        )
    return SuiteRecord(name=suite.name, runs=suite.runs, seed=suite.seed, tasks=tasks)


def fingerprint(bandit: SimulatedBandit, seed: int) -> str:
    """A hash of what the first runs' tapes hold: their totals, their opening means and delays, and some pulls.

    Numbers are rounded first, because the last bit differs between processors.
    """
    reel = bandit.reel(noise.episode_keys(noise.run_seeds(seed, np.arange(_RUNS))))
    tape = reel.advance(max(1, _CELLS // bandit.n_arms))
    steps = np.linspace(0, tape.stop - 1, _PULLS).astype(int).tolist()
    readable = for_python(tape)
    pulls = [readable.pull(0, step, turn % bandit.n_arms) for turn, step in enumerate(steps)]
    hasher = hashlib.sha256()
    for part in (
        reel.uniform_regret,
        np.array(pulls),
        tape.means[0],
        np.minimum(tape.delays[:, :, 0], bandit.horizon),
    ):
        hasher.update(np.minimum(part, 1e30).astype("<f4").tobytes())
    return hasher.hexdigest()[:20]
