"""Every kind of request that the console takes, for counting queries and for timing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

SCRIPT = {"HX-Request": "true"}
DOWNLOADS = {"period-pack"}  # files, which are as long as the store is large
OPERATORS = {"model"}  # pages that an owner may not see


@dataclass(frozen=True)
class Ask:
    name: str
    prepare: Callable  # does what is not timed, and returns the request as a function


def signed_in(store):
    from django.test import Client

    from memoryapp.access.permissions import OPERATOR
    from memoryapp.accounts.stores import grant_role

    client = Client(SERVER_NAME="localhost")
    client.force_login(grant_role(store, f"owner-of-{store.name}", "owner", actor=OPERATOR).user)
    return client


def pages(store, client):
    """Every page whose route needs no more than the rows of `build_store`, so that a new one is measured unasked."""
    from django.test import Client
    from django.urls import reverse
    from django.utils import timezone

    from memoryapp.accounts.signin import issue_link
    from memoryapp.rows.revisions import latest
    from reviewapp.project.urls import in_store

    operator = Client(SERVER_NAME="localhost")
    operator.get(reverse("redeem-link", args=[issue_link("operator")]))
    store.refresh_from_db()
    entry, newest = latest(store).last(), store.changes.filter(state="approved").last()
    ids = {
        "path": entry.page.removesuffix(".md"),
        "entry_id": entry.entry_id,
        "source_id": entry.evidence.first().source_id,
        "change_id": store.changes.filter(state="pending").last().pk,
        "dream_id": newest.dream_id,
        "number": store.version - 1,
    }
    queries = {
        "memory": [{}, {"q": "roll back the gateway"}, {"kind": "decision"}],
        "graph": [{}, {"project": entry.project}, {"page": entry.page}],
        "review": [{}, {"show": "low"}, {"start": 900}, {"q": "gateway port"}],
        "compare": [{"old": store.version - 1, "new": store.version}],
        "as-of": [{"day": timezone.now().date().isoformat()}],
        **{name: [{"entry": entry.entry_id}] for name in ("edit-entries", "confirm-forget", "erase")},
    }
    yield Ask("inbox", lambda: partial(client.get, reverse("inbox")))
    for route in in_store:
        known = ids | ({"change_id": newest.pk} if route.name == "revert-change" else {})
        if route.name in DOWNLOADS or not route.pattern.converters.keys() <= known.keys():
            continue
        url = reverse(route.name, kwargs={"store": store.name, **{key: known[key] for key in route.pattern.converters}})
        for query in queries.get(route.name, [{}]):
            request = partial((operator if route.name in OPERATORS else client).get, url, query, follow=True)
            if request().status_code != 405:
                yield Ask(f"{route.name} {'&'.join(query)}".strip(), lambda request=request: request)


def decisions(store, client):
    """As the queue's script sends them, each on a change of its own."""
    from django.urls import reverse

    from reviewapp.review.stamps import as_field, stamps_of

    pending = store.changes.filter(state="pending").order_by("pk")
    others = list(pending.values_list("pk", flat=True)[:19])

    def post(route, ids, *args, **form):
        seen, shown = as_field(stamps_of(store, ids)), as_field(stamps_of(store, [*others, *ids]))
        form = {"back": "", "ids": ",".join(map(str, ids)), "seen": seen, "shown": shown, **form}
        return partial(client.post, reverse(route, args=[store.name, *args]), form, headers=SCRIPT)

    def last(op, number=1):
        return list(pending.filter(op=op).reverse().values_list("pk", flat=True)[:number])

    def on_one(route, op, **form):
        [pk] = last(op)
        return post(route, [pk], pk, **form)

    def undo():
        [pk] = last("add")
        post("approve", [pk], pk)()
        return post("undo", [pk])

    def page_diff():
        return partial(client.get, reverse("change", args=[store.name, *last("add")]), headers=SCRIPT)

    return [
        Ask("open a card's diff", page_diff),
        Ask("approve", lambda: on_one("approve", "add")),
        Ask("approve a supersession", lambda: on_one("approve", "supersede")),
        Ask("preview an edit", lambda: on_one("preview", "add", text="The gateway has moved.")),
        Ask("edit and approve", lambda: on_one("approve", "add", text="The gateway has moved.")),
        Ask("reject", lambda: on_one("reject", "add", reason="That was last year")),
        Ask("resolve a conflict", lambda: on_one("resolve", "conflict", keep="new")),
        Ask("undo", undo),
        Ask("confirm ten", lambda: post("bulk", last("add", 10))),
        Ask("approve ten", lambda: post("bulk", last("add", 10), confirmed="")),
    ]


def queries_of(ask):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    request = ask.prepare()
    with CaptureQueriesContext(connection) as queries:
        response = request()
    assert response.status_code == 200, f"{ask.name} answered {response.status_code}"
    return len(queries)
