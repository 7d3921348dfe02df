"""Scores the built-in judge on model-labelled pairs of statements: python -m benchmarks.judge [--verbose]"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.home import fresh_home
from tests.support.judge_pairs import PAIRS, pairs, verdict

CHANGES = Path(__file__).with_name("held-out-changes.txt")


def changes() -> Iterator[tuple[str, str, str]]:
    """Every dispute is another speaker's, and so is every second remark that is not about whoever makes it."""
    from workers.analyzers.builtin.wording import speaks_of_self, tidy
    from workers.training.pairs import settings

    for setting in settings(CHANGES):
        for number, remark in enumerate(setting.later):
            is_anothers = remark.verdict == "conflicts" or (number % 2 and not speaks_of_self(remark.said))
            label = "apart" if remark.verdict == "unrelated" else remark.verdict
            yield label, tidy(setting.known[remark.earlier]), "@ " * is_anothers + tidy(remark.said)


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
