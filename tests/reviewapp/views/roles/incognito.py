from tests.reviewapp.views.roles import get, post

ROUTES = {
    "privacy-settings": [get(200, 403, 403, 403), post(302, 403, 403, 403, data={"transcript_days": 90})],
    "pause": post(302, 403, 403, 403),
    "add-rule": post(302, 403, 403, 403, data={"kind": "path", "pattern": "~/clients"}),
    "remove-rule": post(302, 403, 403, 403),
}


def ids(store):
    return {"rule_id": store.incognito_rules.create(kind="project", pattern="private").pk}
