"""Passwords that are named after they are given: "X is the admin password"."""

import re

from memoryapp.redaction.spans import Span
from memoryapp.redaction.values import FLAGS, is_name, is_unusual_word

_REACH = 120
AFTERWARDS = re.compile(
    r"(?:password|pwd?|log[ ]?in)\b(?![ ](?!for|of|to|on|at|in|and|if|but|so|now|when|with|as)[a-z])|sudo[ ]-S", FLAGS
)
_BEFOREHAND = re.compile(
    r"""(?<![^\s"'`(])([^\s"'`(]++)["'`]?[ ]
    (?:(?:is|as)[ ](?:the|my|our|your)[ ](?:[\w-]++[ ]){0,3}|\|[ ](?:\w++[ ])?|to[ ])\Z""",
    FLAGS,
)


def named_afterwards(text: str, position: int) -> Span | None:
    match = _BEFOREHAND.search(text, max(0, position - _REACH), position)
    if not match or not is_unusual_word(match[1]) or is_name(match[1]):
        return None
    # "Use X to log in" is as often said of a tool or a host, whose names are in lower case.
    return None if match[0].endswith(" to ") and match[1].islower() else Span(*match.span(1), "password")
