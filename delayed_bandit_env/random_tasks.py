"""The random family: the one ground on which agents are tuned and trained, so that no suite has to be."""

import numpy as np
from numpy.random import Generator

from delayed_bandit_env import checks
from delayed_bandit_env.suites import Task

FAMILIES = ("stochastic", "biased", "changing")
LONGEST = 100_000


def random_task(number: int) -> Task:
    """Task `number` of the random family. The three families of `core-v2` take turns.

    It has 2 to 200 arms and 200 to 100,000 steps, and a typical delay of 0.3% to 20% of its horizon.

    >>> [random_task(number).family for number in range(3)]
    ['stochastic', 'biased', 'changing']
    """
    rng, family = np.random.default_rng(checks.whole("a task's number", number)), FAMILIES[number % 3]
    n_arms = _draw_arms(rng)
    horizon = round(log_uniform(rng, max(200, 10 * n_arms), LONGEST))
    if family == "changing":
        rewards = changing_rewards(rng, n_arms, horizon)
    else:
        rewards = steady_rewards(rng, n_arms, may_be_continuous=family == "stochastic")
    scale = log_uniform(rng, 0.003, 0.2) * horizon
    delay = (biased_delay if family == "biased" else plain_delay)(rng, scale, n_arms)
    return Task(f"task-{number}", rewards, horizon, delay, family)


def arms_of(number: int) -> int:
    """How many that task has, at a fraction of its cost."""
    return _draw_arms(np.random.default_rng(number))


def _draw_arms(rng: Generator) -> int:
    return int(round(2 * 100 ** (rng.random() ** 1.4), 0))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _band(rng: Generator, narrowest: float) -> str:
    width = log_uniform(rng, narrowest, 1)
    low = rng.uniform(0, 1 - width)
    return f"between({low:.3f}, {min(low + width, 1):.3f})"


def changing_rewards(rng: Generator, n_arms: int, horizon: int) -> str:
    every = round(horizon / log_uniform(rng, 1, 12))
    parts = rng.random((rng.integers(2, 7), n_arms)) * log_uniform(rng, 0.1, 1)
    forms = [
        f"jumping({_band(rng, 0.3)}, {n_arms}, {every})",
        f"jumping({_band(rng, 0.3)}, {n_arms}, {every}, together=false)",
        f"piecewise({parts.round(3).tolist()})",
        f"seasonal({n_arms})",
        f"tide({n_arms})",
    ]
    return forms[rng.choice(len(forms), p=[0.3, 0.3, 0.2, 0.1, 0.1])]


def steady_rewards(rng: Generator, n_arms: int, may_be_continuous: bool) -> str:
    other = "beta" if may_be_continuous else "band"
    kind = rng.choice(["band", "rare", "ladder", "needle", other], p=[0.35, 0.2, 0.15, 0.15, 0.15])
    band = f"{_band(rng, 0.1)}, {n_arms}"
    if kind == "band":
        return f"bernoulli({band})"
    if kind == "beta":
        return f"beta({band}, concentration={log_uniform(rng, 1, 30):.1f})"
    if kind == "rare":
        return f"bernoulli(around({log_uniform(rng, 0.005, 0.15):.4f}, {rng.uniform(0.2, 0.8):.2f}), {n_arms})"
    best = rng.uniform(0.05, 0.97)
    gap = min(log_uniform(rng, 0.06, 0.6) * np.sqrt(best * (1 - best)), 0.8 * best)
    rest = (
        np.full(n_arms - 1, best - gap)
        if kind == "needle"
        else np.linspace(best - gap, max(best - 4 * gap, 0), n_arms - 1)
    )
    return f"bernoulli({[round(float(mean), 3) for mean in [best, *rest]]})"


def simple_delay(rng: Generator, scale: float) -> str:
    steps = max(1, round(scale))
    return str(
        rng.choice(
            [
                f"constant({steps})",
                f"uniform(0, {2 * steps})",
                f"exponential({steps})",
                f"geometric({steps})",
                f"poisson({steps})",
                f"normal({steps}, {steps / 4})",
                f"lognormal({steps / 2}, {rng.uniform(0.5, 2):.1f})",
                f"pareto({rng.uniform(0.4, 2):.1f}, {steps / 3:.1f})",
            ]
        )
    )


def plain_delay(rng: Generator, scale: float, n_arms: int) -> str:
    steps, inner = max(1, round(scale)), simple_delay(rng, scale)
    forms = [
        inner,
        "constant(0)",
        f"batch({steps})",
        f"batched({inner}, {steps})",
        f"lossy({inner}, {rng.uniform(0.1, 0.8):.2f})",
        f"lossy({inner}, between(0, {rng.uniform(0.3, 0.95):.2f}))",
        f"censored(exponential({steps}), {steps})",
        f"markov({steps // 20}, {2 * steps}, stay={steps})",
        f"per_arm({', '.join(str(round(scale * log_uniform(rng, 0.1, 3))) for _ in range(n_arms))})",
    ]
    return str(rng.choice(forms, p=[0.35, 0.05, 0.15, 0.05, 0.08, 0.1, 0.05, 0.09, 0.08]))


def biased_delay(rng: Generator, scale: float, n_arms: int) -> str:
    window, quick = max(2, round(scale * rng.uniform(1, 3))), simple_delay(rng, scale / 2)
    early, late = [
        (f"capped({quick}, {window})", str(window)),
        (quick, "never"),
        (simple_delay(rng, scale / log_uniform(rng, 2, 20)), simple_delay(rng, scale)),
    ][rng.choice(3, p=[0.4, 0.25, 0.35])]
    forward, backward = f"by_reward({early}, {late})", f"by_reward({late}, {early})"
    forms = [
        forward,
        backward,
        f"lossy({forward}, {rng.uniform(0.1, 0.5):.2f})",
        f"lossy({rng.choice([forward, backward])}, between(0, {rng.uniform(0.3, 0.95):.2f}))",
        f"batched({forward}, {max(1, round(scale / 2))})",
        f"per_arm({', '.join(rng.choice([forward, backward], n_arms))})",
    ]
    return str(rng.choice(forms, p=[0.42, 0.22, 0.08, 0.11, 0.07, 0.1]))
