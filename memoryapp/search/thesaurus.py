"""Words that may stand for each other, within English, Swedish and Chinese and between them."""

from functools import cache
from pathlib import Path

from memoryapp.core.languages import ENGLISH

CHINESE = "chinese"
COLUMNS = (ENGLISH, "swedish", CHINESE)
Group = tuple[tuple[str, str], ...]  # each word after its language


@cache
def groups() -> tuple[Group, ...]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    rows = (zip(COLUMNS, line.split("|"), strict=True) for line in lines if line and line[0] != "#")
    return tuple(tuple((language, word) for language, cell in row for word in cell.split()) for row in rows)
