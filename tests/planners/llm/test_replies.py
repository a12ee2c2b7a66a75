"""Which replies lba plays, asks for again, or takes as cut off."""

import pytest

from planners import LanguageModel, Observation, Scaffold, make_agent
from tests.fake_models import BLOCKED, Ended, act, assert_plays_grab_with_no_fault, completion, local_agent
from wumpus import Action, Percept


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Let me think.", "no JSON object"),
        ('{"action": "GO_FORWARD"', "no JSON object"),
        ('{"action": 3}', "no JSON object"),
        ("{" * 100_000 + '{"a":' * 100_000, "no JSON object"),
        ("\ud83d", "no JSON object"),
        (act("CLIMB"), "'CLIMB' is none of GO_FORWARD"),
        (act("tool:oracle"), "the tools are map, memory, inventory"),
        (BLOCKED, "it is empty (it ended with "),
    ],
    ids=range(8),
)
def test_a_bad_reply_is_asked_again_with_the_reason_and_then_played_as_no_op(server, service, reply, reason):
    server.script = [reply, act("SHOOT"), reply, reply]
    agent = make_agent("lba", **service)
    assert [agent.process(Percept()), agent.process(Percept())] == [Action.SHOOT, Action.NO_OP]
    assert reason in server.seen[1].turns[-1]
    assert (agent.trial_notes["invalid_replies"], agent.trial_notes["forfeits"]) == (3, 1)


@pytest.mark.parametrize(
    "reply",
    [
        'Sure!\n```json\n{"action": "GRAB"}\n```',
        'I {think} {"action": "SHOOT"} is wrong, so: {"Action": "grab", "reason": "a } in\nhere"}. Done {}',
        '<think>{"action": "SHOOT"} or {</think>[{"action": "GRAB", "objects": [{"action": "SHOOT"}, 3]}]',
    ],
)
def test_json_is_read_from_fences_and_prose(server, reply):
    server.script = [reply]
    assert make_agent("lba").process(Percept()) == Action.GRAB


THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": act("SHOOT")}]}


@pytest.mark.parametrize(
    "body",
    [
        completion([THOUGHT, {"type": "text", "text": '{"action": '}, {"type": "text", "text": '"GRAB"}'}]),
        completion([act("GRAB"), {"type": "reasoning", "text": act("SHOOT")}]),
        completion({"action": "GRAB"}),
        completion(act("GRAB"), reasoning_content=act("SHOOT")),
        completion('{"response": {"reason": "gold", "Action": "GRAB"}}'),
        completion('{"result": {"replies": [{"action": "GRAB"}]}}'),
        completion('{"name": "reply", "arguments": "{\\"action\\": \\"GRAB\\"}"}'),
        completion(f"[THINK]{act('SHOOT')}[/THINK]{act('GRAB')}"),
        completion(act("GRAB", reason="I <think> so")),
        completion(f"<think>Hm.</think>\n```json\n{act('GRAB')}\n```\nI chose this bec", "length"),
    ],
)
def test_an_answer_is_read_from_blocks_and_wrappers(server, body):
    server.script = [body]
    assert_plays_grab_with_no_fault(local_agent(server))


@pytest.mark.parametrize(
    "reply",
    [
        f'{{"options": [{act("GRAB")}, {act("SHOOT")}]}}',
        Ended('{"reason": "' + " ".join(map(str, range(2000))), "length"),
        Ended("I look, and so on. " * 30, "length"),
    ],
    ids=["undecided", "endless", "looping"],
)
def test_a_reply_that_had_room_to_answer_and_did_not_is_the_models_own(server, reply):
    server.policy = lambda seen: reply
    agent = make_agent("lba")
    assert (agent.process(Percept()), agent.trial_notes["forfeits"]) == (Action.NO_OP, 1)


@pytest.mark.parametrize(
    "reply",
    [
        Ended("", "length"),
        Ended(f"<think>Perhaps {act('SHOOT')}, but", "length"),
        Ended(f"Perhaps {act('SHOOT')}, but", "length"),
        Ended('{"reason": "There is a glit', "length"),
        f"\n<think>Perhaps {act('SHOOT')}, but",
    ],
)
def test_a_reply_that_is_cut_off_is_never_played_and_stops_the_run_if_it_persists(server, service, reply):
    server.script, server.policy = [reply, reply, act("GRAB")], lambda seen: reply
    agent = make_agent("lba", **service)
    assert_plays_grab_with_no_fault(agent)
    with pytest.raises(ValueError, match=r"cut off .*reply_tokens=.*thinking="):
        agent.process(Percept())
    assert (len(server.seen), agent.trial_notes["forfeits"]) == (6, 0)


@pytest.mark.parametrize(
    "body", [completion([THOUGHT]), completion(None, reasoning=act("SHOOT")), completion("", "model_length")]
)
def test_thinking_with_no_answer_is_cut_off_in_whichever_field_it_comes(server, body):
    server.policy = lambda seen: body
    with pytest.raises(ValueError, match="cut off"):
        local_agent(server).process(Percept())


def test_a_clear_action_is_played_in_any_wrapping(server):
    agent = make_agent("lba")
    for reply in [
        act("**GRAB**"),
        act("[grab]."),
        act("GRAB (it glitters here)"),
        r'{"reason": "\(p = \frac{1}{2}\)", "action": "\boxed{GRAB}"}',
        r"It glitters, so $\boxed{\text{GRAB}}$",
        "<answer>GRAB</answer>",
        "<action>\nGRAB\n</action>",
        "Last action: TURN_LEFT\nAction: GRAB, since it glitters",
        "GRAB",
    ]:
        agent.reset()
        server.script = [reply]
        assert (agent.process(Percept()), agent.trial_notes["invalid_replies"]) == (Action.GRAB, 0), reply


def test_an_action_that_is_not_clearly_chosen_is_not_played(server):
    agent = make_agent("lba", reasks=0)
    for reply in [
        act("GRAB or SHOOT"),
        act("GRAB, SHOOT"),
        act("not GRAB"),
        "I could GRAB.",
        "The worst action is SHOOT.",
        "Previous action: SHOOT. Now what?",
        "GRAB: it may be here\nSHOOT: it may be there",
    ]:
        agent.reset()
        server.script = [reply]
        assert (agent.process(Percept()), agent.trial_notes["forfeits"]) == (Action.NO_OP, 1), reply


def test_a_free_command_is_played_as_written_and_only_from_json(server):
    scaffold = Scaffold(LanguageModel(), "Play.", reasks=0)
    scaffold.start(Observation("A hall.", "hall"))
    server.script = [act("say (hello), then go"), "Action: north"]
    assert [scaffold.decide().action, scaffold.decide().action] == ["say (hello), then go", None]
