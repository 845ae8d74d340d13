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


BASELINES = {
    "ucb1": Baseline("delayed-ucb1", "delayed-ucb1(bonus={bonus})", {"bonus": "log(0.01, 2)"}, checked=True),
    "thompson": Baseline(
        "delayed-thompson", "delayed-thompson(variance={variance})", {"variance": "log(0.01, 2)"}, checked=False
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
