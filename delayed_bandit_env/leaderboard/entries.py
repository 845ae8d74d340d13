"""The result file: one agent on one suite. A change to these models needs a new version, and a migration."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from delayed_bandit_env.checks import MAX_HORIZON, MAX_RUNS, InputError
from delayed_bandit_env.leaderboard.migrations import MIGRATIONS
from delayed_bandit_env.suites import Scoring

FORMAT_VERSION = 2


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class TaskRecord(_Record):
    name: str
    family: str
    settings: dict[str, JsonValue]
    """Its arguments for `DelayedBandit-v0`, with processes as text."""
    tapes: str
    """A fingerprint."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        rewards, delay, horizon = (self.settings.get(name) for name in ("rewards", "delay", "horizon"))
        if not (type(rewards) is type(delay) is str and type(horizon) is int and 1 <= horizon <= MAX_HORIZON):
            raise ValueError("its settings need rewards and a delay as text, and a horizon")
        return self

    @property
    def rewards(self) -> str:
        return str(self.settings["rewards"])

    @property
    def delay(self) -> str:
        return str(self.settings["delay"])

    @property
    def horizon(self) -> int:
        return cast(int, self.settings["horizon"])

    def __hash__(self) -> int:
        return hash((self.name, self.tapes))


class SuiteRecord(_Record):
    name: str
    runs: int = Field(ge=2, le=MAX_RUNS)
    seed: int = Field(ge=0)
    scoring: Scoring
    own_seeds: bool
    tasks: list[TaskRecord] = Field(min_length=1)


class AgentRecord(_Record):
    name: str
    source: str | None
    """The text that builds the agent, if there is one."""
    settings: dict[str, Any]
    informed: bool


class Curve(_Record):
    steps: list[int]
    mean: list[float]
    margin: list[float]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not 0 < len(self.steps) == len(self.mean) == len(self.margin):
            raise ValueError("the curve's columns differ in length")
        return self


class Played(_Record):
    status: Literal["played"] = "played"
    pseudo_regret: list[float]
    uniform_regret: list[float]
    """Uniform play's exact expected pseudo-regret in each run; one number if it is the same in all."""
    curve: Curve
    """Of the regret that the suite scores."""
    dynamic_regret: list[float] | None
    """None, like the next two, in a file of format 1, which did not record them."""
    uniform_dynamic_regret: list[float] | None
    pull_shares: list[float] | None
    """Each arm's mean share of the pulls, with the arms as the task lists them."""

    def agrees_with(self, other: object) -> bool:
        """Whether they are equal in all that both record."""
        if not isinstance(other, Played):
            return False
        return all(own is None or getattr(other, name) in (None, own) for name, own in self)

    def scored(self, scoring: Scoring) -> tuple[list[float], list[float]]:
        """Each run's regret of the kind that is scored, and uniform play's."""
        dynamic = scoring == "geometric"
        regrets = (self.dynamic_regret if dynamic else self.pseudo_regret) or []
        uniform = (self.uniform_dynamic_regret if dynamic else self.uniform_regret) or []
        return regrets, uniform * len(regrets) if len(uniform) == 1 else uniform


class Failed(_Record):
    status: Literal["cannot play", "crashed"]
    reason: str


class Entry(_Record):
    """One agent on one suite, as a result file holds it: `results` has each task's runs, or why it has none."""

    format_version: Literal[2] = 2
    agent: AgentRecord
    suite: SuiteRecord
    runs: int = Field(ge=2)
    preview: bool
    versions: dict[str, str]
    results: dict[str, Played | Failed]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sorted(self.results) != sorted(task.name for task in self.suite.tasks):
            raise ValueError("its results are not those of its suite's tasks")
        if self.runs > self.suite.runs or self.preview != (self.runs < self.suite.runs):
            raise ValueError("it is a preview exactly if it has fewer runs than its suite")
        for name, result in self.results.items():
            if isinstance(result, Played) and (
                not all(result.scored(self.suite.scoring))
                or any(
                    len(own) != self.runs for own in (result.pseudo_regret, result.dynamic_regret) if own is not None
                )
                or any(
                    len(own) not in (1, self.runs)
                    for own in (result.uniform_regret, result.uniform_dynamic_regret)
                    if own is not None
                )
            ):
                raise ValueError(f"{name} does not have a score for each of {self.runs} runs")
            if isinstance(result, Played) and min(result.dynamic_regret or [0]) < 0:
                raise ValueError(f"{name} has a negative dynamic regret, which no run can have")
        return self

    @property
    def file_name(self) -> str:
        """Safe on any system, and different for each agent's name."""
        return f"{file_name(self.agent.name)}{'.preview' * self.preview}.json"

    def text(self) -> str:
        """JSON with a line for each list of numbers, so that the file can be read and compared."""
        text = json.dumps(self.model_dump(), indent=1, separators=(",", ": "))
        return re.sub(r"\n +(?=[-\d])|(?<=\d)\n +(?=\])", "", text) + "\n"


def file_name(name: str) -> str:
    """Safe on any system, and different for different names."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return slug if slug == name else f"{slug}-{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("-")


def load_entry(path: str | Path) -> Entry:
    """Read and check a result file of any released format."""
    try:
        content = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut short, or is not JSON: {error}") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if version is None:
        raise InputError(f"{path} is not a result file: it has no format_version")
    if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version!r}, and this release reads 1 to {FORMAT_VERSION}: upgrade"
        )
    try:
        for older in range(version, FORMAT_VERSION):
            MIGRATIONS[older](content)
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: a part is missing or of the wrong kind ({error})") from None
    content["format_version"] = FORMAT_VERSION
    try:
        return Entry.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(f"{path} is damaged: {place}: {fault['msg']}") from None
