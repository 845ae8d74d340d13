"""The comparisons in the Queue Method's appendix. It does not publish its arms, so these are our own."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from delayed_bandit_env.agents import DelayedThompson, Thompson
from delayed_bandit_env.compilation import compilable
from delayed_bandit_env.evaluation import Result, plots
from delayed_bandit_env.experiments.lab import Finding, Lab, draw_curves, lead
from delayed_bandit_env.protocols import Problem
from delayed_bandit_env.wrappers import DelayWrapper

RUNS = 200
SPREAD = {"means": np.linspace(0.3, 0.6, 10), "horizon": 5000, "shuffle": True}
CLOSE = {"means": [0.6, 0.5], "horizon": 20_000, "shuffle": True}
MISLEADING = [(1, float(row % 4 != 0)) for row in range(400)]
"""400 rows that put the worse of the `CLOSE` arms, unshuffled, at 0.75."""
GREEDY = {"thompson": "delayed-thompson(variance=0.01)", "ucb1": "delayed-ucb1(bonus=0.01)"}


@compilable
class Primed:
    """Thompson sampling that is handed all the prior data before its first step."""

    agent: DelayedThompson

    def __init__(self) -> None:
        self.agent = DelayedThompson()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.agent.reset(problem, rng)
        for arm, reward in _MISLEADING_ROWS:
            self.agent.observe(0, int(arm), reward)

    def act(self, step: int) -> int:
        return self.agent.act(step)

    def observe(self, step: int, arm: int, reward: float) -> None:
        self.agent.observe(step, arm, reward)


_MISLEADING_ROWS = np.array(MISLEADING)


def run(lab: Lab) -> Iterator[Finding]:
    figure, axes = plots.grid(6, 2, size=(5.4, 3.7))
    panels = iter(axes)

    def panel(title: str, agents: dict[str, Any], settings: dict[str, Any]) -> list[Result]:
        results = lab.play(list(agents.values()), settings, RUNS)
        draw_curves(next(panels), title, dict(zip(agents, results, strict=True)))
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

    primed = {
        "Thompson given the prior": Primed(),
        "sdb with the prior": DelayWrapper(Thompson, "sdb", prior=MISLEADING),
        "sbbd with the prior": DelayWrapper(Thompson, "sbbd", prior=MISLEADING),
        "Thompson without it": "delayed-thompson",
    }
    settings = {**CLOSE, "shuffle": False, "delay": "batch(250)"}
    results = panel("Prior data puts the 0.5 arm at 0.75: batch(250)", primed, settings)
    claim = "misleading prior data hurts Thompson sampling more than SDB"
    yield Finding("queue-method", claim, bool(lead(results[1], results[0]).low > 0), _regrets(primed, results))
    lab.save(figure, "queue-method")


def _regrets(names: Any, results: list[Result]) -> str:
    return ", ".join(f"{name} {result.pseudo_regret.mean():.0f}" for name, result in zip(names, results, strict=True))
