"""The model-written pairs of statements that the judge learns from.

A file holds [settings]. Under each statement in one, ">" changes it, "!" gives another value with no word of a change,
"=" repeats it, "+" agrees with it and says more, and "~" only looks like it. A setting's statements leave each other
alone.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from workers.judge.network import Answer

CHANGES = Path(__file__).with_name("changes")
PADDING = Path(__file__).with_name("padding.txt")
SLOT = re.compile(r"\{([a-z]+)(\d?)\}")
AGREEING = (Answer.APART, Answer.SAME)
ANSWERS = {">": (Answer.CHANGED,), "!": (Answer.RIVAL,), "=": (Answer.SAME,), "~": (Answer.APART,), "+": AGREEING}
DRAWS, PATTERN_DRAWS = 3, 14  # of each line
Example = tuple[str, str, tuple[Answer, ...]]  # the earlier, the later, and the answers that are right


@dataclass
class Setting:
    pools: dict[str, list[list[str]]]
    blocks: list[list[tuple[str, str]]] = field(default_factory=list)  # marks and lines; the first is the statement


def settings(*files: Path) -> Iterator[Setting]:
    for file in files or sorted(CHANGES.glob("*.txt")):
        shared: dict[str, list[list[str]]] = {}
        for part in file.read_text(encoding="utf-8").split("\n["):
            setting = Setting(dict(shared))
            for line in part.splitlines()[1:]:
                if line.startswith("* "):
                    name, members = line[2:].split(": ", 1)
                    setting.pools[name] = [*setting.pools.get(name, ()), members.split(" | ")]
                elif line[:1] in ANSWERS:
                    setting.blocks[-1].append((line[0], line[2:]))
                elif line and not line.startswith("#"):
                    setting.blocks.append([("=", line)])
            if setting.blocks:
                yield setting
            else:
                shared = setting.pools


def examples(written: list[Setting]) -> list[Example]:
    """Draws pairs from the settings, with their slots filled and with talk around them, as entries have."""
    chance, found = random.Random(0), list[Example]()
    frames = defaultdict(list)
    for line in PADDING.read_text(encoding="utf-8").splitlines()[1:]:
        frames[line[0] if line[0] in ">~" else ""].append(line.lstrip(">~ "))
    others = [
        block[0][1] for setting in written if not setting.pools for block in setting.blocks if block[0][1].isascii()
    ]

    def framed(text: str, mark: str) -> str:
        around = chance.choice(frames[mark])
        text = text[0].lower() + text[1:] if re.match(r"(?:The|We|My|Our|A|It)\b", text) else text
        return around.replace("…", text.rstrip(".") if around[0] == "…" else text)

    def padded(text: str, may_say_more: bool) -> str:
        if text.isascii() and may_say_more and chance.random() < 0.08:
            text = ". ".join(chance.sample([text.rstrip("."), chance.choice(others).rstrip(".")], 2))
        while text.isascii() and chance.random() < (0.5 if re.search(r"\bI\b", text[:40]) else 0.25):
            text = framed(text, "")
        return chance.choices([text, text[0].upper() + text[1:], text.lower().rstrip(".")], [3, 5, 2])[0]

    for setting in written:
        chance.seed(setting.blocks[0][0][1])  # so that an edit to one setting leaves the others' pairs alone
        for earlier, later, answers in _within(setting, chance):
            pools = {name: chance.choice(lines) for name, lines in setting.pools.items()}
            drawn = {name: chance.sample(pool, len(pool)) for name, pool in pools.items()}
            first, second = _filled(earlier, drawn), _filled(later, drawn)
            if "{x}" in earlier and "{x}" in later and chance.random() < 0.3:
                second, answers = _filled(later, drawn | {"x": [drawn["x"][-1], *drawn["x"][1:]]}), ANSWERS["~"]
            if second.isascii() and answers in (ANSWERS["!"], ANSWERS["~"]) and chance.random() < 0.15:
                second, answers = framed(second, ">"), ANSWERS[">" if Answer.RIVAL in answers else "~"]
            if second.isascii() and answers in (ANSWERS["!"], ANSWERS[">"]) and chance.random() < 0.1:
                second, answers = framed(second, "~"), ANSWERS["~"]
            first, second = (padded(text, Answer.SAME not in answers) for text in (first, second))
            if chance.random() < 0.08:  # what comes of tool work is led by its session's title
                title = " ".join(chance.choice([first, second, *chance.sample(others, 2)]).split()[:4])
                first, second = (f"{title}: {text}" if chance.random() < 0.7 else text for text in (first, second))
            found.append((first, second, answers))
    return found


def _within(setting: Setting, chance: random.Random) -> Iterator[Example]:
    for block in setting.blocks:
        wordings = [(mark, line) for mark, line in block if mark in "=+"]
        apart = [line for mark, line in block if mark == "~" and not setting.pools]
        elsewhere = [line for other in setting.blocks if other is not block for mark, line in other if mark in "=+>"]
        # A change is what it must find, in the most varied words, so each is drawn twice as often.
        lines = [*block, *(line for line in block if line[0] == ">")]
        for mark, line in lines * (PATTERN_DRAWS if setting.pools else DRAWS):
            how, known = chance.choice(wordings)
            if known != line:
                yield known, line, AGREEING if (how, mark) == ("+", "=") else ANSWERS[mark]
            elif not setting.pools:
                yield (again := chance.choice(block)[1]), again, ANSWERS["="]
            if mark in "!~>" and how == "=" and chance.random() < (0.15 if mark == ">" else 0.4):
                yield line, known, ANSWERS["~" if mark == "~" else "!"]  # the other way round
            if mark in ">!" and apart and chance.random() < 0.4:
                yield chance.choice(apart), line, ANSWERS["~"]
            if elsewhere and chance.random() < 0.35:
                yield chance.choice(elsewhere), line, ANSWERS["~"]


def _filled(line: str, drawn: Mapping[str, list[str]]) -> str:
    return SLOT.sub(lambda slot: drawn[slot[1]][int(slot[2] or 1) - 1], line)
