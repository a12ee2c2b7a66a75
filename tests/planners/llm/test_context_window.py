"""Servers that drop part of a prompt without a word."""

import pytest

from tests.fake_models import act, completion, local_agent, small_window
from wumpus import Action, Percept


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


def from_ollama(n_in, n_out):
    usage = {"prompt_tokens": n_in, "completion_tokens": n_out, "total_tokens": n_in + n_out}
    return completion(act("GRAB"), usage=usage) | {"system_fingerprint": "fp_ollama"}


def load_in_ollama(server, window):
    models = [
        {"name": "other:latest", "context_length": 99},
        {"name": "tiny:latest", "context_length": window},
    ]
    server.pages["/api/ps"] = {"models": models}


def test_a_reply_that_overruns_ollamas_window_stops_the_run(server):
    load_in_ollama(server, 4096)
    server.script = [from_ollama(1000, 3096), from_ollama(1100, 2997), from_ollama(1100, 2997)]
    agent = local_agent(server)
    assert agent.process(Percept()) == Action.GRAB
    with pytest.raises(ValueError, match=r"window of 4,096.*OLLAMA_CONTEXT_LENGTH"):
        agent.process(Percept())
    assert agent.trial_notes["requests"] == 1
    load_in_ollama(server, 8192)
    assert agent.process(Percept()) == Action.GRAB


def test_an_ollama_that_does_not_tell_its_window_plays_with_one_warning(server, caplog):
    server.script = [from_ollama(1000, 5000), from_ollama(1100, 5000)]
    agent = local_agent(server)
    assert [agent.process(Percept()), agent.process(Percept())] == [Action.GRAB] * 2
    assert caplog.text.count("does not tell its context length") == 1
