"""The `list` command."""

import inspect
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from delayed_bandit_env.agents import AGENTS, POLICIES
from delayed_bandit_env.cli.output import show_result
from delayed_bandit_env.delays import Delay
from delayed_bandit_env.envs.presets import PRESETS
from delayed_bandit_env.envs.registration import ENVIRONMENTS
from delayed_bandit_env.envs.rules import TASKS
from delayed_bandit_env.envs.tasks import Tasks
from delayed_bandit_env.processes.process import built_in
from delayed_bandit_env.rewards import Rewards
from delayed_bandit_env.suites import SUITES
from delayed_bandit_env.text import usage
from delayed_bandit_env.wrappers import Restart
from delayed_bandit_env.wrappers.delay_wrapper import WRAPPERS

Rows = list[dict[str, Any]]


def _about(thing: object) -> str:
    return inspect.cleandoc(thing.__doc__ or "").partition("\n")[0]


def _forms(named: Mapping[str, Any], **extra: str) -> Rows:
    return [{"name": usage(name, thing), **extra, "about": _about(thing)} for name, thing in named.items()]


def _environments() -> Rows:
    makers = {**PRESETS, TASKS: Tasks}
    return [
        {
            "name": name,
            "about": _about(makers[name]) if name in makers else "{rewards}, {horizon:,} steps".format(**given),
        }
        for name, given in ENVIRONMENTS.items()
    ]


def _agents() -> Rows:
    wrappers = {**WRAPPERS, "restart": Restart}
    return _forms(AGENTS, kind="agent") + _forms(POLICIES, kind="policy to wrap") + _forms(wrappers, kind="wrapper")


def _suites() -> Rows:
    return [
        {
            "suite": suite.name,
            "family": task.family,
            "task": task.name,
            "horizon": task.horizon,
            "delay": task.delay,
        }
        for suite in SUITES.values()
        for task in suite.tasks
    ]


TOPICS = {
    "environments": _environments,
    "rewards": lambda: _forms(built_in(Rewards)),
    "delays": lambda: _forms(built_in(Delay)),
    "agents": _agents,
    "suites": _suites,
}


def show(args: Namespace) -> None:
    """List the environments, reward and delay processes, agents and suites."""
    from tabulate import tabulate

    found = {topic: rows() for topic, rows in TOPICS.items() if args.topic in (None, topic)}
    tables = [f"{topic.upper()}\n{tabulate(rows, 'keys', maxcolwidths=52)}" for topic, rows in found.items()]
    show_result(args, found, "\n\n".join(tables))
