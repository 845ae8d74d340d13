"""A game as a reinforcement learner sees it: an action may last many steps, and is paid when it ends."""

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.envs.inbox import Inbox
from delayed_bandit_env.envs.stakes import Stakes, write_truth
from delayed_bandit_env.evidence.rows import Cells, steps_held
from delayed_bandit_env.game.game import Game, Stretch

REWARDS = ("delayed", "immediate", "regret")
DELAYED, IMMEDIATE, REGRET = range(len(REWARDS))
REGRETS = ("regret", "pseudo_regret", "dynamic_regret")
"""What the last `info` adds."""
UNFINISHED = -1


@compilable
class Episode:
    game: Game
    pays: int
    """One of `REWARDS`."""
    hold: float
    stakes: Stakes
    over: bool
    paid: float
    """The sum of the rewards that have arrived."""
    # Of the action in progress:
    arm: int
    held: int
    """The steps that it has left."""
    reward: float

    def __init__(self, game: Game, pays: int, hold: float) -> None:
        self.game, self.pays, self.hold, self.stakes = game, pays, hold, Stakes()

    @cold
    def reset(self, n_arms: int, horizon: int, stakes: Stakes) -> None:
        self.game.n_arms, self.game.horizon, self.stakes = n_arms, horizon, stakes
        self.game.reset()
        self.over, self.paid, self.held = False, 0.0, 0

    @hot
    def choose(self, action: int) -> None:
        """Take a checked action. One in the padding wraps round to an arm."""
        game = self.game
        arm = self.arm = action if action < game.n_arms else action % game.n_arms
        self.held, self.reward = steps_held(self.hold, game.pulls[arm]) if self.hold else 1, 0.0

    @hot
    def turn(self, stretch: Stretch, run: int, copy: int, inbox: Inbox, cells: Cells) -> None:
        """One step of the action."""
        game = self.game
        regret = game.dynamic_regret
        inbox.choose(copy, self.arm)
        played = game.turn(stretch, run, inbox)
        if played:
            inbox.count_pull(game.steps, cells)
        due = inbox.arrived
        self.held -= 1
        if not played or game.steps == game.horizon:
            self.over, self.held, due = True, 0, game.total_reward - self.paid
        self.paid += due
        if self.pays == DELAYED:
            self.reward += due
        elif played:
            self.reward += (
                game.last_reward if self.pays == IMMEDIATE else (regret - game.dynamic_regret) / self.stakes.scale
            )

    @hot
    def reveal(self, stretch: Stretch, run: int, cells: Cells, start: int) -> None:
        game = self.game
        write_truth(cells, start, self.stakes, stretch.tape, run, game.steps, game.n_arms, game.horizon)


@compilable
class Solo:
    """One episode at a time, with answers in plain numbers. `Fleet` is its counterpart for many."""

    episode: Episode
    inbox: Inbox

    def __init__(self, episode: Episode, inbox: Inbox) -> None:
        self.episode, self.inbox = episode, inbox

    def reset(self, n_arms: int, horizon: int, bounded: bool, stakes: Stakes, cells: Cells) -> None:
        self.episode.reset(n_arms, horizon, stakes)
        self.inbox.reset()
        self.inbox.begin(0, n_arms, horizon, bounded, cells)

    @hot
    def step(self, stretch: Stretch, cells: Cells, action: int) -> tuple[float, int, bool]:
        """The pay, the number of arrivals, and whether the episode is over.

        If the stretch ends first, that number is `UNFINISHED`. Pass it as the action to go on in the next stretch.
        """
        episode, inbox = self.episode, self.inbox
        if action != UNFINISHED:
            inbox.clear(cells)
            episode.choose(action)
        while episode.held:
            if episode.game.steps == stretch.stop:
                return 0.0, UNFINISHED, False
            episode.turn(stretch, 0, 0, inbox, cells)
        inbox.absorb(cells)
        return episode.reward, inbox.used // 4, episode.over

    @hot
    def arrival(self, index: int) -> tuple[int, int, float]:
        """One of this action's: the step and the arm of its pull, and its reward."""
        arrivals = self.inbox.arrivals
        return int(arrivals[4 * index + 1]), int(arrivals[4 * index + 2]), arrivals[4 * index + 3]

    @hot
    def steps(self) -> int:
        return self.episode.game.steps

    @hot
    def regrets(self) -> tuple[float, float, float]:
        """In the order of `REGRETS`."""
        game = self.episode.game
        return game.regret, game.pseudo_regret, game.dynamic_regret

    @hot
    def reveal(self, stretch: Stretch, cells: Cells) -> None:
        self.episode.reveal(stretch, 0, cells, 0)
