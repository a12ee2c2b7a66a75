"""The real SDKs against a server that goes wrong in every way."""

import sys

import pytest

from planners import LanguageModel, ModelError, ModelUnavailable, make_agent
from planners.llm.model import LanguageModel as Model
from tests.fake_models import (
    BLOCKED,
    HANG,
    HANG_UP,
    KEY,
    VERSION,
    WEB_PAGE,
    Ended,
    Fault,
    act,
    completion,
    small_window,
)
from wumpus import Action, Percept


@pytest.fixture
def waits(monkeypatch):
    """Every pause that a model asks for. None is really taken."""
    asked = []
    monkeypatch.setattr(Model, "_wait", lambda self, seconds: asked.append(seconds) if seconds else None)
    return asked


def test_a_request_has_the_key_and_the_schema_and_its_reply_is_counted(server, service):
    server.script = [act("turn left")]
    agent = make_agent("lba", temperature=0.5, **service)
    assert agent.process(Percept()) == Action.TURN_LEFT
    (seen,) = server.seen
    assert seen.key == KEY
    assert seen.body.get("generationConfig", seen.body)["temperature"] == 0.5
    assert "NO_OP" in seen.schema["properties"]["action"]["enum"]
    notes = agent.trial_notes
    assert (notes["models"], notes["requests"], notes["input_tokens"], notes["output_tokens"]) == (
        [VERSION],
        1,
        100,
        10,
    )


def test_passing_faults_are_retried_with_growing_pauses(server, service, waits):
    server.script = [Fault(429), Fault(500), Fault(503, retry_after=30), HANG_UP, WEB_PAGE, act("GRAB")]
    agent = make_agent("lba", **service | {"backoff": 1})
    assert agent.process(Percept()) == Action.GRAB
    assert waits == [1, 2, 30, 8, 16]
    assert agent.trial_notes["invalid_replies"] == 0


def test_a_time_out_is_retried(server, service):
    server.script, server.policy = [HANG], lambda seen: act("GRAB")
    assert make_agent("lba", timeout=0.5, **service).process(Percept()) == Action.GRAB


@pytest.mark.parametrize(("fault", "n_requests"), [(Fault(503), 3), (Fault(429, retry_after=86400), 1)])
def test_an_outage_is_raised_and_never_played(server, service, fault, n_requests):
    server.policy = lambda seen: fault
    with pytest.raises(ModelUnavailable, match=str(fault.status)):
        make_agent("lba", retries=2, **service).process(Percept())
    assert len(server.seen) == n_requests


def test_a_server_that_is_not_there_is_an_outage(server, service):
    agent = make_agent("lba", retries=1, **service)
    server.stop()
    with pytest.raises(ModelUnavailable, match="after 2 attempts"):
        agent.process(Percept())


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


@pytest.mark.parametrize(
    ("fault", "fix"),
    [
        (Fault(401, f"Incorrect API key provided: {KEY}"), "key in .*_API_KEY"),
        (Fault(403), "key in .*_API_KEY"),
        (Fault(404), "--set model=NAME"),
        (Fault(400, "The prompt is too long."), "refuses the request .*too long"),
    ],
)
def test_a_wrong_setting_stops_at_once_with_the_fix(server, service, fault, fix):
    server.policy = lambda seen: fault
    with pytest.raises(ValueError, match=fix) as caught:
        make_agent("lba", **service).process(Percept())
    assert isinstance(caught.value, ModelError)
    assert KEY not in str(caught.value) and caught.value.__suppress_context__
    assert len(server.seen) == 1


