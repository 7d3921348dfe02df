"""The signs and symbols that turn one statement into another: 5 is not -5, £650 is not $650, and C# is not C++.

`text.tokens` leaves most of them out, and must stay as it is, since stored blocks rest on it.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from memoryapp.core.hashed_phrases import letters
from memoryapp.core.text import TOKEN

CURRENCIES = "$¢-¥֏؋৳฿៛\u20a0-\u20cf"
SPELLINGS = str.maketrans({"−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "×": "*"})
DASH_AS_MINUS = re.compile(r"(?:(?<=[\s(])|^)–(?=\d)")
EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,3})(?=[^\W_])(.{1,200}?)(?<=[^\s*_])\1(?![\w*]|\.\w)")
LINE_MARKER = re.compile(r"^\s*[*+#>]+\s+(?![\d-])")  # of a list, a heading or a quotation
# Punctuation counts within a number or an identifier, and as the prefix of a flag, a file or a value.
TELLING_PUNCTUATION = re.compile(
    r"(?<=\d)[.,:-](?=\d)|(?<=[A-Za-z\d])(?:[._]|::)(?=[A-Za-z\d])"
    rf"|(?<![A-Za-z\d.!-])(?:--?|\.\.?|!|_+)(?=[A-Za-z\d/{CURRENCIES}]|\.\d)|(?<=[A-Z])-(?![\w-])|[%‰&*@#/\\^°✓✔✅✗✘❌]"
)
FIGURE = re.compile(
    rf"""
    (?:(?P<comparison>[<>]=?|!=|==)\s?)?
    (?P<sign>(?<![A-Za-z\d-])-|(?<=[A-Za-z])\+)?(?P<currency>[{CURRENCIES}]\s?)?
    (?P<minus>(?<=[{CURRENCIES}])-)?
    (?P<digits>(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*)
    (?:\s?(?P<unit>[%‰]|[{CURRENCIES}](?!\s?\d)))?
    | (?<![A-Za-z])(?P<name>[A-Za-z]+)(?P<suffix>\+\+|\#|(?<=[A-Z])[+-](?![\d-]))(?![A-Za-z])
    """,
    re.VERBOSE,
)
# The groups are the letters of a unit whose case counts: milli or mega, pico or peta, bit or byte.
UNIT = re.compile(r"(?<=\d)[ -]?(?:([mp])|[kgt])?i?(?:(b)(?:ps)?|bit|wh?|ah?|v|j|hz|pa|ω|ohm)\b", re.IGNORECASE)
DECIMAL = re.compile(r"(?:\d*|\d{1,3}(?:,\d{3})+|\d{1,3}(?:\.\d{3})+)[.,](\d{1,2}|\d{4,})|0?[.,](\d{3})")
IN_A_NAME = re.compile(
    rf"(?<=[^\W_])[+#*]+(?![\w*])|(?<=[A-Z])-(?![\w-])|(?<![\w./-])(?:-(?=\d)|\.(?=[^\W_]))|[<>=%{CURRENCIES}]",
)
SPOKEN = {"#": "sharp", "+": "plus", "*": "star", "-": "minus", ".": "dot", "<": "lt", ">": "gt", "=": "eq"}


class Figure(NamedTuple):
    """A number, or a name such as C#, with what its symbols say of it."""

    at: int  # how many letters and digits come before it
    core: str  # its digits or letters
    value: str  # its sign and number of decimals, or its suffix
    comparison: str
    unit: str  # a currency, a percent sign, or the letters that tell MB from Mb


def exact_tokens(text: str) -> list[str]:
    """Returns `tokens`, and between them each symbol that bears meaning. Equal for two texts that say the same."""
    text = EMPHASIS.sub(r"\2", LINE_MARKER.sub("", _plain(text)))
    found: list[str] = []
    done = 0
    for token in TOKEN.finditer(text):
        if text[done : token.start()] != " ":
            found += _symbols_in(text, done, token.start())
        found.append(token[1] or token[2].casefold())
        done = token.end()
    return [*found, *_symbols_in(text, done, len(text)), *filter(None, map(_case_of, UNIT.finditer(text)))]


def _case_of(unit: re.Match[str]) -> str:
    return "".join(unit.groups(""))


def _symbols_in(text: str, start: int, end: int) -> Iterator[str]:
    for at in range(start, end):
        if telling := TELLING_PUNCTUATION.match(text, at):
            yield telling[0]
        elif unicodedata.category(text[at]) in ("Sc", "Sm"):
            yield text[at]


def figures(text: str) -> Iterator[Figure]:
    """Yields the numbers and suffixed names. Only what changes a value counts, and not how it is grouped or spaced."""
    text, done, at = _plain(text), 0, 0
    for found in FIGURE.finditer(text):
        at, done = at + len(letters(text[done : found.start()])), found.start()
        if found["name"]:
            yield Figure(at, found["name"].casefold(), found["suffix"], "", "")
            continue
        decimal = DECIMAL.fullmatch(found["digits"])
        decimals = len(decimal[1] or decimal[2]) if decimal else 0
        value = (found["sign"] or found["minus"] or "") + "." * decimals
        unit = (found["currency"] or found["unit"] or "").strip()
        if (written := UNIT.match(text, found.end())) and not written[0].islower():  # "5 mb" may mean either
            unit += _case_of(written)
        yield Figure(at, letters(found["digits"]), value, found["comparison"] or "", unit)


def first_contradicted(text: str, other: str) -> str:
    """Returns the first figure of a text that the other has only with another sign, decimal, comparison or unit."""
    own, known = list(figures(text)), defaultdict(list)
    for figure in figures(other) if own else ():
        known[figure.core].append(figure)
    for figure in own:
        if known[figure.core] and not any(_agree(figure, alike) for alike in known[figure.core]):
            return figure.core
    return ""


def spelled_out(name: str) -> str:
    """Returns a page's name with its telling symbols as letters, as in "Csharp", "Cplusplus" and "dotNET"."""

    def spoken(found: re.Match[str]) -> str:
        return "".join(SPOKEN.get(sign) or unicodedata.name(sign).split()[0].lower() for sign in found[0])

    return IN_A_NAME.sub(spoken, EMPHASIS.sub(r"\2", _plain(name)))


def _agree(first: Figure, second: Figure) -> bool:
    """Compares two figures. A unit or a comparison that only one shows may stand in the other's words."""
    optional = ((first.comparison, second.comparison), (first.unit, second.unit))
    return first.value == second.value and all(one == other or not (one and other) for one, other in optional)


def _plain(text: str) -> str:
    return DASH_AS_MINUS.sub("-", unicodedata.normalize("NFKC", text).translate(SPELLINGS))
