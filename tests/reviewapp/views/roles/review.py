from tests.reviewapp.views.roles import get, post, signed_in

INSPECTORS = get(200, 403, 200, 200)
DECIDERS = post(302, 403, 302, 403)
ROUTES = {
    "home": signed_in("get", 302),
    "inbox": signed_in("get", 200),
    **dict.fromkeys(("review", "decided", "disputes", "change", "dreams", "dream"), INSPECTORS),
    **dict.fromkeys(("approve", "reject", "dream-now", "settle-dispute"), DECIDERS),
    "resolve": post(400, 403, 400, 403, data={"keep": "new"}),  # that change is no conflict
    "preview": post(200, 403, 200, 403, data={"text": "In other words."}),
    "bulk": [
        post(200, 403, 200, 403, data=lambda ids: {"ids": ids["change_id"]}),
        post(302, 403, 302, 403, data=lambda ids: {"ids": ids["change_id"], "confirmed": "yes"}),
    ],
    "undo": post(302, 403, 302, 403, data=lambda ids: {"ids": ids["approved_id"]}),
    "reopen-dispute": post(404, 403, 404, 403, data={"ids": 2}),  # that version settled none
    "review-settings": [get(200, 403, 403, 403), post(302, 403, 403, 403, data={"form": "policy", "old_days": 3})],
}
