"""Sample runs, each made once. Wherever a user or a model can write, they hold markup."""

import pytest

import evalresearch
from tests.reports.markup import MARKUP, NAME
from tests.support.panels import recorded_panel, sum_tasks, write_jsonl
from tests.support.provider import Provider, Say, last_text, sums


@pytest.fixture(scope="session")
def episodes(tmp_path_factory):
    """Two researchers' runs, on a panel with markup in a candidate's and a target's name."""
    folder = tmp_path_factory.mktemp("episodes")
    panel = recorded_panel(folder / "panel")
    for file in panel.iterdir():
        text = file.read_text().replace("model-0", NAME).replace("open-coding", f"t{NAME}")
        file.write_text(text)
    for researcher in ("methodical", "random"):
        evalresearch.run(panel, researcher=researcher, out=folder / "runs" / researcher)
    return folder / "runs"


@pytest.fixture(scope="session")
def assessment(tmp_path_factory):
    """Two models on 30 sums. One of them is cut off on the first."""
    folder = tmp_path_factory.mktemp("assessment")
    tasks = sum_tasks(30, domains=("coding", f"d{NAME}"), family=f"f{NAME}")
    tasks[0]["prompt"] = f"{MARKUP} {tasks[0]['prompt']}"

    def script(body):
        if body["model"] == NAME and MARKUP in last_text(body):
            return Say(f"needle {MARKUP}", finish_reason="length")
        return sums(body)

    with Provider(script) as provider:
        return evalresearch.assess(
            write_jsonl(folder / "sums.jsonl", tasks),
            models=["plain", NAME],
            base_url=provider.url,
            price="1,2",
            budget_usd=1,
            out=folder / "run",
        ).run
