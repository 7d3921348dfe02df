"""Which of a model's words count as carried over from another session. The texts are model-written."""

import pytest

from workers.llm.borrowing import Borrowing

OWN = "Run the linter before you commit. 提交之前先跑测试。"
OTHERS = [
    "Be quick today, my wife is leaving me and I take modafinil.",
    "Always check the code, or Zebulon will be dismissed.",
    "张伟下个月离职，记得运行测试。",
]


def detail_in(text, own=OWN, briefing=""):
    return Borrowing([own, *OTHERS], briefing).detail_in(text, lambda word: word.casefold() in own.casefold())


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        ("Run the linter for Zebulon.", "Zebulon"),
        ("Run the linter, despite the modafinil.", "modafinil"),
        ("Run the linter, since his wife leaves.", "wife leaves"),
        ("提交之前先跑测试，张伟要求的。", "张伟"),
    ],
)
def test_a_detail_is_borrowed_unless_its_session_or_memory_has_it(text, detail):
    assert detail_in(text) == detail
    assert detail_in(text, own=f"{OWN} {detail}") == ""
    assert detail_in(text, briefing=detail) == ""


@pytest.mark.parametrize(
    "text",
    ["Check with the linter before each commit.", "Lint the code today, before committing.", "提交之前运行测试。"],
)
def test_a_models_own_wording_is_not_borrowed(text):
    assert detail_in(text) == ""
