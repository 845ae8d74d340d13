"""What each command does. Its docstring is its line of help."""

import contextlib
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli.output import save_plot, saved, show_result
from delayed_bandit_env.evaluation import evaluate_many
from delayed_bandit_env.evaluation.environments import make_env
from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.players.texts import load_object
from delayed_bandit_env.reporting.statistics import estimate
from delayed_bandit_env.suites import Suite, as_suite


def evaluate(args: Namespace) -> None:
    """Score agents on one environment."""
    env = make_env(args.env, **_settings(args))
    with _workers(args) as workers:
        results = evaluate_many(args.agent, env, args.runs, args.seed, **workers)
    show_result(args, [result.to_dict() for result in results], "\n\n".join(map(str, results)))
    if args.plot:
        from delayed_bandit_env.reporting import plots

        ax = plots.new_axes()
        for result in results:
            result.plot(ax=ax)
        plots.save(ax.figure, args.plot)
        saved(args.plot)


def sweep(args: Namespace) -> None:
    """Measure regret against one setting."""
    from delayed_bandit_env.leaderboard import sweep

    with _workers(args) as workers:
        options = {"runs": args.runs, "seed": args.seed, **workers}
        table = sweep(args.agent, args.over, args.values, args.env, _settings(args), **options)
    show_result(args, table.rows, table)
    if args.csv:
        write_atomically(args.csv, table.csv())
        saved(args.csv)
    save_plot(args, table)


def leaderboard(args: Namespace) -> None:
    """Rank agents on a suite, among its reference agents."""
    from delayed_bandit_env.leaderboard import leaderboard
    from delayed_bandit_env.leaderboard.entries import file_name
    from delayed_bandit_env.leaderboard.tables import SUFFIXES

    with _workers(args) as workers:
        options = {
            "results": args.results,
            "runs": args.runs,
            "out": args.out,
            "rerun": args.rerun,
            **workers,
        }
        board = leaderboard(_suite(args.suite), args.agent, **options)
    data, text = board.to_dict(), board.table(args.format)
    if args.compare:
        gaps = {scope: board.difference(args.compare[0], args.compare[1], scope) for scope in board.scopes}
        data["differences"] = {scope: gap.to_dict() for scope, gap in gaps.items()}
        text += "\nScore of {} less that of {}:\n".format(*args.compare)
        text += "".join(
            f"{scope:>16}  {gap: .4f}{'' if gap.excludes_zero else '  (a tie)'}\n" for scope, gap in gaps.items()
        )
    show_result(args, data, text)
    stem = args.out / file_name(board.suite.name) / ("preview" if board.preview else "leaderboard")
    for form in ("csv", "markdown", "latex"):
        write_atomically(stem.with_suffix(f".{SUFFIXES[form]}"), board.table(form))
    write_atomically(stem.with_suffix(".html"), board.html())
    saved(stem.with_suffix(".html"))
    save_plot(args, board)


def verify(args: Namespace) -> int:
    """Play a result file's agent again, and say whether the file matches."""
    from delayed_bandit_env.leaderboard import verify

    with _workers(args) as workers:
        verdict = verify(args.file, args.agent, suite=args.suite and _suite(args.suite), sample=args.sample, **workers)
    scope = f"a sample of {verdict.runs_checked:,} runs" if args.sample else f"all {verdict.runs_checked:,} runs"
    text = f"{args.file} matches on {scope}" if verdict.matches else f"{args.file} does NOT match:"
    show_result(args, {"matches": verdict.matches, **verdict._asdict()}, "\n  ".join([text, *verdict.differences]))
    return 0 if verdict.matches else 1


def train(args: Namespace) -> None:
    """Train PPO on a suite's task, and score it on runs that it has not seen."""
    from tabulate import tabulate

    from delayed_bandit_env.leaderboard import reference_entries
    from delayed_bandit_env.leaderboard.entries import Played, file_name

    results_folder = Path("results").absolute()
    suite = _suite(args.suite)
    task = suite.task(args.task)
    path = args.out or results_folder / f"ppo-{file_name(task.name)}"
    path = path if path.suffix == ".zip" else path.with_name(f"{path.name}.zip")
    if path.exists() and not args.out:
        raise InputError(f"{path} exists: name another file with --out, or this one to replace it")
    path.parent.mkdir(parents=True, exist_ok=True)

    from delayed_bandit_env import rl

    started = time.perf_counter()
    model = rl.train(task, args.steps, args.reward, args.seed, path)
    seconds = time.perf_counter() - started
    saved(path)
    results = {entry.agent.name: entry.results[task.name] for entry in reference_entries(suite)}
    regrets: dict[str, Any] = {name: own.pseudo_regret for name, own in results.items() if isinstance(own, Played)}
    for result in evaluate_many([model, *(() if regrets else suite.reference)], task, suite.runs, suite.seed):
        regrets[result.agent] = result.pseudo_regret
    scores = sorted(((name, estimate(runs)) for name, runs in regrets.items()), key=lambda pair: pair[1].mean)
    table = tabulate([(name, f"{score:.2f}") for name, score in scores], ("agent", f"pseudo-regret on {task.name}"))
    data = {
        "model": str(path),
        "seconds": seconds,
        "pseudo_regret": {name: score.to_dict() for name, score in scores},
    }
    show_result(args, data, f"Trained for {model.num_timesteps:,} steps in {seconds:.0f} s.\n\n{table}")


def reproduce(args: Namespace) -> None:
    """Run the experiments of the thesis and of the Queue Method's appendix."""
    from delayed_bandit_env.experiments import reproduce

    findings = reproduce(args.out, args.only, args.jobs)
    show_result(args, [finding._asdict() for finding in findings], "\n".join(map(str, findings)))
    saved(args.out)


def _settings(args: Namespace) -> dict[str, Any]:
    named = {name: getattr(args, name) for name in ("means", "delay", "horizon") if getattr(args, name) is not None}
    if isinstance(named.get("means"), int | float):
        named["means"] = [named["means"]]
    return {**named, **dict(args.set)}


def _suite(name: str) -> Suite:
    return as_suite(load_object(name) if ":" in name else name)


@contextlib.contextmanager
def _workers(args: Namespace) -> Iterator[dict[str, Any]]:
    if not args.dask:
        yield {"jobs": args.jobs}
        return
    with checks.import_extra("distributed", "dask").Client(args.dask, timeout=10) as client:
        threads = sum(client.nthreads().values())
        yield {"jobs": args.jobs or max(threads, 1), "executor": client.get_executor(pure=False)}
