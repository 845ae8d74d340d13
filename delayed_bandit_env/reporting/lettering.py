"""Text in a figure: taken literally, and broken into lines that fit. Importing this loads matplotlib."""

import textwrap

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from delayed_bandit_env.reporting.escapes import one_line


def literal(text: str) -> str:
    """Keeps matplotlib from reading a name as mathematics, or hiding it from the legend."""
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def fitted(text: str, inches: float, size: float, lines: int = 3) -> str:
    """Literal, and in at most so many lines of this width."""
    font, text = FontProperties(size=size), one_line(text)
    letters = max(len(text), 8)
    while True:
        parts = textwrap.wrap(text, letters, max_lines=lines, placeholder=" …", break_on_hyphens=False)
        widths = [text_to_path.get_text_width_height_descent(part, font, False)[0] / 72 for part in parts]
        if max(widths, default=0) <= inches or letters <= 8:
            return literal("\n".join(parts))
        letters = max(8, min(letters - 1, int(1.1 * letters * inches / max(widths))))
