"""The published algorithms on `core-v2`. Each stands there twice: as its authors set it, and tuned."""

import json
from pathlib import Path
from typing import NamedTuple

TUNED = Path(__file__).parent / "leaderboard" / "reference" / "tuned.json"
"""Each algorithm's tuned agent, as `delayed-bandit tune --baselines` writes it."""


class Baseline(NamedTuple):
    published: str
    """The agent with its paper's settings, as text."""
    template: str
    """The same with a `{name}` for each tuned parameter."""
    ranges: dict[str, str]
    """Where each is searched: `log(low, high)`, `between(low, high)`, `whole(low, high)` or a list."""
    checked: bool
    """Whether its rule was checked against its paper."""

    def is_checked(self, agent: str) -> bool:
        """Thompson's `variance` is scaled in this project's own way."""
        return self.checked and "variance=" not in agent


_BONUS = {"bonus": "log(0.005, 2)"}
_RADIUS = {"scale": "log(0.005, 3)"}
_LEVEL = {"scale": "log(0.003, 3)"}
_VARIANCE = {"variance": "log(0.005, 4)"}
_RATE = {"rate": "log(0.1, 1000)"}
_CHANGES = {"changes": "log(0.00001, 100)"}
"""At the low end, next to nothing is forgotten in 100,000 steps."""
_FORCED = {"exploration": "log(0.001, 2)"}

BASELINES = {
    "ucb1": Baseline("delayed-ucb1", "delayed-ucb1(bonus={bonus})", _BONUS, checked=True),
    "klucb": Baseline("delayed-klucb(c=0)", "delayed-klucb(c=0, scale={scale})", _LEVEL, checked=True),
    "thompson": Baseline("delayed-thompson", "delayed-thompson(variance={variance})", _VARIANCE, checked=True),
    "eager-thompson": Baseline("eager-thompson", "eager-thompson(variance={variance})", _VARIANCE, checked=False),
    "moss": Baseline("delayed-moss", "delayed-moss(scale={scale})", _RADIUS, checked=True),
    "epsilon-greedy": Baseline(
        "delayed-epsilon-greedy",
        "delayed-epsilon-greedy(epsilon={epsilon})",
        {"epsilon": "log(0.0005, 0.5)"},
        checked=True,
    ),
    "greedy": Baseline("greedy", "greedy(prior={prior})", {"prior": "log(0.01, 300)"}, checked=True),
    "imed": Baseline("imed", "imed(scale={scale})", {"scale": "log(0.01, 10)"}, checked=True),
    "gittins": Baseline("gittins", "gittins(scale={scale})", {"scale": "log(0.03, 5)"}, checked=True),
    "knowledge-gradient": Baseline(
        "knowledge-gradient", "knowledge-gradient(scale={scale})", {"scale": "log(0.0001, 100)"}, checked=False
    ),
    "exp3": Baseline("delayed-exp3", "delayed-exp3(rate={rate})", _RATE, checked=False),
    "exp3-skipping": Baseline(
        "delayed-exp3(skipping=true)", "delayed-exp3(rate={rate}, skipping=true)", _RATE, checked=False
    ),
    "hybrid-ftrl": Baseline("hybrid-ftrl", "hybrid-ftrl(rate={rate})", _RATE, checked=False),
    "hybrid-ftrl-skipping": Baseline(
        "hybrid-ftrl(skipping=true)", "hybrid-ftrl(rate={rate}, skipping=true)", _RATE, checked=False
    ),
    "successive-elimination": Baseline(
        "successive-elimination", "successive-elimination(scale={scale})", _RADIUS, checked=False
    ),
    "opse": Baseline("opse", "opse(scale={scale})", {"scale": "log(0.0005, 2)"}, checked=False),
    "patient-bandits": Baseline(
        "patient-bandits",
        "patient-bandits(alpha={alpha}, scale={scale})",
        {"alpha": "between(0.05, 0.5)", "scale": "log(0.001, 2)"},
        checked=False,
    ),
    "conversion-ucb": Baseline("conversion-ucb", "conversion-ucb(scale={scale})", _RADIUS, checked=False),
    "conversion-klucb": Baseline("conversion-klucb", "conversion-klucb(scale={scale})", _LEVEL, checked=False),
    "sliding-klucb": Baseline(
        "sliding-klucb", "sliding-klucb(changes={changes}, scale={scale})", _CHANGES | _LEVEL, checked=True
    ),
    "discounted-klucb": Baseline(
        "discounted-klucb", "discounted-klucb(changes={changes}, scale={scale})", _CHANGES | _LEVEL, checked=True
    ),
    "discounted-thompson": Baseline(
        "discounted-thompson",
        "discounted-thompson(changes={changes}, variance={variance})",
        _CHANGES | _VARIANCE,
        checked=False,
    ),
    "restart-klucb": Baseline(
        "restart(delayed-klucb(c=0))",
        "restart(delayed-klucb(c=0, scale={scale}), exploration={exploration})",
        _LEVEL | _FORCED,
        checked=True,
    ),
    "restart-thompson": Baseline(
        "restart(delayed-thompson)",
        "restart(delayed-thompson(variance={variance}), exploration={exploration})",
        _VARIANCE | _FORCED,
        checked=True,
    ),
    "sbbd-ucb1": Baseline("sbbd(ucb1)", "sbbd(ucb1(bonus={bonus}))", _BONUS, checked=True),
    "sbbd-klucb": Baseline("sbbd(klucb)", "sbbd(klucb(c=0, scale={scale}))", _LEVEL, checked=True),
    "sbbd-thompson": Baseline("sbbd(thompson)", "sbbd(thompson(variance={variance}))", _VARIANCE, checked=True),
    "abbd-ucb1": Baseline("abbd(ucb1)", "abbd(ucb1(bonus={bonus}))", _BONUS, checked=True),
    "abbd-exp3": Baseline("abbd(exp3)", "abbd(exp3(rate={rate}))", _RATE, checked=True),
    "abbd-inf": Baseline("abbd(inf)", "abbd(inf(rate={rate}))", _RATE, checked=True),
    "sdb": Baseline(
        "sdb(thompson, delayed-thompson(variance=0.01))",
        "sdb(thompson(variance={base}), delayed-thompson(variance={variance}))",
        {"base": _VARIANCE["variance"]} | _VARIANCE,
        checked=False,
    ),
}


def agents_by_algorithm() -> dict[str, list[str]]:
    """The published agent, and then the tuned one where tuning changed anything."""
    tuned = {name: own["agent"] for name, own in json.loads(TUNED.read_bytes()).items()}
    return {
        name: list(dict.fromkeys([own.published, tuned.get(name, own.published)])) for name, own in BASELINES.items()
    }


def reference_agents() -> list[str]:
    return [agent for agents in agents_by_algorithm().values() for agent in agents]
