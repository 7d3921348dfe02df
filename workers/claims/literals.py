"""What a claim must copy and never compose: commands, flags, paths, identifiers and numbers."""

import re
from collections.abc import Iterable
from string import ascii_lowercase, ascii_uppercase

from memoryapp.core.symbols import first_contradicted

LITERAL = re.compile(
    r"`([^`]+)`|((?<![\w-])--?[a-z][\w-]*|(?<![\w/])/\w+(?![\w/.-])|\w+(?:[/\\._:@-]+\w+)+|\w*\d\w*)",
    re.ASCII | re.IGNORECASE,
)
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
PROSE = re.compile(r"[a-z]+(?:-[a-z]+)+|e\.g|i\.e|and/or|t\.ex|[ap]\.m", re.IGNORECASE)
NUMBER = re.compile(r"\d+(?:\.\d+)?")
MEASURE = re.compile(rf"({NUMBER.pattern})(?:-[a-z]{{3,}})+")  # as in "a 5-minute wait"
LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve",
    "noll ett två tre fyra fem sex sju åtta nio tio elva tolv",
    "零 一 二 三 四 五 六 七 八 九 十",
)


def first_unsupported(wordings: Iterable[str], evidence: str) -> str:
    """The first literal in these that the evidence does not hold; empty if it holds them all."""
    evidence = _plain(evidence)
    for wording in wordings:
        for code, word in LITERAL.findall(_plain(wording)):
            if not (word and PROSE.fullmatch(word)) and not _stands_in((code or word).strip(), evidence):
                return str(code or word)
        if figure := first_contradicted(wording, evidence):
            return figure
    return ""


def _plain(text: str) -> str:
    return THOUSANDS.sub("", " ".join(text.split()))


def _stands_in(literal: str, evidence: str) -> bool:
    if measure := MEASURE.fullmatch(literal):
        literal = measure[1]
    if NUMBER.fullmatch(literal):
        # 30 is in "30s", but not in 300, 1.30, v30 or a hash.
        return bool(re.search(rf"(?<![A-Za-z\d])(?<!\d\.){re.escape(literal)}(?!\.?\d|[A-Za-z]+\d)", evidence)) or (
            _is_spelled_out(literal, evidence)
        )
    # Whole tokens only: --force is not in --force-with-lease, nor 1.2.3 in 1.2.3.4.
    is_flag = literal.startswith("-")
    ends_in_flag = literal.rpartition(" ")[2].startswith("-") and literal[-1].isalnum()
    before = r"(?<![\w-])" if is_flag else r"(?<![A-Za-z\d])" if literal[:1].isalnum() else ""
    after = r"(?![\w-])" if ends_in_flag else r"(?![A-Za-z\d]|\.\d)" if literal[-1:].isalnum() else ""
    # A sentence may give a name a capital, but -d is not -D.
    if not re.search(r"(?<!\S)-[A-Za-z]", literal):
        literal, evidence = literal.translate(LOWER), evidence.translate(LOWER)
    # A pattern for each literal would have to be compiled, which takes far longer than to search.
    opens, closes = re.compile(before, re.ASCII), re.compile(after, re.ASCII)
    at = evidence.find(literal)
    while at >= 0 and not (opens.match(evidence, at) and closes.match(evidence, at + len(literal))):
        at = evidence.find(literal, at + 1)
    return at >= 0


def _is_spelled_out(number: str, evidence: str) -> bool:
    if not number.isdigit() or len(number) > 2:
        return False
    names = [name for language in NUMBER_WORDS for name in language.split()[int(number) : int(number) + 1]]
    return any(re.search(rf"(?<![a-zåäö]){name}(?![a-zåäö])", evidence, re.IGNORECASE) for name in names)
