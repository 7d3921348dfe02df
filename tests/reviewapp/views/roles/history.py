from tests.reviewapp.views.roles import get, post

READ, CHANGE = get(200, 403, 200, 200), [get(200, 403, 403, 403), post(302, 403, 403, 403, data={"seen": 2})]
ROUTES = {
    "history": READ,
    "version": READ,
    "version-memory": READ,
    "compare": get(200, 403, 200, 200, data={"old": 1, "new": 2}),
    "as-of": get(302, 403, 302, 302, data={"day": "2026-03-01"}),
    "rollback": CHANGE,
    "revert-dream": CHANGE,
    "revert-change": CHANGE,
}
