"""What a pull sends back to the agent."""

from typing import Protocol

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.game.delivery import Delivery, Listener
from delayed_bandit_env.game.tape import Tape


class FeedbackForm(Protocol):
    def send(self, tape: Tape, delivery: Delivery, run: int, step: int, arm: int, reward: float) -> None:
        """Post what this pull sends."""

    def report(self, delivery: Delivery, step: int, listener: Listener) -> None:
        """Tell the listener what it learns at the end of this step."""


@compilable
class OwnReward:
    """A pull sends its reward, with its step and its arm."""

    @hot
    def send(self, tape: Tape, delivery: Delivery, run: int, step: int, arm: int, reward: float) -> None:
        delivery.post(step, arm, reward, tape.delay(run, step, arm, reward))

    @hot
    def report(self, delivery: Delivery, step: int, listener: Listener) -> None:
        delivery.deliver(step, listener)
