"""The model-written pairs of statements that the judge learns from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from workers.claims.judge_contract import Verdict

CHANGES = Path(__file__).with_name("changes.txt")
MARKS = {">": Verdict.REPLACES, "!": Verdict.CONFLICTS, "=": Verdict.SAME, "~": Verdict.UNRELATED}


@dataclass(frozen=True)
class Remark:
    said: str  # as it was typed
    earlier: int  # the statement that it stands under
    verdict: Verdict


@dataclass(frozen=True)
class Setting:
    """What one group of people knows, and what is said to them later."""

    known: list[str]
    later: list[Remark]


def settings(file: Path = CHANGES) -> Iterator[Setting]:
    for block in file.read_text(encoding="utf-8").split("\n[")[1:]:
        setting = Setting([], [])
        for line in filter(None, block.splitlines()[1:]):
            if line[0] in MARKS:
                setting.later.append(Remark(line[2:], len(setting.known) - 1, MARKS[line[0]]))
            else:
                setting.known.append(line)
        yield setting
