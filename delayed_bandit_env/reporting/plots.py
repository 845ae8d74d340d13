"""The plots' shared look. Each is drawn at the size at which it is printed. Importing this loads matplotlib."""

import io
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from delayed_bandit_env.files import picture_format, write_atomically
from delayed_bandit_env.reporting.lettering import fitted, literal
from delayed_bandit_env.reporting.statistics import Estimate
from delayed_bandit_env.reporting.widths import Width, inches

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
DASHES = ("-", "--", "-.", (0, (4, 1, 1, 1, 1, 1)))
LARGE, SMALL = 8, 7
"""Points, for titles and axis labels, and for all other text."""
_NARROWEST_PANEL = 2.6
_NO_TYPE_3: Any = {"pdf.fonttype": 42, "ps.fonttype": 42}


class PrintFigure(Figure):
    """Embeds TrueType fonts, also when its user saves it. Publishers refuse matplotlib's default, Type 3."""

    foot = 0.0
    """Inches kept free at the bottom, for a legend or notes."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.rc_context(_NO_TYPE_3):
            super().savefig(*args, **options)

    def get_tightbbox(self, *args: Any, **options: Any) -> Bbox:
        """With the foot, which a notebook or `bbox_inches="tight"` would otherwise crop."""
        box = super().get_tightbbox(*args, **options)
        return Bbox.union([box, self.bbox_inches]) if self.foot else box

    def keep_free(self, foot: float) -> None:
        """The figure grows, so that its panels keep their size."""
        height = self.get_figheight() - self.foot + foot
        self.foot = foot
        self.set_figheight(height)
        self.set_layout_engine("constrained", rect=(0, foot / height, 1, 1 - foot / height))


def styles() -> Iterator[dict[str, Any]]:
    """Neighbours differ in dashes too, for a print in grey."""
    return ({"linestyle": line, "color": colour} for line, colour in zip(cycle(DASHES), cycle(COLOURS)))


def new_axes(on_screen: bool = False, width: Width = "column") -> Any:
    return grid(1, 1, width, on_screen=on_screen)[1][0]


def grid(
    panels: int, columns: int, width: Width = "column", height: float | None = None, on_screen: bool = False
) -> tuple[PrintFigure, list[Any]]:
    """`width` is the figure's and `height` a panel's. Panels that do not fit side by side are stacked."""
    across = inches(width)
    columns = max(1, min(columns, panels, int(across / _NARROWEST_PANEL)))
    rows = -(-panels // columns)
    height = height or (1 + 0.4 * across / columns) * (1 if rows == 1 else 0.8)
    options: Any = {"figsize": (across, height * rows), "dpi": 200, "layout": "constrained"}
    figure: Any
    if on_screen:
        from matplotlib import pyplot

        figure = pyplot.figure(FigureClass=PrintFigure, **options)
    else:
        figure = PrintFigure(**options)
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(panels)]
    for ax in axes:
        ax.set_prop_cycle(color=COLOURS * len(DASHES), linestyle=DASHES * len(COLOURS))
        ax.tick_params(which="both", labelsize=SMALL, width=0.6, pad=2)
        ax.locator_params(axis="x", nbins=int(2 * across / columns) - 1)  # room for numbers of five digits
        ax.spines[:].set_linewidth(0.6)
        for axis in (ax.xaxis, ax.yaxis):
            axis.label.set_size(LARGE)
            axis.get_offset_text().set_size(SMALL)
    return figure, axes


def label(ax: Any, title: str, x: str, y: str) -> None:
    """In the size of the axes' own labels, so that a user's axes keep their look."""
    size, room = ax.xaxis.label.get_size(), _room(ax)
    ax.set_title(fitted(title, room, size), fontsize=size, pad=4)
    ax.set(xlabel=fitted(x, room, size), ylabel=literal(y))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.2, linewidth=0.6)


def draw_band(ax: Any, x: Any, curve: Estimate, name: str, **style: Any) -> Any:
    name = fitted(name, _room(ax), ax.xaxis.label.get_size() * SMALL / LARGE)
    (line,) = ax.plot(x, curve.mean, label=name, **{"linewidth": 1.1, **style})
    ax.fill_between(x, curve.low, curve.high, color=line.get_color(), alpha=0.15, linewidth=0)
    return line


def slant_ticks(ax: Any) -> None:
    """For names along the x-axis, which would run into each other."""
    for text in ax.get_xticklabels():
        text.set(rotation=25, horizontalalignment="right", rotation_mode="anchor")
    if isinstance(ax.figure, PrintFigure):
        ax.figure.set_figheight(ax.figure.get_figheight() + 0.35)


def panel_legend(ax: Any, **place: Any) -> Any:
    size = ax.xaxis.label.get_size() * SMALL / LARGE
    return ax.legend(frameon=False, fontsize=size, labelspacing=0.25, columnspacing=1.2, handlelength=2.4, **place)


def legend(ax: Any) -> None:
    """Under the whole figure, where it hides no curve, in as many columns as fit. A user's figure keeps its layout."""
    figure = ax.figure
    if not isinstance(figure, PrintFigure):
        panel_legend(ax)
        return
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 0), "bbox_transform": figure.transFigure}
    for columns in (4, 3, 2, 1):
        box = panel_legend(ax, ncols=columns, borderaxespad=0, **place)
        extent = box.get_window_extent()
        if extent.width <= 0.98 * figure.bbox.width:
            break
    box.set_in_layout(False)
    figure.keep_free(extent.height / figure.dpi)


def footnotes(ax: Any, notes: list[str]) -> None:
    """At the very bottom of a `PrintFigure`, under any legend."""
    if not notes:
        return
    figure = ax.figure
    lines = "\n".join(fitted(note, figure.get_figwidth() - 0.15, SMALL, lines=5) for note in notes)
    text = figure.text(0, 0, lines, fontsize=SMALL, va="bottom")
    height = text.get_window_extent().height / figure.dpi + 0.08
    figure.keep_free(figure.foot + height)
    text.set_position((0.05, 0.04) / figure.get_size_inches())
    if ax.get_legend():
        ax.get_legend().set_bbox_to_anchor((0.5, height / figure.get_figheight()), figure.transFigure)


def save(figure: Any, path: str | Path | None) -> None:
    """Does nothing without a path."""
    if path is None:
        return
    picture = io.BytesIO()
    with matplotlib.rc_context(_NO_TYPE_3):  # the figure may be a user's
        figure.figure.savefig(picture, format=picture_format(Path(path)), dpi=300)
    write_atomically(Path(path), picture.getvalue())


def _room(ax: Any) -> float:
    """About how many inches wide the axes will be, once they are laid out."""
    place = ax.get_subplotspec()
    share = len(place.colspan) / place.get_gridspec().ncols if place else ax.get_position().width
    return float(max(1, share * ax.figure.bbox.width / ax.figure.dpi - 0.65))
