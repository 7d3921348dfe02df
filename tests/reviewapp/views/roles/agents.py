from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.tokens import issue_token
from tests.reviewapp.views.roles import anyone, get, post

PROFILE = {"name": "narrow", "budget": 2000}
ROUTES = {
    "agent-settings": [get(200, 403, 403, 403), post(200, 403, 403, 403, data={"role": "agent", "profile": "default"})],
    "revoke-token": post(302, 403, 403, 403),
    "new-profile": [get(200, 403, 403, 403), post(302, 403, 403, 403, data=PROFILE)],
    "edit-profile": [get(200, 403, 403, 403), post(302, 403, 403, 403, data=PROFILE)],
    "entry-feedback": post(302, 302, 302, 403, data={"verdict": "helped"}),
    "api-docs": anyone("get", 200),
    "api:api-root": anyone("get", 302),
    "api:no-route": [anyone("get", 404), anyone("post", 404)],
    "api:openapi-json": anyone("get", 200),
    "api:sources": [anyone("get", 401), anyone("post", 401)],
    **{
        f"api:{name}": anyone("get", 401)
        for name in ("recall", "list_pages", "read_page", "grep_pages", "trace", "opening_note", "list_changes")
    },
    **{f"api:{name}": anyone("post", 401) for name in ("suggest", "feedback", "decide")},
}


def ids(store):
    token, _ = issue_token(store, actor=OPERATOR)
    return {"token_id": token.pk, "profile_id": token.profile_id, "rest": "nothing"}
