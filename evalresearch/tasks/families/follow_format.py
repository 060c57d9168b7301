"""Write to checkable rules. They are read off a text made first, so they can always be met."""

from random import Random
from typing import Any

from evalresearch.core.tasks import Task
from evalresearch.tasks.family import Family, dial, draft
from evalresearch.tasks.words import CITIES

_WORDS = (
    "rain", "music", "road", "night", "food", "city", "train", "park", "light", "story", "wind",
    "sun", "walk", "boat", "history", "morning", "cold", "warm", "small", "old", "busy", "happy",
    "family", "school", "shop", "bird", "art", "hill", "holiday", "window", "map", "station",
)  # fmt: skip
_WORD = "[A-Za-z]+"


def make(rng: Random, difficulty: float) -> Task:
    size = dial(difficulty, 1, 50)
    lines = [rng.sample(_WORDS, rng.randint(6, 12)) for _ in range(1 + size // 5)]
    text, word = "\n".join(map(" ".join, lines)), rng.choice(lines[0][1:-1])
    # The ban on quotation marks is what fails a reply that only repeats the prompt.
    settings: dict[str, Any] = {"include": [word], "exclude": ['"'], "words": {"min": 4}}
    rules = [f'Use the word "{word}", four words or more, and no quotation marks.']
    if len(lines) == 1:
        for rule, setting in rng.sample(_whole_text_rules(lines[0]), size - 1):
            rules.append(rule)
            settings |= setting
    else:
        offered = [rule for at, line in enumerate(lines) for rule in _line_rules(rng, at, line)]
        chosen = rng.sample(offered, size - 1)
        rules += ["Use only letters and single spaces, and no blank lines.", *dict(chosen)]
        checks = "".join(f"(?={pattern})" for _, pattern in chosen)
        shape = rf"(?:{_WORD}(?: {_WORD})* *(?:\n|\Z))+\s*\Z"
        settings |= {"lines": len(lines), "pattern": rf"(?i)\A\s*(?=\S){checks}{shape}"}
    form = "a sentence" if len(lines) == 1 else f"exactly {len(lines)} lines, and nothing else,"
    return draft(
        "\n".join([f"Write {form} about {rng.choice(CITIES)}.", *rules]),
        "",
        solution=text,
        grader={"kind": "constraints", **settings},
        max_tokens=dial(difficulty, 64, 16_000),
    )


def _whole_text_rules(words: list[str]) -> list[tuple[str, dict[str, Any]]]:
    return [
        (f"Use at most {len(words)} words.", {"words": {"min": 4, "max": len(words)}}),
        ("Use only lower case.", {"case": "lower"}),
        ("Use no commas.", {"exclude": ['"', ","]}),
        (f'Begin with the word "{words[0]}".', {"starts_with": words[0]}),
    ]


def _line_rules(rng: Random, index: int, words: list[str]) -> list[tuple[str, str]]:
    """Each rule with the pattern that checks it from the start of the reply."""
    letters, place = "".join(words), rng.randrange(len(words))
    vowel, spot = rng.choice("aio"), rng.randrange(len(letters))
    count, rest = letters.count(vowel), rf"[^{vowel}\n]*"
    rules = {
        f"has exactly {len(words)} words": rf"(?:{_WORD} ){{{len(words) - 1}}}{_WORD} *(?:\n|\Z)",
        f"has exactly {len(letters)} letters": rf"(?: ?[a-z]){{{len(letters)}}} *(?:\n|\Z)",
        f'has "{words[place]}" as word {place + 1}': rf"(?:{_WORD} ){{{place}}}{words[place]}\b",
        'has no letter "e"': r"[^e\n]*(?:\n|\Z)",
        f'has the letter "{vowel}" exactly {count} times': (
            rf"(?:{rest}{vowel}){{{count}}}{rest}(?:\n|\Z)"
        ),
        f'has "{letters[spot]}" as letter {spot + 1}, not counting spaces': (
            rf"(?: ?[a-z]){{{spot}}} ?{letters[spot]}"
        ),
    }
    return [(f"Line {index + 1} {r}.", rf"(?:.*\n){{{index}}}{p}") for r, p in rules.items()]


FAMILY = Family(
    "follow-format",
    "co-work",
    "Write to rules: use one word, to 11 lines under 50 interlocking counts of words and letters.",
    make,
)
