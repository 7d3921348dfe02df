"""Values that look like secrets by themselves: random strings, and words made to meet a password rule.

No list of tools or vendors can be complete. So such a value is a secret unless its surroundings say that it is
something else, and one that is only somewhat like a secret needs surroundings that speak of one.
"""

import re
import string
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache

from memoryapp.redaction import surroundings
from memoryapp.redaction.spans import Batch, Span, shape_table
from memoryapp.redaction.values import LONGEST_JUDGED, is_given, is_random

SHORTEST_KEY, LONGEST_KEY = 16, 200  # a longer run is encoded data
SHORTEST_HINTED = 10
SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 64
LONGEST_ID = 29  # after its prefix; services make their keys longer than their ids
SYMBOLS = "!@#$%^&*"


class Likeness(Enum):
    NONE = auto()
    WEAK = auto()
    STRONG = auto()


_RUNS = shape_table({"a": string.ascii_letters + string.digits + "_+-"})
_NEAR_RUNS = shape_table({"a": string.ascii_letters + string.digits + "!@#$%^&+_/-"})
_CLASSES = shape_table(
    {"A": string.ascii_uppercase, "a": string.ascii_lowercase + "_-", "0": string.digits, "!": SYMBOLS}
)
_SYMBOL_BESIDE_DIGIT = re.compile(rb"!(?:0|(?<=0!))")
_NOT_PART = re.compile(r"(?<=\\)[nrt]|(?<=%)[23][\dA-F]|(?<!\S)-[A-Za-z]|[*_+-]*+")  # an escape, a flag, emphasis
_PREFIXED = re.compile(r"((?:[A-Za-z][A-Za-z\d]{0,11}[_-]){1,3}?)([A-Za-z\d]{12}[\w-]*)")
_KEY_PREFIX = re.compile(r"(?i)(?:^|[_-])(?:[sar]k|key|api|apikey|tok|token|pat|secret|live)[_-]|._(?:test|prod)_")
_ID_PREFIX = re.compile(r"(?i)(?:\w*id|req|resp|msg|call|toolu|srvtoolu|chatcmpl|run|job|evt|txn|cus|user|org)[_-]")
_PUBLIC = re.compile(r"sha\d+-|AAAA|Qm\w{44}$|12D3Koo|pk_")  # digests, SSH keys, content addresses, publishable keys
_SEGMENT = r"(?![A-Z]?[a-z_-]*+\d*+(?![\w+]))[\w+-]++"  # no plain word
_GOES_ON = re.compile(rf"(?:[./]{_SEGMENT})*+(?:==|=(?![\w$]|[\"'][\w$]))?", re.ASCII)
_LEADS_IN = re.compile(rf"(?<![\w+%\\-])(?:{_SEGMENT}[./])++\Z", re.ASCII)
_WRAPPED_DIGEST = re.compile(r"\d{3}-[A-Za-z\d+/\n]*\n[A-Za-z\d+/]*\Z")  # as in "sha512-", cut by a terminal
_ENCODED_LINE = re.compile(r"[A-Za-z\d+/]{40}")
_NEAR_WORD = re.compile(r"""(?<![^\s"'`(=:：*,“])[A-Za-z\d!@#$%^&+_/-]{10,}+={0,2}(?![^\s"'`).,;:?*\\”]|\.\w)""")
_HOST_OR_PARAMETER = re.compile(r"(?<=[!#$%^&*\d])@(?=[a-z][\w-]*+(?:[.:/(]\w|\s|$))|&\w+=")
_NOT_A_PASSWORD = re.compile(r"^[$@#&%^]|%[\dA-F]{2}.*%[\dA-F]{2}|%[23][\dA-F]|&&|^\w+![A-Z]+\d+|^[\w-]+@(?:v?\d|\D+)$")
_CODE_GOES_ON = re.compile(r"[(\[=]|\.\w")
_BEGINS_SENTENCE = re.compile(r"(?:^|[\n.!?:*]\s*)(?:[A-Z][\w'’]*,?[ ](?:\w[\w'’-]*,?[ ])*)?(?<![:*])(?<!:[ ])\Z")
_ENDS_SENTENCE = re.compile(r"[ ]*(?:$|\n|\\n)|\s+[^a-z\s|<>&(-]")


