import pytest

from evalresearch.models import caller


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(caller, "BACKOFF_SECONDS", 0)
