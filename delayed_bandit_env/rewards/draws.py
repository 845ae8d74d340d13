"""A reward of a built-in law is worked out only when its arm is pulled, so a step costs the same for any
number of arms. It is still fixed in advance: it is a function of the tape's key, the step and the arm."""

import math
from typing import Any

from delayed_bandit_env.compilation import cold, hot
from delayed_bandit_env.compilation.primitives import unsigned
from delayed_bandit_env.processes.noise import bits, uniform

BERNOULLI, GAUSSIAN, BETA, TABLE = range(4)


@hot
def succeeds(chance: Any, key: Any, index: Any) -> Any:
    return uniform(key, unsigned(index)) < chance


@hot
def draw_reward(law: int, mean: float, spread: float, key: int, index: int) -> float:
    if law == BERNOULLI:
        return 1.0 if succeeds(mean, key, index) else 0.0
    own_key = bits(key, unsigned(index))
    return mean + spread * _standard_normal(own_key) if law == GAUSSIAN else _beta(mean, spread, own_key)


@cold
def _standard_normal(key: int) -> float:
    """Box and Muller (1958)."""
    radius = math.sqrt(-2 * math.log(uniform(key, unsigned(1))))
    return radius * math.cos(2 * math.pi * uniform(key, unsigned(2)))


@cold
def _beta(mean: float, concentration: float, key: int) -> float:
    """Algorithm BA of Cheng (1978): rejection from a log-logistic law, with at most four tries on average."""
    a, b = mean * concentration, (1 - mean) * concentration
    if min(a, b) < 1e-9:
        return mean
    slope = min(a, b) if min(a, b) <= 1 else math.sqrt((2 * a * b - a - b) / (a + b - 2))
    index = 1
    while True:
        first, second = uniform(key, unsigned(index)), uniform(key, unsigned(index + 1))
        log_ratio = math.log(first / (1 - first)) / slope
        log_odds = log_ratio + math.log(a / b)
        log_rest = -max(log_odds, 0.0) - math.log1p(math.exp(-abs(log_odds)))  # of 1 - reward
        density = (a + b) * (math.log((a + b) / b) + log_rest) + (a + slope) * log_ratio
        if density >= math.log(4 * first * first * second):
            return min(math.exp(log_odds + log_rest), 1.0)
        index += 2
