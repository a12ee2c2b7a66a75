"""The default policy: a quick, sensible player for simulated games, which judges by its chance maps.

It takes the first of these that applies: grab a gold; wait, if noise leaves a doubt that one more percept
would settle; shoot at a likely wumpus; head for the square that is best worth its risk; shoot at a less
likely one; go home and climb out; stop. A rollout is the rest of a game played so.
"""

from __future__ import annotations

from planners.macro_actions import CLIMB, SHOT, STOP, TURNS_NEEDED
from planners.simulation.chance_maps import HERE, ChanceMaps, chance_beside, chance_in_line
from planners.simulation.scenarios import ENDED, GRAB, WAIT, Simulations, Simulator, play_macro
from wumpus.dynamics import GOLDS, PITS, WUMPUSES, RuleTables, destination, may_leave
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, widen
from wumpus.terms import LEFT_TURN, RIGHT_TURN, RUNNING, Slip

# The rows of the working memory. STEP_VALUES gets the value of each macro-action that steps.
_PRIZES, _SURVIVALS, _ENTERING, STEP_VALUES = range(4)

# The policy's judgement. Its score changes little with any of these.
_ROUTE_DISCOUNT = 0.93  # for each move, so that nearer squares come first
_SQUARES_OPENED = 3  # how many more a new square is taken to lead to
_WORTH_OF_A_KILL = 0.1  # as a share of the gold that is still to be found
_LIKELY_HIT, _POSSIBLE_HIT = 0.45, 0.2
_DOUBT_WORTH_A_STEP = 0.05  # see `_should_look_again`

_BY_FEWEST_TURNS = (0, LEFT_TURN, RIGHT_TURN, 2)
_AHEAD = int(Slip.AHEAD)
_TOLERANCE = 0.05  # of value iteration, in points
_MOST_STEPS = 300  # of a rollout


@kernel
def rollout(simulator: Simulator, games: Simulations, i: int) -> float:
    """Play a simulation on by the default policy, and return the sum of its discounted rewards."""
    rules = simulator.rules
    state, progress = games.records[i], games.progress[i]
    last_step = state.steps + _MOST_STEPS
    total = 0.0
    while state.outcome == RUNNING and state.steps < last_step:
        macro = default_macro(simulator, state, games.maps[i], games.scratch)
        reward, observation = play_macro(simulator, games, i, WAIT if macro == STOP else macro)
        total += reward
        if macro == STOP and observation != ENDED and not progress.was_random and not rules.keeps_score:
            return total + reward * _annuity(simulator.discount, rules.max_steps - state.steps)  # all alike
    return total


@inlined_kernel
def _annuity(discount: float, n_steps: int) -> float:
    """Return the sum of the discounts of the next `n_steps`."""
    if discount == 1:
        return float(n_steps)
    return discount * (1 - discount**n_steps) / (1 - discount)


@kernel
def default_macro(simulator: Simulator, state: Record, maps: ChanceMaps, scratch: Array) -> int:
    """Return the policy's macro-action, or STOP if it has nothing left to do."""
    rules = simulator.rules
    rewards = rules.rewards
    steps_left = rules.max_steps - state.steps
    unfound = _total(maps[GOLDS]) * rewards.gold  # in points
    if maps[GOLDS, state.square] * rewards.gold > unfound / (steps_left + 1) - rewards.grab:
        return GRAB

    # What the agent can count on if it explores no more, by waiting or by going home.
    waiting = _waiting_value(rules, maps, steps_left)
    leaving = waiting
    if rules.may_climb and may_leave(rules, state.golds_held > 0):
        leaving = rewards.leave + (state.golds_held * rewards.gold if rules.wins_by_climbing else 0)
    steps_to_explore = float(steps_left)
    if leaving > waiting or rules.wins_by_climbing:  # a move home may take a turn and a detour, and may slip
        fp = rules.slip_chances[state.candidate, _AHEAD]
        steps_to_explore -= 3 * (simulator.distances[state.square, state.exit] + 1) / max(fp, 0.25)

    if steps_to_explore >= 2 and unfound > 0:
        stake = max(max(leaving, waiting) - rewards.death, 0.0)
        macro = _explore(simulator, state, maps, unfound, stake, steps_to_explore, scratch)
        if macro != STOP:
            return macro
    if leaving <= waiting:
        return STOP
    if state.square == state.exit:
        return CLIMB
    for square in range(scratch.shape[1]):
        scratch[_PRIZES, square] = 0.0
    scratch[_PRIZES, state.exit] = leaving - waiting + rewards.gold  # so large that no discount stops it
    return _best_step(rules, state, maps, max(waiting - rewards.death, 0.0), scratch)


@inlined_kernel
def _explore(
    simulator: Simulator,
    state: Record,
    maps: ChanceMaps,
    unfound: float,
    stake: float,
    steps_left: float,
    scratch: Array,
) -> int:
    """Return the macro-action that best serves to find gold, or STOP. `stake` is what a death would lose."""
    rules = simulator.rules
    rewards = rules.rewards
    price_of_a_step = min(unfound, rewards.gold) / steps_left - 5 * rewards.no_op
    if rules.is_noisy and _should_look_again(simulator, maps, stake, price_of_a_step):
        return WAIT
    shot, p_hit = _best_shot(rules, state, maps)
    if p_hit * (rewards.kill + _WORTH_OF_A_KILL * unfound) + (1 - p_hit) * rewards.arrow <= 0:
        p_hit = 0.0
    if p_hit >= _LIKELY_HIT:
        return shot

    # A square's prize is its own gold, and that of the squares that it may open, up to half of all the rest.
    n_opened = min(_SQUARES_OPENED, (steps_left - 2) / 3)
    for square in range(scratch.shape[1]):
        own = maps[GOLDS, square] * rewards.gold
        opened = n_opened * max(own + 2 * rewards.move, 0.0)
        scratch[_PRIZES, square] = own + min(opened, (unfound - own) / 2)
    macro = _best_step(rules, state, maps, stake, scratch)
    if macro != STOP and TURNS_NEEDED[macro] + 2 <= steps_left:
        return macro
    return shot if p_hit >= _POSSIBLE_HIT else STOP


