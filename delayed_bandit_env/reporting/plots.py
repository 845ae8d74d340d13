"""The plots' shared look. Importing this loads matplotlib."""

import io
import textwrap
from collections.abc import Iterator
from itertools import cycle, product
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from delayed_bandit_env.files import picture_format, write_atomically
from delayed_bandit_env.reporting.statistics import Estimate

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")


def styles() -> Iterator[dict[str, Any]]:
    return cycle({"linestyle": line, "color": colour} for line, colour in product(["-", "--", ":", "-."], COLOURS))


def literal(text: str) -> str:
    """Keeps matplotlib from reading a name as mathematics, or hiding it from the legend."""
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def new_axes(on_screen: bool = False) -> Any:
    if not on_screen:
        return grid(1, 1, size=(7, 4.5))[1][0]
    from matplotlib import pyplot

    return pyplot.figure(figsize=(7, 4.5), layout="constrained").subplots()


def grid(panels: int, columns: int, size: tuple[float, float] = (4.6, 3.4)) -> tuple[Figure, list[Any]]:
    columns = min(columns, panels)
    rows = -(-panels // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(panels)]


def label(ax: Any, title: str, x: str, y: str) -> None:
    ax.set_title(literal(textwrap.fill(title, 75)), fontsize=10)
    ax.set(xlabel=literal(x), ylabel=literal(y))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.2)


def draw_band(ax: Any, x: Any, curve: Estimate, name: str, **style: Any) -> Any:
    (line,) = ax.plot(x, curve.mean, label=literal(name), **style)
    ax.fill_between(x, curve.low, curve.high, color=line.get_color(), alpha=0.15, linewidth=0)
    return line


def save(figure: Any, path: Any) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format=picture_format(Path(path)), dpi=100)
    write_atomically(Path(path), picture.getvalue())
