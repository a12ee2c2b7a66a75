"""A server on loopback that speaks Gemini's and OpenAI's wire formats, for the real SDKs to talk to."""

import json
import ssl
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from planners.llm.exchange import GEMINI_VARIABLES, OPENAI_VARIABLES, OTHER_VARIABLES
from wumpus import Action, Percept

KEY = "AIza-not-a-real-key-0123456789"
VERSION = "fake-flash-001"

BLOCKED, HANG, HANG_UP = (object() for _ in range(3))


class Fault(NamedTuple):
    status: int
    message: str = "It went wrong."
    retry_after: float | None = None
    more: dict | None = None  # further fields of the error


class Ended(NamedTuple):
    """A reply with a finish reason. OpenAI's "length" and "error" are put into Gemini's words for Gemini."""

    text: str
    ending: str


class Page(NamedTuple):
    """An answer that is no JSON."""

    status: int
    text: str = ""
    location: str | None = None


WEB_PAGE = Page(200, "<html>Please sign in to the campus network</html>")


def completion(content, ending="stop", usage=None, **message):
    """A whole body in OpenAI's format. Any dict is sent as it is."""
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    return {"choices": [choice | {"finish_reason": ending}], "model": VERSION, "usage": usage}


class Seen(NamedTuple):
    path: str
    key: str
    body: dict
    system: str
    turns: list
    schema: dict | None
    deadline: str | None = None


def act(action, **more):
    return json.dumps({"action": action, **more})


def wanderer(seen):
    """Depends on the prompt alone, as a model at temperature 0 would."""
    if "glitter" in seen.turns[0].partition("At the start")[2]:
        return act("GRAB")
    choices = ["GO_FORWARD", "GO_FORWARD", "TURN_LEFT", "SHOOT", "tool:map", "jump"]
    return act(choices[zlib.crc32(json.dumps(seen.turns).encode()) % len(choices)])


def small_window(n_tokens, characters_per_token=3.5, halves=False):
    """A policy that counts as Ollama does: it drops turns from the front, and then cuts what is left."""

    def policy(seen):
        def count(turns):
            return int(len(seen.system + "".join(turns)) / characters_per_token)

        turns = seen.turns
        while len(turns) > 1 and count(turns) > n_tokens:
            turns = turns[1:]
        n_read = count(turns) if count(turns) <= n_tokens else n_tokens // 2 + 2 if halves else n_tokens
        return completion(act("NO_OP"), usage={"prompt_tokens": n_read, "completion_tokens": 10})

    return policy


def local_agent(server, **options):
    from planners import make_agent  # it imports every agent, and conftest.py imports this module

    return make_agent("lba", base_url=server.url, model="tiny", backoff=0, **options)


def assert_plays_grab_with_no_fault(agent):
    assert agent.process(Percept()) == Action.GRAB
    assert (agent.trial_notes["requests"], agent.trial_notes["invalid_replies"]) == (1, 0)


class FakeModels(ThreadingHTTPServer):
    """Answers from `script` while that lasts, and then by `policy`."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.policy, self.seen = [], wanderer, []
        self.headers = []  # of every request, GET too
        self.pages = {"/v1/models": {"object": "list", "data": [{"id": "tiny", "object": "model"}]}}
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.headers.append(dict(self.headers))
        if self.path in self.server.pages:
            self._send(200, json.dumps(self.server.pages[self.path]))
        else:
            self._send(404, "404 page not found", "text/plain")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.gemini = "generateContent" in self.path
        seen = self._from_gemini(body) if self.gemini else self._from_openai(body)
        self.server.seen.append(seen)
        self.server.headers.append(dict(self.headers))
        answer = self.server.script.pop(0) if self.server.script else self.server.policy(seen)
        if answer is HANG:
            self.server.stopping.wait()
        elif isinstance(answer, Page):
            headers = {"Location": answer.location} if answer.location else {}
            self._send(answer.status, answer.text, "text/html", **headers)
        elif isinstance(answer, Fault):
            self._send_fault(answer)
        elif isinstance(answer, dict):
            self._send(200, json.dumps(answer))
        elif answer is not HANG_UP:
            self._send(
                200, json.dumps(self._gemini_reply(answer) if self.gemini else self._openai_reply(answer))
            )

    def _from_gemini(self, body):
        system, *turns = (each["parts"][0]["text"] for each in (body["systemInstruction"], *body["contents"]))
        schema = body["generationConfig"].get("responseJsonSchema")
        key, deadline = self.headers["x-goog-api-key"], self.headers["X-Server-Timeout"]
        return Seen(self.path, key, body, system, turns, schema, deadline)

    def _from_openai(self, body):
        system, *turns = (message["content"] for message in body["messages"])
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        return Seen(
            self.path, self.headers["Authorization"].removeprefix("Bearer "), body, system, turns, schema
        )

    def _gemini_reply(self, text):
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 7, "thoughtsTokenCount": 3}
        text, ending = text if isinstance(text, Ended) else (text, "stop")
        ending = {"stop": "STOP", "length": "MAX_TOKENS", "error": "OTHER"}.get(ending, ending)
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": ending}
        content = (
            {"promptFeedback": {"blockReason": "SAFETY"}} if text is BLOCKED else {"candidates": [candidate]}
        )
        return content | {"usageMetadata": usage, "modelVersion": VERSION}

    def _openai_reply(self, text):
        text, ending = text if isinstance(text, Ended) else (text, "stop")
        text, ending = (None, "content_filter") if text is BLOCKED else (text, ending)
        return completion(text, ending, {"prompt_tokens": 100, "completion_tokens": 10})

    def _send_fault(self, fault):
        error, headers = {"code": fault.status, "message": fault.message, **(fault.more or {})}, {}
        if fault.retry_after and self.gemini:
            kind = "type.googleapis.com/google.rpc.RetryInfo"
            delay = {"@type": kind, "retryDelay": f"{fault.retry_after}s"}
            error["details"] = [*error.get("details", []), delay]
        elif fault.retry_after:
            headers["Retry-After"] = fault.retry_after
        self._send(fault.status, json.dumps({"error": error}), **headers)

    def _send(self, status, text, kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(text.encode()), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    """So that no test can reach, or be billed by, a live service."""
    for variable in *GEMINI_VARIABLES, *OPENAI_VARIABLES, *OTHER_VARIABLES, "GOOGLE_GEMINI_BASE_URL":
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def server(monkeypatch, no_real_keys):
    """A stand-in for Gemini, which is also an OpenAI-compatible server at `server.url`."""
    for package in "google.genai", "openai":
        pytest.importorskip(package, reason='it needs pip install ".[llm]"')
    # It speaks plain HTTP, and loading the root certificates for each client takes most of a test's time.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *args, **kwargs: None)
    fake = FakeModels()
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", fake.url)
    monkeypatch.setenv("WUMPUS_API_KEY", KEY)
    for variable in "NO_PROXY", "no_proxy":
        monkeypatch.setenv(variable, "127.0.0.1")
    yield fake
    fake.stop()


@pytest.fixture(params=["gemini", "openai"])
def service(request, server):
    """The options that choose each client."""
    if request.param == "gemini":
        return {"backoff": 0}
    return {"backoff": 0, "base_url": server.url, "model": "tiny"}
