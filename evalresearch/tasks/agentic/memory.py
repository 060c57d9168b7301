"""Conversations that a candidate can connect only through the notes it keeps."""

import re
from statistics import mean

from pydantic import Field

from evalresearch.core.calls import Message, Reply
from evalresearch.core.records import Record
from evalresearch.core.tasks import Task
from evalresearch.core.trials import Grade
from evalresearch.graders import Grading, render_prompt
from evalresearch.tasks.agentic.environment import Environment, Settings
from evalresearch.tasks.agentic.search import best_matches, mentions
from evalresearch.tasks.agentic.tools import Tool, ToolError, tool

NOTE_CHARACTERS = 160
"""Too short for a whole conversation, so the candidate has to choose what a note says."""


class Fact(Record):
    subject: str
    value: str
    wrong: tuple[str, ...] = ()
    """Values that have gone stale, or were rumoured and denied."""


class Conversation(Record):
    text: str
    facts: tuple[Fact, ...] = ()
    """What it reveals for the first time."""


class Question(Record):
    needs: tuple[Fact, ...] = Field(min_length=1)
    """The facts that lead to the answer, which is the value of the last."""
    options: tuple[str, ...]
    """All values of the answer's kind. A reply that names two of them is hedging."""


class MemorySettings(Settings):
    """Conversations, each in a fresh context with tools to keep notes, then the task's prompt of
    numbered questions. The stages are write, maintain, retrieve and use; the score is use."""

    conversations: tuple[Conversation, ...] = Field(min_length=1)
    changed: tuple[Fact, ...] = Field(min_length=1)
    """The final state of each fact that was updated or contradicted."""
    questions: tuple[Question, ...] = Field(min_length=1)


class Memory(Environment[MemorySettings]):
    shape = MemorySettings

    def __init__(self, task: Task, settings: MemorySettings, grading: Grading) -> None:
        super().__init__(task, settings, grading)
        self.notes: dict[str, str] = {}
        self.snapshots: list[list[str]] = []
        """The notes at the end of each conversation."""
        self.recalled: list[str] = []
        """The notes shown since the last conversation began."""

    async def open(self) -> tuple[Message, ...]:
        return self._opening()

    def tools(self) -> list[Tool]:
        return [tool(self.remember), tool(self.recall), tool(self.forget)]

    def remember(self, key: str, text: str) -> str:
        """Save a short note. It replaces any note with the same key."""
        if len(note := f"{key}: {text}") > NOTE_CHARACTERS:
            raise ToolError(f"a note and its key hold {NOTE_CHARACTERS} characters. Split it.")
        self.notes[key] = note
        return "Saved."

    def recall(self, query: str) -> str:
        """Show the five notes that best match some words, each as "key: text"."""
        found = [self.notes[key] for key in best_matches(query, self.notes, 5)]
        self.recalled += found
        return "\n".join(found) or "No note matches."

    def forget(self, key: str) -> str:
        """Delete a note."""
        if self.notes.pop(key, None) is None:
            raise ToolError("no note has that key.")
        return "Deleted."

    def next_conversation(self) -> tuple[Message, ...]:
        if self._asking():
            return ()
        self.snapshots.append(list(self.notes.values()))
        self.recalled = []
        return self._opening()

    def _asking(self) -> bool:
        return len(self.snapshots) == len(self.settings.conversations)

    def _opening(self) -> tuple[Message, ...]:
        *system, questions = render_prompt(self.task)
        if self._asking():
            return (*system, questions)
        told = self.settings.conversations[len(self.snapshots)].text
        return (*system, Message(role="user", content=told))

    async def grade(self, reply: Reply) -> Grade:
        settings, asked = self.settings, self._asking()
        # A conversation that was cut short counts with the notes as they stand.
        kept = [*self.snapshots, *[list(self.notes.values())] * len(settings.conversations)]
        written = [
            _held(fact, notes)
            for conversation, notes in zip(settings.conversations, kept, strict=False)
            for fact in conversation.facts
        ]
        final = kept[len(settings.conversations) - 1]
        needed = [fact for question in settings.questions for fact in question.needs]
        answers = _numbered(reply.text, len(settings.questions)) if asked else {}
        right = [
            _answers(answers.get(number, ""), question)
            for number, question in enumerate(settings.questions, 1)
        ]
        stages = {
            "write": mean(written or [True]),
            "maintain": mean(_maintained(fact, final) for fact in settings.changed),
            "retrieve": mean(asked and _held(fact, self.recalled) for fact in needed),
            "use": mean(right),
        }
        detail = f"{sum(right)} of {len(right)} answers are right."
        return Grade(score=stages["use"], stages=stages, detail=detail)


def _held(fact: Fact, notes: list[str]) -> bool:
    return any(mentions(note, fact.subject) and mentions(note, fact.value) for note in notes)


def _maintained(fact: Fact, notes: list[str]) -> bool:
    """A note may give an old value beside the current one, but not in its place."""
    others = [note for note in notes if not mentions(note, fact.value)]
    stale = (Fact(subject=fact.subject, value=value) for value in fact.wrong)
    return _held(fact, notes) and not any(_held(each, others) for each in stale)


def _numbered(text: str, count: int) -> dict[int, str]:
    text = text.rpartition("</think>")[2]
    # Questions may be numbered on one line, as a JSON object, or in bold.
    parts = re.split(r"""(?<![^\s*"'{(#])[QA]?(\d{1,2})[*"']*[.):]""", text)
    found = {int(number): body for number, body in zip(parts[1::2], parts[2::2], strict=True)}
    if found:
        return {number: body.strip(" *\n").split("\n\n")[0] for number, body in found.items()}
    lines = [line for line in text.splitlines() if line.strip()]
    return {1: text} if count == 1 else dict(enumerate(lines[-count:], 1))


def _answers(text: str, question: Question) -> bool:
    """An aside in brackets, such as the previous value, is not a second answer."""
    text = re.sub(r"\([^()]*\)", " ", text)
    named = [option for option in question.options if mentions(text, option)]
    return named == [question.needs[-1].value]
