"""Researchers. They know the lab and nothing behind it."""

from evalresearch.agents.researcher import (
    Assignment,
    PausedError,
    Researcher,
    load_researcher,
    researcher_from,
)

__all__ = ["Assignment", "PausedError", "Researcher", "load_researcher", "researcher_from"]
