"""Which key goes to which server. No test connects to a provider: their requests stop inside the process."""

import json
from importlib.util import find_spec

import pytest

from planners import ModelUnavailable, make_agent
from tests.fake_models import KEY, FakeModels, Fault, Page, act, local_agent
from wumpus import Action, Percept

PROVIDERS_SECRETS = {
    "GOOGLE_API_KEY": "secret-of-google",
    "GEMINI_API_KEY": "secret-of-gemini",
    "OPENAI_API_KEY": "secret-of-openai",
    "OPENAI_ADMIN_KEY": "secret-of-the-admin",
    "OPENAI_ORG_ID": "secret-organisation",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "X-Gateway: secret-header\nAuthorization: Bearer secret-token",
}


@pytest.fixture
def secrets(server, monkeypatch):
    for variable, value in PROVIDERS_SECRETS.items():
        monkeypatch.setenv(variable, value)


@pytest.fixture
def intercepted(server, monkeypatch):
    """The requests that either SDK would send. They fail before any connection is made."""
    requests = []

    def keep(self, request):
        requests.append(request)
        raise OSError("intercepted")

    for package in filter(find_spec, ["httpx", "httpx2"]):  # which one depends on the SDKs' versions
        monkeypatch.setattr(f"{package}.HTTPTransport.handle_request", keep)
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("a request was not intercepted"))
    return requests


def request_of(intercepted, **options):
    with pytest.raises(ModelUnavailable):
        make_agent("lba", retries=0, **options).process(Percept())
    (request,) = intercepted
    return request


@pytest.mark.parametrize("own_key", [KEY, ""])
def test_another_server_gets_its_own_key_and_nothing_of_a_providers(
    server, service, secrets, own_key, monkeypatch
):
    monkeypatch.setenv("WUMPUS_API_KEY", own_key)
    server.script = [Page(500), act("GRAB")]  # after which the OpenAI client also asks for the list of models
    assert make_agent("lba", **service).process(Percept()) == Action.GRAB
    assert [seen.key for seen in server.seen] == [own_key or "none"] * 2
    assert "secret" not in json.dumps(server.headers)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com", "secret-of-openai"),
        ("https://eu.api.openai.com/v1", "secret-of-openai"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "secret-of-google"),
        ("http://api.openai.com/v1", KEY),  # in the clear
        ("https://api.openai.com.example.invalid/v1", KEY),
        ("https://example.invalid/api.openai.com/v1", KEY),
    ],
)
def test_the_host_of_base_url_decides_the_key(intercepted, secrets, url, key, monkeypatch):
    monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
    monkeypatch.setenv("OPENAI_BASE_URL", "https://elsewhere.invalid/v1")
    request = request_of(intercepted, base_url=url, model="m")
    assert str(request.url).startswith(url)
    assert request.headers["Authorization"] == f"Bearer {key}"
    assert ("OpenAI-Organization" in request.headers) == (key == "secret-of-openai")


def test_geminis_key_goes_to_google_whatever_default_the_sdk_was_given(intercepted, secrets, monkeypatch):
    monkeypatch.delenv("GOOGLE_GEMINI_BASE_URL")
    monkeypatch.setenv("GOOGLE_API_KEY", ' "secret-of-google"\n')
    monkeypatch.setattr("google.genai._base_url._default_base_gemini_url", "https://elsewhere.invalid")
    request = request_of(intercepted)
    assert request.url.host == "generativelanguage.googleapis.com"
    assert request.headers["x-goog-api-key"] == "secret-of-google"


def test_a_redirect_is_not_followed(server, service):
    elsewhere = FakeModels()
    try:
        server.script = [Page(307, location=f"{elsewhere.url}/v1/chat/completions")]
        with pytest.raises(ValueError, match=f"redirects to {elsewhere.url}"):
            make_agent("lba", **service).process(Percept())
        assert not elsewhere.headers
    finally:
        elsewhere.stop()


def test_geminis_400_for_a_wrong_key_names_the_variable_that_was_used(server):
    server.script = [Fault(400, "API key not valid. Please pass a valid API key.")]
    with pytest.raises(ValueError, match="key in WUMPUS_API_KEY"):
        make_agent("lba").process(Percept())


def test_a_key_with_a_stray_character_is_refused_unshown(server, monkeypatch):
    monkeypatch.setenv("WUMPUS_API_KEY", "two words")
    with pytest.raises(ValueError, match=r"^WUMPUS_API_KEY holds characters [^w]*$"):
        local_agent(server)