def shaped_like_secrets(batch: Batch, narrow: bytes) -> Iterator[tuple[int, Span]]:
    """Yields the values that their own shape and their surroundings give away."""
    for number, span, likeness in _candidates(batch, narrow):
        text, start, end = batch.texts[number], span.start, span.end
        is_whole_text = end - start == len(text)  # an id or a name; a turn is judged by the one before it
        if is_whole_text or surroundings.is_labelled_identifier(text, start):
            continue
        speaks = surroundings.speaks_of_access if span.kind == "password" else surroundings.speaks_of_credentials
        if likeness is Likeness.STRONG or speaks(text, start, end):
            yield number, span


def strongly_shaped(text: str) -> list[Span]:
    """Returns the values that look like secrets, whatever the text calls them, outside paths and URLs."""
    candidates = _candidates(Batch([text]), text.encode("ascii", "replace"))
    return [span for _, span, likeness in candidates if likeness is Likeness.STRONG]


def near_hints(batch: Batch, narrow: bytes, places: Iterable[tuple[int, int]]) -> Iterator[tuple[int, Span]]:
    """Yields random strings too short or too uniform to count by themselves, in a sentence about credentials."""
    shape, done = narrow.translate(_NEAR_RUNS) + b" ", 0
    for number, position in places:
        text, offset = batch.texts[number], batch.starts[number]
        if not surroundings.CREDENTIAL.match(text, position):
            continue
        done = max(done, offset + max(0, position - surroundings.AFTER))
        limit = offset + min(len(text), position + surroundings.BEFORE + SHORTEST_HINTED)
        while (low := shape.find(b"a" * SHORTEST_HINTED, done, limit)) >= 0:
            done = shape.find(b" ", low)
            word = _is_jumbled(narrow[low:done]) and _NEAR_WORD.match(text, low - offset)
            if word and _is_hinted(text, *word.span()):
                yield number, Span(*word.span(), "secret")


def _is_hinted(text: str, start: int, end: int) -> bool:
    value = text[start:end][:LONGEST_JUDGED]
    return (
        is_random(value)
        and is_given(value)
        and not re.match(r"-p|%2F|[a-z]{2,12}[_-]|sha\d|[a-z]*/[a-z]+/", value)
        and not _is_wrapped(text, start, end)
        and not surroundings.is_labelled_identifier(text, start)
        and surroundings.speaks_of_credentials(text, start, end)
    )


def _candidates(batch: Batch, narrow: bytes) -> Iterator[tuple[int, Span, Likeness]]:
    for runs, judge in ((_long_runs, _judge_key), (_runs_with_symbols, _judge_password)):
        for low, high in runs(narrow):
            number, start = batch.locate(low)
            text, end = batch.texts[number], start + high - low
            if skipped := _NOT_PART.match(text, start, end):
                start = skipped.end()
            span, likeness = judge(text, start, end)
            if likeness is not Likeness.NONE and not surroundings.is_in_address(text, span.start, span.end):
                yield number, span, likeness


def _long_runs(narrow: bytes) -> Iterator[tuple[int, int]]:
    shape, high = narrow.translate(_RUNS) + b" ", 0
    is_jumbled = cache(_is_jumbled)  # code repeats its names; not kept, since some of these are secrets
    while (low := shape.find(b"a" * SHORTEST_KEY, high)) >= 0:
        high = shape.find(b" ", low)
        if high - low <= LONGEST_KEY and is_jumbled(narrow[low:high]):
            yield low, high


def _is_jumbled(run: bytes) -> bool:
    """Tells quickly a jumble from words and names, which seldom change between small letters, capitals and digits."""
    classes = run.translate(_CLASSES, b"_-")
    if b"0" not in classes:
        return len(classes) > 13 and b"a" in classes and 4 * classes.count(b"A") >= min(len(classes), 32)
    changes = sum(map(classes.count, (b"aA", b"a0", b"A0", b"0a", b"0A")))
    return 6 * changes >= min(len(classes), 24) or (b"a" in classes and changes > 1 and b"AA" in classes)


