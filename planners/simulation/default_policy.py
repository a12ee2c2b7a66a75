"""The default policy: a quick, sensible player for simulated games, which judges by its chance maps.

It takes the first of these that applies: grab a gold; wait, if noise leaves a doubt that one more percept
would settle; shoot at a likely wumpus; head for the square that is best worth its risk; go home and climb out;
wait. A rollout is the rest of a game played so.
"""

from __future__ import annotations

from planners.macro_actions import CLIMB, SHOT, STOP, TURNS_NEEDED
from planners.simulation.chance_maps import HERE, ChanceMaps, chance_beside, chance_in_line
from planners.simulation.scenarios import ENDED, GRAB, WAIT, Simulations, Simulator, play_macro
from wumpus.board import WALL
from wumpus.dynamics import GOLDS, PITS, WUMPUSES, RuleTables, destination, may_leave
from wumpus.jit.kernels import Array, Record, inlined_kernel, kernel, widen
from wumpus.terms import N_SLIPS, RUNNING, Slip

_MOST_STEPS = 300  # of a rollout


@kernel
def rollout(simulator: Simulator, games: Simulations, i: int) -> float:
    """Play a simulation on by the default policy, and return the sum of its discounted rewards."""
    state, progress = games.records[i], games.progress[i]
    last_step = state.steps + _MOST_STEPS
    total = 0.0
    while state.outcome == RUNNING and state.steps < last_step:
        macro = default_macro(simulator, state, games.maps[i], games.scratch)
        reward, observation = play_macro(simulator, games, i, WAIT if macro == STOP else macro)
        total += reward
        if (
            macro == STOP
            and observation != ENDED
            and not progress.was_random
            and not simulator.rules.keeps_score
        ):
            return total + reward * _annuity(simulator.discount, simulator.rules.max_steps - state.steps)
    return total


@inlined_kernel
def _annuity(discount: float, n_steps: int) -> float:
    """Return the sum of the discounts of the next `n_steps`."""
    return float(n_steps) if discount == 1 else discount * (1 - discount**n_steps) / (1 - discount)


@kernel
def default_macro(simulator: Simulator, state: Record, maps: ChanceMaps, scratch: Array) -> int:
    """Return the policy's macro-action, or STOP if it has nothing left to do."""
    rules = simulator.rules
    T = simulator.tuning
    rewards = rules.rewards
    square = widen(state.square)
    steps_left = rules.max_steps - state.steps
    golds_to_find = 0.0
    for chance in maps[GOLDS, :HERE]:
        golds_to_find += chance
    if maps[GOLDS, square] * rewards.gold > golds_to_find * rewards.gold / (steps_left + 1) - rewards.grab:
        return GRAB

    # What the agent can count on if it explores no more, by waiting or by going home.
    waiting = _waiting_value(simulator, state, maps, steps_left)
    leaving = waiting
    if rules.may_climb and may_leave(rules, state.golds_held > 0):
        leaving = rewards.leave + (state.golds_held * rewards.gold if rules.wins_by_climbing else 0)
    stake = max(max(leaving, waiting) - rewards.death, 0.0)
    fp = rules.slip_chances[state.candidate, Slip.AHEAD.value]
    steps_to_explore = float(steps_left)
    if leaving > waiting or rules.wins_by_climbing:
        steps_to_explore -= (3 * simulator.distances[square, state.exit] + 3) / max(fp, 0.25)

    prizes = scratch[0]
    if steps_to_explore >= 2 and golds_to_find > 0:
        if rules.is_noisy and _should_look_again(simulator, maps, stake, golds_to_find, steps_to_explore):
            return WAIT
        shot, p_hit = _best_shot(rules, state, maps)
        is_worth_an_arrow = (
            p_hit * (rewards.kill + golds_to_find * rewards.gold * 0.1) + (1 - p_hit) * rewards.arrow > 0
        )
        if p_hit >= T[3] and is_worth_an_arrow:
            return shot
        _price_new_squares(simulator, maps, golds_to_find, steps_to_explore, prizes)
        macro, value = _best_step(simulator, state, maps, stake, scratch)
        if value > 0 and TURNS_NEEDED[macro] + 2 <= steps_left:
            return macro
        if p_hit >= T[4] and is_worth_an_arrow:
            return shot

    if leaving > waiting:
        if square == state.exit:
            return CLIMB
        for other in range(len(prizes)):
            prizes[other] = 0.0
        prizes[state.exit] = leaving - waiting + rewards.gold
        macro, value = _best_step(simulator, state, maps, max(waiting - rewards.death, 0.0), scratch)
        if value > 0:
            return macro
    return STOP


