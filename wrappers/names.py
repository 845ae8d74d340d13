"""Agents by name: `sbbd(klucb(c=0))` or `my_module:MyAgent`, and the name of an agent."""

import importlib
import inspect
import math
from collections.abc import Callable
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.agents import AGENTS, POLICIES
from delayed_bandit_env.agents.models import Predictor, TrainedModel, is_model, load_model
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.text import build, parse, spell_call
from delayed_bandit_env.wrappers.adapters import adapt
from delayed_bandit_env.wrappers.delay_wrapper import DelayWrapper
from delayed_bandit_env.wrappers.sdb import BoundedSurplus
from delayed_bandit_env.wrappers.sources import AGENT_METHODS, Remade, is_factory, prototype, require_methods


def _sbbd(base: Any, prior: Any = None) -> DelayWrapper:
    """One base, fed from a queue for each arm."""
    return DelayWrapper(base, "sbbd", prior=prior)


def _abbd(base: Any) -> DelayWrapper:
    """As many copies of the base as there are rewards outstanding."""
    return DelayWrapper(base, "abbd")


def _sdb(base: Any, heuristic: Any = None, rule: Any = None, update_every: int = 1, prior: Any = None) -> Any:
    """SBBD's queues, with a heuristic agent steering what is played."""
    return DelayWrapper(base, "sdb", heuristic=heuristic, rule=rule, update_every=update_every, prior=prior)


WRAPPERS: dict[str, Callable[..., Any]] = {"sbbd": _sbbd, "abbd": _abbd, "sdb": _sdb}
_CLASSES = {**AGENTS, **POLICIES, "bounded-surplus": BoundedSurplus}
_NAMES = {cls: name for name, cls in _CLASSES.items()}
_SHOWN_ONLY_IF_CHANGED = {"bonus", "variance", "fixed_horizon", "update_every"}


def parse_agent(text: str, *, imports: bool = True) -> Any:
    """With `imports=False`, a name such as `my_module:MyAgent` is refused before anything is imported."""

    def lookup(name: str) -> Callable[..., Any]:
        if ":" not in name:
            known: dict[str, Callable[..., Any]] = {**_CLASSES, **WRAPPERS}
            return known[checks.one_of("agent", name.lower().replace("_", "-"), known)]
        if not imports:
            raise InputError(f"{name!r} is code outside this package")
        return (lambda: load_model(name)) if name.startswith("sb3:") else _imported(name)

    if imports and text.startswith("sb3:"):
        return load_model(text)
    return parse(text, lookup)


def as_player(source: Any) -> Any:
    """Anything that `evaluate` takes, as an agent's prototype or a `Predictor`."""
    if isinstance(source, str):
        source = parse_agent(source)
    if isinstance(source, Predictor):
        return source
    if is_model(source):
        return TrainedModel(source)
    if callable(source) and not is_factory(source) and not hasattr(source, "act"):
        return Predictor(source)
    return as_agent(source)


def as_agent(source: Any) -> Any:
    """A private prototype of an agent that is given as text, an instance, a class or a factory."""
    agent = prototype(adapt(parse_agent(source) if isinstance(source, str) else source))
    if hasattr(agent, "update") and not hasattr(agent, "observe"):
        name = name_of(agent)
        raise InputError(
            f"{name} is a non-delayed policy. Wrap it: DelayWrapper(policy, mode='sbbd') for stochastic"
            f" rewards or mode='abbd' for adversarial ones; in text, 'sbbd({name})' or 'abbd({name})'"
        )
    require_methods(agent, "an agent", AGENT_METHODS)
    return agent


def name_of(agent: Any) -> str:
    """For a built-in agent, text that parses back to it (prior data aside)."""
    if isinstance(agent, Remade):
        return name_of(agent.product)
    if type(agent) is DelayWrapper:
        return _wrapper_name(agent)
    if type(agent) in _NAMES:
        return spell_call(_NAMES[type(agent)], [], settings_of(agent))
    if isinstance(own := getattr(agent, "name", None), str):
        return own
    return spell_call(type(agent).__name__, [], settings_of(agent))


def source_of(agent: Any) -> str | None:
    """Text that builds exactly this agent without importing anything, if there is any."""
    if type(agent) is DelayWrapper:
        queues = getattr(agent.method, "queues", agent.method)
        parts = [agent.base, *([agent.method.heuristic, agent.method.rule] if agent.mode == "sdb" else [])]
        built_in = all(map(source_of, parts)) and not len(getattr(queues, "prior_arms", ()))
        return name_of(agent) if built_in else None
    return name_of(agent) if type(getattr(agent, "product", agent)) in _NAMES else None


def settings_of(agent: Any) -> dict[str, Any]:
    """The constructor's arguments that the agent keeps, as plain values, under their own names."""
    agent = agent.product if isinstance(agent, Remade) else agent
    return {
        name: value
        for name, parameter in inspect.signature(type(agent)).parameters.items()
        if isinstance(value := getattr(agent, name, None), int | float | str)
        and value not in (math.inf, -math.inf)
        and not (type(agent) in _NAMES and name in _SHOWN_ONLY_IF_CHANGED and value == parameter.default)
    }


def _wrapper_name(wrapper: DelayWrapper) -> str:
    parts, method = [name_of(wrapper.base)], wrapper.method
    if wrapper.mode == "sdb":
        parts.append(name_of(method.heuristic))
        if (rule := name_of(method.rule)) != name_of(BoundedSurplus()):
            parts.append(f"rule={rule}")
        if method.update_every != 1:
            parts.append(f"update_every={method.update_every}")
        method = method.queues
    if rows := len(getattr(method, "prior_arms", ())):
        parts.append(f"prior of {rows} rows")
    return f"{wrapper.mode}({', '.join(parts)})"


def load_object(name: str) -> Any:
    """What `my_module:name` stands for."""
    module, _, attribute = name.partition(":")
    try:
        found: Any = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load {name}: {error}") from None
    return found


def _imported(name: str) -> Callable[..., Any]:
    found = load_object(name)

    def construct(*args: Any, **kwargs: Any) -> Any:
        if not (args or kwargs or is_factory(found)):
            return found  # an instance, or a function of observations
        return prototype(lambda: build(name, found, *args, **kwargs))

    return construct
