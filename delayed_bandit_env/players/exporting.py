"""Turns a trained network that scores one arm's row into a compiled `Learned` agent."""

import contextlib
import json
from pathlib import Path
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.agents.learned import Learned
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.players.model_files import load_model
from delayed_bandit_env.players.models import TrainedModel, as_trained_model, is_model
from delayed_bandit_env.players.tensors import is_torchs

_SHAPE = "a torch nn.Sequential of Linear layers with a ReLU between each two, from one arm's row to one score"


def export(
    model: Any,
    path: str | Path | None = None,
    *,
    hold: float | None = None,
    temperature: float | None = None,
    informed: bool | None = None,
    made_by: str = "",
) -> Learned:
    """The agent that plays by the network's scores. It runs compiled, and needs no torch.

    Args:
        model: a Stable-Baselines3 model with `TaskPolicy`, or a torch `nn.Sequential` of `Linear` and `ReLU` layers
            from one arm's row of `observation="arms"` to one score.
        path: a JSON file to write, which is then the agent `learned:policy.json`.
        hold: the one that it was trained with. A Stable-Baselines3 model knows its own.
        temperature: arms are drawn in proportion to exp(score / temperature), and at 0 the best is played. By default
            a `TaskPolicy`'s own, and else 1, as in training.
        informed: False if it was trained on the random family alone. By default it is informed, unless it is a
            Stable-Baselines3 model that shows this.
        made_by: a note for the file, such as the command and its seed.
    """
    from delayed_bandit_env.agents.weights import read_weights  # gym.make need not wait for pydantic

    if isinstance(model, str) and model.startswith("sb3:"):
        model = load_model(model)
    if is_model(model):
        trained = as_trained_model(model)
        model = _actor_of(trained)
        if temperature is None:
            temperature = 0.0 if trained.deterministic else trained.policy.temperature
        hold, informed = (
            trained.setup.hold if hold is None else hold,
            trained.informed if informed is None else informed,
        )
    layers = [{"weights": _spelt(own.weight), "biases": _biases(own)} for own in _linear_layers(model)]
    if hold is None:
        raise InputError("a network does not show the hold that it was trained with: pass hold=, or hold=0 for none")
    content = {
        "made_by": made_by,
        "informed": True if informed is None else checks.flag("informed", informed),
        "hold": checks.number("hold", hold, 0, checks.MAX_HOLD),
        "temperature": 1.0 if temperature is None else checks.number("temperature", temperature, 0, 1e6),
        "layers": layers,
    }
    content = read_weights(content).model_dump()
    if path is not None:
        try:
            if Path(path).is_file() and not _holds_weights(Path(path)):
                raise InputError(f"{path} exists, and does not hold exported weights: name another file")
            write_atomically(Path(path), json.dumps(content, separators=(",", ":")) + "\n")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
    return Learned(content)


def _holds_weights(path: Path) -> bool:
    from delayed_bandit_env.agents.weights import read_weights

    with contextlib.suppress(InputError):
        return bool(read_weights(path))
    return path.stat().st_size == 0


def _actor_of(model: TrainedModel) -> Any:
    if model.statistics or model.is_wrapped:
        raise InputError(
            "this model was trained on normalised or wrapped observations, and an exported agent sees the rows as they"
            " are. Score the model itself"
        )
    if not model.scores_arms_alike:
        raise InputError(
            f"only a TaskPolicy scores each arm from its own row, and this model has {type(model.policy).__name__}."
            " Score the model itself"
        )
    return model.policy.mlp_extractor.actor


def _linear_layers(network: Any) -> list[Any]:
    if not is_torchs(network, "nn", "Module"):
        raise InputError(f"export takes a model with TaskPolicy, or {_SHAPE}, not {network!r:.80}")
    from torch import nn

    if any(own._forward_hooks or own._forward_pre_hooks for own in network.modules()):
        raise InputError("this network has forward hooks, which plain weights cannot hold. Score it as a TrainedPolicy")

    def opened(module: Any) -> list[Any]:
        if type(module).forward is nn.Sequential.forward:
            return [layer for part in module for layer in opened(part)]
        return [] if type(module) in (nn.Identity, nn.Dropout) else [module]

    layers = opened(network)
    if layers and type(layers[-1]) is nn.Flatten:  # it only drops the axis of the one score
        layers.pop()
    if [type(layer) for layer in layers] != [nn.Linear, nn.ReLU] * (len(layers) // 2) + [nn.Linear]:
        found = ", ".join(type(layer).__name__ for layer in layers) or "no layers"
        raise InputError(f"export takes {_SHAPE}, and this has {found}. Score it as a TrainedPolicy")
    return layers[::2]


def _biases(layer: Any) -> Any:
    return [0.0] * layer.out_features if layer.bias is None else _spelt(layer.bias)


def _spelt(tensor: Any) -> Any:
    """Each number with the fewest digits that give its float32 back."""
    return tensor.detach().cpu().float().numpy().astype(str).astype(float).tolist()
