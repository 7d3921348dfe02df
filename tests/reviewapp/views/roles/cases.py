from memoryapp.access.permissions import OPERATOR
from reviewapp.cases.saving import save_case
from tests.reviewapp.views.roles import get, post

READ, WRITE = get(200, 403, 200, 200), (302, 403, 302, 403)
TYPED = {"question": "What comes before a commit?", "expect": "linter"}
ROUTES = {
    "evaluation": get(302, 403, 302, 302),
    "cases": [READ, get(200, 403, 200, 200, data={"run": "1"})],
    "add-case": [get(200, 403, 200, 403), post(*WRITE, data=TYPED)],
    "case-from-entry": post(*WRITE, data=lambda ids: {"entry": ids["entry_id"]}),
    "import-cases": post(400, 403, 400, 403),
    "export-cases": READ,
    "case": [READ, post(*WRITE, data=TYPED)],
    "delete-case": post(*WRITE),
    "case-preview": [READ, get(200, 403, 200, 200, data=lambda ids: {"q": "linter", "dream": ids["dream_id"]})],
    "case-effects": READ,
}


def ids(store):
    return {"case_id": save_case(store, "Where may I push? <img src=x>", expect=["release branch"], actor=OPERATOR).pk}
