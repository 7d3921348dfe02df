"""How much of its sources a dream showed the model, and what it left out."""

from collections import Counter
from dataclasses import dataclass

from reviewapp.models import Dream

KINDS = {
    "files": "file reads, searches and edits",
    "commands": "commands and their output",
    "agent": "the agent's own words",
    "outside": "fetched pages",
}


@dataclass(frozen=True)
class Coverage:
    sent: int  # bytes
    left_out: list[tuple[str, int]]  # in words, the largest first

    @property
    def whole(self) -> int:
        return self.sent + sum(size for _, size in self.left_out)


def coverage_of(dream: Dream) -> Coverage:
    rows = list(dream.readings.filter(sent_bytes__gt=0).values_list("sent_bytes", "left_out"))
    left_out: Counter[str] = Counter()
    for _, kinds in rows:
        left_out.update(kinds)
    return Coverage(sum(sent for sent, _ in rows), [(KINDS[kind], size) for kind, size in left_out.most_common()])
