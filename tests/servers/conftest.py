import pytest

from tests.support.panels import recorded_panel
from tests.support.provider import Provider, sums
from tests.support.served import model_at, served


@pytest.fixture(scope="session")
def panel(tmp_path_factory):
    return recorded_panel(tmp_path_factory.mktemp("panel"), size=120)


@pytest.fixture(scope="module")
def _shared(panel, tmp_path_factory):
    """One open episode serves a file's tests that do not end it."""
    out = tmp_path_factory.mktemp("served") / "run"
    with Provider() as provider, served(panel, out, **model_at(provider)) as server:
        yield server, provider


@pytest.fixture
def server(_shared):
    return _shared[0]


@pytest.fixture
def provider(_shared):
    provider = _shared[1]
    provider.script = sums
    provider.bodies.clear()
    return provider
