"""Agents design LLM evaluations; the evaluations get examined.

Each command is one function here. These names are the whole supported API; the modules behind
them may change.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `evalresearch --help` pays for none of them.
_HOMES = {
    "run": "study.episode",
    "assess": "study.assess",
    "resume": "study.resume",
    "grade": "study.grade",
    "score": "study.score",
    "audit": "study.audit",
    "repair": "study.repair",
    "analyze": "study.analyze",
    "compare": "study.compare",
    "campaign": "study.campaign",
    "predict": "study.predict",
    "verify": "study.verify",
    "diagnose": "study.diagnose",
    "attribute": "study.attribute",
    "add_target": "study.add_target",
    "import_suite": "study.import_suite",
    "sample": "study.sample",
    "export": "study.export",
    "list_runs": "study.list_runs",
    "init": "study.init",
    "doctor": "study.doctor",
    "reconcile": "study.reconcile",
    "report": "reports",
    "serve": "study.serve",
    "call_lab": "servers.client",
    "InputError": "core.errors",
    "Task": "core.tasks",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
