"""Text as tokens, for blocks, matching and search."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from memoryapp.core.languages import stem

# Scripts that are written without spaces, or with particles joined on: Thai, kana, Han and Hangul.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Python's \w leaves out combining marks, which would cut Indic and Arabic words to pieces.
MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{MARKS}])+"
TOKEN = re.compile(rf"((?<![\w-])-[A-Za-z]{{1,3}}\b)|((?:{_WORD})(?:\+\+|#)?|[<>!=]=|[<>])")
UNSPACED_RUN = re.compile(rf"[{UNSPACED}]{{2,}}")
SURROGATE = re.compile("[\ud800-\udfff]")
_STOP_WORDS = """
    a about am an and any are as at be been but by can could did do does for from had has have he her here him his how
    i if in into is it its me my of on or our s shall she should so t than that the their them then there these they
    this those to us was we were what when where which who whom whose why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


@cache
def word_pattern() -> re.Pattern[str]:
    return re.compile(_WORD)  # slow, and a cold recall has no use for it


def tokens(text: str) -> list[str]:
    """Splits text into case-folded words, or characters where it has no spaces. Stored blocks rest on this.

    What can turn a claim into another is kept: -d is not -D, C# is not C++, and < is not >.
    """
    return [flag or word.casefold() for flag, word in TOKEN.findall(unicodedata.normalize("NFKC", text))]


def terms(text: str) -> list[str]:
    """Returns the stems of the telling words, and pairs of characters where there are no spaces."""
    pairs = [run[at : at + 2] for run in UNSPACED_RUN.findall(text) for at in range(len(run) - 1)]
    words = word_pattern().findall(unicodedata.normalize("NFKC", UNSPACED_RUN.sub(" ", text)).casefold())
    return [stem(word) for word in words if word not in STOP_WORDS] + pairs


def word_runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    """Yields every stretch of that many words in a row."""
    return zip(*(words[start:] for start in range(length)), strict=False)


def phrase_pattern(words: str) -> re.Pattern[str]:
    """Finds these words again, whatever their case, spacing and closing stop."""
    return re.compile(r"\s+".join(map(re.escape, words.strip().rstrip(".!。").split())) or "(?!)", re.IGNORECASE)


class Phrases:
    """Finds any of many phrases again, as `phrase_pattern` does."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = [(" ".join(words.casefold().split()).rstrip(".!。 "), words) for words in phrases]

    def spans(self, text: str) -> list[tuple[int, int]]:
        if not self._phrases:
            return []
        flat = " ".join(text.casefold().split())
        # A plain search first, since compiling a pattern for each of thousands is slow.
        likely = (words for plain, words in self._phrases if plain in flat)
        return [found.span() for words in likely for found in phrase_pattern(words).finditer(text)]


def slug(name: str) -> str:
    """Makes a name safe as a file name anywhere. Accents go; other scripts stay."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", plain))[:56].strip("-")


def storable(text: str) -> str:
    """Returns text that either database takes: no NUL, no lone surrogate, and \\n for every line end."""
    if "\0" in text or "\r" in text:
        text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    return SURROGATE.sub("\ufffd", text) if has_surrogates(text) else text


def has_surrogates(text: str) -> bool:
    try:
        text.encode()  # far quicker than a search
    except UnicodeEncodeError:
        return True
    return False


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
