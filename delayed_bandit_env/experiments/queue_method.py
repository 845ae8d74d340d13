"""The comparisons in the Queue Method's appendix. It does not publish its arms, so these are our own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from delayed_bandit_env.agents import DelayedThompson, Thompson
from delayed_bandit_env.compilation import compilable
from delayed_bandit_env.evaluation import Result
from delayed_bandit_env.experiments.lab import Finding, Lab, draw_curves, lead
from delayed_bandit_env.protocols import Floats, Problem
from delayed_bandit_env.reporting import plots
from delayed_bandit_env.reporting.widths import inches
from delayed_bandit_env.wrappers import DelayWrapper

RUNS = 200
SPREAD = {"means": np.linspace(0.3, 0.6, 10), "horizon": 5000, "shuffle": True}
CLOSE = {"means": [0.6, 0.5], "horizon": 20_000, "shuffle": True}
# Prior data on the worse of two arms only: a title, the arms, the data's mean and the batch size.
PRIORS = [
    ("misleading prior data", [0.6, 0.5], 0.75, 250),
    ("true prior data from the poor arm", [0.9, 0.8], 0.8, 2000),
]
GREEDY = {"thompson": "delayed-thompson(variance=0.01)", "ucb1": "delayed-ucb1(bonus=0.01)"}


@compilable
class Primed:
    """Thompson sampling that is handed all of arm 1's prior rewards before its first step."""

    agent: DelayedThompson
    rewards: Floats

    def __init__(self, rewards: Floats) -> None:
        self.agent, self.rewards = DelayedThompson(), rewards

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.agent.reset(problem, rng)
        for reward in self.rewards:
            self.agent.tally(1, reward)

    def act(self, step: int) -> int:
        return self.agent.act(step)

    def observe(self, step: int, arm: int, reward: float) -> None:
        self.agent.observe(step, arm, reward)


def run(lab: Lab) -> Iterator[Finding]:
    figure, axes = plots.grid(7, 2, max(inches(lab.width), inches("page")), height=2.2)  # too many for a column
    panels = iter(axes)

    def panel(title: str, agents: dict[str, Any], settings: dict[str, Any]) -> list[Result]:
        results = lab.play(list(agents.values()), settings, RUNS)
        ax = next(panels)
        draw_curves(ax, title, dict(zip(agents, results, strict=True)))
        plots.panel_legend(ax, loc="upper center", bbox_to_anchor=(0.5, -0.3))
        return results

    for base, greedy in GREEDY.items():
        for setting, delay, every in (("online", "constant(250)", 1), ("in batches", "batch(250)", 250)):
            names = [
                f"sbbd({base})",
                f"sdb({base}, {greedy})",
                f"sdb({base}, delayed-{base})",
                greedy,
                f"delayed-{base}",
            ]
            agents = {
                name: name[:-1] + f", update_every={every})" if name.startswith("sdb") else name for name in names
            }
            results = panel(f"{base}, {setting}: 10 arms from 0.3 to 0.6, {delay}", agents, {**SPREAD, "delay": delay})
            yield Finding(
                "queue-method",
                f"{setting}, SDB with the greedy heuristic beats SBBD around {base}",
                bool(lead(results[1], results[0]).low > 0),
                _regrets(names, results),
            )

    agents = {name: name for name in (GREEDY["thompson"], f"sdb(thompson, {GREEDY['thompson']})", "sbbd(thompson)")}
    results = panel(
        "A greedy heuristic does harm: arms 0.6 and 0.5, batch(20)", agents, {**CLOSE, "delay": "batch(20)"}
    )
    claim = "where the greedy heuristic locks on to a bad arm, SDB protects it"
    yield Finding("queue-method", claim, bool(lead(results[1], results[0]).low > 0), _regrets(agents, results))

    for title, means, prior_mean, size in PRIORS:
        rewards = np.diff(np.floor(prior_mean * np.arange(401)))  # 400 rows, with the successes spread evenly
        primed = {
            "Thompson with the prior": Primed(rewards),
            "SDB with the prior": DelayWrapper(Thompson, "sdb", prior=[(1, reward) for reward in rewards]),
            "Thompson without it": "delayed-thompson",
        }
        settings = {"means": means, "horizon": 20_000, "delay": f"batch({size})"}
        results = panel(f"{title}, at {prior_mean}: arms {means}, batch({size})", primed, settings)
        holds = bool(lead(results[1], results[0]).low > 0)
        yield Finding(
            "queue-method", f"{title} hurts Thompson sampling more than SDB", holds, _regrets(primed, results)
        )
    lab.save(figure, "queue-method")


def _regrets(names: Any, results: list[Result]) -> str:
    return ", ".join(f"{name} {result.pseudo_regret.mean():.0f}" for name, result in zip(names, results, strict=True))
