from tests.reviewapp.views.roles import get

ROUTES = {"insights": get(200, 403, 200, 200), "never-recalled": get(200, 403, 200, 200)}
