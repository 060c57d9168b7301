"""Run the example campaign on each recorded panel, and print its tables as Markdown.

python benchmarks/researchers.py [SHARED] [--out runs/researchers] [--workers N]

It continues where it was interrupted.
"""

import argparse
import json
import sys
from pathlib import Path

import evalresearch

EXAMPLE = Path(__file__).parents[1] / "examples" / "campaign.toml"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def span(interval) -> str:
    return f"{interval.low:.1f} to {interval.high:.1f}"


def pair(figures) -> str:
    return " / ".join("-" if f is None else f"{f:.1f}" for f in (figures.score, figures.pa))


def show(board) -> None:
    print(f"\n### {board.panel}: {len(board.candidates)} candidates, {len(board.targets)} targets")
    header("Researcher", "Score", "PA", "Development", "Sealed", "To build", "To run")
    for each in board.standings:
        mean, seeds = each.overall, each.overall.over_seeds
        costs = [
            f"${cost.usd:.0f}" if board.cost_unit == "usd" else f"{cost.tokens / 1e6:.2f}M tokens"
            for cost in (each.cost_to_build, each.cost_to_run)
        ]
        figures = f"{mean.score:.2f} ({span(seeds.score)})", f"{mean.pa:.2f} ({span(seeds.pa)})"
        row(each.name, *figures, pair(each.development), pair(each.sealed), *costs)
    header("Difference", "On", "By", "Over seeds", "Over candidates", "Verdict")
    for each in board.differences:
        evidence = (
            f"{span(e)}, p {e.p_corrected:.2g}" for e in (each.over_seeds, each.over_candidates)
        )
        measure = "Score" if each.measure == "score" else "PA"
        row(
            f"{each.higher} > {each.lower}",
            measure,
            f"{each.difference:.2f}",
            *evidence,
            each.verdict,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--out", type=Path, default=Path("runs/researchers"))
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    recorded = [(options.shared / "recorded" / name).resolve() for name in ("zeroeval", "bfcl")]
    for panel in ("erb-recorded", *map(str, recorded)):
        file = options.out / f"{Path(panel).name}.toml"
        file.write_text(EXAMPLE.read_text().replace('"erb-recorded"', json.dumps(panel)))
        result = evalresearch.campaign(file, out=file.with_suffix(""), workers=options.workers)
        for board in result.comparison.boards:
            show(board)
        for each in result.unfinished:
            print(f"{each.run} {each.status}: {each.reason}")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
