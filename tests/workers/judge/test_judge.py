"""The trained judge: its totals on settings that it has never seen, the kinds of pair that it must tell, its guards."""

from datetime import UTC, datetime

import numpy as np
import pytest

from memoryapp.core.enums import Kind
from tests.support.judge_pairs import totals, verdict
from workers.claims.claim import Hints
from workers.claims.judge_contract import Case, Docket, Standing, Statement, Verdict
from workers.judge.judge import judge
from workers.judge.network import WEIGHTS
from workers.training.judge import fingerprint

KEPT = ("apart", "may_replace")


@pytest.fixture
def ruled(monkeypatch):
    """The verdicts on a claim, when the network gives these odds: apart, same, changed, rival."""

    def ruled(odds, known, text, **fields):
        monkeypatch.setattr("workers.judge.judge.odds", lambda pairs: np.array([odds] * len(pairs)))
        old = [
            Statement(Standing.LIVE, Kind.FACT, said, datetime(2026, 1, 1, tzinfo=UTC), person="Ines") for said in known
        ]
        new = Statement(Standing.NEW, Kind.FACT, text, datetime(2026, 2, 1, tzinfo=UTC), **{"person": "Ines"} | fields)
        [ruling] = judge(Docket([*old, new], [Case(len(old), tuple(range(len(old))))])).rulings
        return [said for said in ruling.verdicts.values() if said not in (Verdict.RELATED, Verdict.UNRELATED)]

    return ruled


@pytest.mark.parametrize(("with_model", "least"), [(True, 0.55), (False, 0.5)])
def test_totals_on_unseen_settings(request, with_model, least):
    if with_model:
        request.getfixturevalue("embedder")
    counts = totals()
    alike, changes = counts["look-alikes"], counts["changes"]
    assert alike["replaces"] + alike["same"] <= alike.total() / 30
    assert changes["replaces"] >= least * changes.total()
    assert counts["disputes"]["conflicts"] >= least * counts["disputes"].total()
    assert counts["repeats"]["same"] >= least * counts["repeats"].total()


def test_its_weights_were_trained_from_the_examples_as_they_stand():
    with np.load(WEIGHTS) as stored:
        assert stored["fingerprint"] == fingerprint(), "run: python -m workers.training.judge"


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Call recordings are kept for 60 days.", "We moved the call recordings to 03:30."),
        ("The sauna costs $12.", "We moved the sauna to 18:00."),
        ("The depot is at 5 Ferry Lane.", "The depot will move to 90 Ash Grove in May 2031."),
        ("I live in Bergen.", "Back in 2007 I moved to Riga and stayed a year."),
        ("The pool opens at 07:00 on weekdays.", "The pool opens at 10:00 on Saturdays."),
        ("The queue is RabbitMQ.", "Over in the otter project we switched the queue to Kafka."),
        ("I live in Bergen.", "@ I live in Riga now."),
        ("I love zydeco.", "I used to like grunge, but now I prefer fado."),
        ("Test it: run `make test`.", "Build the docs: run `make docs`."),
        ("Delete a merged branch: run `git branch -d old`.", "Delete any branch: run `git branch -D old`."),
    ],
)
def test_what_changes_nothing_retires_nothing(embedder, earlier, later):
    assert verdict(earlier, later) in KEPT


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("Stretch before rowing.", "From now on, stretch after rowing.", "replaces"),
        ("The deposit is €200.", "The deposit is now $200.", "replaces"),
        ("I work for Quill Books.", "I've left Quill and started at Marlin Air.", "replaces"),
        ("I'm allergic to celery.", "That's a mistake, my aunt is allergic to celery, not me.", "replaces"),
        ("Oh, I love zydeco!", "Speaking of noise, I used to like zydeco, but now I prefer fado.", "replaces"),
        ("I don't like puppet shows.", "I didn't like puppet shows, but now I do.", "replaces"),
        (
            "Seed it: run `bin/seed --small`.",
            "Seed it: run `bin/seed --profile tiny`. `bin/seed --small` fails.",
            "replaces",
        ),
        ("我们用 Gradle 构建项目。", "记住，项目我们是用 Gradle 来构建的。", "same"),
        ("never edit the vendor folder", "dont edit the vendor folder, ever", "same"),
        ("The choir fee is 30 a term.", "@ The choir fee is 45 a term.", "conflicts"),
        ("The choir fee is 30 a term.", "Apparently the choir fee is 45 a term.", "conflicts"),
    ],
)
def test_changes_repeats_and_disputes(embedder, earlier, later, expected):
    assert verdict(earlier, later) == expected


def test_in_doubt_one_entry_is_pointed_out_and_none_retired(ruled):
    known = ["The kiln is fired on Mondays.", "The kiln is fired at noon."]
    assert ruled([0.5, 0, 0.5, 0], known, "The kiln is fired twice now.") == [Verdict.MAY_REPLACE]


def test_more_is_asked_where_nobody_speaks_of_a_change(ruled):
    said = [0.2, 0, 0, 0.8], ["The kiln is fired on Mondays."], "The kiln is fired on Fridays."
    assert ruled(*said) == [Verdict.MAY_REPLACE]
    assert ruled(*said, hints=Hints(is_update=True)) == [Verdict.REPLACES]
    assert ruled(*said, person="Bo") == ruled(*said, hints=Hints(is_tentative=True)) == [Verdict.CONFLICTS]


def test_a_claim_with_a_value_of_its_own_is_no_repeat(ruled):
    assert ruled([0, 1, 0, 0], ["The kiln is fired weekly."], "We fire the kiln weekly.") == [Verdict.SAME]
    assert ruled([0, 1, 0, 0], ["The kiln is fired weekly."], "We fire the kiln weekly at 1200.") == []


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I prefer stoneware to porcelain.", "I prefer porcelain to stoneware."),
        ("Sweep before firing.", "Sweep after firing."),
        ("Never: open the kiln.", "Open the kiln."),
        ("I'm allergic to celery.", "I'm allergic to celery and mustard."),
    ],
)
def test_the_same_words_with_a_small_edit_are_no_repeat(ruled, earlier, later):
    assert ruled([0, 1, 0, 0], [earlier], later) == []
    assert ruled([0, 1, 0, 0], [earlier], earlier.lower()) == [Verdict.SAME]


@pytest.mark.parametrize("text", ["", "`", "…", "🙂 kiln", "kiln " * 500, "kiln \x00 \u200b ½ ǅ"])
def test_any_text_can_be_judged(embedder, text):
    assert verdict("The kiln is hot.", text) in (*KEPT, "same")
