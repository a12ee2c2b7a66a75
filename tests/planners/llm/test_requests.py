"""What the real SDKs put on the wire."""

import pytest

from planners import ModelUnavailable, make_agent
from tests.fake_models import Fault, act
from wumpus import Action, Percept


def ask(server, **options):
    server.policy = lambda seen: act("GRAB")
    agent = make_agent("lba", base_url=server.url, model="tiny", **options)
    assert [agent.process(Percept()), agent.process(Percept())] == [Action.GRAB] * 2


@pytest.mark.parametrize(
    ("options", "deadline"), [({}, "120"), ({"timeout": 9}, "10"), ({"timeout": 10.5}, "11")]
)
def test_geminis_default_is_asked_on_v1beta_with_a_deadline_that_it_allows(server, options, deadline):
    server.script = [act("GRAB")]
    make_agent("lba", **options).process(Percept())
    (seen,) = server.seen
    assert (seen.path, seen.deadline) == ("/v1beta/models/gemini-flash-latest:generateContent", deadline)
    assert seen.body["generationConfig"].keys() == {"responseMimeType", "responseJsonSchema"}


def test_another_server_gets_no_field_that_was_not_asked_for(server):
    ask(server)
    assert (server.seen[0].path, server.seen[0].body["model"]) == ("/v1/chat/completions", "tiny")
    assert server.seen[0].body.keys() == {"model", "messages", "response_format"}


def test_the_reason_is_required_and_comes_before_the_action(server, service):
    server.script = [act("GRAB")]
    assert make_agent("lba", **service).process(Percept()) == Action.GRAB  # also without one
    schema = server.seen[0].schema
    assert schema["required"] == list(schema["properties"])[:2] == ["reason", "action"]


@pytest.mark.parametrize(
    ("thinking", "sent"),
    [(0, ("thinkingbudget", 0)), (512, ("thinkingbudget", 512)), ("Low", ("thinkinglevel", "LOW"))],
)
def test_gemini_gets_a_thinking_budget_or_level(server, thinking, sent):
    server.script = [act("GRAB")]
    make_agent("lba", thinking=thinking).process(Percept())
    ((name, value),) = server.seen[0].body["generationConfig"]["thinkingConfig"].items()
    assert (name.replace("_", "").lower(), value) == sent  # the service takes both spellings


@pytest.mark.parametrize(("thinking", "effort"), [(0, "none"), ("high", "high")])
def test_another_server_gets_a_reasoning_effort(server, thinking, effort):
    ask(server, thinking=thinking)
    assert server.seen[0].body["reasoning_effort"] == effort


def test_max_tokens_is_renamed_on_demand_without_using_a_retry(server):
    server.script = [Fault(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")]
    ask(server, reply_tokens=50, retries=0)
    limits = [{name: n for name, n in seen.body.items() if "tokens" in name} for seen in server.seen]
    assert limits == [{"max_tokens": 50}] + [{"max_completion_tokens": 50}] * 2


def test_a_server_that_refuses_both_names_is_not_asked_for_ever(server):
    server.policy = lambda seen: Fault(400, "'max_tokens' or 'max_completion_tokens' is too large")
    with pytest.raises(ValueError, match="too large"):
        make_agent("lba", base_url=server.url, model="tiny", reply_tokens=50).process(Percept())
    assert len(server.seen) == 2


@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, "This response_format type is unavailable now"),
        Fault(400, "Failed to parse grammar"),
        Fault(422, "Unexpected fields in the request: {'response_format'}"),
        Fault(500, "1 validation error: response_format.type: Input should be 'text' or 'json_object'"),
    ],
)
def test_a_refused_schema_is_left_out_with_a_warning(server, fault, caplog):
    server.script = [fault]
    ask(server, retries=0)
    assert [seen.schema is None for seen in server.seen] == [False, True, True]
    assert "refuses the schema" in caplog.text


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (Fault(503, "A database schema migration is under way."), ModelUnavailable),
        (Fault(500, "The grammar worker has died."), ModelUnavailable),
        (Fault(429, "Too many json_schema requests."), ModelUnavailable),
        (Fault(400, "The request does not match the schema: temperature is above 1."), ValueError),
    ],
)
def test_other_errors_that_mention_a_schema_leave_it_in(server, fault, error):
    server.script = [act("NO_OP"), fault, act("GRAB")]
    agent = make_agent("lba", base_url=server.url, model="tiny", retries=0)
    agent.process(Percept())
    with pytest.raises(error, match=str(fault.status)):
        agent.process(Percept())
    assert agent.process(Percept()) == Action.GRAB
    assert all(seen.schema for seen in server.seen)
