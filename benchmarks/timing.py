"""Clocks and tables for the benchmarks."""

import contextlib
import os
import subprocess
import sys
import time


def best_seconds(work, repeats=5, budget=3.0):
    """The least of a few timings, after one to warm up. Long work is repeated less."""
    work()
    times = []
    while len(times) < repeats and sum(times) < budget:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


@contextlib.contextmanager
def one_core():
    """Child processes are held to it too."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def child(*args, **environment):
    """Seconds and peak megabytes of a new interpreter."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, args)]
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def show(title, headers, rows):
    from tabulate import tabulate

    cells = [
        [
            f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}" if isinstance(cell, float) else cell
            for cell in row
        ]
        for row in rows
    ]
    print(f"\n### {title}\n\n{tabulate(cells, headers, tablefmt='github', disable_numparse=True)}", flush=True)


def at_least(value, target):
    return f"≥ {target:g}" + ("" if value >= target else " **missed**")


def at_most(value, target):
    return f"≤ {target:g}" + ("" if value <= target else " **missed**")
