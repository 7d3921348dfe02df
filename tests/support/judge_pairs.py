"""Model-labelled pairs of statements, and the built-in judge's verdict on one."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

PAIRS = Path(__file__).with_name("pairs")


def pairs(name: str) -> Iterator[tuple[str, str, str]]:
    label = ""
    for line in (PAIRS / f"{name}.txt").read_text().splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif label and line:
            earlier, later = line.split(" | ")
            yield label, earlier, later


def verdict(earlier: str, later: str, with_model: bool) -> str:
    """Through the index, as in a dream: a pair that it does not bring together is apart."""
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
    model = embedder() if with_model else None
    vectors = model([statement.text for statement in statements]) if model else None
    [ruling] = judge(Docket(statements, find_cases(statements, 1, vectors, False))).rulings
    found = ruling.verdicts.get(0, Verdict.UNRELATED)
    return "apart" if found in (Verdict.RELATED, Verdict.UNRELATED) else found
