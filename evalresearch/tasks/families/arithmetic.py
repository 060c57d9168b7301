"""From one small sum to a long expression with brackets, exact division and remainders."""

from random import Random

from evalresearch.core.tasks import Task
from evalresearch.tasks.family import Family, dial, draft


def make(rng: Random, difficulty: float) -> Task:
    text, value = _expression(rng, dial(difficulty, 1, 60), dial(difficulty, 12, 999))
    prompt = f"What is {text[1:-1]}? End with the number."
    return draft(prompt, value, grader="numeric", max_tokens=dial(difficulty, 64, 8000))


def _expression(rng: Random, operations: int, largest: int) -> tuple[str, int]:
    if not operations:
        return str(number := rng.randint(1, largest)), number
    share = rng.randrange(operations)
    left, a = _expression(rng, share, largest)
    right, b = _expression(rng, operations - 1 - share, largest)
    sign, value = rng.choice([("+", a + b), ("-", a - b), ("*", a * b)])
    return f"({left} {sign} {right})", value


FAMILY = Family("arithmetic", "reasoning", "Evaluate an expression; the dial lengthens it.", make)
