"""Which of a claim's search keys may stay. No quote bears a key out, so a doubtful one is left out."""

import re
from collections.abc import Iterable

from memoryapp.redaction import looks_secret
from workers.claims.literals import first_unsupported

MOST_KEYS = 5  # of one claim
LONGEST_KEY = 200
# Addresses and paths in any script; `first_unsupported` knows only those in ASCII.
PLACE = re.compile(r"\S*(?://|\\|www\.|\w@\w)\S*|(?<!\S)[~.]*/\S+")


def usable_keys(keys: Iterable[str], text: str, evidence: str) -> tuple[str, ...]:
    """Returns the first few keys that add to the claim's text, and name nothing that it or its evidence does not."""
    known = f"{text} {evidence}"
    kept: dict[str, str] = {}
    for key in (" ".join(key.split()) for key in keys):
        is_plain = len(key) <= LONGEST_KEY and key.isprintable() and any(map(str.isalpha, key))
        if is_plain and key.casefold() != text.casefold() and not _brings_its_own(key, known):
            kept.setdefault(key.casefold(), key)
    return tuple(kept.values())[:MOST_KEYS]


def _brings_its_own(key: str, known: str) -> bool:
    places = (place.strip("`\"'().,?") for place in PLACE.findall(key))
    return any(place not in known for place in places) or bool(first_unsupported([key], known)) or looks_secret(key)
