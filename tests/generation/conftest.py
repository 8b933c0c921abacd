import pytest

from generation.jobs import lease, queues
from tests.scripted import Script


@pytest.fixture
def script(monkeypatch):
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.02)
    return Script().install(monkeypatch)


@pytest.fixture
def messages(monkeypatch):
    """The queue of each message that is sent."""
    sent = []
    monkeypatch.setattr(queues, "send", sent.append)
    return sent
