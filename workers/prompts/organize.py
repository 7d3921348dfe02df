from typing import Literal

from workers.prompts import Prompt, Reply


class Compared(Reply):
    candidate: int
    verdict: Literal["same", "part", "fuller", "replaces", "conflicts", "related"]


class Ruled(Reply):
    claim: int
    verdicts: list[Compared] = []
    topic: int | None = None


class Merged(Reply):
    topic: int
    into: int


class Rulings(Reply):
    rulings: list[Ruled]
    merges: list[Merged] = []


ORGANIZE = Prompt.beside(__file__, Rulings)
