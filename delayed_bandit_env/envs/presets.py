"""The arguments of each registered environment. Every one is a preset of the same game."""

from collections.abc import Callable
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.delays import ByReward, Delay, Never, as_delay
from delayed_bandit_env.delays.forms import DelayLike
from delayed_bandit_env.delays.window import within_window
from delayed_bandit_env.game.bandit import Bandit, SimulatedBandit
from delayed_bandit_env.processes.arm_values import ArmValues
from delayed_bandit_env.rewards import Bernoulli, Beta, Between, Gaussian, RewardsLike


def _means(means: ArmValues, n_arms: int | None, default: tuple[float, ...] = (0.8, 0.9), most: float = 1) -> Any:
    if means is not None:
        return means
    return default if n_arms is None else Between(0, most)


def bandit(
    rewards: RewardsLike = "bernoulli([0.8, 0.9])",
    delay: DelayLike = 75,
    horizon: int | None = None,
    shuffle: bool = False,
    update_every: int = 1,
) -> Bandit:
    """Any reward process with any delay process."""
    return SimulatedBandit(rewards, delay, horizon, shuffle, update_every)


def bernoulli(
    means: Any = None,
    n_arms: int | None = None,
    delay: Any = 75,
    horizon: int = 1000,
    shuffle: bool = False,
    update_every: int = 1,
) -> Bandit:
    """Rewards of 0 or 1. The defaults are the thesis's experiment."""
    return SimulatedBandit(Bernoulli(_means(means, n_arms), n_arms), delay, horizon, shuffle, update_every)


def beta(
    means: Any = None,
    n_arms: int | None = None,
    concentration: float = 4,
    delay: Any = 75,
    horizon: int = 1000,
    shuffle: bool = False,
    update_every: int = 1,
) -> Bandit:
    """Continuous rewards in [0, 1]."""
    return SimulatedBandit(Beta(_means(means, n_arms), n_arms, concentration), delay, horizon, shuffle, update_every)


def gaussian(
    means: Any = None,
    n_arms: int | None = None,
    sd: float = 1,
    delay: Any = 75,
    horizon: int = 1000,
    shuffle: bool = False,
    update_every: int = 1,
) -> Bandit:
    """Unbounded normal rewards."""
    return SimulatedBandit(Gaussian(_means(means, n_arms), n_arms, sd), delay, horizon, shuffle, update_every)


def adversarial(
    rewards: RewardsLike = "switching",
    delay: DelayLike = 75,
    horizon: int | None = None,
    shuffle: bool = False,
    update_every: int = 1,
) -> Bandit:
    """A named sequence (switching, late_start, blocks, drifting), or your table of steps by arms."""
    return SimulatedBandit(rewards, delay, horizon, shuffle, update_every)


def conversion(
    means: Any = None,
    n_arms: int | None = None,
    delay: DelayLike = "geometric(500)",
    window: int | None = 1000,
    horizon: int = 10_000,
    shuffle: bool = False,
    update_every: int = 1,
) -> Bandit:
    """A success is reported late, within the window; a failure when it closes, or never without one."""
    if window is None:
        delays: Delay = ByReward(success=delay, failure=Never())
    else:
        delays = within_window(as_delay(delay), checks.whole("window", window))
    rates = _means(means, n_arms, default=(0.1, 0.05, 0.03), most=0.1)
    return SimulatedBandit(Bernoulli(rates, n_arms), delays, horizon, shuffle, update_every)


def replay(
    log: object = None,
    method: str = "queue",
    delay: DelayLike | None = None,
    update_every: int | str = 1,
    horizon: int | None = None,
    rescale: bool = False,
    **columns: object,
) -> Bandit:
    """Your log, as a file, a data frame or a `Log`; by default a made-up one. `read_log` lists the columns."""
    from delayed_bandit_env import logs  # reading a log loads Polars

    return logs.ReplayBandit(logs.as_log(log, **columns), method, delay, update_every, horizon, rescale)


PRESETS: dict[str, Callable[..., Bandit]] = {
    "DelayedBandit-v0": bandit,
    "DelayedBernoulli-v0": bernoulli,
    "DelayedBeta-v0": beta,
    "DelayedGaussian-v0": gaussian,
    "DelayedAdversarial-v0": adversarial,
    "DelayedConversion-v0": conversion,
    "DelayedReplay-v0": replay,
}
