"""Every guard is tried on files, listeners and processes that the test itself made."""

import socket

import pytest

from evalresearch.sandbox import process, sandbox_status


@pytest.fixture
def workspace(tmp_path):
    (folder := tmp_path / "workspace").mkdir()
    return folder


@pytest.fixture
def secret(tmp_path):
    (file := tmp_path / "secret.txt").write_text("hunter2")
    file.chmod(0o640)
    return file


@pytest.fixture(params=[None, 1], ids=["this kernel", "Landlock ABI 1"])
def any_kernel(request, monkeypatch):
    """The oldest Landlock leaves truncation and signals to the filter."""
    assert sandbox_status().available
    if request.param:
        monkeypatch.setattr(process, "landlock_abi", lambda: request.param)


@pytest.fixture
def listen():
    opened = []

    def start(address=("127.0.0.1", 0), family=socket.AF_INET, kind=socket.SOCK_STREAM):
        opened.append(listener := socket.socket(family, kind))
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        return listener

    yield start
    for listener in opened:
        listener.close()


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(process, "landlock_abi", lambda: 0)
    sandbox_status.cache_clear()
    yield
    sandbox_status.cache_clear()
