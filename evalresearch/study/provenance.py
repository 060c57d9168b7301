"""The panel and candidates behind a path, which an evaluation's trials do not carry."""

from pathlib import Path

from evalresearch.core.candidates import Candidate
from evalresearch.core.settings import builtins
from evalresearch.store import RunFolder
from evalresearch.study.evaluations import PUBLISHED_PREFIX
from evalresearch.targets import Panel, load_panel
from evalresearch.targets.bank import find_table


def run_at(path: str | Path) -> RunFolder | None:
    return RunFolder(path) if (Path(path) / "run.db").exists() else None


def panel_behind(path: str | Path) -> Panel | None:
    """That of a run, of a published suite, or the path itself if it is a panel."""
    if str(path).startswith(PUBLISHED_PREFIX):
        return load_panel("erb")
    if run := run_at(path):
        name = run.settings.get("panel")
        return load_panel(name, run.settings.get("seed", 0)) if name else None
    is_panel = path in builtins("panel") or find_table(Path(path), "targets")
    return load_panel(path) if is_panel else None


def candidates_behind(path: str | Path) -> dict[str, Candidate]:
    if (run := run_at(path)) and "candidates" in run.settings:
        return {each["name"]: Candidate.model_validate(each) for each in run.settings["candidates"]}
    panel = panel_behind(path)
    return panel.candidates if panel else {}
