"""The tools through which every researcher acts, ours or outside, defined once."""

from evalresearch.lab.bench import Bench, Rules
from evalresearch.lab.lab import Lab
from evalresearch.lab.tools import TOOLS

__all__ = ["TOOLS", "Bench", "Lab", "Rules"]
