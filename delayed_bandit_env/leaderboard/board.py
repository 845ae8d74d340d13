"""What `leaderboard` returns."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from delayed_bandit_env.leaderboard import exports, report, tables
from delayed_bandit_env.leaderboard.ranking import Ranking
from delayed_bandit_env.leaderboard.selection import Agents, Columns, Selection, listed
from delayed_bandit_env.reporting.widths import Width


class Board(Ranking):
    """Results, ranked: `Board(entries)`. It prints as a table, and can also be data, a plot or a page.

    A score is regret as a share of uniform play's, so lower is better. `standings`, `scores` and
    `difference` take a scope, which is `"overall"`, a family or a task.

    Tables, data and plots take `agents`, a list of names or a dict of the label to print for each, and `columns`,
    a list of scopes. Rows are ranked by the first column.
    """

    def table(self, form: str = "text", *, agents: Agents = None, columns: Columns = None) -> str:
        """As "text", "csv", "markdown" or "latex"."""
        return tables.render(self._select(agents, columns), form)

    def __repr__(self) -> str:
        return self.table()

    def to_dict(self, *, agents: Agents = None, columns: Columns = None) -> dict[str, Any]:
        """Every scope's standings, as plain data."""
        return exports.as_data(self._select(agents, columns))

    def plot(
        self,
        path: str | Path | None = None,
        *,
        agents: Agents = None,
        columns: Columns = None,
        width: Width = "column",
        title: str | None = None,
    ) -> Any:
        """The scores with their intervals, by default the overall ones. Returns the figure."""
        from delayed_bandit_env.leaderboard import figures

        return figures.draw_scores(self._select(agents, columns), path, width, title)

    def plot_curves(
        self,
        task: str,
        path: str | Path | None = None,
        *,
        agents: Agents = None,
        width: Width = "column",
        title: str | None = None,
    ) -> Any:
        """The scored regret over a task's steps, by default of its seven best agents. Returns the figure."""
        from delayed_bandit_env.leaderboard import figures

        return figures.draw_curves(self._select(agents, None), task, path, width, title)

    def html(self) -> str:
        """A self-contained page."""
        return report.render_page(self)

    def _select(self, agents: Agents, columns: Columns) -> Selection:
        if agents is None:
            return Selection(self, None, columns)
        names = {given: self._named(given) for given in listed("agents", agents)}
        labels = {name: str(agents[given]) if isinstance(agents, Mapping) else name for given, name in names.items()}
        return Selection(self, labels, columns)
