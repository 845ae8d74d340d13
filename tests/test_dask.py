"""A real scheduler and two worker processes, on loopback."""

import json
import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster
from helpers import make

from delayed_bandit_env import evaluate


@pytest.fixture
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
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
