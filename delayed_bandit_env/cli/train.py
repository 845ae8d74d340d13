"""The `train` command."""

import argparse
import shlex
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli.leaderboard import write_reports
from delayed_bandit_env.cli.options import suite_named, value
from delayed_bandit_env.cli.output import saved, shortened, show_result
from delayed_bandit_env.evaluation import evaluate_many
from delayed_bandit_env.players import as_player, export
from delayed_bandit_env.reporting.statistics import estimate
from delayed_bandit_env.suites import Suite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--suite", help="to be ranked on (default: core-v2, or core-v1 with --task)")
    parser.add_argument("--task", help="train on this task of the suite alone, and not on the random family")
    parser.add_argument("--steps", type=value, help="how many actions (default: 12 million, or 6 million with --task)")
    parser.add_argument("--reward", choices=["immediate", "delayed"], help="with --task, the training signal")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: results/ppo.zip, or results/ppo-TASK.zip")


def train(args: Namespace) -> None:
    """Train one PPO policy on random tasks and rank it on a suite, or train on one task."""
    from delayed_bandit_env.leaderboard.entries import file_name

    if args.reward and not args.task:
        raise InputError('--reward needs --task: over many tasks, the training signal is reward="regret"')
    results = Path("results").absolute()  # importing a suite may change directory
    suite = suite_named(args.suite or ("core-v1" if args.task else "core-v2"))
    path = args.out or results / (f"ppo-{file_name(suite.task(args.task).name)}" if args.task else "ppo")
    path = path if path.suffix == ".zip" else path.with_name(f"{path.name}.zip")
    for own in [path] if args.task else [path.with_suffix(suffix) for suffix in (".zip", ".json", ".png")]:
        # The model's own file says that those beside it are an earlier training's, and not the user's.
        if own.exists() and not (args.out and path.is_file()):
            raise InputError(f"{own} exists: name another file with --out, or an earlier model's to replace it")
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"seed": args.seed, "path": path} | ({} if args.steps is None else {"steps": args.steps})
    if args.task:
        _on_one_task(args, suite, options)
    else:
        _on_random_tasks(args, suite, options, results)


def _on_random_tasks(args: Namespace, suite: Suite, options: dict[str, Any], results: Path) -> None:
    from delayed_bandit_env import rl
    from delayed_bandit_env.leaderboard import leaderboard
    from delayed_bandit_env.leaderboard.entries import file_name
    from delayed_bandit_env.rl.curve import plot_curve

    started = time.perf_counter()
    model, curve = rl.train_on_tasks(**options)
    seconds, path = time.perf_counter() - started, options["path"]
    weights, picture = path.with_suffix(".json"), path.with_suffix(".png")
    steps = "" if args.steps is None else f" --steps {args.steps:.0f}"
    weights.unlink(missing_ok=True)  # it is an earlier training's, and may be damaged
    export(
        model,
        weights,
        made_by=f"delayed-bandit train --suite {shlex.quote(args.suite or suite.name)}{steps} --seed {args.seed}",
    )
    plot_curve(curve, picture)
    for own in (path, weights, picture):
        saved(own)
    player = as_player(f"learned:{shortened(weights)}")
    board = leaderboard(suite, [player], out=results)
    write_reports(board, results / file_name(suite.name) / "leaderboard")
    data = {"model": str(path), "weights": str(weights), "agent": player.name, "seconds": seconds, **board.to_dict()}
    show_result(args, data, f"{board.table()}\n\nYours is {player.name}. {_trained(model.num_timesteps, seconds)}")


def _on_one_task(args: Namespace, suite: Suite, options: dict[str, Any]) -> None:
    from tabulate import tabulate

    from delayed_bandit_env import rl
    from delayed_bandit_env.leaderboard import reference_entries
    from delayed_bandit_env.leaderboard.entries import Played

    task, started = suite.task(args.task), time.perf_counter()
    model = rl.train(task, reward=args.reward or "immediate", **options)
    seconds = time.perf_counter() - started
    saved(options["path"])
    results = {entry.agent.name: entry.results[task.name] for entry in reference_entries(suite)}
    regrets: dict[str, Any] = {name: own.pseudo_regret for name, own in results.items() if isinstance(own, Played)}
    for result in evaluate_many(
        [model, *(() if regrets else suite.reference)], task, suite.runs, suite.seed_of(task.name)
    ):
        regrets[result.agent] = result.pseudo_regret
    scores = sorted(((name, estimate(runs)) for name, runs in regrets.items()), key=lambda pair: pair[1].mean)
    table = tabulate([(name, f"{score:.2f}") for name, score in scores], ("agent", f"pseudo-regret on {task.name}"))
    data = {
        "model": str(options["path"]),
        "seconds": seconds,
        "pseudo_regret": {name: score.to_dict() for name, score in scores},
    }
    show_result(args, data, f"{_trained(model.num_timesteps, seconds)}\n\n{table}")


def _trained(steps: int, seconds: float) -> str:
    return f"Trained for {steps:,} steps in {seconds:.0f} s."
