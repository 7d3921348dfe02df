"""Being a dream's model: reading its requests, and answering them."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from memoryapp.core.text import count
from reviewapp.project.commands.grammar import argument, command
from reviewapp.project.commands.shared import show, store_of

if TYPE_CHECKING:
    from memoryapp.models import Store
    from reviewapp.models import Dream


@command("Show the requests that a handoff dream waits for.")
@argument("ids", nargs="*", metavar="ID", help="only these")
def prompts(args: Namespace) -> None:
    from reviewapp.dreams.handoff import read_requests

    store = store_of(args)
    _carry_on(store)
    found = read_requests(store, args.ids, actor=args.operator)
    data = [
        {"id": one.name, "instructions": one.instructions, "input": one.input, "schema": json.loads(one.schema)}
        for one in found
    ]
    show(args, data, [f"{one.name}\n{one.instructions}\n{one.input}\n{one.schema}" for one in found])


@command("Take the reply to a request from standard input, and carry the dream on.")
@argument("id", metavar="ID")
def answer(args: Namespace) -> None:
    from reviewapp.auditing.json_shapes import dream_json
    from reviewapp.dreams.handoff import hand_in, require_taken, unusable

    store = store_of(args)
    reply = sys.stdin.read()
    if not reply.strip():
        raise unusable(args.id, "it is empty")
    _carry_on(store)
    handed_in = hand_in(store, args.id, reply, actor=args.operator)
    dream = _carry_on(store) or store.dreams.latest("pk")
    require_taken(handed_in)
    result = dream_json(dream)
    show(args, result, [f"{result['state']}: {count(result['waiting'], 'request')}"])


def _carry_on(store: Store) -> Dream | None:
    """Runs the store's dream, if it has one that hands off, until it ends or all its jobs wait for answers."""
    from reviewapp.dreams.handoff import renew_requests
    from reviewapp.models import Dream
    from reviewapp.repository.projection import project
    from workers.runner import finish_dream

    dream = store.dreams.filter(state=Dream.State.RUNNING).first()
    if dream:
        renew_requests(store)
        finish_dream(dream)
        project(store)
    return dream
