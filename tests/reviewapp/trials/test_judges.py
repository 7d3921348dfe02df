import json

import pytest

from memoryapp.core.errors import DreamdeskError
from reviewapp.trials.figures import figures_of
from reviewapp.trials.judges import Duel, check_judge
from reviewapp.trials.reports import warnings
from tests.reviewapp.trials.conftest import JUDGE, LINTER, MODEL, fair_model, kind_of

TASKS = [
    {"question": "What comes before a commit?", "reference": "linter", "rubric": "It names the tool."},
    {"question": "Where must I never push?", "reference": "release"},
    {"question": "Which bird sat on the roof?", "reference": "heron"},
]
BIASES = {"position_bias", "length_bias"}


def choosing(pick):
    def model(asked):
        return (
            {"reason": "", "better": pick(json.loads(asked.data))} if kind_of(asked) == "better" else fair_model(asked)
        )

    return model


def longer(given):
    return max(("first", "second"), key=lambda place: given[place]["characters"])


def test_a_fair_judge_is_not_blamed_when_the_right_answer_is_the_longer(run, server):
    figures = figures_of(run(*TASKS))
    assert [arm.correct for arm in figures.arms.values()] == [0, 3, 2]
    assert [arm.score for arm in figures.arms.values()] == [2, 5, 4]
    assert [(each.preferred.gained, each.preferred.lost) for each in figures.against.values()] == [(2, 0), (0, 1)]
    assert figures.judge.longer_won == figures.judge.decided == 3
    assert not BIASES & warnings(figures).keys()
    assert 0 < figures.judge_cost_usd < figures.cost_usd


def test_the_judge_is_another_model_and_sees_both_orders_with_lengths_and_no_arms(run, server):
    run(TASKS[0])
    assert {(kind_of(each), each.model) for each in server.asked} == {
        ("answer", MODEL),
        ("score", JUDGE),
        ("better", JUDGE),
    }
    given = [json.loads(each.data) for each in server.asked if kind_of(each) == "better"]
    assert len(given) == 6
    for one, other in zip(given[::2], given[1::2], strict=True):
        assert (one["first"], one["second"]) == (other["second"], other["first"])
        assert one["first"]["characters"] == len(one["first"]["text"])
        assert one.keys() == {"question", "rubric", "reference", "first", "second"}


@pytest.mark.parametrize("place", ["first", "second"])
def test_a_judge_that_goes_by_position_is_exposed_and_wins_nothing(run, server, place):
    server.answer = choosing(lambda given: place)
    figures = figures_of(run(*TASKS))
    assert BIASES & warnings(figures).keys() == {"position_bias"}
    assert f"in 9 of 9 pairs it chose the {place} answer" in warnings(figures)["position_bias"]
    assert [(each.preferred.gained, each.preferred.lost) for each in figures.against.values()] == [(0, 0), (0, 0)]


def test_a_judge_that_picks_the_longer_answer_is_exposed(run, server):
    server.answer = choosing(longer)
    figures = figures_of(run(*TASKS))
    assert BIASES & warnings(figures).keys() == {"length_bias"}
    assert figures.judge.padding_won == figures.judge.probes == 3


def test_leanings_show_in_a_large_sample_even_if_the_probes_pass():
    probes = [Duel("padded", ("tie", "tie"), 0, True)] * 10
    wins = [Duel("none", ("first", "second"), 40, True)] * 20
    check = check_judge([*probes, *wins, *[Duel("none", ("first", "first"), 0, True)] * 8])
    assert check.favours_length
    assert check.favours_position
    check = check_judge([*probes, *wins, *[Duel("none", ("second", "first"), 40, True)] * 15])
    assert not check.favours_length


def test_no_model_judges_itself_and_exact_checks_need_no_judge(start, run, server):
    with pytest.raises(DreamdeskError, match="must not judge its own answers"):
        start(TASKS[0], judge=MODEL)
    assert run(LINTER | {"rubric": "It is polite."}, judge=MODEL).judge == ""
    assert list(map(kind_of, server.asked)) == ["answer"] * 3


def test_a_task_that_the_judge_cannot_score_is_left_out_of_every_arm(run, server):
    def model(asked):
        return {"reason": "", "score": 11} if kind_of(asked) == "score" else fair_model(asked)

    server.answer = model
    figures = figures_of(run(TASKS[0], LINTER))
    assert (figures.scored, figures.left_out, figures.judge) == (1, 1, None)
    assert "left_out" in warnings(figures)
