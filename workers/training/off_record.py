"""Rebuilds the weights that find requests not to remember: `python -m workers.training.off_record`."""

import hashlib
import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memoryapp.core.request_classifier import WEIGHTS, Classifier, Reach, Weights

EXAMPLES = Path(__file__).with_name("requests")
NONE, AROUND, IN_CHAT = "none", "around", " in chat"  # the last follows a reach, if tools make it talk about the work
PLAINEST_WEIGHT = 6
FEWEST_USES = 4  # of a feature, so that more than one example and its copies have it
USUAL_FEATURES = 100  # a clause's weights are averaged, so that a long one cannot add up to a request by chance
SCALE = 25  # weights are stored as whole multiples of its inverse
Example = tuple[str, str]  # a turn and its label
Row = tuple[list[str], str]  # a clause's features and its label


def main() -> None:
    written = examples()
    trained = train(written)
    stored = {"fingerprint": fingerprint(), "groups": _groups(), "asks": trained.asks, "reaches": trained.reaches}
    WEIGHTS.write_text(json.dumps(stored, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")
    print(f"{len(written)} examples, {len(trained.asks)} features, {WEIGHTS.stat().st_size // 1000} kB")


def labelled(file: Path) -> Iterator[Example]:
    """Reads a file that holds a turn a line, each under the `[label]` that it bears."""
    label = ""
    for line in file.read_text(encoding="utf-8").splitlines():
        if re.fullmatch(r"\[[a-z ]+\]", line):
            label = line[1:-1]
        elif label and line:
            yield line, label


def examples() -> list[Example]:
    return [example for file in sorted(EXAMPLES.glob("*.txt")) for example in labelled(file)]


def fingerprint() -> str:
    """Hashes the examples as the classifier sees them, so that weights left behind by an edit are noticed."""
    reader = Classifier.of(_groups(), {}, {})
    seen = [(text, label, list(reader.candidates(reader.clauses(text)))) for text, label in examples()]
    return hashlib.sha256(repr((seen, _groups())).encode()).hexdigest()


def train(written: list[Example]) -> Classifier:
    rows = _rows(Classifier.of(_groups(), {}, {}), _in_surroundings(written))
    asks = _fit(rows, [[label != NONE, label in list(Reach)] for _, label in rows], 1.5)
    requests = [row for row in rows if row[1] != NONE]
    reaches = _fit(requests, [[label.removesuffix(IN_CHAT) == reach for reach in Reach] for _, label in requests], 0.1)
    return Classifier.of(_groups(), asks, reaches)


def _groups() -> dict[str, str]:
    """Reads the word classes. An indented line goes on with the one before."""
    lines = (EXAMPLES / "word-classes.txt").read_text(encoding="utf-8").replace("\n  ", " ").splitlines()
    return dict(line.split(": ") for line in lines if not line.startswith("#"))


def _in_surroundings(written: list[Example]) -> Iterator[Example]:
    """Yields each example alone, and twice joined to other talk."""
    around = [text for text, label in written if label == AROUND]
    plainest = set(labelled(EXAMPLES / "plainest.txt"))
    for text, label in written:
        chance, bare = random.Random(text), text.rstrip(".")
        forms = [f"{{}}{joint}{text}" for joint in (". ", ", ", ", but ")] + [f"{text} {{}}.", f"{text} {{}}?"]
        forms += [f"{bare}{joint}{{}}" for joint in (", ", ": ", " ")]
        for _ in range(PLAINEST_WEIGHT if (text, label) in plainest else label != AROUND):
            yield text, label
            yield from ((form.replace("{}", chance.choice(around)), label) for form in chance.sample(forms, 2))


def _rows(reader: Classifier, written: Iterator[Example]) -> list[Row]:
    """Labels clauses. Of a request with several, the one that asks is chosen by what the others have taught."""
    turns = [([row for _, row in reader.candidates(reader.clauses(text))], label) for text, label in written]
    plain = [(row, label) for rows, label in turns if label == NONE or len(rows) == 1 for row in rows]
    first = _fit(plain, [[label != NONE] for _, label in plain], 0.1)
    return plain + [
        (max(rows, key=lambda row: sum(first[feature][0] for feature in row if feature in first)), label)
        for rows, label in turns
        if label != NONE and len(rows) > 1
    ]


def _fit(rows: Sequence[Row], answers: list[list[bool]], freedom: float) -> Weights:
    """Fits a logistic regression to each column of answers, and returns the features that any has a use for."""
    uses, names = Counter(feature for row, _ in rows for feature in row), DictVectorizer()
    matrix = names.fit_transform(
        {name: USUAL_FEATURES / len(row) for name in row if uses[name] >= FEWEST_USES} for row, _ in rows
    )
    learner = LogisticRegression(C=freedom, fit_intercept=False, max_iter=1000)
    weights = np.array([learner.fit(matrix, column).coef_[0] for column in zip(*answers, strict=True)]).T
    rounded = zip(names.feature_names_, np.round(weights * SCALE).astype(int).tolist(), strict=True)
    return {name: row for name, row in rounded if max(map(abs, row)) > 1 or not name}


if __name__ == "__main__":
    main()
