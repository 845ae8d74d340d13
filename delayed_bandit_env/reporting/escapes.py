"""Keeps a user's text as text in CSV, Markdown and LaTeX."""

import csv
import io
import re
import unicodedata
from typing import Any

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau upsilon phi chi psi omega"
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\textasciitilde{}", "|": r"\textbar{}", "`": r"\`{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", '"': r"\texttt{\char34}"},
    # From the mathematical fonts, because the text fonts' own are bitmaps (Type 3) in a small TeX installation.
    **{"±": r"$\pm$", "†": r"$^\dagger$", "λ": r"$\lambda$", "\u2013": r"\textendash{}", "\u2014": r"\textemdash{}"},
    **{unicodedata.lookup(f"greek small letter {name}"): f"$\\{name}$" for name in _GREEK.split()},
    **{
        unicodedata.lookup(f"greek capital letter {name.replace('mb', 'm')}"): f"$\\{name}$"
        for name in _CAPITALS.split()
    },
}
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]|[ßøØæÆœŒłŁ]")


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def as_csv(rows: list[list[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    stream = io.StringIO()
    for row in rows:
        cells = [re.sub(r"^(?=\s*[-=+@])", "'", one_line(cell)) if isinstance(cell, str) else cell for cell in row]
        csv.writer(stream, lineterminator="\n").writerow(cells)
    return stream.getvalue()


def as_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$!#@]|:(?=/)|(?<=www)\.", r"\\\g<0>", one_line(text))


def as_latex(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", one_line(text))))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # doubled, they would join into a dash or a quotation mark


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    if character < "\u0180" and _ACCENTED.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    # pdfLaTeX stops at a character that it does not know. XeLaTeX and LuaLaTeX, which have \Umathchar, take any.
    return rf"\ifdefined\Umathchar {character}\else(U+{ord(character):04X})\fi{{}}"
