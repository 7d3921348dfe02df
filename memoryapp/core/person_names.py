"""People's names as plain data: when two are the same, and whom an entry is about."""

import re
import unicodedata
from collections.abc import Iterable

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import PERSONAL, Kind
from memoryapp.core.text import MARKS, UNSPACED

SPEAKER = "the speaker"  # in `about`, for one who talks of themself in a session that has no name for them
LETTER = rf"(?:[^\W{UNSPACED}]|[{MARKS}])"
SENTENCE_OPENING = re.compile(r"(?:^|[.!?:]\s)\W*$")
# English, Swedish, German, Dutch, French, Spanish and Chinese.
FIRST_PERSON = re.compile(
    r"\b(?:i|me|my|mine|myself|jag|mig|min|mitt|mina|ich|mich|mir|mein\w{0,2}|ik|mij|mijn|je|moi|mon|ma|mes|yo|mis?)\b"
    r"|我(?!们)",
    re.IGNORECASE,
)


def name_key(name: str) -> str:
    """Returns what is equal for two spellings of a name: case, spacing and Unicode form do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).lower().split())


def is_about_its_speaker(entry: EntryState) -> bool:
    """Tells a habit or a statement in the first person, unless the entry says whom it is about."""
    if entry.about or entry.kind == Kind.SESSION:
        return SPEAKER in entry.about
    return entry.kind in PERSONAL or FIRST_PERSON.search(entry.text) is not None


class Names:
    """Finds some known names in entries."""

    def __init__(self, names: Iterable[str]) -> None:
        # The longest first, so that "Anna Berg" is not taken for another Anna.
        keys = sorted({name_key(name) for name in names} - {""}, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_whole_name, keys)) or "(?!)", re.IGNORECASE)

    def subjects_of(self, entry: EntryState) -> dict[str, str]:
        """Returns the names of the people whom an entry is about, by key. A summary is only about its session."""
        if entry.kind == Kind.SESSION:
            return {}
        stated = [name for name in entry.about if name != SPEAKER]
        stated += [entry.person] if entry.person and is_about_its_speaker(entry) else []
        # An analyzer may put the speaker's name before their words, which says nothing of whom those are about.
        named = self.found_in([entry.text.removeprefix(f"{entry.person}: "), *entry.episodes])
        return named | {name_key(name): name for name in stated}

    def found_in(self, texts: Iterable[str]) -> dict[str, str]:
        """Returns the names that stand in these texts as they are written there, by key."""
        matches = (found for text in texts for found in self._pattern.finditer(unicodedata.normalize("NFKC", text)))
        return {name_key(found[0]): found[0] for found in matches if _is_used_as_a_name(found)}


def _whole_name(key: str) -> str:
    """Returns a pattern for the name that does not match within a word, a double name or a path."""
    before = rf"(?<!{LETTER})(?<!{LETTER}[-./])" if re.match(LETTER, key[0]) else ""
    after = rf"(?![-./]?{LETTER})" if re.match(LETTER, key[-1]) else ""
    return before + r"\s+".join(map(re.escape, key.split())) + after


def _is_used_as_a_name(found: re.Match[str]) -> bool:
    """Tells Will and Max from "we will" and "the max": one word in lower case must open a sentence, or follow an @."""
    if not (found[0].isalpha() and found[0].islower()):
        return True
    before = found.string[: found.start()]
    return before.endswith("@") or SENTENCE_OPENING.search(before) is not None
