"""A real scheduler and two worker processes, on loopback."""

import json
import os
import signal
from concurrent.futures import Executor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from helpers import make

from delayed_bandit_env import InputError, Suite, Task, evaluate
from delayed_bandit_env.leaderboard import leaderboard


@pytest.fixture
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster, timeout=10) as client:
        yield client


def test_results_are_identical_even_if_a_worker_dies(client, cli):
    command = ["evaluate", "--agent", "sbbd(ucb1)", "--delay", "exponential(75)", "--json"]
    assert json.loads(cli(*command, "--dask", client.scheduler.address)[1]) == json.loads(cli(*command)[1])

    processes, batches = set(client.run(os.getpid).values()), []
    victim = min(processes)

    def stop_a_worker(steps):
        batches.append(steps)
        if len(batches) == 2:
            os.kill(victim, signal.SIGKILL)

    env = make(n_arms=20, horizon=10_000)
    spread = evaluate("delayed-thompson", env, 400, executor=client.get_executor(pure=False), progress=stop_a_worker)
    assert len(batches) > 10
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()
    assert np.array_equal(spread.regret_curves, evaluate("delayed-thompson", env, 400).regret_curves)


def test_a_cluster_that_is_shut_down_is_an_error_and_finished_tasks_are_kept(client, tmp_path, capsys):
    executor = client.get_executor(pure=False)

    class ShutsDown(Executor):
        """Once the first task has been saved."""

        def submit(self, *args):
            if any(tmp_path.rglob("*.progress")) and client.cluster.status.name == "running":
                client.cluster.close()
            return executor.submit(*args)

    suite = Suite("s", [Task(name, "bernoulli([0.2, 0.8])", 100, 5) for name in "ab"], runs=8, reference=[])
    with pytest.raises(InputError, match="the executor failed"):
        leaderboard(suite, ["uniform"], out=tmp_path, executor=ShutsDown())
    assert not list(tmp_path.rglob("*.json"))
    leaderboard(suite, ["uniform"], out=tmp_path)
    assert "uniform resumed, with these tasks finished: a\n" in capsys.readouterr().err