@inlined_kernel
def _waiting_value(simulator: Simulator, state: Record, maps: ChanceMaps, steps_left: int) -> float:
    """Return about what waiting to the end of the game scores, which a moving wumpus makes risky."""
    rules = simulator.rules
    wumpuses = 0.0
    if rules.wumpus_moves > 0:
        for chance in maps[WUMPUSES, :HERE]:
            wumpuses += chance
    arrivals = simulator.tuning[6] * wumpuses * rules.wumpus_moves * steps_left / len(rules.squares)
    return rules.rewards.no_op * steps_left + rules.rewards.death * arrivals / (1 + arrivals)


@inlined_kernel
def _should_look_again(
    simulator: Simulator, maps: ChanceMaps, stake: float, golds_to_find: float, steps_left: float
) -> bool:
    """Whether one more percept here is worth a step, by how far it is expected to move the agent's beliefs."""
    rules = simulator.rules
    variance = 0.0
    for kind in PITS, WUMPUSES:
        if kind == PITS or rules.wumpus_moves == 0:  # the doubt about a moving wumpus would never end
            p, noise = maps[kind, HERE], simulator.noise[kind]
            p_reported = noise + (1 - 2 * noise) * p
            if 0 < p_reported < 1:
                variance += (p * (1 - p) * (1 - 2 * noise)) ** 2 / (p_reported * (1 - p_reported))
    price = simulator.tuning[2] * (
        min(golds_to_find, 1.0) * rules.rewards.gold / steps_left - 5 * rules.rewards.no_op
    )
    return variance * stake > price


@inlined_kernel
def _best_shot(rules: RuleTables, state: Record, maps: ChanceMaps) -> tuple[int, float]:
    """Return the macro-action that is likeliest to kill a wumpus, and that chance."""
    best, p_best = SHOT, 0.0
    if state.arrows > 0:
        for turns in 0, 3, 1, 2:
            p_hit = chance_in_line(rules, maps[WUMPUSES], widen(state.square), (state.heading + turns) % 4)
            if p_hit > p_best + 0.02:
                best, p_best = SHOT + turns, p_hit
    return best, p_best


@inlined_kernel
def _price_new_squares(
    simulator: Simulator, maps: ChanceMaps, golds_to_find: float, steps_left: float, prizes: Array
) -> None:
    """Fill in what reaching each square is worth: its own gold, and that of a few more that it may open up."""
    rewards = simulator.rules.rewards
    n_more = min(simulator.tuning[1], (steps_left - 2) / 3)
    for square in range(len(prizes)):
        own = maps[GOLDS, square] * rewards.gold
        more = n_more * max(own + 2 * rewards.move, 0.0)
        prizes[square] = own + min(more, simulator.tuning[5] * (golds_to_find * rewards.gold - own))


@inlined_kernel
def _best_step(
    simulator: Simulator, state: Record, maps: ChanceMaps, stake: float, scratch: Array
) -> tuple[int, float]:
    """Return the first macro-action of the best route to a prize in `scratch[0]`, and the route's value.

    It is found by value iteration on the squares, in which only the first step may slip.
    """
    rules = simulator.rules
    discount = simulator.tuning[0]
    prizes, survivals, entering = scratch[0], scratch[1], scratch[2]
    adjacent = rules.adjacent_on[state.board]
    slip_chances = rules.slip_chances[state.candidate]
    here = widen(state.square)
    n_squares = len(prizes)
    prizes[here] = 0.0
    for square in range(n_squares):
        survivals[square] = (1 - maps[PITS, square]) * (1 - maps[WUMPUSES, square])
        if rules.wumpus_moves > 0:
            survivals[square] *= 1 - rules.wumpus_moves / 4 * chance_beside(rules, maps[WUMPUSES], square)
        entering[square] = rules.rewards.move + survivals[square] * (prizes[square] + stake) - stake

    has_changed = True
    is_forwards = True
    while has_changed:
        has_changed = False
        for number in range(n_squares):
            square = number if is_forwards else n_squares - 1 - number
            onwards = 0.0
            for neighbour in (
                adjacent[square, 0],
                adjacent[square, 1],
                adjacent[square, 2],
                adjacent[square, 3],
            ):
                if neighbour != WALL:
                    onwards = max(onwards, discount * entering[neighbour])
            value = min(rules.rewards.move, 0) + survivals[square] * (onwards + stake) - stake
            if value > entering[square] + 1e-9:
                entering[square] = value
                has_changed = True
        is_forwards = not is_forwards

    best, best_value = 0, 0.0
    for turns in 0, 3, 1, 2:
        value = 0.0
        for slip in range(N_SLIPS):
            if slip_chances[slip] > 0:
                square, _ = destination(adjacent, here, (state.heading + turns) % 4, slip)
                value += slip_chances[slip] * entering[square]
        value *= 1 - 0.4 * (1 - discount) * TURNS_NEEDED[turns]
        if value > best_value:
            best, best_value = turns, value
    return best, best_value