def test_geminis_400_for_a_wrong_key_names_the_variable_that_was_used(server, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", ' "another-key-entirely"\n')
    server.script = [Fault(400, "API key not valid. Please pass a valid API key.")]
    with pytest.raises(ValueError, match="key in GOOGLE_API_KEY"):
        make_agent("lba").process(Percept())
    assert server.seen[0].key == "another-key-entirely"


def test_a_bare_500_for_a_model_that_the_server_does_not_list_is_no_outage(server):
    server.script = [Fault(500)]
    with pytest.raises(ValueError, match="no model 'tyni'"):
        make_agent("lba", base_url=server.url, model="tyni").process(Percept())


def test_a_local_server_needs_no_key_nor_schema_and_never_gets_geminis_key(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    server.script = [Fault(400, "response_format is not supported"), act("GRAB")]
    assert make_agent("lba", base_url=server.url, model="tiny", backoff=0).process(Percept()) == Action.GRAB
    assert [(seen.key, seen.schema is None) for seen in server.seen] == [("none", False), ("none", True)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "GOOGLE_API_KEY or GEMINI_API_KEY"),
        ({"base_url": "http://127.0.0.1:1/v1"}, "--set model=NAME"),
        ({"base_url": "http://me:secret@127.0.0.1/v1", "model": "m"}, "^base_url must be like [^@]*$"),
        ({"rpm": 0}, "rpm must be"),
        ({"thinking": -1}, "thinking must be"),
        ({"thinking": "hard"}, "thinking must be .*low"),
        ({"thinking": 500, "base_url": "http://127.0.0.1:1/v1", "model": "m"}, "0 or a level"),
        ({"scaffold": "perhaps"}, "scaffold must be"),
        ({"transcript": "no/such/folder/t.jsonl"}, "cannot write the transcript"),
        ({"transcript": __file__}, "it is no transcript"),
        ({"replay": "nothing.jsonl"}, "no transcript nothing.jsonl"),
        ({"replay": __file__}, "is no transcript: line 1"),
    ],
)
def test_bad_options_are_refused_before_any_request(options, cause):
    with pytest.raises(ValueError, match=cause):
        make_agent("lba", **options)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(ImportError, match=r'pip install ".\[llm\]"'):
        make_agent("lba", base_url="127.0.0.1:1", model="m")


def test_requests_are_spaced_and_capped_across_agents_retries_included(server, waits, monkeypatch):
    monkeypatch.setattr("planners.llm.meter.time", type("Stopped", (), {"monotonic": lambda: 1000.0}))
    server.script, server.policy = [Fault(500)], lambda seen: act("NO_OP")
    model = LanguageModel(rpm=30, max_requests=4, backoff=0)
    with pytest.raises(ModelUnavailable, match="max_requests=4"):
        for _ in range(9):
            make_agent("lba", model=model).process(Percept())
    assert waits == [2, 4, 6]
    assert (len(server.seen), model.requests, model.tokens) == (4, 4, 330)


def local_agent(server, **options):
    return make_agent("lba", base_url=server.url, model="tiny", backoff=0, **options)


def assert_plays_grab_with_no_fault(agent):
    assert agent.process(Percept()) == Action.GRAB
    assert (agent.trial_notes["requests"], agent.trial_notes["invalid_replies"]) == (1, 0)


@pytest.mark.parametrize("text", ["", act("SHOOT")])
def test_a_reply_that_ends_in_an_error_is_retried(server, service, text):
    server.script = [Ended(text, "error"), act("GRAB")]
    assert_plays_grab_with_no_fault(make_agent("lba", **service))


@pytest.mark.parametrize(
    ("body", "cause", "n_requests"),
    [
        (completion("", "abort"), "ended with abort", 2),
        ({"error": {"code": 502, "message": f"The provider lost {KEY}"}}, "provider lost", 2),
        ({"choices": [{"message": {"content": ""}, "error": {"message": "Overloaded"}}]}, "Overloaded", 2),
        ({"error": {"code": 429, "message": "Rate limit exceeded: free-models-per-day"}}, "used up", 1),
    ],
)
def test_an_error_under_http_200_is_an_outage_with_its_cause(server, body, cause, n_requests):
    server.policy = lambda seen: body
    with pytest.raises(ModelUnavailable, match=cause) as caught:
        local_agent(server, retries=1).process(Percept())
    assert len(server.seen) == n_requests
    assert KEY not in str(caught.value)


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


