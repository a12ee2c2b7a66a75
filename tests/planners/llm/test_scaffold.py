"""What the scaffold shows lba's model."""

import hashlib

import pytest

from planners import make_agent
from planners.agents.language.rules_in_words import objective_in_words, rules_in_words
from tests.fake_models import act
from wumpus import Action, Game, Percept, Rules, World

TEXTBOOK = World(pits=[(3, 1), (3, 3), (4, 4)], wumpus=(1, 3), gold=(2, 3))


def play(server, replies, rules=None, world=TEXTBOOK, **options):
    """Play until these replies are used up, with no slip whatever the rules say."""
    rules = rules or Rules.classic()
    server.script = [each if each.startswith("{") else act(each) for each in replies]
    agent, game = make_agent("lba", rules, **options), Game(world, rules)
    while server.script:
        game.step(agent.process(game.percept), slip="ahead")
    return agent, game


@pytest.mark.parametrize(
    ("rules", "said", "unsaid"),
    [
        (
            Rules(),
            ["Exactly 2 squares", "+1000", "after 50 actions", "(1,1) facing east"],
            ["slip", "CLIMB", "guess"],
        ),
        (Rules(0.8, (5, 3)), ["5 squares wide and 3 high", "probability 0.8", "only a guess"], []),
        (Rules(fp=None), ["an unknown probability", "only a guess"], ["0.8"]),
        (
            Rules.classic(random_start=True),
            ["probability 0.2", "+999", "-1001", "unknown square", "(0,0)"],
            ["{r"],
        ),
    ],
)
def test_the_prompt_has_the_rules_in_force(server, rules, said, unsaid):
    make_agent("lba", rules).process(Percept(breeze=True, stench=True))
    assert all(words in server.seen[0].system for words in said)
    assert not any(words in server.seen[0].system for words in unsaid)
    assert "You sense a stench and a breeze." in server.seen[0].turns[0]


@pytest.mark.parametrize(
    ("rules", "digest"),
    [
        (Rules(0.8), "2b7302d0"),
        (Rules.classic(random_start=True), "9c9103a6"),
        (Rules.named("uci"), "c88e9ca9"),
        (Rules.named("holder"), "493ad9da"),
        (Rules.named("hcmus", start=(1, 1)), "6c23b8d5"),
        (Rules(fp=None, arrows=3, arrow_range=2, pit_region=(2, 2, 3, 4)), "e31868ad"),
    ],
)
def test_the_rules_are_worded_as_in_stored_transcripts(rules, digest):
    """Other words need a new transcript version, and a migration of the old."""
    text = f"{rules_in_words(rules)}\n{objective_in_words(rules)}"
    assert hashlib.sha256(text.encode()).hexdigest()[:8] == digest, text


@pytest.mark.parametrize(
    ("arrows", "load"), [(0, "nothing"), (1, "nothing"), (3, "2 arrows"), ("unlimited", "arrows")]
)
def test_the_inventory_counts_the_arrows_that_are_left(server, arrows, load):
    server.script = [act("SHOOT"), act("tool:inventory"), act("NO_OP")]
    agent = make_agent("lba", Rules(arrows=arrows))
    agent.process(Percept())
    agent.process(Percept())
    assert server.seen[-1].turns[2] == f"You carry {load}."


def test_gold_on_the_start_can_be_grabbed_at_once(server):
    server.script = [act("GRAB"), act("tool:inventory"), act("NO_OP")]
    agent = make_agent("lba", Rules.classic())
    agent.process(Percept(glitter=True))
    agent.process(Percept())
    assert server.seen[-1].turns[2] == "You carry the arrow and the gold."


def test_the_prompts_depend_on_the_percepts_and_not_on_the_world(server):
    other = World(pits=[(3, 1), (2, 4)], wumpus=(4, 2), gold=(4, 4))
    for world in TEXTBOOK, other:
        play(
            server,
            ["GO_FORWARD", "tool:map", "tool:inventory", "TURN_LEFT", "NO_OP"],
            world=world,
            belief=True,
        )
    assert server.seen[:5] == server.seen[5:]


def test_the_objective_is_always_there_and_reviews_and_reminders_come_on_time(server):
    play(server, ["NO_OP"] * 20 + [act("NO_OP", objective="Get\nout")] + ["NO_OP"] * 21)
    prompts = [seen.turns[0] for seen in server.seen]
    assert all(each.startswith("Your objective: Find the gold") for each in prompts[:21])
    assert all(each.startswith("Your objective: Get out") for each in prompts[21:])
    assert [step for step, each in enumerate(prompts) if "time to review" in each] == [20, 40]
    assert [step for step, each in enumerate(prompts) if "Reminder" in each] == [9, 18, 27, 36]


