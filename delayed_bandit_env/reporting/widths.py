"""How wide a figure is printed. Apart from the plots, so that a command can check it without loading matplotlib."""

from delayed_bandit_env import checks

WIDTHS = {"column": 3.25, "page": 6.75}
"""In inches: one column of a two-column paper, and both."""

Width = str | float


def inches(width: Width) -> float:
    if isinstance(width, str):
        return WIDTHS[checks.one_of("width", width, WIDTHS)]
    return checks.number("a figure's width in inches", width, 2, 30)
