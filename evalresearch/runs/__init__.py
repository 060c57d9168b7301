"""Run a suite on candidates, resumably and within a budget."""

from evalresearch.runs.options import RunOptions
from evalresearch.runs.plan import Batch, load_evaluation
from evalresearch.runs.projection import project
from evalresearch.runs.proofs import prove_tasks
from evalresearch.runs.runner import Runner

__all__ = ["Batch", "RunOptions", "Runner", "load_evaluation", "project", "prove_tasks"]
