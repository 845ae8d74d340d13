"""What each command does. Its docstring is its line of help."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli.options import workers_for
from delayed_bandit_env.cli.output import saved, show_result
from delayed_bandit_env.cli.pictures import draw
from delayed_bandit_env.evaluation import Result, evaluate_many
from delayed_bandit_env.evaluation.environments import make_env
from delayed_bandit_env.files import write_atomically


def evaluate(args: Namespace) -> None:
    """Score agents on one environment."""
    env = make_env(args.env, **_settings(args))
    if args.save:  # before the work, not after it
        if args.save.suffix == ".npz" and len(args.agent) > 1:
            raise InputError("a file holds one agent's result: for several, give --save a folder")
        (args.save.parent if args.save.suffix == ".npz" else args.save).mkdir(parents=True, exist_ok=True)
    with workers_for(args) as workers:
        results = evaluate_many(args.agent, env, args.runs, args.seed, **workers)
    if args.save:
        _save(results, args.save)
    show_result(args, [result.to_dict() for result in results], "\n\n".join(map(str, results)))
    if args.plot:
        from delayed_bandit_env.reporting import plots

        ax = plots.new_axes(width=args.width)
        for result in results:
            result.plot(ax=ax, regret=args.regret, quantiles=not args.no_quantiles, title=args.title)
        plots.save(ax.figure, args.plot)
        saved(args.plot)


def sweep(args: Namespace) -> None:
    """Measure regret against one setting."""
    from delayed_bandit_env.leaderboard import sweep

    with workers_for(args) as workers:
        options = {"runs": args.runs, "seed": args.seed, **workers}
        table = sweep(args.agent, args.over, args.values, args.env, _settings(args), **options)
    show_result(args, table.rows, table)
    if args.csv:
        write_atomically(args.csv, table.csv())
        saved(args.csv)
    draw(args, table.plot)


def reproduce(args: Namespace) -> None:
    """Run the experiments of the thesis and of the Queue Method's appendix."""
    from delayed_bandit_env.experiments import reproduce

    findings = reproduce(args.out, args.only, args.jobs, form=args.format, width=args.width)
    show_result(args, [finding._asdict() for finding in findings], "\n".join(map(str, findings)))
    saved(args.out)


def _save(results: list[Result], place: Path) -> None:
    from delayed_bandit_env.leaderboard.entries import file_name
    from delayed_bandit_env.leaderboard.ranking import distinct

    names: list[str] = []
    for result in results:
        names.append(distinct(result.agent, names))
        path = place if place.suffix == ".npz" else place / f"{file_name(names[-1])}.npz"
        result.save(path)
        saved(path)


def _settings(args: Namespace) -> dict[str, Any]:
    named = {name: getattr(args, name) for name in ("means", "delay", "horizon") if getattr(args, name) is not None}
    if isinstance(named.get("means"), int | float):
        named["means"] = [named["means"]]
    return {**named, **dict(args.set)}
