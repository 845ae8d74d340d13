"""The methods of NumPy's generator that Numba lacks or leaves unchecked. Each draws the numbers that NumPy draws."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload_method, register_model
from numba.np.random.generator_core import NumPyRandomGeneratorTypeModel

from delayed_bandit_env.compilation.fields import GENERATOR
from delayed_bandit_env.compilation.intrinsics import implements, intrinsic, jitable
from delayed_bandit_env.compilation.kinds import unwrapped


class Mended(types.NumPyRandomGeneratorType):  # type: ignore[misc]
    """The same generator. Its methods are looked up here before they are looked up in Numba."""


register_model(Mended)(NumPyRandomGeneratorTypeModel)
METHODS: set[str] = set()


def _retyped(given: Any, kind: Any, inner: Any) -> Any:
    def codegen(context: Any, builder: Any, _: object, args: Any) -> Any:
        value = context.cast(builder, args[0], given, inner)
        context.nrt.incref(builder, kind, value)
        return value

    return kind(given), codegen


@intrinsic
def mended(_: Any, owner: Any) -> Any:
    """A generator as `Mended`. Anything else that has a method of the same name stays what it is."""
    if unwrapped(owner) == GENERATOR:
        return _retyped(owner, Mended("Mended"), GENERATOR)
    return _retyped(owner, owner, owner)


@intrinsic
def _numbas(_: Any, rng: Mended) -> Any:
    return _retyped(rng, GENERATOR, rng)


def _method(name: str) -> Callable[[Callable[..., Any]], Any]:
    METHODS.add(name)
    return overload_method(Mended, name, strict=False)  # type: ignore[no-any-return]


def _omitted(kind: types.Type) -> bool:
    return kind is None or isinstance(kind, types.Omitted | types.NoneType)


def _shape(parameters: Any, size: Any) -> Any:
    return parameters.shape if size is None else size


@implements(_shape)
def _shape_overload(parameters: types.Type, size: types.Type) -> Callable[..., object] | None:
    return (lambda parameters, size: parameters.shape) if _omitted(size) else lambda parameters, size: size


@_method("integers")
def _integers(
    rng: object,
    low: object,
    high: object = None,
    size: object = None,
    dtype: object = np.int64,
    endpoint: object = False,
) -> Any:
    if _omitted(high):
        return lambda rng, low, high=None, size=None, dtype=np.int64, endpoint=False: _numbas(rng).integers(
            0, low, size, dtype, endpoint
        )
    return lambda rng, low, high=None, size=None, dtype=np.int64, endpoint=False: _numbas(rng).integers(
        low, high, size, dtype, endpoint
    )


@jitable
def _weighted(rng: Any, count: int, p: object, size: int) -> Any:
    edges = np.cumsum(np.asarray(p)) * 1.0
    if len(edges) != count or not (np.asarray(p).min() >= 0 and abs(edges[-1] - 1) <= 1.5e-8):
        raise ValueError("p must have a chance for each choice, none negative, and sum to 1")
    return np.searchsorted(edges / edges[-1], rng.random(size), side="right")


@jitable
def _distinct(rng: Any, count: int, size: int) -> Any:
    """Floyd's sampling and then a shuffle, as in NumPy for all but large samples of large populations."""
    if size > count or (count > 10_000 and size > count // 50):
        raise ValueError("the sample is too large: use rng.permutation")
    chosen = np.empty(size, np.int64)
    for place in range(size):
        drawn = rng.integers(0, count - size + place + 1)
        chosen[place] = count - size + place if drawn in chosen[:place] else drawn
    for place in range(size - 1, 0, -1):
        other = rng.integers(0, place + 1)
        chosen[place], chosen[other] = chosen[other], chosen[place]
    return chosen


@jitable
def _places(rng: Any, count: int, size: int, replace: bool, p: object) -> Any:
    if p is None:
        return rng.integers(0, count, size) if replace else _distinct(rng, count, size)
    if not replace:
        raise ValueError("compiled code cannot choose with p and without replacement: draw one at a time")
    return _weighted(rng, count, p, size)


@_method("choice")
def _choice(rng: object, a: object, size: object = None, replace: object = True, p: object = None) -> Any:
    counted, single = isinstance(a, types.Integer), _omitted(size)
    if counted and single:
        return lambda rng, a, size=None, replace=True, p=None: _places(_numbas(rng), a, 1, replace, p)[0]
    if counted:
        return lambda rng, a, size=None, replace=True, p=None: _places(_numbas(rng), a, size, replace, p)
    if single:
        return lambda rng, a, size=None, replace=True, p=None: a[rng.choice(len(a), None, replace, p)]
    return lambda rng, a, size=None, replace=True, p=None: np.asarray(a)[rng.choice(len(a), size, replace, p)]


@_method("shuffle")
def _shuffle(rng: Any, x: Any, axis: object = 0) -> Any:
    def shuffle_list(rng: Any, x: Any, axis: object = 0) -> None:
        x[:] = [x[place] for place in _numbas(rng).permutation(len(x))]

    return shuffle_list if isinstance(x, types.List) else lambda rng, x, axis=0: _numbas(rng).shuffle(x, axis)


@_method("dirichlet")
def _dirichlet(rng: Any, alpha: Any) -> Any:
    def dirichlet(rng: Any, alpha: Any) -> Any:
        if np.asarray(alpha).max() < 0.1:  # NumPy then breaks sticks instead
            raise ValueError("compiled code needs an alpha of at least 0.1")
        draws = rng.gamma(np.asarray(alpha), 1.0)
        return draws * (1 / draws.sum())

    return dirichlet


# Each law's parameters, and what NumPy requires of them. Numba takes single numbers only, and checks none.
_LAWS = {
    "beta": ("a, b", "a > 0 and b > 0"),
    "binomial": ("n, p", "n >= 0 and 0 <= p <= 1"),
    "exponential": ("scale=1.0", "not scale < 0"),
    "gamma": ("shape, scale=1.0", "not (shape < 0 or scale < 0)"),
    "geometric": ("p", "0 < p <= 1"),
    "laplace": ("loc=0.0, scale=1.0", "not scale < 0"),
    "lognormal": ("mean=0.0, sigma=1.0", "not sigma < 0"),
    "normal": ("loc=0.0, scale=1.0", "not scale < 0"),
    "poisson": ("lam=1.0", "0 <= lam < 1e18"),
    "standard_gamma": ("shape", "not shape < 0"),
    "standard_t": ("df", "df > 0"),
    "uniform": ("low=0.0, high=1.0", "0 <= high - low < np.inf"),
}
_LAW = """
@jitable
def {law}_checked(rng, {names}, size):
    if not ({condition}):
        raise ValueError("rng.{law} needs {condition}")
    return rng.{law}({names}, size)

def {law}_of_numbers(rng, {parameters}, size=None):
    return {law}_checked(_numbas(rng), {names}, size)

def {law}_of_arrays(rng, {parameters}, size=None):
    drawn = np.zeros(_shape({total}, size), np.{dtype})
    arrays = {arrays},
    for place in range(drawn.size):
        drawn.flat[place] = {law}_checked(_numbas(rng), {elements}, None)
    return drawn

def choose(rng, {parameters}, size=None):
    if not any(isinstance(given, types.Array | types.List) for given in [{names}]):
        return {law}_of_numbers
    return {law}_of_arrays
"""


def _add_law(law: str, parameters: str, condition: str) -> None:
    """From text, because the laws differ in their parameters' names, which callers may spell out."""
    names = [parameter.partition("=")[0] for parameter in parameters.split(", ")]
    source = _LAW.format(
        law=law,
        parameters=parameters,
        condition=condition,
        dtype="int64" if law in ("binomial", "geometric", "poisson") else "float64",
        names=", ".join(names),
        total=" + ".join(f"np.asarray({name})" for name in names),
        arrays=", ".join(f"np.asarray({name}) + np.zeros(drawn.shape, np.int64)" for name in names),
        elements=", ".join(f"arrays[{index}].flat[place]" for index in range(len(names))),
    )
    exec(source, scope := dict(globals()))
    _method(law)(scope["choose"])


for _law, _form in _LAWS.items():
    _add_law(_law, *_form)