def _runs_with_symbols(narrow: bytes) -> Iterator[tuple[int, int]]:
    """Yields the runs that have a capital, and a digit beside a symbol."""
    shape, high = b" " + narrow.translate(_CLASSES) + b" ", 0
    while seed := _SYMBOL_BESIDE_DIGIT.search(shape, high):
        low, high = shape.rfind(b" ", 0, seed.start()), shape.find(b" ", seed.start())
        if SHORTEST_PASSWORD < high - low <= LONGEST_PASSWORD and b"A" in shape[low:high]:
            yield low, high - 1


def _judge_key(text: str, start: int, end: int) -> tuple[Span, Likeness]:
    likeness = _key_likeness(text[start:end])
    if likeness is not Likeness.NONE:
        # Base64 has slashes, and some keys have dots.
        lead = _LEADS_IN.search(text, max(0, start - LONGEST_KEY), start)
        rest = _GOES_ON.match(text, end, end + LONGEST_KEY)
        start, end = lead.start() if lead else start, rest.end() if rest else end
        if end - start > LONGEST_KEY or _PUBLIC.match(text[start:end]) or _is_wrapped(text, start, end):
            likeness = Likeness.NONE
        elif re.search("[+/=]", text[start:end]):  # more often a digest than a key
            likeness = Likeness.WEAK
    return Span(start, end, "secret"), likeness


def _key_likeness(value: str) -> Likeness:
    if prefixed := _PREFIXED.fullmatch(value):
        prefix, body = prefixed.groups()
        is_digest = len(body) >= 24 and bool(re.fullmatch(r"(?=.*\d)[\da-fA-F]+", body))
        if _ID_PREFIX.fullmatch(prefix) and not _KEY_PREFIX.search(prefix):
            return Likeness.NONE
        if is_digest or is_random(body):
            is_long = len(body) > LONGEST_ID and (_is_mixed(body) or not is_digest)
            return Likeness.STRONG if is_long or _KEY_PREFIX.search(prefix) else Likeness.WEAK
    if len(value) < SHORTEST_KEY or not _is_mixed(value) or not is_random(value):
        return Likeness.NONE
    return Likeness.STRONG if re.search(r"[A-Za-z\d]{12}", value) else Likeness.WEAK


def _judge_password(text: str, start: int, end: int) -> tuple[Span, Likeness]:
    if cut := _HOST_OR_PARAMETER.search(text, start, end + 2):
        end = min(end, cut.start())
    value = text[start:end].removesuffix("**")
    end = start + len(value)
    span = Span(start, end, "password")
    has_all = _is_mixed(value) and re.search(r"\d", value) and re.search(f"[{SYMBOLS}]", value)
    if len(value) < SHORTEST_PASSWORD or not has_all or _NOT_A_PASSWORD.search(value) or _CODE_GOES_ON.match(text, end):
        return span, Likeness.NONE
    if is_random(value) and not re.search(r"[_-]", value):
        return span, Likeness.STRONG
    if not re.fullmatch(rf"[A-Z].*\d[{SYMBOLS}]+|.*\d{{3}}[{SYMBOLS}]+", value):
        is_reference = re.fullmatch(r"(?i)(?:.*\*.*|.*(?:issue|request|bug|pr|ticket)#\d+|[a-z]\w*!)", value)
        return span, Likeness.NONE if is_reference or value[0].islower() else Likeness.WEAK
    # "See you at PyCon2026!" is a name with a year or a version, at the end of an exclamation.
    is_name = re.fullmatch(r"\D+(?:\d\d?|(?:19|20)\d\d)!+", value)
    is_exclaimed = _ENDS_SENTENCE.match(text, end) and _BEGINS_SENTENCE.search(text, max(0, start - LONGEST_KEY), start)
    return span, Likeness.WEAK if is_name and is_exclaimed else Likeness.STRONG


def _is_mixed(value: str) -> bool:
    return value not in (value.lower(), value.upper())


def _is_wrapped(text: str, start: int, end: int) -> bool:
    """Tells whether it is one line of several that hold encoded data."""
    above, below = text[max(0, start - 41) : start], text[end : end + 41]
    return bool(
        _WRAPPED_DIGEST.search(text, max(0, start - surroundings.BEFORE), start)
        or (above.endswith("\n") and _ENCODED_LINE.match(above))
        or (below.startswith("\n") and _ENCODED_LINE.match(below, 1))
    )
