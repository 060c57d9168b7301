"""Panels, and how well domain scores agree with their targets."""

from evalresearch.targets.agreement import (
    Agreement,
    Figures,
    Scores,
    agree,
    concordance,
    pairwise_agreement,
)
from evalresearch.targets.loading import load_panel
from evalresearch.targets.panel import Panel, Target
from evalresearch.targets.scores import read_scores

__all__ = [
    "Agreement",
    "Figures",
    "Panel",
    "Scores",
    "Target",
    "agree",
    "concordance",
    "load_panel",
    "pairwise_agreement",
    "read_scores",
]
