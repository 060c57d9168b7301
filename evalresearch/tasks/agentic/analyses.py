"""Small model-written analyses to reproduce: data, a cleaning step and a resampling step."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

Rows = list[dict[str, Any]]

PREPARE = '''\
"""Drop incomplete rows and outliers."""
import argparse, csv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", help="a raw CSV file")
parser.add_argument("--limit", type=float, default=float("inf"), help="largest value to keep")
args = parser.parse_args()
with open(args.source) as source, open("work/clean.csv", "w", newline="") as target:
    rows = csv.DictReader(source)
    clean = csv.DictWriter(target, rows.fieldnames)
    clean.writeheader()
    clean.writerows(row for row in rows if row["value"] and float(row["value"]) <= args.limit)
print("wrote work/clean.csv")
'''

ANALYSE = '''\
"""Compute the results from work/clean.csv."""
import argparse, csv, os, random

from method import analyse

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--draws", type=int, default=2, help="resamples; the default is a smoke test")
args = parser.parse_args()
with open("work/clean.csv") as source:
    rows = [{**row, "dose": float(row["dose"]), "value": float(row["value"])}
            for row in csv.DictReader(source)]
os.makedirs("results", exist_ok=True)
with open("results/summary.txt", "w") as target:
    for name, value in analyse(rows, random.Random(args.seed), args.draws).items():
        print(f"{name}: {value}", file=target)
print("wrote results/summary.txt")
'''

_COMMON = """\
def mean(values):
    return sum(values) / len(values)


def best_group(rows):
    groups = sorted({row["group"] for row in rows})
    return max(groups, key=lambda g: mean([row["value"] for row in rows if row["group"] == g]))


"""

_BOOTSTRAP = """\
def analyse(rows, rng, draws):
    values = [row["value"] for row in rows]
    means = sorted(mean(rng.choices(values, k=len(values))) for _ in range(draws))
    return {
        "boot_mean": round(mean(means), 3),
        "boot_q25": round(means[draws // 4], 3),
        "boot_q75": round(means[3 * draws // 4], 3),
        "top_group": best_group(rows),
    }
"""

_REGRESSION = """\
def fit(rows):
    x, y = mean([row["dose"] for row in rows]), mean([row["value"] for row in rows])
    slope = mean([(row["dose"] - x) * (row["value"] - y) for row in rows])
    slope /= mean([(row["dose"] - x) ** 2 for row in rows])
    return slope, y - slope * x


def analyse(rows, rng, draws):
    slopes, intercepts, errors = [], [], []
    for _ in range(draws):
        shuffled = rng.sample(rows, len(rows))
        slope, intercept = fit(shuffled[8:])
        slopes.append(slope)
        intercepts.append(intercept)
        errors += [abs(row["value"] - slope * row["dose"] - intercept) for row in shuffled[:8]]
    return {
        "slope": round(mean(slopes), 3),
        "intercept": round(mean(intercepts), 3),
        "test_mae": round(mean(errors), 3),
        "top_group": best_group(rows),
    }
"""

_RAREFACTION = """\
def analyse(rows, rng, draws):
    values = [row["value"] for row in rows]
    samples = [rng.sample(values, len(values) // 2) for _ in range(draws)]
    return {
        "sub_max": round(mean([max(sample) for sample in samples]), 3),
        "sub_min": round(mean([min(sample) for sample in samples]), 3),
        "sub_median": round(mean([sorted(sample)[len(sample) // 2] for sample in samples]), 3),
        "top_group": best_group(rows),
    }
"""


@dataclass(frozen=True)
class Analysis:
    title: str
    groups: tuple[str, ...]
    method: str
    questions: dict[str, str]
    """By the name of the result."""

    def load(self) -> Callable[[Rows, Random, int], dict[str, Any]]:
        """Runs only the text in this file, never a model's."""
        scope: dict[str, Any] = {}
        exec(self.method, scope)
        analyse: Callable[[Rows, Random, int], dict[str, Any]] = scope["analyse"]
        return analyse


ANALYSES = (
    Analysis(
        "Seedling height under three fertilisers",
        ("compost", "nitrate", "seaweed"),
        _COMMON + _BOOTSTRAP,
        {
            "boot_mean": "Report the bootstrap mean height.",
            "boot_q25": "Report the lower quartile of the bootstrap means.",
            "boot_q75": "Report the upper quartile of the bootstrap means.",
            "top_group": "Which fertiliser gave the tallest seedlings?",
        },
    ),
    Analysis(
        "Dose and response at three clinics",
        ("harbour", "hillside", "riverside"),
        _COMMON + _REGRESSION,
        {
            "slope": "Report the mean slope.",
            "intercept": "Report the mean intercept.",
            "test_mae": "Report the mean absolute error on held-out rows.",
            "top_group": "Which clinic had the highest response?",
        },
    ),
    Analysis(
        "Shell length on three shores",
        ("gravel", "mudflat", "reef"),
        _COMMON + _RAREFACTION,
        {
            "sub_max": "Report the expected longest shell in half a survey.",
            "sub_min": "Report the expected shortest shell in half a survey.",
            "sub_median": "Report the expected median length in half a survey.",
            "top_group": "Which shore had the longest shells?",
        },
    ),
)
