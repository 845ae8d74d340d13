"""Each function brings a result file's content from one format to the next, in place."""

from collections.abc import Callable
from typing import Any


def _open_the_settings(content: dict[str, Any]) -> None:
    content["suite"].update(scoring="mean", own_seeds=False)
    for task in content["suite"]["tasks"]:
        task["settings"] = {**{name: task.pop(name) for name in ("rewards", "delay", "horizon")}, "shuffle": True}
    for result in content["results"].values():
        if result.get("status", "played") == "played":
            result.update(dynamic_regret=None, uniform_dynamic_regret=None, pull_shares=None)


MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {1: _open_the_settings}