def geminis_quota(period):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]}]
    return Fault(
        429, f"You exceeded your current quota. {'Advice. ' * 30}limit: 20", 40, {"details": details}
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (geminis_quota("Day"), "GenerateRequestsPerDayPerProjectPerModel-FreeTier.*limit: 20"),
        (Fault(429, "Check your plan.", more={"type": "insufficient_quota"}), "insufficient_quota"),
        (Fault(429, "Limit reached on tokens per day (TPD)", 30), "tokens per day"),
        (Fault(402, "Insufficient credits"), "Insufficient credits"),
    ],
)
def test_a_quota_that_is_used_up_stops_at_once_with_its_cause(server, service, waits, fault, cause):
    server.policy = lambda seen: fault
    with pytest.raises(ModelUnavailable, match=f"used up.*{cause}"):
        make_agent("lba", **service).process(Percept())
    assert (len(server.seen), waits) == (1, [])


def test_a_minutes_quota_in_the_same_words_is_waited_for(server, service, waits):
    server.script = [geminis_quota("Minute"), act("GRAB")]
    assert_plays_grab_with_no_fault(make_agent("lba", **service))
    assert waits == [40]


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}])
def test_the_token_cap_holds_for_a_server_that_reports_no_usage(server, usage, caplog):
    server.policy = lambda seen: completion(act("NO_OP"), usage=usage)
    agent = local_agent(server, max_tokens=2000)
    with pytest.raises(ModelUnavailable, match="max_tokens=2000"):
        for _ in range(5):
            agent.process(Percept())
    assert len(server.seen) == 3
    assert caplog.text.count("reports no usage") == 1


def test_thinking_that_is_counted_only_in_the_total_is_output(server):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 500}
    server.script = [completion(act("GRAB"), usage=usage)]
    agent = local_agent(server)
    agent.process(Percept())
    assert agent.trial_notes["output_tokens"] == 400


@pytest.mark.parametrize(("window", "halves"), [(300, False), (1023, False), (1024, False), (1000, True)])
def test_the_first_prompt_that_the_server_cuts_stops_the_run(server, window, halves):
    server.policy, agent = small_window(window, halves=halves), local_agent(server, brief=False)
    with pytest.raises(ValueError, match=r"cut the prompt .*OLLAMA_CONTEXT_LENGTH"):
        for _ in range(50):
            agent.process(Percept())
    unpadded = [seen for seen in server.seen if seen.turns[0].startswith("Your objective")]
    *played, cut = [len(seen.system + seen.turns[0]) / 3.5 for seen in unpadded]
    assert max(played, default=0) < window + 1 and window <= cut  # one that just fills it looks the same


def test_a_window_of_any_size_is_noticed_once_the_count_stops_growing(server):
    server.policy, agent = small_window(1000), local_agent(server, brief=False)
    with pytest.raises(ValueError, match="cut the prompt to 1,000"):
        for _ in range(50):
            agent.process(Percept())
    assert len(server.seen[-4].system + server.seen[-4].turns[0]) / 3.5 < 1001  # one cut prompt was played


def test_a_turn_that_the_server_drops_stops_the_run(server):
    server.policy, agent = small_window(10**6), local_agent(server, brief=False)
    for _ in range(30):
        agent.process(Percept())
    server.script, server.policy = [act("tool:map")], small_window(900)
    with pytest.raises(ValueError, match="cut the prompt"):
        agent.process(Percept())


def test_an_efficient_tokenizer_is_no_truncation_and_each_length_is_tested_once(server):
    server.policy, agent = small_window(10**6, characters_per_token=8), local_agent(server)
    for _ in range(2):
        agent.reset()
        assert [agent.process(Percept()) for _ in range(5)] == [Action.NO_OP] * 5
    assert len(server.seen) == 2 * 5 + 5


def test_a_count_that_leaves_out_cached_tokens_is_no_truncation(server):
    def policy(seen):
        is_cached = any(each.turns[0][:30] == seen.turns[0][:30] for each in server.seen[:-1])
        n_new = 130 if is_cached else 130 + len(seen.turns[0]) // 3
        return completion(act("NO_OP"), usage={"prompt_tokens": n_new})

    server.policy, agent = policy, local_agent(server)
    assert [agent.process(Percept()) for _ in range(20)] == [Action.NO_OP] * 20
    assert len(server.seen) > 20  # the counts were low enough to be tested
