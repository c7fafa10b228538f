import pytest

from passdown.client.connection import Connection
from passdown.profile import Profile


@pytest.fixture
def service(project):
    with Connection(Profile(), project, "claude-code") as connection:
        yield connection


@pytest.fixture
def hook(service):
    """Sends what `passdown hook` sends with capture on, but waits however busy the machine is."""

    def send(event, conversation, text=""):
        body = {"event": event, "conversation": conversation, "text": text, "capture": True}
        return service.call("POST", "/v1/hooks", body)["text"]

    return send
