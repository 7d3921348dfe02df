from memoryapp.access.permissions import OPERATOR
from memoryapp.privacy.blocklist import block
from memoryapp.privacy.legal_holds import place_hold
from tests.reviewapp.views.roles import get, post

OWNER_ONLY = (403, 403, 403)
ROUTES = {
    "forget": post(302, *OWNER_ONLY, data=lambda ids: {"entry": ids["entry_id"]}),
    "forgotten": get(200, 200, 200, 200),
    "restore-entry": post(302, *OWNER_ONLY),
    "erase": [
        get(200, *OWNER_ONLY, data=lambda ids: {"entry": ids["entry_id"]}),
        get(200, 404, 403, 403, data=lambda ids: {"source": ids["source_id"]}),
        get(200, *OWNER_ONLY, data={"everything": ""}),
    ],
    "erase-words": [get(200, *OWNER_ONLY), post(200, *OWNER_ONLY, data={"phrases": "linter"})],
    "exclude": [get(200, 404, 403, 403), post(302, 404, 403, 403)],
    "share-source": post(302, 404, 403, 403),
    "unshare-source": post(302, 404, 403, 403),
    "reopen-source": post(302, 404, 403, 403),
    "blocks": [get(200, *OWNER_ONLY), post(200, *OWNER_ONLY, data={"words": "linter"})],
    "lift-block": post(302, *OWNER_ONLY),
    "holds": [get(200, 403, 403, 200), post(302, 403, 403, 302)],
    "release-hold": [get(200, 403, 403, 200), post(302, 403, 403, 302)],
    "receipts": get(200, 200, 200, 200),
    "receipt": get(200, 404, 404, 200),
}


def ids(store):
    block(store, "Deploys go out on Tuesdays.", "rejected", 0)
    return {
        "block_id": store.blocks.last().pk,
        "hold_id": place_hold(store, actor=OPERATOR).pk,
        "erasure_id": store.erasures.create(kind="phrase", state="done", actor_kind="operator").pk,
    }
