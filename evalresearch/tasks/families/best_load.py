"""The most valuable load within limits: a knapsack whose values defeat greedy choices."""

from random import Random

import numpy as np

from evalresearch.core.tasks import Task
from evalresearch.tasks.family import Family, dial, draft


def make(rng: Random, difficulty: float) -> Task:
    size = dial(difficulty, 2, 36)
    if size <= 3:
        values, most = rng.sample(range(1, 30), size), size - 1
        lines = [f"Crate {chr(65 + index)} is worth {value}." for index, value in enumerate(values)]
        lines.append("You may take one crate." if most == 1 else "You may take two crates.")
        key = _best([(1, 0, value) for value in values], most, 0)
    else:
        bulky = size > 10
        sizes = [(rng.randint(2, 3 + size), rng.randint(2, 20) * bulky) for _ in range(size)]
        crates = [(kg, litres, 3 * (kg + litres) + rng.randint(1, 9)) for kg, litres in sizes]
        limits = [sum(column) // 2 for column in zip(*sizes, strict=True)]
        lines = [
            f"Crate {index}: {kg} kg, {f'{litres} litres, ' * bulky}worth {value}."
            for index, (kg, litres, value) in enumerate(crates, 1)
        ]
        room = f" and {limits[1]} litres" * bulky
        lines.append(f"You may take any of these crates, up to {limits[0]} kg{room} in all.")
        key = _best(crates, *limits)
    lines.append("What is the highest total worth you can take? End with the number.")
    return draft("\n".join(lines), key, grader="numeric", max_tokens=dial(difficulty, 64, 32_000))


def _best(crates: list[tuple[int, int, int]], max_kg: int, max_litres: int) -> int:
    best = np.zeros((max_kg + 1, max_litres + 1), int)
    for kg, litres, value in crates:
        if kg <= max_kg and litres <= max_litres:
            taken = best[: max_kg + 1 - kg, : max_litres + 1 - litres] + value
            best[kg:, litres:] = np.maximum(best[kg:, litres:], taken)
    return int(best[-1, -1])


FAMILY = Family(
    "best-load",
    "reasoning",
    "Optimisation: the better of two crates, to a knapsack of 36 with two limits.",
    make,
)
