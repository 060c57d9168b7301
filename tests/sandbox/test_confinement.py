import select
import shutil
import socket
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from evalresearch.core.errors import InputError
from evalresearch.sandbox import confine, paths


class Hello(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello")

    def log_message(self, *_):
        pass


@pytest.fixture
def port():
    with HTTPServer(("127.0.0.1", 0), Hello) as gateway:
        Thread(target=gateway.serve_forever, args=[0.01]).start()
        yield gateway.server_port
        gateway.shutdown()


@pytest.fixture
def agent(workspace, port, tmp_path):
    """Run a command to its end and return its log."""

    def run(*argv, env=None, **options):
        log = tmp_path / "agent.log"
        log.unlink(missing_ok=True)
        with confine(argv, workspace, env or {}, port, log=log, **options) as process:
            assert process.wait(120) == 0, log.read_text()
        return log.read_text()

    return run


def readable_of(agent, *files, **options):
    script = 'for file; do if cat "$file" > /dev/null 2>&1; then echo "$file"; fi; done'
    return list(map(Path, agent("sh", "-c", script, "sh", *map(str, files), **options).split()))


@pytest.mark.parametrize(
    "argv",
    [
        ["python", "-c", "import urllib.request as u; print(u.urlopen('URL').read().decode())"],
        ["node", "-e", "fetch('URL').then(r => r.text()).then(console.log)"],
        ["curl", "-sS", "URL"],
    ],
    ids=["python", "node", "curl"],
)
def test_an_agent_reaches_the_gateway(agent, port, argv):
    if not shutil.which(argv[0], path=paths.environment()["PATH"]):
        pytest.skip(f"{argv[0]} is not installed")
    assert agent(*(a.replace("URL", f"http://localhost:{port}/") for a in argv)).strip() == "hello"


@pytest.mark.usefixtures("any_kernel")
def test_an_agent_reaches_nothing_else_even_on_the_gateways_port(agent, port, listen):
    other_port, other_host = listen(), listen(("127.0.0.2", port))
    udp, unix = listen(kind=socket.SOCK_DGRAM), listen(f"\0agent-{port}", socket.AF_UNIX)
    attempts = [
        f"create_connection({other_port.getsockname()})",
        f"create_connection({other_host.getsockname()})",
        f"socket().sendto(b'x', MSG_FASTOPEN, {other_host.getsockname()})",
        f"socket(type=SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
        f"socket(AF_UNIX).connect({unix.getsockname()})",
        "create_server(('127.0.0.1', 0))",
        f"create_connection(('127.0.0.1', {port}))",
    ]
    source = (
        f"from socket import *\nfor attempt in {attempts!r}:\n"
        "    try: exec(attempt); print(attempt)\n    except OSError: pass"
    )
    assert agent("python", "-c", source).splitlines() == attempts[-1:]
    assert select.select([other_port, other_host, udp, unix], [], [], 0)[0] == []


def test_an_agent_has_an_empty_home_and_only_the_environment_given(agent, workspace, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", "hunter2")
    script = 'ls -A "$HOME"; touch "$HOME/a" "$TMPDIR/b"; echo "$TOKEN$PROVIDER_KEY"'
    assert agent("sh", "-ec", script, env={"TOKEN": "given"}) == "given\n"
    assert {file.name for file in workspace.glob("*/*")} == {"a", "b"}


def test_what_is_hidden_stays_hidden_inside_a_readable_folder(agent, tmp_path, secret):
    materials = tmp_path / "materials"
    notes, references = materials / "notes.md", materials / "panels/mine/references.csv"
    references.parent.mkdir(parents=True)
    for file in (notes, references):
        file.write_text("text")
    (link := materials / "link").symlink_to(references)
    files = [notes, references, link, secret, tmp_path / "agent.log"]
    assert readable_of(agent, *files, readable=[materials]) == files[:3]
    assert readable_of(agent, *files, readable=[materials], hidden=[references.parent]) == [notes]


@pytest.mark.parametrize("folder", ["evalresearch/_builtin/targets", "targets"])
def test_built_in_references_are_always_hidden(agent, tmp_path, monkeypatch, folder):
    site = tmp_path / "site-packages"
    code, references = site / "evalresearch/lab.py", site / folder / "erb/references.csv"
    for file in (code, references):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("text")
    monkeypatch.setattr(paths, "PACKAGE", code.parent)
    assert readable_of(agent, code, references, readable=[site]) == [code]


def test_our_own_command_starts_but_the_checkout_cannot_be_listed(agent):
    assert "Usage" in agent("sh", "-c", "evalresearch --help")
    assert "denied" in agent("sh", "-c", f"! ls {Path(__file__).parents[2]}")


@pytest.mark.peers
def test_mini_swe_agent_starts(agent, peers):
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    assert "Usage" in agent(str(peers / "mini"), "--help", env=offline)


def test_leaving_the_block_ends_the_agent_and_its_children(workspace, port, tmp_path):
    log = tmp_path / "agent.log"
    argv = ["sh", "-c", "setsid sleep 30 & echo $!; sleep 30"]
    with confine(argv, workspace, {}, port, log=log) as process:
        while process.wait(0) is None and not log.read_text():
            time.sleep(0.01)
        child = Path("/proc", log.read_text().strip())
        assert child.exists()
    assert (process.wait(0), process.stopped, child.exists()) == (-9, "cancelled", False)


def test_mistakes_are_named(agent, workspace):
    with pytest.raises(InputError, match='cannot find the program "no-such-agent"'):
        agent("no-such-agent")
    with pytest.raises(InputError, match="Move it out"):
        agent("true", hidden=[workspace / "panel"])


@pytest.mark.usefixtures("no_sandbox")
def test_without_a_sandbox_no_agent_starts_unless_the_user_opts_out(agent):
    with pytest.raises(InputError, match="--unsafe-no-sandbox"):
        agent(sys.executable, "-V")
    assert "Python" in agent(sys.executable, "-V", unsafe=True)
