"""What `leaderboard` returns."""

from pathlib import Path
from typing import Any

from delayed_bandit_env.leaderboard import figures, report, tables
from delayed_bandit_env.leaderboard.ranking import Ranking


class Board(Ranking):
    """Results, ranked: `Board(entries)`. It prints as a table, and can also be data, a plot or a page.

    A score is regret as a share of uniform play's, so lower is better. `standings`, `scores` and
    `difference` take a scope, which is `"overall"`, a family or a task.
    """

    def table(self, form: str = "text") -> str:
        """As "text", "csv", "markdown" or "latex"."""
        return tables.render(self, form)

    def __repr__(self) -> str:
        return self.table()

    def to_dict(self) -> dict[str, Any]:
        """Every scope's standings, as plain data."""
        return tables.as_data(self)

    def plot(self, path: str | Path | None = None) -> Any:
        """The overall scores with their intervals. Returns the figure."""
        return figures.draw_scores(self, path)

    def html(self) -> str:
        """A self-contained page."""
        return report.render_page(self)
