from tests.reviewapp.views.roles import anyone

ROUTES = {"health": anyone("get", 200)} | dict.fromkeys(("metrics", "oidc", "oidc-callback"), anyone("get", 404))
