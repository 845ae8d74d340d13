"""What a board knows of the agents that come with the package."""

import functools
from typing import NamedTuple

from delayed_bandit_env.baselines import BASELINES, agents_by_algorithm
from delayed_bandit_env.players import as_player
from delayed_bandit_env.suites import SUITES


class Reference(NamedTuple):
    algorithm: str | None
    """Of a published algorithm on `core-v2`, its name, which its two settings share."""
    tuned: bool
    checked: bool
    """False if its rule was not checked against its paper."""


@functools.cache
def lineup(suite: str) -> dict[str, Reference]:
    """By each reference agent's name. Empty for a suite that is not built in."""
    known = {
        text: Reference(name, place > 0, BASELINES[name].is_checked(text))
        for name, texts in agents_by_algorithm().items()
        for place, text in enumerate(texts)
    }
    texts = SUITES[suite].reference if suite in SUITES else ()
    return {
        as_player(text).name: known.get(text, Reference(None, tuned=False, checked="sdb(" not in text))
        for text in texts
    }
