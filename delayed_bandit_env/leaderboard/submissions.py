"""Reads the entries of `submissions/`, and refuses what may not stand on the board. It imports none of them."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.leaderboard.entries import Entry, Failed, SuiteRecord, load_entry
from delayed_bandit_env.leaderboard.fingerprints import describe_suite
from delayed_bandit_env.leaderboard.ranking import Ranking
from delayed_bandit_env.leaderboard.scoring import reference_entries
from delayed_bandit_env.players import as_player
from delayed_bandit_env.players.descriptions import BUILT_IN
from delayed_bandit_env.suites import Suite

CODE, MANIFEST, RESULT = "agent.py", "entry.toml", "result.json"
PREFIX = "submitted/"
LEFTOVERS = "__pycache__"
"""Python leaves this behind. It is neither checked nor run."""
_MACHINE_CODE = {".pyc", ".pyd", ".so", ".dll", ".dylib"}


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_max_length=500)

    agent: str
    """As `--agent` takes it, such as `agent:MyAgent(setting=1)`."""
    authors: str = Field(min_length=1)
    about: str = Field(min_length=1)


class Submission(NamedTuple):
    folder: Path
    manifest: Manifest
    result: Entry

    @property
    def entry(self) -> Entry:
        """Under its folder's name, so that whatever the agent calls itself, it looks like no other."""
        agent = self.result.agent.model_copy(update={"name": PREFIX + self.folder.name})
        return self.result.model_copy(update={"agent": agent})


def entry_folders(root: Path) -> list[Path]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    if (root / MANIFEST).exists():
        raise InputError(f"{root} is one entry: name the folder that holds all of them, or use --verify")
    return sorted(path for path in root.iterdir() if path.name not in ("README.md", ".DS_Store"))


def read_submissions(folders: Sequence[Path], suite: Suite) -> list[Submission]:
    """Raises an `InputError` at the first entry that breaks a rule."""
    record, taken = describe_suite(suite), {*BUILT_IN, *(as_player(text).name for text in suite.reference)}
    others, found = reference_entries(suite), []
    for folder in dict.fromkeys(folders):
        try:
            _check_files(folder)
            submission = Submission(folder, _read_manifest(folder / MANIFEST), load_entry(folder / RESULT))
            _check_names(submission, taken)
            _check_result(submission.result, record, others)
        except InputError as error:
            raise InputError(f"the entry {folder.name!r} is refused: {error}") from None
        found.append(submission)
        others.append(submission.entry)
    return found


def _check_files(folder: Path) -> None:
    if folder.is_symlink() or not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", folder.name) or len(folder.name) > 40:
        raise InputError("its name must be at most 40 lower-case letters, digits and hyphens")
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_symlink():
            raise InputError(f"{str(name)!r} is a link")
        if LEFTOVERS in name.parts:
            continue
        if path.suffix.lower() in _MACHINE_CODE or name.parts[0] == Path(CODE).stem:
            raise InputError(f"{str(name)!r} could run in place of the code that a reader sees")
        if path.is_file() and name != Path(RESULT) and _is_result(path):
            raise InputError(f"{str(name)!r} is a result file, and an entry has only one: {RESULT}")
    if missing := [own for own in (CODE, MANIFEST, RESULT) if not (folder / own).is_file()]:
        raise InputError(f"it has no {missing[0]}")


def _is_result(path: Path) -> bool:
    """Whatever its name, and also if it is damaged."""
    content = path.read_bytes()
    return content.lstrip().startswith(b"{") and b'"format_version"' in content and b'"suite"' in content


def _read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{MANIFEST}: {fault['loc'][0]!r}: {fault['msg']}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{MANIFEST} is not TOML: {error}") from None


def _check_names(submission: Submission, taken: set[str]) -> None:
    text, claimed = submission.manifest.agent, submission.result.agent
    if set(re.findall(r"([\w.-]*)\s*:", text)) != {Path(CODE).stem}:
        raise InputError(f"its agent must come from its own {CODE}, as in 'agent:MyAgent', and {text!r} does not")
    if claimed.source not in (None, text):
        raise InputError(f"{MANIFEST} names {text!r}, but {RESULT} is of {claimed.source!r:.200}")
    for name in (submission.folder.name, claimed.name):
        if _letters(name) in map(_letters, taken):
            raise InputError(f"{name!r} is the name of an agent that comes with the package")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _check_result(result: Entry, suite: SuiteRecord, others: Sequence[Entry]) -> None:
    Ranking.require_same_suite(result, suite)
    if result.preview:
        raise InputError(f"it is a preview, on {result.runs:,} of {suite.runs:,} runs")
    failures = {task: own for task, own in result.results.items() if isinstance(own, Failed)}
    if failures:
        task = next(iter(failures))
        raise InputError(f"it has no overall score, because {task} says {failures[task].status!r}")
    for other in others:
        if _regrets(other) == _regrets(result):
            raise InputError(f"every run scores as it does for {other.agent.name}, so it is the same agent")


def _regrets(entry: Entry) -> dict[str, list[float] | None]:
    return {task: getattr(own, "pseudo_regret", None) for task, own in entry.results.items()}
