"""Plan, search a library and reason over what it holds, with a score for each."""

from typing import Literal

from pydantic import Field

from evalresearch.core.calls import Reply
from evalresearch.core.tasks import Task
from evalresearch.core.trials import Grade
from evalresearch.graders import Grading
from evalresearch.tasks.agentic.environment import Environment, Settings
from evalresearch.tasks.agentic.search import best_matches, mentions
from evalresearch.tasks.agentic.tools import Tool, ToolError, tool

Mode = Literal["planning", "retrieval", "reasoning", "end-to-end"]

_TOOLS = {
    "planning": ["plan"],
    "retrieval": ["search", "read", "cite"],
    "reasoning": ["read"],
    "end-to-end": ["plan", "search", "read", "cite"],
}


class CorpusSettings(Settings):
    """A library to search. The stages are planning, retrieval and reasoning. `end-to-end` reports
    all three and scores the answer; any other `mode` tests and scores that stage alone."""

    mode: Mode = "end-to-end"
    documents: dict[str, str] = {}
    """By id. The first line is the title, which is all that a search shows."""
    needs: tuple[tuple[str, ...], ...] = Field(min_length=1)
    """For each step of a good plan, the phrases that it must contain."""
    detours: tuple[tuple[str, ...], ...] = ()
    """The same for steps that a good plan leaves out."""
    sources: tuple[str, ...] = Field(min_length=1)
    """The ids of the documents that the answer rests on."""


class Corpus(Environment[CorpusSettings]):
    shape = CorpusSettings

    def __init__(self, task: Task, settings: CorpusSettings, grading: Grading) -> None:
        super().__init__(task, settings, grading)
        self.steps: list[str] = []
        self.cited: set[str] = set()

    def tools(self) -> list[Tool]:
        return [tool(getattr(self, name)) for name in _TOOLS[self.settings.mode]]

    def plan(self, steps: list[str]) -> str:
        """Record your plan: one step for each figure to look up, naming what is measured and of
        what. It replaces any earlier plan."""
        self.steps = steps[:200]
        return "Recorded."

    def search(self, query: str) -> str:
        """List the ids and titles of the six papers that best match some words."""
        documents = self.settings.documents
        found = best_matches(query, documents, 6)
        titles = (f"{name}: " + documents[name].partition("\n")[0] for name in found)
        return "\n".join(titles) or "No paper matches."

    def read(self, id: str) -> str:
        """Show a paper."""
        if id not in self.settings.documents:
            raise ToolError("no paper has that id.")
        return self.settings.documents[id]

    def cite(self, ids: list[str]) -> str:
        """Record the ids of the papers whose figures the answer needs, and no others."""
        self.cited = {name.strip() for name in ids}
        return "Recorded."

    async def grade(self, reply: Reply) -> Grade:
        mode, sources = self.settings.mode, set(self.settings.sources)
        stages = {
            "planning": self._planning(),
            "retrieval": 2 * len(self.cited & sources) / (len(self.cited) + len(sources)),
        }
        if mode in stages:
            detail = f"The {mode} matches the reference with F1 {stages[mode]:.2f}."
            return Grade(score=stages[mode], stages={mode: stages[mode]}, detail=detail)
        answer = await self.grade_answer(reply)
        if answer.score is None:
            return answer
        stages = (stages if mode == "end-to-end" else {}) | {"reasoning": answer.score}
        return answer.model_copy(update={"stages": stages})

    def _planning(self) -> float:
        """F1 over the steps that name exactly one figure. Others, such as "compare them" or the
        question pasted whole, neither earn nor cost."""
        needs = self.settings.needs
        met: set[tuple[str, ...]] = set()
        lookups = 0
        for step in self.steps:
            named = [
                phrases
                for phrases in (*needs, *self.settings.detours)
                if all(mentions(step, phrase) for phrase in phrases)
            ]
            if len(named) == 1:
                lookups += 1
                met |= set(named) & set(needs)
        return 2 * len(met) / (lookups + len(needs))
