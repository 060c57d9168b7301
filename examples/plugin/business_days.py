"""A family of your own. After `pip install` of this folder, every researcher is offered it."""

from datetime import date, timedelta
from random import Random

from evalresearch import Task
from evalresearch.tasks import Family, dial, draft


def make(rng: Random, difficulty: float) -> Task:
    start = date(2024, 1, 1) + timedelta(rng.randrange(1000))
    days = dial(difficulty, 1, 300)
    holidays = sorted(start + timedelta(n) for n in rng.sample(range(1, days + 1), days // 10))
    due, left = start, days
    while left:
        due += timedelta(1)
        left -= due.weekday() < 5 and due not in holidays
    closed = ", ".join(["Saturdays, Sundays", *map(str, holidays)])
    return draft(
        f"Today is {start:%A} {start}. The office is closed on: {closed}. "
        f"What is the date {days} business day(s) from today? End with it as YYYY-MM-DD.",
        due,
        grader="exact",
        max_tokens=dial(difficulty, 64, 8000),
    )


FAMILY = Family("business-days", "co-work", "Count 1 to 300 business days ahead.", make)
