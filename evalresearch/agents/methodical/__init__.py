"""A researcher without a model: draft, pilot, audit, repair and freeze, by fixed rules."""

from evalresearch.agents.methodical.graph import MethodicalResearcher

__all__ = ["MethodicalResearcher"]
