"""Scores the built-in judge on model-labelled pairs of statements: python -m benchmarks.judge [--verbose]"""

import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.stores import fresh_home

PAIRS = Path(__file__).with_name("pairs")
CHANGES = Path(__file__).with_name("held-out-changes.txt")


def pairs(name: str) -> Iterator[tuple[str, str, str]]:
    label = ""
    for line in (PAIRS / f"{name}.txt").read_text().splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif label and line:
            earlier, later = line.split(" | ")
            yield label, earlier, later


def changes() -> Iterator[tuple[str, str, str]]:
    """Every dispute is another speaker's, and so is every second remark that is not about whoever makes it."""
    from workers.analyzers.builtin.wording import speaks_of_self, tidy
    from workers.training.pairs import settings

    for setting in settings(CHANGES):
        for number, remark in enumerate(setting.later):
            is_anothers = remark.verdict == "conflicts" or (number % 2 and not speaks_of_self(remark.said))
            label = "apart" if remark.verdict == "unrelated" else remark.verdict
            yield label, tidy(setting.known[remark.earlier]), "@ " * is_anothers + tidy(remark.said)


def verdict(earlier: str, later: str, with_model: bool) -> str:
    """Through the index, as in a dream: a pair that it does not bring together is apart."""
    from memoryapp.core.enums import Kind
    from memoryapp.search.embeddings import embedder
    from workers.claims.judge_contract import Docket, Standing, Statement, Verdict
    from workers.organizer.candidates import find_cases
    from workers.organizer.judge import judge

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


def main() -> None:
    with fresh_home():
        sets = {path.stem: list(pairs(path.stem)) for path in sorted(PAIRS.glob("*.txt"))}
        for name, labelled in {CHANGES.stem: list(changes()), **sets}.items():
            for with_model in (True, False):
                right, total = Counter[str](), Counter[str]()
                for label, earlier, later in labelled:
                    found = verdict(earlier, later, with_model)
                    right[label] += found == label
                    total[label] += 1
                    if found != label and name == "tuning" and "--verbose" in sys.argv:
                        print(f"  {label}, not {found}: {earlier} | {later}")
                scores = ", ".join(f"{label} {right[label]} of {total[label]}" for label in total)
                print(f"{name}, {'with' if with_model else 'without'} embeddings: {scores}")


if __name__ == "__main__":
    main()
