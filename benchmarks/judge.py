"""Scores the built-in judge on model-labelled pairs from settings that it is not trained on: python -m benchmarks.judge

It goes by words alone unless DREAMDESK_EMBEDDING_MODEL names the model.
"""

from benchmarks.home import fresh_home
from tests.support.judge_pairs import totals


def main() -> None:
    with fresh_home():
        for kind, counts in totals().items():
            print(f"{counts.total()} {kind}:", ", ".join(f"{name} {count}" for name, count in counts.most_common()))


if __name__ == "__main__":
    main()
