from tests.reviewapp.views.roles import get, post

SHOWS, TAKES = get(403, 403, 403, 403), post(403, 403, 403, 403, data={"provider": "handoff"})  # the operator's alone
ROUTES = {"model": [SHOWS, TAKES], "test-model": TAKES, "dream-with-model": TAKES}
