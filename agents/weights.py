"""The file of a `Learned` agent: plain numbers in JSON, so that opening one runs no code."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from delayed_bandit_env.checks import MAX_HOLD, InputError
from delayed_bandit_env.evidence.rows import WIDTH

SHIPPED = Path(__file__).with_name("learned.json")
MOST_UNITS = 1024


class Layer(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    weights: list[list[float]]
    """Outputs by inputs, as in torch."""
    biases: list[float] = Field(min_length=1, max_length=MOST_UNITS)


class Weights(BaseModel):
    """A network that scores one row of `observation="arms"`, with a ReLU between its layers."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    made_by: str = ""
    """The command, with its seed."""
    informed: bool
    """False only if it was trained on the random family alone."""
    hold: float = Field(ge=0, le=MAX_HOLD)
    temperature: float = Field(ge=0, le=1e6)
    """Arms are drawn in proportion to exp(score / temperature). At 0 the best is played."""
    layers: list[Layer] = Field(min_length=1)

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        inputs = WIDTH
        for place, layer in enumerate(self.layers):
            if len(layer.weights) != len(layer.biases) or any(len(row) != inputs for row in layer.weights):
                raise ValueError(f"layer {place} needs a row of {inputs} weights for each of its biases")
            inputs = len(layer.biases)
        if inputs != 1:
            raise ValueError(f"the last layer must give one score, not {inputs}")
        return self


def read_weights(source: str | Path | dict[str, object]) -> Weights:
    """From a file, or from what one would hold."""
    name = "the network" if isinstance(source, dict) else source
    try:
        if isinstance(source, dict):
            return Weights.model_validate(source)
        return Weights.model_validate_json(Path(source).read_text(encoding="utf-8-sig"))
    except (OSError, TypeError, UnicodeError) as error:
        raise InputError(f"cannot read the weights in {name}: {getattr(error, 'strerror', error)}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError(
            f"{name} does not hold a learned agent's weights: {place}{': ' * bool(place)}{fault['msg']}"
        ) from None
