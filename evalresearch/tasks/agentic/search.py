"""Keyword search, and finding a name in a candidate's text."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache


@lru_cache(4096)
def _words(text: str) -> str:
    """Lower case and without a plural s, so that "desks" finds "desk"."""
    found = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join(word.removesuffix('s') or word for word in found)} "


def mentions(text: str, phrase: str) -> bool:
    return _words(phrase) in _words(text)


def best_matches(query: str, texts: Mapping[str, str], count: int) -> list[str]:
    """The keys of the texts that share the most, and the rarest, words with the query."""
    wanted = set(_words(query).split())
    shared = {key: wanted.intersection(_words(text).split()) for key, text in texts.items()}
    spread = Counter(word for found in shared.values() for word in found)
    # An exact sum, because the order of a set, and so of the terms, differs between processes.
    scores = {
        key: math.fsum(math.log(1 + len(texts) / spread[word]) for word in found)
        for key, found in shared.items()
        if found
    }
    return sorted(scores, key=lambda key: -scores[key])[:count]
