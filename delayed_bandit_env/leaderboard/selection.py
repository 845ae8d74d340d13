"""The part of a board that a table or a figure shows, and the words that go with it."""

from collections.abc import Mapping, Sequence

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation.runs import UNREPEATABLE_MARK
from delayed_bandit_env.leaderboard.lineup import Reference
from delayed_bandit_env.leaderboard.ranking import OVERALL, Ranking, Standing
from delayed_bandit_env.leaderboard.shares import SHIFT

Agents = str | Sequence[str] | Mapping[str, str] | None
"""Names, or for each name the label to print in its place."""
Columns = str | Sequence[str] | None

_LONGEST_NAME = 32
_OWN_AGENT = Reference(None, tuned=False, checked=True)


class Selection:
    """Ranks stay those of the whole board, which a hidden agent joins if it is chosen."""

    def __init__(self, board: Ranking, labels: Mapping[str, str] | None = None, columns: Columns = None) -> None:
        if labels and board.hidden & set(labels):
            board = Ranking([*board.entries.values()], keep=board.entries.keys() - board.hidden | set(labels))
        self.board, self.labels = board, labels
        known = dict.fromkeys([OVERALL, *board.families, *board.tasks])
        self.columns = (
            None if columns is None else [checks.one_of("column", own, known) for own in listed("columns", columns)]
        )

    def standings(self, scope: str = OVERALL) -> list[Standing]:
        return [row for row in self.board.standings(scope) if self.labels is None or row.agent in self.labels]

    def reference(self, agent: str) -> Reference:
        return self.board.references.get(agent, _OWN_AGENT)

    def label(self, agent: str, short: bool = False) -> str:
        """With its marks. If `short`, a name that is too long for a page gives way to its algorithm's."""
        reference, name = self.reference(agent), (self.labels or {}).get(agent, agent)
        if short and name == agent and len(name) > _LONGEST_NAME:
            name = reference.algorithm or name
        return name + "*" * reference.tuned + "†" * (not reference.checked)

    def marks(self, agents: Sequence[str]) -> list[str]:
        """What the marks of these agents mean."""
        references = [*map(self.reference, agents)]
        return [
            *["* Tuned on the random tasks."] * any(own.tuned for own in references),
            *["† Rule not checked against its paper."] * any(not own.checked for own in references),
            *["Not repeatable: the same run can go another way, so the result cannot be verified."]
            * any(UNREPEATABLE_MARK in agent for agent in agents),
        ]

    @property
    def score(self) -> str:
        """What a score is, in words."""
        share = f"{self.board.measure} as a share of uniform play's"
        if self.board.suite.scoring == "mean":
            return share
        return f"{share}, in a geometric mean over tasks (shifted by {SHIFT})"

    @property
    def hidden_note(self) -> list[str]:
        if self.labels is not None:
            return self.board.better_settings(self.labels)
        if not self.board.hidden:
            return []
        return [
            f"The worse of an algorithm's published and tuned settings is hidden ({len(self.board.hidden)} in all):"
            " --all or all_settings=True shows both."
        ]


def listed(what: str, given: object) -> list[str]:
    """One name or several, each once."""
    try:
        names = [given] if isinstance(given, str) else list(given)  # type: ignore[call-overload]
    except TypeError:
        names = []
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError(f"{what} must be a name or a list of at least one, not {given!r:.80}")
    return list(dict.fromkeys(names))
