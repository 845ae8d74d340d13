"""The regrets that a result holds, by their names there and in prose."""

from delayed_bandit_env import checks

REGRETS = {"pseudo_regret": "pseudo-regret", "dynamic_regret": "dynamic regret", "regret": "regret"}
CURVES = {"pseudo_regret": "regret_curves", "dynamic_regret": "dynamic_curves"}


def field_of(regret: str) -> str:
    """Either spelling will do, so that a board's `measure` can be passed on."""
    spelt = [name for name, prose in REGRETS.items() if prose == regret]
    return spelt[0] if spelt else checks.one_of("regret", regret, REGRETS)
