"""Budgets, and the ledger through which every call pays."""

from evalresearch.budgets.budget import Budget, load_budget
from evalresearch.budgets.ledger import Hold, Ledger, Refused
from evalresearch.budgets.statements import Point, Spend, dollars, total

__all__ = [
    "Budget",
    "Hold",
    "Ledger",
    "Point",
    "Refused",
    "Spend",
    "dollars",
    "load_budget",
    "total",
]