def test_the_last_ten_steps_are_uncut_and_older_ones_brief(server):
    play(server, ["NO_OP"] * 5 + ["TURN_LEFT"] + ["NO_OP"] * 11)
    older, _, recent = server.seen[-1].turns[0].partition("Most recently:")
    assert "\n1-5. NO_OP -> " in older and "\n6. TURN_LEFT" in older
    assert [line.split(".")[0] for line in recent.split("\n\n")[0].split("\n")[1:]] == list(
        map(str, range(7, 17))
    )


def test_the_map_marks_what_was_tried_and_tools_use_no_step(server):
    walk = ["GO_FORWARD", "TURN_RIGHT", "GO_FORWARD", "SHOOT"]
    agent, game = play(server, [*walk, "tool:map", "tool:inventory", "NO_OP"])
    assert server.seen[-1].turns[2].split("\n") == [
        "(1,1). Tried: east led to (2,1). Untried: north, south, west.",
        "(2,1) (you are here). Tried: south went nowhere. Untried: north, east, west.",
    ]
    assert server.seen[-1].turns[4] == "You carry nothing."
    assert (game.steps, agent.trial_notes["tool_calls"]) == (5, {"map": 1, "memory": 0, "inventory": 1})


def test_the_inventory_follows_the_gold(server):
    walk = ["GRAB", "GO_FORWARD", "TURN_LEFT", "GO_FORWARD", "GO_FORWARD"]
    play(server, [*walk, "tool:inventory", "GRAB", "tool:inventory", "RELEASE", "tool:inventory", "NO_OP"])
    loads = [seen.turns[2] for seen in server.seen if len(seen.turns) > 1]
    assert loads == ["You carry the arrow.", "You carry the arrow and the gold.", "You carry the arrow."]


def test_notes_and_objects_last_for_one_game(server):
    things = [{"name": "pit", "place": "(3,1)"}, {"name": "gold", "place": "north"}]
    replies = [
        act("NO_OP", note="Avoid east", objects=things),
        act("NO_OP", objects=[{"name": "Gold", "place": ""}]),
    ]
    agent, _ = play(server, [*replies, "tool:memory", "NO_OP"])
    assert "Your list of objects: pit: (3,1)." in server.seen[-1].turns[0]
    assert server.seen[-1].turns[2] == "- Avoid east"
    agent.reset()
    server.script = [act("tool:memory"), act("NO_OP")]
    agent.process(Percept())
    assert (server.seen[-1].turns[0], server.seen[-1].turns[2]) == (server.seen[0].turns[0], "No notes yet.")


def test_tool_calls_are_capped(server):
    server.policy = lambda seen: act("tool:map")
    agent = make_agent("lba", max_tool_calls=2)
    assert agent.process(Percept()) == Action.NO_OP
    assert ["tool:map" in seen.schema["properties"]["action"]["enum"] for seen in server.seen] == [
        True
    ] * 2 + [False] * 2
    assert agent.trial_notes["tool_calls"]["map"] == 2


MARKS = {
    "objective": "Your objective",
    "brief": "in brief",
    "map": "tool:map",
    "memory": "tool:memory",
    "inventory": "tool:inventory",
    "objects": "list of objects",
    "tool_counts": "tool calls so far",
}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        *(({part: False}, MARKS.keys() - {part}) for part in MARKS),
        ({"scaffold": "off"}, set()),
        ({"scaffold": False, "map": True}, {"map"}),
    ],
)
def test_each_part_has_its_own_switch(server, options, expected):
    play(server, ["NO_OP"] * 12, **options)
    prompt = server.seen[-1].system + server.seen[-1].turns[0]
    assert {part for part, mark in MARKS.items() if mark in prompt} == expected
    assert "probabilities" not in server.seen[-1].turns[0]


def test_the_exact_belief_can_go_in_the_prompt(server):
    play(server, ["GO_FORWARD", "NO_OP"], belief=True)
    assert "(2,2) (3,1): pit 0.556, gold 0.0714\n" in server.seen[-1].turns[0]
    assert "GO_FORWARD kills you with probability 0.556." in server.seen[-1].turns[0]


def test_only_sensible_forecasts_are_kept(server):
    forecasts = [
        {"x": 2, "y": 2, "pit": 0.5, "wumpus": 7},
        {"x": 9, "y": 1, "pit": 0},
        "2,2",
        {"x": 1, "y": 2, "wumpus": 0},
    ]
    agent, _ = play(server, ["NO_OP", act("NO_OP", forecasts=forecasts)])
    assert agent.trial_notes["forecasts"] == [(1, "pit", 2, 2, 0.5), (1, "wumpus", 1, 2, 0.0)]


def test_what_is_repeated_is_written_down_once(server):
    bump = act("GO_FORWARD", note="A wall")
    play(server, ["TURN_RIGHT", bump, bump, "tool:map", "tool:memory", "NO_OP"])
    assert "Tried: south went nowhere. Untried" in server.seen[-1].turns[2]
    assert server.seen[-1].turns[4] == "- A wall"
