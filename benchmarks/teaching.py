"""Replays reviewers' decisions night by night, with and without learning: python -m benchmarks.teaching

The built-in analyzer reads model-written remarks, and scripted reviewers decide by each remark's label. The judge and
the fold are left out, since no remark repeats another.
"""

import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.home import fresh_home

REMARKS = Path(__file__).with_name("held-out-remarks.txt")
REVIEWERS = {
    "working rules only": {"rule"},
    "no personal details": {"rule", "fact"},
    "everything lasting": {"rule", "fact", "personal"},
}
ORDERS, FIRSTS = 20, (10, 40)
NIGHTS = 6  # these share two thirds of the claims, and the rest make one last queue


def candidates(transcript, source):
    """Yields the analyzer's claims and near misses, as the organizer gets them."""
    from memoryapp.core.entry_state import Citation, EntryState
    from memoryapp.core.enums import Kind, Trust
    from workers.analyzers.builtin import analyze

    for claim in analyze(transcript, 0):
        if claim.kind != Kind.SESSION and not claim.hints.is_tentative:
            quote = claim.quotes[0]
            cited = Citation(source, quote.turn, 0, len(quote.text), quote.text)
            said = {"kind": claim.kind, "text": claim.text, "observed_at": datetime.now(UTC), "evidence": (cited,)}
            yield EntryState(id=0, page="", trust=Trust.PERSON, **said), claim.hints


def remarks():
    """Yields each candidate with its remark's label."""
    from memoryapp.core.transcripts import Role, Transcript, Turn

    for number, line in enumerate(REMARKS.read_text().splitlines()[1:]):
        if line.startswith("["):
            label = line.strip("[]")
        else:
            transcript = Transcript(format="native", turns=[Turn(Role.HUMAN, line)], person="Ines")
            yield from ((claim, hints, label) for claim, hints in candidates(transcript, number))


def queue_of(claims, taste):
    from workers.organizer.saving import _value
    from workers.organizer.slots import Plan, Slot
    from workers.organizer.verdicts import Findings

    lifted = taste.lifted(claims) if taste else ()
    kept = [claim for claim, hints in claims.items() if not hints.is_doubtful or claim in lifted]
    plan = Plan([Slot(proposed=claim, worth=claims[claim].worth) for claim in kept])
    if taste:
        taste.shape(plan, Findings(), {claim.sources[0] for claim in kept})
    return [slot.proposed for slot in sorted(plan.slots, key=_value, reverse=True)]


def replay(labelled, embed):
    """Takes (claim, hints, is wanted) in time order. A reviewer decides only on what the taught dreams propose."""
    from workers.organizer.taste import MOST, learn

    wanted, decided, totals = {claim for claim, _, is_wanted in labelled if is_wanted}, [], Counter()
    edges = [len(labelled) * 2 * night // (3 * NIGHTS) for night in range(NIGHTS + 1)]
    for start, end in zip(edges, [*edges[1:], None], strict=True):
        claims = {claim: hints for claim, hints, _ in labelled[start:end]}
        plain, taught = queue_of(claims, None), queue_of(claims, learn(decided[-MOST:], embed))
        decided += [(claim, claim in wanted, "") for claim in taught]
        totals.update("good" if claim in wanted else "bad" for claim in plain)
        totals.update("lost" if claim in wanted else "spared" for claim in set(plain) - set(taught))
        totals.update("gained" if claim in wanted else "added" for claim in set(taught) - set(plain))
    for name, queue in (("plain", plain), ("taught", taught)):
        totals[name] = len(queue)
        for first in FIRSTS:
            totals[name, first] = len(wanted.intersection(queue[:first])) / len(queue[:first])
    return totals


def told(totals, runs=1):
    mean = Counter({name: total / runs for name, total in totals.items()})
    precisions = (f"first {first}: {mean['plain', first]:.2f} to {mean['taught', first]:.2f}" for first in FIRSTS)
    return (
        f"last queue: {mean['plain']:.0f} to {mean['taught']:.0f} claims; precision of its {', '.join(precisions)}\n"
        f"  rejections spared: {mean['spared']:.1f} of {mean['bad']:.0f}; "
        f"good claims lost: {mean['lost']:.1f} of {mean['good']:.0f}; "
        f"near misses brought in: {mean['gained']:.1f} good, {mean['added']:.1f} bad"
    )


def embeddings_of(claims):
    """Gives the ways to embed these claims by name. Each text is embedded once."""
    import numpy as np

    from memoryapp.search.embeddings import embedder

    ways = {"without embeddings": lambda _: None}
    if model := embedder():
        vectors = dict(zip(claims, model([claim.text for claim in claims]), strict=True))
        ways["with embeddings"] = lambda some: np.array([vectors[claim] for claim in some])
    return ways


def main():
    with fresh_home(embedding_model="Xenova/all-MiniLM-L6-v2"):
        found = list(remarks())
        print(f"{len(found)} candidates, {sum(hints.is_doubtful for _, hints, _ in found)} of them near misses")
        for way, embed in embeddings_of([claim for claim, _, _ in found]).items():
            for reviewer, labels in REVIEWERS.items():
                labelled = [(claim, hints, label in labels) for claim, hints, label in found]
                orders = (random.Random(seed).sample(labelled, len(labelled)) for seed in range(ORDERS))
                totals = sum((replay(order, embed) for order in orders), Counter())
                print(f"{reviewer}, {way}\n  {told(totals, ORDERS)}")


if __name__ == "__main__":
    main()
