"""What each route answers to each role. There is a module for each area of the routes, which holds:

ROUTES  by route name, one `Ask` or a list of them
ids     optionally, a function of the store that makes further rows, and returns their ids by URL argument
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

ROLES = ("owner", "member", "reviewer", "auditor")
SIGN_IN = "sent to sign in"


@dataclass(frozen=True)
class Ask:
    """A request, and its status for each person. The rows that it names are not the member's own."""

    method: str
    owner: int
    member: int
    reviewer: int
    auditor: int
    outsider: int = 404  # the owner of another store
    signed_out: int | str = SIGN_IN
    data: dict | Callable[[dict], dict] | None = None  # the query or form, or a function of the ids that gives it


get, post = partial(Ask, "get"), partial(Ask, "post")


def signed_in(method, status, **more):
    """Outside any store, so the same for all who are signed in."""
    return Ask(method, *[status] * 5, **more)


def anyone(method, status, **more):
    """A sign-in makes no difference: the route is public, or wants a token."""
    return Ask(method, *[status] * 6, **more)
