"""A game as a reinforcement learner sees it: a summary, and the reward paid at each step."""

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.envs.summary import Summariser, Summary
from delayed_bandit_env.game.game import Game, Stretch


@compilable
class Episode:
    game: Game
    pays_at_once: bool
    over: bool
    paid: float

    def __init__(self, game: Game, pays_at_once: bool) -> None:
        self.game, self.pays_at_once = game, pays_at_once

    @cold
    def reset(self) -> None:
        self.game.reset()
        self.over, self.paid = False, 0.0

    @hot
    def step(self, stretch: Stretch, run: int, arm: int, summariser: Summariser, cells: Summary) -> float:
        """Play a checked arm, and return what is paid."""
        game = self.game
        summariser.choose(run, arm)
        played = game.turn(stretch, run, summariser)
        if played:
            summariser.count_pull(game.steps, cells)
        due = summariser.arrived
        if not played or game.steps == game.horizon:
            self.over, due = True, game.total_reward - self.paid
        self.paid += due
        if self.pays_at_once:
            return game.last_reward if played else 0.0
        return due


@compilable
class Solo:
    """One episode at a time, with answers in plain numbers. `Fleet` is its counterpart for many."""

    episode: Episode
    summariser: Summariser

    def __init__(self, episode: Episode) -> None:
        self.episode, self.summariser = episode, Summariser(episode.game.n_arms, episode.game.horizon)

    def reset(self) -> None:
        self.episode.reset()
        self.summariser.reset()

    @hot
    def step(self, stretch: Stretch, summary: Summary, arm: int) -> tuple[float, int, bool]:
        """The pay, the number of arrivals, and whether the episode is over."""
        summariser = self.summariser
        summariser.clear(summary)
        paid = self.episode.step(stretch, 0, arm, summariser, summary)
        summariser.absorb(summary)
        return paid, summariser.used // 4, self.episode.over

    @hot
    def arrival(self, index: int) -> tuple[int, int, float]:
        """One of this step's: the step and the arm of its pull, and its reward."""
        arrivals = self.summariser.arrivals
        return int(arrivals[4 * index + 1]), int(arrivals[4 * index + 2]), arrivals[4 * index + 3]

    @hot
    def regrets(self) -> tuple[float, float, float]:
        """In the order of `REGRETS`."""
        game = self.episode.game
        return game.regret, game.pseudo_regret, game.dynamic_regret


REGRETS = ("regret", "pseudo_regret", "dynamic_regret")
"""What the last `info` adds."""
