"""Regret against one setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation import evaluate_many
from delayed_bandit_env.evaluation.environments import make_env
from delayed_bandit_env.leaderboard.ranking import distinct
from delayed_bandit_env.reporting.escapes import as_csv
from delayed_bandit_env.reporting.statistics import Estimate, estimate
from delayed_bandit_env.reporting.widths import Width
from delayed_bandit_env.text import spell


@dataclass(frozen=True, repr=False)
class Sweep:
    over: str
    rows: list[dict[str, Any]]
    """One for each agent and value: `agent`, `value`, `pseudo_regret` and `margin_95`."""

    def __repr__(self) -> str:
        return tabulate(self.rows, {"value": self.over}, floatfmt=("g", "g", ".2f", ".2f"))

    def csv(self) -> str:
        return as_csv([["agent", self.over, "pseudo_regret", "margin_95"], *([*row.values()] for row in self.rows)])

    def plot(
        self, path: str | Path | None = None, *, ax: Any = None, width: Width = "column", title: str | None = None
    ) -> Any:
        """Regret against the setting. The options are those of `Result.plot`. Returns the axes."""
        from delayed_bandit_env.reporting import lettering, plots

        ax = ax or plots.new_axes(path is None, width)
        for agent, style in zip(dict.fromkeys(row["agent"] for row in self.rows), plots.styles(), strict=False):
            own = [row for row in self.rows if row["agent"] == agent]
            values = [row["value"] for row in own]
            if all(isinstance(value, Real) for value in values):
                own, values = sorted(own, key=lambda row: row["value"]), sorted(values)
            else:
                values = [lettering.fitted(str(value), 1.4, plots.SMALL) for value in values]
            curve = Estimate(*np.array([[row["pseudo_regret"], row["margin_95"]] for row in own]).T)
            plots.draw_band(ax, values, curve, agent, marker="o", markersize=3, **style)
        if not all(isinstance(row["value"], Real) for row in self.rows):
            plots.slant_ticks(ax)
        plots.label(ax, title or "", self.over, "pseudo-regret, 95% band")
        plots.legend(ax)
        plots.save(ax.figure, path)
        return ax


def sweep(
    agents: Sequence[Any],
    over: str,
    values: Sequence[Any],
    env: str = "DelayedBernoulli-v0",
    settings: dict[str, Any] | None = None,
    **options: Any,
) -> Sweep:
    """Vary the environment's argument `over`, or else whatever `{over}` stands for in a text.

    `sweep(["delayed-ucb1"], "delay", [0, 50])` varies the delay, and
    `sweep(["delayed-klucb(c={c})"], "c", [0, 3])` an agent's parameter. `options` go to `evaluate_many`.
    """
    if not len(values):
        raise InputError("a sweep needs at least one value")
    slot, settings = f"{{{over}}}", settings or {}
    in_text = any(isinstance(text, str) and slot in text for text in [*agents, *settings.values()])

    def filled(thing: object, value: object) -> Any:
        return (
            thing.replace(slot, value if isinstance(value, str) else spell(value)) if isinstance(thing, str) else thing
        )

    def env_for(value: object) -> Any:
        own = {name: filled(setting, value) for name, setting in settings.items()}
        return make_env(env, **(own if in_text else {**own, "n_arms" if over == "arms" else over: value}))

    rows = []
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    for value, own_env in [(value, env_for(value)) for value in values]:
        results = evaluate_many([filled(agent, value) for agent in agents], own_env, **options)
        names: list[str] = []
        for agent, result in zip(agents, results, strict=True):
            names.append(distinct(agent if isinstance(agent, str) and slot in agent else result.agent, names))
            regret = estimate(result.pseudo_regret).to_dict()
            shown = value if isinstance(value, Real | str) else spell(value)
            rows.append(
                {
                    "agent": names[-1],
                    "value": shown,
                    "pseudo_regret": regret["mean"],
                    "margin_95": regret["margin"],
                }
            )
    return Sweep(over, rows)
