"""See how far the `llm` researcher gets on a small local model.

python benchmarks/small_researcher.py OUT [TURNS]
"""

import sys
from pathlib import Path

import evalresearch

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def main(out, turns=2):
    out.mkdir(parents=True)
    researcher, budget = out / "small-llm.toml", out / "budget.toml"
    researcher.write_text(
        'kind = "llm"\nnative_tools = false\nmax_tokens = 128\ncontext_tokens = 2000\n'
    )
    budget.write_text(f"[researcher]\ncalls = {turns}\n")
    episode = evalresearch.run(
        researcher=researcher,
        budget=budget,
        researcher_model=MODEL,
        researcher_client="local",
        out=out / "run",
    )
    for turn in sorted(out.glob("run/researcher/turns/*.json")):
        print(turn.read_text())
    print(episode.spend["researcher"], episode.stopped, sep="\n")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:3])
