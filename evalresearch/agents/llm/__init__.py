"""A researcher that is a model calling the lab's tools, in whatever order it chooses."""

from evalresearch.agents.llm.graph import LlmResearcher

__all__ = ["LlmResearcher"]
