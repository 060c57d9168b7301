"""Seeded families of tasks, each with a difficulty dial and keys computed by running code."""

from evalresearch.tasks.families import families
from evalresearch.tasks.family import Family, dial, draft
from evalresearch.tasks.generation import generate

__all__ = ["Family", "dial", "draft", "families", "generate"]
