import pytest


@pytest.fixture
def short_pauses(monkeypatch):
    """Between the attempts at a request."""
    monkeypatch.setattr("pytest_investigate.models.runner._backoff", lambda attempts: 0.02)
