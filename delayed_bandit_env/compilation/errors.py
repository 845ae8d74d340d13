"""Says where a class cannot be compiled, and how to mend it."""

import linecache
import re
from typing import Protocol

from delayed_bandit_env.checks import InputError

OR_INTERPRET = "or remove the class's @compilable mark to run it interpreted"
UNKNOWN_LAYOUT = "this version of {} lays out {} in a way that delayed-bandit-env does not know: install an earlier one"

# What Numba says, or what the line holds, and the mend for it. The first that fits is shown.
_MENDS = {
    r"\bkey ?=": "Write the search as a loop, or use np.argmax or np.argsort",
    r"no attribute 'args'.* [-+*/]= ": "Integers cannot take floats. Make it of floats",
    r"Invalid use of getiter": "A loop needs items of one type. Give each object a field of its own",
    r"use of yield|generator expr": "Put square brackets around the generator expression",
    r"Cannot cast none|Cannot cast Optional": "Annotate the field with `| None`",
    r"_cast\(|\.get\(": "Give the dict, and any default of `get`, values of one type. Annotate the dict with it",
    r"(setitem\(|cast |modify )readonly": "A global or a class's array cannot change: keep a .copy() in a field",
    r"Cannot cast array\(.*, [AF]\)": "Store np.ascontiguousarray(...) of it",
    r"Cannot cast|Cannot unify": "Give the field or variable values of one type, and annotate a field with it",
    r"(?i)Cannot resolve setattr|Unknown attribute .* of type \w+_[0-9a-f]{24}": (
        "Annotate the field in the class body, and set it in __init__ or reset"
    ),
    r"type of empty list|list\(undefined\)|imprecise": "Keep the empty container in an annotated field",
    r"(?s)Untyped global name.*class '(list|dict|set)'": "Make the global a tuple or an array, or keep it in a field",
    r"multivariate_normal": "Write mean + np.linalg.cholesky(cov) @ rng.standard_normal(len(mean))",
    r"(?i)re-entrant|recursi": "A method cannot call itself. Use a loop, or a function outside the class",
    r"function (eq|ne)>": "Compare the fields one by one",
}


class CompileError(InputError):
    """A class marked `@compilable` cannot be compiled, or would not do compiled what it does interpreted."""


class Place(Protocol):
    @property
    def filename(self) -> str: ...
    @property
    def line(self) -> int: ...


def at(place: Place, fault: str) -> str:
    """`fault` ends with its mend."""
    return f"{place.filename}, line {place.line}: {fault}, {OR_INTERPRET}"


def explain(place: Place, complaint: str) -> CompileError:
    """The gist of Numba's many pages about one line, with a mend."""
    plain = re.sub(r"\x1b\[[0-9;]*m", "", complaint)
    innermost = plain.rpartition("Failed in nopython mode pipeline")[2].split("\n", 1)[-1]
    cause = " ".join(re.split(r'\nFile "|During:|There are \d+ candidate', innermost)[0].split())
    code = linecache.getline(place.filename, place.line).strip()
    mends = (mend for pattern, mend in _MENDS.items() if re.search(pattern, f"{cause} {code}"))
    mend = next(mends, "Write the line with what Numba supports")
    cause = re.sub(r"_[0-9a-f]{24}\b|<iv=None>|reflected ", "", cause).rstrip(".")
    return CompileError(at(place, f"cannot compile {f'`{code}`' if code else 'it'}: {cause:.400}. {mend}"))
