"""Which words of a text give it away by themselves: names, numbers, and words that its language seldom uses."""

import re
from collections.abc import Iterator

from memoryapp.core.languages import RARE, common_words, nearest_word_list
from memoryapp.core.text import UNSPACED, UNSPACED_RUN

EVERYDAY = 350  # once in 3,000 words, on the scale of RARE
WORD = rf"[^\W_{UNSPACED}]{{3,}}"  # compiled on first use, since a cold recall loads this module
YEAR = re.compile(r"(?:19|20)\d\d")
FEWEST_DIGITS = 4
LONGEST_UNSPACED = 4  # characters in a common word
ABBREVIATION = 3  # letters, as in "Dr. Okafor"
CAPITALISES_NOUNS = ("de",)


def rare_words(text: str) -> set[str]:
    """Returns the words that are rare in the text's language, and those that it writes as names."""
    language, found = nearest_word_list(text), set()
    common = common_words()[language]
    for word in re.finditer(WORD, text):
        rank = common.get(word[0].casefold(), RARE)
        if word[0].isdecimal():
            is_rare = len(word[0]) >= FEWEST_DIGITS and not YEAR.fullmatch(word[0])
        else:
            is_name = language not in CAPITALISES_NOUNS and is_name_at(text, *word.span())
            is_rare = rank >= RARE or (is_name and rank > EVERYDAY)
        if is_rare:
            found.add(word[0])
    return found.union(*(_between_common_words(run) for run in UNSPACED_RUN.findall(text)))


def possible_names(text: str) -> set[str]:
    """Returns the capitalised words that open a sentence. Only another use of one can show that it is a name."""
    language = nearest_word_list(text)
    common, words = common_words()[language], [] if language in CAPITALISES_NOUNS else re.findall(WORD, text)
    return {word for word in words if word.istitle() and common.get(word.casefold(), RARE) > EVERYDAY}


def is_name_at(text: str, start: int, end: int) -> bool:
    """Tells whether this word is capitalised in the middle of a sentence."""
    before = text[max(0, start - 20) : start]
    last = before.rpartition("\n")[2].split()[-1:] if before.endswith(" ") else []
    if not (last and text[start:end].istitle()):
        return False
    is_title = last[0].istitle() and last[0].endswith(".") and len(last[0]) <= ABBREVIATION + 1
    return is_title or last[0][-1].isalnum() or last[0].endswith(",")


def _between_common_words(run: str) -> Iterator[str]:
    """Yields what is left of text without spaces once the common words are taken out."""
    ranks, rest, at = [common_words()[language] for language in ("zh", "ja", "ko")], "", 0
    while at < len(run):
        sizes = range(min(LONGEST_UNSPACED, len(run) - at), 0, -1)
        limits = ((size, RARE if size > 1 else EVERYDAY) for size in sizes)
        size = next((n for n, limit in limits if any(own.get(run[at : at + n], RARE) < limit for own in ranks)), 0)
        rest += " " if size else run[at]
        at += size or 1
    return (stretch for stretch in rest.split() if len(stretch) > 1)
