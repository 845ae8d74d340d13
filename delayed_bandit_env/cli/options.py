"""The arguments that several commands take."""

import argparse
import contextlib
from collections.abc import Iterator
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players.texts import load_object
from delayed_bandit_env.suites import Suite, as_suite
from delayed_bandit_env.text import parse


def value(text: str) -> Any:
    """A number, list or true/false where the text is one; otherwise the text, for its reader to parse."""

    def no_names(name: str) -> Any:
        raise InputError(name)

    for form in (text, f"[{text}]"):
        try:
            return parse(form, no_names)
        except InputError:
            continue
    return text


def setting(text: str) -> tuple[str, Any]:
    name, equals, given = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip().replace("-", "_"), value(given)


def add_agents(parser: Any, **options: Any) -> None:
    about = "such as 'sbbd(klucb(c=0))', my_module:MyAgent, sb3:ppo:model.zip or learned:policy.json; may be repeated"
    parser.add_argument("--agent", action="append", default=[], help=about, **options)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, help="how many cores to use (default: all)")


def add_workers(parser: argparse.ArgumentParser) -> None:
    add_jobs(parser)
    parser.add_argument("--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def suite_named(name: str) -> Suite:
    return as_suite(load_object(name) if ":" in name else name)


@contextlib.contextmanager
def workers_for(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    if not args.dask:
        yield {"jobs": args.jobs}
        return
    with checks.import_extra("distributed", "dask").Client(args.dask, timeout=10) as client:
        threads = sum(client.nthreads().values())
        yield {"jobs": args.jobs or max(threads, 1), "executor": client.get_executor(pure=False)}
