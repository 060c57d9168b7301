"""Small makers for tests of calls and runs."""

import json

from evalresearch.budgets import Budget, Ledger
from evalresearch.core.calls import Message, Request
from evalresearch.core.tasks import Task
from evalresearch.models import Caller
from evalresearch.store import Store


def question(text="What is 2 + 3?", cap=50, **fields):
    return Request(messages=(Message(role="user", content=text),), max_tokens=cap, **fields)


class Account:
    """A ledger, and a way to make one call that is charged to it."""

    def __init__(self, **budget):
        self.store = Store()
        self.ledger = Ledger(self.store, Budget(**budget))

    def caller(self, **options):
        return Caller(self.store, self.ledger, **options)

    async def ask(self, candidate, request=None, wallet="assessment", **options):
        async with self.caller() as caller:
            return await caller.ask(candidate, request or question(), wallet, **options)

    @property
    def spent(self):
        return self.ledger.spend()["assessment"]


def sum_tasks(count, **fields):
    return [
        Task(id=f"q{i}", prompt=f"What is {i} + {i + 7}?", answer=str(2 * i + 7), **fields)
        for i in range(count)
    ]


def write_tasks(path, tasks):
    path.write_text("".join(json.dumps(task.plain()) + "\n" for task in tasks))
    return path
