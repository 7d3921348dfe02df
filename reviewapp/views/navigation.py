"""What the frame around every page shows. It is a context processor, so that no view needs to know of it."""

from django.http import HttpRequest
from django.urls import reverse

from memoryapp.access.permissions import stores_of
from memoryapp.views.middleware import actor_of
from reviewapp.models import Change

MOST_STORES = 20
# The label, the route, the right that it needs, and the first parts of the paths that belong to it.
SECTIONS = (
    ("Review", "review", "inspect", ("review", "changes")),
    ("Dreams", "dreams", "inspect", ("dreams",)),
    ("Memory", "memory", "read", ("", "pages", "entries")),
    ("Sources", "sources", "read", ("sources",)),
    ("Graph", "graph", "read", ("graph",)),
    ("Evaluate", "cases", "inspect", ("evaluation",)),
    ("History", "history", "inspect", ("history", "versions")),
    ("Audit", "audit", "audit", ("audit",)),
    ("Settings", "settings", "manage", ("settings",)),
)
OWN_PAGES = (("My data", "my-data", "read"), ("Forgotten", "forgotten", "ingest"), ("Receipts", "receipts", "ingest"))
SETTINGS_PAGES = {
    "": "Dreams",
    "model/": "Model",
    "review/": "Review and digest",
    "members/": "Members",
    "agents/": "Agents",
    "folders/": "Watched folders",
    "privacy/": "Privacy",
    "blocks/": "Blocked words",
    "forgotten/": "Forgotten",
    "erase/": "Erase",
}
OPERATORS_PAGES = ("model/",)


def navigation(request: HttpRequest) -> dict[str, object]:
    account = [("Account", reverse("account"))]
    store = getattr(request, "store", None)
    if store is None:
        return {"account_pages": account}
    actor, may = actor_of(request), getattr(request, "may", {})
    here = request.path.split("/")[3]
    return {
        "store": store,
        "may": may,
        "store_names": stores_of(actor).values_list("name", flat=True)[:MOST_STORES],
        "sections": [
            (label, reverse(route, args=[store.name]), here in paths)
            for label, route, right, paths in SECTIONS
            if right in may
        ],
        "account_pages": [
            *((label, reverse(route, args=[store.name])) for label, route, right in OWN_PAGES if right in may),
            *account,
        ],
        "pending": store.changes.filter(state=Change.State.PENDING).count,
        "settings_pages": [page for page in SETTINGS_PAGES.items() if actor.owns_all or page[0] not in OPERATORS_PAGES],
    }
