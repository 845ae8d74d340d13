"""SciPy's distributions as delays. Importing this loads `scipy.stats`."""

import copyreg
from typing import Any

import numpy as np
from scipy import stats

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.delays.base import Law
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.text import spell, spell_call


class SciPyLaw(Law, named=False):
    """A distribution of the classic kind, which has `ppf`, or a random variable of the newer, which has `icdf`."""

    def __init__(self, distribution: Any) -> None:
        self.distribution = distribution
        try:
            least, median = distribution.support()[0], self._inverse_cdf(0.5)
        except TypeError:
            name = getattr(distribution, "name", None) or getattr(distribution, "__name__", type(distribution).__name__)
            raise InputError(f"a delay needs a SciPy distribution with its parameters, and {name} has none") from None
        if "StandardNormal(mu=" in repr(self):  # copied before the mend at the end of this file was in place
            raise InputError(f"copying made SciPy's Normal a standard one, in {self}: give the original to gym.make")
        if np.size(median) != 1:
            raise InputError(
                f"{self} is {np.size(median)} distributions, and a delay is one. For one an arm, use delays.PerArm"
            )
        if np.isnan(least):
            raise InputError(f"{self} has parameters that SciPy does not allow")
        if least < -1e-9:  # a law that was cut at 0 may start a rounding error below it
            raise InputError(f"{self} can give a negative delay: use a distribution that starts at 0 or above")

    def quantile(self, chance: Floats) -> Floats:
        delays = np.asarray(self._inverse_cdf(chance), np.float64)
        if np.isnan(delays).any():
            raise InputError(f"{self} gave a delay that is not a number")
        return delays

    def _inverse_cdf(self, chance: Any) -> Any:
        return self.distribution.ppf(chance) if self._is_classic else self.distribution.icdf(chance)

    @property
    def _is_classic(self) -> bool:
        return hasattr(self.distribution, "ppf")

    def __repr__(self) -> str:
        given = self.distribution
        if not self._is_classic:
            return " ".join(str(given).split())  # a mixture prints on several lines
        if not hasattr(given, "dist"):
            return _family_name(given)
        return spell_call(_family_name(given.dist), list(given.args), given.kwds)


def _family_name(family: Any) -> str:
    """SciPy calls every family that a user makes "Distribution", so those go by their data or their class."""
    given = None if family.name == "Distribution" else family.name
    if isinstance(family, stats.rv_histogram):
        made: Any = family  # SciPy keeps the histogram under no public name
        density = {} if made._density is None else {"density": made._density}
        return spell_call(given or "scipy.stats.rv_histogram", [made._histogram], density)
    if hasattr(family, "xk"):
        return f"{given or 'scipy.stats.rv_discrete'}(values={spell([family.xk, family.pk])})"
    if type(family).__module__.startswith("scipy."):
        return f"scipy.stats.{family.name}"
    return given or type(family).__name__


def _reduce_normal(normal: object) -> tuple[Any, ...]:
    return object.__new__, (stats.Normal,), vars(normal)


# `Normal.__new__` without arguments makes a standard normal. So a copy, such as a worker gets, would turn
# into one. SciPy has had this class since 1.15.
if hasattr(stats, "Normal"):
    copyreg.pickle(stats.Normal, _reduce_normal)
