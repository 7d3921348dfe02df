"""On a phone, nothing that matters lies off the side of the screen."""

from memoryapp.access.permissions import OPERATOR
from reviewapp.review.decisions import approve_all
from tests.support.browser import SIZES, check
from tests.support.helpers import RULE, session

CUT_OFF = """[...document.querySelectorAll('.bar nav a, .tabs a, tbody td')]
    .filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.textContent)"""


def test_sections_and_table_cells_are_all_in_view(store, dream_over, console):
    dream_over(session(RULE))
    approve_all(store, actor=OPERATOR)
    page = console.open("owner")
    for name in ("audit", "dreams", "graph"):
        page.set_viewport_size(SIZES["phone"])
        page.goto(f"/s/default/{name}/")
        assert page.locator("tbody td:visible").count()
        assert page.evaluate(CUT_OFF) == []
        check(page, name)
