from django.conf import settings

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.invitations import invite
from memoryapp.accounts.stores import grant_role
from tests.reviewapp.views.roles import Ask, anyone, get, post, signed_in


def entry(ids):
    return {"entry": ids["entry_id"]}


def edit(ids):
    return {**entry(ids), "seen": ids["number"], f"text-{ids['entry_id']}": "Lint first."}


SETTINGS = {"dream_time": "04:00", "zone": "UTC", "minimum_turns": 1}
SETTINGS |= {"stale_days": 9, "most_entries": 99, "restore_days": 9}
EVERYONE, OWNER_READS = get(200, 200, 200, 200), get(200, 403, 403, 403)
ROUTES = {
    "memory": EVERYONE,
    "page-index": EVERYONE,
    "page": EVERYONE,
    "entry": EVERYONE,
    "graph": [EVERYONE, get(200, 404, 200, 200, data=lambda ids: {"source": ids["source_id"]})],
    "add-entries": [get(200, 200, 403, 403), post(302, 400, 403, 403, data={"text": "We use Go.", "kind": "fact"})],
    "edit-entries": [get(200, 403, 403, 403, data=entry), post(302, 403, 403, 403, data=edit)],
    "pin-entries": post(302, 403, 403, 403, data=entry),
    "unpin-entries": post(302, 403, 403, 403, data=entry),
    "confirm-forget": get(200, 403, 403, 403, data=entry),
    "sources": EVERYONE,
    "upload": post(200, 200, 403, 403),
    "source": [get(200, 404, 403, 403), get(200, 404, 200, 200, data=lambda ids: {"evidence": ids["evidence_id"]})],
    "settings": [OWNER_READS, post(302, 403, 403, 403, data=SETTINGS)],
    "folders": [OWNER_READS, post(400, 403, 403, 403, data={"path": str(settings.HOME)})],
    "unwatch": post(302, 403, 403, 403),
    "members": [OWNER_READS, post(200, 403, 403, 403, data={"name": "new", "role": "owner"})],
    "member": post(302, 403, 403, 403, data={"role": "owner"}),
    "link-speaker": post(302, 403, 403, 403, data={"member": "colleague", "name": "Ines"}),
    "withdraw-invitation": post(302, 403, 403, 403),
    "healthz": anyone("get", 200),
    "sign-in": [signed_in("get", 302, signed_out=200), anyone("post", 400, data={"name": "x", "password": "y"})],
    "redeem-link": anyone("get", 403),
    "sign-out": signed_in("post", 302),
    "join": [anyone("get", 200), anyone("post", 400)],
    "account": [signed_in("get", 200), signed_in("post", 400)],
    "new-store": [Ask("get", 200, 403, 403, 403, 200), Ask("post", 302, 403, 403, 403, 302, data={"name": "new"})],
}


def ids(store):
    return {
        "token": invite(store, "guest", "member", actor=OPERATOR),  # an invitation's, which is no sign-in link
        "invitation_id": store.invitations.get().pk,
        "member_id": grant_role(store, "colleague", "member", actor=OPERATOR).user_id,
        "folder_id": store.watched_folders.create(path="/nowhere").pk,
        "evidence_id": store.sources.get().evidence.first().pk,
    }
