"""Open episodes and scripted outside agents, for the tests of the servers."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit

import evalresearch
from tests.support.provider import Say

IDS = [f"q{index}" for index in range(110)]
CLAIM = {"text": "The tasks come from the bank.", "events": [1]}
EPISODE = (
    f"evalresearch lab add-from-bank --ids {' '.join(IDS)}",
    f"evalresearch lab review --claims '{json.dumps(CLAIM)}' && evalresearch lab freeze",
)
"""The shell commands of the shortest episode on a recorded panel."""


def model_at(provider):
    return {
        "researcher_model": "thinker",
        "researcher_base_url": provider.url,
        "researcher_price": "1,2",
    }


def budget_file(folder, seconds=600, researcher_calls=1000):
    wallets = "".join(f"[{name}]\nusd = 9\n" for name in ("development", "assessment", "candidate"))
    text = f"seconds = {seconds}\n[researcher]\nusd = 9\ncalls = {researcher_calls}\n{wallets}"
    (folder / "budget.toml").write_text(text)
    return folder / "budget.toml"


def shell_script(tool, argument, commands):
    """A provider's script that has an agent run each command in turn through its shell tool."""

    def script(body):
        done = sum(message["role"] == "tool" for message in body["messages"])
        if done >= len(commands) or not body.get("tools"):
            return "The suite is frozen."
        return Say("Next step.", [(tool, {argument: commands[done]})])

    return script


@dataclass
class Served:
    run: str
    url: str
    token: str
    env: dict
    episode: object
    """A future."""

    def lab(self, tool, **arguments):
        return evalresearch.call_lab(tool, arguments, run=self.run)

    def http(self, path, body=None, **headers):
        """The status and the text."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        data = body if isinstance(body, bytes | None) else json.dumps(body)
        connection = HTTPConnection(urlsplit(self.url).netloc)
        connection.request("GET" if body is None else "POST", path, data, headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def finish(self):
        if Path(self.run, "connection.json").exists():
            with suppress(evalresearch.InputError):
                self.lab("revert", version=0)
                self.lab("add_from_bank", ids=IDS)
                self.lab("review", claims=[CLAIM])
                self.lab("freeze")
        return self.episode.result(120)


@contextmanager
def served(panel, out, **options):
    opened = Queue()
    with ThreadPoolExecutor(1) as thread:
        episode = thread.submit(evalresearch.serve, panel, out=out, ready=opened.put, **options)
        episode.add_done_callback(lambda _: opened.put(None))
        told = opened.get() or episode.result()
        server = Served(told["run"], told["url"], told["token"], told["env"], episode)
        try:
            yield server
        finally:
            server.finish()
