"""The game under any rules, stated again with sets. It shares no logic with the packages."""

from copy import copy
from itertools import combinations, product

from tests.oracle import STRIDES
from wumpus import Action, Percept


class NaiveGame:
    def __init__(self, world, rules):
        self.rules, self.square, self.heading = rules, world.start, int(world.heading)
        self.pits, self.live, self.dead, self.golds = {*world.pits}, {*world.wumpuses}, set(), {*world.golds}
        self.exit = world.start if rules.exit == "start" else rules.exit
        self.arrows = float("inf") if rules.arrows == "unlimited" else rules.arrows
        self.held = self.score = self.steps = 0
        self.outcome, self.bump, self.scream = None, False, False

    def beyond(self, square, heading):
        """The next square that way, or None at a wall."""
        x, y = (at + stride for at, stride in zip(square, STRIDES[heading % 4], strict=True))
        is_walled = {square, (x, y)} in map(set, self.rules.walls)
        return (
            (x, y) if 1 <= x <= self.rules.width and 1 <= y <= self.rules.height and not is_walled else None
        )

    def percept(self):
        around = {self.beyond(self.square, heading) for heading in range(4)}
        smelt = around | ({self.square} if self.rules.stench_on_wumpus_square else set())
        smelly = self.live | (self.dead if self.rules.stench_outlives_wumpus else set())
        senses = smelt & smelly, around & self.pits, self.square in self.golds, self.bump, self.scream
        return Percept(*map(bool, senses))

    def reports(self):
        """{percept: the chance that the sensors report it}."""
        noise = self.rules.sensor_noise
        noise = dict(noise) if isinstance(noise, tuple) else {"stench": noise, "breeze": noise}
        chances = {self.percept(): 1}
        for sense, p in noise.items():
            flipped = {
                seen._replace(**{sense: not getattr(seen, sense)}): q * p for seen, q in chances.items()
            }
            chances = {seen: q * (1 - p) for seen, q in chances.items()} | flipped
        return {seen: q for seen, q in chances.items() if q}

    def outcomes(self, action):
        """[(a game after the action, its chance)]. This game stays as it is."""
        fp, found = self.rules.fp, []
        for slip, p in enumerate([fp, (1 - fp) / 2, (1 - fp) / 2] if action == Action.GO_FORWARD else [1]):
            game = copy(self)
            game.step(action, slip)
            branches = [(game, p)]
            for wumpus in sorted(game.live) if self.rules.wumpus_moves and not game.outcome else []:
                branches = [(after, q * r) for one, q in branches for after, r in one._wander(wumpus)]
            for after, q in branches:
                if not after.outcome and after.square in after.live:
                    after.outcome, after.score = "death", self.score + self.rules.rewards.death
                if q:
                    found.append((after, q))
        return found

    def _wander(self, wumpus):
        yield self, 1 - self.rules.wumpus_moves
        for heading in range(4):
            after, target = copy(self), self.beyond(wumpus, heading)
            if target and target not in self.live:
                after.live = self.live - {wumpus} | {target}
            yield after, self.rules.wumpus_moves / 4

    def step(self, action, slip):
        """The agent's part of a step: the wumpuses stay."""
        self.bump = self.scream = False
        self.score += getattr(self, f"_{action.name.lower()}")(slip)
        self.steps += 1
        is_too_low = self.rules.least_score is not None and self.score < self.rules.least_score
        if not self.outcome and (self.steps == self.rules.max_steps or is_too_low):
            self.outcome = "timeout"

    def _go_forward(self, slip):
        target = self.beyond(self.square, self.heading + (0, -1, 1)[slip])
        if not target:
            self.bump = True
            return self.rules.rewards.bump
        self.square = target
        if self.square in self.pits | self.live:
            self.outcome = "death"
            return self.rules.rewards.death
        return self.rules.rewards.move

    def _turn_left(self, _):
        self.heading = (self.heading - 1) % 4
        return self.rules.rewards.turn

    def _turn_right(self, _):
        self.heading = (self.heading + 1) % 4
        return self.rules.rewards.turn

    def _no_op(self, _):
        return self.rules.rewards.no_op

    def _shoot(self, _):
        if not self.arrows:
            return self.rules.rewards.empty_shot
        self.arrows -= 1
        reach = 200 if self.rules.arrow_range == "wall" else self.rules.arrow_range
        path = [self.square]
        while len(path) <= reach and path[-1]:
            path.append(self.beyond(path[-1], self.heading))
        hits = [square for square in path[1:] if square in self.live]
        if not hits:
            return self.rules.rewards.arrow
        self.live, self.dead, self.scream = self.live - {hits[0]}, self.dead | {hits[0]}, True
        if self.rules.ends_on_collecting == "everything" and not self.live | self.golds:
            self.outcome = "gold"
        return self.rules.rewards.kill

    def _grab(self, _):
        if self.square not in self.golds:
            return self.rules.rewards.grab
        self.golds, self.held = self.golds - {self.square}, self.held + 1
        left = {"nothing": True, "gold": self.golds, "everything": self.golds | self.live}
        if not left[self.rules.ends_on_collecting]:
            self.outcome = "gold"
        return self.rules.rewards.gold if self.rules.gold_paid_on == "grabbing" else self.rules.rewards.grab

    def _release(self, _):
        if self.rules.may_release and self.held and self.square not in self.golds:
            self.golds, self.held = self.golds | {self.square}, self.held - 1
        return self.rules.rewards.release

    def _climb(self, _):
        rewards = self.rules.rewards
        if self.square != self.exit or not (self.held or self.rules.may_leave_without_gold):
            return rewards.climb
        self.outcome = "gold" if self.held else "climbed"
        paid = self.held if self.rules.gold_paid_on == "leaving" else 0
        return rewards.leave + paid * (rewards.gold - rewards.leave)


def world_chances(rules, start=None):
    """{(pits, wumpuses, golds): probability}, on one board and from one start."""
    squares = set(product(range(1, rules.width + 1), range(1, rules.height + 1)))
    side, region = min(rules.width, rules.height), rules.pit_region
    x1, y1, x2, y2 = {"anywhere": (1, 1, 200, 200), "square": (1, 1, side, side)}.get(region, region)

    def layouts(room, count, chance):
        for n in range(len(room) + 1) if count is None else [count]:
            weight = chance**n * (1 - chance) ** (len(room) - n) if count is None else 1
            yield from ((chosen, weight) for chosen in combinations(sorted(room), n) if weight)

    weights, others = {}, squares - {start or rules.start}
    for (pits, p), (wumpuses, q), (golds, r) in product(
        layouts(
            {(x, y) for x, y in others if x1 <= x <= x2 and y1 <= y <= y2}, rules.pits, rules.pit_probability
        ),
        layouts(others, rules.wumpuses, rules.wumpus_probability),
        layouts(squares if rules.gold_may_be_on_start else others, rules.golds, rules.gold_probability),
    ):
        things = {"pit": set(pits), "wumpus": set(wumpuses), "gold": set(golds)}
        if not any(set.intersection(*map(things.get, pair.split("-"))) for pair in rules.apart):
            weights[pits, wumpuses, golds] = p * q * r
    total = sum(weights.values())
    return {world: weight / total for world, weight in weights.items()}


WANDERING = [Action.GO_FORWARD] * 3 + [Action.GRAB, Action.SHOOT]
