"""The real SDKs against a server that goes wrong in every way."""

import sys

import pytest

from planners import LanguageModel, ModelError, ModelUnavailable, make_agent
from tests.fake_models import (
    HANG,
    HANG_UP,
    KEY,
    VERSION,
    WEB_PAGE,
    Ended,
    Fault,
    Page,
    act,
    assert_plays_grab_with_no_fault,
    completion,
    local_agent,
)
from wumpus import Action, Percept


@pytest.fixture
def waits(monkeypatch):
    """Every pause that a model asks for. None is really taken."""
    asked = []
    monkeypatch.setattr(
        LanguageModel, "_wait", lambda self, seconds: asked.append(seconds) if seconds else None
    )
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
    monkeypatch.setattr("planners.llm.model.time", type("Stopped", (), {"monotonic": lambda: 1000.0}))
    server.script, server.policy = [Fault(500)], lambda seen: act("NO_OP")
    model = LanguageModel(rpm=30, max_requests=4, backoff=0)
    with pytest.raises(ModelUnavailable, match="max_requests=4"):
        for _ in range(9):
            make_agent("lba", model=model).process(Percept())
    assert waits == [2, 4, 6]
    assert (len(server.seen), model.requests, model.tokens) == (4, 4, 330)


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


@pytest.mark.parametrize("name", ["tyni", "./no/such/folder"])
def test_a_bare_500_for_a_model_that_the_server_does_not_list_is_no_outage(server, name):
    """`transformers serve` answers so."""
    server.script = [Page(500, "Internal Server Error")]
    with pytest.raises(ValueError, match=f"no model '{name}'"):
        make_agent("lba", base_url=server.url, model=name).process(Percept())


@pytest.mark.parametrize(
    ("listed", "fault"),
    [
        ("llama3.2:latest", Fault(500, "llama runner process has terminated")),  # Ollama adds a tag
        ("Llama3.2:latest", Page(500, "Internal Server Error")),
        ("models/some.gguf", Fault(500, "Compute error.")),  # llama.cpp serves its model by any name
    ],
)
def test_a_500_for_a_model_that_the_server_lists_by_another_name_is_retried(server, listed, fault):
    server.pages["/v1/models"] = {"object": "list", "data": [{"id": listed, "object": "model"}]}
    server.script = [fault, act("GRAB")]
    assert_plays_grab_with_no_fault(make_agent("lba", base_url=server.url, model="llama3.2", backoff=0))


@pytest.mark.parametrize(
    "message",
    [
        "Failed to parse input at pos 22: my model was not found, so the grammar is not supported",
        "The model produced output that does not match the expected peg-native format",
        "error parsing tool call: raw='{', err=unexpected end of JSON input",
    ],
)
def test_a_reply_that_the_server_cannot_parse_is_the_models_own_fault(server, message, caplog):
    server.policy = lambda seen: Fault(500, message)
    agent = local_agent(server)
    assert agent.process(Percept()) == Action.NO_OP
    assert (agent.trial_notes["invalid_replies"], agent.trial_notes["forfeits"]) == (2, 1)
    assert len(server.seen) == 2 and "unparsable" in server.seen[1].turns[-1]
    assert not caplog.text


@pytest.mark.filterwarnings("ignore:.* is not a valid FinishReason")
@pytest.mark.parametrize("ending", ["PUP_LIMITED_DISABLED", "MODEL_ARMOR", "OTHER", "A_REASON_OF_NEXT_YEAR"])
def test_a_finish_reason_that_is_not_the_models_own_is_never_scored(server, service, ending):
    server.policy = lambda seen: Ended("", ending)
    agent = make_agent("lba", retries=1, **service)
    with pytest.raises(ModelUnavailable, match=f"2 attempts .*{ending}"):
        agent.process(Percept())
    assert agent.trial_notes["invalid_replies"] == 0


@pytest.mark.parametrize(
    "body",
    [
        {"promptFeedback": {"blockReason": "MODEL_ARMOR"}},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": '{"reason": "So'}]}}]},
    ],
    ids=["blocked by the service", "unfinished"],
)
def test_a_reply_that_gemini_never_finished_is_never_scored(server, body):
    server.script = [body, act("GRAB")]
    assert_plays_grab_with_no_fault(make_agent("lba", backoff=0))


@pytest.mark.parametrize("ending", ["SAFETY", "RECITATION", "MALFORMED_FUNCTION_CALL"])
def test_a_finish_reason_that_is_the_models_own_is_scored(server, ending):
    server.policy = lambda seen: Ended("", ending)
    agent = make_agent("lba")
    assert (agent.process(Percept()), agent.trial_notes["forfeits"]) == (Action.NO_OP, 1)


def test_geminis_sdk_does_not_continue_a_reply_past_the_cap(server):
    content = {"role": "model", "parts": [{"text": '{"reason": "So'}]}
    unfinished = {
        "candidates": [{"content": content, "finishReason": "CONTINUATION", "continuationToken": "YQ=="}]
    }
    server.script = [unfinished] * 24
    agent = make_agent("lba", max_requests=1)
    with pytest.raises(ModelUnavailable, match="max_requests=1"):
        agent.process(Percept())
    assert (len(server.seen), agent.trial_notes["invalid_replies"]) == (1, 0)