@inlined_kernel
def _total(chances: Array) -> float:
    """Return the expected number of things on one of the maps."""
    total = 0.0
    for chance in chances[:HERE]:
        total += chance
    return total


@inlined_kernel
def _waiting_value(rules: RuleTables, maps: ChanceMaps, steps_left: int) -> float:
    """Return about what waiting to the end of the game scores, which a moving wumpus makes risky."""
    waiting = float(rules.rewards.no_op * steps_left)
    if rules.wumpus_moves == 0:
        return waiting
    arrivals = _total(maps[WUMPUSES]) * rules.wumpus_moves * steps_left / (2 * len(rules.squares))
    return waiting + rules.rewards.death * arrivals / (1 + arrivals)


@inlined_kernel
def _should_look_again(simulator: Simulator, maps: ChanceMaps, stake: float, price_of_a_step: float) -> bool:
    """Whether one more percept here is worth a step: by the variance of the chances that it will leave."""
    variance = 0.0
    for kind in PITS, WUMPUSES:
        if kind == PITS or simulator.rules.wumpus_moves == 0:  # the doubt about a moving wumpus never ends
            p, noise = maps[kind, HERE], simulator.noise[kind]
            p_reported = noise + (1 - 2 * noise) * p
            if 0 < p_reported < 1:
                variance += (p * (1 - p) * (1 - 2 * noise)) ** 2 / (p_reported * (1 - p_reported))
    return variance * stake > _DOUBT_WORTH_A_STEP * max(price_of_a_step, 1.0)


@inlined_kernel
def _best_shot(rules: RuleTables, state: Record, maps: ChanceMaps) -> tuple[int, float]:
    """Return the macro-action that is likeliest to kill a wumpus, and that chance."""
    best, p_best = SHOT, 0.0
    if state.arrows > 0:
        for turns in _BY_FEWEST_TURNS:
            p_hit = chance_in_line(rules, maps[WUMPUSES], widen(state.square), (state.heading + turns) % 4)
            if p_hit > 1.05 * p_best:  # a turn must gain something
                best, p_best = SHOT + turns, p_hit
    return best, p_best


@kernel
def _best_step(rules: RuleTables, state: Record, maps: ChanceMaps, stake: float, scratch: Array) -> int:
    """Return the first macro-action of the best route to one of the prizes, or STOP if none is worth it."""
    adjacent = rules.adjacent_on[state.board]
    fp = rules.slip_chances[state.candidate, _AHEAD]
    scratch[_PRIZES, state.square] = 0.0
    _solve_routes(rules, adjacent, fp, maps, stake, scratch)

    beyond = _values_round(adjacent, scratch[_ENTERING], widen(state.square))
    best, best_value = STOP, 0.0
    for turns in _BY_FEWEST_TURNS:
        faced = (state.heading + turns) % 4
        value = fp * beyond[faced] + (1 - fp) / 2 * (beyond[(faced + 1) % 4] + beyond[(faced + 3) % 4])
        # Two turns must cost less than one move, or the agent could walk in circles to avoid them.
        value -= 0.4 * TURNS_NEEDED[turns] * (1 - _ROUTE_DISCOUNT) * abs(value)
        scratch[STEP_VALUES, turns] = value
        if value > best_value:
            best, best_value = turns, value
    return best


@inlined_kernel
def _solve_routes(
    rules: RuleTables, adjacent: Array, fp: float, maps: ChanceMaps, stake: float, scratch: Array
) -> None:
    """Fill in the value of entering each square and taking its prize or going on, by value iteration."""
    prizes, survivals, entering = scratch[_PRIZES], scratch[_SURVIVALS], scratch[_ENTERING]
    n_squares = len(prizes)
    move = min(rules.rewards.move, 0)
    for square in range(n_squares):
        survivals[square] = (1 - maps[PITS, square]) * (1 - maps[WUMPUSES, square])
        if rules.wumpus_moves > 0:
            survivals[square] *= 1 - rules.wumpus_moves / 4 * chance_beside(rules, maps[WUMPUSES], square)
        entering[square] = move + survivals[square] * (prizes[square] + stake) - stake

    has_changed = is_forwards = True
    while has_changed:
        has_changed = False
        for number in range(n_squares):
            square = number if is_forwards else n_squares - 1 - number
            north, east, south, west = _values_round(adjacent, entering, square)
            upright = fp * max(north, south) + (1 - fp) / 2 * (east + west)
            level = fp * max(east, west) + (1 - fp) / 2 * (north + south)
            value = move + survivals[square] * (_ROUTE_DISCOUNT * max(upright, level, 0.0) + stake) - stake
            if value > entering[square] + _TOLERANCE:
                entering[square] = value
                has_changed = True
        is_forwards = not is_forwards


@inlined_kernel
def _values_round(adjacent: Array, entering: Array, square: int) -> tuple[float, float, float, float]:
    """Return the value of a move north, east, south and west. At a wall it is that of staying."""
    return (
        entering[destination(adjacent, square, 0, _AHEAD)[0]],
        entering[destination(adjacent, square, 1, _AHEAD)[0]],
        entering[destination(adjacent, square, 2, _AHEAD)[0]],
        entering[destination(adjacent, square, 3, _AHEAD)[0]],
    )
