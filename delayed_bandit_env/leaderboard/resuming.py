"""Keeps the finished tasks of a run in progress, for as long as nothing that made them has changed."""

import os
import random
import sys
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.leaderboard.entries import Failed, Played, SuiteRecord, file_name
from delayed_bandit_env.leaderboard.notices import notify
from delayed_bandit_env.players import Player
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.players.ownership import is_installed

REPLAYED_SHARE = 0.05
LEAST_REPLAYED = 3


class _Saved(BaseModel):
    identity: str
    files: dict[str, str]
    results: dict[str, Played] = {}


class Progress:
    """One agent's finished tasks, in a hidden file beside the result files."""

    def __init__(self, folder: Path, name: str, player: Player, suite: SuiteRecord, runs: int) -> None:
        self.name, self.runs = name, runs
        self.path = folder / f".{file_name(name)}.{runs}.progress"
        identity = state_digest([player.identity(), suite.model_dump_json()])
        self.saved = _Saved(identity=identity, files=_loaded_files())

    def resume(self, play: Callable[[str, list[int]], Played | Failed]) -> dict[str, Played]:
        """The tasks that an earlier call finished, if the agent is still the same.

        Its state, its code and every loaded module's file must be unchanged. It may also read data from anywhere,
        so some runs of each task are played again, by `play(task, runs)`, and must score as they did.
        """
        try:
            earlier = _Saved.model_validate_json(self.path.read_bytes())
        except (OSError, ValidationError):
            return {}
        if earlier.identity != self.saved.identity or any(_stamp(file) != was for file, was in earlier.files.items()):
            notify(f"{self.name} starts over: it, its suite or a module has changed since it was interrupted")
            return {}
        for task, result in earlier.results.items():
            count = min(self.runs, max(LEAST_REPLAYED, round(REPLAYED_SHARE * self.runs)))
            runs = random.Random().sample(range(self.runs), count)
            again = play(task, runs)
            if isinstance(again, Failed) or again.pseudo_regret != [result.pseudo_regret[run] for run in runs]:
                notify(f"{self.name} starts over: it no longer plays {task} as it did before it was interrupted")
                return {}
        notify(f"{self.name} resumed, with these tasks finished: {', '.join(earlier.results)}")
        self.saved = earlier
        return dict(earlier.results)

    def record(self, task: str, result: Played) -> None:
        self.saved.results[task] = result
        self.saved.files = _loaded_files() | self.saved.files
        write_atomically(self.path, self.saved.model_dump_json())

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)


def _stamp(file: str) -> str:
    try:
        status = os.stat(file)
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns}"


def _loaded_files() -> dict[str, str]:
    """Of an installed library, only the top file: installing it again rewrites that too."""
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return {
        file: _stamp(file)
        for name, file in files.items()
        if isinstance(file, str) and not ("." in name and is_installed(file))
    }
