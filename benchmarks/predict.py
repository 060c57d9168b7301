"""Measure `predict`'s held-out error and coverage, on the runs that researchers.py has made.

python benchmarks/predict.py [runs/researchers]
"""

import argparse
from pathlib import Path

import evalresearch
from evalresearch.study.calibration import pooled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=Path, default=Path("runs/researchers"))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print("| Panel | Suites by | Error | Uncalibrated | With no suite | Covered | Width |")
    print("| --- " * 7 + "|")
    for campaign in sorted(file.parent for file in options.runs.glob("*/campaign.json")):
        for researcher in ("random", "methodical"):
            runs = [next(campaign.glob(f"{researcher}_*_{seed}")) for seed in range(options.seeds)]
            check = pooled(evalresearch.predict(run).check for run in runs)
            errors = check.error, check.raw_error, check.blind_error
            cells = [*(f"{error:.3f}" for error in errors), f"{check.coverage:.1%}"]
            print(f"| `{campaign.name}` | {researcher} | {' | '.join(cells)} | {check.width:.2f} |")


if __name__ == "__main__":
    main()
