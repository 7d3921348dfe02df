"""The twelve or more words that restore a wallet or an account."""

import re
import string
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby

from mnemonic import Mnemonic

from memoryapp.redaction.spans import Batch, Span, shape_table
from memoryapp.redaction.values import FLAGS, FUNCTION_WORDS

FEWEST_WORDS, MOST_WORDS = 12, 33
PHRASE_CUES = "phrase mnemonic seed words"
KIND = "recovery-phrase"
_SHORTEST = 4 * FEWEST_WORDS - 1  # characters
_REACH = 100  # from the label to the first word
_LABEL = re.compile(
    r"""(?:(?<=recovery.)|(?<=backup.)|(?<=secret.)|(?<=seed.)|(?<=pass)|(?<=wallet.)|(?<=(?:12|24).))(?:phrase|words)
    | mnemonic | seed(?=["']?[ ]?[:=]|[ ]is\b)""",
    FLAGS,
)
_GAP = r"(?:,?\s{1,4}+|,|\\n|\",\s{0,12}+\")(?:(?:\d\d?[.):]?|-)[ ]{1,2})?"  # also in a numbered list, or in JSON
_LISTED = re.compile(rf"(?<![\w'’-])[^\W\d_]{{3,12}}+(?:{_GAP}[^\W\d_]{{3,12}}+(?![\w'’]))*+")
_WORD = re.compile(r"(?<!\\)[^\W\d_]+|(?<=\\n)[^\W\d_]+")
_LIST_MARKS = string.digits + '.):*|"-'
_SHAPE = shape_table({"a": string.ascii_letters, " ": f" ,\t\r\n{_LIST_MARKS}"}, other=".")
_LETTERS = bytes(ord(chr(code).lower() if chr(code) in string.ascii_letters else " ") for code in range(256))


def labelled_phrases(texts: list[str], places: Iterable[tuple[int, int]]) -> Iterator[tuple[int, Span]]:
    """Yields runs of words that are no sentence, soon after a word such as "mnemonic"."""
    done = (0, 0)
    for number, position in places:
        if (number, position) >= done and (label := _LABEL.match(texts[number], position)):
            done = (number, label.end() + _REACH // 2)
            if span := first_phrase(texts[number], label.end()):
                done = (number, span.end)
                yield number, span


def first_phrase(text: str, position: int) -> Span | None:
    """Returns the run of words that starts near this position, if it is long enough and has no grammar."""
    for run in _LISTED.finditer(text, position, position + _REACH + 20 * MOST_WORDS):
        if run.start() > position + _REACH:
            break
        if run.end() - run.start() < _SHORTEST:
            continue
        words = list(_WORD.finditer(text, *run.span()))
        for fits in (_is_standard, _is_content_word):
            if span := next(_stretches(words, fits), None):
                return span
    return None


def standard_phrases(batch: Batch, narrow: bytes) -> Iterator[tuple[int, Span]]:
    """Yields runs of words from the English list of BIP 39, which need no label."""
    # The list lacks "the" and all words of two letters, which rules out most stretches of prose.
    shape = narrow.replace(b" the ", b" ;;; ").translate(_SHAPE).replace(b" aa ", b" .. ").replace(b" ", b"a") + b"."
    letters, high = narrow.translate(_LETTERS).decode(), 0
    while (low := shape.find(b"a" * _SHORTEST, high)) >= 0:
        high = shape.find(b".", low)
        stretch = letters[low:high].split()
        if len(stretch) < FEWEST_WORDS or sum(map(_standard_words().__contains__, stretch)) < FEWEST_WORDS:
            continue
        for number in range(batch.locate(low)[0], batch.locate(high - 1)[0] + 1):
            offset = batch.starts[number]
            words = list(_WORD.finditer(batch.texts[number], max(0, low - offset), high - offset))
            yield from ((number, span) for span in _stretches(words, _is_standard))


def _stretches(words: list[re.Match[str]], fits: Callable[[str], bool]) -> Iterator[Span]:
    for does_fit, group in groupby(words, key=lambda word: fits(word[0])):
        run = list(group)
        # Words drawn by chance seldom repeat.
        if does_fit and len(run) >= FEWEST_WORDS and len({word[0] for word in run}) >= FEWEST_WORDS - 3:
            yield Span(run[0].start(), run[-1].end(), KIND)


def _is_standard(word: str) -> bool:
    return word.lower() in _standard_words()


def _is_content_word(word: str) -> bool:
    return word.islower() and word not in FUNCTION_WORDS


@cache
def _standard_words() -> frozenset[str]:
    return frozenset(Mnemonic("english").wordlist)
