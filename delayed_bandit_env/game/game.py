"""One run in progress. Gymnasium, the vector environment and `evaluate` all take their steps here."""

from typing import Any, Protocol

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import FloatBuffer, float_buffer
from delayed_bandit_env.game.comparators import Comparator
from delayed_bandit_env.game.delivery import Delivery, Listener
from delayed_bandit_env.game.feedback import FeedbackForm
from delayed_bandit_env.game.tape import Tape


class Seat(Listener, Protocol):
    """The game's side of whoever plays."""

    def act(self, step: int) -> int:
        """An arm that exists."""


@compilable
class Stretch:
    """Steps `start` to `stop` of several runs: what the arms pay, and what that is measured against."""

    start: int
    stop: int
    tape: Tape
    comparator: Comparator[Any]

    def __init__(self, start: int, stop: int, tape: Tape, comparator: Comparator[Any]) -> None:
        self.start, self.stop, self.tape, self.comparator = start, stop, tape, comparator


@compilable
class Game:
    """It is compiled for the types of its parts, so a kind of game costs the others nothing."""

    n_arms: int
    horizon: int
    feedback: FeedbackForm
    delivery: Delivery
    steps: int
    pulls: FloatBuffer
    last_reward: float
    total_reward: float
    pseudo_regret: float
    regret: float
    dynamic_regret: float

    def __init__(self, n_arms: int, horizon: int, feedback: FeedbackForm, delivery: Delivery) -> None:
        self.n_arms, self.horizon, self.feedback, self.delivery = n_arms, horizon, feedback, delivery

    @cold
    def reset(self) -> None:
        self.delivery.reset(self.horizon)
        self.steps, self.pulls = 0, float_buffer(self.n_arms)
        self.last_reward = self.total_reward = self.pseudo_regret = self.regret = self.dynamic_regret = 0.0

    @hot
    def turn(self, stretch: Stretch, run: int, seat: Seat) -> bool:
        """Show the step, pull, deliver. False means that the tape has ended the run, and nothing was played."""
        step, tape = self.steps, stretch.tape
        arm = seat.act(step)
        if not tape.take(run, arm):
            return False
        mean, reward = tape.payout(run, step, arm)
        pseudo_loss, loss, dynamic_loss = stretch.comparator.losses(tape, run, step, arm, mean, reward)
        self.steps, self.last_reward = step + 1, reward
        self.pulls[arm] += 1.0
        self.total_reward += reward
        self.pseudo_regret += pseudo_loss
        self.regret += loss
        self.dynamic_regret += dynamic_loss
        self.feedback.send(tape, self.delivery, run, step, arm, reward)
        self.feedback.report(self.delivery, step, seat)
        return True
