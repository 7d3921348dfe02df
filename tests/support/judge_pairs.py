"""Model-labelled pairs of statements that the built-in judge is not trained on, and its verdicts on them."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

UNSEEN = Path(__file__).with_name("pairs")
KINDS = {">": "changes", "!": "disputes", "=": "repeats", "~": "look-alikes"}


def totals() -> dict[str, Counter[str]]:
    """Counts the verdicts on each kind of pair. A dispute is another speaker's, and all else is one person's."""
    from workers.training.pairs import settings

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for setting in settings(*sorted(UNSEEN.glob("*.txt"))):
        for (_, earlier), *remarks in setting.blocks:
            for mark, later in remarks:
                counts[KINDS[mark]][verdict(earlier, "@ " * (mark == "!") + later)] += 1
    return counts


def verdict(earlier: str, later: str) -> str:
    """Through the index, as in a dream: a pair that it does not bring together is apart. "@ " marks another speaker."""
    from memoryapp.core.enums import Kind
    from memoryapp.search.embeddings import embedder
    from workers.claims.judge_contract import Docket, Standing, Statement, Verdict
    from workers.judge.judge import judge
    from workers.organizer.candidates import find_cases

    statements = [
        Statement(
            Standing.NEW,
            Kind.PROCEDURE if ": run `" in text else Kind.FACT,
            text.removeprefix("@ "),
            datetime(2026, month, 1, tzinfo=UTC),
            person="Bo" if text.startswith("@ ") else "Ines",
        )
        for month, text in enumerate((earlier, later), 1)
    ]
    model = embedder()
    vectors = model([statement.text for statement in statements]) if model else None
    [ruling] = judge(Docket(statements, find_cases(statements, 1, vectors, False))).rulings
    found = ruling.verdicts.get(0, Verdict.UNRELATED)
    return "apart" if found in (Verdict.RELATED, Verdict.UNRELATED) else found.value
