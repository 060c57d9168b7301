"""Agents design LLM evaluations; the evaluations get examined.

Each command is one function here. These names, and those that docs/api.md lists for plug-ins, are
the whole supported API.
"""

from importlib import import_module as _import_module

__version__ = "0.3.0"

# Imported on first use, so that `evalresearch --help` pays for none of them. Type checkers and
# editors read the same list in __init__.pyi.
_HOMES = {
    **{
        name: f"study.{name}"
        for name in (
            *("assess", "resume", "grade", "list_runs", "serve"),
            *("audit", "repair", "analyze", "score", "verify", "diagnose", "attribute"),
            *("campaign", "compare", "predict"),
            *("init", "doctor", "import_suite", "export", "sample", "add_target", "reconcile"),
            "schema",
        )
    },
    "run": "study.episode",
    "report": "reports",
    "call_lab": "servers.client",
    "InputError": "core.errors",
    "Task": "core.tasks",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
