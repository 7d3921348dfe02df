"""Words with digits and hexadecimal strings, which look like names and digests but stand where a password goes."""

import re
import string
from collections.abc import Iterator

from memoryapp.redaction import surroundings
from memoryapp.redaction.rules import PASSWORD
from memoryapp.redaction.spans import Batch, Span, shape_table
from memoryapp.redaction.values import FLAGS, is_name, is_plausible

_SEEDS = [
    (shape_table({"a": string.ascii_letters, "0": string.digits}), b"aaaa00"),
    (shape_table({"a": string.hexdigits}), b"a" * 24),
]
_RUNS = shape_table({"a": string.ascii_letters + string.digits + "_-"})
_VALUE = re.compile(
    r"(?:-p)?([A-Za-z]{5,30}\d{2,6}[a-z]{0,12}|(?=.*\d)(?=.*[a-fA-F])[\da-fA-F]{24,64})(?![\w(=/-]|\.\w)"
)
_HARDLY_A_NAME = re.compile(r"[A-Za-z][a-z]{7,}[1-9]\w+|[\da-fA-F]{32}")
_USER = r"(?<![\w.@/-])[a-z][\w.\\-]{0,40}"
_USER_OPTION = r"[ ](?:-u|--?user(?:name)?|/u(?:ser)?)[ =:]?['\"]?[\w.@\\-]{1,60}"
# What comes before the value, and what comes after it.
_PLACES = [
    # An option or a field whose name ends in a word for a secret.
    (r"(?:(?<=[\w-])(?<!by)(?<!com)(?<!sur)(?<!\\n)pass|pw|passphrase|salt|psk|(?<=-)(?:auth|api)-?key)[ ]['\"]?", ""),
    (r"(?:(?<!by)(?<!com)pass|pw|salt|psk)['\"]?\]?[ ]?[:=][ ]?['\"]?", ""),
    # Joined to a user's name, or in an option soon after one.
    (rf"{_USER_OPTION}(?:[%:,/]|(?:[ ]\S+){{0,4}}[ ][-/](?:p|w)[ :]?['\"]?)", ""),
    (rf"{_USER}[/:]", r"@(?!v?\d|sha\d|latest|main|master|next|[\da-f]{7})[a-z]"),
    (rf"(?:auth|login|connect(?:ion)?|credentials?)(?:=|\((?:[^()\n]*,[ ]?)?)['\"]?{_USER}(?:/|['\"],[ ]?['\"])", ""),
    (r"(?<![^\s\"'`])", r"[\"'`]?[ ]to[ ](?:(?:log|sign)[ ]?(?:in|on)[ ]as|unlock|decrypt)\b"),
]
_COMPILED = [(re.compile(rf"(?:{before})\Z", FLAGS), re.compile(after, FLAGS)) for before, after in _PLACES]
# These say less, and count only for a value that is hardly a name.
_SIGNING_IN = re.compile(rf"(?!pwd){PASSWORD} | \b(?:to[ ](?:log|sign)[ ]?(?:in|on)|sign[ ]in|unlock)\b", FLAGS)
_WEAK_PLACE = re.compile(
    rf"""(?: (?<!mkdir)[ ](?-i:-p|-P[ ]) | (?<![a-z])user[ ]{_USER}[ ] | (?:token|secret|login)(?:[ ]is)?[ ]
    | (?:(?-i:_KEY)|(?:access|api|my).key)[ ]?[:= ] | {PASSWORD}.*\n(?:\|.*\n)*\|.*\| )[ ]?['"]?\Z""",
    FLAGS,
)


def placed_like_secrets(batch: Batch, narrow: bytes) -> Iterator[tuple[int, Span]]:
    runs = b" " + narrow.translate(_RUNS) + b" "
    for table, seed in _SEEDS:
        shape, high = narrow.translate(table), 0
        while (found := shape.find(seed, high)) >= 0:
            low, high = runs.rfind(b" ", 0, found + 1), runs.find(b" ", found + 1) - 1
            number, start = batch.locate(low)
            value = _VALUE.match(batch.texts[number], start, start + surroundings.BEFORE)
            if value and _is_placed(batch.texts[number], *value.span(1)):
                yield number, Span(*value.span(1), "password")


def _is_placed(text: str, start: int, end: int) -> bool:
    value, reach = text[start:end], max(0, start - surroundings.BEFORE)
    if is_name(value) or not is_plausible(value):
        return False
    if any(after.match(text, end) and before.search(text, reach, start) for before, after in _COMPILED):
        return True
    return bool(
        _HARDLY_A_NAME.fullmatch(value)
        and not text.endswith((" for ", " of ", " on ", " in "), 0, start)  # what the password belongs to
        and (
            _SIGNING_IN.search(surroundings.sentence_around(text, start, end)) or _WEAK_PLACE.search(text, reach, start)
        )
        and not (surroundings.is_labelled_identifier(text, start) or surroundings.is_in_address(text, start, end))
    )
