"""Keyword search, and finding a name in a candidate's text."""

import math
import re
from collections import Counter
from collections.abc import Mapping


def words(text: str) -> list[str]:
    """Lower case and without a plural s, so that "desks" finds "desk"."""
    return [word.removesuffix("s") or word for word in re.findall(r"[^\W_]+", text.casefold())]


def mentions(text: str, phrase: str) -> bool:
    return f" {' '.join(words(phrase))} " in f" {' '.join(words(text))} "


def best_matches(query: str, texts: Mapping[str, str], count: int) -> list[str]:
    """The keys of the texts that share the most, and the rarest, words with the query."""
    shared = {key: set(words(query)) & set(words(text)) for key, text in texts.items()}
    spread = Counter(word for found in shared.values() for word in found)
    # An exact sum, because the order of a set, and so of the terms, differs between processes.
    scores = {
        key: math.fsum(math.log(1 + len(texts) / spread[word]) for word in found)
        for key, found in shared.items()
        if found
    }
    return sorted(scores, key=lambda key: -scores[key])[:count]
