"""The real SDKs against a server that goes wrong in every way."""

import sys

import pytest

from planners import LanguageModel, ModelError, ModelUnavailable, make_agent
from planners._llm.model import LanguageModel as Model
from tests.fake_models import BLOCKED, HANG, HANG_UP, KEY, VERSION, WEB_PAGE, Fault, act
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
    assert seen.path.endswith(("/models/gemini-flash-latest:generateContent", "/v1/chat/completions"))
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
    monkeypatch.setattr("planners._llm.meter.time", type("Stopped", (), {"monotonic": lambda: 1000.0}))
    server.script, server.policy = [Fault(500)], lambda seen: act("NO_OP")
    model = LanguageModel(rpm=30, max_requests=4, backoff=0)
    with pytest.raises(ModelUnavailable, match="max_requests=4"):
        for _ in range(9):
            make_agent("lba", model=model).process(Percept())
    assert waits == [2, 4, 6]
    assert (len(server.seen), model.requests, model.tokens) == (4, 4, 330)
